"""From the cells of a sheet or a CSV file to a table: the header is found and blank rows go."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lacpaper.core.columns import plain, spellings
from lacpaper.core.errors import InputError, Rows
from lacpaper.layouts.surveys import PLATFORMS
from lacpaper.readers.source import TEXT, Source

HEADER_ROWS = 50
"""The header must be among this many rows at the top."""
SPACES = " \t\r\n\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}\ufeff"


def find_header(rows: Sequence[Sequence[str]], source: Source) -> tuple[int, int, int]:
    """The header's number of known headings, its width, and its position among the rows.

    It is the first row with two known headings. Failing that it is the first row that is about as
    wide as the widest, which a title is not, and one with a known heading goes first.
    """
    known = _known_headings(source)
    filled = [[cell for cell in row if cell.strip(SPACES)] for row in rows[:HEADER_ROWS]]
    found = [(len(known & set(map(plain, row))), len(row), k) for k, row in enumerate(filled)]
    widest = max(map(len, filled), default=0)
    wide = [row for row in found if 2 * row[1] > widest]
    choices = [row for row in found if row[0] > 1] + [row for row in wide if row[0]]
    choices += [row for row in wide if row[1] >= widest - 1]
    return choices[0] if choices else (0, 0, 0)


@contextmanager
def minding_the_limit(
    rows: Callable[[], Iterable[Sequence[str]]], source: Source
) -> Iterator[None]:
    """If a table is refused because its header lies too far down, say so instead."""
    try:
        yield
    except InputError:
        known = _known_headings(source)
        headers = (
            k
            for k, row in enumerate(islice(rows(), 5_000), 1)
            if len(known & set(map(plain, row))) > 1
        )
        if (header := next(headers, 0)) <= HEADER_ROWS:
            raise
        raise InputError(
            Rows(header),
            f" looks like the header, which must be within the first {HEADER_ROWS} rows. Delete "
            "the rows above it.",
        ) from None


def _known_headings(source: Source) -> set[str]:
    names = source.names
    known = {name for part in names for level in spellings(part, names) for name in level}
    known |= {"winner", "loser", "chosen", "rejected", "modela", "modelb", "count"}
    known = known.union(*(headings for headings, _ in PLATFORMS.values()))
    return known | set(map(plain, [*source.options.named.values(), *source.options.columns]))


def to_columns(rows: Sequence[Sequence[str]]) -> list[pa.ChunkedArray]:
    return [
        pa.chunked_array([column], pa.large_string()) for column in zip_longest(*rows, fillvalue="")
    ]


def to_table(
    top: Sequence[Sequence[str]], body: Sequence[pa.ChunkedArray], source: Source
) -> pd.DataFrame:
    """A table of trimmed text, indexed by row number, in which an empty cell is missing.

    `top` is the rows down to the header, and `body` the columns beneath it.
    """
    header = [cell.strip(SPACES) for cell in top[-1]] if top else []
    if not any(header):
        raise InputError("The file is empty. It needs a header and at least one row.")
    source.left_out["rows above the header"] += sum(any(map(str.strip, row)) for row in top[:-1])
    count = len(body[0]) if body else 0
    columns = [_trimmed(column) for column in body]
    columns += [pa.nulls(count, pa.large_string())] * (len(header) - len(columns))
    header += [""] * (len(columns) - len(header))

    # Joining files end to end leaves copies of the header among the rows.
    blank, copy = np.ones((2, count), bool)
    for heading, column in zip(header, columns, strict=True):
        blank &= np.asarray(pc.is_null(column)) if column.null_count else False
        if heading and copy.any():
            copy &= np.asarray(pc.fill_null(pc.equal(column, heading), False))
    table = pd.DataFrame({k: pd.array(column, TEXT) for k, column in enumerate(columns)})
    table.columns, table.index = pd.Index(header), pd.RangeIndex(count) + len(top) + 1
    if copy.any() and not all(heading.isdigit() for heading in header if heading):
        source.left_out["repeats of the header"] += int(copy.sum())
        blank |= copy
    return table[~blank] if blank.any() else table


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    # Most columns are ASCII with no spaces at all, and are spared a copy.
    buffers = [chunk.buffers()[2] or b"" for chunk in column.chunks]
    if any(np.frombuffer(data, np.int8).min(initial=127) <= ord(" ") for data in buffers):
        column = pc.utf8_trim(column, SPACES)
    empty = pc.equal(pc.binary_length(column), 0)
    return pc.if_else(empty, None, column) if pc.any(empty).as_py() else column
