"""The worths story's exact posterior on problems of three items, by importance sampling."""

from itertools import permutations

import numpy as np
from scipy.special import ndtr

from lacpaper.core.ballots import Ballots
from lacpaper.methods.lac_plus.skill import GRID
from lacpaper.methods.lac_plus.worths import WorthsStory
from lacpaper.numerics.arrays import Floats


def weighted_draws(data: Ballots, story: WorthsStory, draws: int = 6000) -> tuple[Floats, Floats]:
    """(3, draws) worths from the fitted prior, and the (N, draws) likelihood of each ballot.

    The ballots must be complete and without ties, and no item may recur.
    """
    params = story.params()
    worths = np.random.default_rng(0).normal(0, params["variances"]["problem"] ** 0.5, (3, draws))
    # Given the middle item's noise the other two are independent, which leaves one integral.
    noise, weights = np.polynomial.hermite_e.hermegauss(12)
    by_order = {}
    for order in permutations(range(3)):
        top, middle, bottom = (np.outer(GRID, worths[x])[..., None] for x in order)
        meant = ndtr(top - middle - noise) * ndtr(middle + noise - bottom) @ weights / weights.sum()
        by_order[order] = (1 - params["lapse"]) * meant + params["lapse"] / 6
    said = zip(np.argsort(data.positions.reshape(-1, 3)).tolist(), story.left_out(), strict=True)
    return worths, np.array([beliefs @ by_order[tuple(order)] for order, beliefs in said])
