"""The loops over ballots for habits: counting places, and reading the tables without a problem.

A row of a table is one vector, with a lane for each true position. Its other lanes are not used,
and may run on into the next row.
"""

from typing import NamedTuple

import numpy as np

from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.vectors import (
    Vector,
    add_to,
    larger,
    load,
    log,
    spread,
    store,
    vectors,
    with_room,
)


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
    def of_ballots(cls, counts: Floats) -> "Tally":
        """Take counts to come from single ballots on problems whose order was sure."""
        ballots = counts.sum(axis=(1, 2)) / counts.shape[1]
        return cls(counts, counts.copy(), np.column_stack([ballots, ballots]))


class Factors(NamedTuple):
    """The log of a cell's factor without one unit is `logs + log(1 - sway * the unit's count)`."""

    logs: Floats
    sway: Floats

    @classmethod
    def of(cls, logs: Floats, sway: Floats) -> "Factors":
        return cls(with_room(logs), with_room(sway))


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


class _Rows(NamedTuple):
    """Room for one problem's tables, each (R, WIDTH)."""

    chances: Floats
    """Of each slot's being at each position."""
    pooled: Floats
    """By place, for the crowd."""
    earned: Floats
    """By slot."""


def count_places(rankings: Rankings, following: Floats, positions: Floats) -> tuple[Tally, Tally]:
    """The tallies of each person and of the crowd, under (I, R, R) chances of positions."""
    size, people = positions.shape[1], len(following)
    tables, weights = vectors(2, people + 1, size), np.zeros((people + 1, 2))
    tables.fill(0.0)
    wide = Tally(tables[0], tables[1], weights)  # The last table is the crowd's.
    _count_places(rankings, following, positions, wide, _Rows(*vectors(3, size)))
    counts, squares = np.ascontiguousarray(tables[..., :size])
    personal = Tally(counts[:people], squares[:people], weights[:people])
    return personal, Tally(counts[people:], squares[people:], weights[people:])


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
    rows = _Rows(*vectors(3, positions.shape[1]))
    _add_habits(rankings, following, positions, factors, into, rows)


@inner_kernel
def _count_places(
    rankings: Rankings, following: Floats, positions: Floats, tally: Tally, rows: _Rows
) -> None:
    size, crowd = np.uint32(positions.shape[1]), len(following)
    for i in range(len(positions)):
        weight = _pool(rankings, following, positions, i, rows)
        tally.weights[crowd, 0] += weight
        tally.weights[crowd, 1] += weight**2
        for r in range(size):
            count = load(rows.pooled, r)
            add_to(tally.counts, (crowd, r), count)
            add_to(tally.squares, (crowd, r), count * count)
        for n in range(np.uint32(rankings.starts[i]), np.uint32(rankings.starts[i + 1])):
            if rankings.rows[n] >= 0:
                row, copies = np.uint32(rankings.rows[n]), rankings.copies[n]
                tally.weights[row, 0] += copies
                tally.weights[row, 1] += copies**2
                for x in range(size):
                    count = spread(copies) * load(rows.chances, x)
                    add_to(tally.counts, (row, rankings.places[n, x]), count)
                    add_to(tally.squares, (row, rankings.places[n, x]), count * count)


@inner_kernel
def _add_habits(
    rankings: Rankings,
    following: Floats,
    positions: Floats,
    factors: tuple[Factors, Factors],
    into: Destination,
    rows: _Rows,
) -> None:
    (personal, crowd), size = factors, np.uint32(positions.shape[1])
    for x in range(size):
        store(rows.earned, x, spread(0.0))
    for i in range(len(positions)):
        _pool(rankings, following, positions, i, rows)
        for r in range(size):
            store(rows.pooled, r, _without(crowd, (0, r, 0), load(rows.pooled, r)))
        table = -1
        for n in range(np.uint32(rankings.starts[i]), np.uint32(rankings.starts[i + 1])):
            if rankings.rows[n] >= 0:
                if table != into.tables[n]:
                    _hand_over(rows.earned, into.cells, table)
                row, table = np.uint32(rankings.rows[n]), into.tables[n]
                follows, copies = following[row], spread(rankings.copies[n])
                for x in range(size):
                    place = rankings.places[n, x]
                    own = _without(personal, (row, place, 0), copies * load(rows.chances, x))
                    shared = load(rows.pooled, place if follows >= 0 else size - 1 - place)
                    both = own + spread(abs(follows)) * shared
                    add_to(rows.earned, x, spread(into.counts[n]) * both)
        _hand_over(rows.earned, into.cells, table)


@inlined
def _pool(rankings: Rankings, following: Floats, positions: Floats, i: int, rows: _Rows) -> float:
    """Fill in problem i's chances, and its counts for the crowd. Returns its ballots' weight."""
    size, total = np.uint32(positions.shape[1]), 0.0
    for x in range(size):
        store(rows.pooled, x, spread(0.0))
        store(rows.chances, x, spread(0.0))
        for t in range(size):
            rows.chances[x, t] = positions[i, t, x]
    for n in range(np.uint32(rankings.starts[i]), np.uint32(rankings.starts[i + 1])):
        if rankings.rows[n] >= 0:
            follows = following[rankings.rows[n]]
            weight = abs(follows) * rankings.counts[n]
            total += weight
            for x in range(size):
                r = rankings.places[n, x]
                turned = r if follows >= 0 else size - 1 - r
                add_to(rows.pooled, turned, spread(weight) * load(rows.chances, x))
    return total


@inlined
def _hand_over(earned: Floats, cells: Floats, table: int) -> None:
    """Move what has been earned to a table, unless that is -1."""
    size = np.uint32(len(earned) if table >= 0 else 0)
    for x in range(size):
        for t in range(size):
            cells[np.uint32(table), t, x] += earned[x, t]
        store(earned, x, spread(0.0))


@inlined
def _without(factors: Factors, row: tuple[int, int, int], counts: Vector) -> Vector:
    """The logs of a row of factors, without a unit that has those `counts`."""
    left = spread(1.0) - load(factors.sway, row) * counts
    return load(factors.logs, row) + log(larger(left, spread(1e-12)))
