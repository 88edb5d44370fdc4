"""Slips: what a ballot pays for straying from the truth, and the normalisers that go with that.

A ballot has the probability exp(-skill * cost) / Z. It pays for its M misplaced items and its K
reversed pairs, judged by the true order of the items that it ranks. With ties, places are not
defined, so for m items M is replaced by 4 K / m, which is its average on a ballot made at random.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.orders import constants
from lacpaper.methods.lac_plus.skill import GRID
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import kernel

LEVELS = np.append(0, np.geomspace(0.01, GRID[-1], 100))
"""The sizes of skill at which smooth functions of it are tabulated."""
_PER_BLEND = np.array([constants.MISPLACED_PRICE, -constants.REVERSED_PRICE])


class Spending(NamedTuple):
    """Strict ballots, summed in n groups, each of one annotator and one length."""

    lengths: Ints
    """(n,)"""
    skills: Floats
    """(n,) without their signs."""
    ballots: Floats
    """(n,)"""
    slips: Floats
    """(n, 2) expected items misplaced and pairs reversed, in the annotator's own direction."""

    @classmethod
    def join(cls, parts: Iterable["Spending"]) -> "Spending":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Slips:
    """The prices, for lists of up to `longest` items."""

    longest: int
    blend: float = constants.BLEND
    precision: float = constants.BLEND_SPREAD**-2
    """Of the blend."""

    @cached_property
    def prices(self) -> Floats:
        """Of a misplaced item and of a reversed pair."""
        return np.array([0, constants.REVERSED_PRICE]) + self.blend * _PER_BLEND

    @cached_property
    def prices_by_kind(self) -> Floats:
        """(longest + 1, 2) row 0 is for strict ballots, and row m for m items judged by pairs."""
        by_pair = self.prices[1] + 4 * self.prices[0] / np.arange(1, self.longest + 1)
        return np.vstack([self.prices, np.column_stack([np.zeros(self.longest), by_pair])])

    @cached_property
    def log_z(self) -> Floats:
        """(longest + 1, G) of a strict ballot of each length, at each skill of the grid."""
        return log_z(self.longest, np.outer(abs(GRID), self.prices))

    def log_z_of(self, shapes: Ints) -> Floats:
        """(S, G) for ballots whose groups of equals have the (S, R) sizes.

        With ties, Z is the Gaussian multinomial coefficient of those sizes.
        """
        found = self.log_z[shapes.sum(axis=1)]
        if shapes.max() > 1:
            tied = shapes.max(axis=1) > 1
            sizes, lengths = shapes[tied], shapes[tied].sum(axis=1)
            rates = self.prices_by_kind[:, 1, None, None] * abs(GRID)
            sums = np.exp(-np.arange(self.longest)[:, None] * rates).cumsum(axis=1)
            factorials = np.pad(np.log(sums).cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
            found[tied] = factorials[lengths, lengths] - factorials[lengths[:, None], sizes].sum(1)
        return found

    def ability(self, size: int, skills: Floats) -> Floats:
        """The expected Kendall's tau of a strict ballot with the truth, at each skill."""
        return np.sign(skills) * np.interp(abs(skills), LEVELS, self._taus[size])

    def skill(self, size: int, abilities: Floats) -> Floats:
        """The skill that has each ability."""
        return np.sign(abilities) * np.interp(abs(abilities), self._taus[size], LEVELS)

    def refitted(self, spending: Spending, prior: "Slips") -> "Slips":
        """One step of Fisher scoring for the blend.

        Raising both prices is the same as raising everybody's skill, which is fitted elsewhere. So
        the step is taken along with the best change of scale, and that change is dropped.
        """
        lengths, skills, ballots, slips = spending
        level = np.interp(skills, LEVELS, np.arange(len(LEVELS)))
        below = np.minimum(level.astype(int), len(LEVELS) - 2)
        low, high = self._moments[:, lengths, below], self._moments[:, lengths, below + 1]
        moments = low + (level - below) * (high - low)
        slope = moments[:2] @ (skills * ballots) - skills @ slips
        information = (moments[2:] @ (skills**2 * ballots))[[[0, 1], [1, 2]]]
        along = information @ self.prices
        direction = _PER_BLEND - self.prices * (along @ _PER_BLEND) / (along @ self.prices + 1e-12)
        precision = prior.precision + max(direction @ information @ direction, 0)
        step = (direction @ slope + prior.precision * (prior.blend - self.blend)) / precision
        return Slips(self.longest, float(np.clip(self.blend + step, 0, 1)), float(precision))

    @cached_property
    def _taus(self) -> Floats:
        """(longest + 1, levels), for two items or more."""
        flipped = self._moments[1]
        return np.maximum.accumulate(1 - flipped / np.maximum(flipped[:, :1], 1e-300), axis=1)

    @cached_property
    def _moments(self) -> Floats:
        """(5, longest + 1, levels) E M, E K, Var M, Cov(M, K) and Var K: derivatives of log Z."""
        step = constants.DIFFERENCE
        nudges = step * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, -1]])
        rates = nudges[:, None] + np.outer(LEVELS, self.prices)
        found = log_z(self.longest, rates.reshape(-1, 2)).reshape(-1, len(nudges), len(LEVELS))
        found = found.transpose(1, 0, 2)
        means = (found[2::2] - found[1::2]) / (2 * step)
        of_m, of_k, of_sum = (found[2::2] + found[1::2] - 2 * found[0]) / step**2
        return np.array([means[0], means[1], of_m, (of_sum - of_m - of_k) / 2, of_k])


def log_z(longest: int, rates: Floats) -> Floats:
    """(longest + 1, n) log of the sum of exp(-rates . (M, K)) over the rankings of each length."""
    totals = np.ones((longest + 1, len(rates)))
    _sum_paths(np.exp(-rates), totals)
    return np.log(totals)


@kernel
def _sum_paths(factors: Floats, totals: Floats) -> None:
    """Sum over rankings in O(R^2), for all lengths at once (Elizalde, arXiv:1703.08742).

    Read a ranking place by place, and let the height be the number of items so far that belong
    further down. Both costs can be charged to the steps of that path, so Z is a sum over the paths
    from height 0 back to 0.
    """
    heights = (len(totals) - 1) // 2 + 1
    level, down, paths = np.empty(heights), np.empty(heights), np.empty(heights + 1)
    for n in range(len(factors)):
        misplaced, flipped = factors[n, 0], factors[n, 1]
        power, choices = 1.0, 0.0
        for height in range(heights):
            level[height] = power * (power + 2 * misplaced * choices)
            choices += power
            down[height] = (misplaced * choices * power) ** 2 * flipped
            power *= flipped
        paths.fill(0.0)
        paths[0] = 1.0
        for length in range(1, len(totals)):
            below = 0.0
            for height in range(heights):
                here = paths[height]
                paths[height] = below + here * level[height] + paths[height + 1] * down[height]
                below = here
            totals[length, n] = paths[0]
