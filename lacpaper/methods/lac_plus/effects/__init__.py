"""Random effects, found from what a fitted model leaves unexplained.

Each observation gives the `slope` of its log likelihood in its group's effect, at 0, and the
`bend`, which is minus the second derivative. If effects are Normal with variance v, the slopes of
two observations of one group have the covariance v * bend * bend'. So v is estimated by regression
on those products. An effect is then one Newton step: v * sum(slope) / (1 + v * sum(bend)).
"""

from typing import NamedTuple

import numpy as np

from lacpaper.core.codes import number_keys
from lacpaper.methods.lac_plus.effects import constants
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import sums


class Effects(NamedTuple):
    """The posterior of each group's effect."""

    keys: Ints
    """Ascending."""
    values: Floats
    doubts: Floats
    """The posterior variances."""
    variance: float

    def of(self, keys: Ints) -> Floats:
        """(2, Q) means and variances. A group that was never seen has the prior's."""
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        found = self.values[places], self.doubts[places]
        return np.where(self.keys[places] == keys, found, [[0.0], [self.variance]])


def fit_effects(keys: Ints, slope: Floats, bend: Floats) -> tuple[Effects, Floats]:
    """The effects, and the slopes that are left once the rest of each group is allowed for."""
    groups, distinct = number_keys(keys)
    slopes, bends = sums(groups, slope), sums(groups, bend)
    # Leaving out each observation's own square leaves out its noise.
    products, expected = slopes**2 - sums(groups, slope**2), bends**2 - sums(groups, bend**2)
    variance = 0.0
    for _ in range(constants.REWEIGHTINGS):
        weights = 1 / (1 + variance * bends) ** 2
        variance = max(weights @ products, 0) / (
            weights @ expected + 2 / constants.VARIANCE_DOUBT**2
        )
    others = variance * (slopes[groups] - slope) / (1 + variance * (bends[groups] - bend))
    doubts = variance / (1 + variance * bends)
    return Effects(distinct, doubts * slopes, doubts, float(variance)), slope - bend * others


def centred(groups: Ints, slope: Floats, bend: Floats) -> Floats:
    """The slopes, less what each group has in common."""
    return slope - bend * (sums(groups, slope) / np.maximum(sums(groups, bend), 1e-9))[groups]
