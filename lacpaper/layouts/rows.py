"""From a table with a ballot in each row to the long frame: all that such shapes share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized, mix
from lacpaper.core.wording import counted
from lacpaper.layouts import ids, literals, notation, separate
from lacpaper.layouts.numbers import counts
from lacpaper.layouts.table import Table, fault
from lacpaper.numerics.arrays import Floats, Ints

SHOWN = ("shown", "shownfirst firstshown shownorder ordershown displayorder")


class Marks(NamedTuple):
    """The items that a table's rows rank, row by row."""

    rows: Ints
    """The position in the table of each one's row."""
    items: pd.Categorical
    ranks: np.ndarray
    more: Mapping[str, Any] = {}
    """Further columns of the long frame, such as `shown`."""


def as_ballots(
    table: Table, questions: Mapping[str, Marks], *, repeats: bool = False
) -> pd.DataFrame:
    """The long frame. Each of the `questions` is a problem, and "" is a question with no name.

    With `repeats`, as in comparisons, every row counts. Otherwise a person's repeated ranking
    counts once, unless a column tells their ballots apart.
    """
    count = separate.count_column(table, separate.count_columns(table))
    shown, ballot = table.find("shown", *SHOWN), table.find("ballot", "ballot", "ballotid")
    table.use(shown, ballot)
    told_apart = repeats or any(column is not None for column in (count, shown, ballot))
    known = "annotator" in table.parts
    table.context.anonymous, table.context.told_apart = not known, True
    if count is not None:
        table.context.notes.append(f"each row counts as often as {count.name!r} says")
    if not known and not repeats and count is None:
        table.parts["annotator"] = _a_person_a_row(table)
    frames = []
    for question, marks in questions.items():
        _refuse_hidden_problems(table, marks, ask_of_repeats=known and not told_apart)
        columns = _ids(table, marks.rows, question, len(questions) > 1)
        columns |= {"item": marks.items, "rank": marks.ranks}
        if told_apart and (known or "annotator" not in table.parts):
            columns["ballot"] = marks.rows
        elif "annotator" in table.parts and (again := _further_ballots(table, marks)) is not None:
            columns["ballot"] = again
        columns |= marks.more
        if shown is not None:
            columns["shown"] = _places_shown(table, shown, marks)
        if count is not None:
            columns["count"] = counts(count)[marks.rows]
        frames.append(pd.DataFrame(columns, table.index.take(marks.rows), copy=False))
    return frames[0] if len(frames) == 1 else pd.concat(frames)


def _a_person_a_row(table: Table) -> pd.Series:
    names = table.index.to_flat_index()
    if table.context.is_file:
        names = f"{table.context.name} {table.context.unit.lower()} " + names.astype(str)
    return ids.numbered(pd.Series(names, table.index))


def _ids(table: Table, rows: Ints, question: str, several: bool) -> dict[str, Any]:
    columns = {"annotator": ids.constant(None, len(rows))}
    for part in ("problem", "annotator", "prompt"):
        if part in table.parts:
            columns[part] = ids.repeated(table.parts[part], rows)
    if "problem" not in columns and question:
        columns["problem"] = ids.constant(question, len(rows))
    elif several:
        columns["problem"] = columns["problem"].rename_categories(lambda p: f"{p}: {question}")
    return {part: columns[part] for part in ("problem", "annotator", "prompt") if part in columns}


def _refuse_hidden_problems(table: Table, marks: Marks, ask_of_repeats: bool) -> None:
    item = marks.items.codes.astype(np.int64) + 1
    for column, codes in separate.groupings(table):
        separate.refuse_task_column(table, column, codes)
        voted = codes[marks.rows]
        apart = "problem" not in table.parts and len(voted) and voted.min() < voted.max()
        if apart and separate.determines(item, voted):
            raise separate.ask_about(table, column, f"Each {column.name!r} has its own items.")
        if ask_of_repeats and codes.max() + 1 < len(codes):
            who = separate.combined(table.codes("problem"), table.codes("annotator"))
            if who.max() < separate.combined(who, codes).max() == len(who) - 1:
                why = f"The annotators rank once for each {column.name!r}."
                raise separate.ask_about(table, column, why, ballots=True)


def _further_ballots(table: Table, marks: Marks) -> Ints | None:
    """Each mark's ballot, if somebody has different rankings of one problem."""
    who = separate.combined(table.codes("problem"), table.codes("annotator"))
    if who.max() + 1 == len(who):
        return None
    said = np.zeros(len(who), np.uint64)
    keys = mix(marks.items.codes.astype(np.uint64) + np.uint64(2))
    ranks = pd.factorize(marks.ranks, use_na_sentinel=False)[0].astype(np.uint64)
    np.add.at(said, marks.rows, mix(keys + ranks))
    ballot = separate.combined(who, pd.factorize(said)[0])[marks.rows]
    if not (further := len(pd.unique(ballot)) - len(pd.unique(who[marks.rows]))):
        return None
    table.context.notes.append(
        f"{counted(further, 'ranking')} of a problem that the annotator had already ranked, "
        "each counted as a further ballot"
    )
    return ballot


def _places_shown(table: Table, column: pd.Series, marks: Marks) -> Floats:
    """From the name of the item shown first, or a list of the items as they were shown."""
    codes, cells = factorized(column.map(literals.as_cell, na_action="ignore"))
    names = list(map(str, marks.items.categories))
    pairs = pd.MultiIndex.from_arrays([codes[marks.rows], marks.items.codes])
    pair, distinct = pd.factorize(pairs)
    known = set(names)
    orders = [{cell: 1} if cell in known else notation.order_in(cell) for cell in cells] + [{}]
    places = np.array([orders[cell].get(names[item], np.nan) for cell, item in distinct])[pair]
    found = np.bincount(marks.rows, ~np.isnan(places))[marks.rows]
    if (stray := (found == 0) & (codes[marks.rows] >= 0)).any():
        raise fault(
            column,
            marks.rows[stray.argmax()],
            ". Give the name of the item shown first, or the items in the order shown",
            *separate.or_ignore(table, column),
        )
    # The one item that is not named was shown last.
    last = np.isnan(places) & (found > 0) & (np.bincount(marks.rows)[marks.rows] == found + 1)
    return np.where(last, found + 1, places)
