"""How many pairs are expected in the wrong order, now and after more votes like those so far."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from lacpaper.core.answer import Answer
from lacpaper.core.errors import InputError
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.intervals import Z_95
from lacpaper.numerics.ragged import sums
from lacpaper.results.beliefs import Beliefs

STEPS = (0, 0.25, 0.5, 1, 2, 4)
"""The further votes that a forecast shows, as multiples of those so far."""
MAX_GROWTH = 100.0
"""A target that this many times the votes would miss is out of reach."""


@dataclass(frozen=True)
class Outlook:
    """The prospects of L lists, which are the problems or the one leaderboard."""

    votes: float
    pairs: Floats
    """(L,) pairs of items."""
    errors: Callable[[float], Floats]
    """(L,) pairs expected in the wrong order after so many times the votes."""

    def accuracy(self, more_votes: float) -> float:
        """The share of pairs expected in the right order."""
        return float(1 - self.errors(1 + more_votes / self.votes).sum() / self.pairs.sum())

    def forecast(self, more_votes: Any = None) -> pd.DataFrame:
        """See `Result.forecast`."""
        usual = np.unique(np.ceil(np.multiply(STEPS, self.votes))).astype(int)
        more = usual if more_votes is None else np.atleast_1d(more_votes)
        if more.dtype.kind not in "iuf" or more.ndim > 1 or not np.all((more >= 0) & (more < inf)):
            raise InputError(f"more_votes must be numbers, 0 or more, not {more_votes!r}.")
        table = pd.DataFrame({"more_votes": more, "total_votes": more + round(self.votes)})
        table["accuracy"] = [self.accuracy(count) for count in more]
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
    sizes = np.bincount(beliefs.lists)
    return Outlook(votes, sizes * (sizes - 1) / 2, beliefs.errors)


def from_doubt(answer: Answer, votes: float) -> Outlook:
    """Start from the errors that `lac+` expects, and let them fall as its two stories imply."""
    sizes, doubt = answer.data.sizes, answer.fit.problem_columns["doubt"]
    pairs = sizes * (sizes - 1) / 2
    wrong = float(np.clip(doubt.sum() / pairs.sum(), 1e-12, 0.5))
    of_orders = answer.params["stories"].loc["orders", "weight"]

    def errors(growth: float) -> Floats:
        growth *= _better_weighing(answer, growth)
        later = of_orders * _orders_curve(wrong, growth)
        return doubt * (later + (1 - of_orders) * _worths_curve(wrong, growth)) / wrong

    return Outlook(votes, pairs, errors)


def _better_weighing(answer: Answer, growth: float) -> float:
    """The factor by which every vote, old or new, tells more once abilities are better known.

    A vote tells in proportion to the square of its annotator's expected ability. More votes turn
    doubt about abilities into differences between those expectations, which raises the mean square.
    """
    columns, data = answer.fit.annotator_columns, answer.data
    if data.anonymous:
        return 1.0
    share = sums(data.annotators, data.counts, data.n_annotators) / data.counts.sum()
    abilities, widths = columns["ability"], columns["ability_high"] - columns["ability_low"]
    abilities, widths = np.nan_to_num(abilities), np.nan_to_num(widths)
    unknown, square = share @ (widths / (2 * Z_95)) ** 2, share @ abilities**2
    known = max(square - (share @ abilities) ** 2, 0)
    learnt = (growth - 1) * known / max(unknown + growth * known, 1e-12)
    return float(1 + learnt * unknown / max(square, 1e-12))


def _worths_curve(wrong: float, growth: float) -> float:
    """With Normal worths, tan(pi * wrong) is the noise in an estimate over their spread."""
    return float(np.arctan(np.tan(np.pi * wrong) / np.sqrt(growth)) / np.pi)


def _orders_curve(wrong: float, growth: float) -> float:
    """When no two items are nearly level, a pair's margin in standard errors grows as a root."""
    return float(ndtr(ndtri(wrong) * np.sqrt(growth)))
