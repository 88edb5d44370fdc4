"""LAC+'s orders story in plain NumPy: slow, short, and the same answer.

It lists all R! orders, and covers strict, complete ballots on problems of one length.
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from lacpaper.methods.lac_plus.orders import constants
from lacpaper.methods.lac_plus.skill import GRID
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.peaks import at_peak
from lacpaper.teaching.worths_twin import crowd_of

PER_BLEND = np.array([constants.MISPLACED_PRICE, -constants.REVERSED_PRICE])


class Twin(NamedTuple):
    """What the fit found."""

    positions: Floats
    """(problems, R, R) the chance that position t holds item x."""
    beliefs: Floats
    blend: float
    habit_variance: float


def slips(seen: Ints) -> Floats:
    """(..., 2) M and K, from the true positions (..., R) of a ballot's items, best first."""
    misplaced = (seen != np.arange(seen.shape[-1])).sum(axis=-1)
    flipped = np.triu(seen[..., :, None] > seen[..., None, :]).sum(axis=(-1, -2))
    return np.stack([misplaced, flipped], axis=-1)


def odd_curve(xs: Floats, ys: Floats, at: Floats) -> Floats:
    """Read off a curve that is given from 0 upwards, and is its own mirror image below 0."""
    return np.sign(at) * np.interp(abs(at), xs, ys)


def mean_ability(evidence: Floats, crowd: Floats, ability: Callable[..., Floats]) -> Floats:
    """The posterior mean for each row, or the peak of a belief that is too sharp for the grid."""
    log_belief, padded = evidence + np.log(crowd), np.pad(evidence, ((0, 0), (1, 1)), "edge")
    belief = softmax(log_belief, axis=1)
    means, bends = belief @ ability(GRID), (belief * -np.diff(padded, 2)).sum(axis=1)
    for row in np.flatnonzero(bends > constants.SHARPEST_BELIEF):
        sharpness = 1 - (constants.SHARPEST_BELIEF / bends[row]) ** 2
        means[row] += sharpness * (ability(at_peak(log_belief[row], GRID)) - means[row])
    return means


def charge(costs: Floats, skill: Floats) -> Floats:
    """Minus skill times cost. A negative skill takes `costs[1]`, of the ballot turned round."""
    return -abs(skill) * np.where(skill < 0, costs[1], costs[0])


def turned(tables: Floats, sign: Floats) -> Floats:
    """(n, R, R) tables times the size of `sign`, upside down where it is negative."""
    return abs(sign)[:, None, None] * np.where(sign[:, None, None] < 0, tables[:, ::-1], tables)


class Habits:
    """Tables of log factors that share one variance. Each *unit* belongs to one `table`."""

    def __init__(self, table: Ints, size: int) -> None:
        self.table, self.member = table, table == np.arange(table.max() + 1)[:, None]
        self.logs, self.variance = np.zeros((len(self.member), size, size)), 0.0

    def step(self, found: Floats, ballots: Floats, expected: Floats, wrong: Floats) -> Floats:
        """Fit to the counts `found` in each unit's `ballots`. Returns the logs without the unit."""
        member, size = self.member, found.shape[-1]
        counts, squares = np.tensordot(member, found, 1), np.tensordot(member, found**2, 1)
        own_share = member @ ballots**2 / (member @ ballots) ** 2
        elsewhere = expected * (1 - own_share)[:, None, None]
        together = counts**2 - squares + (expected - 2 * counts) * elsewhere
        trust = wrong / (1 + self.variance * expected) ** 2
        free = ((size - 1) ** 2 - 1) / (size * (size - 1))
        information = free * (trust * expected * elsewhere).sum() + 2 / constants.HABIT_SPREAD**2
        change = (trust * together).sum() / information - self.variance
        self.variance = max(0, self.variance + constants.HABIT_STEP * change)
        v, table = self.variance * wrong, self.table
        target = np.log((1 + v * counts) / (1 + v * expected))
        self.logs += constants.HABIT_STEP * (target - self.logs)
        return np.log((1 + v[table] * (counts[table] - found)) / (1 + (v * elsewhere)[table]))


def blend_step(blend: float, skills: Floats, found: Floats, possible: Floats) -> float:
    """Fisher scoring, from the (N, 2) slips `found` and the (R!, 2) slips that are `possible`."""
    prices = np.array([0, constants.REVERSED_PRICE]) + blend * PER_BLEND
    chances = softmax(-np.outer(skills, possible @ prices), axis=1)
    expected = chances @ possible
    slope, spread = skills @ (expected - found), possible - expected[:, None]
    information = np.einsum("n,nk,nka,nkb->ab", skills**2, chances, spread, spread)
    along = information @ prices  # Any change of both prices at once is set aside.
    direction = PER_BLEND - prices * (along @ PER_BLEND) / (along @ prices)
    prior = constants.BLEND_SPREAD**-2
    pull = direction @ slope + prior * (constants.BLEND - blend)
    return float(np.clip(blend + pull / (direction @ information @ direction + prior), 0, 1))


