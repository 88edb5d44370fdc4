"""Where tables and figures are saved, besides being displayed."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

EXPORT_VARIABLE = "LACPAPER_EXPORT"

LINK = re.compile(r"\[([^][]+)\]\([^()\s]+\)")
"""A link to a chapter, of which an exported file keeps the words."""
MATHEMATICS = re.compile(r"(\$[^$]+\$)")
_TYPESETTING = re.compile(r"\\(?:text|math[a-z]+|boldsymbol)\b|\\,|[\\{}$]")


def export_folder() -> Path | None:
    """The folder that `LACPAPER_EXPORT` names, if it is set."""
    if not os.environ.get(EXPORT_VARIABLE):
        return None
    folder = Path(os.environ[EXPORT_VARIABLE])
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def plain(markdown: str) -> str:
    """Text on one line, without links, bold type or TeX: `$\\eta = 0.3$` gives "eta = 0.3"."""
    text = MATHEMATICS.sub(lambda found: _TYPESETTING.sub("", found[1]), markdown)
    return " ".join(LINK.sub(r"\1", text).replace("**", "").split())


def export_caption(name: str, caption: str) -> None:
    """Save a caption as `name`.txt, since a CSV file or a picture has no place for one."""
    if folder := export_folder():
        (folder / f"{name}.txt").write_text(plain(caption) + "\n", encoding="utf-8")


def export_values(name: str, frame: pd.DataFrame, *, index: bool) -> None:
    """Save a frame as `name`.csv, with one row of plain headings and plain text in its cells."""
    if folder := export_folder():
        heads, parts = list(frame.columns), [frame.reset_index(drop=True)]
        if index:
            heads = [level or "row" for level in frame.index.names] + heads
            parts.insert(0, frame.index.to_frame(index=False))
        whole = pd.concat(parts, axis=1, ignore_index=True)
        whole.astype(object).map(_plain_cell).to_csv(
            folder / f"{name}.csv",
            header=[plain(joined(head)) for head in heads],
            index=False,
            lineterminator="\n",
        )


def joined(label: Any) -> str:
    """A label of any number of levels as one text."""
    parts = label if isinstance(label, tuple) else (label,)
    return ", ".join(str(part) for part in parts if part not in (None, ""))


def _plain_cell(value: Any) -> Any:
    return plain(value) if isinstance(value, str) else value
