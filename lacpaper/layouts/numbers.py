"""Ranks and scores as people write them, and marks that are not votes."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.core.errors import InputError, Use
from lacpaper.layouts.table import fault
from lacpaper.numerics.arrays import Bools, Floats, Ints

NO_RANK = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "–", "—"})
SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!")

_WORDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_PLACES = {word: place for place, word in enumerate([*_WORDS, "tenth"], 1)}
_ORDINAL = re.compile(
    rf"(?:(\d+) ?(?:st|nd|rd|th)|({'|'.join(_PLACES)})) ?(?:choice|place|preference)?"
)
_NUMBER = re.compile(
    r"(?:[#=]|(?:rank|choice|place) #?)?([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)=?"
)
_LABELLED = re.compile(r"(\d+)(?:st|nd|rd|th)?(?: ?\((\D+)\)|(?: [-–—=]|:) (\D+))")
_BAD = re.compile("worst|least|last|lowest|bottom")
_GOOD = re.compile("best|most|first|highest|top|favou?rite")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}([,. ])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
"""Thousands and decimals together, as in 1,200.5 or 1.200,5, leave no doubt which is which."""


def ordinal(text: str) -> int | None:
    """The place that "2nd" or "Second choice" names."""
    match = _ORDINAL.fullmatch(text.casefold())
    return match and (int(match[1]) if match[1] else _PLACES[match[2]])


def number(cell: object) -> float:
    """A rank or score as a number: NaN if there is none, and infinity if it is not a number."""
    return _number(str(cell))


@lru_cache(1_024)
def _number(text: str) -> float:
    text = normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-").casefold()
    if match := _GROUPED.fullmatch(text):
        text = text.replace(match[1], "")
    if match := _NUMBER.fullmatch(text) or _LABELLED.fullmatch(text):
        return abs(value) if np.isinf(value := float(match[1].replace(",", "."))) else value
    return np.nan if text in NO_RANK else ordinal(text) or np.inf


def is_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "iufb"


def sample(column: pd.Series) -> list:
    """Enough of a column's distinct cells to tell what it holds."""
    cells = column.array[:5_000]
    cells = column.dropna().array[:5_000] if cells.isna().all() else cells
    if column.dtype != object:  # Objects may be lists, which cannot be hashed.
        cells = cells.unique()
    return list(dict.fromkeys(map(str, cells[~cells.isna()].tolist())))[:200]


def has_numbers(column: pd.Series) -> bool:
    """Whether a column is meant for numbers, though some of its cells may be at fault."""
    if column.dtype.kind != "O":
        return column.dtype.kind in "iuf" and bool(column.notna().any())
    cells = sample(column)
    found = [cell for cell in cells if np.isfinite(number(cell)) or cell in SPREADSHEET_ERRORS]
    # One remark may well be "first". Ranks in words fill most of their column.
    return 2 * len(found) > len(cells) or not all(cell.replace(" ", "").isalpha() for cell in found)


def numbers(column: pd.Series, unranked: Sequence[str] = ()) -> Floats:
    """A column of ranks or scores as numbers, NaN where there is none or an `unranked` mark."""
    if not is_text(column) and not unranked:
        return column.to_numpy(float, na_value=np.nan)
    codes, distinct = factorized(column)
    texts = list(map(str, distinct.tolist()))
    values = np.array([*map(number, texts), np.nan])
    if unranked:
        values[:-1][is_among(texts, unranked)] = np.nan
    commas = [k for k, text in enumerate(texts) if "," in text]
    if np.isinf(values).any():
        bad = np.isinf(values).argmax()
        mend: list[str | Use] = [". Use a plain number, or nothing for an unranked item."]
        if texts[bad] not in SPREADSHEET_ERRORS and np.isinf(values).sum() == 1:
            marks = ",".join([*unranked, texts[bad]])
            mend += [" If it means unranked, use ", Use(unranked=marks), "."]
        raise fault(column, (codes == bad).argmax(), *mend)
    if commas and all(_THOUSANDS.fullmatch(texts[k]) for k in commas):
        advice = ". Use a point for decimals, and nothing between thousands."
        raise fault(column, (codes == commas[0]).argmax(), advice)
    return values[codes]


def counts(column: pd.Series) -> Floats:
    """A column that says how many times each row counts."""
    if is_text(column):
        codes, distinct = factorized(column)
        if (bad := ~np.isfinite([*map(number, distinct), np.nan])[codes]).any():
            raise fault(column, bad.argmax(), ". Give the number of such ballots, 0 or more.")
    return numbers(column)


def is_among(cells: Iterable[object], marks: Iterable[str]) -> Bools:
    """Whether each cell is one of the marks, in any letter case. 0.0 is 0."""

    def key(cell: object) -> str:
        return str(cell).strip().casefold().removesuffix(".0")

    wanted = set(map(key, marks))
    return np.array([key(cell) in wanted for cell in cells], bool)


def direction(cells: Iterable[str]) -> str:
    """What words beside the numbers say that they are: "ranks", "scores", "unclear", or ""."""
    cells = [cell.casefold() for cell in cells]
    labels = {int(m[1]): m[2] or m[3] for cell in cells if (m := _LABELLED.fullmatch(cell))}
    if not labels:
        return "ranks" if any(map(ordinal, cells)) else ""
    said = {
        "ranks" if (value <= 1) != bool(_BAD.search(label)) else "scores"
        for value, label in labels.items()
        if value in (min(labels), max(labels)) and (_BAD.search(label) or _GOOD.search(label))
    }
    return said.pop() if len(said) == 1 else "unclear"


def zeros_mean_unranked(lists: Ints, ranks: Floats) -> bool:
    """Whether 0 marks the unranked items of these numbered `lists`, and is not the best rank.

    It does if most lists have several zeros, or none, beside 1, 2, 3. If only some do, they could
    be ties for first place, and the user must say.
    """
    zeros, positive = np.bincount(lists, ranks == 0), np.where(ranks > 0, ranks, 0)
    k = np.bincount(lists, ranks > 0)
    if (ranks < 0).any() or not ((zeros > 1) & (k > 0)).any():
        return False
    from_one = (np.bincount(lists, positive) == k * (k + 1) / 2) & (
        np.bincount(lists, positive**2) == k * (k + 1) * (2 * k + 1) / 6
    )
    telling = (zeros != 1) & (k > 0)
    if from_one[telling].mean() <= 0.5:
        return False
    if telling[k > 0].mean() >= 0.5 and k.max() > 1:
        return True
    raise InputError(
        "Some rankings have several zeros. If 0 marks an item that was not ranked, use ",
        Use(unranked="0"),
        ". If 0 is the best rank and these are ties, use ",
        Use(unranked="none"),
        ".",
    )
