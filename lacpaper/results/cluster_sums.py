"""The passes over every mark that `clustering` needs: sums for each item within each cluster."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel


class Marks(NamedTuple):
    """How each item fared on one copy of each of N ballots, which have M marks in all."""

    offsets: Ints
    """(N + 1,) where each ballot's marks begin."""
    copies: Floats
    """(N,)"""
    items: Ints
    surprises: Floats
    """Wins less expected wins."""
    information: Floats
    """How fast the expected wins rise with the item's strength."""
    leads: Floats
    """The item's strength less its rivals', weighted as `information` is."""


class Spread(NamedTuple):
    """(n,) sums over each item's marks, as if they were independent."""

    information: Floats
    noise: Floats
    """The variance of the surprises, according to the model."""
    seen: Floats
    """Their squares."""
    expected: Floats
    """What the model expects of those, after the fit has taken up its part."""


class Products(NamedTuple):
    """(n,) sums over the pairs of an item's marks that share a cluster."""

    seen: Floats
    """Of the products of their surprises."""
    overlap: Floats
    """Of the products of their information."""
    room: Floats
    """The part of `overlap` that the fit has not taken up."""
    overlap_squares: Floats
    """Of the square of each cluster's `overlap`."""
    leads: Floats
    """Of the products of their leads."""
    lead_squares: Floats
    """Over the marks in those pairs, of the squared lead over the information."""
    information: Floats
    """Over the same marks."""


def spread(marks: Marks, weights: Floats, known: Floats) -> Spread:
    """`weights` is (N,), and `known` is all the information about each item."""
    totals = np.zeros((len(known), len(Spread._fields)))
    _add_spread(marks, weights, 1 / known, totals)
    return Spread(*totals.T)


def products(marks: Marks, clusters: Ints, known: Floats) -> Products:
    """`clusters` is (N,)."""
    totals = np.zeros((len(known), len(Products._fields)))
    members = sparse.csr_array((marks.copies, (clusters, np.arange(len(clusters)))))
    room = np.zeros((len(known), 8)), np.empty(len(known) + 1, np.int64)
    _add_products(marks, (members.indices, members.indptr), 1 / known, room, totals)
    return Products(*totals.T)


def pooled(marks: Marks, firsts: Ints, n_items: int) -> Marks:
    """Make one ballot of each run of ballots, from one of `firsts` up to the next."""
    size = len(marks.items)
    offsets, items = np.zeros(len(firsts) + 1, np.int64), np.empty(size, np.int64)
    pool = Marks(offsets, np.ones(len(firsts)), items, *np.zeros((3, size)))
    _pool(marks, np.append(firsts, len(marks.copies)), np.full(n_items, -1), pool)
    return Marks(offsets, pool.copies, items[: offsets[-1]], *(c[: offsets[-1]] for c in pool[3:]))


@inlined
def _marks_of(marks: Marks, ballot: int) -> range:
    """Unsigned, as the items are below, so that no index is checked for counting from the end."""
    return range(np.uint64(marks.offsets[ballot]), np.uint64(marks.offsets[ballot + 1]))


@inner_kernel
def _add_spread(marks: Marks, weights: Floats, variances: Floats, totals: Floats) -> None:
    for n in range(len(weights)):
        for m in _marks_of(marks, n):
            item, information = np.uint64(marks.items[m]), marks.copies[n] * marks.information[m]
            # Fitting an item's strength takes up part of each surprise, and its rival's as much.
            left_over = max(1 - 2 * marks.information[m] * variances[item], 0)
            totals[item, 0] += information
            totals[item, 1] += information * weights[n]
            totals[item, 2] += marks.copies[n] * marks.surprises[m] ** 2
            totals[item, 3] += information * weights[n] * left_over


@inner_kernel
def _add_products(
    marks: Marks,
    members: tuple[Ints, Ints],
    variances: Floats,
    room: tuple[Floats, Ints],
    totals: Floats,
) -> None:
    """The products over pairs are the square of a sum, less the sum of the squares.

    `room` is for each item's sums within the cluster at hand, and a list of the items in it.
    """
    (order, starts), (cells, present) = members, room
    for cluster in range(len(starts) - 1):
        n_present = 0
        for n in order[starts[cluster] : starts[cluster + 1]]:
            for m in _marks_of(marks, n):
                item = np.uint64(marks.items[m])
                present[n_present] = item
                n_present += cells[item, 0] == 0
                _add_mark(marks, m, marks.copies[n], variances[item], cells[item])
        for item in present[:n_present]:
            if cells[item, 0] > 1:  # An item's only vote in a cluster adds no product.
                _add_cell(cells[item], variances[item], totals[item])
            for column in range(8):
                cells[item, column] = 0


@inlined
def _add_mark(marks: Marks, m: int, copies: float, variance: float, cell: Floats) -> None:
    surprise, information, lead = marks.surprises[m], marks.information[m], marks.leads[m]
    cell[0] += copies
    cell[1] += copies * surprise
    cell[2] += copies * surprise**2 / max(1 - information * variance, 1e-9)
    cell[3] += copies * information
    cell[4] += copies * information**2
    cell[5] += copies * lead
    cell[6] += copies * lead**2
    cell[7] += copies * lead**2 / max(information, 1e-300)


@inlined
def _add_cell(cell: Floats, variance: float, totals: Floats) -> None:
    surprise, surprise_squares = cell[1], cell[2]
    information, information_squares = cell[3], cell[4]
    lead, lead_squares, weighted_lead_squares = cell[5], cell[6], cell[7]
    overlap = max(information**2 - information_squares, 0)
    # With few clusters, each has pulled the fit a good way towards itself.
    free = 1 - information * variance
    totals[0] += (surprise**2 - free * surprise_squares) * (overlap > 1e-12)
    totals[1] += overlap
    totals[2] += free * overlap
    totals[3] += overlap**2
    totals[4] += lead**2 - lead_squares
    totals[5] += weighted_lead_squares
    totals[6] += information


@inner_kernel
def _pool(marks: Marks, starts: Ints, latest: Ints, pool: Marks) -> None:
    """`latest` is where in `pool` each item was last put."""
    used = 0
    for run in range(len(starts) - 1):
        for n in range(starts[run], starts[run + 1]):
            for m in _marks_of(marks, n):
                item = np.uint64(marks.items[m])
                if latest[item] < pool.offsets[run]:
                    latest[item], pool.items[used] = used, item
                    used += 1
                pool.surprises[latest[item]] += marks.copies[n] * marks.surprises[m]
                pool.information[latest[item]] += marks.copies[n] * marks.information[m]
                pool.leads[latest[item]] += marks.copies[n] * marks.leads[m]
        pool.offsets[run + 1] = used
