"""A row for each item, and a column for each judge."""

import re

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import counting, headings, ids, long, separate
from lacpaper.layouts.numbers import has_numbers, numbers
from lacpaper.layouts.table import Table
from lacpaper.numerics.arrays import Floats

_SUMMARY = re.compile(
    "(total|sum|average|avg|mean|median|overall|final|consensus)(rank|ranking|place|score|points)?"
    "|place|placing|result|score|points"
)
"""Columns that are worked out from the judges' own."""


def read(table: Table) -> pd.DataFrame | None:
    layout, item = table.options.layout, item_column(table)
    judges = table.chosen or [
        column
        for column in table.candidates
        if has_numbers(column) and not _SUMMARY.fullmatch(plain(column.name))
    ]
    if item is None or len(judges) < 2 or layout == "orderings" or headings.grids(judges):
        return None
    cells = np.column_stack([numbers(column, table.options.unranked) for column in judges])
    one_a_row = table.parts.keys() & {"rank", "score"} or table.headed(*long.SCORES)
    if one_a_row and not table.said_wide and not ranks_downwards(table, cells):
        return None
    if not _is_this_way_round(table, item, judges, cells):
        return None
    table.use(item, *judges)
    context = table.context
    context.shape = (
        f"a row for each {item.name!r}, and a column of {layout or 'ranks'} for each judge"
    )
    context.whole_rankings = False
    context.left_out["empty ranks, taken as unranked"] += int(np.isnan(cells).sum())
    judge, row = np.nonzero(~np.isnan(cells.T))
    parts = table.parts | {"item": item}
    columns = {
        p: ids.repeated(parts[p], row) for p in ("problem", "item", "prompt", "text") if p in parts
    }
    frame = pd.DataFrame(columns, table.index.take(row))
    frame.insert(int("problem" in parts), "annotator", ids.picked(judge, [c.name for c in judges]))
    return frame.assign(rank=cells[row, judge] * (-1 if layout == "scores" else 1))


def item_column(table: Table) -> pd.Series | None:
    """The column that could name an item in each row, in a table that names no annotators."""
    if "annotator" in table.parts or table.context.kind == "gold":
        return None
    if "item" in table.parts:
        return table.parts["item"]
    # A spreadsheet's corner cell is often empty, so the first column may have no heading.
    for column in table.others[:1] + table.candidates:
        if column.dtype.kind == "O" and not has_numbers(column) and column.notna().all():
            entries = separate.combined(table.codes("problem"), factorized(column.map(str))[0])
            if entries.max() + 1 == len(entries) > 1:
                return column
    return None


def ranks_downwards(table: Table, cells: Floats) -> bool:
    """Whether every column counts 1, 2, 3 within each problem, mostly without ties."""
    by_problem = pd.DataFrame(cells).groupby(table.codes("problem"))

    def matches(method: str) -> np.ndarray:
        return (by_problem.rank(method=method).to_numpy() == cells) | np.isnan(cells)

    # A judge may skip a rank by leaving its cell empty.
    sizes = by_problem[0].transform("size").to_numpy()[:, None]
    untied = by_problem.rank(method="min").to_numpy() == by_problem.rank(method="max").to_numpy()
    gaps = by_problem.transform("count").to_numpy() == sizes - 1
    skipping = gaps & untied & (cells % 1 == 0) & (cells >= 1) & (cells <= sizes) & (sizes > 3)
    if not (matches("min") | matches("dense") | matches("average") | skipping).all():
        return False
    strict = (matches("first") | skipping)[~np.isnan(cells)]
    return bool(strict.mean() > 0.75 and np.nanmax(cells) > 1)


def _is_this_way_round(
    table: Table, item: pd.Series, judges: list[pd.Series], cells: Floats
) -> bool:
    layout, name, known = table.options.layout, str(item.name), "item" in table.parts
    if layout and "item" in table.options.named:
        return True
    down, across = ranks_downwards(table, cells), counting.fit(cells) == counting.Fit.STRICTLY
    if down and (known or not (across or layout)):
        return True
    if not known and (not down or (layout and (across or name == ""))):
        return False
    columns = listed(column.name for column in judges)
    if known:
        instead = f". If they are what is ranked for each {name!r}, use ", Use(problem=name)
        raise InputError(
            f"If {columns} are judges, use ",
            Use(item=name, layout="ranks"),
            " where lower is better, or ",
            Use(item=name, layout="scores"),
            " where higher is",
            *(() if "item" in table.options.named else instead),
            ".",
        )
    raise InputError(
        f"The columns {columns} could be judges or items. If each row is an item, use ",
        Use(item=name),
        ". If each row is a judge, use ",
        Use(annotator=name),
        ".",
    )
