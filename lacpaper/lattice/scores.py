"""Scores of orders that also count where an item stands within a sublist."""

from typing import NamedTuple

import numpy as np

from lacpaper.lattice.subsets import count
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import kernel
from lacpaper.numerics.ragged import offsets_of, spans


class Scores(NamedTuple):
    """I problems of R items, with T tables of positions between them.

    A problem's first table is for its whole list. Any others are for sublists: an order earns
    `cells[table, t, x]` if x is the t-th of that sublist's items in it.
    """

    cells: Floats
    """(T, R, R) 0 for the items and positions that a sublist lacks."""
    pairs: Floats
    """(I, R, R) earned if slot x is ahead of slot y."""
    masks: Ints
    """(T,) each table's items, as bits."""
    starts: Ints
    """(I + 1,) problem i has the tables `starts[i]:starts[i + 1]`."""

    @classmethod
    def of_whole_lists(cls, cells: Floats, pairs: Floats) -> "Scores":
        """Problems with no sublists."""
        masks = np.full(len(cells), (1 << cells.shape[1]) - 1)
        return cls(np.ascontiguousarray(cells), pairs, masks, np.arange(len(cells) + 1))

    def take(self, problems: Ints) -> "Scores":
        """A copy of some problems, which may be repeated."""
        lengths = np.diff(self.starts)[problems]
        tables = spans(self.starts[problems], lengths)
        return Scores(
            self.cells[tables], self.pairs[problems], self.masks[tables], offsets_of(lengths)
        )

    def of_orders(self, problems: Ints, slots: Ints) -> Floats:
        """(n,) the score of each of the (n, R) orders of the `problems`."""
        return _of_orders(self, problems, slots)


@kernel
def _of_orders(scores: Scores, problems: Ints, slots: Ints) -> Floats:
    cells, pairs, masks, starts = scores
    totals, size = np.zeros(len(problems)), slots.shape[1]
    for n, i in enumerate(problems):
        for table in range(starts[i], starts[i + 1]):
            place = 0
            for t in range(size):
                if masks[table] >> slots[n, t] & 1:
                    totals[n] += cells[table, place, slots[n, t]]
                    place += 1
        for t in range(size):
            for later in range(t + 1, size):
                totals[n] += pairs[i, slots[n, t], slots[n, later]]
    return totals


@kernel
def lower(scores: Scores) -> Floats:
    """Lower the scores in place until none exceeds 0. Returns what each problem's orders lose.

    Every order uses each row and each column of a table once, and one cell of each pair.
    """
    cells, pairs, masks, starts = scores
    size, offsets = np.uint32(cells.shape[1]), np.zeros(len(pairs))
    tops = np.empty(size)
    for i in range(len(pairs)):
        offset = 0.0
        for table in range(np.uint32(starts[i]), np.uint32(starts[i + 1])):
            mask, length = masks[table], np.uint32(count(masks[table]))
            for x in range(size):
                top = cells[table, 0, x]
                for t in range(length):
                    top = max(top, cells[table, t, x])
                tops[x] = top
                offset += top
            for t in range(length):
                top = -np.inf
                for x in range(size):
                    top = max(top, cells[table, t, x] - tops[x] if mask >> x & 1 else top)
                for x in range(size):
                    cells[table, t, x] = cells[table, t, x] - tops[x] - top if mask >> x & 1 else 0
                offset += top
        for x in range(size):
            pairs[i, x, x] = 0.0
            for y in range(x):
                one, other = pairs[i, x, y], pairs[i, y, x]
                top = max(one, other)
                pairs[i, x, y], pairs[i, y, x] = one - top, other - top
                offset += top
        offsets[i] = offset
    return offsets
