"""The passes over subsets for one problem at a time, visiting only the subsets that matter.

This takes what passes.py cannot: sublists, very long lists, and weights that would underflow, for
here they are held as logarithms. A state is the set of items placed so far. States wait in a queue,
and are met shortest first. `row_of[state]` is a state's place in the queue, or -1.
"""

from typing import NamedTuple

import numpy as np

from lacpaper.lattice.passes import TIE
from lacpaper.lattice.scores import Scores
from lacpaper.lattice.subsets import count, halves, lowest, rows_before, table_rows
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import inlined, kernel


class _Room(NamedTuple):
    """The states of one problem, and what is known of each."""

    row_of: Ints
    queue: Ints
    kept: Ints
    """The items worth placing next."""
    before: Floats
    mass: Floats
    tables: Floats
    edges: Floats


@kernel
def sums(scores: Scores, margin: float, log_totals: Floats, at: Floats, ahead: Floats) -> None:
    """Add to (I,) `log_totals` and (T, R, R) `at`, and fill (I, R, R) `ahead`.

    No score may exceed 0, so that a path only gets lighter. An edge is skipped once the paths
    through it are further below one whole order than the negative `margin`.
    """
    cells, pairs, masks, starts = scores
    size = cells.shape[1]
    full, half = (1 << size) - 1, size // 2
    row_of, queue, kept, before, mass, tables, edges = room = _room(size)
    flows = np.empty_like(tables)
    for i in range(len(pairs)):
        length = _forward(scores, i, margin, np.bool_(False), room)
        log_totals[i] += before[length - 1]

        # On the way back, `mass` is the probability of passing through a state.
        flows.fill(0.0)
        mass[length - 1] = 1.0
        for head in range(length - 2, -1, -1):
            state, left, mass[head] = queue[head], np.int64(kept[head]), 0.0
            if left:
                _edges(cells, masks, starts[i], starts[i + 1], tables, state, edges)
            low, high = halves(full ^ state, half)
            while left:
                x, left = lowest(left), left & (left - 1)
                row = row_of[state | (1 << x)]
                if mass[row] > 0:
                    flow = mass[row] * np.exp(before[head] + edges[x] - before[row])
                    mass[head] += flow
                    flows[low, x] += flow
                    flows[high, x] += flow
                    for table in range(starts[i], starts[i + 1]):
                        if masks[table] >> x & 1:
                            at[table, count(state & masks[table]), x] += flow
        _pair_chances(flows, ahead[i])
        for row in range(length):
            row_of[queue[row]] = -1


@kernel
def maxima(scores: Scores, slots: Ints, tied: Bools) -> None:
    """Fill (I, R) `slots` with the heaviest order, and (I,) `tied` if another is as heavy."""
    cells, pairs, masks, starts = scores
    size = cells.shape[1]
    row_of, queue, _, before, _, tables, edges = room = _room(size)
    for i in range(len(pairs)):
        length, state = _forward(scores, i, -size * TIE, np.bool_(True), room), (1 << size) - 1
        for t in range(size - 1, -1, -1):
            candidates = 0
            for x in range(size):
                earlier = state & ~(1 << x)
                if earlier != state and row_of[earlier] >= 0:
                    _edges(cells, masks, starts[i], starts[i + 1], tables, earlier, edges)
                    if before[row_of[earlier]] + edges[x] >= before[row_of[state]] - TIE:
                        slots[i, t] = x
                        candidates += 1
            tied[i] |= candidates > 1
            state ^= 1 << slots[i, t]
        for row in range(length):
            row_of[queue[row]] = -1


@kernel
def _room(size: int) -> _Room:
    states = 1 << size
    queue, kept = np.empty(states, np.int32), np.empty(states, np.int32)
    before, mass, tables = np.empty(states), np.empty(states), np.empty((table_rows(size), size))
    return _Room(np.full(states, -1, np.int32), queue, kept, before, mass, tables, np.empty(size))


@kernel
def _forward(scores: Scores, i: int, margin: float, best_only: bool, room: _Room) -> int:
    """Fill `before` with the log of the sum, or the largest, of the weights of paths to a state.

    Returns the length of the queue.
    """
    cells, pairs, masks, starts = scores
    row_of, queue, kept, before, mass, tables, edges = room
    size = cells.shape[1]
    full = (1 << size) - 1
    _tabulate(pairs[i], tables)
    state, floor = 0, margin
    for _ in range(size):  # One order, chosen greedily, sets the floor.
        _edges(cells, masks, starts[i], starts[i + 1], tables, state, edges)
        best = lowest(full ^ state)
        for x in range(size):
            if not state >> x & 1 and edges[x] > edges[best]:
                best = x
        state, floor = state | (1 << best), floor + edges[best]

    # Until its turn comes, a state's weight is exp(before) * mass.
    row_of[0], queue[0], before[0], mass[0], head, length = 0, 0, 0.0, 1.0, 0, 1
    while head < length:
        state, free = queue[head], full ^ queue[head]
        if mass[head] > 1:
            before[head] += np.log(mass[head])
        if free:
            _edges(cells, masks, starts[i], starts[i + 1], tables, state, edges)
        heavy = 0
        for x in range(size):
            heavy |= (before[head] + edges[x] >= floor) << x
        kept[head] = free = free & heavy
        while free:
            x, free = lowest(free), free & (free - 1)
            weight, following = before[head] + edges[x], state | (1 << x)
            row = row_of[following]
            if row < 0:
                row_of[following], queue[length] = length, following
                before[length], mass[length] = weight, 1.0
                length += 1
            elif best_only:
                before[row] = max(before[row], weight)
            elif weight > before[row]:
                before[row], mass[row] = weight, 1 + mass[row] * np.exp(before[row] - weight)
            else:
                mass[row] += np.exp(weight - before[row])
        head += 1
    return length


@inlined
def _edges(
    cells: Floats, masks: Ints, first: int, last: int, tables: Floats, state: int, edges: Floats
) -> None:
    """Fill (R,) `edges` with the score of placing each free item next."""
    size = len(edges)
    low, high = halves(((1 << size) - 1) ^ state, size // 2)
    place = count(state)
    for x in range(size):
        edges[x] = tables[low, x] + tables[high, x] + cells[first, place, x]
    for table in range(first + 1, last):
        place = count(state & masks[table])
        for x in range(size):
            edges[x] += cells[table, place, x]


@kernel
def _tabulate(pairs: Floats, tables: Floats) -> None:
    """Sum `pairs[x, y]` over the y of each row of `tables`."""
    size = len(pairs)
    tables[0], tables[1 << size // 2] = 0.0, 0.0
    for y in range(size):
        first, rows = rows_before(y, size // 2)
        for row in range(first, first + rows):
            for x in range(size):
                tables[row + rows, x] = tables[row, x] + pairs[x, y]


@kernel
def _pair_chances(flows: Floats, ahead: Floats) -> None:
    """Undo `_tabulate`: x is ahead of y along every edge that places x while y is free."""
    size = len(ahead)
    ahead.fill(0.0)
    for y in range(size - 1, -1, -1):
        first, rows = rows_before(y, size // 2)
        for row in range(first, first + rows):
            for x in range(size):
                ahead[x, y] += flows[row + rows, x]
                flows[row, x] += flows[row + rows, x]
        ahead[y, y] = 0.0
