"""One ranking a row, spread over columns: a column for each place, or a column for each item.

One reading is the inverse of the other, so where the header does not settle it the user must.
"""

import pandas as pd

from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import headings, item_columns, place_columns, unnamed, worded
from lacpaper.layouts.headings import Named
from lacpaper.layouts.rows import Marks, as_ballots
from lacpaper.layouts.table import Table


def read(table: Table) -> pd.DataFrame | None:
    if table.parts.keys() & {"item", "rank", "score"} and not table.said_wide:
        return None
    questions, found, refusals = _questions(table), {}, []
    others = table.others
    for question, named in questions.items():
        try:
            if marks := _marks(table, named, question if len(questions) > 1 else ""):
                found[question] = marks
        except InputError as error:
            refusals.append(error)
    if refusals:
        rest = [(f" To read only {q!r}, use ", Use(question=q), ".") for q in found]
        refusal = InputError(*refusals[0].args, *(part for advice in rest[:3] for part in advice))
        table.others = others  # None of the columns was used after all.
        in_doubt = "" in questions and not place_columns.are_places(questions[""])
        raise unnamed.question(table, refusal) if in_doubt else refusal
    # A winner's and a loser's column hold comparisons, and those may be repeated.
    duels = table.options.layout == "orderings" and len(table.chosen) == 2
    duels = duels and not any(headings.place(column.name) for column in table.chosen)
    return as_ballots(table, found, repeats=duels) if found else None


def _questions(table: Table) -> dict[str, Named]:
    """The columns of each of a form's questions, or of "" if the headings name no question."""
    columns = table.candidates
    if table.options.layout and not table.context.is_file:
        return {"": [(column.name, column) for column in table.chosen or table.others]}
    grids = headings.grids(columns)
    if not grids or (table.chosen and sum(map(len, grids.values())) < len(columns)):
        return {"": [(column.name, column) for column in columns]}
    if table.options.question:
        return {(question := table.context.pick_question(list(grids))): grids[question]}
    return grids


def _marks(table: Table, named: Named, question: str) -> Marks | None:
    layout = table.options.layout
    by_place = layout == "orderings" or (layout is None and place_columns.are_places(named))
    in_words = worded.select(table, named)
    named = in_words or (place_columns if by_place else item_columns).select(table, named)
    if len(named) < (1 if layout else 2):
        return None
    names, columns = [name for name, _ in named], [column for _, column in named]
    if len(set(names)) < len(names):
        raise InputError(f"The columns {listed(names)} repeat a heading. Make each unique.")
    numbers = [int(name) for name in map(str, names) if name.isdecimal() and len(name) < 9]
    shuffled = len(numbers) == len(names) >= max(numbers, default=0) and numbers != sorted(numbers)
    if shuffled and table.context.is_file:  # Only 1, 2, 3 in order may be a header.
        raise headings.lost_ranking(names)
    table.use(*columns)
    if in_words:
        return worded.marks(table, named)
    if by_place:
        return place_columns.marks(table, named)
    return item_columns.marks(table, named, question)
