"""A column for each place, which holds the item in that place."""

import re

import numpy as np
import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import headings, ids, notation, separate, unnamed
from lacpaper.layouts.headings import Named
from lacpaper.layouts.numbers import NO_RANK, has_numbers, is_among, sample
from lacpaper.layouts.rows import SHOWN, Marks
from lacpaper.layouts.table import Table, fault
from lacpaper.numerics.arrays import Bools, Ints

NO_VOTE = (
    *("undervote", "overvote", "under vote", "over vote", "skipped", "-", "–", "—", "#N/A", "N/A"),
    *("(blank)", "(none)", "no choice", "no preference", "no ranking"),
)
"""What records of cast votes put in a place that was left empty or spoilt."""
_OVERVOTE = re.compile(r"\s*[|;]\s*")


def are_places(named: Named) -> bool:
    """Whether the headings are places, as they say or as the words beneath them show."""
    placed = [(name, column) for name, column in named if headings.place(name) is not None]
    return len(placed) > 1 and (
        all(headings.says_place(name) for name, _ in placed)
        or any(_has_words(column) for _, column in placed)
    )


def select(table: Table, named: Named) -> Named:
    """The columns to read."""
    placed = [(name, column) for name, column in named if headings.place(name) is not None]
    if len(placed) > 1 and not table.chosen:
        return placed
    shown = table.find("shown", *SHOWN)
    aside = {id(column) for column in [*separate.count_columns(table), shown]}
    return [(name, column) for name, column in named if id(column) not in aside]


def marks(table: Table, named: Named) -> Marks:
    context = table.context
    names, columns = [name for name, _ in named], [column for _, column in named]
    places = [place for name in names if (place := headings.place(name)) is not None]
    if len(places) < len(names):
        places = list(range(1, len(names) + 1))
    if len(set(places)) < len(places):
        raise InputError(
            f"The columns {listed(names)} repeat a place. Choose those of one ranking with ",
            Use(columns="A,B,C"),
            ".",
        )
    if not table.chosen and not any(map(headings.says_place, names)):
        _refuse_verdicts(table, columns)
    codes, items = ids.together(*(columns[k] for k in np.argsort(places)))
    if context.is_file and items.isin(names).any() and not all(map(str.isdecimal, map(str, names))):
        raise headings.lost_ranking(names)
    cells = np.column_stack(codes)
    context.shape = "a column for each place"
    context.left_out["empty places"] += int((cells < 0).sum())
    spoilt = _no_votes(table, cells, items)
    context.left_out["places marked as skipped or spoilt"] += int(spoilt.sum())
    row, column = np.nonzero((cells >= 0) & ~spoilt)
    again = pd.Series(row * len(items) + cells[row, column]).duplicated().to_numpy()
    context.left_out["items named again further down a ballot"] += int(again.sum())
    row, column = row[~again], column[~again]
    named_there = ids.coded(cells[row, column], items)
    if context.is_file and (k := notation.joined_items(named_there, _OVERVOTE)) is not None:
        mend = ". Keep one item in a place, or write 'overvote'."
        raise fault(columns[np.argsort(places)[column[k]]], row[k], mend)
    return Marks(row, named_there, np.sort(places)[column])


def _has_words(column: pd.Series) -> bool:
    return not has_numbers(column) and any(c.casefold() not in NO_RANK for c in sample(column))


def _no_votes(table: Table, cells: Ints, items: pd.Index) -> Bools:
    """(N, R) the cells that mark a place as skipped or spoilt.

    A word such as 0 or "none" may be an item's name. It is a mark if some row has it twice, or if,
    unlike an item that is always last, it only ever ends a ballot and some full ballots lack it.
    """
    marks = np.append(is_among(items, [*NO_VOTE, *table.options.unranked]), False)
    for k in np.flatnonzero(is_among(items, ["0", "blank", *NO_RANK])):
        here = cells == k
        others = (cells >= 0) & ~here
        last = not (here.cumsum(axis=1).astype(bool) & others).any() and others.all(axis=1).any()
        marks[k] |= here.sum(axis=1).max() > 1 or (last and str(items[k]) != "0")
    return marks[cells]


def _refuse_verdicts(table: Table, columns: list[pd.Series]) -> None:
    """Items beside a verdict on them stand in the order shown, which is no ranking."""
    is_pair = [plain(column.name) for column in columns] == ["item1", "item2"]
    asked = unnamed.about_comparisons(table, [(columns[0], columns[1])]) if is_pair else None
    if asked := asked or unnamed.about_picks(table, columns):
        raise asked
