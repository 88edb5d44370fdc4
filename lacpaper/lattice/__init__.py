"""Sums, marginals and maxima over the R! orders of R items, in O(R 2^R).

An order k, with k[t] the slot at position t, has the score

    sum_t position_scores[t, k[t]]  +  sum_{s < t} pair_scores[k[s], k[t]]

and a probability proportional to exp(score). Scores are finite (I, R, R) arrays, one table for
each problem. passes.py works on many problems at once, as packing.py lays them out, and pruned.py
on one at a time.
"""

from math import ceil, exp, factorial, log
from typing import NamedTuple

import numpy as np

from lacpaper.lattice import passes, pruned
from lacpaper.lattice.packing import UNGUIDED, pack
from lacpaper.lattice.scores import Scores, lower
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import in_parallel
from lacpaper.numerics.orders import Orders
from lacpaper.numerics.vectors import WIDTH, vectors

SHORT = 10
"""Up to this many items, it is cheap to visit every subset."""
_LONGEST_IN_LANES = 20
"""Beyond this, a vector for every subset could take gigabytes."""
_LIGHTEST = 1e-200


class Marginals(NamedTuple):
    """What summing over all orders gives."""

    log_total: Floats
    """(I,) log of the sum of exp(score)."""
    positions: Floats
    """(I, R, R) the chance that position t holds slot x."""
    pairs: Floats
    """(I, R, R) the chance that slot x is ahead of slot y; empty without pair scores."""


def marginals(position_scores: Floats, pair_scores: Floats | None = None) -> Marginals:
    """Sum over every order of every problem, exactly."""
    # The orders that are left out, R! at the most, hold under e^-40 of the total between them.
    return _sum(position_scores, pair_scores, exp(-40) / factorial(position_scores.shape[1]))


def pruned_marginals(scores: Scores, tolerance: float) -> Marginals:
    """Like `marginals`, with chances of positions for each table of `scores`.

    On all but the shortest lists, orders may be left out if they are less than `tolerance` times as
    likely as the likeliest.
    """
    count, size, _ = scores.pairs.shape
    tolerance = tolerance if size > UNGUIDED else 0.0
    if len(scores.cells) == count:
        return _sum(scores.cells, scores.pairs, tolerance)
    return _sum_singly(scores, tolerance)


def best_orders(position_scores: Floats | None = None, pair_scores: Floats | None = None) -> Orders:
    """The order with the highest score. With position scores alone, R may be in the thousands."""
    given = [scores for scores in (position_scores, pair_scores) if scores is not None]
    count, size, _ = given[0].shape

    def solve(part: slice) -> Orders:
        # Ties are judged relative to the largest score.
        scale = np.max([np.abs(scores[part]).max(axis=(1, 2)) for scores in given], axis=0)
        scale = np.where(scale > 0, scale, 1.0)[:, None, None]
        zeros = np.zeros((len(scale), size, size))
        cells = zeros if position_scores is None else position_scores[part] / scale
        if pair_scores is None and size > 9:
            return _assignments(cells)
        return _heaviest(cells, None if pair_scores is None else pair_scores[part] / scale)

    step = part_size(size, count)
    return Orders.join(in_parallel(solve, (slice(i, i + step) for i in range(0, count, step))))


def part_size(size: int, count: int) -> int:
    """How many of `count` problems of `size` items make a worthwhile job for one thread."""
    if size > _LONGEST_IN_LANES:
        return 8
    parts = ceil(count / min(4096, 2**17 // size**2))
    return WIDTH * ceil(count / parts / WIDTH)


def _heaviest(cells: Floats, pairs: Floats | None) -> Orders:
    """For scores between -1 and 1, whose weights cannot underflow."""
    count, size, _ = cells.shape
    orders = Orders(np.zeros((count, size), np.int64), np.zeros(count, bool))
    if pairs is not None and size > _LONGEST_IN_LANES:
        scores = Scores.of_whole_lists(cells, np.ascontiguousarray(pairs))
        lower(scores)
        pruned.maxima(scores, *orders)
    else:
        passes.maxima(pack(cells, pairs), passes.Queue.of_size(size), *orders)
    return orders


def _sum(cells: Floats, pairs: Floats | None, tolerance: float) -> Marginals:
    count, size, _ = cells.shape
    packed = pack(cells, pairs)
    totals, at = np.empty_like(packed.offsets), np.empty((count, size, size))
    ahead = np.zeros((0 if pairs is None else count, size, size))
    room = passes.Queue.of_size(size), vectors(2, size, size)
    passes.sums(packed, tolerance, *room, (totals, at, ahead))
    log_totals = np.log(np.maximum(totals, _LIGHTEST)) + packed.offsets
    found = Marginals(log_totals.ravel()[:count], at, ahead)
    # Plain numbers underflow when the best order is very light; logarithms are slower but cannot.
    lost = np.flatnonzero(totals.ravel()[:count] < _LIGHTEST)
    if len(lost):
        their_pairs = np.zeros_like(at[lost]) if pairs is None else pairs[lost]
        again = _sum_singly(Scores.of_whole_lists(cells[lost], their_pairs), tolerance)
        for whole, part in zip(found, again, strict=True):
            if len(whole):
                whole[lost] = part
    return found


def _sum_singly(scores: Scores, tolerance: float) -> Marginals:
    scores = scores._replace(cells=scores.cells.astype(float), pairs=scores.pairs.astype(float))
    found = Marginals(lower(scores), np.zeros_like(scores.cells), np.empty_like(scores.pairs))
    pruned.sums(scores, log(tolerance) if tolerance else -np.inf, *found)
    return found


def _assignments(scores: Floats) -> Orders:
    """Solve each as a linear assignment. It is tied if a nudge against the answer changes it."""
    from scipy.optimize import linear_sum_assignment

    count, size, _ = scores.shape
    # Mostly each item has one best position, and no two want the same.
    wanted = scores >= scores.max(axis=1, keepdims=True) - 2 * passes.TIE
    orders = Orders(wanted.argmax(axis=2), np.zeros(count, bool))
    for i in np.flatnonzero((wanted.sum(axis=2) != 1).any(axis=1)):
        table = np.round(scores[i], 12)
        orders.slots[i] = slots = linear_sum_assignment(table, maximize=True)[1]
        table[np.arange(size), slots] -= passes.TIE
        orders.tied[i] = (linear_sum_assignment(table, maximize=True)[1] != slots).any()
    return orders
