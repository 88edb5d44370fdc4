"""The posterior covariance of a problem's worths.

While fitting, each worth has a variance of its own and no covariance. But a ballot ties close
neighbours together more firmly than distant items, and the answer's probabilities and the story's
score depend on that. So in the end the ballots' full sites are added up and inverted.
"""

import numpy as np

from lacpaper.methods.lac_plus.worths import constants
from lacpaper.methods.lac_plus.worths.posterior import Posterior
from lacpaper.methods.lac_plus.worths.springs import Springs, add_sites
from lacpaper.numerics.arrays import Floats, Ints


class Covariances:
    """Covariances of the entries, worked out for a few problems at a time."""

    def __init__(self, fitted: Posterior, springs: Springs) -> None:
        self.fitted, self.data, self.springs = fitted, fitted.data, springs
        self.entries, views = fitted.levels.entries, fitted.levels.views
        self.variances = self.entries.posterior_variance
        self.slots = (
            np.arange(len(self.variances)) - self.data.entry_starts[self.data.entry_problems]
        )
        self.reach: Floats = np.ones(len(self.slots))
        self.outside: Floats = 1 / self.entries.outside
        """(E,) the precision that each entry has from all but the votes."""
        if fitted.levels.gold is not None and fitted.gold_sites is not None:
            known = fitted.levels.gold.leaves
            if views is not None:
                known = fitted.levels.view_keys[known] % len(self.outside)
            self.outside[known] += fitted.gold_sites.precision.clip(0)
        if views is not None:
            self.slots, self.reach = self.slots[views.parents], views.gain

    def of(self, problems: Ints) -> Floats:
        """(I, R, R), or on a long list just the (I, 1, R) variances."""
        if self.data.sizes[problems[0]] > constants.LARGEST_COVARIANCE:
            return self.variances[self.data.entries_in(problems)][:, None]
        return np.linalg.inv(self._precisions(problems))

    def _precisions(self, problems: Ints) -> Floats:
        entries, meetings = self.data.entries_in(problems), self.fitted.meetings
        precisions = no_doubt_added(self.sites(self.data.ballot_ranges[problems], entries.shape[1]))
        if meetings and meetings.closeness:
            ranges = self.data.ballot_ranges[problems]
            add_sites(ranges, meetings.marks, meetings.springs, self.slots, self.reach, precisions)
        np.einsum("ixx->ix", precisions)[:] += self.outside[entries]
        return precisions

    def sites(self, ranges: Ints, size: int) -> Floats:
        """(n, R, R) the precisions that each of n ranges of ballots gives to its problem."""
        sums = np.zeros((len(ranges), size, size))
        add_sites(ranges, self.fitted.levels.votes, self.springs, self.slots, self.reach, sums)
        return sums


def no_doubt_added(precisions: Floats) -> Floats:
    """Ballots that add doubt may take back what others gave, but nothing of the prior."""
    # With no negative spring between any two items, there is no negative eigenvalue.
    off_diagonal = ~np.eye(precisions.shape[1], dtype=bool)
    suspect = ((precisions > 0) & off_diagonal).any(axis=(1, 2))
    values, vectors = np.linalg.eigh(precisions[suspect])
    precisions[suspect] = vectors * values.clip(0)[:, None] @ vectors.transpose(0, 2, 1)
    return precisions
