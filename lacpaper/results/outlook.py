"""How many pairs are expected in the wrong order, now and after more votes like those so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import betaincinv

from lacpaper.core.answer import Answer
from lacpaper.core.errors import InputError
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.results.batch_errors import (
    BatchErrors,
    equal_margins_curve,
    orders_curve,
    worths_curve,
)
from lacpaper.results.beliefs import Beliefs
from lacpaper.results.ratings import LEVEL

STEPS = (0, 0.25, 0.5, 1, 2, 4)
"""The further votes that a forecast shows, as multiples of those so far."""
MAX_GROWTH = 100.0
"""A target that this many times the votes would miss is out of reach."""


@dataclass(frozen=True)
class Outlook:
    """The prospects of L lists, which are the problems or the one leaderboard."""

    votes: float
    sizes: Ints
    """(L,) items."""
    stories: Sequence[tuple[float, Callable[[float], Floats]]]
    """The weight of each, and (L,) pairs that it expects wrong after so many times the votes."""
    luck: Floats
    """(L,) the relative variance of the errors, from luck that a list's pairs have in common."""

    def errors(self, growth: float) -> Floats:
        """(L,) pairs expected in the wrong order after `growth` times the votes."""
        return np.sum(
            [weight * errors(growth) for weight, errors in self.stories if weight], axis=0
        )

    def accuracy(self, more_votes: float) -> float:
        """The share of pairs expected in the right order."""
        return float(1 - self.errors(1 + more_votes / self.votes).sum() / self._pairs.sum())

    def prospect(self, more_votes: float) -> tuple[float, float, float]:
        """`accuracy`, and a range that should hold the outcome whichever story is true."""
        expected = [errors(1 + more_votes / self.votes) for _, errors in self.stories]
        mean = np.dot([weight for weight, _ in self.stories], np.sum(expected, axis=1))
        limits = [mean, *np.ravel([self._limits(errors) for errors in expected])]
        return tuple(1 - np.array([mean, max(limits), min(limits)]) / self._pairs.sum())

    def _limits(self, errors: Floats) -> Floats:
        """The fewest and the most wrong pairs, from a Beta distribution for their share.

        Besides what they have in common, each pair is a toss of its own. That counts twice: in the
        outcome, and in the votes from which the level of errors was estimated.
        """
        pairs = self._pairs.sum()
        tosses, together = errors * (1 - errors / self._pairs.clip(1)), self.luck * errors**2
        wrong = np.clip(errors.sum() / pairs, 1e-12, 0.5)
        variance = max((2 * tosses + together).sum() / pairs**2, 1e-18)
        trials = max(wrong * (1 - wrong) / variance - 1, 0.01)
        tails = np.array([1 - LEVEL, 1 + LEVEL]) / 2
        return np.round(pairs * betaincinv(trials * wrong, trials * (1 - wrong), tails))

    @property
    def _pairs(self) -> Floats:
        return self.sizes * (self.sizes - 1) / 2

    def forecast(self, more_votes: Any = None) -> pd.DataFrame:
        """See `Result.forecast`."""
        usual = np.unique(np.ceil(np.multiply(STEPS, self.votes))).astype(int)
        more = usual if more_votes is None else np.atleast_1d(more_votes)
        if more.dtype.kind not in "iuf" or more.ndim > 1 or not np.all((more >= 0) & (more < inf)):
            raise InputError(f"more_votes must be numbers, 0 or more, not {more_votes!r}.")
        table = pd.DataFrame({"more_votes": more, "total_votes": more + round(self.votes)})
        table[["accuracy", "low", "high"]] = np.reshape([*map(self.prospect, more)], (-1, 3))
        return table

    def votes_needed(self, target: float) -> float:
        """See `Result.votes_needed`."""
        if not isinstance(target, Real) or not 0.5 < target < 1:
            raise InputError(
                f"The target is a share of pairs between 0.5 and 1, such as 0.9, not {target!r}."
            )
        most = (MAX_GROWTH - 1) * self.votes
        if self.accuracy(0) >= target:
            return 0
        if self.accuracy(most) < target:
            return inf
        return max(ceil(brentq(lambda more: self.accuracy(more) - target, 0, most, xtol=0.01)), 1)


def from_beliefs(beliefs: Beliefs, votes: float) -> Outlook:
    """The outlook according to a Bradley-Terry model."""
    return Outlook(votes, np.bincount(beliefs.lists), [(1.0, beliefs.errors)], beliefs.luck())


def from_doubt(answer: Answer, votes: float) -> Outlook:
    """Start from the errors that `lac+` expects, and let them fall as its two stories imply."""
    weights, sizes = answer.params["stories"]["weight"], answer.data.sizes
    stories = [
        (weights["orders"], BatchErrors(answer, orders_curve)),
        (weights["worths"], BatchErrors(answer, worths_curve)),
        # A few ballots say little of how many pairs are nearly level. These two bound the range.
        (0.0, BatchErrors(answer, equal_margins_curve)),
        (0.0, BatchErrors(answer, worths_curve, learning=False)),
    ]
    return Outlook(votes, sizes, stories, 1 / (sizes - 1).clip(1))
