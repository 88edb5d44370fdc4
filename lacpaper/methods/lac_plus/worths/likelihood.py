"""How probable a ballot is at one skill, when the worths are independent Normal variables.

An annotator of skill s perceives z = s * worth + bias * (shown first) + Normal(0, 1), and reports
the order of z, tying neighbours that are closer than their margin. Each lane holds one ballot, and
derivatives are taken with respect to z.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths.chain import Chain, new_chain, propagate
from lacpaper.methods.lac_plus.worths.marks import AHEAD, TIED, joins_next
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.lanes import LANES, lane_record, records

_AVERAGED = 3
_SEEN = lane_record(
    *("worth", "doubt", "liking"),  # In: the worth's mean and variance, and bias * (shown first).
    *("size", "joined", "tied"),  # Its group's size; 1 if the next is in it; 1 if it is a tie.
    "apart",  # How far its perceived mean is from its group's.
    averaged=_AVERAGED,  # Any numbers that `_average_over_groups` is to work on.
)


class Perception(NamedTuple):
    """A ballot in each lane, all of one length."""

    seen: Any
    """A record for each place."""
    chain: Chain
    log_orderings: Floats
    """(LANES,) the log of the number of orders that the ballot's groups could stand in."""


def new_perception(longest: int) -> Perception:
    return Perception(records(longest, _SEEN), new_chain(longest), np.zeros(LANES))


@inlined
def set_gap(perception: Perception, k: int, b: int, relation: int, margin: float) -> None:
    """Say how place k of lane b stands to the next; see marks.py."""
    gap = perception.chain.gaps[k]
    gap.low[b] = margin if relation == AHEAD else 0.0
    gap.high[b] = margin if relation == TIED else np.inf
    perception.seen[k].joined[b] = joins_next(relation)


@inner_kernel
def find_groups(perception: Perception, length: int) -> bool:
    """Once the gaps are set, lay out the ties and unordered items. Returns whether any exist."""
    seen, gaps, joins = perception.seen, perception.chain.gaps, 0.0
    for k in range(length - 1):
        for b in range(LANES):
            joins += seen[k].joined[b]
    for b in range(LANES if joins else 0):
        start, log_orderings = 0, 0.0
        for k in range(length):
            if seen[k].joined[b]:
                log_orderings += math.log(k + 2 - start)
                continue
            for member in range(start, k + 1):
                seen[member].size[b] = k + 1 - start
                seen[member].tied[b] = gaps[start].high[b] < np.inf
            start = k + 1
        perception.log_orderings[b] = log_orderings
        if length == 2 and seen[0].tied[b]:
            gaps[0].low[b] = -gaps[0].high[b]
    return joins > 0


@inner_kernel
def at_skill(perception: Perception, skills: Floats, length: int, grouped: bool) -> None:
    """Fill the chain's outputs, for each lane's skill.

    The members of a group could stand in any order. So they all enter the chain with the group's
    mean, one order stands for all, and each member's distance from that mean is accounted for to
    second order. A tied pair needs none of that.
    """
    places = perception.chain.places
    for k in range(length):
        seen, place = perception.seen[k], places[k]
        for b in range(LANES):
            place.mean[b] = skills[b] * seen.worth[b] + seen.liking[b]
            place.variance[b] = 1 + skills[b] ** 2 * seen.doubt[b]
    if grouped and length > 2:
        _centre(perception, length)
    propagate(perception.chain, length, grouped)
    if grouped and length > 2:
        _share_out(perception, length)


@inner_kernel
def _centre(perception: Perception, length: int) -> None:
    for k in range(length):
        seen, place = perception.seen[k], perception.chain.places[k]
        for b in range(LANES):
            seen.averaged[0, b], seen.averaged[1, b] = place.mean[b], place.variance[b]
    _average_over_groups(perception.seen, length)
    for k in range(length):
        seen, place = perception.seen[k], perception.chain.places[k]
        for b in range(LANES):
            seen.apart[b] = place.mean[b] - seen.averaged[0, b]
            place.mean[b], place.variance[b] = seen.averaged[0, b], seen.averaged[1, b]


@inner_kernel
def _share_out(perception: Perception, length: int) -> None:
    """Average the derivatives over the places that the members of a group could have held."""
    whole = perception.chain.whole[0]
    for k in range(length):
        seen, place = perception.seen[k], perception.chain.places[k]
        for b in range(LANES):
            seen.averaged[0, b], seen.averaged[1, b] = place.slope[b], place.slope[b] ** 2
            seen.averaged[2, b] = place.bend[b]
    _average_over_groups(perception.seen, length)
    for k in range(length):
        seen, place = perception.seen[k], perception.chain.places[k]
        for b in range(LANES):
            slope, size = seen.averaged[0, b], seen.size[b]
            scatter = seen.averaged[1, b] - slope**2
            bend = seen.averaged[2, b] - scatter
            # How firmly the ballot holds the members together: minus the second derivative of
            # the log chance in `apart`. A tie that left no room at all would give 1 / variance.
            within_tie = 1 / place.variance[b] - scatter * size / max(size - 1, 1.0)
            grip = max(within_tie if seen.tied[b] else bend, 0.0)
            whole.log_chance[b] -= grip * seen.apart[b] ** 2 / 2
            place.slope[b], place.bend[b] = slope - grip * seen.apart[b], bend
    for b in range(LANES):
        whole.log_chance[b] += perception.log_orderings[b]


@inner_kernel
def _average_over_groups(seen: Any, length: int) -> None:
    """Sum each group's `averaged` towards its last member, and hand the mean back up."""
    for row in range(_AVERAGED):
        for k in range(1, length):
            above, here = seen[k - 1], seen[k]
            for b in range(LANES):
                here.averaged[row, b] += above.joined[b] * above.averaged[row, b]
        for k in range(length - 1, -1, -1):
            here, below = seen[k], seen[min(k + 1, length - 1)]
            for b in range(LANES):
                own, passed = here.averaged[row, b] / here.size[b], below.averaged[row, b]
                here.averaged[row, b] = passed if here.joined[b] else own
