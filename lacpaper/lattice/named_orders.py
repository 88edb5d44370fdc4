"""Marginals and maxima when each of the R! orders has a prior probability of its own.

Such a prior does not factor over subsets. Splitting every order into a head and a tail still
avoids R! exponentials: for each set of head items, the sum is heads @ prior @ tails.
"""

from itertools import combinations, permutations
from math import ceil, comb, factorial
from typing import NamedTuple

import numpy as np

from lacpaper.lattice.passes import TIE
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.orders import Orders
from lacpaper.numerics.vectors import WIDTH, Vector, add_to, larger, load, spread, store, vectors

MAX_ITEMS = 8
FLOOR = -200.0
"""A log weight far below any prior. Going lower would bring subnormal numbers, which are slow."""


class _Halves(NamedTuple):
    """Something of each head and of each tail, by set, with a lane for each problem."""

    heads: Floats
    tails: Floats


class NamedOrders:
    """All orders of `size` items, listed by head set, then head, then tail."""

    def __init__(self, size: int) -> None:
        cut = size // 2
        self.shape = (comb(size, cut), factorial(cut), factorial(size - cut))
        sets = list(combinations(range(size), cut))
        heads = np.array([list(permutations(s)) for s in sets], int)
        tails = np.array([list(permutations(sorted({*range(size)} - {*s}))) for s in sets], int)
        self.orders: Ints = np.concatenate(
            [
                np.broadcast_to(heads[:, :, None], (*self.shape, cut)),
                np.broadcast_to(tails[:, None], (*self.shape, size - cut)),
            ],
            axis=3,
        ).reshape(-1, size)
        # The (position, item) cells that each head uses, and each tail.
        self._cells = heads + size * np.arange(cut), tails + size * np.arange(cut, size)

    def marginals(self, scores: Floats, prior: Floats) -> tuple[Floats, Floats, Floats]:
        """The (I,) log totals, (I, R, R) position chances and (R!,) expected counts of orders."""
        halves, top = self._halves(scores)
        for half in halves:
            np.exp(half, out=half)
        at, counts, totals = np.empty_like(scores), vectors(*self.shape), np.empty_like(top)
        counts.fill(0.0)
        sums = _Halves(*(vectors(*half.shape[1:3]) for half in halves))
        room = sums, vectors(scores[0].size)
        found = totals, at.reshape(len(at), -1), counts
        _combine(halves, self._cells, prior.reshape(self.shape), room, found)
        log_totals = (np.log(totals) + top).ravel()[: len(at)]
        return log_totals, at, counts.reshape(-1, WIDTH) @ np.ones(WIDTH) * prior

    def best(self, scores: Floats, prior: Floats, slots: Ints) -> tuple[Orders, Floats]:
        """The best orders and their (I,) scores. `slots[i, x]` is the slot of item x."""
        halves, offsets = self._halves(scores)
        heads, tails, offset = (
            np.moveaxis(part, 0, -2).reshape(*part.shape[1:-1], -1)[..., : len(scores)]
            for part in (*halves, offsets)
        )
        every = (heads[:, :, None] + tails[:, None]).reshape(-1, len(scores))
        every += np.log(prior)[:, None]
        top = every.max(axis=0)
        order, problem = np.divmod(
            np.flatnonzero(every >= top - TIE * (1 + abs(offset))), len(scores)
        )
        candidates = slots[problem[:, None], self.orders[order]]
        ranked = np.lexsort([*candidates.T[::-1], problem])
        rivals = np.bincount(problem)
        return Orders(candidates[ranked[np.cumsum(rivals) - rivals]], rivals > 1), top + offset

    def _halves(self, scores: Floats) -> tuple[_Halves, Floats]:
        """(groups, sets, count, WIDTH) scores, less the (groups, WIDTH) ones of the best orders."""
        groups, flat = ceil(len(scores) / WIDTH), scores.reshape(len(scores), -1)
        halves = _Halves(*(vectors(groups, *cells.shape[:2]) for cells in self._cells))
        top = vectors(groups)
        _split(flat, self._cells, vectors(flat.shape[1]), halves, top)
        return halves, top


