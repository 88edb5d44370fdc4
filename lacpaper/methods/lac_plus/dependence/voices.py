"""What each person said on each question, packed so that two people compare in a few operations.

A *question* is a problem or, where a ballot covers a small part of a long list, that set of its
items. A *voice* is all that one person said on one question, about the pairs of its first `WIDTH`
items. Slots are in a seeded random order, so on a longer list these are a fair sample.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import kernel
from lacpaper.numerics.ragged import offsets_of, spans

WIDTH = 11
"""Its 55 pairs fit the bits of one integer."""
TRIALS = (np.sqrt(1 + 8 * np.arange(65)) - 1) / 2
"""How many independent choices p pairs are worth: a ranking of L items is L - 1 choices."""


@dataclass(frozen=True, eq=False)
class Voices:
    """V voices on Q questions."""

    n_people: int
    n_pairs: int
    """How many of the bits are in use."""
    starts: Ints
    """(Q + 1,) question q has the voices `starts[q]:starts[q + 1]`."""
    people: Ints
    """(V,) index into `Ballots.annotator_ids`. Unsigned, which spares kernels a check."""
    ahead: Ints
    """(V,) a bit for each pair, set if its first item is put ahead."""
    stated: Ints
    """(V,) likewise, set if either item is put ahead."""

    @cached_property
    def sizes(self) -> Ints:
        """(Q,) voices on each question."""
        return np.diff(self.starts)

    @cached_property
    def by_person(self) -> tuple[Ints, Ints]:
        """(J + 1,) where each person's voices start, and (V, 2) each voice and its question."""
        starts = offsets_of(np.bincount(self.people, minlength=self.n_people))
        places = np.empty((len(self.people), 2), np.uint32)
        _by_person(self.starts, self.people, starts[:-1].copy(), places)
        return starts, places

    def only(self, chosen: Bools) -> "Voices":
        """The voices of the (J,) chosen people. Questions and people keep their numbers."""
        kept = chosen[self.people]
        arrays = self.people[kept], self.ahead[kept], self.stated[kept]
        starts = offsets_of(kept.astype(np.int64))[self.starts]
        return Voices(self.n_people, self.n_pairs, starts, *arrays)

    def questions_of(self, people: Ints, most: int) -> Ints:
        """Up to `most` of the questions that any of these people answered, evenly spread."""
        starts, places = self.by_person
        theirs = spans(starts[people], starts[people + 1] - starts[people])
        answered = np.sort(places[theirs, 1]).astype(np.int64)
        answered = answered[np.diff(answered, prepend=-1) > 0]
        return answered[:: -(-len(answered) // most)]

    def meetings(self, questions: Ints, panels: Ints, size: int, folds: int = 1) -> Floats:
        """Compare the people of each of K = `size` panels with those of each, on these questions.

        `panels` is (J,), from 0; -1 leaves a person out. Returns three (folds, K, K) tables: the
        pairs ordered alike less those ordered differently, the pairs that both ordered, and the
        independent trials behind them. Nobody is compared with themselves.
        """
        tables = np.zeros((3, folds, size, size))
        voices = self.starts, self.people, self.ahead, self.stated
        questions = np.ascontiguousarray(questions)
        sums = np.zeros((size, 2, self.n_pairs), np.int64)
        _add_meetings(*voices, questions, panels, TRIALS, sums, np.zeros(size), tables)
        return tables + np.triu(tables, 1).swapaxes(2, 3)

    def each_against(self, panels: Ints, size: int) -> Floats:
        """The first two tables of `meetings`, as (J, K): each person against each panel."""
        tables = np.zeros((2, self.n_people, size))
        voices = self.starts, self.people, self.ahead, self.stated
        _add_each_against(*voices, panels, self.n_pairs, tables)
        return tables

    def coin_error(self, both: Floats) -> Floats:
        """The standard error of a panel's own tau, from its entry in `both`, if all toss coins."""
        # Between coins, meetings are uncorrelated; each is in the table twice.
        trials = both / 2 * TRIALS[self.n_pairs] / max(self.n_pairs, 1)
        return 1 / np.sqrt(np.maximum(trials, 1))


def tau(net: Floats, both: Floats) -> Floats:
    """Kendall's tau over the pairs that both ordered; 0 where there are none."""
    return net / np.maximum(both, 1e-12)


@kernel
def count_bits(bits: int) -> int:
    # The compiler knows this loop, and replaces it with one instruction.
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@kernel
def _by_person(starts: Ints, people: Ints, free: Ints, places: Ints) -> None:
    """A counting sort. `free` is where each person's rows of `places` start."""
    for q in range(len(starts) - 1):
        for v in range(np.uint64(starts[q]), np.uint64(starts[q + 1])):
            place = np.uint64(free[people[v]])
            places[place, 0], places[place, 1] = v, q
            free[people[v]] += 1


@kernel
def _add_each_against(
    starts: Ints,
    people: Ints,
    ahead: Ints,
    stated: Ints,
    panels: Ints,
    n_pairs: int,
    tables: Floats,
) -> None:
    for q in range(len(starts) - 1):
        for panel in range(tables.shape[2]):
            for bit in range(n_pairs):
                net = said = 0
                for v in range(starts[q], starts[q + 1]):
                    if panels[people[v]] == panel:
                        net += 2 * (ahead[v] >> bit & 1) - (stated[v] >> bit & 1)
                        said += stated[v] >> bit & 1
                for v in range(starts[q], starts[q + 1]):
                    spoke, inside = stated[v] >> bit & 1, panels[people[v]] == panel
                    vote = 2 * (ahead[v] >> bit & 1) - spoke
                    tables[0, people[v], panel] += vote * net - spoke * inside
                    tables[1, people[v], panel] += spoke * (said - inside)


@kernel
def _add_meetings(
    starts: Ints,
    people: Ints,
    ahead: Ints,
    stated: Ints,
    questions: Ints,
    panels: Ints,
    worth: Floats,
    sums: Ints,
    trials: Floats,
    tables: Floats,
) -> None:
    """Sum each panel's votes on a question first, so that the cost is linear in its voices.

    `sums` and `trials` are zeroed room for that: (K, 2, p) net and stated votes, and (K,).
    """
    size, _, n_pairs = sums.shape
    for number in range(len(questions)):
        q, fold = questions[number], number % tables.shape[1]
        for v in range(starts[q], starts[q + 1]):
            panel = panels[people[v]]
            if panel >= 0:
                trials[panel] += worth[count_bits(stated[v])]
                for bit in range(n_pairs):
                    sums[panel, 0, bit] += 2 * (ahead[v] >> bit & 1) - (stated[v] >> bit & 1)
                    sums[panel, 1, bit] += stated[v] >> bit & 1
        for a in range(size):
            if trials[a] == 0:
                continue
            for b in range(a, size):
                if trials[b] == 0:
                    continue
                alike = both = 0
                for bit in range(n_pairs):
                    own = sums[a, 1, bit] * (a == b)
                    alike += sums[a, 0, bit] * sums[b, 0, bit] - own
                    both += sums[a, 1, bit] * sums[b, 1, bit] - own
                tables[0, fold, a, b] += alike
                tables[1, fold, a, b] += both
                # A panel of many brings no more independent trials than its partner can match.
                tables[2, fold, a, b] += min(min(trials[a], trials[b]), both) / (1 + (a == b))
            trials[a] = 0
            for bit in range(n_pairs):
                sums[a, 0, bit] = sums[a, 1, bit] = 0
