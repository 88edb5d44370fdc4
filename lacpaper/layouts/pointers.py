"""Votes such as "B > A" or "2", which point at the columns where that row has its items."""

from collections.abc import Iterable
from string import ascii_lowercase

import numpy as np
import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError, Use
from lacpaper.layouts import headings, ids, notation, separate, sides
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
    codes, cells = pd.factorize(column.map(notation.as_cell, na_action="ignore"))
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
    labels = list(map(str, marks.items.categories))
    if not 1 < len(labels) <= len(ascii_lowercase) or (found := _slots(table, labels)) is None:
        return marks
    slots, holders = found
    slot, ranks = pointed_at(labels, slots, first=int("0" not in labels)), marks.ranks
    slot = slot[marks.items.codes]
    # A frame's lists of numbers have been read by their layout already.
    numbered = all(map(str.isdecimal, labels)) and marks.items.categories.dtype.kind == "O"
    if numbered and not any(">" in cell for cell in sample(column)):
        if table.options.layout not in ("ranks", "orderings"):
            raise InputError(
                f"The numbers in {column.name!r} can be read in two ways. Use ",
                Use(layout="orderings"),
                " if the first is the number of the best item, or ",
                Use(layout="ranks"),
                " if it is the rank of the first item.",
            )
        if table.options.layout == "ranks":
            slot, ranks = ranks.astype(int).clip(max=len(slots)) - 1, slot + 1.0
    table.use(*holders)
    codes, items = ids.together(*slots)
    item = ids.coded(np.column_stack(codes)[marks.rows, slot], items)
    return Marks(marks.rows, item, ranks, {"shown": slot + 1})


def _slots(table: Table, labels: list[str]) -> tuple[Slots, list[pd.Series]] | None:
    """The slots that all the labels point at, and the table's columns that hold them.

    A label will do as an id where its slot always holds the same, or the same words in a problem.
    """
    runs = {stem: (run, run) for stem, run in slots_of(table.candidates).items()}
    if all(len(label) < 3 for label in labels):
        lists = (c for c in table.candidates if any(cell[:1] == "[" for cell in sample(c)[:1]))
        runs |= {plain(c.name).removesuffix("s"): (spread(c), [c]) for c in lists}
    for stem, (slots, holders) in runs.items():
        if (pointed_at(labels, slots, first=int("0" not in labels)) < 0).any():
            continue
        held = ids.together(*slots)[0][0] + 1
        within = table.codes("problem") * (stem in sides.WORDS)
        if not separate.determines(within, held) and not set(labels) & set(sample(slots[0])):
            return slots, holders
    return None
