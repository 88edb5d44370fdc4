"""One person's choice between two items: its chances, and the votes as such choices."""

from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.skill import GRID, GUESSING
from lacpaper.methods.lac_plus.worths.marks import TIED, UNORDERED
from lacpaper.methods.lac_plus.worths.posterior import Posterior
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.normal import cdf
from lacpaper.numerics.ragged import offsets_of


class Matches(NamedTuple):
    """Q choices, as the fit sees them."""

    who: Ints
    """-1 for somebody unseen."""
    gap: Floats
    """The mean of the left worth less the right."""
    doubt: Floats
    """Its variance."""
    side: Floats
    """1 if left is shown first, -1 if right is, and 0 if neither is known to be."""


def log_odds(fitted: Posterior, matches: Matches, share: float = 1.0) -> Floats:
    """Of left against right, each averaged over skill. A win clears this `share` of the margin."""
    who, gap, doubt, side = matches
    bias, noise, margin = np.zeros(len(who)), np.full(len(who), 2.0), np.zeros(len(who))
    # The code -1 of somebody unseen picks the crowd's value from the end.
    if fitted.bias:
        bias = side * np.append(fitted.bias.values, fitted.bias.mean)[who]
        noise += side**2 * np.append(fitted.bias.doubts, fitted.bias.variance)[who]
    if fitted.log_margin:
        margin = share * np.exp(np.append(fitted.log_margin.values, fitted.log_margin.mean))[who]
    beliefs = np.vstack([fitted.skills.beliefs, fitted.skills.crowd]) * (1 - fitted.lapse)
    beliefs[:, GUESSING] += fitted.lapse
    wins, losses = np.zeros((2, len(who)))
    for skill, belief in zip(GRID, beliefs.T, strict=True):
        lead, spread = skill * gap + bias, np.sqrt(noise + skill**2 * doubt)
        wins += belief[who] * cdf((lead - margin) / spread)
        losses += belief[who] * cdf((-lead - margin) / spread)
    return np.log(wins / losses)


class Cavities(NamedTuple):
    """(M,) what is believed of each mark's worth without one copy of its ballot."""

    mean: Floats
    doubt: Floats
    force: Floats
    """The pull of that copy."""


def cavities_of(fitted: Posterior) -> Cavities:
    """In the order of `fitted.levels.votes`."""
    votes, leaves, data = fitted.levels.votes, fitted.tree.leaves, fitted.data
    own, force = np.minimum(data.counts, 1), fitted.own_forces()
    others = leaves.inside[votes.leaves] - own[data.mark_ballots] * fitted.sites.precision
    doubt = 1 / (1 / leaves.outside[votes.leaves] + others.clip(0))
    return Cavities(leaves.mean[votes.leaves] - doubt * force, doubt, force)


class Wins(NamedTuple):
    """Choices that were made, with the winner on the left, each seen without its own ballot."""

    matches: Matches
    ballots: Ints
    weights: Floats
    """A ballot's pairs together count as one, as they are far from independent."""


def wins_of(fitted: Posterior, cavities: Cavities) -> Wins:
    """L - 1 random pairs of each ballot of L items, less those that it ties."""
    votes, data = fitted.levels.votes, fitted.data
    ballots = data.mark_ballots
    shuffled = np.arange(len(ballots))
    if data.lengths.max() > 2:
        shuffled = np.lexsort([votes.leaves, ballots])  # Entries are in seeded order.
    neighbours = np.flatnonzero(ballots[1:] == ballots[:-1])
    pairs = shuffled[neighbours], shuffled[neighbours + 1]
    ahead, behind = np.minimum(*pairs), np.maximum(*pairs)
    places = offsets_of((votes.gaps != TIED) & (votes.gaps != UNORDERED))
    decided = places[ahead] < places[behind]
    ahead, behind = ahead[decided], behind[decided]
    ballots = ballots[ahead]
    matches = Matches(
        who=data.annotators[ballots],
        gap=cavities.mean[ahead] - cavities.mean[behind],
        doubt=cavities.doubt[ahead] + cavities.doubt[behind],
        side=votes.first[ahead].astype(float) - votes.first[behind],
    )
    people = data.counts if data.anonymous else data.counts.clip(max=1)
    return Wins(matches, ballots, people[ballots] / (data.lengths[ballots] - 1))
