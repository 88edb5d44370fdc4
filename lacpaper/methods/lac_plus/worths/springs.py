"""A ballot's site in full: a chain of springs between the values that its annotator perceived."""

from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths.marks import Marks, joins_next
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import kernel


class Springs(NamedTuple):
    """A ballot's site has the precision matrix strength * (I - (I + Laplacian of springs)^-1)."""

    strength: Floats
    """(N,)."""
    firmness: Floats
    """(M,) t / (1 + t), for a spring of stiffness t between each mark and the next."""


def blank_springs(marks: Marks) -> Springs:
    return Springs(np.zeros(len(marks.counts)), np.zeros(len(marks.leaves)))


@kernel
def add_sites(
    ranges: Ints, marks: Marks, springs: Springs, slots: Ints, reach: Floats, precisions: Floats
) -> None:
    """Add to (I, R, R) `precisions` the sites of each problem's range of ballots.

    For each leaf, `slots` has its slot, and `reach` the share of its precision that the entry gets.
    """
    size = precisions.shape[1]
    spread, coupling, gain = np.empty((size, size)), np.empty(size), np.empty(size)
    for i in range(len(ranges)):
        for n in range(ranges[i, 0], ranges[i, 1]):
            start, length = marks.offsets[n], marks.offsets[n + 1] - marks.offsets[n]
            if length < 2:
                continue
            # Invert the tridiagonal matrix: eliminate downwards, then substitute back.
            held = 1.0
            for k in range(length):
                firm = springs.firmness[start + k] if k < length - 1 else 0.0
                coupling[k] = firm / (held * (1 - firm) + firm)
                gain[k] = (1 - coupling[k]) / held
                held = 1 + held * coupling[k]
            for k in range(length - 1, -1, -1):
                spread[k, k] = gain[k]
                for other in range(k + 1, length):
                    spread[k, other] = spread[other, k] = coupling[k] * spread[k + 1, other]
                if k < length - 1:
                    spread[k, k] += coupling[k] * spread[k, k + 1]
            _average_over_ties(spread, marks.gaps[start : start + length])
            weight = marks.counts[n] * springs.strength[n]
            for k in range(length):
                x = marks.leaves[start + k]
                for other in range(k):
                    y = marks.leaves[start + other]
                    pull = weight * spread[k, other] * min(reach[x], reach[y])
                    precisions[i, slots[x], slots[y]] -= pull
                    precisions[i, slots[y], slots[x]] -= pull
                    precisions[i, slots[x], slots[x]] += pull
                    precisions[i, slots[y], slots[y]] += pull


@kernel
def _average_over_ties(spread: Floats, gaps: Ints) -> None:
    """The members of a tie could have held any of its places. The diagonal is not kept up."""
    start, length = 0, len(gaps)
    for end in range(1, length + 1):
        if joins_next(gaps[end - 1]):
            continue
        if end - start > 1:
            within = 0.0
            for other in range(length):
                total = spread[start:end, other].sum()
                if start <= other < end:
                    within += total - spread[other, other]
                else:
                    spread[start:end, other] = spread[other, start:end] = total / (end - start)
            spread[start:end, start:end] = within / ((end - start) * (end - start - 1))
        start = end
