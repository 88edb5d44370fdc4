"""What to believe of items that mostly met rivals of about their own strength.

If the rivals were picked from earlier votes, a lucky item was sent against other lucky ones, which
hid its luck. The fitted strengths are then too far apart, and the posterior means are right. If the
rivals were picked from outside knowledge, it is the other way round. The votes seldom tell which
happened, so an interval has to hold in both cases.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from lacpaper.numerics.arrays import Floats
from lacpaper.results.beliefs import Beliefs, about_items
from lacpaper.results.games import Games
from lacpaper.results.ratings import LEVEL, Ratings
from lacpaper.results.strengths import centred

NEAR_RIVALS = 0.05
"""Items were paired by strength if theirs correlate by this much more than errors can explain."""


def met_near_rivals(ratings: Ratings) -> bool:
    """Whether items mostly met their like, which a prior that is the same for all cannot know."""
    values, games = ratings.strengths.values, ratings.tally
    # The errors of two items that met go together, the more so the fewer rivals they have.
    by_chance = min(len(values) / len(games.left), 0.5)
    return _likeness(values, games) > by_chance + NEAR_RIVALS


def about_board(ratings: Ratings) -> list[tuple[float, Beliefs]]:
    """What to believe of the items in each case that their pairing allows, and its weight."""
    beliefs = about_items(ratings)
    if not met_near_rivals(ratings):
        return [(1.0, beliefs)]
    information = 1 / ratings.variances.clip(1e-12)
    as_fitted = replace(
        beliefs,
        means=ratings.strengths.values,
        information=information,
        further=information,
        precision=0.0,
    )
    explained = _explained(ratings, beliefs)
    return [(explained, beliefs), (1 - explained, as_fitted)]


def luck_in(ratings: Ratings) -> Floats:
    """(n,) the most of each strength that can be luck which the pairing hid."""
    fitted = ratings.strengths
    luck = sum(weight * (fitted.values - case.means) for weight, case in about_board(ratings))
    return centred(np.asarray(luck), fitted.groups, fitted.anchors)


def _explained(ratings: Ratings, beliefs: Beliefs) -> float:
    """How far pairing on earlier votes can explain why rivals are alike, from 0 to 1.

    Such pairing goes by the posterior means, so rivals would be alike in those. On a thin ladder
    from outside knowledge they are not: the prior folds it up, and the fitted strengths must stand.
    """
    in_means = _likeness(beliefs.means, ratings.tally)
    return float(np.clip(in_means / _likeness(ratings.strengths.values, ratings.tally), 0, 1))


def _likeness(values: Floats, games: Games) -> float:
    """The correlation between the values of two items that met."""
    sides = values[np.stack([games.left, games.right])]
    sides -= np.average(sides.mean(axis=0), weights=games.trials)
    spread = games.trials @ (sides**2).mean(axis=0)
    return float(games.trials @ sides.prod(axis=0) / (spread + 1e-9))


def limits_with_luck(ratings: Ratings, luck: Floats) -> tuple[Floats, Floats]:
    """From each fitted strength to the same without its luck, and a margin beyond both."""
    values, errors = ratings.strengths.values, np.sqrt(ratings.variances)
    ends = np.sort([values, values - luck], axis=0)
    widths = (ends[1] - ends[0]) / errors.clip(1e-12)
    margins = errors * imbens_manski(widths, ratings.inflation.freedom)
    return ends[0] - margins, ends[1] + margins


def imbens_manski(widths: Floats, freedom: Floats) -> Floats:
    """The standard errors c to add on both sides of a range that is `widths` of them wide.

    A truth at one end of the range is seldom missed on the far side, so the near side may take more
    of the misses. c solves F(c + width) - F(-c) = `LEVEL` (Imbens and Manski, 2004).
    """
    c = stdtrit(freedom, (1 + LEVEL) / 2)
    for _ in range(10):
        c = (c + stdtrit(freedom, LEVEL + stdtr(freedom, -c - widths))) / 2
    return c
