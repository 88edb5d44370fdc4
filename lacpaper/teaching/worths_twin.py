"""LAC+'s worths story in plain NumPy: slow, short, and the same answer.

It covers ballots without ties, complete or not, on items that do not recur.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, softmax
from scipy.stats import norm

from lacpaper.methods.lac_plus import constants as shared
from lacpaper.methods.lac_plus.skill import GRID, GUESSING
from lacpaper.methods.lac_plus.worths import constants
from lacpaper.numerics.arrays import Floats

Ballot = tuple[int, list[int]]
"""An annotator, and the numbers of some entries (items in problems), best first."""


class Twin(NamedTuple):
    """What the fit found."""

    mean: Floats
    variance: Floats
    beliefs: Floats
    spread: float
    lapse: float
    score: float


def order_chance(mean: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """For each row of independent Normals, log P(descending), its slope and minus its curvature.

    The gaps between neighbours must all be positive. Each of those conditions is replaced by a
    Gaussian site, and the sites are refitted in turn.
    """
    to_gaps = -np.diff(np.eye(mean.shape[1]), axis=0)
    gap, prior = mean @ to_gaps.T, to_gaps * variance[:, None] @ to_gaps.T
    inverse, (precision, pull) = np.linalg.inv(prior), np.zeros((2, *gap.shape))
    natural = np.einsum("gkl,gl->gk", inverse, gap)
    for sweep in range(9):
        covariance = np.linalg.inv(inverse + precision[:, None] * np.eye(gap.shape[1]))
        centre = np.einsum("gkl,gl->gk", covariance, natural + pull)
        own = np.einsum("gkk->gk", covariance)
        doubt = 1 / (1 / own - precision)
        cavity = doubt * (centre / own - pull)
        t = cavity / np.sqrt(doubt)
        ratio = np.exp(norm.logpdf(t) - log_ndtr(t))
        if sweep < 8:
            narrowed = doubt * (1 - ratio * (ratio + t))
            precision = 1 / narrowed - 1 / doubt
            pull = (cavity + ratio * np.sqrt(doubt)) / narrowed - cavity / doubt
    sites = log_ndtr(t) - (centre**2 / own - t**2 + np.log(own / doubt)) / 2
    whole = ((natural + pull) * centre - natural * gap).sum(axis=1)
    whole += np.linalg.slogdet(covariance @ inverse)[1]
    slope = np.einsum("gkl,gl->gk", inverse, centre - gap) @ to_gaps
    bend = np.einsum("kx,gkl,lx->gx", to_gaps, inverse - inverse @ covariance @ inverse, to_gaps)
    return sites.sum(axis=1) + whole / 2, slope, bend


def crowd_of(counts: Floats) -> Floats:
    """The distribution of skill, from the expected number of people at each point of the grid."""
    imagined, sides = shared.IMAGINED_ANNOTATORS, np.array([GRID < 0, GRID == 0, GRID > 0])
    rare = [shared.BACKWARDS_SHARE, shared.GUESSING_SHARE]
    shares = sides @ counts + imagined * np.array([*rare, 1 - sum(rare)])
    skilled, size = counts * (GRID != 0), np.log(abs(GRID) + (GRID == 0))
    centre = skilled @ size / (skilled.sum() + imagined)
    squares = skilled @ (size - centre) ** 2 + imagined * shared.SKILL_SPREAD**2
    bell = sides * norm.pdf(size, centre, np.sqrt(squares / (skilled.sum() + imagined)))
    return shares / shares.sum() @ (bell / bell.sum(axis=1, keepdims=True))


def fit_worths(ballots: list[Ballot], sizes: Floats, sweeps: int = 40) -> Twin:
    """Fit the story. `sizes` has, for each entry, the number of items in its problem."""
    who, named = np.array([j for j, _ in ballots]), np.concatenate([x for _, x in ballots])
    sites = [np.zeros((2, len(entries))) for _, entries in ballots]  # Precision, and pull.
    spread, lapse, crowd = constants.WORTH_VARIANCE, constants.LAPSE_CHANCE, crowd_of(0 * GRID)
    for _ in range(sweeps):
        # Step 1: the posterior is the prior times every site.
        inside, pull = (np.bincount(named, row, len(sizes)) for row in np.hstack(sites))
        variance = 1 / (1 / spread + inside)
        mean: Floats = variance * pull

        # Step 2: take each ballot's site out, and find the ballot's chance at each skill.
        cavities, lanes = [], []
        for (_, entries), (precision, own_pull) in zip(ballots, sites, strict=True):
            doubt = 1 / (1 / variance[entries] - precision)
            centre = doubt * (pull[entries] - own_pull)
            cavities.append((centre, doubt))
            lanes.append(order_chance(np.outer(GRID, centre), 1 + np.outer(GRID**2, doubt)))
        chances = np.exp([log_chance for log_chance, _, _ in lanes])
        either = (1 - lapse) * chances + lapse * chances[:, [GUESSING]]

        # Step 3: Bayes' rule for each annotator's skill.
        evidence = np.zeros((who.max() + 1, len(GRID)))
        np.add.at(evidence, who, np.log(either))
        beliefs = softmax(evidence + np.log(crowd), axis=1)
        meant = beliefs[who] * (1 - lapse) * chances / either

        # Step 4: the new site matches the slope and curvature, averaged over skill.
        for n, ((centre, doubt), (_, slope, bend)) in enumerate(zip(cavities, lanes, strict=True)):
            force = (meant[n] * GRID) @ slope
            curve = (meant[n] * GRID**2) @ (bend - slope**2) + force**2
            curve /= 1 - 1 / sizes[ballots[n][1]]
            precision = np.minimum(curve / (1 - curve * doubt), meant[n] @ GRID**2)
            matched = [precision, precision * centre + force * (1 + precision * doubt)]
            sites[n] += constants.DAMPING * (matched - sites[n])

        # Step 5: refit the priors (empirical Bayes).
        crowd = crowd_of(beliefs.sum(axis=0))
        imagined = constants.IMAGINED_BALLOTS
        lapses = len(ballots) - meant.sum() + imagined * constants.LAPSE_CHANCE
        lapse = lapses / (len(ballots) + imagined)
        checked, imagined = np.bincount(named) > 1, constants.IMAGINED_DRAWS
        determined = checked @ ((1 - variance / spread) * (1 - 1 / sizes))
        default = 2 / (1 / constants.WORTH_VARIANCE + 1 / spread)
        squares = float(checked @ mean**2) + imagined * default
        spread = squares / (float(determined) + imagined)

    score = -np.log((beliefs[who] / either).sum(axis=1)).sum()
    return Twin(mean, variance, beliefs, spread, lapse, score)
