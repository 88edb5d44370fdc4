"""Running a method that takes a weight for each annotator and solves each problem on its own."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import Block
from lacpaper.core.fit import Fit
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import in_parallel
from lacpaper.numerics.orders import Orders

TOLERANCE = 1e-10
"""Shares of a problem's weight that are closer than this are equal, as 0.1 + 0.2 is to 0.3."""


def fit_weighted(
    data: Ballots,
    weights: Mapping[Any, float] | None,
    solve: Callable[[Block, Floats], Orders],
    *,
    tables: bool = False,
) -> Fit:
    """Call `solve(part, shares)` on runs of problems, on every core.

    The (N,) shares are each ballot's part of its problem's weight, its count included; all 0 if
    it has none. With `tables`, the runs are short enough for (I, R, R) arrays.
    """
    weight = data.weights(weights)
    weight = weight / weight.max()

    def solve_part(part: Block) -> Orders:
        given = weight[part.annotators] * part.counts
        totals = part.total(given)
        return solve(part, given / np.where(totals > 0, totals, 1)[part.owners])

    parts = (block.small_parts(tables=tables) for block in data.blocks)
    return Fit([Orders.join(in_parallel(solve_part, runs)) for runs in parts])


def place_shares(block: Block, shares: Floats) -> Floats:
    """(I, R, R) the weight of the rankings whose position t holds slot x."""
    size = block.size
    cells = (block.owners[:, None] * size + block.positions) * size + np.arange(size)
    totals = np.bincount(cells.ravel(), np.repeat(shares, size), len(block) * size**2)
    return totals.astype(float, copy=False).reshape(-1, size, size)
