"""Laying problems side by side, one in each lane of a vector, for the passes over subsets.

Each problem's items are renumbered by a likely order, its *guide*. The subsets that matter are then
nearly the same for all: those that differ little from {0, 1, ..., t}.
"""

from typing import NamedTuple

import numpy as np

from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel
from lacpaper.numerics.vectors import WIDTH, larger, load, spread, store, vectors

UNGUIDED = 6
"""Up to this many items, there are too few subsets to repay the search for a guide."""


class Packed(NamedTuple):
    """I problems in groups of WIDTH. No weight exceeds 1."""

    guides: Ints
    """(I, R) the slot of each renumbered item."""
    cells: Floats
    """(groups, R, R, WIDTH) the weight of item x at position t."""
    pairs: Floats
    """Likewise of x ahead of y. It has no groups if pairs have no scores."""
    offsets: Floats
    """(groups, WIDTH) what has been taken off the log weight of every order."""


def pack(cells: Floats, pairs: Floats | None) -> Packed:
    """From (I, R, R) scores of positions and of pairs."""
    count, size, _ = cells.shape
    groups = -(-count // WIDTH)
    cells = np.ascontiguousarray(cells, float)
    pairs = cells[:0] if pairs is None else np.ascontiguousarray(pairs, float)
    guides = np.tile(np.arange(size), (count, 1))
    if size > UNGUIDED:
        _choose_greedily(cells, pairs, guides, np.empty(size), np.empty((size + 1, size)))
    weights = vectors(2 * groups if len(pairs) else groups, size, size)
    packed = Packed(guides, weights[:groups], weights[groups:], vectors(groups))
    _lay_out(cells, pairs, packed)
    np.exp(weights, out=weights)
    return packed


@inner_kernel
def _choose_greedily(
    cells: Floats, pairs: Floats, guides: Ints, losses: Floats, later: Floats
) -> None:
    """Sort each guide, by taking next the item that gains most by not waiting."""
    size = np.uint32(guides.shape[1])
    for i in range(len(guides)):
        for x in range(size):
            later[size, x], losses[x] = -np.inf, 0.0
            for y in range(size if len(pairs) else np.uint32(0)):
                losses[x] += max(pairs[i, y, x] - pairs[i, x, y], 0.0)
        for t in range(size - 1, 0, -1):
            for x in range(size):
                later[t, x] = max(later[t + 1, x], cells[i, t, x])
        for t in range(size - 1):
            best, choice = -np.inf, t
            for place in range(t, size):
                slot = np.uint32(guides[i, place])
                gain = cells[i, t, slot] - later[t + 1, slot] - losses[slot]
                if gain > best:
                    best, choice = gain, place
            slot = np.uint32(guides[i, choice])
            guides[i, choice], guides[i, t] = guides[i, t], slot
            for x in range(size if len(pairs) else np.uint32(0)):
                losses[x] -= max(pairs[i, slot, x] - pairs[i, x, slot], 0.0)


@inner_kernel
def _lay_out(cells: Floats, pairs: Floats, packed: Packed) -> None:
    """Fill `packed` with log weights. An order uses each row, column and pair of a table once."""
    guides, to_cells, to_pairs, offsets = packed
    size, paired = np.uint32(guides.shape[1]), len(pairs) > 0
    for group in range(len(offsets)):
        for lane in range(WIDTH):
            i = np.uint32(min(group * WIDTH + lane, len(guides) - 1))
            for x in range(size):
                slot = np.uint32(guides[i, x])
                for t in range(size):
                    to_cells[group, t, x, lane] = cells[i, t, slot]
                    if paired:
                        to_pairs[group, t, x, lane] = pairs[i, np.uint32(guides[i, t]), slot]
        offset = spread(0.0)
        for x in range(size):
            top = spread(-np.inf)
            for t in range(size):
                top = larger(top, load(to_cells, (group, t, x)))
            for t in range(size):
                store(to_cells, (group, t, x), load(to_cells, (group, t, x)) - top)
            offset += top
        for t in range(size):
            top = spread(-np.inf)
            for x in range(size):
                top = larger(top, load(to_cells, (group, t, x)))
            for x in range(size):
                store(to_cells, (group, t, x), load(to_cells, (group, t, x)) - top)
            offset += top
        for x in range(size if paired else np.uint32(0)):
            store(to_pairs, (group, x, x), spread(0.0))
            for y in range(x):
                one, other = load(to_pairs, (group, x, y)), load(to_pairs, (group, y, x))
                top = larger(one, other)
                store(to_pairs, (group, x, y), one - top)
                store(to_pairs, (group, y, x), other - top)
                offset += top
        store(offsets, group, offset)
