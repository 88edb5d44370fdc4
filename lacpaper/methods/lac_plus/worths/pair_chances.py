"""The chance that one worth exceeds another, under the skewed posterior of their difference."""

import math

import numpy as np

from lacpaper.methods.lac_plus.worths.constants import SHAPE_POINTS, SHAPE_REACH
from lacpaper.methods.lac_plus.worths.shapes import (
    SPACING,
    Curves,
    Votes,
    fill_curve,
    first_point,
    match_moments,
    multiply,
)
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel, kernel
from lacpaper.numerics.normal import cdf_and_density


@kernel
def pair_chances(
    ranges: Ints, means: Floats, covariances: Floats, votes: Votes, curves: Curves
) -> Floats:
    """(I, R, R) that slot x is ahead of slot y, from each problem's moments.

    `covariances` is (I, R, R), or (I, 1, R) variances. Shapes come from the ballots in `ranges`.
    """
    count, size = means.shape
    offsets, slots, positions = votes.offsets, votes.slots, votes.positions
    chances = np.zeros((count, size, size))
    lead, deviation, said = np.empty(size), np.empty(size), np.empty(SHAPE_POINTS)
    shapes, shaped = np.empty((size, SHAPE_POINTS)), np.zeros(size, np.bool_)
    for i in range(count):
        starts, marks, ballots = _marks_by_slot(votes, ranges[i, 0], ranges[i, 1], size)
        table = covariances[i]
        for x in range(size):
            for y in range(x + 1, size):
                if len(table) == size:
                    deviation[y] = math.sqrt(table[x, x] + table[y, y] - 2 * table[x, y])
                else:
                    deviation[y] = math.sqrt(table[0, x] + table[0, y])
                lead[y], shaped[y] = (means[i, x] - means[i, y]) / deviation[y], False

            for k in range(starts[x], starts[x + 1]):
                mark, n = marks[k], ballots[k]
                for other in range(mark + 1, offsets[n + 1]):
                    y, sign = slots[other], np.sign(positions[other] - positions[mark])
                    if sign != 0 and abs(lead[y]) < SHAPE_REACH:
                        fill_curve(curves, votes.annotators[n], sign * deviation[y], lead[y], said)
                        multiply(shapes, y, shaped[y], said, votes.copies[n])
                        shaped[y] = True

            for y in range(x + 1, size):
                chances[i, x, y] = cdf_and_density(lead[y])[0]
                shaped[y] = shaped[y] and match_moments(shapes[y], lead[y])
                if shaped[y]:
                    chances[i, x, y] = _mass_above_zero(shapes[y], lead[y])
                chances[i, y, x] = 1 - chances[i, x, y]
    return chances


@kernel
def _marks_by_slot(votes: Votes, first: int, last: int, size: int) -> tuple[Ints, Ints, Ints]:
    """Where each slot's marks start, those marks, and their ballots."""
    ends = np.zeros(size + 2, np.int64)
    for mark in range(votes.offsets[first], votes.offsets[last]):
        ends[votes.slots[mark] + 2] += 1
    for x in range(size):
        ends[x + 2] += ends[x + 1]
    marks, ballots = np.empty(ends[-1], np.int64), np.empty(ends[-1], np.int64)
    for n in range(first, last):
        for mark in range(votes.offsets[n], votes.offsets[n + 1]):
            x = votes.slots[mark] + 1
            marks[ends[x]], ballots[ends[x]] = mark, n
            ends[x] += 1
    return ends, marks, ballots


@inner_kernel
def _mass_above_zero(masses: Floats, lead: float) -> float:
    start, chance = first_point(lead), 0.0
    for q in range(SHAPE_POINTS):
        chance += masses[q] * (start + q * SPACING > 0)
    # Take off the error that the same points would make on the Gaussian.
    gaussian, density = cdf_and_density(lead)
    error = SPACING**2 / 24 * lead * density
    chance -= error * min(chance * (1 - chance) / (gaussian * (1 - gaussian)), 1)
    return min(max(chance, 0.0), 1.0)
