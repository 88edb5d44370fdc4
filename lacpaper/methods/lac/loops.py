"""The loops over rankings: votes into scores for the kernel, and marginals into counts."""

from typing import NamedTuple

import numpy as np

from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel, kernel


class Votes(NamedTuple):
    """N rankings, as the loops read them."""

    given: Ints
    """(N, R) the item at each place."""
    owners: Ints
    """(N,) the ranking's row of Delta."""
    who: Ints
    """(N,) its row of Pi."""
    counts: Floats
    by_item: bool
    """Whether the matrices are indexed by item, and not by position."""


@kernel
def list_by_place(positions: Ints, owners: Ints, slots: Ints, given: Ints) -> None:
    """Fill `given[n, r]` with the item that ranking n puts at place r: the paper's d_r."""
    for n in range(len(owners)):
        for x in range(slots.shape[1]):
            given[n, positions[n, slots[owners[n], x]]] = x


@inner_kernel
def add_scores(
    votes: Votes, log_pi: Floats, log_delta: Floats, log_distance: Floats, scores: Floats
) -> None:
    """Add the log of each factor of Eq. 7 to the (true position, item) cell that it depends on."""
    given, owners, who, counts, by_item = votes
    size = np.uint32(given.shape[1])
    for n in range(len(given)):
        i, j, count = np.uint32(owners[n]), np.uint32(who[n]), counts[n]
        for r in range(size):
            d = given[n, r]
            if by_item:
                for x in range(size):
                    scores[i, r, x] += count * (log_pi[j, x, d] + log_delta[i, x, d])
                    scores[i, x, d] -= count * log_distance[r, x]
            else:
                for t in range(size):
                    factors = log_pi[j, r, t] + log_delta[i, r, t] - log_distance[r, t]
                    scores[i, t, d] += count * factors


@inner_kernel
def add_counts(votes: Votes, marginals: Floats, pi_counts: Floats, delta_counts: Floats) -> None:
    """Add how often each cell of Pi and Delta is expected to have been used."""
    given, owners, who, counts, by_item = votes
    size = np.uint32(given.shape[1])
    for n in range(len(given)):
        i, j, count = np.uint32(owners[n]), np.uint32(who[n]), counts[n]
        for r in range(size):
            d = given[n, r]
            if by_item:
                for x in range(size):
                    pi_counts[j, x, d] += count * marginals[i, r, x]
                    delta_counts[i, x, d] += count * marginals[i, r, x]
            else:
                for t in range(size):
                    chance = count * marginals[i, t, d]
                    pi_counts[j, r, t] += chance
                    delta_counts[i, r, t] += chance
