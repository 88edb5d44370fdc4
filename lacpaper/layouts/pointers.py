"""Votes such as "B > A" or "2", which point at the columns where that row has its items."""

from collections.abc import Iterable
from string import ascii_lowercase

import numpy as np
import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError, Use
from lacpaper.layouts import headings, ids, literals, notation, separate, sides, words
from lacpaper.layouts.numbers import has_numbers, sample
from lacpaper.layouts.rows import Marks
from lacpaper.layouts.table import Table
from lacpaper.numerics.arrays import Ints

Slots = list[pd.Series]
"""A column for each place at which an item was shown."""


def slots_among(series: dict[str, Slots]) -> dict[str, Slots]:
    """The runs of columns, such as model_a to model_d, that could hold items, likeliest first."""
    usual = {stem: series[stem] for stem in sides.THINGS[1:] if stem in series}
    return usual | {stem: run for stem, run in series.items() if stem and not has_numbers(run[0])}


def slots_of(columns: list[pd.Series]) -> dict[str, Slots]:
    return slots_among(headings.lettered(columns) | headings.series(columns))


def spread(column: pd.Series) -> Slots:
    """A column for each place in a column of lists."""
    codes, cells = pd.factorize(column.map(literals.as_cell, na_action="ignore"))
    lists = pd.DataFrame([*(dict(enumerate(notation.order_in(cell))) for cell in cells), {}])
    return [places for _, places in lists.take(codes).set_axis(column.index).items()]


def pointed_at(labels: Iterable[object], slots: Slots, first: int = 1) -> Ints:
    """The slot that each label names by its heading, letter or number, or -1."""
    names = {str(k + first): k for k in range(len(slots))}
    names |= {letter: k for k, letter in enumerate(ascii_lowercase[: len(slots)])}
    names |= {plain(slot.name): k for k, slot in enumerate(slots) if isinstance(slot.name, str)}
    return np.array([names.get(plain(str(label).removesuffix(".0")), -1) for label in labels], int)


def points_into(column: pd.Series, slots: Slots) -> bool:
    """Whether a column holds only pointers, and the slots of a row hold different items."""
    found = pointed_at(sample(column), slots)
    if not len(found) or found.min() < 0 or has_numbers(slots[0]):
        return False
    cells = np.sort(np.column_stack(ids.together(*slots)[0]), axis=1)
    return bool(((np.diff(cells) == 0) & (cells[:, 1:] >= 0)).any(axis=1).mean() <= sides.SLIPS)


def resolved(table: Table, column: pd.Series, marks: Marks) -> Marks:
    """The marks of a `column` of rankings, with the items themselves in place of any pointers."""
    if not 1 < len(marks.items.categories) <= len(ascii_lowercase):
        return marks
    labels = list(map(str, marks.items.categories))
    first = int("0" not in labels)
    runs = {
        stem: run
        for stem, run in (_lists(table, labels) | slots_of(table.candidates)).items()
        if pointed_at(labels, run, first).min() >= 0 and not set(labels) & set(sample(run[0]))
    }
    if not runs:
        return marks
    slot = pointed_at(labels, next(iter(runs.values())), first)[marks.items.codes]
    if (stem := next((stem for stem in runs if _varies(table, stem, runs[stem])), None)) is None:
        return marks._replace(more=words.beside(table, runs, marks.rows, slot))
    ranks = marks.ranks
    # A frame's lists of numbers have been read by their layout already.
    typed = marks.items.categories.dtype.kind == "O" and all(map(str.isdecimal, labels))
    if typed and _are_ranks(table, column):
        slot, ranks = ranks.astype(int).clip(max=len(runs[stem])) - 1, slot + 1.0
    table.use(*runs[stem], *table.headed(stem + "s"))
    codes, items = ids.together(*runs[stem])
    item = ids.coded(np.column_stack(codes)[marks.rows, slot], items)
    more = {"shown": slot + 1} | words.beside(table, runs, marks.rows, slot)
    return Marks(marks.rows, item, ranks, more)


def _lists(table: Table, labels: list[str]) -> dict[str, Slots]:
    """Slots that stand in one cell, as under "candidates", if the labels could point at them."""
    if any(len(label) > 2 for label in labels):
        return {}
    columns = [c for c in table.candidates if "".join(sample(c)[:1]).startswith("[")]
    return {plain(c.name).removesuffix("s"): run for c in columns if len(run := spread(c)) > 1}


def _varies(table: Table, stem: str, slots: Slots) -> bool:
    """A label will do as an id where its slot always holds the same, or the same words for each
    problem."""
    within = table.codes("problem") * (stem in sides.WORDS)
    return not all(separate.determines(within, held) for held in ids.together(*slots)[0])


def _are_ranks(table: Table, column: pd.Series) -> bool:
    """Whether "2, 3, 1" gives each slot's rank, and not the slots in their order."""
    if any(">" in cell for cell in sample(column)):
        return False
    if table.options.layout not in ("ranks", "orderings"):
        raise InputError(
            f"The numbers in {column.name!r} can be read in two ways. Use ",
            Use(layout="orderings"),
            " if the first is the number of the best item, or ",
            Use(layout="ranks"),
            " if it is the rank of the first item.",
        )
    return table.options.layout == "ranks"
