"""A whole ranking in one cell of each row."""

import re

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.core.columns import RANKING_NAMES
from lacpaper.core.errors import Use
from lacpaper.layouts import (
    counting,
    headings,
    ids,
    literals,
    notation,
    numbering,
    pointers,
    separate,
    sequences,
)
from lacpaper.layouts.numbers import NO_RANK, has_numbers, number, sample
from lacpaper.layouts.rows import SHOWN, Marks, as_ballots
from lacpaper.layouts.table import Table, fault
from lacpaper.numerics.arrays import Ints
from lacpaper.numerics.ragged import offsets_of, spans

_COUNTED = re.compile(r"(\d+)\s*:\s*(?=\D)")


def read(table: Table) -> pd.DataFrame | None:
    if "item" in table.parts and "ranking" not in table.parts:
        return None
    column = table.find("ranking", *RANKING_NAMES["ranking"])
    columns = [column] if column is not None else [] if table.said_wide else _unnamed(table)
    if not columns:
        return None
    if len(columns) > 1 and table.options.question:
        wanted = table.context.pick_question([str(column.name) for column in columns])
        columns = [column for column in columns if column.name == wanted]
    table.use(*columns)
    table.context.shape = f"a ranking a row in {' and '.join(repr(c.name) for c in columns)}"
    questions = {
        str(column.name) * (len(columns) > 1): pointers.resolved(
            table, column, _marks(table, column)
        )
        for column in columns
    }
    return as_ballots(table, questions)


def _unnamed(table: Table) -> list[pd.Series]:
    """Columns under other headings are rankings if nothing else could be."""
    if "rank" in table.parts:
        return [column for column in [table.parts["rank"]] if ">" in "".join(sample(column))]
    shown = table.find("shown", *SHOWN)
    columns = [c for c in table.candidates if c.dtype.kind == "O" and c is not shown]
    if len(table.others) == len(columns) == 1:
        if table.context.is_file and ">" in str(columns[0].name):
            raise headings.lost_ranking([columns[0].name])
        if re.search(r'>|^\[.*"\D', "\n".join(sample(columns[0])), re.MULTILINE):
            return columns
    found = [column for column in columns if _looks_ranked(table, sample(column))]
    if not found or any(headings.place(column.name) for column in columns):
        return []
    spread = [column.iloc[:200].map(number) for column in table.candidates if has_numbers(column)]
    cells = np.column_stack(spread or [[]]).astype(float)
    cells[np.isinf(cells)] = np.nan
    return [] if len(spread) > 1 and counting.fit(cells) == counting.Fit.STRICTLY else found


def _looks_ranked(table: Table, cells: list[str]) -> bool:
    """Whether the cells are written as rankings, or hold the same few names in other orders."""
    if cells and all(" > " in cell or notation.ARROW.search(cell) for cell in cells):
        return True
    if numbering.are_numbered(cells):
        return True
    for sign in filter(None, [table.options.separator, ";", ",", "|", notation.SPACE]):
        lists = [notation.split(cell, sign) for cell in cells]
        if len({frozenset(items) for items in lists}) == 1 and len(set(lists[0])) > 1:
            reordered = len(set(map(tuple, lists))) > 1
            return reordered or sign == table.options.separator or cells[0].endswith(";")
    return False


