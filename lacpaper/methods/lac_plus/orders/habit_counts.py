"""The loops over ballots for habits: counting places, and reading the tables without a problem."""

from typing import NamedTuple

import numpy as np

from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel


class Tally(NamedTuple):
    """Expected counts of place r going to true position t, summed over units, for n tables.

    The units are ballots for a person's table, and whole problems for the crowd's, since people
    who see one problem may share a mistake that is no habit.
    """

    counts: Floats
    """(n, R, R)"""
    squares: Floats
    """(n, R, R) the sum of the squares of the units' counts."""
    weights: Floats
    """(n, 2) the sum of the units' numbers of ballots, and of their squares."""

    @classmethod
    def empty(cls, count: int, size: int) -> "Tally":
        return cls(
            np.zeros((count, size, size)), np.zeros((count, size, size)), np.zeros((count, 2))
        )

    @classmethod
    def of_ballots(cls, counts: Floats) -> "Tally":
        """Take counts to come from single ballots on problems whose order was sure."""
        ballots = counts.sum(axis=(1, 2)) / counts.shape[1]
        return cls(counts, counts.copy(), np.column_stack([ballots, ballots]))


class Factors(NamedTuple):
    """The log of a cell's factor without one unit is `logs + log(1 - sway * the unit's count)`."""

    logs: Floats
    sway: Floats


class Rankings(NamedTuple):
    """The N ballots of I problems, as the loops below need them."""

    starts: Ints
    places: Ints
    rows: Ints
    """(N,) the annotator's row of `Habits`, or -1 for a ballot with ties or omissions."""
    copies: Floats
    """(N,) what it counts for in its annotator's table."""
    counts: Floats
    """(N,) what it counts for in the crowd's."""


class Destination(NamedTuple):
    """Ballot n's score for slot x at position t goes `counts[n]` times to `cells[tables[n]]`."""

    cells: Floats
    tables: Ints
    counts: Floats


def count_places(rankings: Rankings, following: Floats, positions: Floats) -> tuple[Tally, Tally]:
    """The tallies of each person and of the crowd, under (I, R, R) chances of positions."""
    size = positions.shape[1]
    personal, crowd = Tally.empty(len(following), size), Tally.empty(1, size)
    _count_places(rankings, following, positions, personal, crowd, np.empty((size, size)))
    return personal, crowd


def add_habits(
    rankings: Rankings,
    following: Floats,
    positions: Floats,
    factors: tuple[Factors, Factors],
    into: Destination,
) -> None:
    """Add each ballot's scores from personal and shared habits, as the other problems show them.

    `positions` are those under which these ballots are in the tables.
    """
    _add_habits(rankings, following, positions, factors, into, np.empty(positions.shape[1:]))


@inner_kernel
def _count_places(
    rankings: Rankings,
    following: Floats,
    positions: Floats,
    personal: Tally,
    crowd: Tally,
    pooled: Floats,
) -> None:
    size = np.uint32(len(pooled))
    for i in range(len(positions)):
        weight = _pool(rankings, following, positions, i, pooled)
        crowd.weights[0, 0] += weight
        crowd.weights[0, 1] += weight**2
        for r in range(size):
            for t in range(size):
                crowd.counts[0, r, t] += pooled[r, t]
                crowd.squares[0, r, t] += pooled[r, t] ** 2
        for n in range(rankings.starts[i], rankings.starts[i + 1]):
            if rankings.rows[n] >= 0:
                row, copies = np.uint32(rankings.rows[n]), rankings.copies[n]
                personal.weights[row, 0] += copies
                personal.weights[row, 1] += copies**2
                for x in range(size):
                    place = np.uint32(rankings.places[n, x])
                    for t in range(size):
                        count = copies * positions[i, t, x]
                        personal.counts[row, place, t] += count
                        personal.squares[row, place, t] += count**2


@inner_kernel
def _add_habits(
    rankings: Rankings,
    following: Floats,
    positions: Floats,
    factors: tuple[Factors, Factors],
    into: Destination,
    shared: Floats,
) -> None:
    (personal, crowd), size = factors, np.uint32(len(shared))
    for i in range(len(positions)):
        _pool(rankings, following, positions, i, shared)
        for r in range(size):
            for t in range(size):
                shared[r, t] = crowd.logs[0, r, t] + _log_less(crowd.sway[0, r, t] * shared[r, t])
        for n in range(rankings.starts[i], rankings.starts[i + 1]):
            if rankings.rows[n] >= 0:
                row, copies = np.uint32(rankings.rows[n]), rankings.copies[n]
                follows, table, count = following[row], np.uint32(into.tables[n]), into.counts[n]
                for x in range(size):
                    place = np.uint32(rankings.places[n, x])
                    turned = np.uint32(place if follows >= 0 else size - 1 - place)
                    for t in range(size):
                        own = _log_less(personal.sway[row, place, t] * copies * positions[i, t, x])
                        own += personal.logs[row, place, t]
                        into.cells[table, t, x] += count * (own + abs(follows) * shared[turned, t])


@inlined
def _pool(
    rankings: Rankings, following: Floats, positions: Floats, i: int, pooled: Floats
) -> float:
    """Fill `pooled` with problem i's counts for the crowd's table. Returns its ballots' weight."""
    size, total = np.uint32(len(pooled)), 0.0
    for r in range(size):
        for t in range(size):
            pooled[r, t] = 0.0
    for n in range(rankings.starts[i], rankings.starts[i + 1]):
        if rankings.rows[n] >= 0:
            follows = following[rankings.rows[n]]
            weight = abs(follows) * rankings.counts[n]
            total += weight
            for x in range(size):
                r = rankings.places[n, x]
                turned = np.uint32(r if follows >= 0 else size - 1 - r)
                for t in range(size):
                    pooled[turned, t] += weight * positions[i, t, x]
    return total


@inlined
def _log_less(share: float) -> float:
    """log(1 - share). Nearly every share is small, and then a series is far quicker."""
    if share < 0.02:
        return -share * (1 + share * (1 / 2 + share * (1 / 3)))
    return np.log(max(1 - share, 1e-12))
