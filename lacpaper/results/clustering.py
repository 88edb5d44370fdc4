"""How much less votes tell than independent ones would, when they share problems or annotators.

An item does better on some problems than on others, and pleases some annotators more. Its surprises
(wins less expected wins) on ballots that share one then go the same way. Their products measure
that, and give the design effect of survey sampling: the factor by which a variance grows.

Part of the doubt about an item is doubt about its rivals, and theirs. Little of a quirk is passed
along such a chain: it helps an item as much against those above it as against those below. It is
passed on only as far as the item's rivals within one cluster are all on the same side of it.
"""

from typing import NamedTuple

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.codes import number_keys, number_pairs
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import offsets_of, sums

POOLED_CLUSTERS = 10
"""How many clusters of an item's own weigh as much as what all the items show together."""
PRIOR_INFORMATION = 4.0
"""That of 16 even votes, with the noise that the model expects: short records prove no less."""


class Marks(NamedTuple):
    """(M,) how each item fared on one copy of each ballot."""

    items: Ints
    surprises: Floats
    information: Floats
    """How fast the expected wins rise with the item's strength."""
    leads: Floats
    """The item's strength less its rivals', weighted as `information` is."""
    noise: Floats
    """The variance of the surprise, according to the model."""


class Inflation(NamedTuple):
    """(n,) design effects."""

    factors: Floats
    """On the variance that an item would have if its rivals' strengths were known."""
    passed_on: Floats
    """On the rest of its variance."""
    freedom: Floats
    """The degrees of freedom of `factors` (Satterthwaite's), which are few if the clusters are."""


class _Excess(NamedTuple):
    """What one kind of cluster adds to the variance of each item's total surprise."""

    variances: Floats
    freedom: Floats
    passed_on: float


class _Cells(NamedTuple):
    """The part that an item has in each of some sets of ballots, repeated `copies` times."""

    ballots: Ints
    """Any one of the set."""
    items: Ints
    surprises: Floats
    information: Floats
    leads: Floats
    copies: Floats


def shares_problems(data: Ballots) -> bool:
    """Whether any problem has more than one ballot."""
    return bool(sums(data.problems, data.counts).max() > 1)


def inflation(data: Ballots, marks: Marks, known: Floats) -> Inflation:
    """The design effect for each item, given all the information about its strength."""
    n_items = len(known)
    copies = data.counts[data.mark_ballots]
    cells = _Cells(
        data.mark_ballots, marks.items, marks.surprises, marks.information, marks.leads, copies
    )
    information = sums(marks.items, copies * marks.information, n_items).clip(1e-12)
    # Fitting an item's strength takes up part of each surprise, and its rival's takes as much.
    left_over = (1 - 2 * marks.information / known[marks.items]).clip(0)
    seen, expected = copies @ marks.surprises**2, copies @ (marks.noise * left_over)
    dispersion = (seen + PRIOR_INFORMATION) / (expected + PRIOR_INFORMATION)
    noise = dispersion * sums(marks.items, copies * marks.noise, n_items)
    factors = passed_on = 1 + (noise - information) / known
    doubts = np.zeros(n_items)

    shared = []
    if len(data.problem_ids) > 1 and shares_problems(data):
        shared.append((data.problems, cells))
    if data.n_annotators > 1 and not data.anonymous:
        if shared:  # What one annotator repeats within a problem has been counted already.
            another = (np.diff(data.problems) != 0) | (np.diff(data.annotators) != 0)
            cells = _pooled(cells, offsets_of(another), n_items)[1]
        shared.append((data.annotators, cells))
    for clusters, parts in shared:
        if (excess := _excess(parts, clusters, known)) is not None:
            added = excess.variances / known
            factors, passed_on = factors + added, passed_on + excess.passed_on * added
            doubts += added**2 / excess.freedom
    return Inflation(factors, passed_on, factors**2 / np.maximum(doubts, 1e-6 * factors**2))


def _pooled(cells: _Cells, clusters: Ints, n_items: int) -> tuple[Ints, _Cells]:
    """Add up each item's cells within each cluster of ballots, and say where each cell went."""
    whole, _, items = number_pairs(clusters[cells.ballots], cells.items, n_items)
    ballots = np.empty_like(items)
    ballots[whole] = cells.ballots
    surprises, information, leads = (
        sums(whole, cells.copies * column)
        for column in (cells.surprises, cells.information, cells.leads)
    )
    return whole, _Cells(ballots, items, surprises, information, leads, np.ones(len(items)))


def _in_company(parts: _Cells, clusters: Ints, n_items: int) -> _Cells:
    """Leave out those that are their item's only vote in a cluster: they add no product."""
    keys: Ints = clusters[parts.ballots] * n_items + parts.items
    if keys.max() > 8 * len(keys):
        keys = number_keys(keys)[0]
    kept = np.flatnonzero((np.bincount(keys, parts.copies) > 1)[keys])
    columns: list[np.ndarray] = [column[kept] for column in parts]
    return _Cells(*columns)


def _excess(parts: _Cells, clusters: Ints, known: Floats) -> _Excess | None:
    """None if no item has two votes in one cluster and another elsewhere."""
    n_items = len(known)
    parts = _in_company(parts, clusters, n_items)
    if not len(parts.items):
        return None
    whole, cells = _pooled(parts, clusters, n_items)
    unfitted = (1 - parts.information / known[parts.items]).clip(1e-9)
    alone = sums(whole, parts.copies * parts.surprises**2 / unfitted)
    overlap = cells.information**2 - sums(whole, parts.copies * parts.information**2)
    overlap = overlap.clip(0)
    # With few clusters, each has pulled the fit a good way towards itself.
    free = 1 - cells.information / known[cells.items]
    products = (cells.surprises**2 - free * alone) * (overlap > 1e-12)

    def by_item(values: Floats) -> Floats:
        return sums(cells.items, values, n_items)

    seen, room = by_item(products), by_item(free * overlap)
    if room.sum() < 1e-9:
        return None
    own = (by_item(overlap) ** 2 / by_item(overlap**2).clip(1e-300) - 1).clip(0)
    # Two items that meet only each other show the same surprises twice.
    others = min(max(own.sum() - 2 * own.mean(), 0), POOLED_CLUSTERS)
    weight = own / (own + POOLED_CLUSTERS)
    variance = weight * seen / room.clip(1e-12) + (1 - weight) * seen.sum() / room.sum()
    passed_on = _one_sidedness(parts, cells, overlap.sum())
    return _Excess(variance.clip(0) * by_item(overlap), (own + others).clip(1), passed_on)


def _one_sidedness(parts: _Cells, cells: _Cells, overlap: float) -> float:
    """The correlation between an item's leads on two ballots of one cluster, from 0 to 1."""
    squares = parts.copies * parts.leads**2
    together = (cells.leads @ cells.leads - squares.sum()) / overlap
    alone = (squares / parts.information.clip(1e-300)).sum() / cells.information.sum()
    return float(np.clip(together / alone, 0, 1)) if alone > 1e-12 else 1.0
