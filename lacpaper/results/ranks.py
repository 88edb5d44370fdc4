"""The range of ranks that each item could hold.

Whole boards are drawn from the posterior of the strengths, and an item's range is the middle 95 %
of its ranks on them.
"""

import numpy as np
from scipy.optimize import brentq

from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import offsets_of, rows_by_length

ONE_IN = 40
"""The true rank is better than the range one time in so many, and as often worse."""
MOST_LEFT_OUT, MOST_CELLS = 25, 2_000_000
"""Up to this many draws are left out at each end, and fewer where the items are very many."""


def shrunk(strengths: Floats, variances: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Posterior means and variances, under the Normal prior that explains the strengths' spread.

    Without it, equal items would keep the order that luck gave them. The prior's variance is Paule
    and Mandel's (1982) estimate.
    """
    variances, freedom = variances.clip(1e-12), len(groups) - groups.max() - 1

    def surplus(prior: float) -> float:
        return float(np.sum(strengths**2 / (prior + variances)) - freedom)

    least = 1e-6 * float(np.median(variances))
    prior = brentq(surplus, least, strengths @ strengths / freedom) if surplus(least) > 0 else least
    kept = prior / (prior + variances)
    return kept * strengths, kept * variances


def rank_ranges(means: Floats, variances: Floats, groups: Ints) -> Ints:
    """(2, n) the best and the worst rank within the group, for independent Normal strengths."""
    left_out = int(np.clip(MOST_CELLS // (ONE_IN * len(means)), 1, MOST_LEFT_OUT))
    n_draws, rng = ONE_IN * left_out - 1, np.random.default_rng(0)
    # Draws are dealt out by strength, so that the items' names play no part.
    order, ranges = np.lexsort((means.round(9), groups)), np.empty((2, len(means)), np.int64)
    for _, cells in rows_by_length(offsets_of(np.bincount(groups))):
        members = order[cells]
        noise = rng.standard_normal((n_draws, *members.shape))
        best_first = np.argsort(-means[members] - np.sqrt(variances[members]) * noise)
        ranks = np.empty(noise.shape, np.int32)
        np.put_along_axis(ranks, best_first, np.arange(1, cells.shape[1] + 1), axis=-1)
        ranges[:, members] = np.sort(ranks, axis=0)[[left_out - 1, -left_out]]
    return ranges
