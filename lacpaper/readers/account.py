"""What the summary says of the votes as they were read, so that a misreading shows at a glance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lacpaper.core.codes import factorized
from lacpaper.core.wording import listed
from lacpaper.readers.grids import SPACES
from lacpaper.readers.source import TEXT, Source

_IDS = ["problem", "annotator", "item", "label"]
_SHOWN_ITEMS = 8


def first_ballot(frame: pd.DataFrame, source: Source) -> str:
    """The file's first ballot that ranks anything, best first."""
    first = frame.iloc[int(frame["rank"].notna().argmax())]
    for name in frame.columns.intersection(["ballot", "problem", "annotator"]):
        frame = frame[frame[name].isna() if pd.isna(first[name]) else frame[name] == first[name]]
    marks = frame.dropna(subset="rank").drop_duplicates("item").sort_values("rank", kind="stable")
    head = marks.head(_SHOWN_ITEMS)
    signs = ["", *np.where(np.diff(head["rank"]) > 0, " > ", " = ")]
    order = "".join(sign + listed([item]) for sign, item in zip(signs, head["item"], strict=False))
    order += f" and {len(marks) - len(head):,} more" * (len(marks) > len(head))
    if "shown" in marks and len(earliest := marks["item"][marks["shown"] == 1]) == 1:
        order += f", with {listed(earliest)} shown first"
    if first.get("count", 1) != 1:
        order += f", counted {first['count']:,.10g} times"
    who = "" if source.anonymous else f", by {listed([first['annotator']])}"
    where = f"{source.unit.lower()} {first.name}, problem {listed([first['problem']])}{who}"
    return f"First ballot ({where}): {order}."


def repeats(frame: pd.DataFrame) -> int:
    """How many rows say what another has said."""
    said = frame[frame.columns.intersection([*_IDS, "rank", "ballot"])]
    return int((said.duplicated() & said.get("rank", said["item"]).notna()).sum())


def lookalikes(frame: pd.DataFrame, names: Sequence[str] = _IDS) -> list[str]:
    """Notes on ids that differ only in letter case or width, in spaces or in a full stop."""
    notes = []
    for name in frame.columns.intersection(names):
        ids = pd.Series(factorized(frame[name])[1], dtype=TEXT)
        usual = pc.utf8_normalize(pa.array(ids).cast(pa.large_string()), "NFKC")
        alike = pd.Series(pd.array(pc.utf8_lower(pc.utf8_trim(usual, SPACES + ".")), TEXT))
        if (twins := alike[alike.duplicated()]).size:
            notes.append(f"the {name}s {listed(ids[alike == twins.iloc[0]])} were kept apart")
    return notes
