"""One sweep of expectation propagation over the ballots (Minka, 2001).

Each ballot is stood in for by a Gaussian *site* on the worths that it names. Taking the site out of
the posterior leaves the *cavity*: what all the other ballots say. The ballot's probability under
the cavity is evidence of its annotator's skill, and its derivatives, averaged over that skill, give
the new site.
"""

from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths.averaging import Batch, Shape, average, new_batch
from lacpaper.methods.lac_plus.worths.likelihood import find_groups, set_gap
from lacpaper.methods.lac_plus.worths.marks import Marks
from lacpaper.methods.lac_plus.worths.matching import (
    curve,
    find_cavities,
    match_sites,
    site_precision,
)
from lacpaper.methods.lac_plus.worths.sites import Leaves, Sites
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

    The ballots have two marks or more, and the shortest come first.
    """
    if len(ballots):
        batch = new_batch(marks.offsets[ballots[-1] + 1] - marks.offsets[ballots[-1]])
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
        ballots = order[starts[run] : starts[run + 1]]
        widest = people.tried[marks.annotators[ballots[-1]]]
        length = marks.offsets[ballots[0] + 1] - marks.offsets[ballots[0]]
        tries = widest[1] - widest[0]
        for b in range(LANES):
            n = np.uint32(ballots[min(b, len(ballots) - 1)])  # Spare lanes repeat the last ballot.
            _load_ballot(n, b, marks, leaves, people, sites, batch)
            _load_skills(np.uint32(marks.annotators[n]), b, people, tries, batch)
        find_cavities(batch, length)
        shape = Shape(length, tries, find_groups(batch.perception, length))
        average(batch, shape, people.lapse, len(found.springs.strength) > 0)
        match_sites(batch, length)
        for b in range(len(ballots)):
            n = np.uint32(ballots[b])
            _add_findings(n, b, marks, people, found, batch)
            _store_site(n, b, marks, sites, batch)
            if len(found.springs.strength):
                _find_springs(n, b, marks, found.springs, batch)


@inlined
def _load_ballot(
    n: int, b: int, marks: Marks, leaves: Leaves, people: People, sites: Sites, batch: Batch
) -> None:
    ballot, j, start = batch.ballot[0], np.uint32(marks.annotators[n]), marks.offsets[n]
    ballot.count[b], ballot.repeats[b] = marks.counts[n], marks.repeats[n]
    ballot.own[b], ballot.contrast[b] = min(marks.counts[n], leaves.own), marks.contrasts[n]
    ballot.step[b], ballot.bias[b] = sites.step[n], people.bias[j]
    for place in range(marks.offsets[n + 1] - start):
        k, m = np.uint32(place), np.uint32(start + place)
        x, site = np.uint32(marks.leaves[m]), batch.sites[k]
        site.mean[b], site.inside[b] = leaves.mean[x], leaves.inside[x]
        site.outside[b], site.first[b] = leaves.outside[x], marks.first[m]
        site.precision[b], site.stiffness[b] = sites.precision[m], sites.stiffness[m]
        site.target[b] = sites.target[m]
        set_gap(batch.perception, k, b, marks.gaps[m], people.margin[j])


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
    found.totals[j, BIAS_SLOPE] += count * marks.shuffled[n] * ballot.bias_slope[b]
    found.totals[j, BIAS_BEND] += count * marks.shuffled[n] * ballot.bias_bend[b]


@inlined
def _store_site(n: int, b: int, marks: Marks, sites: Sites, batch: Batch) -> None:
    start, sites.fit[n] = marks.offsets[n], batch.ballot[0].fit[b]
    for place in range(marks.offsets[n + 1] - start):
        m, site = np.uint32(start + place), batch.sites[np.uint32(place)]
        sites.precision[m], sites.stiffness[m] = site.precision[b], site.stiffness[b]
        sites.target[m] = site.target[b]


@inlined
def _find_springs(n: int, b: int, marks: Marks, springs: Springs, batch: Batch) -> None:
    """The full site is that of a known skill, weakened as much as doubt weakens its diagonal."""
    start, length = marks.offsets[n], marks.offsets[n + 1] - marks.offsets[n]
    keenness, seen = batch.ballot[0].keenness[b], batch.perception.seen
    if length == 2:
        both = curve(batch.marks[0], b) + curve(batch.marks[1], b)
        variance = (seen[0].doubt[b] + seen[1].doubt[b]) / 2
        springs.firmness[start], springs.strength[n] = 1, site_precision(both, variance, keenness)
        return
    precision, if_known = 0.0, 1e-300
    for k in range(length):
        precision += site_precision(curve(batch.marks[k], b), seen[k].doubt[b], keenness)
        if_known += batch.marks[k].if_known[b]
        springs.firmness[start + k] = batch.marks[k].firmness[b] / keenness
    springs.strength[n] = keenness * min(precision / if_known, 1)
