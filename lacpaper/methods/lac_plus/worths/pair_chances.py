"""The chance that one worth exceeds another.

Expectation propagation gives the mean and variance of their difference, but the true posterior is
skewed: if everybody puts x ahead of y, it falls off quickly below zero and slowly above. So the
shape is taken from the ballots that order the pair, and a Gaussian factor then restores that mean
and variance. This is a marginal correction in the manner of Cseke and Heskes (2010).
"""

import math
from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths.constants import SHAPE_POINTS, SHAPE_REACH, SHAPE_STEPS
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel, kernel
from lacpaper.numerics.lanes import exp
from lacpaper.numerics.normal import cdf_and_density

_SPACING = 2 * SHAPE_REACH / SHAPE_POINTS


class Votes(NamedTuple):
    """The arrays of `Ballots` that are needed here."""

    ballot_ranges: Ints
    offsets: Ints
    annotators: Ints
    copies: Floats
    slots: Ints
    positions: Ints


class Curves(NamedTuple):
    """(J,) a person who puts x first does so with chance floor + rise * Phi(slope * d - shift)."""

    floor: Floats
    rise: Floats
    slope: Floats
    shift: Floats


@kernel
def pair_chances(
    problems: Ints, means: Floats, covariances: Floats, votes: Votes, curves: Curves
) -> Floats:
    """(I, R, R) that slot x is ahead of slot y, from the moments of those `problems`.

    `covariances` is (I, R, R), or (I, 1, R) variances.
    """
    count, size = means.shape
    offsets, slots, positions = votes.offsets, votes.slots, votes.positions
    chances = np.zeros((count, size, size))
    lead, deviation, said = np.empty(size), np.empty(size), np.empty(SHAPE_POINTS)
    shapes, shaped = np.empty((size, SHAPE_POINTS)), np.zeros(size, np.bool_)
    for i in range(count):
        starts, marks, ballots = _marks_by_slot(votes, problems[i], size)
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
                        _fill_curve(curves, votes.annotators[n], sign * deviation[y], lead[y], said)
                        _multiply(shapes, y, shaped[y], said, votes.copies[n])
                        shaped[y] = True

            for y in range(x + 1, size):
                chances[i, x, y] = cdf_and_density(lead[y])[0]
                shaped[y] = shaped[y] and _match_moments(shapes[y], lead[y])
                if shaped[y]:
                    chances[i, x, y] = _mass_above_zero(shapes[y], lead[y])
                chances[i, y, x] = 1 - chances[i, x, y]
    return chances


@kernel
def _marks_by_slot(votes: Votes, problem: int, size: int) -> tuple[Ints, Ints, Ints]:
    """Where each slot's marks start, those marks, and their ballots."""
    first, last = votes.ballot_ranges[problem, 0], votes.ballot_ranges[problem, 1]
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
def _fill_curve(curves: Curves, j: int, unit: float, lead: float, said: Floats) -> None:
    """The chance of what annotator j said at each point, whose difference is `unit` times it."""
    start, slope = _first_point(lead), curves.slope[j] * unit
    for q in range(SHAPE_POINTS):
        seen = cdf_and_density(slope * (start + q * _SPACING) - curves.shift[j])[0]
        said[q] = curves.floor[j] + curves.rise[j] * seen


@inner_kernel
def _multiply(shapes: Floats, y: int, begun: bool, said: Floats, copies: float) -> None:
    total = 0.0
    for q in range(SHAPE_POINTS if copies != 1 else 0):
        said[q] **= copies
    for q in range(SHAPE_POINTS):
        shapes[y, q] = (shapes[y, q] if begun else 1.0) * said[q]
        total += shapes[y, q]
    for q in range(SHAPE_POINTS if total < 1e-100 else 0):
        shapes[y, q] = shapes[y, q] / total if total > 1e-280 else 1.0


@inner_kernel
def _first_point(lead: float) -> float:
    """Points lie about `lead`, in standard deviations, with zero midway between two of them."""
    return (np.rint(lead / _SPACING) - (SHAPE_POINTS - 1) / 2) * _SPACING


@inner_kernel
def _match_moments(shape: Floats, lead: float) -> bool:
    """Multiply the shape by exp(a t + b t^2), so that t = d - lead has mean 0 and variance 1.

    Newton's method finds a and b. If it does not, as when very many ballots have made the shape a
    Gaussian anyway, this returns False.
    """
    start, middle = _first_point(lead) - lead, SHAPE_POINTS // 2
    # Begin with the parabola through three points of the shape swapped for the Gaussian's.
    left, centre, right = shape[middle - 3], shape[middle - 1] * shape[middle], shape[middle + 2]
    if min(left, centre, right) <= 0:
        return False
    curve = math.log(left * right / centre) / (12 * _SPACING**2)
    at = start + (middle - 0.5) * _SPACING
    a, b = 2 * curve * at - math.log(right / left) / (5 * _SPACING), -0.5 - curve
    for _ in range(SHAPE_STEPS):
        m0 = m1 = m2 = m3 = m4 = 0.0
        for q in range(SHAPE_POINTS):
            t = start + q * _SPACING
            mass = shape[q] * _tilt(a, b, t)
            m0, m1, m2 = m0 + mass, m1 + mass * t, m2 + mass * t * t
            m3, m4 = m3 + mass * t**3, m4 + mass * t**4
        m1, m2, m3, m4 = m1 / m0, m2 / m0, m3 / m0, m4 / m0
        if abs(m1) + abs(m2 - 1) < 1e-5:
            for q in range(SHAPE_POINTS):
                shape[q] *= _tilt(a, b, start + q * _SPACING) / m0
            return True
        aa, ab, bb = m2 - m1 * m1, m3 - m1 * m2, m4 - m2 * m2
        scale = 1 / (aa * bb - ab * ab)
        a, b = a + scale * (ab * (m2 - 1) - bb * m1), b + scale * (ab * m1 - aa * (m2 - 1))
    return False


@inlined
def _tilt(a: float, b: float, t: float) -> float:
    return exp(min(a * t + b * t * t, 600.0))


@inner_kernel
def _mass_above_zero(masses: Floats, lead: float) -> float:
    start, chance = _first_point(lead), 0.0
    for q in range(SHAPE_POINTS):
        chance += masses[q] * (start + q * _SPACING > 0)
    # Take off the error that the same points would make on the Gaussian.
    gaussian, density = cdf_and_density(lead)
    error = _SPACING**2 / 24 * lead * density
    return chance - error * min(chance * (1 - chance) / (gaussian * (1 - gaussian)), 1)
