"""What it says about two items of a long list that they were compared at all.

In a ladder or an arena only near rivals meet. A prior in which worths are independent would see
only small gaps, conclude that all worths are close, and fold the ladder up. So the prior is a
conditional autoregression (Besag, 1974): a worth is Normal about `closeness` times the mean worth
of the items that it met. Unless the worths of items that met then correlate by more than chance,
the closeness drops to zero, which is the independent prior again. Its pull between items acts as
one more site on each ballot.
"""

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.methods.lac_plus.worths import constants
from lacpaper.methods.lac_plus.worths.levels import Levels
from lacpaper.methods.lac_plus.worths.nodes import refitted
from lacpaper.methods.lac_plus.worths.sites import Sites
from lacpaper.methods.lac_plus.worths.springs import Springs
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.ragged import sums


class Meetings:
    """The prior's precision is ((1 - closeness) I + closeness L) / variance, for the Laplacian L
    of who met whom, scaled so that its diagonal is about 1."""

    def __init__(self, data: Ballots, levels: Levels) -> None:
        self.data, self.entries, self._views = data, levels.entries, levels.views
        self.marks = levels.votes._replace(counts=np.ones(len(data.counts)))
        self.closeness, self.variance = 0.0, self.entries.variance
        lengths, ballots = np.maximum(data.lengths, 1), data.mark_ballots
        met = np.bincount(data.mark_entries, lengths[ballots] > 1)
        busy = np.bincount(ballots, met[data.mark_entries], len(lengths))
        self._unit: Floats = lengths**2 / np.maximum(busy * (lengths - 1), 1) * (lengths > 1)
        """(N,) the stiffness of each ballot's part of L."""
        # The errors of two items that met go together, the more so the fewer meetings they have.
        meetings = max(met.sum() / 2, 1)
        self._by_chance = (met > 0).sum() / meetings + constants.CLOSENESS_ERRORS / meetings**0.5
        if self._by_chance < 1:
            self.closeness = constants.CLOSENESS
            self.entries.set_variance(self.variance / (1 - self.closeness))

    @staticmethod
    def matter(data: Ballots, levels: Levels) -> bool:
        """Whether ballots cover a small part of their lists, of which nothing else is known."""
        return levels.items is None and bool(
            2 * data.lengths.sum() <= data.sizes[data.problems].sum()
        )

    @property
    def springs(self) -> Springs:
        return Springs(self._unit * self.closeness / self.variance, np.ones(len(self.marks.leaves)))

    @property
    def sites(self) -> Sites:
        data, strength = self.data, self.springs.strength
        share = (1 - 1 / np.maximum(data.lengths, 1)) * self.marks.contrasts
        precision, stiffness = (np.repeat(x, data.lengths) for x in (strength * share, strength))
        return Sites(precision, stiffness, np.zeros(len(stiffness)), *np.zeros((2, 0)))

    def learn(self) -> None:
        """Refit the variance, and give up the closeness unless the worths bear it out."""
        data, entries = self.data, self.entries
        worths = entries.mean[data.mark_entries]
        totals, squares = (
            np.bincount(data.mark_ballots, x, len(self._unit)) for x in (worths, worths**2)
        )
        rough = self._unit @ (squares - totals**2 / np.maximum(data.lengths, 1))
        whole = self._unit @ (squares * (1 - 1 / np.maximum(data.lengths, 1)))
        prior = (1 - self.closeness) * entries.mean @ entries.mean + self.closeness * rough
        # The pull between items acts on the same leaves as the votes, views or not.
        held = entries.inside
        if self._views is not None:
            held = sums(self._views.parents, self._views.inside, len(held))
        determined = entries.telling @ (1 - 1 / np.maximum(self.variance * held, 1))
        self.variance = refitted(self.variance, entries.usual_variance, float(prior), determined)
        if whole - rough <= self._by_chance * whole:
            self.closeness = 0.0
        entries.set_variance(self.variance / (1 - self.closeness))
