"""JSON and JSON Lines. Numbers are kept as they were typed, since they may be ids."""

import json
from typing import Any

import pandas as pd

from lacpaper.core.errors import InputError
from lacpaper.layouts.literals import DECODER
from lacpaper.readers import records
from lacpaper.readers.source import Source


def read(source: Source) -> pd.DataFrame:
    """Read values that follow one another: one for JSON, one a line for JSON Lines."""
    text, values = source.text(), {}
    end, line, counted = 0, 1, 0
    while (start := json.decoder.WHITESPACE.match(text, end).end()) < len(text):  # type: ignore[attr-defined]
        line, counted = line + text.count("\n", counted, start), start
        if line in values:
            raise InputError(f"Line {line} goes on after its record. Put one record on each line.")
        try:
            values[line], end = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
                "Mend it there, or export the file again."
            ) from error
    source.unit = "Line"
    if len(values) == 1 and (inner := _unwrap(*values.values())) is not None:
        (whole,) = values.values()
        total = whole.get("total") if isinstance(whole, dict) else None
        if isinstance(total, str) and total.isdecimal():
            source.page = len(inner), int(total)
        source.unit, values = "Record", dict(enumerate(inner, 1))
    return records.read(values, source)


def _unwrap(value: Any) -> list[Any] | None:
    """The records inside a whole document, or None if it is itself one record."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not value:
        return None
    lists = [inner for inner in value.values() if isinstance(inner, list)]
    all_lists = len(lists) == len(value)
    if all_lists and value.keys() & {"id", "item", "annotator"}:  # A list for each column.
        if len(set(map(len, lists))) > 1:
            raise InputError("The columns differ in length. Give each a value for every row.")
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    if records.tool_for([value]):
        return None
    if len(lists) == 1 and all(isinstance(record, dict) for record in lists[0]):
        return lists[0]
    if not all_lists:
        return None
    rows = zip(value, records.from_bare_lists(lists), strict=True)
    return [{"annotator": who} | row for who, row in rows]
