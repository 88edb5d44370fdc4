"""How often each two people agree, for those who share enough questions to tell."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri

from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.voices import TRIALS, Voices, count_bits, tau
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel, kernel

_RUN = 32
"""People who are copied at a time."""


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
    """With a run to spare at the end."""
    ahead: Ints
    stated: Ints
    person_starts: Ints
    places: Ints
    worth: float
    """The most trials that one meeting can bring."""


def links_of(voices: Voices) -> Links:
    """Compare everyone with everyone that they meet, as in a product of sparse matrices."""
    people = np.append(voices.people, np.zeros(_RUN, np.uint32))
    packed = voices.starts, people, voices.ahead, voices.stated
    rota = _Rota(*packed, *voices.by_person, TRIALS[voices.n_pairs])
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
    everyone, questions = np.zeros(voices.n_people, np.int64), np.arange(len(voices.sizes))

    def agreement_on(some: Ints) -> tuple[float, float]:
        net, both, _ = voices.meetings(some, everyone, 1)
        margin = -ndtri(constants.FALSE_ALARM) * voices.coin_error(both)
        return abs(tau(net, both)).item(), margin.item()

    agreement, margin = agreement_on(questions[:: -(-len(questions) // constants.SAMPLE)])
    if agreement < 2 * margin:  # The sample leaves it open.
        agreement, margin = agreement_on(questions)
    return agreement < margin and agreement + margin < constants.WEAKEST_CROWD**2


@kernel
def _find_links(rota: _Rota, crowded: int, fewest: int, z: float, rows: Floats) -> tuple[int, int]:
    """Fill `rows` with person, person, trials and misses, as far as there is room.

    Returns the number of links and of pairs tested. In a large crowd few pairs meet often enough
    to have a link, and counting meetings is far quicker than comparing votes, so it comes first.
    """
    person_starts, places = rota.person_starts, rota.places
    n_people = len(person_starts) - 1
    meetings, sums = np.zeros(n_people, np.uint8), np.zeros((n_people, 2))
    room, familiar = np.empty(len(rota.people), np.uint32), np.empty(n_people, np.uint32)
    found = tested = 0
    for j in range(n_people):
        own = places[person_starts[j] : person_starts[j + 1]]
        met, n_familiar, most = room[: _list_met(rota, own, crowded, room)], 0, 0
        for k in met:
            count = min(int(meetings[k]) + 1, 255)
            meetings[k] = count
            if count == fewest:
                familiar[n_familiar] = k
                n_familiar += 1
        for k in familiar[:n_familiar]:
            most = max(most, int(meetings[k]))
        tested += n_familiar
        if most * rota.worth > z**2:  # Otherwise not even full agreement would make a link.
            _compare_votes(rota, own, crowded, meetings, fewest, sums)
            for other in familiar[:n_familiar]:
                trials, misses = sums[other, 0], sums[other, 1]
                if trials - 2 * misses > z * np.sqrt(trials):
                    if found < len(rows):
                        rows[found, 0], rows[found, 1] = j, other
                        rows[found, 2], rows[found, 3] = trials, misses
                    found += 1
                sums[other, 0] = sums[other, 1] = 0
        if n_people - j < _RUN * len(met):
            meetings[j:] = 0
        else:
            for k in met:
                meetings[k] = 0
    return found, tested


@inner_kernel
def _list_met(rota: _Rota, own: Ints, crowded: int, room: Ints) -> np.int64:
    """List in `room` those who come after somebody at each of their `own` places; count them."""
    filled = np.uint64(0)
    for place in range(len(own)):
        later = _later(rota.starts, own[place, 1], own[place, 0], crowded)
        count = np.maximum(np.int64(later.stop) - np.int64(later.start), 0)
        # Whole runs are copied with no branch to mispredict. The next place overwrites the excess.
        for step in range(np.uint64(count + _RUN - 1 & -_RUN)):
            room[filled + step] = rota.people[later.start + step]
        filled += np.uint64(count)
    return np.int64(filled)


@inner_kernel
def _compare_votes(
    rota: _Rota, own: Ints, crowded: int, meetings: Ints, fewest: int, sums: Floats
) -> None:
    """Add to the (J, 2) trials and misses against each of those whom somebody met often enough."""
    for place in range(len(own)):
        mine = own[place, 0]
        for theirs in _later(rota.starts, own[place, 1], mine, crowded):
            k = rota.people[theirs]
            if meetings[k] >= fewest:
                common = rota.stated[mine] & rota.stated[theirs]
                trials, misses = _compared(rota.ahead[mine] ^ rota.ahead[theirs], common)
                sums[k, 0] += trials
                sums[k, 1] += misses


@kernel
def _totals(rota: _Rota, chosen: Ints, crowded: int) -> Floats:
    starts, _, ahead, stated, person_starts, places, _ = rota
    totals = np.zeros((len(person_starts) - 1, 2))
    for j in chosen:
        all_trials = all_misses = 0.0
        for place in range(person_starts[j], person_starts[j + 1]):
            mine, q = places[place, 0], places[place, 1]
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
