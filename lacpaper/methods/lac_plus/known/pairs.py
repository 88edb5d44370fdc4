"""Known answers as pairs of entries, and how well a set of chances foretold them."""

from typing import NamedTuple

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import UNRANKED
from lacpaper.methods.lac_plus.known import constants
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.ragged import offsets_of, rows_by_length


class KnownPairs(NamedTuple):
    """K pairs whose order is known."""

    ahead: Ints
    """(K,) the entry that is truly ahead."""
    behind: Ints
    problems: Ints
    weights: Floats
    """(K,) those of a problem with L known items add up to L - 1: its pairs are not independent."""

    def only(self, chosen: Bools) -> "KnownPairs":
        columns: list[np.ndarray] = [values[chosen] for values in self]
        return KnownPairs(*columns)

    def log_chances(self, chances: Floats, n_problems: int) -> Floats:
        """(P,) the log probability of each known answer, from (K,) chances of its pairs."""
        logs = np.log(chances.clip(constants.CERTAINTY))
        return np.bincount(self.problems, self.weights * logs, n_problems).astype(float)


def known_pairs(data: Ballots, gold: Ints) -> KnownPairs:
    """`gold` is (E,): how many items are known to be ahead of each entry, or UNRANKED."""
    entries = np.flatnonzero(gold != UNRANKED)
    lengths = np.bincount(data.entry_problems[entries], minlength=len(data.sizes))
    one, other = (entries[cells] for cells in _nearby_pairs(offsets_of(lengths), constants.REACH))
    problems = data.entry_problems[one]
    weights = (lengths[problems] - 1) / np.bincount(problems, minlength=len(lengths))[problems]
    turned = gold[one] > gold[other]
    pairs = KnownPairs(
        np.where(turned, other, one), np.where(turned, one, other), problems, weights
    )
    return pairs.only(gold[one] != gold[other])


def _nearby_pairs(starts: Ints, reach: int) -> tuple[Ints, Ints]:
    """Each cell of ragged rows, paired with up to `reach` of those that follow it in its row."""
    firsts, seconds = [np.zeros(0, int)], [np.zeros(0, int)]
    for _, cells in rows_by_length(starts):
        for step in range(1, min(cells.shape[1], reach + 1)):
            firsts.append(cells[:, :-step].ravel())
            seconds.append(cells[:, step:].ravel())
    return np.concatenate(firsts), np.concatenate(seconds)
