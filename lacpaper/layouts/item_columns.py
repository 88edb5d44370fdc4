"""A column for each item, which holds its rank or score."""

import numpy as np
import pandas as pd

from lacpaper.core.errors import InputError, Rows, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import counting, headings, ids, judges, separate
from lacpaper.layouts.context import as_option
from lacpaper.layouts.counting import Fit
from lacpaper.layouts.headings import Named
from lacpaper.layouts.numbers import direction, has_numbers, numbers, sample, zeros_mean_unranked
from lacpaper.layouts.rows import Marks
from lacpaper.layouts.table import Table
from lacpaper.numerics.arrays import Floats

Parts = tuple[str | Rows | Use, ...]
SLIPS = 0.2
"""Up to this share of the rows, those that do not count up are slips, and not another layout."""


def select(table: Table, named: Named) -> Named:
    """The columns to read: those of numbers, but for one that counts the rows."""
    if table.chosen:
        return named
    numeric = [(name, column) for name, column in named if has_numbers(column)]
    # The columns of a form's grid are all of a kind, so words in one of them are a fault.
    if len(numeric) > 1 and all(str(column.name).endswith("]") for _, column in named):
        return named
    named = numeric
    for count in separate.count_columns(table):
        rest = [(name, column) for name, column in named if column is not count]
        if 1 < len(rest) < len(named) and not _is_an_item(table, count, named, rest):
            named = rest
    return named


def marks(table: Table, named: Named, question: str) -> Marks:
    """`question` is that of these columns, if the table has others."""
    layout, context = table.options.layout, table.context
    cells = _cells(table, named)
    if layout != "scores" and not table.options.unranked and (cells == 0).any():
        if zeros_mean_unranked(np.arange(len(cells)).repeat(len(named)), cells.ravel()):
            context.notes.append("0 was taken to mean unranked")
            cells[cells == 0] = np.nan
        elif np.nanmin(cells) == 0:
            context.notes.append("0 was taken to be the best rank")
    _refuse_doubt(table, named, cells, {"question": question} if question else {})
    context.shape = f"a column of {layout or 'ranks'} for each item"
    # An empty cell adds no item to its problem: the columns may be those of all problems together.
    row, column = np.nonzero(~np.isnan(cells))
    context.left_out["empty ranks, taken as unranked"] += cells.size - len(row)
    ranks = cells[row, column] * (-1 if layout == "scores" else 1)
    return Marks(row, ids.picked(column, [name for name, _ in named]), ranks)


def _cells(table: Table, named: Named) -> Floats:
    return np.column_stack([numbers(column, table.options.unranked) for _, column in named])


def _is_an_item(table: Table, count: pd.Series, named: Named, rest: Named) -> bool:
    """Whether a column such as "weight" is one of the things ranked."""
    with_it, without = (counting.fit(_cells(table, columns)) for columns in (named, rest))
    if with_it == Fit.STRICTLY or with_it != without:
        return with_it >= without
    raise InputError(
        f"The column {count.name!r} may say how many times each row counts. If so, use ",
        Use(count=str(count.name)),
        ". If it is one of the items, use ",
        Use(columns=as_option(column.name for _, column in named)),
        ".",
    )


def _refuse_doubt(table: Table, named: Named, cells: Floats, within: dict[str, str]) -> None:
    """Numbers are taken for ranks only under items' names, and only if every row counts up."""
    layout, columns = table.options.layout, [column for _, column in named]
    if layout == "scores" or (layout and (table.chosen or not table.context.is_file)):
        return
    where = f" in the columns {listed(column.name for column in columns)}."
    start: Parts = ()
    if (wrong := counting.rows_at_fault(cells)).any():
        start = (Rows(table.index[wrong.argmax()]), " does not count 1, 2, 3")
        if mend := _way_to_ranks(table, named, cells, within):
            raise InputError(*start, where, *mend)
    said = direction(cell for column in columns for cell in sample(column))
    if layout or said == "ranks":
        return
    if numbered := headings.are_numbered(name for name, _ in named):
        start = ("The header does not say whether the numbers are ranks or items",)
    if said:
        start = ("The words beside the numbers do not say that 1 is best",)
    elif not start and headings.say_scores(column.name for column in columns):
        start = ("The header speaks of scores, and the rows count 1, 2, 3 as ranks do,",)
    if start:
        raise InputError(*start, where, *_ways(table, named, cells, within, numbered))
    if not table.chosen and (k := counting.intruder(cells)) is not None:
        raise InputError(
            f"The column {columns[k].name!r} ties with another in most rows, and the rest count 1, "
            "2, 3. If it is an item, use ",
            Use(layout="ranks", **within),
            *separate.or_ignore(table, columns[k]),
        )


def _way_to_ranks(table: Table, named: Named, cells: Floats, within: dict[str, str]) -> Parts:
    """The one change that would make every row count up, if there is one."""
    layout = table.options.layout
    if not table.context.is_file and judges.ranks_downwards(table, cells):
        return (" If each column is a judge, pass frame.T instead.",)
    if not layout and (mark := counting.stray_mark(cells)):
        return f" If {mark} marks an item that was not ranked, use ", Use(unranked=mark), "."
    wrong = counting.rows_at_fault(cells)
    if wrong.mean() <= SLIPS and np.isnan(cells).mean(axis=0).max() < 0.5:
        mend = " Most rows do, so mend or remove it. To take its numbers as ranks, use "
        return () if layout else (mend, Use(layout="ranks", **within), ".")
    if not (ranked := [named[k] for k in counting.ranks_among(cells)]):
        return ()
    within = within | {"columns": as_option(column.name for _, column in ranked)}
    if headings.are_numbered(name for name, _ in ranked) and not layout:
        return _layouts(within, numbered=True)
    return " To read only those that do, use ", Use(**within), "."


def _ways(
    table: Table, named: Named, cells: Floats, within: dict[str, str], numbered: bool
) -> Parts:
    """Every reading of numbers that are not plainly ranks."""
    if within:
        return _layouts(within, numbered)
    ways: Parts
    if table.chosen or counting.on_one_scale(cells):
        choice = " To choose among the columns, add ", Use(columns="A,B,C"), "."
        ways = *_layouts({}, numbered), *choice
    else:
        ways = _layouts({"columns": "A,B,C"}, numbered)
    if (item := judges.item_column(table)) is None or headings.grids(c for _, c in named):
        return ways
    if set(sample(item)) == {str(name) for name, _ in named}:
        return " If these are wins, list each pair's left, right, wins_left, wins_right.", *ways
    judged = " If each row is an item and each column a judge, add ", Use(item=str(item.name)), "."
    return (*ways, *judged) if item.name != "" else ways


def _layouts(within: dict[str, str], numbered: bool) -> Parts:
    ways: Parts = (
        " If a column is an item, use ",
        Use(layout="ranks", **within),
        " where a cell is its rank, or ",
        Use(layout="scores", **within),
        " where a cell is its score and higher is better.",
    )
    places = " If a column is a place and a cell the item there, use "
    return (*ways, places, Use(layout="orderings", **within), ".") if numbered else ways
