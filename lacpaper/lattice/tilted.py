"""Totals over all orders when each is also charged for its distance from one ballot.

One forward pass serves many rates of charge, each in a SIMD lane.
"""

from math import ceil, comb
from typing import NamedTuple

import numpy as np

from lacpaper.lattice.scores import Scores, lower
from lacpaper.lattice.subsets import count, halves, lowest, rows_before, table_rows
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.vectors import WIDTH, add_to, load, spread, store, vectors


class Tilts(NamedTuple):
    """A ballot for each of N problems, and L rates at which to charge for differing from it.

    At rate s, an order's score falls by |s| times the price of its misplaced items and reversed
    pairs, among the items on the ballot. A negative rate turns the ballot round first. A ballot
    with ties must have no price for misplaced items.
    """

    places: Ints
    """(N, R) how many items the ballot puts ahead of each slot; negative if it leaves it out."""
    kinds: Ints
    """(N,) the ballot's row of `prices`."""
    prices: Floats
    """(K, 2) for a misplaced item and for a reversed pair."""
    rates: Floats
    """(L,)"""


class Beam(NamedTuple):
    """Which edges to skip: those that are far lighter than a likely order's, at two rates both."""

    guides: Ints
    """(N, R) the likely order's slots, best first."""
    lanes: Ints
    """(N, 2) indices into the rates."""
    tolerance: float


class _Lanes(NamedTuple):
    """The rates, laid out in V vectors, each of which reads the ballot in one direction."""

    factors: Floats
    """(charges, V, WIDTH) by kind of ballot, item misplaced or not, and pairs reversed."""
    backwards: Bools
    """(V,)"""
    watched: Ints
    """(N, 2) the beam's lanes, counted through all the vectors."""


class _Room(NamedTuple):
    """What a walk writes in. It holds two layers of states at once, which take turns."""

    row_of: Ints
    states: Ints
    paths: Floats
    """(states, V, WIDTH) the weight of all paths to each state."""
    tables: Floats
    """Products of pair weights, with a lane for each item."""
    neighbours: Ints
    """(2, R) the sets that the ballot puts ahead of each item, and behind it."""


