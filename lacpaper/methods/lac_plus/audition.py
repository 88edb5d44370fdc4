"""Letting the votes choose between the two stories.

Each story's *score* is the sum, over the ballots, of the log probability that it gives to a ballot
from all the others. Their weights are proportional to exp(score) (pseudo-Bayesian model averaging:
Geisser and Eddy, 1979). The orders story can speak only of short lists that most ballots cover, so
the scores are taken on those problems, and any others follow the worths story.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lacpaper import lattice
from lacpaper.core.ballots import Ballots
from lacpaper.core.reshaping import of_problems
from lacpaper.methods.lac_plus import constants
from lacpaper.methods.lac_plus.mixture import Mixture, entries_of, orders_weight
from lacpaper.methods.lac_plus.orders import MAX_ITEMS, fit_orders
from lacpaper.methods.lac_plus.story import Brief, Story
from lacpaper.methods.lac_plus.worths import WorthsStory
from lacpaper.numerics.arrays import Ints


def fit_mixture(brief: Brief) -> Mixture:
    """Score both stories, and fit to all the votes those that have any weight."""
    data = brief.data
    short = _short_problems(data)
    if not (data.sizes[short] > 1).any():
        return Mixture(data=data, worths=WorthsStory(brief, scored=False), short=short)

    samples = list(_samples(brief, short))
    for sample in samples:
        trial, rough = _of_problems(brief, sample), sample is not samples[-1]
        if rough:
            trial = replace(trial, tol=max(brief.tol, constants.AUDITION_TOLERANCE))
        worths = WorthsStory(trial)
        orders = fit_orders(replace(trial, leanings=worths.leanings))
        counts = trial.data.counts
        gaps = counts @ np.maximum(trial.data.lengths - 1, 0)
        # The gains of a fit that stopped early are wild, so only their bound is used.
        by_worths = worths.plain_scores if rough else worths.scores()
        shortfall = gaps * constants.LARGEST_GAIN if rough else counts @ worths.gains
        scores = np.array([orders.scores(), by_worths]) * counts
        leads = np.bincount(trial.data.problems, scores[0] - scores[1])
        # A fit that is still moving can be out by about that much on every pair of neighbours.
        lead = leads.sum() - gaps * (_unrest(orders) - _unrest(worths))
        weight = orders_weight(lead, shortfall)
        negligible = min(weight, 1 - weight) < constants.NEGLIGIBLE_WEIGHT
        noise = constants.DECISIVE_ERRORS * leads.std() * len(leads) ** 0.5 + gaps * trial.tol
        if negligible and not -noise < lead < shortfall + noise:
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


def _of_problems(brief: Brief, problems: Ints) -> Brief:
    data = brief.data
    if len(problems) == len(data.sizes):
        return brief
    entries = entries_of(data, problems)
    gold = None if brief.gold is None else brief.gold[entries]
    return replace(
        brief,
        data=of_problems(data, problems),
        gold=gold if gold is not None and gold.max() > 0 else None,
        seen=None if brief.seen is None else brief.seen[np.isin(data.problems, problems)],
        leanings=None if brief.leanings is None else brief.leanings[entries],
    )
