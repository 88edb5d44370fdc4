"""The chance that independent Normal variables fall in a given order, by expectation propagation.

Each gap between neighbours must lie between two bounds. That constraint is replaced by a Gaussian
*site* exp(pull * gap - precision * gap^2 / 2), which turns the list into a Kalman filter that can
be run from either end (as in TrueSkill: Herbrich, Minka and Graepel, 2006). Each lane holds one
list, and all are of one length.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.lanes import LANES, exp, lane_record, log, records
from lacpaper.numerics.normal import split_cdf

DOWN, UP = 0, 1
_FAR = 1e9
"""Stands for an infinite bound in arithmetic."""
_TIGHTEST = 1e-6
"""The least share of its variance that a gap keeps, however narrow its bounds."""

_PLACE = lane_record("mean", "variance", "slope", "bend", filtered_mean=2, filtered_variance=2)
"""`mean` and `variance` go in. `slope` and `bend` come out: the first derivative of the log chance
in that mean, and minus the second. The filter knows the gaps above (DOWN) or those below (UP)."""
_GAP = lane_record(
    *("low", "high"),  # In: the least and the most that a place may be ahead of the next.
    *("cavity", "doubt"),  # The gap's mean and variance without its site.
    *("exponent", "mass", "slope", "bend", "widening"),  # See `truncated`.
    *("precision", "pull"),
)
_WHOLE = lane_record("log_chance", "widening")
"""`widening` is the derivative of `log_chance` as all the finite bounds grow in proportion."""


class Chain(NamedTuple):
    """The input, the workspace and the output, for lists of up to L places."""

    places: Any
    gaps: Any
    """Gap k is between places k and k + 1."""
    whole: Any
    """One record."""


def new_chain(length: int) -> Chain:
    """A chain whose only constraint is the order."""
    chain = Chain(records(length, _PLACE), records(length, _GAP), records(1, _WHOLE))
    chain.places["variance"], chain.gaps["high"] = 1, np.inf
    return chain


@inner_kernel
def propagate(chain: Chain, length: int, bounded: bool) -> None:
    """Fill the outputs for the first `length` places. Unless `bounded`, no `high` is finite."""
    places, gaps, whole = chain.places, chain.gaps, chain.whole[0]
    if length == 2:
        _solve_pair(places[0], places[1], gaps[0], whole, bounded)
        return
    for k in range(length):
        place = places[k]
        for b in range(LANES):
            place.filtered_mean[DOWN, b] = place.filtered_mean[UP, b] = place.mean[b]
            place.filtered_variance[DOWN, b] = place.filtered_variance[UP, b] = place.variance[b]
    for b in range(LANES):
        whole.log_chance[b] = whole.widening[b] = 0.0
    # Each round trip about doubles the length of list on which the sites have settled.
    last = 2 * max(1, int(math.log2(length)) - 2)
    for turn in range(last + 1):
        way = DOWN if turn % 2 else UP
        for step in range(length - 1):
            k = step if way == DOWN else length - 2 - step
            if turn < last:
                _refit_site(places[k], places[k + 1], gaps[k], bounded)
            if turn == last - 1:
                _add_score(places[k], places[k + 1], gaps[k], whole)
            here, there = (k, k + 1) if way == DOWN else (k + 1, k)
            _pass_on(places[here], places[there], gaps[k], way)
    for k in range(length):
        _find_derivatives(places[k])


@inner_kernel
def _solve_pair(upper: Any, lower: Any, gap: Any, whole: Any, bounded: bool) -> None:
    """A single gap needs no approximation."""
    for b in range(LANES):
        gap.cavity[b] = upper.mean[b] - lower.mean[b]
        gap.doubt[b] = upper.variance[b] + lower.variance[b]
    _constrain(gap, bounded)
    for b in range(LANES):
        whole.log_chance[b], whole.widening[b] = gap.exponent[b] + log(gap.mass[b]), gap.widening[b]
    for b in range(LANES):
        upper.slope[b], upper.bend[b] = gap.slope[b], gap.bend[b]
    for b in range(LANES):
        lower.slope[b], lower.bend[b] = -gap.slope[b], gap.bend[b]


@inner_kernel
def _refit_site(upper: Any, lower: Any, gap: Any, bounded: bool) -> None:
    """Match the site to the constraint, under the cavity."""
    for b in range(LANES):
        gap.cavity[b] = upper.filtered_mean[DOWN, b] - lower.filtered_mean[UP, b]
        gap.doubt[b] = upper.filtered_variance[DOWN, b] + lower.filtered_variance[UP, b]
    _constrain(gap, bounded)
    for b in range(LANES):
        bend = min(gap.bend[b], (1 - _TIGHTEST) / gap.doubt[b])
        narrowing = 1 / (1 - bend * gap.doubt[b])
        gap.precision[b] = bend * narrowing
        gap.pull[b] = (gap.slope[b] + bend * gap.cavity[b]) * narrowing


@inner_kernel
def _add_score(upper: Any, lower: Any, gap: Any, whole: Any) -> None:
    """Add the constraint's mass, with the site's mass under the cavity swapped for its mass under
    what the filter predicts on its way down. `teaching.worths_twin.order_chance` does the same
    with matrices."""
    for b in range(LANES):
        precision, pull, slope, doubt = gap.precision[b], gap.pull[b], gap.slope[b], gap.doubt[b]
        predicted = upper.filtered_mean[DOWN, b] - lower.mean[b]
        spread = upper.filtered_variance[DOWN, b] + lower.variance[b]
        kept = 1 / (1 + precision * spread)
        force = (pull - precision * predicted) * kept
        swap = (pull + force) * predicted + pull * force * spread
        swap -= (pull + slope) * gap.cavity[b] + pull * slope * doubt
        factors = gap.mass[b] ** 2 * kept * (1 + precision * doubt)
        whole.log_chance[b] += gap.exponent[b] + (swap + log(factors)) / 2
        whole.widening[b] += gap.widening[b]


@inner_kernel
def _pass_on(here: Any, there: Any, gap: Any, way: int) -> None:
    """One step of the filter."""
    sign, row = (1.0 if way == DOWN else -1.0), np.uint32(way)
    for b in range(LANES):
        precision, variance = gap.precision[b], there.variance[b]
        predicted = sign * (here.filtered_mean[row, b] - there.mean[b])
        kept = 1 / (1 + precision * (here.filtered_variance[row, b] + variance))
        force = (gap.pull[b] - precision * predicted) * kept
        there.filtered_mean[row, b] = there.mean[b] - sign * variance * force
        there.filtered_variance[row, b] = variance * (1 - variance * precision * kept)


@inner_kernel
def _find_derivatives(place: Any) -> None:
    for b in range(LANES):
        own = 1 / place.variance[b]
        above, below = 1 / place.filtered_variance[DOWN, b], 1 / place.filtered_variance[UP, b]
        spread = 1 / (above + below - own)
        shift = (place.filtered_mean[DOWN, b] - place.mean[b]) * above
        shift += (place.filtered_mean[UP, b] - place.mean[b]) * below
        place.slope[b], place.bend[b] = shift * spread * own, own * (1 - spread * own)


@inner_kernel
def _constrain(gap: Any, bounded: bool) -> None:
    """Work out `truncated` for each lane. With no upper bounds, half of that work is left out."""
    if bounded:
        for b in range(LANES):
            _store(gap, b, truncated(gap.cavity[b], gap.doubt[b], gap.low[b], gap.high[b], True))
    else:
        for b in range(LANES):
            _store(gap, b, truncated(gap.cavity[b], gap.doubt[b], gap.low[b], np.inf, False))


@inlined
def _store(gap: Any, b: int, found: tuple[float, float, float, float, float]) -> None:
    gap.exponent[b], gap.mass[b], gap.slope[b], gap.bend[b], gap.widening[b] = found


@inlined
def truncated(
    mean: float, variance: float, low: float, high: float, bounded: bool
) -> tuple[float, float, float, float, float]:
    """The mass of a Normal between two bounds, as an exponent and a factor, and the slope, bend
    and widening of its logarithm."""
    scale = 1 / math.sqrt(variance)
    # Mirror the bounds into the lower tail, where small masses keep their digits.
    mirrored = bounded & (low + high < 2 * mean)
    sign, near = (-1.0, high) if mirrored else (1.0, low)
    upper = sign * (mean - near) * scale
    exponent, mass, shift = split_cdf(upper)
    moment, widening = upper * shift, near * shift
    if bounded:
        far = low if mirrored else min(high, _FAR)
        lower = sign * (mean - far) * scale
        far_exponent, cut, density = split_cdf(lower)
        share = exp(far_exponent - exponent)
        mass, density = max(mass - cut * share, _TIGHTEST * mass), density * share
        shift -= density
        moment -= lower * density
        widening -= far * density
    per_mass = scale / mass
    slope = sign * shift * per_mass
    return exponent, mass, slope, slope**2 + moment * scale * per_mass, -sign * widening * per_mass


def order_chances(means: Floats, variances: Floats) -> Floats:
    """(I,) the chance that the (I, R) variables of each row fall in descending order."""
    log_chances = np.zeros(len(means))
    if means.shape[1] > 1:
        _fill_log_chances(means, variances, new_chain(means.shape[1]), log_chances)
    return np.exp(np.minimum(log_chances, 0))


@inner_kernel
def _fill_log_chances(means: Floats, variances: Floats, chain: Chain, found: Floats) -> None:
    count, length = means.shape
    for first in range(0, count, LANES):
        lanes = min(LANES, count - first)
        for k in range(length):
            for b in range(lanes):
                chain.places[k].mean[b] = means[first + b, k]
                chain.places[k].variance[b] = variances[first + b, k]
        propagate(chain, length, np.bool_(False))  # A literal would compile it all again.
        for b in range(lanes):
            found[first + b] = chain.whole[0].log_chance[b]
