"""Answer as the votes do, and be as sure as a fresh sample of voters would bear out.

A pair's *margin* M is the votes for one item less those for the other. The answer ranks items by
the pairs that they win (Copeland), and then by the sum of their margins (Borda), so it is the
majority's order wherever there is one.

By the central limit theorem M is normal around the population's margin, with a variance V that the
ballots tell. The population's margin has the prior N(0, M^2), since a race that looks close is
likely to be close. With k = M^2 / (M^2 + V), a fresh sample's margin is then N(k M, (1 + k) V). The
margins of different pairs keep the correlations that they have over the voters.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import UNRANKED, Block
from lacpaper.core.fit import Fit
from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.beliefs import (
    Beliefs,
    position_shares,
    with_beliefs,
    with_crowd_prediction,
)
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.orders import Orders, by_score
from lacpaper.numerics.ragged import offsets_of, sums


class Count(NamedTuple):
    """One block's answer: as in `Beliefs`, and (I, R, R) the share of the votes on each pair."""

    orders: Orders
    confidence: Floats
    pairs: Floats
    positions: Floats
    shares: Floats


def can_count(data: Ballots) -> bool:
    """Whether the lists are short and the ballots cover most pairs, so that margins can decide."""
    if data.sizes.max() > constants.POLL_ITEMS:
        return False
    sizes, weights = data.sizes[data.problems], data.counts * (data.lengths > 1)
    return bool(2 * weights @ (data.lengths * (data.lengths - 1)) > weights @ (sizes * (sizes - 1)))


def is_poll(data: Ballots) -> bool:
    """Whether many people cast one ballot each on a few questions."""
    if len(data.problems) > data.n_annotators or np.bincount(data.annotators).max() > 1:
        return False
    voters = _voters(data)
    return voters.min() >= max(constants.POLL_VOTERS, len(voters)) and can_count(data)


def is_panel(data: Ballots) -> bool:
    """Whether each ballot of a poll holds more choices than its question has voters.

    A short ballot says nothing of skill. But here more is known of each person than of each choice,
    so it is worth weighing them. A ranking of L items is L - 1 choices.
    """
    named = data.lengths if data.unnamed is None else data.lengths - (data.unnamed - 1).clip(0)
    return bool(np.average(named - 1, weights=data.counts) > _voters(data).mean())


def is_survey(data: Ballots) -> bool:
    """Whether a usual question has as many voters as there are questions. What is wanted then is
    the people's opinion, even if each answered several, and not a truth that some know best."""
    return bool(_voters(data).mean() >= len(data.sizes))


def _voters(data: Ballots) -> Floats:
    """(P,) the people who put some of each problem's items in order."""
    said = np.flatnonzero(data.lengths > 1)
    problems, who = data.problems[said], data.annotators[said]
    first = (np.diff(problems, prepend=-1) != 0) | (np.diff(who, prepend=-1) != 0)
    return sums(problems, people_of(data)[who] * first, len(data.sizes))


def people_of(data: Ballots) -> Floats:
    """(J,) how many people each annotator stands for."""
    if data.anonymous:
        return np.bincount(data.annotators, data.counts, data.n_annotators).astype(float)
    return np.ones(data.n_annotators)


