"""The forward and backward passes over subsets of items: the one hot kernel.

A state is the set of items that are still free, as a bit mask. Placing item x next, at position t,
has the weight `cells[t, x]` times `pairs[x, y]` for every y that is still free. Weights are at most
1, so a path that is already far lighter than the guide's whole order can be dropped.

Every number is a vector, with a lane for each problem of a group. A state is visited if some lane
needs it, but each lane drops its own paths, so that its answer does not depend on its neighbours.
"""

from typing import NamedTuple

import numpy as np

from lacpaper.lattice.packing import Packed
from lacpaper.lattice.subsets import count, lowest
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.vectors import (
    WIDTH,
    Vector,
    add_to,
    any_above,
    larger,
    load,
    spread,
    store,
    vectors,
    where_above,
)

TIE = 1e-9


class Queue(NamedTuple):
    """Room for the states of one group, in the order in which they are met."""

    states: Ints
    row_of: Ints
    """Each state's row in the other arrays, or 0 if it has not been met."""
    kept: Ints
    """The items that some lane places next."""
    weights: Floats
    """Of all the ways to reach the state."""
    hopes: Floats
    """(R, R, WIDTH) the most that item x can weigh at position t or later."""

    @classmethod
    def of_size(cls, size: int) -> "Queue":
        states, kept = np.empty((2, 1 << size), np.uint32)
        row_of = np.zeros(1 << size, np.uint32)
        return cls(states, row_of, kept, vectors(1 << size), vectors(size, size))


@inner_kernel
def sums(
    packed: Packed, tolerance: float, queue: Queue, flows: Floats, found: tuple[Floats, ...]
) -> None:
    """Fill `found`: (groups, WIDTH) totals, and (I, R, R) chances of each position and pair.

    `flows` is (2, R, R, WIDTH) room for one group's chances.
    """
    (totals, at, ahead), guides = found, packed.guides
    size, weights, zero = np.uint32(guides.shape[1]), queue.weights, spread(0.0)
    for group in range(len(totals)):
        floor = _floor(packed, group, tolerance)
        last = _forward(packed, group, floor, False, queue)
        for t in range(size):
            for x in range(size):
                store(flows, (0, t, x), zero)
                store(flows, (1, t, x), zero)
        # On the way back, a state's weight gives way to its probability for each unit of weight.
        store(totals, group, load(weights, last) if queue.states[last] == 0 else zero)
        store(weights, last, spread(1.0) / load(totals, group))
        for row in range(last - 1, -1, -1):
            free, left = np.int64(queue.states[row]), np.int64(queue.kept[row])
            t, here, chance = size - count(free), load(weights, row), zero
            while left:
                x, left = lowest(left), left & (left - 1)
                weight = _through(packed, group, here, (t, x, free), floor)
                flow = weight * load(weights, queue.row_of[free ^ (1 << x)])
                chance += flow
                add_to(flows, (0, t, x), flow)
                overtaken = free & ((1 << x) - 1) if len(ahead) else 0
                while overtaken:
                    y, overtaken = lowest(overtaken), overtaken & (overtaken - 1)
                    add_to(flows, (1, x, y), flow)
            store(weights, row, where_above(here, zero, chance / here, zero))
        _forget(queue, last)
        for lane in range(min(WIDTH, len(guides) - group * WIDTH)):
            i = np.uint32(group * WIDTH + lane)
            for x in range(size):
                slot = np.uint32(guides[i, x])
                for t in range(size):
                    at[i, t, slot] = flows[0, t, x, lane]
                for y in range(x if len(ahead) else np.uint32(0)):
                    other, chance_ahead = np.uint32(guides[i, y]), flows[1, x, y, lane]
                    ahead[i, slot, other], ahead[i, other, slot] = chance_ahead, 1 - chance_ahead


@inner_kernel
def maxima(packed: Packed, queue: Queue, slots: Ints, tied: Bools) -> None:
    """Fill (I, R) `slots` with the heaviest order, and (I,) `tied` if another is as heavy."""
    guides, cells, pairs, _ = packed
    size, weights = guides.shape[1], queue.weights
    for group in range(len(cells)):
        last = _forward(packed, group, _floor(packed, group, 1 - size * TIE), True, queue)
        for lane in range(min(WIDTH, len(slots) - group * WIDTH)):
            i, free = group * WIDTH + lane, 0
            for t in range(size - 1, -1, -1):
                candidates, choice = 0, 0
                enough = weights[queue.row_of[free], lane] * (1 - TIE)
                for x in range(size):
                    row = queue.row_of[free | (1 << x)]
                    if free >> x & 1 or (row == 0 and t > 0):
                        continue
                    weight, behind = weights[row, lane] * cells[group, t, x, lane], free
                    while behind and len(pairs):
                        y, behind = lowest(behind), behind & (behind - 1)
                        weight *= pairs[group, x, y, lane]
                    if weight >= enough:
                        if candidates == 0 or guides[i, x] > guides[i, choice]:
                            choice = x
                        candidates += 1
                slots[i, t], free = guides[i, choice], free | (1 << choice)
                tied[i] |= candidates > 1
        _forget(queue, last)


@inner_kernel
def _forward(packed: Packed, group: int, floor: Vector, best_only: bool, queue: Queue) -> int:
    """Queue the sum, or the largest, of the weights of paths to each state. Gives the last row."""
    states, row_of, kept, weights, hopes = queue
    size, zero = packed.guides.shape[1], spread(0.0)
    for x in range(size):
        hope = zero
        for t in range(size - 1, -1, -1):
            hope = larger(hope, load(packed.cells, (group, t, x)))
            store(hopes, (t, x), hope)
    states[0], row, last = (1 << size) - 1, 0, 0
    store(weights, 0, spread(1.0))
    while row <= last:
        free = left = np.int64(states[row])
        t, here = size - count(free), load(weights, row)
        hope = here
        while left:
            x, left = lowest(left), left & (left - 1)
            hope *= load(hopes, (t, x))
        here = where_above(hope, floor, here, zero)
        store(weights, row, here)
        left, kept[row] = free * any_above(here, zero), 0
        while left:
            x, left = lowest(left), left & (left - 1)
            weight, following = _through(packed, group, here, (t, x, free), floor), free ^ (1 << x)
            if not any_above(weight, zero):
                continue
            kept[row] |= 1 << x
            if row_of[following] == 0:
                last += 1
                row_of[following], states[last] = last, following
                store(weights, last, weight)
            else:
                earlier = load(weights, row_of[following])
                joined = larger(earlier, weight) if best_only else earlier + weight
                store(weights, row_of[following], joined)
        row += 1
    return last


@inlined
def _through(
    packed: Packed, group: int, here: Vector, step: tuple[int, int, int], floor: Vector
) -> Vector:
    """The weight `here` after the step of placing x at t from the `free` items; 0 if too light."""
    t, x, free = step
    weight = here * load(packed.cells, (group, t, x))
    behind = free ^ (1 << x) if len(packed.pairs) else 0
    while behind:
        y, behind = lowest(behind), behind & (behind - 1)
        weight *= load(packed.pairs, (group, x, y))
    return where_above(weight, floor, weight, spread(0.0))


@inlined
def _floor(packed: Packed, group: int, tolerance: float) -> Vector:
    """That share of the weight of the guide's order."""
    size, floor = packed.guides.shape[1], spread(tolerance)
    for t in range(size):
        floor = _through(packed, group, floor, (t, t, (1 << size) - (1 << t)), spread(0.0))
    return floor


@inlined
def _forget(queue: Queue, last: int) -> None:
    for row in range(last + 1):
        queue.row_of[queue.states[row]] = 0