@inner_kernel
def _split(
    scores: Floats, cells: tuple[Ints, Ints], by_cell: Floats, halves: _Halves, top: Floats
) -> None:
    """Make the best tail of each set 0, and the best order 0, so that nothing overflows."""
    (heads, tails), (head_cells, tail_cells), floor = halves, cells, spread(FLOOR)
    sets, n_heads, n_tails = len(head_cells), heads.shape[2], tails.shape[2]
    for group in range(len(top)):
        for lane in range(WIDTH):
            i = np.uint32(min(group * WIDTH + lane, len(scores) - 1))
            for cell in range(len(by_cell)):
                by_cell[cell, lane] = scores[i, cell]
        best_order = spread(-np.inf)
        for s in range(sets):
            best_tail = spread(-np.inf)
            for b in range(n_tails):
                score = _gather(by_cell, tail_cells, (s, b))
                store(tails, (group, s, b), score)
                best_tail = larger(best_tail, score)
            for b in range(n_tails):
                store(tails, (group, s, b), larger(load(tails, (group, s, b)) - best_tail, floor))
            for a in range(n_heads):
                score = _gather(by_cell, head_cells, (s, a)) + best_tail
                store(heads, (group, s, a), score)
                best_order = larger(best_order, score)
        for s in range(sets):
            for a in range(n_heads):
                store(heads, (group, s, a), larger(load(heads, (group, s, a)) - best_order, floor))
        store(top, group, best_order)


@inner_kernel
def _combine(
    halves: _Halves,
    cells: tuple[Ints, Ints],
    prior: Floats,
    room: tuple[_Halves, Floats],
    found: tuple[Floats, Floats, Floats],
) -> None:
    """From the weights of heads and tails, find totals, chances of cells, and counts of orders.

    The counts are by lane, and still lack the factor `prior`.
    """
    (heads, tails), (head_cells, tail_cells) = halves, cells
    ((via_head, via_tail), by_cell), (totals, at, counts) = room, found
    (sets, n_heads, n_tails), zero = prior.shape, spread(0.0)
    for group in range(len(totals)):
        total, used = zero, min(WIDTH, len(at) - group * WIDTH)
        for s in range(sets):
            for a in range(n_heads):
                rest = zero
                for b in range(n_tails):
                    rest += spread(prior[s, a, b]) * load(tails, (group, s, b))
                store(via_head, (s, a), rest)
                total += load(heads, (group, s, a)) * rest
        store(totals, group, total)
        for lane in range(used, WIDTH):  # These lanes only repeat the last problem.
            totals[group, lane] = np.inf
        scale = spread(1.0) / load(totals, group)
        for cell in range(len(by_cell)):
            store(by_cell, cell, zero)
        for s in range(sets):
            for b in range(n_tails):
                store(via_tail, (s, b), zero)
            for a in range(n_heads):
                head = load(heads, (group, s, a)) * scale
                _scatter(head * load(via_head, (s, a)), head_cells, (s, a), by_cell)
                for b in range(n_tails):
                    add_to(counts, (s, a, b), head * load(tails, (group, s, b)))
                    add_to(via_tail, (s, b), head * spread(prior[s, a, b]))
            for b in range(n_tails):
                chance = load(tails, (group, s, b)) * load(via_tail, (s, b))
                _scatter(chance, tail_cells, (s, b), by_cell)
        for lane in range(used):
            for cell in range(len(by_cell)):
                at[np.uint32(group * WIDTH + lane), cell] = by_cell[cell, lane]


@inlined
def _gather(by_cell: Floats, cells: Ints, half: tuple[int, int]) -> Vector:
    """The sum over the cells of one head or tail."""
    total = spread(0.0)
    for t in range(cells.shape[2]):
        total += load(by_cell, cells[half[0], half[1], t])
    return total


@inlined
def _scatter(chance: Vector, cells: Ints, half: tuple[int, int], by_cell: Floats) -> None:
    """Add to each cell of one head or tail."""
    for t in range(cells.shape[2]):
        add_to(by_cell, cells[half[0], half[1], t], chance)
