"""A crowd of two distinct camps: the truth is the opinion of one of them, probably the larger.

Pooled votes would give a blend that neither camp holds. So the model of skill is fitted to each
camp alone, and the two posteriors are mixed. Each person is in the camp that is right with an
unknown chance, which is uniform from a half to 1. The posterior that a camp of m is right, against
one of n, is then P(Beta(m + 1, n + 1) > 1/2). That is also the chance that it is the larger camp
among all the people that these were drawn from. Size is a weak clue, so trust.py believes neither
camp if the smaller is the steadier.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri

from lacpaper.core.ballots import Ballots
from lacpaper.core.fit import Duels, Fit
from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.beliefs import expected_wrong
from lacpaper.methods.lac_plus.dependence.camps import affinities, correlation_of, find_camps
from lacpaper.methods.lac_plus.dependence.copiers import find_copiers
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.links import links_of
from lacpaper.methods.lac_plus.dependence.voices import TRIALS, Voices
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.orders import Orders

Tables = Callable[[], list[Floats]]


class Division(NamedTuple):
    """How a crowd divides between two distinct camps."""

    sides: Ints
    """(J,) the camp that each person is fitted with: 0, or 1 for the members of the second."""
    copiers: list[Group]
    """Those found inside either camp."""
    voices: Ints
    """(2,) each camp's firm members, with a group of copiers as one."""
    correlation: float
    """Of the two camps' opinions."""
    correlation_error: float
    """Its standard error."""

    @property
    def weight(self) -> float:
        """The chance that the first camp is the one that is right."""
        return float(betainc(self.voices[1] + 1, self.voices[0] + 1, 0.5))


def divide(voices: Voices, camps: Sequence[Group]) -> Division | None:
    """None if the two camps do not account for the crowd, so that neither can speak for it.

    That is so if one of them divides again, if people outside both agree with each other, or if
    those who lie between the two are enough to decide which is the larger.
    """
    members = np.full(voices.n_people, -1)
    for side, camp in enumerate(camps):
        members[camp.members] = side
    sides = members.clip(0)
    parts = [voices.only(sides == side) for side in (0, 1)]
    if any(find_camps(part) for part in parts):
        return None
    copiers = [group for part in parts for group in find_copiers(part, links_of(part))]
    counted = members >= 0
    if not all(counted[group.members].all() for group in copiers):
        return None
    for group in copiers:
        counted[group.members[1:]] = False
    further, nearer = np.sort(affinities(voices, members), axis=1).T
    firm = further < constants.CAMP_CORRELATION * nearer
    sizes = np.bincount(sides[counted & firm], minlength=2)
    if (counted & ~firm).sum() >= max(abs(sizes[0] - sizes[1]), 1):
        return None
    trials = voices.meetings(np.arange(len(voices.sizes)), members, 2)[2, 0, 0, 1]
    # Many people on one question share its two opinions, so they add no trials beyond one voice's.
    trials = min(trials, len(voices.sizes) * TRIALS[voices.n_pairs])
    return Division(sides, copiers, sizes, correlation_of(camps), 1 / np.sqrt(max(trials, 1)))


def mixed(data: Ballots, fits: Sequence[Fit], division: Division, weight: float) -> Fit:
    """One fit from those of the two camps, given the chance that the first is right."""
    one, other = fits
    first = division.sides == 0
    by_one, by_other = (_verdicts(data, fit, fits) for fit in fits)
    verdicts = [weight * a + (1 - weight) * b for a, b in zip(by_one, by_other, strict=True)]
    orders, confidence, doubt = zip(*map(_chosen, one.orders, other.orders, verdicts), strict=True)
    columns = {"confidence": data.per_problem([*confidence]), "doubt": data.per_problem([*doubt])}

    def mixture(mine: Tables | None, theirs: Tables | None) -> list[Floats]:
        assert mine is not None and theirs is not None
        return [weight * a + (1 - weight) * b for a, b in zip(mine(), theirs(), strict=True)]

    def predict(duels: Duels) -> Floats:
        assert one.predict is not None and other.predict is not None
        share = division.voices[0] / division.voices.sum()
        if (who := duels.annotators) is not None:
            share = np.where(who < 0, share, first[who])
        return share * one.predict(duels) + (1 - share) * other.predict(duels)

    return replace(
        one,
        orders=list(orders),
        problem_columns=one.problem_columns | columns,
        pair_probabilities=partial(mixture, one.pair_probabilities, other.pair_probabilities),
        position_probabilities=partial(
            mixture, one.position_probabilities, other.position_probabilities
        ),
        annotator_columns=_annotator_columns(fits, division, weight),
        params=one.params | {"skill": one.params["skill"].where(first, other.params["skill"])},
        converged=one.converged and other.converged,
        predict=predict,
    )


