"""Letting the votes choose between the two stories.

Each story's *score* is the sum, over the ballots, of the log probability that it gives to a ballot
from all the others. Their weights are proportional to exp(score) (pseudo-Bayesian model averaging:
Geisser and Eddy, 1979). The orders story can speak only of short lists that most ballots cover, so
the scores are taken on those problems, and any others follow the worths story.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lacpaper import lattice
from lacpaper.core.ballots import Ballots
from lacpaper.core.fit import Duels
from lacpaper.core.reshaping import of_problems
from lacpaper.methods.lac_plus import constants
from lacpaper.methods.lac_plus.orders import MAX_ITEMS, fit_orders
from lacpaper.methods.lac_plus.story import Brief, Story
from lacpaper.methods.lac_plus.worths import WorthsStory
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import spans


class Share(NamedTuple):
    """The `rows` of some problems that a story speaks of, its own numbers for them, and weights."""

    story: Story
    rows: Ints
    numbers: Ints
    weights: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Mixture:
    """The stories that have any weight. `orders` is fitted to the `short` problems alone."""

    data: Ballots
    worths: Story | None
    orders: Story | None = None
    short: Ints
    weight: float = 0.0
    """The weight of the orders story, on the short problems."""
    scores: tuple[float, float] = (np.nan, np.nan)
    """The mean score of a ballot under orders and under worths."""

    @property
    def stories(self) -> dict[str, Story]:
        named = {"orders": self.orders, "worths": self.worths}
        return {name: story for name, story in named.items() if story is not None}

    def shares(self, problems: Ints) -> Iterator[Share]:
        """Each story's part in the answer to `problems`."""
        numbers = np.searchsorted(self.short, problems)
        weights = self.weight * (np.append(self.short, -1)[numbers] == problems)
        if self.orders is not None and len(rows := np.flatnonzero(weights > 0)):
            yield Share(self.orders, rows, numbers[rows], weights[rows])
        if self.worths is not None and len(rows := np.flatnonzero(weights < 1)):
            yield Share(self.worths, rows, problems[rows], 1 - weights[rows])

    def annotator_shares(self) -> Iterator[tuple[Story, Floats]]:
        """Each story, and (J,) how much of each annotator's work it accounts for."""
        data, share = self.data, np.zeros(self.data.n_annotators)
        if self.orders is not None:
            work = data.counts * (data.lengths + 1e-9)
            short = np.bincount(
                data.annotators, work * np.isin(data.problems, self.short), len(share)
            )
            whole = np.bincount(data.annotators, work, len(share))
            share = self.weight * np.divide(short, whole, out=np.ones(len(share)), where=whole > 0)
            yield self.orders, share
        if self.worths is not None:
            yield self.worths, 1 - share

    def predict(self, duels: Duels) -> Floats:
        """See `Story.predict`."""
        if self.orders is None:
            assert self.worths is not None
            return self.worths.predict(duels)
        entries = _entries(self.data, self.short)
        number = np.full(len(self.data.entry_items) + 1, -1)
        number[entries] = np.arange(len(entries))
        left, right = number[duels.left_entries], number[duels.right_entries]
        by_orders = self.orders.predict(duels._replace(left_entries=left, right_entries=right))
        if self.worths is None:
            return by_orders
        weights = self.weight * ((left >= 0) & (right >= 0))
        return weights * by_orders + (1 - weights) * self.worths.predict(duels)


def fit_mixture(brief: Brief) -> Mixture:
    """Score both stories, and fit to all the votes those that have any weight."""
    data = brief.data
    short = _short_problems(data)
    if not (data.sizes[short] > 1).any():
        return Mixture(data=data, worths=WorthsStory(brief, scored=False), short=short)

    samples = list(_samples(brief, short))
    for sample in samples:
        trial = _of_problems(brief, sample)
        if sample is not samples[-1]:
            trial = replace(trial, tol=max(brief.tol, constants.AUDITION_TOLERANCE))
        worths = WorthsStory(trial)
        orders = fit_orders(replace(trial, leanings=worths.leanings))
        scores = np.array([orders.scores(), worths.scores()]) * trial.data.counts
        leads = np.bincount(trial.data.problems, scores[0] - scores[1])
        # A fit that is still moving can be out by about that much on every pair of neighbours.
        gaps = trial.data.counts @ np.maximum(trial.data.lengths - 1, 0)
        lead = leads.sum() - gaps * (_unrest(orders) - _unrest(worths))
        weight = float(np.exp(-np.logaddexp(0, -lead)))
        negligible = min(weight, 1 - weight) < constants.NEGLIGIBLE_WEIGHT
        noise = constants.DECISIVE_ERRORS * leads.std() * len(leads) ** 0.5
        if negligible and abs(lead) > noise + gaps * trial.tol:
            break
    weight = float(round(weight)) if negligible else weight
    mean_scores = scores.sum(axis=1) / trial.data.counts.sum()

    everything, leanings = len(data.sizes), worths.leanings_of(data.entry_items)
    whole: WorthsStory | None = worths if len(sample) == everything else None
    if whole is None and (weight < 1 or len(short) < everything or (weight and leanings is None)):
        whole = WorthsStory(brief, scored=False)
        leanings = whole.leanings
    if weight and len(sample) < len(short):
        orders = fit_orders(_of_problems(replace(brief, leanings=leanings), short))
    return Mixture(
        data=data,
        worths=whole,
        orders=orders if weight else None,
        short=short,
        weight=weight,
        scores=(float(mean_scores[0]), float(mean_scores[1])),
    )


def _short_problems(data: Ballots) -> Ints:
    """Those that the orders story can take."""
    lengths = data.lengths
    if data.unnamed is not None:
        # On all but the shortest lists, unnamed items leave too many likely orders to sum over.
        lengths = lengths - data.unnamed * (lengths > lattice.SHORT)
    cast = np.bincount(data.problems, data.counts)
    covered = np.bincount(data.problems, data.counts * lengths) / cast
    return np.flatnonzero((data.sizes <= MAX_ITEMS) & (2 * covered > data.sizes))


def _unrest(story: Story) -> float:
    """How far a story that never settled was moving, at the most, in the later half of its fit."""
    return 0.0 if story.converged else max(story.trace[len(story.trace) // 2 :], default=0.0)


def _samples(brief: Brief, short: Ints) -> Iterator[Ints]:
    """Ever larger samples of the short problems, those with gold first."""
    # Multiples of the golden ratio pick problems evenly, out of step with any rota of people.
    turn = short * (5**0.5 - 1) / 2 % 1
    if brief.gold is not None:
        turn -= np.isin(short, brief.data.entry_problems[brief.gold > 0]) * (turn < 0.5)
    size = constants.AUDITION_PROBLEMS
    while 2 * size < len(short) and size <= constants.LARGEST_AUDITION:
        yield short[np.sort(np.argpartition(turn, size)[:size])]
        size *= constants.AUDITION_GROWTH
    if size <= constants.LARGEST_AUDITION:
        yield short


def _entries(data: Ballots, problems: Ints) -> Ints:
    return spans(data.entry_starts[problems], data.sizes[problems])


def _of_problems(brief: Brief, problems: Ints) -> Brief:
    data = brief.data
    if len(problems) == len(data.sizes):
        return brief
    entries = _entries(data, problems)
    gold = None if brief.gold is None else brief.gold[entries]
    return replace(
        brief,
        data=of_problems(data, problems),
        gold=gold if gold is not None and gold.max() > 0 else None,
        seen=None if brief.seen is None else brief.seen[np.isin(data.problems, problems)],
        leanings=None if brief.leanings is None else brief.leanings[entries],
    )
