"""MC4 (Dwork et al., 2001): a random walk that moves to items which a majority prefers."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.errors import InputError
from lacpaper.core.fit import Fit, within
from lacpaper.methods.majority import from_majorities
from lacpaper.numerics.arrays import Bools
from lacpaper.numerics.orders import Orders, by_score


def mc4(
    data: Ballots, *, weights: Mapping[Any, float] | None = None, teleport: float = 0.15
) -> Fit:
    """Sort by the share of its time that the walk spends at each item.

    The walk picks an item at random, and moves there if most of the rankings that compare the two
    prefer it. With probability `teleport` it moves whatever they say, so that the items below the
    winner keep some of its time and can be told apart.
    """
    if not within(teleport, 0.001, 0.999):
        raise InputError(f"teleport must be a number from 0.001 to 0.999, not {teleport!r}.")
    weight = data.weights(weights)
    walk = partial(_stationary, teleport=teleport)
    return from_majorities(data, walk, (weight / weight.max())[data.annotators])


def _stationary(beats: Bools, teleport: float) -> Orders:
    size = beats.shape[1]
    # At rest, what leaves x equals what arrives from the items it beats and by teleporting.
    balance = beats * (-(1 - teleport) / size)
    np.einsum("ixx->ix", balance)[:] = teleport - np.einsum("ixy->iy", balance)
    return by_score(np.log(np.linalg.solve(balance, np.ones(size))))
