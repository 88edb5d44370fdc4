"""Two parts of a crowd that each agree within themselves, and not with each other.

The line that divides the crowd is its first principal component. Any crowd can be cut along that
line, so the cut is found on half of the questions and tested on the other half.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.copiers import shares_errors
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.line import places_on_line
from lacpaper.methods.lac_plus.dependence.links import at_most
from lacpaper.methods.lac_plus.dependence.voices import TRIALS, Voices, tau
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import spans


def find_camps(voices: Voices) -> list[Group]:
    """Two camps, the larger first, or none."""
    shared = np.flatnonzero(voices.sizes > 1)
    if len(shared) < 2:
        return []
    step = -(-int(voices.sizes[shared].sum()) // (constants.SAMPLE_EACH * voices.n_people))
    sample = shared[:: min(step, len(shared) // 2)]
    sides = _sides(voices, sample[::2])
    net, both, trials = voices.meetings(sample[1::2], sides, 2)[:, 0]
    if not (
        _apart(voices, net, both, trials) and _large(voices, sides, tau(net, both), sample[::2])
    ):
        return []
    sides = _members(voices, _sides(voices, shared))
    net, both, _ = voices.meetings(shared, sides, 2)[:, 0]
    agreement = tau(net, both)
    if not (_large(voices, sides, agreement, shared) and alike_in_cohesion(agreement)):
        return []
    larger, smaller = camps_of(sides, agreement, np.ones(voices.n_people))
    # A minority that is much more of one mind than the rest is left to the test for copiers.
    few = len(smaller.members) <= constants.MINORITY * voices.n_people
    if few and shares_errors(np.array(smaller.agreement), np.array(larger.agreement)):
        return []
    return [larger, smaller]


def camps_in_abilities(voices: Voices, ability: Floats, highest: Floats) -> list[Group]:
    """Two camps, if a fitted model has had to take more than a few people to be backwards.

    On a few questions the model can find such a split before `find_camps` can confirm it.
    `ability` and the `highest` that it may be are (J,).
    """
    answered = np.bincount(voices.people, minlength=voices.n_people) > 1
    if not (highest[answered] < 0).any():
        return []
    clear = answered & (abs(ability) > constants.CAMP_COHESION * abs(ability[answered]).mean())
    sides = np.where(clear, (ability < 0).astype(np.int64), -1)
    fewer = int(np.bincount(sides + 1, minlength=3)[1:].min())
    if not _more_than_a_few(fewer, int(answered.sum())):
        return []
    net, both, _ = voices.meetings(np.arange(len(voices.sizes)), sides, 2)[:, 0]
    return camps_of(sides, np.where(both > 0, tau(net, both), np.nan), np.ones(voices.n_people))


def camps_of(sides: Ints, agreement: Floats, people: Floats) -> list[Group]:
    """The two sides as groups, the larger first. Each annotator stands for so many `people`."""
    members = [np.flatnonzero(sides == side) for side in (0, 1)]
    camps = [
        Group(kind="camp", members=who, agreement=agreement[side, side], expected=agreement[0, 1])
        for side, who in enumerate(members)
    ]
    return sorted(camps, key=lambda camp: (-people[camp.members].sum(), -camp.agreement))


def affinities(voices: Voices, sides: Ints) -> Floats:
    """(J, 2) each person's tau with the opinion of each side: that with its other members, over the
    square root of theirs with each other, which takes out their noise."""
    net, both = voices.each_against(sides, 2)
    within = [tau(net[sides == k, k].sum(), both[sides == k, k].sum()) for k in (0, 1)]
    return tau(net, both) / np.sqrt(np.maximum(within, 1e-12))


def opinion_correlation(between: float, one: float, other: float) -> float:
    """The tau between two sides with their noise taken out, given the tau within each.

    If both see one truth it is 1, whatever their skill, and if one ranks backwards it is -1.
    """
    return float(np.clip(between / np.maximum(np.sqrt(abs(one * other)), 1e-12), -1, 1))


def correlation_of(camps: Sequence[Group]) -> float:
    """The `opinion_correlation` of two camps."""
    return opinion_correlation(camps[0].expected, camps[0].agreement, camps[1].agreement)


def _large(voices: Voices, sides: Ints, agreement: Floats, questions: Ints) -> bool:
    """Whether the smaller side is a faction, and not a few people who have misread the scale."""
    fewer = int(np.bincount(sides + 1, minlength=3)[1:].min())
    answered = voices.people[spans(voices.starts[questions], voices.sizes[questions])]
    people = int(np.count_nonzero(np.bincount(answered)))
    if fewer < max(2, constants.CAMP_SHARE * people):
        return False
    correlation = opinion_correlation(agreement[0, 1], *agreement.diagonal())
    return correlation >= -constants.CAMP_CORRELATION or _more_than_a_few(fewer, people)


def _more_than_a_few(fewer: int, people: int) -> bool:
    by_chance = at_most(np.array(people - fewer), np.array(people), 1 - constants.CAMP_SHARE)
    return bool(fewer > constants.MINORITY * people or by_chance < constants.FALSE_ALARM)


def alike_in_cohesion(agreement: Floats) -> bool:
    """Whether neither side is mere noise beside the other, and neither is one voice, copied."""
    low, high = np.sort(agreement.diagonal())
    return bool(
        low > constants.CAMP_COHESION * abs(high) and 1 - high >= constants.COPY_RATIO * (1 - low)
    )


def _apart(voices: Voices, net: Floats, both: Floats, trials: Floats) -> bool:
    """Whether both sides hold an opinion, and these differ by much, and by more than chance."""
    agreement, z = tau(net, both), -ndtri(constants.FALSE_ALARM)
    if (agreement <= z * voices.coin_error(both)).diagonal().any():
        return False
    # With one truth behind both sides, their agreement is the geometric mean of their own two.
    expected, between = np.sqrt(agreement.diagonal().prod()), agreement[0, 1]
    margin = z / np.sqrt(max(trials[0, 1], 1))
    return bool(between < min(constants.CAMP_CORRELATION * expected, expected - margin))


def _sides(voices: Voices, questions: Ints) -> Ints:
    """(J,) 0 or 1, and -1 for those who lean to neither side."""
    leaning = places_on_line(voices, questions)
    return _nearest(np.column_stack([leaning, -leaning]))


def _members(voices: Voices, sides: Ints) -> Ints:
    """Move each person to the side whose opinion is nearer to theirs.

    Somebody of little skill leans only a little, and is a member if chance cannot explain that.
    """
    leanings = affinities(voices, sides)
    trials = np.bincount(voices.people, TRIALS[np.bitwise_count(voices.stated)], voices.n_people)
    sure = leanings.max(axis=1) * np.sqrt(trials) > -ndtri(constants.FALSE_FLAG)
    return np.where(sure, leanings.argmax(axis=1), _nearest(leanings))


def _nearest(leanings: Floats) -> Ints:
    """From (J, 2) leanings, the side to which each person leans more, or -1 if they barely do."""
    sides, most = leanings.argmax(axis=1), leanings.max(axis=1)
    leans = most > 0
    usual = np.bincount(sides, most * leans, 2) / np.bincount(sides, leans, 2).clip(1)
    return np.where(most > constants.CAMP_COHESION * usual[sides], sides, -1)
