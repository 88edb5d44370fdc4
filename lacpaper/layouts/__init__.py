"""How a table holds votes, whether it came from a file or is the user's own frame.

A shape is a module whose `read(table)` gives the long frame, or None if the table is not of that
shape. To add one, write the module and put it in `SHAPES`.
"""

import pandas as pd

from lacpaper.core.columns import ONLY_PROBLEM
from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import (
    cells,
    comparisons,
    ids,
    judge_places,
    judges,
    labels,
    long,
    picks,
    slots,
    surveys,
    unnamed,
    wide,
    wins,
    worded,
)
from lacpaper.layouts.context import Context
from lacpaper.layouts.table import Table

SHAPES = (
    long.read,
    wins.read,
    comparisons.read,
    picks.read,
    cells.read,
    slots.read,
    judges.read,
    judge_places.read,
    wide.read,
)
"""In the order in which they are tried."""


def interpret(frame: pd.DataFrame, context: Context) -> pd.DataFrame:
    """The long frame of a table, with the table's row labels, and its ids as categories."""
    table = Table(surveys.tidied(frame, context), context)
    if context.kind == "labels":
        return labels.read(table)
    votes = next((found for read in SHAPES if (found := read(table)) is not None), None)
    if votes is None:
        if "item" in table.parts:
            raise long.lacking(table)
        raise unnamed.question(table, _no_shape(table))
    if "problem" not in votes:
        votes.insert(0, "problem", ids.constant(ONLY_PROBLEM, len(votes)))
        context.notes.append("there is no problem column, so all the rows are one problem")
    if unused := [column.name for column in table.others if column.name != ""]:
        context.notes.append(f"the columns {listed(unused)} were not used")
    return votes


def _no_shape(table: Table) -> InputError:
    if table.headed("label") and table.parts.keys() >= {"problem", "annotator"}:
        advice = " If these are class labels, see `lacpaper labels` or `lacpaper.read_labels`."
    else:
        advice = ""
    return worded.unknown_words(table) or InputError(
        *table.missing("item").args,
        " For whole rankings, use ",
        Use(ranking="NAME"),
        ", and for comparisons ",
        Use(left="NAME", right="NAME", winner="NAME"),
        "." + advice,
    )
