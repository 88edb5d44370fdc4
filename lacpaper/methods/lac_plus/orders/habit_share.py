"""What the ballots of a run of problems put into the tables of habits, and what they take out."""

import numpy as np
import pandas as pd

from lacpaper.core.blocks import Block
from lacpaper.methods.lac_plus.orders import constants
from lacpaper.methods.lac_plus.orders.habit_counts import (
    Destination,
    Rankings,
    Tally,
    add_habits,
    count_places,
)
from lacpaper.methods.lac_plus.orders.habits import Habits
from lacpaper.numerics.arrays import Bools, Floats, Ints


class HabitShare:
    """A block's N ballots, of which at least one is complete.

    They have (2, N) `weights` in their annotators' tables and in the crowd's. Those that are not
    `new` were put there by an earlier batch.
    """

    def __init__(self, habits: Habits, block: Block, weights: Floats, new: Bools) -> None:
        self.habits, self.block = habits, block
        rows, among_these = np.full((2, len(new)), -1)
        among_these[block.complete], people = pd.factorize(block.annotators[block.complete])
        self._people = np.searchsorted(habits.annotators, people)
        rows[block.complete] = self._people[among_these[block.complete]]
        self.rankings = Rankings(block.starts, block.positions, rows, *weights)
        self._tallied = Rankings(block.starts, block.positions, among_these, *(weights * new))
        self._counted: Floats | None = None
        """(I, R, R) the chances of positions with which these ballots are in the tables."""

    def count(self, positions: Floats) -> tuple[Ints, Tally, Tally]:
        """What there is for `Habits.add`, under (I, R, R) chances of positions."""
        # The tables lag behind the tallies, and so must what is taken out of them again.
        before = positions if self._counted is None else self._counted
        self._counted = before + constants.HABIT_STEP * (positions - before)
        following = self.habits.following[self._people]
        return self._people, *count_places(self._tallied, following, positions)

    def add_scores(self, into: Destination) -> None:
        """Add what habits give to each ballot's site."""
        habits, size, counted = self.habits, self.block.size, self._counted
        if habits.exist:
            counted = np.zeros((len(self.block), size, size)) if counted is None else counted
            factors = habits.personal.factors, habits.crowd.factors
            add_habits(self.rankings, habits.following, counted, factors, into)

    def by_ballot(self) -> Floats | None:
        """(N, R, R) those scores for one copy of each ballot, if there are any."""
        if not self.habits.exist:
            return None
        count, size = self.block.positions.shape
        cells = np.zeros((count, size, size))
        self.add_scores(Destination(cells, np.arange(count), np.ones(count)))
        return cells