def fit_orders(ballots: Ints, problem: Ints, who: Ints, sweeps: int = 60) -> Twin:
    """Fit the story to (N, R) items, best first. Every problem needs two ballots or more."""
    size, n = ballots.shape[1], np.arange(len(ballots))
    orders = np.array(list(permutations(range(size))))  # [k, x] is the position of item x.
    in_problem, by_person = (ids == np.arange(ids.max() + 1)[:, None] for ids in (problem, who))
    seen = orders[:, ballots].swapaxes(0, 1)  # [n, k, r] is the true position of place r's item.
    # What these ballots do under each order, and what any possible ballot does.
    cells, any_cells = np.eye(size)[seen], np.eye(size)[orders]
    made, any_made = (np.array([slips(s), slips(s[..., ::-1])]) for s in (seen, orders))
    levels, flipped = np.linspace(0, GRID[-1], 2000), any_made[0, :, 1]

    blend, crowd = constants.BLEND, crowd_of(0 * GRID)
    site, habit = np.ones(len(n)), np.zeros((len(n), size, size))
    shared, personal = Habits(np.zeros(len(in_problem), int), size), Habits(who, size)
    for sweep in range(sweeps):
        prices = np.array([0, constants.REVERSED_PRICE]) + blend * PER_BLEND
        cost, any_cost = made @ prices, any_made @ prices

        # Step 1: a problem's posterior is the product of its ballots' sites.
        sites = charge(cost, site[:, None]) + np.einsum("nkrt,nrt->nk", cells, habit)
        posterior = softmax(in_problem @ sites, axis=1)

        # Step 2: take each ballot's site out, and find the ballot's chance at each skill.
        cavity = softmax((in_problem @ sites)[problem] - sites, axis=1)
        log_z = logsumexp(charge(any_cost, GRID[:, None]), axis=1)
        own = np.log((cavity * np.exp(charge(cost, GRID[:, None, None]))).sum(axis=2)).T - log_z

        # Step 3: Bayes' rule for each annotator's skill, and then the crowd's distribution.
        evidence = by_person @ own
        beliefs = softmax(evidence + np.log(crowd), axis=1)
        crowd = crowd_of(beliefs.sum(axis=0))

        # Step 4: a site gets the skill whose ability is the mean, without the ballot itself.
        taus = 1 - softmax(-np.outer(levels, any_cost[0]), axis=1) @ flipped / flipped.mean()
        ability = partial(odd_curve, levels, taus)
        means = (mean_ability(rows, crowd, ability) for rows in (evidence[who] - own, evidence))
        matched, skill = (odd_curve(taus, levels, mean) for mean in means)
        site += (matched - site) / 2

        # Step 5: once the orders have settled, habits are counts over expected counts.
        if sweep >= sweeps // 4:
            follows, wrong = beliefs @ np.sign(GRID), 1 - np.eye(size)[None]
            found = np.einsum("nk,nkrt->nrt", posterior[problem], cells)
            logs = personal.logs + turned(shared.logs, follows)
            scores = charge(any_cost, skill[:, None]) + np.einsum("krt,jrt->jk", any_cells, logs)
            plain = np.tensordot(softmax(scores, axis=1), any_cells, 1) / np.exp(logs)
            plain *= by_person.sum(axis=1)[:, None, None]
            pooled = np.tensordot(in_problem, turned(found, follows[who]), 1)
            usual = turned(plain, follows).sum(axis=0, keepdims=True)
            of_crowd = shared.step(pooled, in_problem @ abs(follows[who]), usual, wrong)
            plain *= np.exp(turned(shared.logs, follows))
            of_person = personal.step(found, np.ones(len(n)), plain, turned(wrong, np.sign(skill)))
            habit += (of_person + turned(of_crowd[problem], follows[who]) - habit) / 2

        # Step 6: one step for the blend.
        theirs = np.einsum("nk,nkc->nc", posterior[problem], made[(skill[who] < 0).astype(int), n])
        blend = blend_step(blend, abs(skill[who]), theirs, any_made[0])

    positions = np.einsum("ik,kxt->itx", posterior, any_cells)
    return Twin(positions, beliefs, blend, personal.variance)
