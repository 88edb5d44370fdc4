"""From ballots to the packed votes of voices.py."""

from typing import Any

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.codes import number_keys
from lacpaper.methods.lac_plus.dependence.voices import WIDTH, Voices
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel, kernel
from lacpaper.numerics.ragged import offsets_of

_LARGEST_KEY = 2**62 - 1
_BALLOT = np.dtype([("person", np.int64), ("ahead", np.int64), ("stated", np.int64)])
"""As in `Voices`. They lie side by side because they are fetched together, from all over."""


def voices_of(data: Ballots) -> tuple[Voices, Ints]:
    """The voices, and (N,) the question of each ballot."""
    count = len(data.problems)
    ballots, n_pairs, keys = packed(data)
    questions = _questions(data, keys)
    starts, order = offsets_of(np.bincount(questions)), np.empty(count, np.uint32)
    _deal(questions, starts[:-1].copy(), order)
    voices = np.empty(count, np.uint32), *np.empty((2, count), np.int64)
    _gather(ballots, data.counts, order, n_pairs, starts, voices)
    filled = (column[: starts[-1]] for column in voices)
    return Voices(data.n_annotators, n_pairs, starts, *filled), questions


def packed(data: Ballots) -> tuple[Any, int, Ints | None]:
    """(N,) each ballot's person and bits, how many bits are in use, and (N,) a key for its items
    unless every question is a whole problem."""
    keys, ballots = np.empty(len(data.problems), np.int64), np.empty(len(data.problems), _BALLOT)
    marks = data.offsets, data.slots, data.positions
    subsets, used = _pack(*marks, data.problems, data.annotators, data.sizes, keys, ballots)
    return ballots, int(used).bit_length(), keys if subsets else None


def _questions(data: Ballots, keys: Ints | None) -> Ints:
    """(N,) a number for each problem, or with `keys` for each set of a problem's items."""
    if keys is None:
        return offsets_of(data.problems[1:] != data.problems[:-1])
    subsets, distinct = number_keys(keys)
    if len(data.sizes) == 1:
        return subsets
    return number_keys(_questions(data, None) * len(distinct) + subsets)[0]


@kernel
def _pack(
    offsets: Ints,
    slots: Ints,
    positions: Ints,
    problems: Ints,
    people: Ints,
    sizes: Ints,
    keys: Ints,
    ballots: Any,
) -> tuple[bool, int]:
    """Fill in (N,) a key for a ballot's items, 0 if the question is the whole problem, and its
    bits. Returns whether any key is not 0, and the bits that are in use."""
    subsets, used = False, 0
    for n in range(len(problems)):
        first, length, size = offsets[n], offsets[n + 1] - offsets[n], sizes[problems[n]]
        whole = size <= WIDTH or 2 * length > size
        key = forwards = either = 0
        if not whole:
            for m in range(length):
                # The base is odd, so that no item is lost when a long key overflows.
                key = key * (size + 1 | 1) + slots[np.uint64(first + m)] + 1 & _LARGEST_KEY
        for b in range(1, min(length, WIDTH)):
            later = np.uint64(first + b)
            y = slots[later] if whole else b
            if y >= WIDTH:
                break
            for a in range(b):
                earlier = np.uint64(first + a)
                bit = y * (y - 1) // 2 + (slots[earlier] if whole else a)
                forwards |= int(positions[earlier] < positions[later]) << bit
                either |= int(positions[earlier] != positions[later]) << bit
        keys[n], ballot = key, ballots[n]
        ballot.person, ballot.ahead, ballot.stated = people[n], forwards, either
        subsets, used = subsets or key != 0, used | either
    return subsets, used


@kernel
def _deal(groups: Ints, free: Ints, order: Ints) -> None:
    """A counting sort. `free` is where each group starts."""
    for row in range(len(groups)):
        group = np.uint64(groups[row])
        order[np.uint64(free[group])] = row
        free[group] += 1


@kernel
def _gather(
    ballots: Any, counts: Floats, order: Ints, n_pairs: int, starts: Ints, voices: tuple[Ints, ...]
) -> None:
    """Fill in the voices that state something, and change `starts` from ballots in this `order` to
    those voices."""
    people, ahead, stated = voices
    # A loop with no branch lets the processor wait for many ballots at once.
    for row, n in enumerate(order):
        ballot = ballots[n]
        people[row], ahead[row], stated[row] = ballot.person, ballot.ahead, ballot.stated
    row = filled = 0
    for q in range(1, len(starts)):
        while row < starts[q]:
            forwards, either, last = ahead[row], stated[row], row + 1
            while last < starts[q] and people[last] == people[row]:
                last += 1
            if last > row + 1:
                forwards, either = _joined(ballots, counts, order[row:last], n_pairs)
            people[filled], ahead[filled], stated[filled] = people[row], forwards, either
            row, filled = last, filled + (either != 0)
        starts[q] = filled


@inner_kernel
def _joined(ballots: Any, counts: Floats, rows: Ints, n_pairs: int) -> tuple[int, int]:
    """One person's ballots on a question as one voice, with each pair as most of them have it."""
    forwards = either = 0
    for bit in range(n_pairs):
        net = 0.0
        for n in rows:
            net += counts[n] * (2 * (ballots[n].ahead >> bit & 1) - (ballots[n].stated >> bit & 1))
        forwards |= int(net > 0) << bit
        either |= int(net != 0) << bit
    return forwards, either
