"""What to ask of a table whose headings say too little: its cells show what it may be.

Without this, any table with two columns of numbers would be offered as a column for each item.
"""

import re
from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import comparisons, long, picks, pointers, separate, sides
from lacpaper.layouts.context import as_option
from lacpaper.layouts.numbers import has_numbers, sample
from lacpaper.layouts.rows import SHOWN
from lacpaper.layouts.table import Columns, Table
from lacpaper.layouts.verdicts import HEADINGS

MOST_COLUMNS = 40
"""A table with more columns of words is a grid, and no pair of them is looked for."""
MOST_VERDICTS = 7
_LIST = re.compile(r"^\[.*,.*\]$|\w *[>;|] *\w")
_VERDICT = re.compile("win|won|better|prefer|select|choice|chosen|result|answer|response|vote")


def question(table: Table, otherwise: InputError) -> InputError:
    """Ask for the columns of the shape that the table seems to have, if it seems to have one."""
    found_ranks = any(way.keys() == {"columns"} for way in otherwise.advice[:1])
    if table.said_wide or "item" in table.parts or found_ranks:
        return otherwise
    pairs = _rivals(table)
    asked = _about_columns_of_lists(table) or (about_comparisons(table, pairs) if pairs else None)
    for slots in pointers.slots_of(table.candidates).values():
        asked = asked or about_picks(table, slots)
    if (asked := asked or _about_items(table) or _about_lists(table)) is None:
        return otherwise
    if sum(map(has_numbers, table.candidates)) < 2:
        return asked
    return InputError(
        *asked.args,
        " If some columns are items and hold their scores, list those with ",
        Use(layout="scores", columns="A,B,C"),
        ".",
    )


def about_comparisons(table: Table, pairs: list[Columns]) -> InputError | None:
    """Beside two rivals, a column of a few values may say which won."""
    left, right = (as_option(column.name for column in side) for side in zip(*pairs, strict=True))
    taken = [*separate.count_columns(table), *(column for pair in pairs for column in pair)]
    free = [*table.candidates, *(table.parts[part] for part in ["text"] if part in table.parts)]
    verdicts = [
        column
        for column in free
        if all(column is not other for other in taken)
        and (1 < len(sample(column)) <= MOST_VERDICTS or _names_one_of(column, pairs[0]))
    ]
    if not verdicts:
        return None
    likely = [column for column in verdicts if _VERDICT.search(plain(column.name))] or verdicts
    winner = str(likely[0].name) if len(likely) == 1 else "NAME"
    ordered = Use(layout="orderings", columns=f"{left},{right}")
    return InputError(
        f"Each row seems to compare two items. If {'one of ' * (len(likely) > 1)}"
        f"{listed(column.name for column in likely)} says which won, use ",
        Use(left=left, right=right, winner=winner),
        *((". If the first is always the better, use ", ordered) if len(pairs) == 1 else ()),
        ".",
    )


def about_picks(table: Table, slots: list[pd.Series]) -> InputError | None:
    """Beside a set of items, a column that repeats one of them may pick it out."""
    aside = [*slots, table.find("shown", *SHOWN)]
    found = [
        str(column.name)
        for column in table.others
        if all(column is not other for other in aside)
        and (plain(column.name) in (*HEADINGS, "best", "worst") or _names_one_of(column, slots))
    ]
    if not found:
        return None
    offered = as_option(column.name for column in slots)
    ways: tuple[str | Use, ...] = (" If it is the best, use ", Use(best=found[0], columns=offered))
    ways += ("; if the worst, ", Use(worst=found[0], columns=offered))
    if len(found) > 1:
        ways = (" Name them with ", Use(best="NAME", worst="NAME", columns=offered))
    return InputError(
        f"One of each row's items may be picked out in {listed(found)}.",
        *ways,
        ". If the items already stand best first, use ",
        Use(layout="orderings", columns=offered),
        ".",
    )


def _names_one_of(column: pd.Series, slots: Sequence[pd.Series]) -> bool:
    if has_numbers(column) or has_numbers(slots[0]):
        return False
    return picks.repeats_a_cell(column.map(str, na_action="ignore"), list(slots))


def _about_columns_of_lists(table: Table) -> InputError | None:
    """Three or more columns that each name the same items once are people's own lists."""
    words = [sample(column) for column in table.candidates if not has_numbers(column)]
    if len(words) < 3 or not len(table.index) == len(words[0]) > len(words):
        return None
    if any(set(names) != set(words[0]) for names in words):
        return None
    return InputError(
        "Each column seems to be one person's list. Put a column 'place' beside them, with 1 for "
        "the best."
    )


def _rivals(table: Table) -> list[Columns]:
    """The columns that name the two sides: one pair, or several that do so only together."""
    paired = list(table.paired((*sides.SHOWN, ("0", "1"), ("x", "y"))).values())
    words = [column for column in table.candidates if not has_numbers(column)]
    free = combinations(words, 2) if len(words) <= MOST_COLUMNS else ()
    alone = [pair for pair in paired if not has_numbers(pair[0]) and comparisons.are_rivals([pair])]
    alone = alone or [pair for pair in free if comparisons.are_rivals([pair])]
    if alone:  # Three columns of rivals are places, or a grid of words.
        columns = [id(column) for pair in alone for column in pair]
        return [alone[0]] if len(set(columns)) == len(columns) else []
    return paired if paired and comparisons.are_rivals(paired) else []


def _about_items(table: Table) -> InputError | None:
    """A column headed "place" or "score" is no item: each row is one."""
    for part, names, better in (("rank", long.PLACES, "lower"), ("score", long.SCORES, "higher")):
        for column in filter(has_numbers, table.headed(*names)):
            return InputError(
                f"There is no item column among {listed(table.headings)}. If each row is one item, "
                f"and {better} is better, use ",
                Use(item="NAME", **{part: str(column.name)}),
                ".",
            )
    return None


def _about_lists(table: Table) -> InputError | None:
    lists = [
        str(column.name)
        for column in table.candidates
        if (cells := sample(column)) and 2 * sum(map(bool, map(_LIST.search, cells))) > len(cells)
    ]
    if not lists:
        return None
    return InputError(
        f"There are lists in {listed(lists)}. If a column holds rankings, best first, use ",
        Use(ranking=lists[0] if len(lists) == 1 else "NAME"),
        ".",
    )
