"""How much less votes tell than independent ones would, when they share problems or annotators.

An item does better on some problems than on others, and pleases some annotators more. Its surprises
(wins less expected wins) on ballots that share one then go the same way. Their products measure
that, and give the design effect of survey sampling: the factor by which a variance grows.

Part of the doubt about an item is doubt about its rivals, and theirs. Little of a quirk is passed
along such a chain: it helps an item as much against those above it as against those below. It is
passed on only as far as the item's rivals within one cluster are all on the same side of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.ragged import sums
from lacpaper.results.cluster_sums import Marks, Products, pooled, products, spread

POOLED_CLUSTERS = 10
"""How many clusters of an item's own weigh as much as what all the items show together."""
PRIOR_INFORMATION = 4.0
"""That of 16 even votes, with the noise that the model expects: short records prove no less."""


class Inflation(NamedTuple):
    """(n,) design effects."""

    factors: Floats
    """On the variance that an item would have if its rivals' strengths were known."""
    passed_on: Floats
    """On the rest of its variance."""
    freedom: Floats
    """The degrees of freedom of `factors` (Satterthwaite's), which are few if the clusters are."""


def shares_problems(data: Ballots) -> bool:
    """Whether any problem has more than one ballot."""
    return bool(sums(data.problems, data.counts).max() > 1)


def inflation(data: Ballots, marks: Marks, weights: Floats, known: Floats) -> Inflation:
    """The design effects, from each ballot's weight and all the information about each item."""
    alone = spread(marks, weights, known)
    dispersion = (alone.seen.sum() + PRIOR_INFORMATION) / (alone.expected.sum() + PRIOR_INFORMATION)
    factors = passed_on = 1 + (dispersion * alone.noise - alone.information) / known
    doubts = np.zeros(len(known))
    for together in _products_by_kind(data, marks, known):
        if together.room.sum() > 1e-9:  # Some item has two votes in one cluster, and one elsewhere.
            variances, freedom = _excess(together)
            added = variances / known
            factors, passed_on = factors + added, passed_on + _one_sidedness(together) * added
            doubts += added**2 / freedom
    return Inflation(factors, passed_on, factors**2 / np.maximum(doubts, 1e-6 * factors**2))


def _products_by_kind(data: Ballots, marks: Marks, known: Floats) -> Iterator[Products]:
    """Within problems and then within annotators, if there are several."""
    by_problem = len(data.problem_ids) > 1 and shares_problems(data)
    if by_problem:
        yield products(marks, data.problems, known)
    if data.n_annotators > 1 and not data.anonymous:
        annotators = data.annotators
        if by_problem:  # What one annotator repeats within a problem has been counted already.
            firsts = np.flatnonzero(~data.again)
            marks, annotators = pooled(marks, firsts, len(known)), annotators[firsts]
        yield products(marks, annotators, known)


def _excess(together: Products) -> tuple[Floats, Floats]:
    """What the clusters add to the variance of each item's total surprise, and its freedom."""
    seen, room = together.seen, together.room
    own = (together.overlap**2 / together.overlap_squares.clip(1e-300) - 1).clip(0)
    # Two items that meet only each other show the same surprises twice.
    others = min(max(own.sum() - 2 * own.mean(), 0), POOLED_CLUSTERS)
    weight = own / (own + POOLED_CLUSTERS)
    variance = weight * seen / room.clip(1e-12) + (1 - weight) * seen.sum() / room.sum()
    return variance.clip(0) * together.overlap, (own + others).clip(1)


def _one_sidedness(together: Products) -> float:
    """The correlation between an item's leads on two ballots of one cluster, from 0 to 1."""
    shared = together.leads.sum() / together.overlap.sum()
    alone = together.lead_squares.sum() / together.information.sum()
    return float(np.clip(shared / alone, 0, 1)) if alone > 1e-12 else 1.0
