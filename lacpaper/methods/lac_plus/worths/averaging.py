"""Averaging the derivatives of a batch of ballots over their annotators' skills."""

import math
from typing import Any, NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.skill import GRID
from lacpaper.methods.lac_plus.worths.likelihood import Perception, at_skill, new_perception
from lacpaper.numerics.compiled import inner_kernel
from lacpaper.numerics.lanes import LANES, exp, lane_record, log, records

_BALLOT = lane_record(
    *("count", "repeats", "contrast", "step", "bias"),  # In: see `Marks`, `Sites` and `People`.
    "own",  # In: how many copies of its site a cavity must take out.
    *("level", "held"),  # The free level of its site, and its whole stiffness; see sites.py.
    *("bias_slope", "bias_bend"),  # The derivatives of its log chance in the bias.
    "fit",  # The expected log chance.
    "lapsed",  # The chance that the ballot is a lapse.
    *("keenness", "widening"),  # Means of skill^2, and of the slope in the log margin.
    *("tried", "weight"),  # The skill in hand, and the chance that the ballot was meant with it.
    *("log_lapse", "lapse_widening"),  # Those of a lapse: its log chance, and that slope.
    skill=len(GRID) + 1,  # In: the skills to try. The last row stays 0, for a lapse.
    belief=len(GRID),  # In: their probabilities.
    log_chance=len(GRID),
)
_SITE = lane_record(
    *("mean", "inside", "outside"),  # In: its leaf's.
    "first",  # In: 1 if it was shown first.
    *("precision", "stiffness", "target"),  # In and out.
)
_MARK = lane_record(
    *("force", "known", "scatter"),  # Means of s * slope, s^2 * bend and (s * slope)^2.
    *("slope", "bend"),  # Means of those themselves.
    "if_known",  # The mean of the precision that the site would have if the skill were known.
    "firmness",  # The mean of s^2 times that of the spring to the next mark; see springs.py.
    *("lapse_slope", "lapse_bend"),
)


class Batch(NamedTuple):
    """A ballot in each lane, and the means over skill of what is worked out about it."""

    perception: Perception
    ballot: Any
    """One record."""
    sites: Any
    marks: Any


class Shape(NamedTuple):
    """What the ballots of a batch have in common."""

    length: int
    tries: int
    """The most skills that any of them is tried at."""
    grouped: bool
    """Whether any has a tie, or items in no stated order."""


def new_batch(longest: int) -> Batch:
    sites, marks = records(longest, _SITE), records(longest, _MARK)
    return Batch(new_perception(longest), records(1, _BALLOT), sites, marks)


@inner_kernel
def average(batch: Batch, shape: Shape, lapse: float, springs: bool) -> None:
    """Fill the means, by Eqs. W8 and W9 of the book. Those for `springs` are seldom wanted."""
    (length, tries, grouped), ballot = shape, batch.ballot[0]
    chain, whole = batch.perception.chain, batch.perception.chain.whole[0]
    log_meant, log_lapse = math.log1p(-lapse), math.log(lapse)

    at_skill(batch.perception, ballot.skill[len(GRID)], length, grouped)
    for b in range(LANES):
        ballot.log_lapse[b] = log_lapse + whole.log_chance[b]
        ballot.lapsed[b], ballot.fit[b], ballot.keenness[b] = 1.0, 0.0, 1e-300  # A divisor.
        ballot.lapse_widening[b] = ballot.widening[b] = whole.widening[b]
    for k in range(length):
        _start_mark(batch.marks[k], chain.places[k])

    for g in range(tries):
        at_skill(batch.perception, ballot.skill[g], length, grouped)
        _weigh(ballot, whole, np.uint32(g), log_meant)
        for k in range(length):
            _add_to_mark(batch.marks[k], chain.places[k], ballot)
        for k in range(length if springs and length > 2 else 0):
            _add_to_spring(batch.marks[k], chain.places[k], chain.gaps[k], ballot)


@inner_kernel
def _start_mark(mark: Any, place: Any) -> None:
    """Begin with all the weight on a lapse. Each skill then takes its share from that."""
    for b in range(LANES):
        mark.force[b] = mark.known[b] = mark.scatter[b] = mark.firmness[b] = mark.if_known[b] = 0.0
        mark.slope[b] = mark.lapse_slope[b] = place.slope[b]
        mark.bend[b] = mark.lapse_bend[b] = place.bend[b]


@inner_kernel
def _weigh(ballot: Any, whole: Any, g: int, log_meant: float) -> None:
    """Find the chance that the annotator has skill g, and that the ballot is no lapse."""
    for b in range(LANES):
        meant, lapse = log_meant + whole.log_chance[b], ballot.log_lapse[b]
        lesser = exp(-abs(meant - lapse))
        log_chance = max(meant, lapse) + log(1 + lesser)
        weight = ballot.belief[g, b] * (1.0 if meant > lapse else lesser) / (1 + lesser)
        ballot.log_chance[g, b], ballot.weight[b] = log_chance, weight
        ballot.tried[b] = ballot.skill[g, b]
        ballot.fit[b] += ballot.belief[g, b] * log_chance
        ballot.lapsed[b] -= weight
        ballot.keenness[b] += weight * ballot.skill[g, b] ** 2
        ballot.widening[b] += weight * (whole.widening[b] - ballot.lapse_widening[b])


@inner_kernel
def _add_to_mark(mark: Any, place: Any, ballot: Any) -> None:
    for b in range(LANES):
        weight, skill = ballot.weight[b], ballot.tried[b]
        slope, bend = place.slope[b], place.bend[b]
        mark.force[b] += weight * skill * slope
        mark.known[b] += weight * skill**2 * bend
        mark.scatter[b] += weight * (skill * slope) ** 2
        mark.slope[b] += weight * (slope - mark.lapse_slope[b])
        mark.bend[b] += weight * (bend - mark.lapse_bend[b])


@inner_kernel
def _add_to_spring(mark: Any, place: Any, gap: Any, ballot: Any) -> None:
    for b in range(LANES):
        keen, bend = ballot.weight[b] * ballot.tried[b] ** 2, place.bend[b]
        mark.firmness[b] += keen * gap.precision[b] / (1 + gap.precision[b])
        mark.if_known[b] += keen * bend / (1 - bend * (place.variance[b] - 1))
