"""The loops over ballots: skills into sites, sites into scores, and marginals into slips.

A ballot's *site* is what it adds to the score of each order: minus one skill times its cost. A
negative skill reads the ballot backwards.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lacpaper.core.blocks import UNRANKED
from lacpaper.lattice.scores import Scores
from lacpaper.lattice.subsets import count
from lacpaper.methods.lac_plus.orders import constants
from lacpaper.methods.lac_plus.skill import GRID
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import kernel
from lacpaper.numerics.lanes import exp
from lacpaper.numerics.peaks import at_peak


class Targets(NamedTuple):
    """N ballots, and where in `Scores` each belongs."""

    places: Ints
    problems: Ints
    tables: Ints


def mean_abilities(
    evidence: Floats, log_prior: Floats, ability: Callable[[Floats], Floats]
) -> Floats:
    """(n,) the posterior mean of the `ability` of a skill, from (n, G) evidence and priors.

    A belief that is narrower than a step of the grid gives way to its peak, which can fall between
    two points. What is interpolated is skill: ability levels off, so a polynomial would overshoot.
    """
    found = np.zeros((3, len(evidence)))
    _read_beliefs(evidence, log_prior, (GRID, ability(GRID)), constants.SHARPEST_BELIEF, found)
    means, sharpness, peaks = found
    return means + sharpness * (ability(peaks) - means)


@kernel
def _read_beliefs(
    evidence: Floats, log_prior: Floats, grid: tuple[Floats, Floats], sharpest: float, found: Floats
) -> None:
    """Fill in the mean, and where the evidence bends by over `sharpest`, how far and the peak."""
    (skills, abilities), last = grid, evidence.shape[1] - 1
    belief = np.empty(last + 1)
    for n in range(len(evidence)):
        highest = -np.inf
        for g in range(last + 1):
            belief[g] = evidence[n, g] + log_prior[n, g]
            highest = max(highest, belief[g])
        total = weighted = bend = 0.0
        for g in range(last + 1):
            weight = exp(belief[g] - highest)
            beside = evidence[n, max(g - 1, 0)] + evidence[n, min(g + 1, last)]
            total += weight
            weighted += weight * abilities[g]
            bend += weight * (2 * evidence[n, g] - beside)
        found[0, n] = weighted / total
        if bend > sharpest * total:
            found[1, n], found[2, n] = 1 - (sharpest * total / bend) ** 2, at_peak(belief, skills)


@kernel
def add_sites(targets: Targets, skills: Floats, prices: Floats, scores: Scores) -> None:
    """Add each ballot's site to the scores, at its (n, 2) prices times its copies.

    Rewarding the place given is the same as charging for every other.
    """
    places, problems, tables = targets
    cells, pairs, size = scores.cells, scores.pairs, places.shape[1]
    for n in range(len(places)):
        i, table, sign = np.uint32(problems[n]), np.uint32(tables[n]), 1 if skills[n] >= 0 else -1
        misplaced, flipped = abs(skills[n]) * prices[n, 0], abs(skills[n]) * prices[n, 1]
        last = count(scores.masks[table]) - 1
        for x in range(size):
            here = places[n, x]
            if here != UNRANKED:
                cells[table, np.uint32(here if sign > 0 else last - here), x] += misplaced
                for y in range(size):
                    there = places[n, y]
                    pairs[i, x, y] -= flipped * ((there != UNRANKED) & (sign * (here - there) > 0))


@kernel
def add_leanings(leanings: Floats, heights: Floats, tables: Ints, cells: Floats) -> None:
    """Draw each item towards the positions whose (R,) `heights` suit its (I, R) leaning."""
    size = np.uint32(len(heights))
    for i in range(len(leanings)):
        for t in range(size):
            for x in range(size):
                cells[np.uint32(tables[i]), t, x] += heights[t] * leanings[i, x]


@kernel
def summed_slips(slips: Floats, weights: Floats, groups: Ints, totals: Floats) -> None:
    """Add each ballot's weight and its four weighted slips to its group's row of `totals`."""
    for n in range(len(groups)):
        group = np.uint32(groups[n])
        totals[group, 0] += weights[n]
        for kind in range(4):
            totals[group, 1 + kind] += weights[n] * slips[n, kind]


@kernel
def expected_slips(targets: Targets, masks: Ints, positions: Floats, ahead: Floats) -> Floats:
    """(n, 4) items misplaced and pairs reversed, with the ballot read forwards, then backwards."""
    places, problems, tables = targets
    slips, size = np.empty((len(places), 4)), places.shape[1]
    for n in range(len(places)):
        i, table = np.uint32(problems[n]), np.uint32(tables[n])
        length = count(masks[table])
        placed = placed_backwards = wrong = stated = 0.0
        for x in range(size):
            here = places[n, x]
            if here != UNRANKED:
                placed += positions[table, np.uint32(here), x]
                placed_backwards += positions[table, np.uint32(length - 1 - here), x]
                for y in range(size):
                    says_behind = (places[n, y] != UNRANKED) & (places[n, y] < here)
                    wrong += ahead[i, x, y] * says_behind
                    stated += says_behind
        slips[n, 0], slips[n, 1] = length - placed, wrong
        slips[n, 2], slips[n, 3] = length - placed_backwards, stated - wrong
    return slips
