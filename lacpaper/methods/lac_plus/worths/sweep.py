"""One sweep of expectation propagation over the ballots (Minka, 2001).

Each ballot is stood in for by a Gaussian *site* on the worths that it names. Taking the site out of
the posterior leaves the *cavity*: what all the other ballots say. The ballot's probability under
the cavity is evidence of its annotator's skill, and its derivatives, averaged over that skill, give
the new site.
"""

from typing import Any, NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths.averaging import Batch, Shape, average, new_batch
from lacpaper.methods.lac_plus.worths.constants import FEW_REPEATS, LONGEST_MOVE
from lacpaper.methods.lac_plus.worths.likelihood import set_gaps
from lacpaper.methods.lac_plus.worths.marks import Marks
from lacpaper.methods.lac_plus.worths.sites import Leaves, Sites, force_on, free_level
from lacpaper.methods.lac_plus.worths.springs import Springs
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel, kernel
from lacpaper.numerics.lanes import LANES

BIAS_SLOPE, BIAS_BEND, MARGIN_SLOPE, MARGIN_BEND, LAPSES = range(5)
_WINDOW = 64 * LANES
"""Ballots are sorted only within this many, so that their sites stay in the cache."""


class People(NamedTuple):
    """What is believed of the J annotators."""

    grid: Floats
    beliefs: Floats
    """(J, G) they sum to 1 over the skills that are tried."""
    tried: Ints
    """(J, 2) the range of the grid to try."""
    bias: Floats
    margin: Floats
    lapse: float
    copies: Floats
    """(N,) how often each ballot counts as evidence of skill."""


class Findings(NamedTuple):
    """What a sweep adds up, for the parameters to learn from."""

    evidence: Floats
    """(J, G) log likelihoods."""
    totals: Floats
    """(J, 5) in the order of BIAS_SLOPE and the rest."""
    by_ballot: Floats
    """(N, G) log likelihoods, for which every skill must be tried; or no columns."""
    springs: Springs
    """Empty if they are not wanted."""


def sweep(
    ballots: Ints, marks: Marks, leaves: Leaves, people: People, sites: Sites, found: Findings
) -> None:
    """Move the sites of `ballots` towards their new values, and add what they say to `found`.

    The ballots have two marks or more. It is quickest if those of one length come together.
    """
    if len(ballots):
        batch = new_batch(int((marks.offsets[ballots + 1] - marks.offsets[ballots]).max()))
        batches = _batches(ballots, marks.offsets, marks.annotators, people.tried)
        _sweep(batches, marks, leaves, people, sites, found, batch)


@kernel
def _batches(ballots: Ints, offsets: Ints, annotators: Ints, tried: Ints) -> tuple[Ints, Ints]:
    """The ballots in runs of one length and about as many skills to try, and where runs start."""
    order, starts = np.empty(len(ballots), np.int64), np.empty(len(ballots) + 1, np.int64)
    # A counting sort by the number of skills, within each window.
    widths, filled = np.empty(_WINDOW, np.int64), np.empty(tried.max() + 2, np.int64)
    first = runs = 0
    while first < len(ballots):
        length, count = offsets[ballots[first] + 1] - offsets[ballots[first]], 0
        filled.fill(0)
        for n in ballots[first : first + _WINDOW]:
            if offsets[n + 1] - offsets[n] != length:
                break
            widths[count] = tried[annotators[n], 1] - tried[annotators[n], 0]
            filled[widths[count] + 1] += 1
            count += 1
        for width in range(1, len(filled)):
            filled[width] += filled[width - 1]
        for k in range(count):
            order[first + filled[widths[k]]] = ballots[first + k]
            filled[widths[k]] += 1
        for start in range(first, first + count, LANES):
            starts[runs], runs = start, runs + 1
        first += count
    starts[runs] = len(ballots)
    return order, starts[: runs + 1]


@inner_kernel
def _sweep(
    batches: tuple[Ints, Ints],
    marks: Marks,
    leaves: Leaves,
    people: People,
    sites: Sites,
    found: Findings,
    batch: Batch,
) -> None:
    order, starts = batches
    for run in range(len(starts) - 1):
        ballots, grouped = order[starts[run] : starts[run + 1]], False
        widest = people.tried[marks.annotators[ballots[-1]]]
        length = marks.offsets[ballots[0] + 1] - marks.offsets[ballots[0]]
        tries = widest[1] - widest[0]
        for b in range(LANES):
            n = ballots[min(b, len(ballots) - 1)]  # Spare lanes repeat the last ballot.
            gaps, j = marks.gaps[marks.offsets[n] : marks.offsets[n + 1]], marks.annotators[n]
            grouped |= set_gaps(batch.perception, b, gaps, people.margin[j])
            _load_cavity(n, b, marks, leaves, sites, people.bias[j], batch)
            _load_skills(j, b, people, tries, batch)
        average(batch, Shape(length, tries, grouped), people.lapse, len(found.springs.strength) > 0)
        for b, n in enumerate(ballots):
            _add_findings(n, b, marks, people, found, batch)
            _move_site(n, b, marks, sites, batch)
            if len(found.springs.strength):
                _find_springs(n, b, marks, found.springs, batch)