def _marks(table: Table, column: pd.Series) -> Marks:
    """Parse each distinct cell once, then repeat its entries for the rows that hold it."""
    if column.dtype == object and not all(isinstance(cell, str) for cell in column.dropna()):
        who = table.parts.get("annotator", table.index).tolist()
        row, found = sequences.entries(column.tolist(), who, table.options.layout)
        return Marks(row, ids.numbered(found["item"]).array, found["rank"].to_numpy())
    codes, distinct = factorized(column)
    cells = [str(cell).strip() for cell in distinct.tolist()]
    cells = _without_counts(
        table, column, codes, ["" if c.casefold() in NO_RANK else c for c in cells]
    )
    parse = notation.parser(list(filter(None, cells)), _separator(table, codes, cells))
    parsed: list[literals.Ranking] = []
    for cell in cells:
        try:
            parsed.append(parse(cell) if cell else [])
        except ValueError as error:
            raise fault(column, (codes == len(parsed)).argmax(), f". {error}.") from error
    lengths = np.array([*map(len, parsed), 0])
    table.context.left_out["empty rankings"] += int((lengths[codes] == 0).sum())
    row = np.repeat(np.arange(len(codes)), lengths[codes])
    entry = spans(offsets_of(lengths)[:-1][codes], lengths[codes])
    items = ids.picked(entry, [item for ranking in parsed for item, _ in ranking])
    ranks = np.array([rank for ranking in parsed for _, rank in ranking], float)
    listed = np.array([cell.startswith(("[", "{")) for cell in [*cells, ""]])[codes]
    marks = Marks(row, items, ranks[entry])
    if not listed.all():
        _refuse_remarks(table, column, marks, (lengths[codes] == 1) & ~listed)
        if (joined := notation.joined_items(marks.items)) is not None:
            mend = ". Write > between places, and = between tied items, with nothing else."
            raise fault(column, marks.rows[joined], mend)
    return marks


def _without_counts(table: Table, column: pd.Series, codes: Ints, cells: list[str]) -> list[str]:
    """Take the 40 from "40: Ash > Birch", if every cell starts so, as the row's count."""
    filled = list(filter(None, cells))
    if table.parts.keys() & {"annotator", "count"} or not all(map(_COUNTED.match, filled)):
        return cells
    if not filled or numbering.are_numbered(filled):
        return cells
    matches = [_COUNTED.match(cell) for cell in cells]
    counts = np.array([float(match[1]) if match else 0 for match in [*matches, None]])
    table.parts["count"] = pd.Series(counts[codes], table.index, name=column.name)
    return [match.string[match.end() :] if match else "" for match in matches]


def _separator(table: Table, codes: Ints, cells: list[str]) -> str | None:
    """The user's. Or a space, if that alone gives everyone the same items in each problem."""
    if table.options.separator or re.search(r"[<>=;,|\n\[{]", "".join(cells)):
        return table.options.separator
    filled = list(filter(None, cells))
    if notation.ARROW.search("".join(cells)) or numbering.are_numbered(filled):
        return None
    if not filled or any(len(cell.split()) < 2 for cell in filled):
        return None
    sets = pd.factorize(
        pd.Series([" ".join(sorted(cell.split())) or None for cell in [*cells, ""]])
    )
    said = sets[0][codes]
    same = separate.determines(table.codes("problem")[said >= 0], said[said >= 0])
    between = {word for cell in filled for word in cell.split()[1::2]}
    sign = between.pop() if len(between) == 1 else ""
    dashed = re.fullmatch(r"\W+", sign)  # As in "a - b - c".
    return None if not same else f" {sign} " if dashed else notation.SPACE


def _refuse_remarks(table: Table, column: pd.Series, marks: Marks, lone: np.ndarray) -> None:
    """A cell such as "no idea" or "BAC" would become an item that nothing is compared with."""
    if not lone.any():
        return
    problem = table.codes("problem")[marks.rows]
    entry = separate.combined(problem, marks.items.codes.astype(np.int64))
    compared = np.bincount(entry, ~lone[marks.rows])[entry] > 0
    sizes = np.bincount(problem[np.unique(entry, return_index=True)[1]])
    if (stray := ~compared & (sizes[problem] > 1)).any():
        spaced = " " in marks.items[stray.argmax()] and lone[marks.rows].mean() > 0.5
        raise fault(
            column,
            marks.rows[stray.argmax()],
            ', which is neither a ranking nor an item of one. Write b > a = c, ["b"] for a list of '
            "one, or nothing. If another sign separates the items, name it with ",
            Use(separator=notation.SPACE if spaced else "SIGN"),
            ".",
        )
