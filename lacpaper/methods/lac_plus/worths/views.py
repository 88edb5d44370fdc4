"""People's own views of items, which all their ballots on an item share.

Somebody who is asked twice errs in two ways: by noise, which is new each time, and by their view,
which is not. A language model may have no noise at all and still be a poor judge. So each person
has a variance of views of their own, drawn about the crowd's from an inverse Gamma distribution.
"""

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.methods.lac_plus.worths import constants
from lacpaper.methods.lac_plus.worths.levels import Levels
from lacpaper.methods.lac_plus.worths.nodes import Level
from lacpaper.methods.lac_plus.worths.sites import Leaves
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import sums


class Views:
    """The last level of the tree, by person."""

    def __init__(self, data: Ballots, levels: Levels, level: Level) -> None:
        self.data, self.level, self._leaves = data, level, levels.votes.leaves
        self._owners = levels.view_keys // len(data.entry_items)
        self.variances: Floats = np.zeros(data.n_annotators)
        """(J,)"""
        self.set_variances(level.variance, level.variance)

    def per_annotator(self) -> Ints:
        """(J,) how many views each has."""
        return np.bincount(self._owners, minlength=len(self.variances))[: len(self.variances)]

    def set_variances(self, crowd: float, personal: Floats | float) -> None:
        self.level.variance, self.variances[:] = crowd, personal
        np.append(self.variances, 0).take(self._owners, out=self.level.spread)  # Gold has none.

    def learn(self, personal: bool) -> None:
        """MacKay's update for the crowd, and if `personal` for each person about the crowd's."""
        level, count, imagined = self.level, len(self.variances), constants.IMAGINED_VIEWS
        squares, freedom = level.deviations(self._owners, count + 1)[:, :count]
        # A person tells of the crowd no more than the crowd tells of them, and an outlier less.
        weights = imagined / (freedom + imagined) * level.variance / self.variances
        few = constants.IMAGINED_CROWD_VIEWS
        crowd = float((weights @ squares + few * level.usual_variance) / (weights @ freedom + few))
        own = (squares + imagined * crowd) / (freedom + imagined)
        self.set_variances(crowd, own if personal else crowd)

    def unseen(self, with_doubt: bool) -> Leaves:
        """What is known of each view without any of its own ballots.

        That is what other people show of the entry, and `with_doubt` the view's own variance.
        """
        level = self.level
        variance = level.outside if with_doubt else level.outside - level.spread
        mean = level.mean - level.outside * level.force
        return Leaves(mean, np.zeros(len(mean)), variance, own=0.0)

    def independence(self, lasting: Floats) -> Floats:
        """(N,) the share of a separate ballot that each counts for: one over its design effect.

        `lasting` is the (J,) share of each person's error that is the same when asked again.
        """
        data = self.data
        asked = sums(self._leaves, data.counts[data.mark_ballots])[self._leaves]
        again = sums(data.mark_ballots, np.maximum(asked - 1, 0), len(data.counts))
        return 1 / (1 + lasting[data.annotators] * again / np.maximum(data.lengths, 1))
