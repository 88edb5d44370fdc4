"""One level of the tree of worths, and the messages that pass between it and the level above."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths import constants
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel


class Nodes(NamedTuple):
    """The arrays of a `Level`, for the kernels."""

    parents: Ints
    spread: Floats
    inside: Floats
    gain: Floats
    outside: Floats
    force: Floats
    mean: Floats


@dataclass(eq=False)
class Level:
    """The nodes of one level. Each is its parent plus a Normal deviation.

    The top level's nodes all have parent 0, which is a worth that is known to be zero.
    """

    parents: Ints
    usual_variance: float
    telling: Floats
    """Each node's share of a degree of freedom; 0 if one ballot is all that is known of it."""
    variance: float = field(init=False)
    spread: Floats = field(init=False)
    """The variance of each node's deviation. It is the level's, but for people's views."""
    inside: Floats = field(init=False)
    """The precision from the marks below each node."""
    gain: Floats = field(init=False)
    """The share of that precision which reaches the parent."""
    outside: Floats = field(init=False)
    """The variance that the node would have without those marks."""
    force: Floats = field(init=False)
    """The sum of those marks' forces, at the posterior mean."""
    mean: Floats = field(init=False)

    def __post_init__(self) -> None:
        arrays = np.zeros((6, len(self.parents)))
        self.spread, self.inside, self.gain, self.outside, self.force, self.mean = arrays
        self.set_variance(self.usual_variance)

    @property
    def nodes(self) -> Nodes:
        return Nodes(*(getattr(self, name) for name in Nodes._fields))

    @property
    def posterior_variance(self) -> Floats:
        return self.outside / (1 + self.outside * self.inside)

    def set_variance(self, variance: float) -> None:
        self.variance = self.spread[:] = variance

    def deviations(self, owners: Ints, count: int) -> Floats:
        """(2, count) for each owner, the sum of their nodes' squared mean deviations, and the
        degrees of freedom behind those."""
        sums = np.zeros((2, count))
        _add_deviations(self.nodes, self.telling, owners, sums)
        return sums

    def learn(self) -> None:
        """Refit the variance: the squares over their degrees of freedom."""
        squares, freedom = self.deviations(np.zeros_like(self.parents), 1)[:, 0]
        self.set_variance(refitted(self.variance, self.usual_variance, squares, freedom))


def refitted(variance: float, usual: float, squares: float, freedom: float) -> float:
    """MacKay's update, under an F prior about the `usual` variance.

    Its pseudo-counts shrink with the variance. Fixed ones would forbid nearly equal worths,
    and a crowd that finds the items hard would be taken to be guessing.
    """
    imagined, default = constants.IMAGINED_DRAWS, 2 * usual * variance / (usual + variance)
    return float((squares + imagined * default) / (freedom + imagined))


@inner_kernel
def _add_deviations(nodes: Nodes, telling: Floats, owners: Ints, sums: Floats) -> None:
    for x in range(len(owners)):
        owner, spread, inside = np.uint32(owners[x]), nodes.spread[x], nodes.inside[x]
        sums[0, owner] += (nodes.force[x] * spread) ** 2 * (telling[x] > 0)
        sums[1, owner] += telling[x] * spread * inside / (1 + nodes.outside[x] * inside)


@inner_kernel
def send_precisions(nodes: Nodes, above: Nodes) -> None:
    """Find the gains, and the parents' inside precisions."""
    above.inside[:] = 0.0
    for x in range(len(nodes.parents)):
        nodes.gain[x] = 1 / (1 + nodes.spread[x] * nodes.inside[x])
        above.inside[np.uint32(nodes.parents[x])] += nodes.gain[x] * nodes.inside[x]


@inner_kernel
def receive_variances(nodes: Nodes, above: Nodes) -> None:
    """Find the outside variances, from what the parent knows without each node."""
    for x in range(len(nodes.parents)):
        parent = np.uint32(nodes.parents[x])
        siblings = above.inside[parent] - nodes.gain[x] * nodes.inside[x]
        doubt = above.outside[parent]
        nodes.outside[x] = nodes.spread[x] + doubt / (1 + doubt * siblings)


@inner_kernel
def send_measures(nodes: Nodes, measured: Floats, above: Floats) -> None:
    """Add to the parents' measures (precision times mean) what each node passes on of its own."""
    for x in range(len(nodes.parents)):
        above[np.uint32(nodes.parents[x])] += nodes.gain[x] * measured[x]


@inner_kernel
def receive_guesses(nodes: Nodes, measured: Floats, above: Floats, guesses: Floats) -> None:
    """Find each node's mean, given its measure and its parent's mean."""
    for x in range(len(nodes.parents)):
        parent = above[np.uint32(nodes.parents[x])]
        guesses[x] = nodes.gain[x] * (parent + nodes.spread[x] * measured[x])


@inner_kernel
def send_forces(nodes: Nodes, above: Nodes) -> None:
    above.force[:] = 0.0
    for x in range(len(nodes.parents)):
        above.force[np.uint32(nodes.parents[x])] += nodes.force[x]


@inner_kernel
def receive_means(nodes: Nodes, above: Nodes) -> None:
    """Each node stands as far from its parent as its force pulls it."""
    for x in range(len(nodes.parents)):
        nodes.mean[x] = above.mean[np.uint32(nodes.parents[x])] + nodes.spread[x] * nodes.force[x]
