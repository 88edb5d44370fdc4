"""How far being named on a short list goes with being ranked high on it.

An item's *standing* s is how far above the middle of a list it comes, on average over the m lists
that compare it, as a share of the list's length. Standings mean the same whether the lists were
chosen or assigned. They are set against c, the number of short lists that name the item.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lacpaper.core.ballots import Ballots
from lacpaper.numerics.arrays import Bools, Floats

NOISE = 1 / 12
"""The variance of a standing on one list, if it is uniform over the list."""
HALF_TRUSTED = 10
"""About `NOISE` over the variance between items: a mean of so many lists is half noise."""
SLOPES = 2.0 ** np.arange(-1.5, 1.6, 0.25)
"""How much steeper the standings may be than Plackett and Luce's model says, each as likely."""
SPREADS = 0.3 / 2.0 ** np.arange(0, 4.1, 0.5)
"""The standard deviations that true standings may have, up to a uniform's, each as likely."""
GUESSED = (0, 0.8)
"""How much of the rarest item's c, and as much of every other's, may come from random lists."""
UNEXPLAINED = 1 / 3
"""The share of that deviation which is left in top-k lists, once c is known."""
CEILING = 0.9
"""Items that a greater share of the lists name are no longer told apart by c: all of it is left."""


class Naming:
    """The c and s of every entry, for the `short` ballots."""

    def __init__(self, data: Ballots, short: Bools) -> None:
        self.data, self.short = data, short
        ballot, lengths = data.mark_ballots, np.maximum(data.lengths, 1)
        middles = np.bincount(ballot, data.positions, len(lengths)) / lengths
        totals = self._per_entry((middles[ballot] - data.positions) / lengths[ballot])
        self.named = self._per_entry(short[ballot])
        self.lists = np.bincount(data.problems, data.counts * short, len(data.sizes))[
            data.entry_problems
        ]
        self.compared = self._per_entry(lengths[ballot] > 1)
        self.trust = self.compared / (self.compared + HALF_TRUSTED)
        self.standing = self._centred(totals / np.where(self.compared > 0, self.compared, 1))

    @property
    def deviations(self) -> float:
        """T = sum(w c s) in standard deviations, if each list is a random sample of the items.

        The weight is w = m / (m + 10), and c and s are centred within each problem. A list of k out
        of n items adds k (n - k) / (n - 1) times the variance of w s to the variance of T.
        """
        data, short = self.data, self.short
        statistic = (self.trust * self._centred(self.named)) @ self.standing
        spread = self._per_problem((self.trust * self.standing) ** 2) / data.sizes
        n, k = data.sizes[data.problems[short]], data.lengths[short]
        variance = (data.counts[short] * k * (n - k) / (n - 1)) @ spread[data.problems[short]]
        return float(statistic / np.sqrt(variance)) if variance > 1e-12 else 0.0

    def log_bayes_factor(self) -> float:
        """How much better top-k explains the standings than assignment does, however uneven.

        In both, s is normal with the variance spread**2 + 1 / (12 m). If the items were assigned
        its mean is 0, and if they were chosen it is slope * e, where e follows from c.
        """
        return _log_mean_exp([self._log_factor(guessed) for guessed in GUESSED])

    def _log_factor(self, guessed: float) -> float:
        """An item may be good, or often assigned, in all its problems: one fact, and not many.
        So the means of such items are one set of cases, and the departures from them another."""
        seen = self.compared > 0
        weights, noise = self.trust[seen], NOISE / self.compared[seen]
        items, _ = pd.factorize(self.data.entry_items[seen])
        totals, shared = np.bincount(items, weights), np.bincount(items) > 1
        own, pooled = (self._centred(self.expected(guessed, pool)) for pool in (False, True))
        left = np.where(self.named + 1 > CEILING * (self.lists + 2), 1, UNEXPLAINED)
        rows = np.stack([self.standing, own, pooled, left])[:, seen]
        means = np.stack([np.bincount(items, weights * row) / totals for row in rows]) * shared
        noise_of_means = np.bincount(items, weights**2 * noise) / totals**2
        # Centring on a problem or on an item each uses up a case.
        free_means = max(shared.sum() - 1, 0)
        free = len(items) - len(pd.unique(self.data.entry_problems[seen])) - free_means
        of_means = means[:, shared]
        between = _log_ratio(of_means[[0, 2]], noise_of_means[shared], of_means[3], free_means)
        return between + _log_ratio(rows[:2] - means[:2, items], noise, rows[3], free)

    def readings_differ(self) -> bool:
        """Whether the two readings put some problem's items in different orders."""
        data, problem = self.data, self.data.entry_problems
        # As top-k, an item scores the number of items behind it, and the rest share what is left.
        sizes = data.sizes[data.problems]
        rest = np.where(self.short, (sizes - data.lengths - 1) / 2, 0)
        score = self._per_entry((sizes - 1 - rest)[data.mark_ballots] - data.positions)
        order = np.lexsort((-score, -self.standing.round(12), problem))
        return bool((np.diff(score[order]) > 1e-9)[np.diff(problem) == 0].any())

    def expected(self, guessed: float, pooled: bool = False) -> Floats:
        """e, the standing of an item that people choose as often as they name this one.

        In Plackett and Luce's model each item comes to mind after an exponential time, and a list
        holds those that have come by time 1. So an item that a share p of the lists name has the
        rate r = -log(1 - p), and when it is named its mean time is 1 / r - 1 / (exp(r) - 1).
        A random list puts it in the middle, on average. A `pooled` p is over all its problems.
        """
        data, problem = self.data, self.data.entry_problems
        group = data.entry_items if pooled else np.arange(len(problem))
        # Laplace's rule keeps every share above 0 and below 1.
        lists = np.bincount(group, self.lists)[group] + 2
        named = (np.bincount(group, self.named)[group] + 1) / lists
        chosen = named - guessed * np.minimum.reduceat(named, data.entry_starts[:-1])[problem]
        choosers = self._per_problem(chosen) / self._per_problem(named)
        rate = -np.log1p(-np.minimum(chosen / choosers[problem], 1 - 1 / lists))
        time = 1 / rate - 1 / np.expm1(rate)
        middle = self._per_problem(chosen * time) / self._per_problem(chosen)
        return (middle[problem] - time) * chosen / named

    def _per_entry(self, marks: np.ndarray) -> np.ndarray:
        data = self.data
        weights = data.counts[data.mark_ballots] * marks
        return np.bincount(data.mark_entries, weights, len(data.entry_items))

    def _per_problem(self, entries: Floats) -> np.ndarray:
        return np.bincount(self.data.entry_problems, entries, len(self.data.sizes))

    def _centred(self, entries: Floats) -> Floats:
        means = self._per_problem(self.trust * entries) / (self._per_problem(self.trust) + 1e-300)
        return entries - means[self.data.entry_problems]


