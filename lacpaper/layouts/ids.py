"""Columns of ids, numbered once so that repeating and checking them is quick."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.numerics.arrays import Bools, Ints


def coded(codes: Ints, ids: pd.Index) -> pd.Categorical:
    """The ids with these numbers. -1 is a missing id."""
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(ids), validate=False)


def numbered(column: pd.Series) -> pd.Series:
    """The column, with its ids as categories."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    return pd.Series(coded(*_factorized_by_runs(column)), column.index, name=column.name)


def _factorized_by_runs(column: pd.Series) -> tuple[Ints, pd.Index]:
    """A problem's rows mostly stand together, and comparing texts is quicker than hashing them."""
    sample = column.iloc[:1_000]
    if not isinstance(column.dtype, pd.StringDtype) or 2 * _starts(sample).sum() >= len(sample):
        return factorized(column)
    starts = _starts(column)
    codes, ids = factorized(column[starts])
    return codes.repeat(np.diff(np.flatnonzero(starts), append=len(starts))), ids


def _starts(column: pd.Series) -> Bools:
    differs = pd.Series(column.array[1:] != column.array[:-1])
    return np.append(True, differs.to_numpy(bool, na_value=True))[: len(column)]


def picked(codes: Ints, names: Sequence[object]) -> pd.Categorical:
    """The `names`, which may repeat, at these positions."""
    numbers, ids = pd.factorize(pd.Index(names, tupleize_cols=False))
    return coded(numbers[codes], ids)


def repeated(column: pd.Series, rows: Ints) -> pd.Categorical:
    """The ids in the `rows` of a column."""
    return numbered(column).array.take(rows)


def constant(value: object, length: int) -> pd.Categorical:
    """One id in every row, or none for None."""
    ids = pd.Index([value]).dropna()
    return coded(np.full(length, len(ids) - 1, np.int8), ids)


def together(*columns: pd.Series) -> tuple[list[Ints], pd.Index]:
    """Number the ids of several columns alike."""
    found = [factorized(column) for column in columns]
    filled = [ids for _, ids in found if len(ids)] or [found[0][1]]
    numbers, ids = pd.factorize(filled[0].append(filled[1:]))
    own = np.split(numbers, np.cumsum([len(ids) for _, ids in found])[:-1])
    return [np.append(new, -1)[old] for new, (old, _) in zip(own, found, strict=True)], ids


def joined(first: pd.Series, second: pd.Series, *, headed: bool = False) -> pd.Series:
    """One id for two columns: "JPEG 4", or if `headed`, "81 turn 2". Missing where the first is."""
    (one, ones), (other, others) = factorized(first), factorized(second)
    width = len(others) + 1
    codes, keys = pd.factorize(one * width + other + 1)
    starts = [*map(str, ones), None]
    ends = ["", *(f" {second.name}" * headed + f" {value}" for value in others)]
    names = [starts[key // width] and starts[key // width] + ends[key % width] for key in keys]
    return pd.Series(picked(codes, names), first.index, name=first.name)


def plain_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its numbered ids written out, in their own types."""
    columns = {
        name: column.dtype.categories.array.take(column.array.codes, allow_fill=True)
        for name, column in frame.items()
        if isinstance(column.dtype, pd.CategoricalDtype)
    }
    return frame.assign(**columns)
