"""People whose ballots follow a habit, and so say nothing of the items.

A habit is an order that needs no thought: the one shown, its reverse, or the same order of the
same items on every question. Tying everything is one too. Somebody has a habit if they follow it on
nine pairs in ten, and more often than the truth can: the rest of the crowd tells how often that is.
"""

from collections.abc import Iterator

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import UNRANKED
from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.links import at_most
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import kernel

AS_SHOWN, ONE_SIDE, SAME_ORDER, ALL_TIED = "as shown", "one side", "same order", "all tied"


def find_idlers(data: Ballots) -> list[Group]:
    """One group for each habit that somebody has."""
    free = np.ones(data.n_annotators, bool)
    groups = []
    for flag, (ballots, trials, follows), able in _habits(data):
        idle = _beyond_the_truth(flag, trials, follows, able & free)
        idle &= ballots >= constants.FEWEST_QUESTIONS
        if idle.any():
            free &= ~idle
            lean = 2 * follows[idle].sum() / trials[idle].sum() - 1
            members = np.flatnonzero(idle)
            groups.append(Group(kind="idlers", members=members, flag=flag, agreement=float(lean)))
    return groups


def _habits(data: Ballots) -> Iterator[tuple[str, Floats, Bools]]:
    """Each habit's flag, everybody's `_tally` against it, and (J,) who could have it."""
    everyone = np.ones(data.n_annotators, bool)

    def tally(habit: Ints, ties: bool = False) -> Floats:
        counts = np.zeros((3, data.n_annotators))
        _tally(data.offsets, data.annotators, data.positions, habit, ties, counts)
        return counts

    # Ties lower the sum of a ballot's positions.
    if 2 * data.positions.sum(dtype=np.int64) < data.lengths @ (data.lengths - 1):
        yield ALL_TIED, tally(data.positions, ties=True), everyone
    if data.shown is not None:
        ballots, trials, follows = counts = tally(data.shown)
        in_pairs = trials == ballots
        yield AS_SHOWN, counts, ~in_pairs
        yield ONE_SIDE, counts, in_pairs
        yield ONE_SIDE, np.array([ballots, trials, trials - follows]), everyone
    if len(data.item_ids) == len(data.entry_items):
        return
    firsts = data.entry_starts[data.problems]
    marks = data.offsets, data.slots, data.positions, firsts, data.entry_items
    keys, examples, lead = np.zeros((3, data.n_annotators), np.int64)
    _usual_orders(*marks, data.annotators, keys, examples, lead)
    repeats = (lead > 1) & (2 * lead >= np.bincount(data.annotators, minlength=len(lead)))
    repeaters = np.flatnonzero(repeats)
    orders, first, people = np.unique(keys[repeaters], return_index=True, return_counts=True)
    for order in np.argsort(-people, kind="stable")[: constants.USUAL_ORDERS]:
        n = examples[repeaters[first[order]]]
        own = slice(data.offsets[n], data.offsets[n + 1])
        places = np.full(len(data.item_ids), UNRANKED, np.int16)
        places[data.entry_items[data.mark_entries[own]]] = data.positions[own]
        habit = places[data.entry_items][data.mark_entries]
        yield SAME_ORDER, tally(habit), repeats & (keys == orders[order])


def _beyond_the_truth(flag: str, trials: Floats, follows: Floats, able: Bools) -> Bools:
    """(J,) who follows the habit more often than somebody who always gave the truth would."""
    keen = (trials > 0) & (2 * follows - trials >= constants.HABIT_LEAN * trials)
    rest = trials[~keen].sum()
    # If most people follow it, it may simply be the truth.
    if not (keen & able).any() or rest <= trials[keen].sum():
        return np.zeros(len(trials), bool)
    lean = 2 * follows[~keen].sum() / rest - 1
    # A crowd that leans against an order is no evidence against it: one of the two is backwards.
    lean = max(lean, 0) if flag == ALL_TIED else abs(lean)
    departures = max(1 - lean / constants.WEAKEST_CROWD, 0) / 2
    idle = keen & able
    idle[idle] = at_most((trials - follows)[idle], trials[idle], departures) < constants.FALSE_FLAG
    return idle


@kernel
def _tally(
    offsets: Ints, people: Ints, positions: Ints, habit: Ints, ties: bool, counts: Floats
) -> None:
    """Count each person's ballots, their pairs of neighbouring slots, and those that follow the
    (M,) places of the habit, or with `ties` those that are tied."""
    for n in range(len(people)):
        trials = follows = 0
        for m in range(offsets[n] + 1, offsets[n + 1]):
            step = positions[m] - positions[m - 1]
            if ties:
                trials += 1
                follows += step == 0
            elif habit[m] != UNRANKED and habit[m - 1] != UNRANKED and habit[m] != habit[m - 1]:
                trials += 1
                follows += step * (habit[m] - habit[m - 1]) > 0
        counts[0, people[n]] += trials > 0
        counts[1, people[n]] += trials
        counts[2, people[n]] += follows


@kernel
def _usual_orders(
    offsets: Ints,
    slots: Ints,
    positions: Ints,
    firsts: Ints,
    items: Ints,
    people: Ints,
    keys: Ints,
    examples: Ints,
    lead: Ints,
) -> None:
    """Boyer and Moore's majority vote. For each person: a key for the order that they give most of
    the time if there is one, a ballot with it, and at least how far it leads the others."""
    for n in range(len(people)):
        key, j = 0, people[n]
        for m in range(offsets[n], offsets[n + 1]):
            mark = (items[firsts[n] + slots[m]] * 8_192 + positions[m] + 1) * 0x2545F4914F6CDD1D
            key += (mark ^ mark >> 29) * mark
        if lead[j] == 0:
            keys[j], examples[j] = key, n
        lead[j] += 1 if keys[j] == key else -1