def tilted_totals(scores: Scores, tilts: Tilts, beam: Beam) -> Floats:
    """(N, L) the log of the sum of exp(score - charge), or -inf where that underflows.

    The `scores` are used up.
    """
    n_ballots, size = tilts.places.shape
    negative = tilts.rates < 0
    first_backwards = ceil(np.count_nonzero(~negative) / WIDTH)
    lane_of = (
        np.where(negative, first_backwards * WIDTH + negative.cumsum(), (~negative).cumsum()) - 1
    )
    rates = np.zeros((lane_of.max() // WIDTH + 1, WIDTH))
    rates.flat[lane_of] = abs(tilts.rates)
    charges = tilts.prices[:, :1, None] * np.arange(2)[:, None]
    charges = charges + tilts.prices[:, 1:, None] * np.arange(size)
    factors = np.exp(-charges.reshape(-1, 1, 1) * rates, out=vectors(charges.size, len(rates)))
    lanes = _Lanes(factors, np.arange(len(rates)) >= first_backwards, lane_of[beam.lanes])

    offsets = lower(scores)
    np.exp(scores.cells, out=scores.cells)
    np.exp(scores.pairs, out=scores.pairs)
    widest = comb(size, size // 2)
    room = _Room(
        row_of=np.zeros(1 << size, np.uint32),
        states=np.empty(2 * widest + 1, np.uint32),
        paths=vectors(2 * widest + 1, len(rates)),
        tables=vectors(table_rows(size), ceil(size / WIDTH)),
        neighbours=np.empty((2, size), np.int64),
    )
    totals = np.empty((n_ballots, *rates.shape))
    _walk(scores, tilts, beam, lanes, room, totals)
    with np.errstate(divide="ignore"):
        return np.log(totals.reshape(n_ballots, -1).take(lane_of, 1)) + offsets[:, None]


@inner_kernel
def _walk(
    weights: Scores, tilts: Tilts, beam: Beam, lanes: _Lanes, room: _Room, totals: Floats
) -> None:
    """Fill (N, V, WIDTH) `totals`, one layer of states at a time."""
    (cells, pairs, masks, starts), (row_of, states, paths, tables, neighbours) = weights, room
    places, (factors, backwards, watched) = tilts.places, lanes
    size, widest = cells.shape[1], len(states) // 2
    full, half = (1 << size) - 1, size // 2
    for n in range(len(totals)):
        _tabulate(pairs, n, tables)
        listed = _neighbours(places, n, neighbours)
        last, kind = count(listed) - 1, 2 * size * tilts.kinds[n]
        whole, after_sublists = np.uint32(starts[n]), starts[n + 1]
        one, other = _split(watched[n, 0]), _split(watched[n, 1])
        states[1], first, end = 0, 1, 2  # Row 0 stands for a state that has not been met.
        for v in range(len(backwards)):
            store(paths, (1, v), spread(1.0))
        for t in range(size):
            # The guide's edge goes first. It sets the floors, and leads to the next layer's first.
            floor_one = floor_other = -1.0
            start = found = widest + 2 - first
            for row in range(np.uint32(first), np.uint32(end)):
                state = np.int64(states[row])
                free = left = full ^ state
                low, high = halves(free, half)
                place = count(state & listed)
                to_one, to_other = paths[row, one[0], one[1]], paths[row, other[0], other[1]]
                while left:
                    x = np.uint32(beam.guides[n, t] if found == start else lowest(left))
                    left ^= 1 << np.int64(x)
                    word, lane = _split(x)
                    edge = tables[np.uint32(low), word, lane] * tables[np.uint32(high), word, lane]
                    edge *= cells[whole, np.uint32(t), x]
                    # What is left to multiply by is at most 1, so most edges can be dropped here.
                    if (edge * to_one <= floor_one) & (edge * to_other <= floor_other):
                        continue
                    for table in range(whole + 1, after_sublists):
                        edge *= cells[table, count(state & masks[table]), x]
                    here = places[n, x]
                    off, back = (here >= 0) & (here != place), (here >= 0) & (here != last - place)
                    a = np.uint32(kind + size * off + count(free & neighbours[0, x]))
                    b = np.uint32(kind + size * back + count(free & neighbours[1, x]))
                    in_one = edge * to_one * factors[b if backwards[one[0]] else a, one[0], one[1]]
                    in_other = edge * to_other
                    in_other *= factors[b if backwards[other[0]] else a, other[0], other[1]]
                    if found == start:
                        floor_one, floor_other = beam.tolerance * in_one, beam.tolerance * in_other
                    elif (in_one <= floor_one) & (in_other <= floor_other):
                        continue
                    following = np.uint32(state | 1 << np.int64(x))
                    if row_of[following] == 0:
                        row_of[following], states[np.uint32(found)] = found, following
                        for v in range(len(backwards)):
                            store(paths, (found, v), spread(0.0))
                        found += 1
                    for v in range(len(backwards)):
                        step = spread(edge) * load(factors, (b if backwards[v] else a, v))
                        add_to(paths, (row_of[following], v), load(paths, (row, v)) * step)
            first, end = start, found
            for row in range(np.uint32(first), np.uint32(end)):
                row_of[states[row]] = 0
        for v in range(len(backwards)):
            store(totals, (n, v), load(paths, (first, v)))


@inlined
def _split(lane: int) -> tuple[np.uint32, np.uint32]:
    """Which vector, and which of its lanes."""
    return np.uint32(lane // WIDTH), np.uint32(lane % WIDTH)


@inner_kernel
def _tabulate(pairs: Floats, n: int, tables: Floats) -> None:
    """Multiply `pairs[n, x, y]` over the y of each row of `tables`."""
    size, words = pairs.shape[1], tables.shape[1]
    for word in range(words):
        store(tables, (0, word), spread(1.0))
        store(tables, (1 << size // 2, word), spread(1.0))
    for y in range(size):
        first, rows = rows_before(y, size // 2)
        for word in range(words):
            store(tables, (first + rows, word), spread(1.0))
        for x in range(size):
            word, lane = _split(x)
            tables[np.uint32(first + rows), word, lane] = pairs[n, x, y]
        for word in range(words):
            of_y = load(tables, (first + rows, word))
            for row in range(first + 1, first + rows):
                store(tables, (row + rows, word), load(tables, (row, word)) * of_y)


@inner_kernel
def _neighbours(places: Ints, n: int, neighbours: Ints) -> int:
    """Fill the sets that ballot n puts ahead of each item and behind it. Returns all its items."""
    listed, size = 0, np.uint32(places.shape[1])
    for x in range(size):
        ahead = behind = 0
        if places[n, x] >= 0:
            listed |= 1 << x
            for y in range(size):
                ahead |= ((places[n, y] >= 0) & (places[n, y] < places[n, x])) << y
                behind |= (places[n, y] > places[n, x]) << y
        neighbours[0, x], neighbours[1, x] = ahead, behind
    return listed
