"""An answer that takes the place of the fitted model's, and the scores that it rests on."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.fit import Duels, Fit
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.orders import Orders


class Beliefs(NamedTuple):
    """The answer for one of `Ballots.lists`."""

    orders: Orders
    confidence: Floats
    """(I,) the chance of the whole order."""
    pairs: Callable[[], Floats]
    """(I, R, R) the chance that slot x is ahead of slot y; 0 on the diagonal."""
    positions: Callable[[], Floats]
    """(I, R, R) the chance that position t holds slot x."""


def with_beliefs(data: Ballots, fit: Fit, beliefs: list[Beliefs], kept: Bools | None = None) -> Fit:
    """Put `beliefs` in place of the fit's answer, except on the (P,) problems that are `kept`."""
    keeps = np.zeros(len(data.sizes), bool) if kept is None else kept
    if keeps.all():
        return fit

    def merge(old: np.ndarray, new: np.ndarray, problems: Ints | slice) -> np.ndarray:
        return np.where(keeps[problems].reshape(-1, *[1] * (new.ndim - 1)), old, new)

    def tables(old: Callable[[], list[Floats]] | None, new: list[Floats]) -> list[Floats]:
        if old is None or not keeps.any():
            return new
        blocks = zip(old(), new, data.lists, strict=True)
        return [merge(before, after, lists.problems) for before, after, lists in blocks]

    orders = [
        Orders(*(merge(*fields, lists.problems) for fields in zip(old, new.orders, strict=True)))
        for old, new, lists in zip(fit.orders, beliefs, data.lists, strict=True)
    ]
    columns = dict(fit.problem_columns)
    for name, values in {
        "confidence": [own.confidence for own in beliefs],
        "doubt": [expected_wrong(own.pairs(), own.orders) for own in beliefs],
    }.items():
        columns[name] = merge(columns[name], data.per_problem(values), slice(None))

    def pairs() -> list[Floats]:
        return tables(fit.pair_probabilities, [own.pairs() for own in beliefs])

    return replace(
        fit,
        orders=orders,
        problem_columns=columns,
        pair_probabilities=pairs,
        position_probabilities=lambda: tables(
            fit.position_probabilities, [own.positions() for own in beliefs]
        ),
    )


def pair_chances(data: Ballots, tables: list[Floats], ahead: Ints, behind: Ints) -> Floats:
    """Look up pairs of entries, each of one problem, in an (I, R, R) table for each size."""
    chances, problems = np.empty(len(ahead)), data.entry_problems[ahead]
    firsts = data.entry_starts[problems]
    for lists, table in zip(data.lists, tables, strict=True):
        here = data.sizes[problems] == lists.size
        rows = np.searchsorted(lists.problems, problems[here])
        chances[here] = table[rows, (ahead - firsts)[here], (behind - firsts)[here]]
    return chances


def with_crowd_prediction(data: Ballots, fit: Fit, shares: Callable[[], list[Floats]]) -> Fit:
    """Predict a vote on a pair that the crowd has seen by the share of its votes, for everyone."""
    if (model := fit.predict) is None:
        return fit

    def predict(duels: Duels) -> Floats:
        chances = np.array(model(duels))
        left, right = duels.left_entries, duels.right_entries
        seen = (left >= 0) & (right >= 0) & (left != right)
        if duels.annotators is not None:
            seen &= duels.annotators < 0
        chances[seen] = pair_chances(data, shares(), left[seen], right[seen])
        return chances

    return replace(fit, predict=predict)


def mark_scores(data: Ballots) -> Floats:
    """(M,) the items that a ballot puts behind each mark less those ahead, over the others: Borda's
    score, from -1 to 1."""
    lengths = data.lengths[data.mark_ballots]
    places = data.offsets[data.mark_ballots] + data.positions
    level = np.bincount(places, minlength=1)[places]
    return (lengths - level - 2.0 * data.positions) / np.maximum(lengths - 1, 1)


def position_shares(slots: Ints) -> Floats:
    """From (I, S, R) drawn orders, (I, R, R) how often position t holds slot x."""
    count, draws, size = slots.shape
    cells = (np.arange(count)[:, None, None] * size + np.arange(size)) * size + slots
    return np.bincount(cells.ravel(), minlength=count * size**2).reshape(-1, size, size) / draws


def expected_wrong(pairs: Floats, orders: Orders) -> Floats:
    """(I,) the expected number of pairs that are the other way round, from (I, R, R) chances."""
    places = orders.positions
    return (pairs * (places[:, :, None] > places[:, None, :])).sum(axis=(1, 2))