def as_the_votes_do(data: Ballots, fit: Fit) -> Fit:
    """The fit, with the majority's answer and its chances in a fresh sample."""
    margins = int((data.sizes * (data.sizes - 1) // 2).sum())
    draws = int(np.clip(constants.DRAWN_MARGINS // max(margins, 1), *constants.DRAWS))
    counts = [count_block(data, block, draws) for block in data.blocks]
    beliefs = [Beliefs(c.orders, c.confidence, c.pairs.copy, c.positions.copy) for c in counts]
    fit = with_beliefs(data, fit, beliefs)
    return with_crowd_prediction(data, fit, lambda: [count.shares for count in counts])


def pair_votes(positions: Ints) -> Floats:
    """From (N, R) positions, (N, R (R - 1) / 2): 1, -1, or 0 for a pair that is tied or unseen."""
    first, second = (positions[:, slots] for slots in np.triu_indices(positions.shape[1], 1))
    return np.sign(second - first) * ((first != UNRANKED) & (second != UNRANKED)).astype(float)


def count_block(data: Ballots, block: Block, draws: int) -> Count:
    """Count the votes on one of `data.blocks`, and draw so many fresh samples."""
    n_pairs = block.size * (block.size - 1) // 2
    half = np.random.default_rng(data.seed).standard_normal((draws // 2, n_pairs))
    luck = np.concatenate([half, -half])
    cells = max(n_pairs, 1) * max(draws, n_pairs, int(block.n_rows.max()))
    people = people_of(data)
    parts = [_count(part, people, luck) for part in block.parts(max(1, 2**20 // cells))]
    orders, *tables = zip(*parts, strict=True)
    return Count(Orders.join(orders), *map(np.concatenate, tables))


def _count(block: Block, people: Floats, luck: Floats) -> Count:
    votes = pair_votes(block.positions) * block.counts[:, None]
    margins, covariance = _margins(block, votes, people)
    variances = covariance.diagonal(axis1=1, axis2=2)
    real = margins**2 / (margins**2 + variances)
    spread = np.sqrt(1 + real)[:, :, None] * np.linalg.cholesky(covariance)
    fresh = (real * margins)[:, None] + luck @ spread.transpose(0, 2, 1)
    orders = by_score(_scores(margins, block.size))
    drawn = np.argsort(-_scores(fresh, block.size), axis=2, kind="stable")
    chances = ndtr(real * margins / np.sqrt((1 + real) * variances))
    shares = (1 + margins / (block.total(abs(votes)) + constants.IMAGINED_VOTERS)) / 2
    return Count(
        orders,
        (drawn == orders.slots[:, None]).all(axis=2).mean(axis=1),
        _square(chances, block.size),
        position_shares(drawn),
        _square(shares, block.size),
    )


def _margins(block: Block, votes: Floats, people: Floats) -> tuple[Floats, Floats]:
    """(I, p) margins and their (I, p, p) covariance. It is people who are sampled, not ballots."""
    another = (np.diff(block.owners) != 0) | (np.diff(block.annotators) != 0)
    firsts = np.flatnonzero(np.append(True, another))
    owners, heads = block.owners[firsts], people[block.annotators[firsts]]
    weights = np.add.reduceat(block.counts * (block.lengths > 1), firsts)
    margins, total = block.total(votes), np.bincount(owners, weights).clip(1e-300)
    surprise = (
        np.add.reduceat(votes, firsts) - (margins / total[:, None])[owners] * weights[:, None]
    )

    seats = np.arange(len(owners)) - offsets_of(np.bincount(owners))[owners]
    table = np.zeros((len(block), seats.max() + 1, votes.shape[1]))
    table[owners, seats] = surprise / np.sqrt(heads)[:, None]
    usual = np.where(total > 1e-300, total / np.bincount(owners, heads * (weights > 0)).clip(1), 1)
    imagined = constants.IMAGINED_VOTERS * usual[:, None, None] ** 2 * np.eye(votes.shape[1])
    return margins.round(9), table.transpose(0, 2, 1) @ table + imagined


def _scores(margins: Floats, size: int) -> Floats:
    """(..., R) pairs won less pairs lost, plus a fraction that grows with the sum of margins."""
    first, second = np.triu_indices(size, 1)
    ends = np.eye(size)[first] - np.eye(size)[second]
    scale = 2 * abs(margins).sum(axis=-1, keepdims=True) + 1
    return (np.sign(margins) + margins / scale) @ ends


def _square(chances: Floats, size: int) -> Floats:
    table = np.zeros((len(chances), size, size))
    first, second = np.triu_indices(size, 1)
    table[:, first, second], table[:, second, first] = chances, 1 - chances
    return table