@inlined
def _load_cavity(
    n: int, b: int, marks: Marks, leaves: Leaves, sites: Sites, bias: float, batch: Batch
) -> None:
    """Take one copy of ballot n's site out of the posterior."""
    start, own = marks.offsets[n], min(marks.counts[n], leaves.own)
    level = batch.ballot[0].level[b] = free_level(n, marks, sites, leaves.mean, 1.0)
    for m in range(start, marks.offsets[n + 1]):
        x, seen = np.uint32(marks.leaves[m]), batch.perception.seen[np.uint32(m - start)]
        others = max(leaves.inside[x] - own * sites.precision[m], 0)
        force = force_on(m, sites, leaves.mean[x] + level, 1.0)
        seen.doubt[b] = 1 / (leaves.outside[x] + others)
        seen.worth[b] = leaves.mean[x] - own * seen.doubt[b] * force
        seen.liking[b] = bias * marks.first[m]


@inlined
def _load_skills(j: int, b: int, people: People, tries: int, batch: Batch) -> None:
    ballot, lowest = batch.ballot[0], people.tried[j, 0]
    width = people.tried[j, 1] - lowest
    for g in range(width):
        point = np.uint32(lowest + g)
        ballot.skill[g, b], ballot.belief[g, b] = people.grid[point], people.beliefs[j, point]
    for g in range(width, tries):
        ballot.belief[np.uint32(g), b] = 0.0


@inlined
def _add_findings(
    n: int, b: int, marks: Marks, people: People, found: Findings, batch: Batch
) -> None:
    """Add what the ballot says of lapses, and of its annotator's skill, margin and bias."""
    ballot, j, count = batch.ballot[0], np.uint32(marks.annotators[n]), marks.counts[n]
    lowest, copies = people.tried[j, 0], people.copies[n]
    for g in range(people.tried[j, 1] - lowest):
        found.evidence[j, np.uint32(lowest + g)] += copies * ballot.log_chance[g, b]
    for g in range(found.by_ballot.shape[1]):
        found.by_ballot[n, g] = ballot.log_chance[g, b]
    widening = ballot.widening[b]
    found.totals[j, LAPSES] += count * ballot.lapsed[b]
    found.totals[j, MARGIN_SLOPE] += count * widening
    # The squared slope has the curvature's mean; the rest keeps the step short if ties are rare.
    found.totals[j, MARGIN_BEND] += count * (widening**2 + abs(widening) / 2)
    for k in range(marks.offsets[n + 1] - marks.offsets[n]):
        shown_first = count * marks.shuffled[n] * marks.first[marks.offsets[n] + k]
        found.totals[j, BIAS_SLOPE] += shown_first * batch.marks[k].slope[b]
        found.totals[j, BIAS_BEND] += shown_first * batch.marks[k].bend[b]


@inlined
def _move_site(n: int, b: int, marks: Marks, sites: Sites, batch: Batch) -> None:
    """Match the slope and the curvature, averaged over skill: Eq. W5 of the book."""
    start, length = marks.offsets[n], marks.offsets[n + 1] - marks.offsets[n]
    ballot, step, freedom = batch.ballot[0], sites.step[n], length / (length - 1)
    keenness, sites.fit[n] = ballot.keenness[b], ballot.fit[b]
    for k in range(length):
        m, mark, seen = start + k, batch.marks[k], batch.perception.seen[k]
        # Doubt about the skill takes curvature away. The stiffness sets only the length of the
        # next step, so it keeps all that a known skill would give, as EM does.
        precision = _site_precision(_curve(mark, b) * marks.contrasts[n], seen.doubt[b], keenness)
        stiffness = _site_precision(max(mark.known[b], 0) * freedom, seen.doubt[b], keenness)
        # Many copies would multiply a small error in the curvature into a wild step.
        if marks.counts[n] > FEW_REPEATS:
            stiffness = max(stiffness, abs(mark.force[b]) / LONGEST_MOVE)
        if marks.repeats[n] > FEW_REPEATS:
            precision = max(precision, stiffness * (1 - FEW_REPEATS / marks.repeats[n]))
        target = stiffness * seen.worth[b] + mark.force[b] * (1 + stiffness * seen.doubt[b])
        before = force_on(m, sites, ballot.level[b], 1.0)
        sites.target[m] = before + step * (target - before)
        sites.precision[m] += step * (precision - sites.precision[m])
        sites.stiffness[m] += step * (stiffness - sites.stiffness[m])


@inner_kernel
def _find_springs(n: int, b: int, marks: Marks, springs: Springs, batch: Batch) -> None:
    """The full site is that of a known skill, weakened as much as doubt weakens its diagonal."""
    start, length = marks.offsets[n], marks.offsets[n + 1] - marks.offsets[n]
    keenness, seen = batch.ballot[0].keenness[b], batch.perception.seen
    if length == 2:
        curve = _curve(batch.marks[0], b) + _curve(batch.marks[1], b)
        variance = (seen[0].doubt[b] + seen[1].doubt[b]) / 2
        springs.firmness[start], springs.strength[n] = 1, _site_precision(curve, variance, keenness)
        return
    precision, if_known = 0.0, 1e-300
    for k in range(length):
        precision += _site_precision(_curve(batch.marks[k], b), seen[k].doubt[b], keenness)
        if_known += batch.marks[k].if_known[b]
        springs.firmness[start + k] = batch.marks[k].firmness[b] / keenness
    springs.strength[n] = keenness * min(precision / if_known, 1)


@inlined
def _curve(mark: Any, b: int) -> float:
    """Minus the second derivative of the ballot's log chance in a worth's mean."""
    return mark.known[b] - mark.scatter[b] + mark.force[b] ** 2


@inlined
def _site_precision(curve: float, variance: float, most: float) -> float:
    """The precision that gives a cavity this curvature; at `most` that of seeing z itself."""
    left = 1 - curve * variance
    return curve / left if curve < most * left else most
