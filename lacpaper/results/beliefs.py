"""What is believed of each item's strength, in a form that can be carried forward to more votes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtri, owens_t, stdtrit

from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import offsets_of, rows_by_length, spaced_pairs, sums
from lacpaper.results.games import Games, Model
from lacpaper.results.ratings import LEVEL, Ratings
from lacpaper.results.strengths import propagated

MAX_ROUNDS = 50
LEAST_PRECISION = 0.01
"""Of the prior. Votes that never disagree would otherwise ask for an endless spread."""
LEAGUE_GAMES = 2
"""A group that luck has cut off has about one game for each item. With this many, it was meant."""
MAX_JOINT = 1_000
"""On one list of up to this many items, it is worked out how far their errors go together."""
MAX_PAIRS = 1_000_000
"""Past about this many pairs of items, sums over them use an even sample."""


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Normal strengths, in log odds, of n items that are to be ordered within lists."""

    lists: Ints
    means: Floats
    information: Floats
    """What the votes so far add to the precision of the prior."""
    precision: float
    curvature: sparse.csr_array
    further: Floats
    """What as many votes again should add."""
    leagues: Ints | None = None
    """Items of two leagues are kept from meeting, so more votes leave them in no order. -1 is
    for an item that is in none."""

    @property
    def variances(self) -> Floats:
        return 1 / (self.precision + self.information)

    def covariance(self) -> Floats:
        """(n, n), for a short list."""
        return np.linalg.inv(self.curvature.toarray())

    def luck(self) -> Floats:
        """The relative variance of each list's errors, about the number that is expected.

        Errors follow the root mean square of the items' own, over that of the strengths. Each of
        those two has the relative variance 1 / (2 f), given f degrees of freedom.
        """
        of_spread = sums(self.lists, (self.information * self.variances) ** 2)
        return (1 / self._freedom().clip(1) + 1 / of_spread.clip(1)) / 2

    def errors(self, growth: float) -> Floats:
        """Each list's pairs expected in the wrong order, after `growth` times as many votes."""
        one, other, weights = self._pairs
        now, later = (
            self.variances,
            1 / (self.precision + self.information + (growth - 1) * self.further),
        )
        doubt, left = now[one] + now[other], later[one] + later[other]
        leads = (self.means[one] - self.means[other]) / np.sqrt(doubt)
        wrong = chance_of_error(leads, left / doubt)
        if self.leagues is not None:
            here, there = self.leagues[one], self.leagues[other]
            wrong[(here != there) & (here >= 0) & (there >= 0)] = 0.5
        return sums(self.lists[one], weights * wrong, self.lists.max() + 1)

    def stakes(self) -> Floats:
        """(n,) how many rivals each item may be level with: its errors grow in step with this."""
        one, other, weights = self._pairs
        doubt = self.variances[one] + self.variances[other]
        level = weights * np.exp(-((self.means[one] - self.means[other]) ** 2) / doubt / 2)
        both = np.tile(level / np.sqrt(doubt), 2)
        return sums(np.append(one, other), both, len(self.means))

    def _freedom(self) -> Floats:
        """For each list, how many independent errors its items' amount to (Satterthwaite's).

        On a ladder of near rivals they are few, because whole stretches move together.
        """
        if len(self.lists) > MAX_JOINT or self.lists.any():
            return np.bincount(self.lists) - 1.0
        # The least known direction is the level of the whole list, which does not affect the order.
        level, *others = np.linalg.eigvalsh(self.curvature.toarray())
        variances = 1 / (np.array(others) - level + self.precision + 1e-9)
        return np.array([variances.sum() ** 2 / (variances @ variances)])

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Floats]:
        order, parts = np.lexsort((self.means, self.lists)), []
        for _, cells in rows_by_length(offsets_of(np.bincount(self.lists))):
            ahead, behind, weights = spaced_pairs(cells.shape[1], 2 * MAX_PAIRS // len(order))
            sides = order[cells[:, ahead]].ravel(), order[cells[:, behind]].ravel()
            parts.append((*sides, np.tile(weights, len(cells))))
        one, other, weights = map(np.concatenate, zip(*parts, strict=True))
        return one, other, weights


def chance_of_error(leads: Floats, remaining: Floats) -> Floats:
    """The chance that a pair will end in the wrong order.

    One item leads by `leads` standard deviations now, and further votes will leave the share
    `remaining` of the variance. The truth and the later estimate are then jointly Normal, and
    Owen's T gives the chance that their signs differ.
    """
    return 2 * owens_t(leads, np.sqrt(remaining / (1 - remaining).clip(1e-18)))


def flattening(variances: Floats) -> Floats:
    """The factor on a gap that averages the logistic curve over Normal doubt (MacKay, 1992)."""
    return 1 / np.sqrt(1 + np.pi * variances / 8)


def about_items(ratings: Ratings) -> Beliefs:
    """Beliefs about the leaderboard: all the items on one list."""
    groups, games = ratings.strengths.groups, ratings.tally
    beliefs = _fitted(_discounted(ratings), np.zeros_like(groups, np.int64))
    sizes = np.bincount(groups)
    by_design = sums(groups[games.left], games.trials, len(sizes)) >= LEAGUE_GAMES * sizes
    return replace(beliefs, leagues=np.where(by_design[groups], groups, -1))


def about_entries(ratings: Ratings) -> Beliefs:
    """Beliefs about each problem's own order."""
    battles, data = ratings.battles, ratings.battles.data
    left, right = battles.sides(data.mark_entries)
    return _fitted(ratings.games._replace(left=left, right=right), data.entry_problems)


def _discounted(ratings: Ratings) -> Games:
    """The games, counted as the number of independent ones that would give the same intervals."""
    games, inflation, tail = ratings.tally, ratings.inflation, (1 + LEVEL) / 2
    factors = inflation.factors * (stdtrit(inflation.freedom, tail) / ndtri(tail)) ** 2
    worth = 2 / (factors[games.left] + factors[games.right])
    return games._replace(wins=games.wins * worth, trials=games.trials * worth)


def _fitted(games: Games, lists: Ints) -> Beliefs:
    """The posterior under the Normal prior that makes the games most likely (empirical Bayes).

    The prior's spread is found by MacKay's update. It has an exponential prior with mean 1, which
    keeps it finite on a few votes, and still lets the items be nearly equal.
    No vote tells the level of a whole list, but that doubt is shared and does not affect the order.
    So the variances are those of independent items whose gaps would be as well known.
    """
    n_items, sizes = len(lists), np.bincount(lists)[lists]
    tally, free = games.tallied(n_items), (sizes - 1).clip(1) / sizes
    better = 0.5
    means: Floats = np.zeros(n_items)
    variances = np.zeros(n_items)
    for _ in range(MAX_ROUNDS):
        precision = better
        # Averaging each game over the doubt gives means. Modes would understate the spread.
        flat = flattening(variances[tally.left] + variances[tally.right])
        model = Model(tally, n_items, flattening=flat)
        precisions = np.full(n_items, precision)
        means = model.mode(precisions, means, tol=1e-2)
        curvature = model.curvature(means, precisions)
        if_rivals_known = (curvature.diagonal() - precision).clip(0) / free
        variances, before = 1 / (precision + if_rivals_known), variances
        determined = free @ (1 - precision * variances)
        spread = precision**-0.5
        better = max((determined + spread) / (means @ means + spread**2), LEAST_PRECISION)
        if max(abs(better / precision - 1), abs(before / variances - 1).mean()) < 0.02:
            break
    about_level = 1 / (precision + propagated(curvature, precision)) - 1 / (precision * sizes)
    information = np.clip(free / about_level.clip(1e-12) - precision, 0, if_rivals_known)
    further = if_rivals_known * _evening_out(tally.totals(tally.trials, n_items))
    return Beliefs(lists, means, information, precision, curvature, further)


def _evening_out(played: Floats) -> Floats:
    """Each item's games among as many votes again, over those that it has `played`.

    Counts that differ no more than Poisson's do are luck, which will not be repeated.
    """
    usual = played.mean()
    lasting = max(1 - usual / max(played.var(), 1e-9), 0)
    return (usual + lasting * (played - usual)) / played.clip(1e-9)
