"""Problems of one length as dense arrays, for the methods that need them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.ragged import offsets_of, spans

UNRANKED = -1


@dataclass(frozen=True, eq=False)
class Lists:
    """The I problems that have R items each.

    A problem's items sit in *slots* 0..R-1, in the order of a seeded key of (problem, item). A
    method that settles ties in favour of the lower slot therefore breaks them fairly and
    repeatably, with no random numbers of its own.
    """

    problems: Ints
    """(I,) index into `Ballots.problem_ids`, ascending."""
    items: Ints
    """(I, R) index into `Ballots.item_ids` of the item in each slot."""

    @property
    def size(self) -> int:
        """R, the number of items in each problem."""
        return self.items.shape[1]

    def __len__(self) -> int:
        return len(self.problems)


@dataclass(frozen=True, eq=False)
class Block(Lists):
    """Those problems and their N distinct ballots, each a row as wide as its problem."""

    starts: Ints
    """(I + 1,) problem i has the rows `starts[i]:starts[i + 1]`, at least one."""
    annotators: Ints
    """(N,) index into `Ballots.annotator_ids`."""
    positions: Ints
    """(N, R) int16: how many items the ballot puts strictly ahead of each slot, or UNRANKED."""
    counts: Floats
    """(N,) how many times each ballot was cast."""

    @cached_property
    def n_rows(self) -> Ints:
        """(I,) rows of each problem, whatever their counts."""
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> Ints:
        """(N,) the problem, 0..I-1, that each ballot belongs to."""
        return np.repeat(np.arange(len(self)), self.n_rows)

    @cached_property
    def crowd(self) -> tuple[Ints, Ints]:
        """The distinct `annotators`, ascending, and (N,) each ballot's index among them."""
        who, distinct = pd.factorize(self.annotators, sort=True)
        return distinct, who

    @cached_property
    def lengths(self) -> Ints:
        """(N,) items that each ballot ranks."""
        return np.einsum("nr->n", self.positions != UNRANKED, dtype=np.int64)

    @cached_property
    def has_ties(self) -> Bools:
        """(N,) whether the ballot ties two items: ties lower the sum of its positions."""
        total = np.einsum("nr->n", self.positions, dtype=np.int64) + self.size - self.lengths
        return 2 * total < self.lengths * (self.lengths - 1)

    @cached_property
    def complete(self) -> Bools:
        """(N,) whether the ballot puts all R items in a strict order."""
        return (self.lengths == self.size) & ~self.has_ties

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum (N, ...) values over each problem's rows, without their counts, giving (I, ...)."""
        return np.add.reduceat(values, self.starts[:-1], axis=0, dtype=np.result_type(values, int))

    def select(self, chosen: Ints) -> "Block":
        """The block of the `chosen` problems, given as ascending numbers from 0 to I - 1."""
        n_rows = self.n_rows[chosen]
        return self._piece(chosen, offsets_of(n_rows), spans(self.starts[chosen], n_rows))

    def small_parts(self, *, tables: bool = False) -> Iterator["Block"]:
        """Runs of problems that fit in a core's cache, along with (I, R, R) `tables` if wanted."""
        cells = self.positions.size // len(self)
        if tables:
            cells = max(cells, 2 * self.size**2)
        return self.parts(max(1, 2**17 // cells))

    def parts(self, most: int) -> Iterator["Block"]:
        """Cut the block into runs of at most `most` problems."""
        for first in range(0, len(self), most):
            starts = self.starts[first : first + most + 1]
            rows = slice(starts[0], starts[-1])
            yield self._piece(slice(first, first + most), starts - starts[0], rows)

    def _piece(self, problems: Ints | slice, starts: Ints, rows: Ints | slice) -> "Block":
        return Block(
            problems=self.problems[problems],
            items=self.items[problems],
            starts=starts,
            annotators=self.annotators[rows],
            positions=self.positions[rows],
            counts=self.counts[rows],
        )
