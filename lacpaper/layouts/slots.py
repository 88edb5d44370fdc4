"""Items in numbered columns, and beside them as many columns of ranks or scores."""

import numpy as np
import pandas as pd

from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import headings, ids, pointers, words
from lacpaper.layouts.numbers import has_numbers, numbers
from lacpaper.layouts.rows import Marks, as_ballots
from lacpaper.layouts.table import Table, fault

_VALUES = ("rank", "place", "position", "score", "rating")


def read(table: Table) -> pd.DataFrame | None:
    numbered = headings.series(table.candidates)
    found = numbered or headings.lettered(table.candidates)
    values = next((found[stem] for stem in _VALUES if stem in found), [])
    if not values or not all(map(has_numbers, values)):
        return None
    if len(names := next(iter(pointers.slots_among(found).values()), [])) != len(values):
        return None
    # A rank under rank_a is surely that of model_a. Under rank1 it could be an item's number.
    surely = "ranks" if not numbered and "rank" in found else None
    if (layout := table.options.layout or surely) is None:
        raise InputError(
            f"The columns {listed(c.name for c in values)} can be read in several ways. Use ",
            Use(layout="ranks"),
            f" if the first is the rank of {names[0].name!r}, ",
            Use(layout="scores"),
            " if it is its score and higher is better, or ",
            Use(layout="orderings"),
            " if it is the number of the item that came first.",
        )
    table.use(*names, *values)
    table.context.shape = f"numbered items in each row, with their {layout}"
    codes, items = ids.together(*names)
    cells = np.column_stack([numbers(column, table.options.unranked) for column in values])
    row, column = np.nonzero(~np.isnan(cells))
    slot, ranks = column, cells[row, column] * (-1 if layout == "scores" else 1)
    if layout == "orderings":
        if (stray := ~np.isin(ranks, np.arange(len(names)) + 1)).any():
            mend = f". Give an item's number, from 1 to {len(names)}."
            raise fault(values[column[stray.argmax()]], row[stray.argmax()], mend)
        slot, ranks = ranks.astype(int) - 1, column + 1.0
    item = ids.coded(np.column_stack(codes)[row, slot], items)
    more = {"shown": slot + 1} | words.beside(table, found, row, slot)
    return as_ballots(table, {"": Marks(row, item, ranks, more)}, repeats=True)
