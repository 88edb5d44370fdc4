"""What a ballot's log probability gains when its cavity is skewed.

After one or two sharp ballots, a Gaussian cavity leaves too much room for the opposite order, and
so underrates a ballot that agrees with them. Each pair of neighbours is corrected by itself.
"""

import math

import numpy as np

from lacpaper.methods.lac_plus.worths.constants import SHAPE_POINTS, SHAPE_REACH, SKEWED_BALLOTS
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
from lacpaper.numerics.lanes import exp


@kernel
def skew_gains(
    ballots: Ints, problems: Ints, cavities: tuple[Floats, Floats], votes: Votes, curves: Curves
) -> Floats:
    """(n,) for ballots on those problems, from their cavities' means and covariances by slot."""
    means, covariances = cavities
    gains, slots = np.zeros(len(ballots)), votes.slots
    shape, said = np.empty((1, SHAPE_POINTS)), np.empty(SHAPE_POINTS)
    for row, n in enumerate(ballots):
        first, last = votes.ballot_ranges[problems[row], 0], votes.ballot_ranges[problems[row], 1]
        if last - first > SKEWED_BALLOTS:
            continue
        table = covariances[row]
        for mark in range(votes.offsets[n], votes.offsets[n + 1]):
            following = _next_in_order(votes, n, mark)
            if following < 0:
                continue
            x, y = slots[mark], slots[following]
            unit = math.sqrt(table[x, x] + table[y, y] - 2 * table[x, y])
            lead, begun = (means[row, x] - means[row, y]) / unit, False
            for other in range(first, last if abs(lead) < SHAPE_REACH else first):
                copies, sign = votes.copies[other] - (other == n), _verdict(votes, other, x, y)
                if copies > 0 and sign != 0:
                    fill_curve(curves, votes.annotators[other], sign * unit, lead, said)
                    multiply(shape, 0, begun, said, copies)
                    begun = True
            if begun and match_moments(shape[0], lead):
                fill_curve(curves, votes.annotators[n], unit, lead, said)
                gains[row] += _log_ratio(shape[0], said, lead)
    return gains


@inner_kernel
def _next_in_order(votes: Votes, n: int, mark: int) -> int:
    """A mark of ballot n that comes straight after `mark`, or -1 if that is last or tied."""
    for other in range(votes.offsets[n], votes.offsets[n + 1]):
        if votes.positions[other] == votes.positions[mark] + 1:
            return other
    return -1


@inner_kernel
def _verdict(votes: Votes, n: int, x: int, y: int) -> int:
    """1 if ballot n puts slot x ahead of slot y, -1 if behind, and else 0."""
    gap = named = 0
    for mark in range(votes.offsets[n], votes.offsets[n + 1]):
        side = int(votes.slots[mark] == y) - int(votes.slots[mark] == x)
        gap, named = gap + side * votes.positions[mark], named + abs(side)
    return np.sign(gap) if named == 2 else 0


@inner_kernel
def _log_ratio(masses: Floats, said: Floats, lead: float) -> float:
    """Of the chance of what was said under those masses, and under the Gaussian."""
    start, skewed, plain, total = first_point(lead) - lead, 0.0, 0.0, 0.0
    for q in range(SHAPE_POINTS):
        bell = exp(-((start + q * SPACING) ** 2) / 2)
        skewed, plain, total = skewed + masses[q] * said[q], plain + bell * said[q], total + bell
    return math.log(skewed * total / plain)
