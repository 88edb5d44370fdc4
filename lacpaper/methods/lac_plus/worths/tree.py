"""The prior over worths, and their Gaussian posterior.

Worths form a tree. An item has a worth over all problems, each problem that holds it adds a Normal
deviation, and each annotator adds their own view of it there. A level that the votes cannot tell
from its neighbour is left out: items if none recurs, and views if nobody judges an entry twice.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lacpaper.methods.lac_plus.worths import constants
from lacpaper.methods.lac_plus.worths.sites import Leaves
from lacpaper.numerics.arrays import Floats, Ints

Forces = Callable[[Floats, float], Floats]
"""`sites.add_forces`, summed over all the sites."""


@dataclass(eq=False)
class Level:
    """The nodes of one level. Each is its parent plus a Normal deviation."""

    parents: Ints | None
    usual_variance: float
    telling: Floats
    """Each node's share of a degree of freedom; 0 if one ballot is all that is known of it."""
    free: Floats | float = 1.0
    """Each node's multiple of the level's variance; 0 for a node that equals its parent."""
    variance: float = field(init=False)
    inside: Floats = field(init=False)
    """The precision from the marks below each node."""
    outside: Floats = field(init=False)
    """The variance that the node would have without those marks."""
    force: Floats = field(init=False)
    """The sum of those marks' forces, at the posterior mean."""
    mean: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.variance = self.usual_variance
        self.inside, self.force, self.mean = np.zeros((3, len(self.telling)))

    @property
    def posterior_variance(self) -> Floats:
        return self.outside / (1 + self.outside * self.inside)

    def deviations(self) -> tuple[Floats, Floats]:
        """The square of each node's mean deviation, and the degrees of freedom behind it."""
        variance = self.variance * self.free
        squares = (self.force * variance) ** 2 * (self.telling > 0)
        return squares, self.telling * variance * self.inside / (1 + self.outside * self.inside)

    def learn(
        self, squares: Floats, freedom: Floats, imagined: float = constants.IMAGINED_DRAWS
    ) -> None:
        """Refit the variance by MacKay's update: squares over degrees of freedom."""
        total = squares.sum() + imagined * self.usual_variance
        self.variance = float(total / (freedom.sum() + imagined))


class Tree:
    """The levels from the root down. Ballots speak of the last."""

    def __init__(self, levels: list[Level]) -> None:
        self.levels = levels
        self._signed: Floats = levels[-1].inside
        self._spread(self._signed)

    @property
    def leaves(self) -> Leaves:
        return Leaves(self.levels[-1].mean, self._signed, 1 / self.levels[-1].outside)

    def update(self, precisions: Floats, forces: Forces, reduction: float) -> None:
        """Find the posterior, from the sites' precisions and forces at the leaves."""
        self._signed = precisions
        self._spread(np.maximum(precisions, 0))
        balance = self._balance(forces, reduction)
        for level, force in zip(self.levels, self._summed(balance, passed=False), strict=True):
            level.force = force
        above: Floats = np.zeros(0)
        for level in self.levels:
            level.mean = level.variance * level.free * level.force
            if level.parents is not None:
                level.mean += above[level.parents]
            above = level.mean

    def _spread(self, precisions: Floats) -> None:
        """Pass precisions up the tree, and variances back down."""
        self._gains: list[Floats] = []
        for depth in reversed(range(len(self.levels))):
            level = self.levels[depth]
            level.inside = precisions
            self._gains.insert(0, 1 / (1 + level.variance * level.free * precisions))
            if level.parents is not None:
                precisions = self._gather(depth, precisions * self._gains[0])
        for depth, level in enumerate(self.levels):
            level.outside = np.broadcast_to(level.variance * level.free, level.inside.shape)
            if level.parents is not None:
                parent = self.levels[depth - 1]
                siblings = parent.inside[level.parents] - level.inside * self._gains[depth]
                level.outside = level.outside + 1 / (1 / parent.outside[level.parents] + siblings)

    def _balance(self, forces: Forces, reduction: float) -> Floats:
        """The leaves' forces at the means that balance the prior, by conjugate gradients.

        The preconditioner treats each mark as a separate measurement of its leaf. That is nearly
        exact for complete rankings, and takes more steps when only near rivals meet.
        """
        inside, start = self.levels[-1].inside, self.levels[-1].mean
        measured = inside * start + forces(start, 1.0)
        mean = self._solve(measured)
        balance = measured - inside * mean
        residual = forces(mean, 1.0) - balance
        enough = reduction * ((mean - start) ** 2 @ inside) + 1e-18
        direction, prior_pull, previous = np.zeros_like(mean), np.zeros_like(mean), np.inf
        for _ in range(constants.SOLVER_STEPS):
            guess = self._solve(residual)
            size = float(residual @ guess)
            if size <= enough:
                break
            direction = guess + size / previous * direction
            prior_pull = residual - inside * guess + size / previous * prior_pull
            resistance = prior_pull - forces(direction, 0.0)
            step, previous = size / (direction @ resistance), size
            balance += step * prior_pull
            residual -= step * resistance
        return balance

    def _solve(self, measured: Floats) -> Floats:
        """The leaves' means, if each were measured with its `inside` precision."""
        mean = np.zeros(0)
        sums = self._summed(measured, passed=True)
        for level, gain, total in zip(self.levels, self._gains, sums, strict=True):
            above = 0 if level.parents is None else mean[level.parents]
            mean = gain * (above + level.variance * level.free * total)
        return mean

    def _summed(self, values: Floats, passed: bool) -> list[Floats]:
        """Sums of the leaves' values at each level; if `passed`, only what each node passes on."""
        sums = [values]
        for depth in range(len(self.levels) - 1, 0, -1):
            sums.insert(0, self._gather(depth, sums[0] * self._gains[depth] if passed else sums[0]))
        return sums

    def _gather(self, depth: int, values: Floats) -> Floats:
        parents = self.levels[depth].parents
        assert parents is not None
        return np.bincount(parents, values, len(self.levels[depth - 1].telling)).astype(
            float, copy=False
        )
