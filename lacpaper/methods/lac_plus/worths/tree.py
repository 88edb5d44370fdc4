"""The prior over worths, and their Gaussian posterior.

Worths form a tree. An item has a worth over all problems, each problem that holds it adds a Normal
deviation, and each annotator adds their own view of it there. A level that the votes cannot tell
from its neighbour is left out: items if none recurs, and views if nobody judges an entry twice.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths import constants, nodes
from lacpaper.methods.lac_plus.worths.nodes import Level
from lacpaper.methods.lac_plus.worths.sites import Leaves
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import inner_kernel

Forces = Callable[[Floats, float, Floats], None]
"""`sites.add_forces`, for all the sites."""


class _Work(NamedTuple):
    """The solver's vectors over the leaves. They are kept, as fresh memory is slow."""

    residual: Floats
    """The sites' forces less the prior's."""
    guess: Floats
    direction: Floats
    pull: Floats
    """How much the prior's force grows in that direction."""
    change: Floats
    """How much the residual does."""


class Tree:
    """The levels from the top down. Ballots speak of the last."""

    def __init__(self, levels: list[Level]) -> None:
        self.levels = levels
        zero = Level(np.zeros(1, np.int64), 0.0, np.zeros(1))
        arrays = [level.nodes for level in (zero, *levels)]
        self._links = list(zip(arrays[1:], arrays, strict=False))
        """Each level's nodes, and those above them."""
        self.precisions: Floats = np.zeros(len(levels[-1].parents))
        """What the sites add up to at each leaf. Unlike its `inside`, that can be negative."""
        self._work = _Work(*np.zeros((len(_Work._fields), len(self.precisions))))
        self._spread()

    @property
    def leaves(self) -> Leaves:
        return Leaves(self.levels[-1].mean, self.precisions, self.levels[-1].outside)

    def update(self, forces: Forces, reduction: float) -> None:
        """Find the posterior, from the sites' `precisions` and forces at the leaves."""
        self._spread()
        self._balance(forces, reduction)
        for link in reversed(self._links):
            nodes.send_forces(*link)
        for link in self._links:
            nodes.receive_means(*link)

    def _spread(self) -> None:
        """Pass precisions up the tree, and variances back down."""
        np.maximum(self.precisions, 0, out=self.levels[-1].inside)
        for link in reversed(self._links):
            nodes.send_precisions(*link)
        for link in self._links:
            nodes.receive_variances(*link)

    def _balance(self, forces: Forces, reduction: float) -> None:
        """Find the leaves' forces at the means that balance the prior, by conjugate gradients.

        The preconditioner treats each mark as a separate measurement of its leaf. That is nearly
        exact for complete rankings, and takes more steps when only near rivals meet.
        """
        level, work = self.levels[-1], self._work
        np.multiply(level.inside, level.mean, out=work.residual)
        forces(level.mean, 1.0, work.residual)
        self._solve(work.residual, work.guess)
        enough = reduction * _first_step(level.nodes, work) + 1e-18
        forces(work.guess, 1.0, work.residual)
        previous = np.inf
        for _ in range(constants.SOLVER_STEPS):
            self._solve(work.residual, work.guess)
            size = float(work.residual @ work.guess)
            if size <= enough:
                break
            _turn(level.inside, size / previous, work)
            forces(work.direction, 0.0, work.change)
            _advance(level.force, -size / (work.direction @ work.change), work)
            previous = size

    def _solve(self, measured: Floats, guess: Floats) -> None:
        """Find the leaves' means, if each were measured with its `inside` precision."""
        measures = [*(np.zeros(len(above.mean)) for _, above in self._links), measured]
        guesses = [*(np.zeros(len(above.mean)) for _, above in self._links), guess]
        for k, (here, _) in reversed(list(enumerate(self._links))):
            nodes.send_measures(here, measures[k + 1], measures[k])
        for k, (here, _) in enumerate(self._links):
            nodes.receive_guesses(here, measures[k + 1], guesses[k], guesses[k + 1])


@inner_kernel
def _first_step(leaves: nodes.Nodes, work: _Work) -> float:
    """Go to the guess, with the measures in `residual`. Returns the step's squared length."""
    length = 0.0
    for x in range(len(work.guess)):
        leaves.force[x] = work.residual[x] - leaves.inside[x] * work.guess[x]
        work.residual[x] = -leaves.force[x]
        length += leaves.inside[x] * (work.guess[x] - leaves.mean[x]) ** 2
    return length


@inner_kernel
def _turn(inside: Floats, kept: float, work: _Work) -> None:
    """Set out along the guess, and the share `kept` of the last direction."""
    for x in range(len(inside)):
        work.direction[x] = work.guess[x] + kept * work.direction[x]
        work.pull[x] = work.residual[x] - inside[x] * work.guess[x] + kept * work.pull[x]
        work.change[x] = -work.pull[x]


@inner_kernel
def _advance(forces: Floats, step: float, work: _Work) -> None:
    for x in range(len(forces)):
        forces[x] += step * work.pull[x]
        work.residual[x] += step * work.change[x]
