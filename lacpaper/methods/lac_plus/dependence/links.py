"""How often each two people agree, for those who share enough questions to tell."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri

from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.voices import TRIALS, Voices, count_bits, tau
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel, kernel


class Links(NamedTuple):
    """The L pairs of people who agree more than chance."""

    ends: Ints
    """(L, 2) the two people."""
    trials: Floats
    """(L,) the independent choices that both made."""
    misses: Floats
    """(L,) those on which they differ."""
    totals: Floats
    """(J, 2) the trials and misses against everybody else, of each person who has a link."""
    tested: int
    """The pairs of people that were looked at."""


class _Rota(NamedTuple):
    """`Voices` as the kernels read them, with `Voices.by_person`."""

    starts: Ints
    people: Ints
    ahead: Ints
    stated: Ints
    person_starts: Ints
    person_voices: Ints
    person_questions: Ints


def links_of(voices: Voices) -> Links:
    """Compare everyone with everyone that they meet, as in a product of sparse matrices."""
    people = voices.people.astype(np.uint32)
    rota = _Rota(voices.starts, people, voices.ahead, voices.stated, *voices.by_person)
    limits = constants.CROWDED, constants.FEWEST_QUESTIONS, -ndtri(constants.FALSE_ALARM)
    rows = np.empty((4 * voices.n_people + 100, 4))
    found, tested = _find_links(rota, *limits, rows)
    if found > len(rows):
        _find_links(rota, *limits, rows := np.empty((found, 4)))
    ends, trials, misses = rows[:found, :2].astype(np.int64), rows[:found, 2], rows[:found, 3]
    totals = _totals(rota, np.unique(ends), constants.CROWDED)
    return Links(ends, trials, misses, totals, max(tested, 1))


def at_most(count: Floats, trials: Floats, rate: Floats | float) -> Floats:
    """The binomial chance of no more than `count` in `trials`, neither of which need be whole."""
    return betainc(np.maximum(trials - count, 1e-12), count + 1, 1 - rate)


def only_chance(voices: Voices, links: Links) -> bool:
    """Whether people met often enough to show that they agree no more than coins would."""
    if (at_most(links.misses, links.trials, 0.5) < constants.FALSE_ALARM / links.tested).any():
        return False
    everyone = np.zeros(voices.n_people, np.int64)
    net, both, _ = voices.meetings(np.arange(len(voices.sizes)), everyone, 1)
    margin = -ndtri(constants.FALSE_ALARM) * voices.coin_error(both)
    agreement = abs(tau(net, both))
    return bool(((agreement < margin) & (agreement + margin < constants.WEAKEST_CROWD**2)).all())


@kernel
def _find_links(rota: _Rota, crowded: int, fewest: int, z: float, rows: Floats) -> tuple[int, int]:
    """Fill `rows` with person, person, trials and misses, as far as there is room.

    Returns the number of links and of pairs tested. In a large crowd few pairs meet `fewest`
    times, and counting meetings is far quicker than comparing votes, so it comes first.
    """
    starts, people, ahead, stated, person_starts, person_voices, person_questions = rota
    n_people = len(person_starts) - 1
    meetings, sums = np.zeros(n_people, np.int32), np.zeros((n_people, 3))
    familiar, found, tested = np.empty(n_people, np.int64), 0, 0
    for j in range(n_people):
        places, n_familiar = range(person_starts[j], person_starts[j + 1]), 0
        for place in places:
            for theirs in _later(starts, person_questions[place], person_voices[place], crowded):
                k = people[theirs]
                meetings[k] += 1
                if meetings[k] == fewest:
                    familiar[n_familiar] = k
                    n_familiar += 1
        for place in places:
            mine = person_voices[place]
            for theirs in _later(starts, person_questions[place], mine, crowded):
                k = people[theirs]
                if meetings[k] < fewest:
                    meetings[k] = 0
                else:
                    common = stated[mine] & stated[theirs]
                    trials, misses = _compared(ahead[mine] ^ ahead[theirs], common)
                    sums[k, 0] += common != 0
                    sums[k, 1] += trials
                    sums[k, 2] += misses
        for number in range(n_familiar):
            other = familiar[number]
            shared, trials, misses = sums[other, 0], sums[other, 1], sums[other, 2]
            tested += shared >= fewest
            if shared >= fewest and trials - 2 * misses > z * np.sqrt(trials):
                if found < len(rows):
                    rows[found, 0], rows[found, 1] = j, other
                    rows[found, 2], rows[found, 3] = trials, misses
                found += 1
            meetings[other] = sums[other, 0] = sums[other, 1] = sums[other, 2] = 0
    return found, tested


@kernel
def _totals(rota: _Rota, chosen: Ints, crowded: int) -> Floats:
    starts, _, ahead, stated, person_starts, person_voices, person_questions = rota
    totals = np.zeros((len(person_starts) - 1, 2))
    for j in chosen:
        all_trials = all_misses = 0.0
        for place in range(person_starts[j], person_starts[j + 1]):
            mine, q = person_voices[place], person_questions[place]
            for theirs in _later(starts, q, starts[q] - 1, crowded):
                common = stated[mine] & stated[theirs] * (theirs != np.uint64(mine))
                trials, misses = _compared(ahead[mine] ^ ahead[theirs], common)
                all_trials, all_misses = all_trials + trials, all_misses + misses
        totals[j, 0], totals[j, 1] = all_trials, all_misses
    return totals


@inner_kernel
def _later(starts: Ints, question: int, voice: int, crowded: int) -> range:
    """The question's voices after this one, or none if it is crowded."""
    end = starts[question + 1] * (starts[question + 1] - starts[question] <= crowded)
    # Unsigned indices spare Numba its check for a negative one.
    return range(np.uint64(voice + 1), np.uint64(end))


@inner_kernel
def _compared(opposite: int, common: int) -> tuple[float, float]:
    """The trials and misses of two voices, from the pairs that both put in order."""
    pairs = count_bits(common)
    return TRIALS[pairs], TRIALS[pairs] * count_bits(opposite & common) / max(pairs, 1)
