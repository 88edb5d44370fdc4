"""Checking the columns of a frame, and numbering what they hold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lacpaper.core.errors import InputError, Rows
from lacpaper.numerics.arrays import Floats, Ints


def require_columns(frame: pd.DataFrame, names: Sequence[str], what: str = "frame") -> None:
    """Refuse anything but a frame with rows and each of the columns `names`, once."""
    if not isinstance(frame, pd.DataFrame):
        message = f"The {what} must be a pandas DataFrame, not {type(frame).__name__}."
        if isinstance(frame, str):
            message += " Read a file with lacpaper.read or lacpaper.read_gold."
        raise InputError(message)
    for name in names:
        if (count := list(frame.columns).count(name)) != 1:
            raise InputError(
                f"The {what} has {count or 'no'} columns called {name!r}; its columns are "
                f"{list(frame.columns)}. It needs one each of {', '.join(names)}."
            )
    if frame.empty:
        raise InputError(f"The {what} has no rows. It needs at least one.")


def check_seed(seed: int) -> None:
    """Refuse a seed that cannot key the tie-breaks."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(f"The seed must be a whole number from 0 to 2**63 - 1, not {seed!r}.")


def factorized(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Number a column's ids in any order; give each row's number, -1 if empty, and the ids."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, ids = column.array.codes.astype(np.int64), column.dtype.categories
        used = np.zeros(len(ids) + 1, bool)
        used[codes] = True
        if used[:-1].all():
            return codes, ids
        return np.append(np.cumsum(used[:-1]) - 1, -1)[codes], ids[used[:-1]]
    try:
        return pd.factorize(column)
    except TypeError as error:
        raise InputError(f"The {column.name} ids must be text or numbers: {error}.") from error


def id_codes(frame: pd.DataFrame, column: str) -> tuple[Ints, pd.Index]:
    """Number a column's ids in sorted order; give each row's number and the ids."""
    if frame[column].dtype == np.int64 and frame[column].between(0, len(frame)).all():
        codes, numbers = number_keys(frame[column].to_numpy())  # Quicker than hashing.
        return codes, pd.Index(numbers)
    codes, ids = factorized(frame[column])
    if codes.min() < 0:
        row = frame.index[codes.argmin()]
        raise InputError(Rows(row), f" has no {column}. Fill it in, or remove the row.")
    if ids.dtype == object:  # Unlike argsort, this can order numbers and text together.
        places, ids = pd.factorize(ids, sort=True)
        return places[codes], ids
    order = ids.argsort()
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places[codes], ids.take(order)


def as_numbers(column: pd.Series) -> Floats | None:
    """A column of numbers, or of their text, as floats. None if it holds anything else."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind != "O":
        return None
    try:
        pd.to_numeric(column.iloc[:100])  # Most text fails here, before all of it is copied.
        return pd.to_numeric(column).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        return None


def numeric_ranks(frame: pd.DataFrame) -> Floats:
    """The rank column as floats, NaN where it is empty."""
    column = frame["rank"]
    ranks = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(ranks).all():
        unusable = ~np.isfinite(ranks) & column.notna().to_numpy()
        if unusable.any():
            raise InputError(
                Rows(frame.index[unusable][0]),
                f" has the rank {column[unusable].tolist()[0]!r}. "
                "Use a number (1 is best), or a missing value for an unranked item.",
            )
        if np.isnan(ranks).all():
            raise InputError("Every rank is empty. Give ranks as numbers, 1 for the best.")
    return ranks


def to_positions(ranks: Floats) -> Ints:
    """For (N, R) ranks, count the ranks in the row that are smaller; UNRANKED for NaN."""
    if ranks.shape[1] > 32:
        ahead = pd.DataFrame(ranks).rank(axis=1, method="min").fillna(0).to_numpy(np.int16) - 1
        return np.ascontiguousarray(ahead)
    # On short rows, comparing whole columns is several times quicker than sorting each row.
    columns = np.ascontiguousarray(ranks.T)
    ahead = -np.isnan(columns).astype(np.int8)
    for column in columns:
        ahead += column < columns
    return np.ascontiguousarray(ahead.T, dtype=np.int16)


def number_pairs(first: Ints, second: Ints, width: int) -> tuple[Ints, Ints, Ints]:
    """Number the distinct (first, second) in sorted order; give row numbers and both halves."""
    keys = first * width
    keys += second
    codes, distinct = number_keys(keys)
    halves = distinct // width
    return codes, halves, distinct - halves * width


def number_keys(keys: Ints) -> tuple[Ints, Ints]:
    """Number the distinct keys in ascending order; give each row's number and those keys."""
    if keys.max() < 8 * len(keys):
        seen = np.zeros(keys.max() + 1, bool)
        seen[keys] = True
        distinct = np.flatnonzero(seen)
        numbers = np.empty(len(seen), np.int64)
        numbers[distinct] = np.arange(len(distinct))
        return numbers[keys], distinct
    distinct, codes = np.unique(keys, return_inverse=True)
    return codes, distinct


def hashes(ids: pd.Index) -> np.ndarray:
    """A number for each id. It is that of the text, so 7 in a frame ties as "7" in a file does."""
    return pd.util.hash_array(ids.astype(str).to_numpy(object), categorize=False)


def mix(keys: np.ndarray) -> np.ndarray:
    """Scramble 64-bit keys."""
    return pd.util.hash_array(keys)
