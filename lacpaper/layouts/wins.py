"""A row for each pair of items, with how often each side won, and perhaps how often they tied."""

import numpy as np
import pandas as pd

from lacpaper.layouts import comparisons, ids, sides
from lacpaper.layouts.numbers import counts, has_numbers
from lacpaper.layouts.rows import Marks, as_ballots
from lacpaper.layouts.table import Table
from lacpaper.layouts.verdicts import RANKS

_WINS = ("wins", "win", "won", "votes")


def read(table: Table) -> pd.DataFrame | None:
    about = table.paired(sides.SHOWN)
    wins = next((about.pop(stem) for stem in _WINS if stem in about), None)
    if wins is None or table.said_wide or "winner" in table.parts:
        return None
    if not all(map(has_numbers, wins)) or not comparisons.find_sides(table, about):
        return None
    pair = table.parts["left"], table.parts["right"]
    tallies = [*wins, *table.headed("ties", "tie", "draws", "draw")[:1]]
    table.use(*pair, *tallies)
    codes, items = ids.together(*pair)
    cells = np.nan_to_num(np.column_stack(list(map(counts, tallies))))
    table.context.shape = f"the wins of {pair[0].name!r} and {pair[1].name!r} in each row"
    itself = (codes[0] == codes[1]) & (codes[0] >= 0)
    table.context.left_out["comparisons of an item with itself"] += int(cells[itself].sum())
    row, outcome = np.nonzero((cells != 0) & ~itself[:, None])
    both = ids.coded(np.column_stack(codes)[row].ravel(), items)
    more = {"ballot": np.arange(len(row)).repeat(2), "count": cells[row, outcome].repeat(2)}
    marks = Marks(row.repeat(2), both, RANKS[outcome].ravel(), more)
    return as_ballots(table, {"": marks}, repeats=True)
