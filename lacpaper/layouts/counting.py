"""Whether rows of numbers count 1, 2, 3, as ranks do and ratings or ages do not."""

from enum import IntEnum

import numpy as np
import pandas as pd

from lacpaper.numerics.arrays import Bools, Floats


class Fit(IntEnum):
    """How much like ranks some rows are."""

    NOT = 0
    WITH_TIES = 1
    STRICTLY = 2


def rows_at_fault(ranks: Floats) -> Bools:
    """The rows of (N, R) numbers that do not count up from 1, or from 0 if any row does."""
    ordered, size = np.sort(ranks, axis=1), ranks.shape[1]
    first = 0 if (ordered == 0).any() else 1
    skips = (ordered > np.arange(size) + first).any(axis=1)
    # A few rows may skip a rank because its cell was left empty.
    gaps = skips & np.isnan(ordered[:, -1]) & ~(np.diff(ordered) == 0).any(axis=1)
    odd = (ordered < 0) | (ordered % 1 > 0) | (ordered >= size + first)
    return odd.any(axis=1) | (skips & ~gaps if skips.mean() < 0.25 else skips)


def fit(ranks: Floats) -> Fit:
    """How well (N, R) numbers count up, whether 0 is the best rank or marks the unranked."""
    return max(_fit(ranks), _fit(np.where(ranks == 0, np.nan, ranks)))


def ranks_among(numbers: Floats) -> list[int]:
    """The columns that are strict ranks, once others such as an age are set aside, or none."""
    kept = np.arange(numbers.shape[1])
    unfit = ((numbers < 0) | (numbers % 1 > 0)).any(axis=0)
    highest = np.where(unfit, np.inf, np.nan_to_num(numbers).max(axis=0))
    while (small := kept[highest[kept] <= len(kept)]).size < kept.size:
        kept = small
    choices = [kept] + [np.delete(kept, k) for k in range(len(kept) if len(kept) <= 30 else 0)]
    for columns in choices:
        if 1 < len(columns) < numbers.shape[1] and fit(numbers[:, columns]) == Fit.STRICTLY:
            return columns.tolist()
    return []


def intruder(ranks: Floats) -> int | None:
    """A column, such as a class of 1 or 2, that ties in most rows with what are strict ranks."""
    tied = (np.diff(np.sort(ranks, axis=1)) == 0).any(axis=1)
    if tied.sum() < 3 or tied.mean() <= 0.5 or not 2 < ranks.shape[1] <= 30:
        return None
    columns = range(ranks.shape[1])
    return next((k for k in columns if _fit(np.delete(ranks, k, axis=1)) == Fit.STRICTLY), None)


def on_one_scale(numbers: Floats) -> bool:
    """Whether the columns hold like values, as ratings do, with no age or time among them."""
    frame = pd.DataFrame(numbers)
    narrowest = max((frame.max() - frame.min()).quantile(0.5, interpolation="lower"), 4)
    return bool(frame.median().max() - frame.median().min() <= 2 * narrowest)


def stray_mark(numbers: Floats) -> str:
    """The one number, such as 99 or -1, without which the rows would be ranks, or ""."""
    for mark in (np.nanmin(numbers), np.nanmax(numbers)):
        rest = np.where(numbers == mark, np.nan, numbers)
        code = set(f"{mark:g}") == {"9"} or (numbers == mark).sum(axis=1).max() > 1
        outside = mark < 1 or (code and mark > numbers.shape[1])
        if (
            outside
            and not (numbers == mark).all(axis=0).any()
            and _fit(rest) == Fit.STRICTLY
            and (rest == 2).any()
        ):
            return f"{mark:g}"
    return ""


def _fit(ranks: Floats) -> Fit:
    if rows_at_fault(ranks).any():
        return Fit.NOT
    return Fit.WITH_TIES if (np.diff(np.sort(ranks, axis=1)) == 0).any() else Fit.STRICTLY
