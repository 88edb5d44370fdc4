"""What the worths story leaves out, but a prediction of one person's vote gains from.

Each ballot is predicted from all the others, and three things are fitted to the misses:

- a person's *taste* for an item, which lasts from problem to problem;
- the *share* of the margin that a win has to clear. People see that two items are alike more surely
  than which is the better, so the margin that explains their ties makes a win look too sure;
- *sharpness*, a factor on the log odds, for each person, each problem and each person on a problem.

On votes that follow the story, all three stay near nothing. They do not change the answer.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit

from lacpaper.methods.lac_plus.effects import Effects, centred, constants, fit_effects
from lacpaper.methods.lac_plus.worths.matches import (
    Cavities,
    Matches,
    Wins,
    cavities_of,
    log_odds,
    wins_of,
)
from lacpaper.methods.lac_plus.worths.posterior import Posterior
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import sums


class Sharpness(NamedTuple):
    """The logarithms of the three factors."""

    people: Effects
    problems: Effects
    sittings: Effects
    """By `pair_keys` of person and problem."""

    def chances(self, odds: Floats, who: Ints, problems: Ints) -> Floats:
        """From log odds, averaged over what the sharpness may be."""
        sittings = self.sittings.of(pair_keys(who, problems, len(self.problems.keys)))
        mean, doubt = self.people.of(who) + self.problems.of(problems) + sittings
        points, weights = hermegauss(constants.SHARPNESS_POINTS)
        factors = np.exp(mean + np.sqrt(doubt) * points[:, None])
        return weights / weights.sum() @ expit(factors * odds)


class Quirks(NamedTuple):
    """Sharpness needs several problems and people who vote again; tastes, recurring items too."""

    tastes: Effects | None = None
    """By `pair_keys` of person and item."""
    share: float = 1.0
    sharpness: Sharpness | None = None


def pair_keys(who: Ints, what: Ints, width: int) -> Ints:
    """A key for each person and one of `width` things. It is negative if either is unseen."""
    return np.where(what >= 0, who.astype(np.int64) * width + what, -1)


def quirks_of(fitted: Posterior) -> Quirks:
    """Fit all three."""
    data = fitted.data
    several = len(data.sizes) > 1 and np.bincount(data.annotators).max() > 1
    if not (several or fitted.log_margin):
        return Quirks()
    cavities = cavities_of(fitted)
    wins = wins_of(fitted, cavities)
    if not len(wins.ballots):
        return Quirks()
    share = _share(fitted, wins) if fitted.log_margin else 1.0
    return Quirks(
        tastes=_tastes(fitted, cavities) if several and fitted.levels.items else None,
        share=share,
        sharpness=_sharpness(fitted, wins, share) if several else None,
    )


def _tastes(fitted: Posterior, cavities: Cavities) -> Effects:
    """One observation is all that a person said of an item in one problem."""
    data, levels = fitted.data, fitted.levels
    if (views := levels.views) is not None:
        who, entries = np.divmod(levels.view_keys, len(data.entry_items))
        force, precision, doubt = views.force, views.inside, views.outside
    else:
        who, entries = data.annotators[data.mark_ballots], levels.votes.leaves
        force, precision, doubt = cavities.force, fitted.sites.precision.clip(0), cavities.doubt
    voted = who < data.n_annotators  # Gold has views too.
    keys = pair_keys(who, data.entry_items[entries], len(data.item_ids))
    return fit_effects(keys[voted], force[voted], (precision / (1 + precision * doubt))[voted])[0]


def _share(fitted: Posterior, wins: Wins) -> float:
    some = slice(None, None, -(-len(wins.ballots) // constants.SHARE_VOTES))
    matches = Matches._make(column[some] for column in wins.matches)

    def loss(log_share: float) -> float:
        misses = -log_expit(log_odds(fitted, matches, np.exp(log_share)))
        return wins.weights[some] @ misses + (log_share / constants.SHARE_DOUBT) ** 2 / 2

    limits, options = (-3 * constants.SHARE_DOUBT, 0), {"xatol": constants.SHARE_TOLERANCE}
    return float(np.exp(minimize_scalar(loss, bounds=limits, options=options).x))


def _sharpness(fitted: Posterior, wins: Wins, share: float) -> Sharpness:
    data, odds = fitted.data, log_odds(fitted, wins.matches, share)
    who, problems, upset = data.annotators, data.problems, expit(-odds)
    slope = sums(wins.ballots, wins.weights * odds * upset, len(who))
    bend = sums(wins.ballots, wins.weights * odds**2 * upset * (1 - upset), len(who))
    # What the whole crowd has in common is the scale of the worths, which is fitted already.
    by_person, slope = fit_effects(who, centred(np.zeros_like(who), slope, bend), bend)
    by_problem, slope = fit_effects(problems, slope, bend)
    sittings = pair_keys(who, problems, len(data.sizes))
    by_sitting, _ = fit_effects(sittings, centred(who, slope, bend), bend)
    return Sharpness(by_person, by_problem, by_sitting)
