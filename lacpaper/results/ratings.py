"""Each item's strength against those that it met, and how far that can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from lacpaper.core.answer import Answer
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel
from lacpaper.results.battles import Battles, battles_of
from lacpaper.results.cluster_sums import Marks
from lacpaper.results.clustering import Inflation, inflation
from lacpaper.results.games import Games
from lacpaper.results.strengths import Strengths, fit_strengths

LEVEL = 0.95
"""The chance that an interval holds the truth."""


def ratings_of(answer: Answer) -> "Ratings":
    """The ratings of the votes behind an answer, less any that the method set aside as copies."""
    return Ratings(battles_of(answer.params.get("heard", answer.data)), trust_in(answer))


def with_independent_pairs(ratings: "Ratings") -> "Ratings":
    """As if every pair of a long ballot were a vote of its own, which is the most it can be."""
    battles = ratings.battles
    shares = battles.shares * (battles.data.lengths[battles.ballots] + 1) / 3
    return replace(ratings, battles=replace(battles, shares=shares))


def trust_in(answer: Answer) -> Floats:
    """(J,) what each annotator's vote counts for, from -1 (read backwards) to 1.

    Ability is learnt from the same votes, so rewarding it would reward luck. A vote therefore
    counts for less only as far as the whole interval of its annotator is below the usual ability.
    """
    columns, data = answer.fit.annotator_columns, answer.data
    if not {"ability_low", "ability_high", "flag"} <= columns.keys():
        return np.ones(data.n_annotators)
    backwards = columns["flag"] == "reversed"
    at_best = np.where(backwards, -columns["ability_low"], columns["ability_high"])
    usual = np.median(abs(columns["ability"])[data.annotators])
    trust = np.nan_to_num(at_best / max(usual, 1e-9), nan=1).clip(0, 1)
    # Between near rivals everybody looks like a guesser, so the others must be surely better.
    guessing = columns["flag"] == "random"
    at_worst = np.where(backwards, -columns["ability_high"], columns["ability_low"])
    if guessing.any() and len(others := data.annotators[~guessing[data.annotators]]):
        trust[guessing & (at_best < np.median(at_worst[others]))] = 0
    return np.where(backwards, -trust, trust) if trust.any() else np.ones(data.n_annotators)


@dataclass(frozen=True, eq=False)
class Ratings:
    """A Bradley-Terry model of the battles. Arrays follow `item_ids`, in log odds."""

    battles: Battles
    trust: Floats
    """(J,) as from `trust_in`."""
    controls: Sequence[Floats] = ()
    """(B,) each: left's number less right's, for what is to be taken out."""

    @cached_property
    def games(self) -> Games:
        """The battles, weighted by trust."""
        trials = self._weights * self.battles.counts
        return Games(*self.battles.items, self._outcomes * trials, trials)

    @cached_property
    def tally(self) -> Games:
        """`games` with one row for each pair of items that met."""
        return self.games.tallied(len(self.battles.data.item_ids))

    @cached_property
    def strengths(self) -> Strengths:
        n_items = len(self.battles.data.item_ids)
        return fit_strengths(self.games if self.controls else self.tally, n_items, self.controls)

    @cached_property
    def inflation(self) -> Inflation:
        battles, strengths, data = self.battles, self.strengths, self.battles.data
        swayed = np.zeros(len(battles.left))
        for effect, control in zip(strengths.effects, self.controls, strict=True):
            swayed += effect * control
        marks = Marks(
            data.offsets, data.counts, battles.mark_items, *np.zeros((3, len(data.slots)))
        )
        fought = battles.left, battles.right, self._weights, self._outcomes, swayed
        _add_battles(fought, strengths.values, marks)
        return inflation(data, marks, self._heed, strengths.information)

    @cached_property
    def variances(self) -> Floats:
        """Of each strength, allowing for shared problems and annotators."""
        whole, own = self.strengths.variances, self.strengths.own_variances
        return own * self.inflation.factors + (whole - own) * self.inflation.passed_on

    @cached_property
    def margins(self) -> Floats:
        """Half the width of each interval, from Student's t."""
        return stdtrit(self.inflation.freedom, (1 + LEVEL) / 2) * np.sqrt(self.variances)

    @cached_property
    def _heed(self) -> Floats:
        """(N,) the weight of each ballot."""
        return abs(self.trust)[self.battles.data.annotators]

    @cached_property
    def _weights(self) -> Floats:
        return self.battles.shares * self.battles.of_ballots(self._heed)

    @cached_property
    def _outcomes(self) -> Floats:
        outcomes = self.battles.outcomes
        if (self.trust >= 0).all():
            return outcomes
        return np.where(self.trust[self.battles.annotators] < 0, 1 - outcomes, outcomes)


@inner_kernel
def _add_battles(
    battles: tuple[Ints, Ints, Floats, Floats, Floats], strengths: Floats, marks: Marks
) -> None:
    """Add to both marks of each battle. `swayed` is the log odds that the controls add."""
    left, right, weights, outcomes, swayed = battles
    for b in range(len(left)):
        x, y = np.uint64(left[b]), np.uint64(right[b])
        gap = strengths[np.uint64(marks.items[x])] - strengths[np.uint64(marks.items[y])]
        chance = 1 / (1 + np.exp(-gap - swayed[b]))
        surprise, slope = weights[b] * (outcomes[b] - chance), weights[b] * chance * (1 - chance)
        for mark, sign in ((x, 1), (y, -1)):
            marks.surprises[mark] += sign * surprise
            marks.information[mark] += slope
            marks.leads[mark] += sign * slope * gap