def _log_ratio(cases: Floats, noise: Floats, unexplained: Floats, free: int) -> float:
    """The log Bayes factor from rows of s and of e, which amount to `free` independent cases."""
    if free < 1:
        return 0.0

    def log_evidence(share: Floats | float, slopes: Floats) -> float:
        fits = []
        for spread in SPREADS:
            precision = 1 / ((share * spread) ** 2 + noise)
            squares = (cases * precision) @ cases.T
            misfit = squares[0, 0] - 2 * slopes * squares[0, 1] + slopes**2 * squares[1, 1]
            fits.append((np.log(precision).sum() - misfit) / 2 * free / len(noise))
        return _log_mean_exp(fits)

    return log_evidence(unexplained, SLOPES) - log_evidence(1, np.zeros(1))


def _log_mean_exp(values: ArrayLike) -> float:
    return float(np.logaddexp.reduce(values, axis=None) - np.log(np.size(values)))


def even_by_chance(data: Ballots, lists: Bools, *, pooled: bool = False) -> float:
    """The p-value that these short `lists` name every item equally often, by Pearson's test.

    A list of k out of n names an item with the variance k (n - k) / n**2. The counts are those
    within each problem, or else each item's, `pooled` over its problems.
    """
    if not lists.any():
        return 1.0
    from scipy.special import chdtrc  # Slow to load, and seldom needed.

    problem, counts = data.entry_problems, data.counts * lists
    n, k = data.sizes[data.problems], data.lengths
    named = np.bincount(data.mark_entries, counts[data.mark_ballots], len(problem))
    excess = named - (np.bincount(problem, named) / data.sizes)[problem]
    by_problem = np.bincount(data.problems, counts * k * (n - k) / n**2, len(data.sizes))
    group = data.entry_items if pooled else np.arange(len(problem))
    variances = np.bincount(group, by_problem[problem])
    squares = np.bincount(group, excess)[variances > 0] ** 2 / variances[variances > 0]
    freedom = len(squares) - (1 if pooled else np.count_nonzero(by_problem))
    return float(chdtrc(freedom, freedom * squares.mean()))
