"""The Gaussian factors that stand in for the ballots, and what they add up to at the leaves."""

from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths.marks import Marks
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import inlined, inner_kernel


class Sites(NamedTuple):
    """For one copy of each ballot. The first three are (M,)."""

    precision: Floats
    """What the mark adds to its leaf's precision. It is negative if the ballot adds doubt."""
    stiffness: Floats
    target: Floats
    """The force on a worth u is target - stiffness * (u + c), where the level c of the whole ballot
    is free, and makes its forces sum to zero."""
    fit: Floats
    """(N,) the expected log probability of the ballot under its cavity."""
    step: Floats
    """(N,) the share of the way that a sweep moves the site."""


class Leaves(NamedTuple):
    """The posterior at the leaves of the tree of worths."""

    mean: Floats
    inside: Floats
    """The precision from the leaf's own marks."""
    outside: Floats
    """The variance that it would have without those."""
    own: float = 1.0
    """1 if that posterior holds the marks' sites, which a cavity must then take out; else 0."""


def blank_sites(marks: Marks) -> Sites:
    """Sites that say nothing yet, and will take a full first step."""
    precision, stiffness, target = np.zeros((3, len(marks.leaves)))
    count = len(marks.counts)
    return Sites(precision, stiffness, target, fit=np.zeros(count), step=np.ones(count))


@inlined
def force_on(m: int, sites: Sites, worth: float, aimed: float) -> float:
    """Of one copy of mark m. With `aimed` 0 and not 1, only the part that is linear in `worth`."""
    return aimed * sites.target[m] - sites.stiffness[m] * worth


@inlined
def free_level(n: int, marks: Marks, sites: Sites, worths: Floats, aimed: float) -> float:
    """The level at which ballot n's forces sum to zero."""
    loose = held = 0.0
    for m in range(marks.offsets[n], marks.offsets[n + 1]):
        loose += force_on(m, sites, worths[np.uint32(marks.leaves[m])], aimed)
        held += sites.stiffness[m]
    return loose / held if held > 0 else 0.0


@inner_kernel
def add_forces(marks: Marks, sites: Sites, worths: Floats, aimed: float, forces: Floats) -> None:
    """Add the sites' forces at `worths`."""
    for n in range(len(marks.counts)):
        level = free_level(n, marks, sites, worths, aimed)
        for m in range(marks.offsets[n], marks.offsets[n + 1]):
            x = np.uint32(marks.leaves[m])
            forces[x] += marks.counts[n] * force_on(m, sites, worths[x] + level, aimed)


@inner_kernel
def add_precisions(marks: Marks, sites: Sites, precisions: Floats) -> None:
    """Add each copy of each site to the precision of its leaves."""
    for n in range(len(marks.counts)):
        for m in range(marks.offsets[n], marks.offsets[n + 1]):
            precisions[np.uint32(marks.leaves[m])] += marks.counts[n] * sites.precision[m]
