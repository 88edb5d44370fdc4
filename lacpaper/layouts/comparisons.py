"""A row for each comparison of two items: two sides and a winner, or a winner and a loser."""

from operator import eq
from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core.codes import as_numbers
from lacpaper.core.columns import plain
from lacpaper.encoding import COLUMNS, OPTIONAL
from lacpaper.layouts import headings, ids, picks, sides, verdicts, words
from lacpaper.layouts.numbers import has_numbers
from lacpaper.layouts.rows import Marks, as_ballots
from lacpaper.layouts.table import Columns, Table
from lacpaper.layouts.verdicts import EMPTY, LEFT, RANKS, RIGHT, TIE, is_true
from lacpaper.numerics.arrays import Ints


def read(table: Table) -> pd.DataFrame | None:
    named = table.parts.keys() & {"left", "right", "winner"}
    if not named and (table.said_wide or table.parts.keys() & {"ranking", "best", "worst"}):
        return None
    about, decided = table.paired(sides.SHOWN), table.paired(sides.DECIDED)
    flags, verdict = about.pop("winnermodel", None), table.find("winner", *verdicts.HEADINGS)
    shown = (flags is not None or verdict is not None) and find_sides(table, about)
    if not shown and named & {"left", "right"}:
        raise table.missing(next(part for part in ("left", "right", "winner") if part not in named))
    if not (shown or decided) and verdict is not None:
        shown = _sides_that_hold(table, verdict)
    if not shown and not find_sides(table, about := decided):
        return None
    pair = table.parts["left"], table.parts["right"]
    (left, right), items = ids.together(*pair)
    outcome: Ints
    if not shown:
        outcome = np.full(len(left), LEFT, np.int8)
    elif verdict is not None:
        outcome = verdicts.outcomes(table, verdict, (left, right), items)
    elif flags is not None:
        outcome = np.select([is_true(flags[0]), is_true(flags[1])], [LEFT, RIGHT], EMPTY)
    ties = table.headed("tie", "draw", "istie", "winnertie")
    for column in ties:
        outcome[is_true(column)] = TIE
    table.use(verdict, *pair, *ties, *(flags or ()))

    itself, context = (left == right) & (left >= 0), table.context
    context.shape = f"a comparison of {pair[0].name!r} and {pair[1].name!r} in each row"
    context.left_out["comparisons of an item with itself"] += int(itself.sum())
    context.left_out["comparisons with no winner"] += int((~itself & (outcome == EMPTY)).sum())
    kept = np.flatnonzero(~itself & (outcome != EMPTY))
    rows, side = kept.repeat(2), np.tile(np.array([0, 1], np.int8), len(kept))
    more = {"shown": side + 1} if shown else {}
    more |= _numbers_about_sides(table, about, kept) | words.beside(table, about, rows, side)
    both = ids.coded(_interleaved(left, right, kept), items)
    marks = Marks(rows, both, RANKS.take(outcome[kept], axis=0).ravel(), more)
    return as_ballots(table, {"": marks}, repeats=True)


def find_sides(table: Table, about: dict[str, Columns]) -> bool:
    """Put the two sides among the table's parts, if it has them."""
    if table.parts.keys() & {"left", "right"}:
        return table.parts.keys() >= {"left", "right"}
    stems = [stem for stem in sides.THINGS if stem in about] or naming_stems(about)
    if not stems or (stems[0] not in sides.THINGS and len(stems) > 1):
        return False
    stem = stems[0]
    table.parts["left"], table.parts["right"] = about[stem]
    if plain(about[stem][0].name) == "chosen":
        about.setdefault("text", about[stem])
    if stem not in sides.WORDS:
        del about[stem]
    return True


def naming_stems(about: dict[str, Columns]) -> list[str]:
    """Whatever their headings, the pairs of columns that each hold two rivals' names."""
    return [stem for stem, pair in about.items() if not has_numbers(pair[0]) and are_rivals([pair])]


def are_rivals(pairs: list[Columns]) -> bool:
    """Whether the two sides, each named by one column of every pair, are drawn from one pool, and
    hardly ever alike in a row."""
    left, right = (
        list(zip(*(map(str, column.iloc[:2_000].tolist()) for column in side), strict=True))
        for side in zip(*pairs, strict=True)
    )
    alike = sum(map(eq, left, right)) / len(left)
    return len({*left, *right}) > 2 and bool({*left} & {*right}) and alike <= sides.SLIPS


def _sides_that_hold(table: Table, verdict: pd.Series) -> bool:
    """Take as the sides, whatever their headings, the two columns that the winners come from."""
    pair = picks.offered_with(table, [verdict])
    if len(pair) != 2 or any(headings.says_place(column.name) for column in pair):
        return False
    table.parts["left"], table.parts["right"] = pair
    return True


def _numbers_about_sides(table: Table, about: dict[str, Columns], kept: Ints) -> dict[str, Any]:
    """Such as the length of each side."""
    more: dict[str, Any] = {}
    for stem in (stem for stem in about if stem not in (*COLUMNS, *OPTIONAL, *sides.THINGS)):
        one, other = map(as_numbers, about[stem])
        if one is not None and other is not None:
            more[stem] = _interleaved(one, other, kept)
            table.use(*about[stem])
    return more


def _interleaved(one: np.ndarray, other: np.ndarray, kept: Ints) -> np.ndarray:
    return np.column_stack([one[kept], other[kept]]).ravel()
