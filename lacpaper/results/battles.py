"""Ballots broken into battles of two items, from which ratings and biases are estimated."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import UNRANKED
from lacpaper.core.errors import InputError
from lacpaper.core.wording import listed
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import rows_by_length, spaced_pairs

MAX_BATTLES = 2_000_000
"""Past this many, long ballots give an even sample of their pairs."""
SHOWN = "shown"


@dataclass(frozen=True, eq=False)
class Battles:
    """B pairs of marks that share a ballot."""

    data: Ballots
    ballots: Ints
    left: Ints
    right: Ints
    shares: Floats
    """What each counts for. The pairs of one ballot are not independent, so each of a ballot of L
    counts 3 / (L + 1), which gives an item's wins their true variance when all items are equal."""
    one_a_ballot: bool = field(default=False, kw_only=True)
    """Whether the ballots are the battles, whose marks can then be read without a copy."""

    @cached_property
    def mark_items(self) -> Ints:
        """(M,) index into `item_ids`."""
        return self.data.entry_items[self.data.mark_entries]

    @cached_property
    def items(self) -> tuple[Ints, Ints]:
        """The left and the right item."""
        return self.sides(self.mark_items)

    def sides(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(B,) left's and right's, from (M,)."""
        if self.one_a_ballot:
            return values[::2], values[1::2]
        return values[self.left], values[self.right]

    def of_ballots(self, values: np.ndarray) -> np.ndarray:
        """(B,) from (N,)."""
        return values if self.one_a_ballot else values[self.ballots]

    @cached_property
    def annotators(self) -> Ints:
        return self.of_ballots(self.data.annotators)

    @cached_property
    def counts(self) -> Floats:
        return self.of_ballots(self.data.counts)

    @cached_property
    def outcomes(self) -> Floats:
        """1 if left won, 0 if it lost, and a half for a tie."""
        left, right = self.sides(self.data.positions)
        return (1 + np.sign(right - left)) / 2

    def contrast(self, name: str) -> Floats:
        """Left's number less right's, or 0 if one is unknown. For "shown", 1 if left came first."""
        data = self.data
        if name in data.features:
            values = np.where(np.isfinite(data.features[name]), data.features[name], np.nan)
            return np.nan_to_num(np.subtract(*self.sides(values)))
        if name == SHOWN and data.shown is not None:
            left, right = self.sides(data.shown)
            return np.sign(right - left) * ((left != UNRANKED) & (right != UNRANKED)).astype(float)
        known = [*data.features, *[SHOWN] * (data.shown is not None)]
        raise InputError(
            f"The votes have no numbers called {name!r}. "
            + (f"They have {listed(known)}. " if known else "")
            + "Give such numbers in a column beside 'item', or for comparisons in two columns "
            "such as 'length_a' and 'length_b'."
        )


def battles_of(data: Ballots) -> Battles:
    """Every pair of items on every ballot, or an even sample if there would be too many."""
    if (data.lengths == 2).all():
        left = data.offsets[:-1]
        every, ones = np.arange(len(left)), np.ones(len(left))
        return Battles(data, every, left, left + 1, ones, one_a_ballot=True)
    too_many = (data.lengths * (data.lengths - 1) // 2).sum() > MAX_BATTLES
    most_gaps = 2 * MAX_BATTLES // len(data.slots) if too_many else len(data.slots)
    parts = []
    for ballots, marks in rows_by_length(data.offsets):
        length = marks.shape[1]
        ahead, behind, weights = spaced_pairs(length, most_gaps)
        if (weights > 1).any():  # Each item then meets rivals from all along the ballot.
            order = np.argsort(data.positions[marks], axis=1, kind="stable")
            marks = np.take_along_axis(marks, order, axis=1)
        sides = marks[:, ahead].ravel(), marks[:, behind].ravel()
        shares = np.tile(3 / (length + 1) * weights, len(ballots))
        parts.append((np.repeat(ballots, len(ahead)), *sides, shares))
    return Battles(data, *map(np.concatenate, zip(*parts, strict=True)))
