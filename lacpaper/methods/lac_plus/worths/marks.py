"""Ballots as the worths story reads them: best first, each mark pointing at a leaf of the tree."""

from typing import NamedTuple

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import UNRANKED
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import inlined, kernel
from lacpaper.numerics.ragged import offsets_of, sums

AHEAD, TIED, LAST_NAMED, UNORDERED = range(4)
"""How a mark stands to the next: clearly ahead; within the margin; ahead by any amount, as the last
item of a top-k list is; or in no stated order, as the items left off such a list are."""


class Marks(NamedTuple):
    """N ballots and their M marks."""

    offsets: Ints
    annotators: Ints
    counts: Floats
    repeats: Floats
    """(N,) how many of those copies one person cast."""
    contrasts: Floats
    """(N,) R / (R - 1), for a problem of R items. Votes speak of only R - 1 differences between
    worths, so a Gaussian with R separate variances needs that much more precision in each."""
    leaves: Ints
    gaps: Ints
    """(M,) one of the four relations. A ballot's last mark is AHEAD."""
    first: Bools
    """(M,) whether the item was shown first."""
    shuffled: Floats
    """(N,) what the ballot counts for as evidence of a liking for the first shown."""


def marks_of(data: Ballots) -> Marks:
    """The votes, with entries for leaves."""
    order, gaps = np.empty(len(data.slots), np.int64), np.zeros(len(data.slots), np.int8)
    unnamed = np.zeros_like(data.lengths) if data.unnamed is None else data.unnamed
    _best_first(data.offsets, data.positions, unnamed, order, gaps)
    sizes = data.sizes[data.problems]
    return Marks(
        offsets=data.offsets,
        annotators=data.annotators,
        counts=data.counts,
        repeats=np.minimum(data.counts, 1) if data.anonymous else data.counts,
        contrasts=sizes / np.maximum(sizes - 1, 1),
        leaves=data.mark_entries[order],
        gaps=gaps,
        first=np.zeros(len(order), bool) if data.shown is None else data.shown[order] == 0,
        shuffled=_shuffled(data),
    )


def _shuffled(data: Ballots) -> Floats:
    """1, less how much more often the item shown first is shown first than the ballot's others.

    That is about 1 if the order is drawn by lot. It is 0 if the order never changes: the first
    shown may then simply be the better.
    """
    if data.shown is None:
        return np.zeros(len(data.counts))
    first, ballots = data.shown == 0, data.mark_ballots
    items, copies = data.entry_items[data.mark_entries], data.counts[ballots]
    usually = (sums(items, copies * first) / np.maximum(sums(items, copies), 1e-300))[items]
    signs = np.where(first, 1, -1 / np.maximum(data.lengths - 1, 1)[ballots])
    return 1 - sums(ballots, signs * usually, len(data.counts))


def marks_of_gold(data: Ballots, gold: Ints) -> Marks:
    """The known orders as one annotator's ballots. Items that gold ties are in no stated order."""
    known = np.flatnonzero(gold != UNRANKED)
    known = known[np.lexsort([gold[known], data.entry_problems[known]])]
    problems, lengths = np.unique(data.entry_problems[known], return_counts=True)
    offsets, sizes = offsets_of(lengths), data.sizes[problems]
    gaps = np.where(np.diff(gold[known], append=-1) == 0, UNORDERED, AHEAD).astype(np.int8)
    gaps[offsets[1:] - 1] = AHEAD
    return Marks(
        offsets=offsets,
        annotators=np.zeros(len(problems), np.int64),
        counts=np.ones(len(problems)),
        repeats=np.ones(len(problems)),
        contrasts=sizes / np.maximum(sizes - 1, 1),
        leaves=known,
        gaps=gaps,
        first=np.zeros(len(known), bool),
        shuffled=np.zeros(len(problems)),
    )


@inlined
def joins_next(gap: int) -> bool:
    """Whether a mark and the next are members of one group, in no stated order."""
    return gap in (TIED, UNORDERED)


@kernel
def _best_first(offsets: Ints, positions: Ints, unnamed: Ints, order: Ints, gaps: Ints) -> None:
    order[:] = -1
    for n in range(len(offsets) - 1):
        start, named = offsets[n], offsets[n + 1] - offsets[n] - unnamed[n]
        for mark in range(start, offsets[n + 1]):
            place = start + positions[mark]
            while order[place] >= 0:
                gaps[place] = TIED if positions[mark] < named else UNORDERED
                place += 1
            order[place] = mark
        if unnamed[n] and named:
            gaps[start + named - 1] = LAST_NAMED
