"""Camps and blocks of identical ballots in a poll, where each person has cast one ballot."""

import numpy as np
from scipy.special import ndtri

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import Block
from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.beliefs import mark_scores
from lacpaper.methods.lac_plus.dependence.camps import (
    alike_in_cohesion,
    camps_of,
    opinion_correlation,
)
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.links import at_most
from lacpaper.methods.lac_plus.dependence.poll import pair_votes, people_of
from lacpaper.methods.lac_plus.dependence.voices import tau
from lacpaper.numerics.arrays import Floats


def find_factions(data: Ballots) -> list[Group]:
    """For each question, its two camps, or else a block of identical ballots, or nothing."""
    people, marks = people_of(data), mark_scores(data)
    groups, first = [], 0
    for block in data.blocks:
        for question in block.parts(1):
            rows = len(question.annotators)
            own = slice(data.offsets[first], data.offsets[first + rows])
            scores = np.zeros((rows, block.size))
            scores[data.mark_ballots[own] - first, data.slots[own]] = marks[own]
            first += rows
            if block.size > 2:
                groups += _camps(question, scores, people) or _block(question, scores, people)
    return groups


def _block(question: Block, scores: Floats, people: Floats) -> list[Group]:
    """The commonest full order, if it is against the rest and too few ballots lie one swap away.

    People who share an opinion also make slips. In Mallows' model each of the R - 1 orders that
    are one swap away is cast phi times as often, and the other ballots tell phi.
    """
    heads, complete = people[question.annotators], question.complete
    if not complete.any():
        return []
    orders, which = np.unique(question.positions[complete], axis=0, return_inverse=True)
    cast = np.bincount(which.ravel(), heads[complete])
    inside = (question.positions == orders[cast.argmax()]).all(axis=1)
    if cast.max() < constants.CAMP_SHARE * heads.sum() or inside.all():
        return []
    votes, others = pair_votes(question.positions), heads * ~inside
    theirs = votes[inside.argmax()]
    if (theirs * np.sign((others @ votes).round(9))).mean() >= constants.CAMP_CORRELATION:
        return []
    near = heads[complete & ((votes != theirs).sum(axis=1) == 1)].sum()
    by_the_rest = np.argsort(-(others @ scores).round(9), kind="stable")
    steps = np.diff(question.positions[complete][:, by_the_rest], axis=1)
    swapped, kept = (others[complete] @ (sign * steps > 0).sum(axis=1) for sign in (-1, 1))
    if not kept:
        return []
    odds = (question.size - 1) * min(swapped / kept, 1)
    # The test looks only at the block and its neighbours, so their popularity plays no part.
    if at_most(near, near + cast.max(), odds / (1 + odds)) >= constants.FALSE_ALARM:
        return []
    return [Group(kind="block", members=question.annotators[inside], agreement=1.0)]


def _camps(question: Block, scores: Floats, people: Floats) -> list[Group]:
    """The two sides of the first principal component, if random ballots spread less."""
    lengths = np.linalg.norm(scores, axis=1)
    heads = people[question.annotators] * (lengths > 0)
    if (voters := heads.sum()) < constants.POLL_VOTERS:
        return []
    points = scores / np.maximum(lengths, 1e-12)[:, None]
    points -= heads @ points / voters
    variances, axes = np.linalg.eigh((points.T * heads) @ points / voters)
    # Random ballots vary alike in R - 1 directions. In a sample the widest has Marchenko and
    # Pastur's edge as its variance, give or take the error of any variance.
    freedom = question.size - 1
    edge = (1 + np.sqrt(freedom / voters)) ** 2
    if freedom * variances[-1] <= edge - ndtri(constants.FALSE_ALARM) * np.sqrt(2 / voters):
        return []
    along = points @ axes[:, -1]
    sides = np.array([along > 1e-9, along < -1e-9]) * heads
    votes = pair_votes(question.positions)
    net, said = sides @ votes, sides @ abs(votes)
    own = np.diag(said.sum(axis=1))
    agreement = tau(net @ net.T - own, said @ said.T - own)
    large = sides.sum(axis=1).min() >= constants.CAMP_SHARE * voters
    apart = opinion_correlation(agreement[0, 1], *agreement.diagonal()) < constants.CAMP_CORRELATION
    if not (large and apart and alike_in_cohesion(agreement)):
        return []
    everyone = np.full(len(people), -1)
    everyone[question.annotators] = np.where(sides.any(axis=0), sides.argmax(axis=0), -1)
    return camps_of(everyone, agreement, people)
