"""A set of items in each row, with the best of them picked out, or the worst, or both."""

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.core.columns import plain
from lacpaper.core.errors import Use
from lacpaper.layouts import headings, ids, literals, notation, pointers, words
from lacpaper.layouts.numbers import has_numbers
from lacpaper.layouts.rows import Marks, as_ballots
from lacpaper.layouts.table import Table, fault
from lacpaper.numerics.arrays import Bools, Ints

BEST = ("best", "bestitem most", "winner", "chosen", "choice", "selected")
WORST = ("worst", "worstitem least")


def read(table: Table) -> pd.DataFrame | None:
    named = table.parts.keys() & {"best", "worst", "winner"}
    if not named and (table.options.layout or table.find("ranking", "ranking") is not None):
        return None
    best = table.parts["winner"] if "winner" in named else table.find("best", *BEST)
    worst = table.find("worst", *WORST)
    picked = [column for column in (best, worst) if column is not None]
    offered = offered_with(table, picked) if picked else []
    if picked and len(offered) < 2 and (together := _listed_with(table, picked[0])) is not None:
        table.use(together)
        offered = pointers.spread(together)
    if len(offered) < 2:
        if not named and (len(picked) < 2 or any(map(has_numbers, picked))):
            return None
        if len(picked) < 2:
            raise fault(picked[0], 0, ". Name the items' columns with ", Use(columns="A,B,C"), ".")
        offered = picked
    runs = pointers.slots_of(table.candidates)
    table.use(*picked, *offered)
    codes, items = ids.together(*offered, *picked)
    cells, chosen = np.column_stack(codes[: len(offered)]), codes[len(offered) :]
    found = [_where(*pick, cells, offered) for pick in zip(picked, chosen, strict=True)]
    if len(found) == 2 and (both := (found[0] & found[1]).any(axis=1)).any():
        raise fault(picked[0], both.argmax(), ", and it is the worst too. Mend or remove the row.")
    ranks = np.full(cells.shape, 2)
    for column, where in zip(picked, found, strict=True):
        ranks[where] = 1 if column is best else 3
    answered = (ranks != 2).any(axis=1)
    table.context.shape = f"a set in each row, with {' and '.join(repr(c.name) for c in picked)}"
    table.context.left_out["sets with nothing picked"] += int((~answered).sum())
    row, place = np.nonzero((cells >= 0) & answered[:, None])
    more = {} if offered is picked else {"shown": place + 1} | words.beside(table, runs, row, place)
    marks = Marks(row, ids.coded(cells[row, place], items), ranks[row, place], more)
    return as_ballots(table, {"": marks}, repeats=True)


def repeats_a_cell(pick: pd.Series, columns: list[pd.Series]) -> bool:
    """Whether, in most rows, `pick` holds what one of the `columns` holds."""
    (own, *others), _ = ids.together(pick, *columns)
    same = (np.column_stack(others) == own[:, None]).any(axis=1)[own >= 0]
    return 2 * same.sum() > len(same)


def offered_with(table: Table, picked: list[pd.Series]) -> list[pd.Series]:
    """The columns that hold the set: those from which the picks come, and their like."""
    if table.chosen:
        return table.chosen
    free = [column for column in table.candidates if all(column is not p for p in picked)]
    runs = headings.lettered(free) | headings.series(free)
    for stem, columns in runs.items():
        if (stem in ("item", "option") and len(picked) == 2) or repeats_a_cell(picked[0], columns):
            return columns
    for columns in pointers.slots_among(runs).values():
        if pointers.points_into(picked[0], columns):
            return columns
    if has_numbers(picked[0]):
        return []
    names = set(pd.concat(picked).dropna().iloc[:10_000].map(str))
    columns = [
        c for c in free if plain(c.name) != "shownfirst" and c.iloc[:10_000].isin(names).any()
    ]
    return columns if columns and repeats_a_cell(picked[0], columns) else []


def _listed_with(table: Table, pick: pd.Series) -> pd.Series | None:
    """The column whose cells list the whole set, as in "a; b; c"."""
    row = int(pick.notna().argmax())
    for column in table.candidates:
        items = notation.order_in(literals.as_cell(column.iloc[row]))
        if len(items) > 1 and str(pick.iloc[row]) in items:
            return column
    return None


def _where(column: pd.Series, codes: Ints, cells: Ints, offered: list[pd.Series]) -> Bools:
    """(N, R) the cell that each row's pick names, by what it holds, or by its letter or number."""
    where = (cells == codes[:, None]) & (cells >= 0)
    if not where.any():
        label, labels = factorized(column)
        slot = np.append(pointers.pointed_at(labels, offered), -1)[label]
        where = (np.arange(cells.shape[1]) == slot[:, None]) & (cells >= 0)
    if (stray := (codes >= 0) & ~where.any(axis=1)).any():
        raise fault(column, stray.argmax(), ", which is not one of that row's items. Mend the row.")
    return where
