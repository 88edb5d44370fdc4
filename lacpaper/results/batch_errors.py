"""How the errors in a batch of problems fall with more ballots, under each story of `lac+`.

A story has a *curve*: the share of a problem's pairs that are wrong, given the information in its
ballots. A ballot has the information at which that curve gives its annotator's own share of wrong
pairs, and a problem has the sum of its ballots'. One factor on them all makes today's errors equal
to the doubt of `lac+`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from lacpaper.core.answer import Answer
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.intervals import Z_95
from lacpaper.numerics.ragged import sums

LOG_INFORMATION = np.linspace(-25, 25, 501)
"""Where the curves are tabulated."""
BEST_ABILITY = 0.95
"""A perfect ballot would have endless information, though a ranking can say only so much."""

Curve = Callable[[Floats, int], Floats]


def worths_curve(information: Floats, size: int) -> Floats:
    """With Normal worths, tan(pi * wrong) is the noise in an estimate over their spread."""
    return np.arctan(1 / np.sqrt(information)) / np.pi


def orders_curve(information: Floats, size: int) -> Floats:
    """No two items are nearly level: a pair's margin grows with the places between them."""
    apart = np.arange(1, size)
    return np.average(ndtr(-np.outer(np.sqrt(information), apart)), axis=1, weights=size - apart)


def equal_margins_curve(information: Floats, size: int) -> Floats:
    """Every pair has the same margin, so no hard ones are left behind. No curve falls faster."""
    return ndtr(-np.sqrt(information))


@dataclass(frozen=True, eq=False)
class BatchErrors:
    """Called with a growth, gives (P,) pairs expected wrong after so many times the ballots."""

    answer: Answer
    curve: Curve
    learning: bool = True
    """Whether more ballots also show whom to trust."""

    def __call__(self, growth: float) -> Floats:
        errors = self.answer.fit.problem_columns["doubt"].copy()
        for problems in self._by_size:
            errors[problems.numbers] *= problems.fall(growth, learning=self.learning)
        return errors

    @cached_property
    def _by_size(self) -> list["_Problems"]:
        return [
            _Problems(self.answer, lists.problems, self.curve(np.exp(LOG_INFORMATION), lists.size))
            for lists in self.answer.data.lists
            if lists.size > 1
        ]


class _Problems:
    """The problems of one size, whose curve is `wrong` at each of `LOG_INFORMATION`."""

    def __init__(self, answer: Answer, numbers: Ints, wrong: Floats) -> None:
        data, self.numbers, self.wrong = answer.data, numbers, wrong
        ballots = slice(data.ballot_ranges[numbers[0], 0], data.ballot_ranges[numbers[-1], 1])
        lengths, rows = data.lengths[ballots], np.searchsorted(numbers, data.problems[ballots])
        # As on the leaderboard, each pair of a ballot of L counts in proportion to 1 / (L + 1).
        work = data.counts[ballots] * lengths * (lengths - 1) / (lengths + 1) + 1e-12
        people, who = np.unique(data.annotators[ballots], return_inverse=True)
        self.abilities, self.unknown = (column[people] for column in _abilities(answer))
        self.shares = sums(who, work) / work.sum()

        each = self._information(self.abilities)
        self.now = sums(rows, work * each[who])
        self.usual = sums(rows, work) * (self.shares @ each)
        size = data.sizes[numbers[0]]
        doubt = answer.fit.problem_columns["doubt"][numbers].mean() / (size * (size - 1) / 2)
        self.factor = self._factor(float(np.clip(doubt, 1e-5, 0.499)))

    def fall(self, growth: float, *, learning: bool) -> float:
        """The share of today's errors that will be left. New ballots come from the whole crowd."""
        later = self.now + (growth - 1) * self.usual
        if learning:
            later *= self._better_weighing(growth)
        return self._mean_wrong(self.factor * later) / self._mean_wrong(self.factor * self.now)

    def _factor(self, wrong: float) -> float:
        def excess(log_factor: float) -> float:
            return self._mean_wrong(np.exp(log_factor) * self.now) - wrong

        return float(np.exp(brentq(excess, -100, 100, xtol=1e-6)))

    def _mean_wrong(self, information: Floats) -> float:
        return float(np.interp(np.log(information), LOG_INFORMATION, self.wrong).mean())

    def _information(self, abilities: Floats) -> Floats:
        """Ability is Kendall's tau, which is 1 less twice the share of wrong pairs."""
        taus = abs(abilities).clip(max=BEST_ABILITY)
        return np.exp(np.interp(taus, 1 - 2 * self.wrong, LOG_INFORMATION))

    def _better_weighing(self, growth: float) -> float:
        """The factor by which every ballot, old or new, tells more once abilities are better known.

        More votes turn doubt about abilities into differences between their expected values. Those
        who move up gain more information than those who move down lose.
        """
        abilities, shares = self.abilities, self.shares
        known = shares @ (abilities - shares @ abilities) ** 2
        learnt = (growth - 1) * known / max(shares @ self.unknown + growth * known, 1e-12)
        moves = np.outer([-1, 1], np.sqrt(learnt * self.unknown))
        later = self._information(abilities + moves).mean(axis=0)
        return float(shares @ later / (shares @ self._information(abilities)))


def _abilities(answer: Answer) -> tuple[Floats, Floats]:
    """(J,) means and variances. Nobody can learn which anonymous voters are the better ones."""
    columns = answer.fit.annotator_columns
    abilities = np.nan_to_num(columns["ability"])
    if answer.data.anonymous:
        return np.full_like(abilities, 0.5), np.zeros_like(abilities)
    widths = np.nan_to_num(columns["ability_high"] - columns["ability_low"])
    return abilities, (widths / (2 * Z_95)) ** 2
