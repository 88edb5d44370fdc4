"""CSV and its kin: commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from threading import Lock
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from lacpaper.core.errors import InputError, Rows, Use
from lacpaper.readers import grids, records
from lacpaper.readers.source import Source

DELIMITERS = ",;\t|"
_OTHER_FORMATS = {"json": r'\s*(\{\s*"|\[\s*[{\["])', "preflib": "# (FILE NAME|ALTERNATIVE NAME)"}
_FENCED = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)
"""A table as it is copied from Markdown. Its rows keep their numbers."""
_LIMIT_LOCK = Lock()


def read(source: Source) -> pd.DataFrame:
    text = source.text()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    for name, start in _OTHER_FORMATS.items():
        if not source.options.format and re.match(start, text):
            raise InputError("This does not look like a table. Use ", Use(format=name), ".")

    def rows() -> Iterator[list[str]]:
        return (re.split(f"[{DELIMITERS}]", line) for line in io.StringIO(text))

    with grids.minding_the_limit(rows, source):
        with _cells_of_any_length():
            table = _table(text, source)
        return records.read_table(table, source)


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back afterwards."""
    with _LIMIT_LOCK:
        usual = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(usual)


def _table(text: str, source: Source) -> pd.DataFrame:
    start = text[:200_000]
    # One delimiter that is absent stands for all such: it reads the file as a single column.
    absent = [d for d in DELIMITERS if d not in start]
    tried = [d for d in DELIMITERS if d not in absent[1:]]
    tops = {d: list(islice(_reader(start, d), grids.HEADER_ROWS)) for d in tried}
    headers = {d: grids.find_header(top, source) for d, top in tops.items()}

    def merit(delimiter: str) -> tuple[int, int, int]:
        """A sign within the cells, as in a;b;c, cuts the rows alike, but not the header too."""
        known, width, header = headers[delimiter]
        lengths = list(map(len, tops[delimiter]))
        return known, lengths.count(lengths[header]) if width > 1 else 0, width

    delimiter = max(tried, key=merit)
    top = tops[delimiter][: headers[delimiter][2] + 1]
    if top and len(top[-1]) == 1:
        # A single column has no delimiter, and its cells may be lists with commas in them.
        delimiter = "\x1f"
    body = _plain_body(text, delimiter, top)
    if body is None:
        body = grids.to_columns(_rows(text, delimiter)[len(top) :])
    table = grids.to_table(top, body, source)
    if top[-1][-1].strip() and len(body) > len(top[-1]):
        spilt = table.iloc[:, len(top[-1]) :].notna().any(axis=1)
        if spilt.any():
            raise InputError(
                Rows(spilt.idxmax()),
                f" has more cells than the header. Put quotes around a cell with {delimiter!r}.",
            )
    return table


def _reader(text: str, delimiter: str, strict: bool = False) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _plain_body(text: str, delimiter: str, top: list[list[str]]) -> list[pa.ChunkedArray] | None:
    """The columns, at Arrow's speed, if each line is one row of the header's width."""
    if not top or ('"' in text and f'{delimiter} "' in text):
        return None
    if any("\n" in cell for row in top for cell in row):
        return None
    names = [str(k) for k in range(len(top[-1]))]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=names, skip_rows=len(top)),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            # Arrow's own pool claims fresh pages by the megabyte, which slows a large read.
            memory_pool=pa.system_memory_pool(),
        )
    except pa.ArrowInvalid:
        return None
    lines = text.count("\n") + (not text.endswith("\n"))
    return table.columns if len(top) + len(table) == lines else None


def _rows(text: str, delimiter: str) -> list[list[str]]:
    reader = _reader(text, delimiter)
    rows = list(reader)
    if reader.line_num > len(rows):
        # Some cell spans lines. It may be meant to, or a stray quote may have swallowed rows.
        rows = []
        try:
            rows.extend(_reader(text, delimiter, strict=True))
        except csv.Error as error:
            raise InputError(
                Rows(len(rows) + 1),
                " has a quotation mark that is not closed where its cell ends. Close or remove it.",
            ) from error
    return rows
