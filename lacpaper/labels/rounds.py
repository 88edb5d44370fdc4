"""Labels laid out so that a processor can work on many items at once.

Items are sorted by their number of labels, most first, and cut into *batches*. The s-th *round* of
a batch holds the s-th label of each of its items that has one, and those are its first so many.
This is the jagged diagonal form of a sparse matrix.
"""

from typing import NamedTuple

import numpy as np

from lacpaper.labels.label_votes import Votes
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import kernel
from lacpaper.numerics.ragged import offsets_of

BATCH = 128


class Rounds(NamedTuple):
    """N labels of I items in B batches and S rounds. A *pair* is an annotator with a label."""

    places: Ints
    """(I,) where each item is among the sorted ones."""
    checked: int
    """How many items have two labels or more."""
    batch_starts: Ints
    """(B + 1,) batch b has the rounds `batch_starts[b]:batch_starts[b + 1]`."""
    round_starts: Ints
    """(S + 1,) round s has the labels `round_starts[s]:round_starts[s + 1]`."""
    pairs: Ints
    """(N,) unsigned, like the next two, which spares Numba its check for a negative index."""
    owners: Ints
    """(M,) the annotator of each of the pairs that occur."""
    labels: Ints
    """(M,) and its label."""

    def by_item(self, batched: Floats) -> Floats:
        """From (B, K, BATCH) values to (I, K)."""
        return batched.swapaxes(1, 2).reshape(-1, batched.shape[1]).take(self.places, axis=0)


def rounds_of(votes: Votes) -> Rounds:
    """Lay the labels out."""
    sizes = votes.sizes
    order = np.argsort(-sizes, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    batch_starts = offsets_of(sizes[order[::BATCH]])
    pairs, owners, labels = votes.pairs
    round_starts, dealt = _deal(offsets_of(sizes), order, batch_starts, pairs)
    unsigned = dealt, owners.astype(np.uint32), labels.astype(np.uint32)
    return Rounds(places, int(np.count_nonzero(sizes > 1)), batch_starts, round_starts, *unsigned)


@kernel
def vote_shares(data: Rounds, classes: int) -> Floats:
    """(B, K, BATCH) the share of each item's labels that name each class; 0 past the last item."""
    shares = np.zeros((len(data.batch_starts) - 1, classes, BATCH))
    for batch in range(len(shares)):
        sizes = np.zeros(BATCH)
        for turn in range(data.batch_starts[batch], data.batch_starts[batch + 1]):
            pairs = data.pairs[data.round_starts[turn] : data.round_starts[turn + 1]]
            for i in range(len(pairs)):
                shares[batch, data.labels[pairs[i]], i] += 1
                sizes[i] += 1
        for k in range(classes):
            for i in range(BATCH):
                shares[batch, k, i] /= max(sizes[i], 1.0)
    return shares


@kernel
def _deal(starts: Ints, order: Ints, batch_starts: Ints, pairs: Ints) -> tuple[Ints, Ints]:
    round_starts = np.zeros(batch_starts[-1] + 1, np.int64)
    dealt, n = np.empty(len(pairs), np.uint32), 0
    for batch in range(len(batch_starts) - 1):
        for turn in range(batch_starts[batch + 1] - batch_starts[batch]):
            for item in order[batch * BATCH : (batch + 1) * BATCH]:
                if starts[item] + turn >= starts[item + 1]:
                    break
                dealt[n] = pairs[starts[item] + turn]
                n += 1
            round_starts[batch_starts[batch] + turn + 1] = n
    return round_starts, dealt