def _annotator_columns(
    fits: Sequence[Fit], division: Division, weight: float
) -> dict[str, np.ndarray]:
    """What each person's own camp says of them. Their ability with the truth is that if their camp
    is right, and that times the correlation of the two opinions if it is not."""
    first, (one, other) = division.sides == 0, (fit.annotator_columns for fit in fits)
    columns = {name: np.where(first, values, other[name]) for name, values in one.items()}
    right = np.where(first, weight, 1 - weight)
    ability = columns["ability"] * (right + (1 - right) * division.correlation)
    limits = np.array([columns["ability_low"], columns["ability_high"]])
    correlations = division.correlation + ndtri([0.025, 0.975]) * division.correlation_error
    if_wrong = np.vstack([limits * correlation for correlation in correlations.clip(-1, 1)])
    # The 95 % interval takes in each of the two cases that is too probable to lie in its tail.
    if_right = np.where(right > 0.025, limits, ability)
    ends = np.vstack([if_right, np.where(right < 0.975, if_wrong, ability), ability])
    return columns | {
        "ability": ability,
        "ability_low": ends.min(axis=0),
        "ability_high": ends.max(axis=0),
    }


class Opinion(NamedTuple):
    """A posterior on one of `Ballots.lists`, as in `Beliefs`."""

    orders: Orders
    confidence: Floats
    pairs: Floats

    def chance_of(self, slots: Ints) -> Floats:
        """(I,) the chance of these orders. For any but its own it is worked out from the pairs, in
        a way that is exact for two items and in Plackett and Luce's model."""
        rows = np.arange(len(slots))[:, None, None]
        ahead = self.pairs[rows, slots[:, :, None], slots[:, None, :]].clip(1e-12)
        picked = 1 / (1 + np.triu(1 / ahead - 1, 1).sum(axis=2))
        another = np.minimum(picked.prod(axis=1), 1 - self.confidence)
        return np.where((slots == self.orders.slots).all(axis=1), self.confidence, another)


def _verdicts(data: Ballots, fit: Fit, candidates: Sequence[Fit]) -> list[Floats]:
    """For each of `data.lists`, (2, 2, I): of each candidate's orders, the pairs that `fit` expects
    to be wrong and the chance that it gives them. Its tables of pairs are not kept."""
    assert fit.pair_probabilities is not None
    verdicts, confidence = [], fit.problem_columns["confidence"]
    for number, pairs in enumerate(fit.pair_probabilities()):
        opinion = Opinion(fit.orders[number], confidence[data.lists[number].problems], pairs)
        offered = [candidate.orders[number] for candidate in candidates]
        verdicts.append(
            np.array([(expected_wrong(pairs, o), opinion.chance_of(o.slots)) for o in offered])
        )
    return verdicts


def _chosen(one: Orders, other: Orders, verdicts: Floats) -> tuple[Orders, Floats, Floats]:
    """Of the two camps' orders, that with fewer pairs expected to be wrong, with its confidence and
    doubt."""
    lead = (verdicts[1, 0] - verdicts[0, 0]).round(9)
    slots = np.where(lead[:, None] >= 0, one.slots, other.slots)
    level = (lead == 0) & (one.slots != other.slots).any(axis=1)
    doubt, confidence = np.where(lead >= 0, verdicts[0], verdicts[1])
    return Orders(slots, np.where(lead >= 0, one.tied, other.tied) | level), confidence, doubt
