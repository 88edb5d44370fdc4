"""What to ask next, and what it would buy."""

import heapq
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lacpaper.core.answer import Answer
from lacpaper.core.ballots import Ballots
from lacpaper.core.errors import InputError
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.ragged import offsets_of
from lacpaper.results.beliefs import Beliefs, about_entries, about_items
from lacpaper.results.clustering import shares_problems
from lacpaper.results.near_rivals import about_board
from lacpaper.results.one_list import weighs_annotators
from lacpaper.results.outlook import Outlook, from_beliefs, from_doubt
from lacpaper.results.pairing import choose_pairs
from lacpaper.results.question import in_small_parts, question
from lacpaper.results.ratings import Ratings, with_independent_pairs

GOALS = ("problems", "leaderboard")


def usual_goal(data: Ballots) -> str:
    """Battles in an arena or on one list are for the leaderboard, other votes for their problem."""
    asked = question(data)
    if asked == "list":
        return "leaderboard" if in_small_parts(data) else "problems"
    battles = np.average(data.lengths == 2, weights=data.counts) > 0.5
    return "leaderboard" if battles and asked == "arena" else "problems"


def promise_of_a_vote(doubt: Floats, cast: Floats) -> Floats:
    """(P,) each problem's doubt, times the share of its ballots that one more would be."""
    return np.round(doubt / (cast + 1), 9)


@dataclass(frozen=True, eq=False)
class Plan:
    """More votes, spent on one of `GOALS`."""

    answer: Answer
    ratings: Ratings
    goal: str

    def __post_init__(self) -> None:
        if self.goal not in GOALS:
            raise InputError(f"The goal is 'problems' or 'leaderboard', not {self.goal!r}.")
        if self.answer.data.lengths.max() < 2:
            raise InputError("No vote compares two items, so there is nothing to plan from.")

    @cached_property
    def outlook(self) -> Outlook:
        data = self.answer.data
        votes = float(data.counts @ (data.lengths > 0))
        if self.goal == "leaderboard":
            return from_beliefs(about_board(self.ratings), votes)
        if weighs_annotators(self.answer):
            return from_doubt(self.answer, votes)
        at_best = (
            about_entries(with_independent_pairs(self.ratings)) if data.lengths.max() > 2 else None
        )
        return from_beliefs([(1.0, self._beliefs)], votes, at_best)

    def next_votes(self, n: int) -> pd.DataFrame:
        """See `Result.next_votes`."""
        data, rng = self.answer.data, np.random.default_rng(self.answer.data.seed)
        if self.goal == "leaderboard":
            pairs = choose_pairs(self._beliefs, n, rng)
            return self._table(_venues(data, pairs), pairs)
        n = n if self._open.any() else 0
        if not in_small_parts(data):
            return pd.DataFrame({"problem": data.problem_ids.take(self._problems(n))})
        # An item alone on its list has no rival to meet.
        alone = len(data.sizes) + np.arange(len(data.entry_items))
        lists = np.where(self._open[data.entry_problems], data.entry_problems, alone)
        pairs = choose_pairs(replace(self._beliefs, lists=lists), n, rng)
        return self._table(data.entry_problems[pairs[:, 0]], data.entry_items[pairs])

    def _table(self, problems: Ints, pairs: Ints) -> pd.DataFrame:
        """A problem of -1 is left empty."""
        data = self.answer.data
        ids = data.problem_ids if (problems >= 0).all() else data.problem_ids.astype(object)
        return pd.DataFrame(
            {
                "problem": ids.take(problems).where(problems >= 0),
                "left": data.item_ids.take(pairs[:, 0]),
                "right": data.item_ids.take(pairs[:, 1]),
            }
        )

    @cached_property
    def _beliefs(self) -> Beliefs:
        """The plain posterior. Pairing by fitted strengths would build a ladder on early luck."""
        return (about_items if self.goal == "leaderboard" else about_entries)(self.ratings)

    @cached_property
    def _open(self) -> Bools:
        """(P,) whether there is an order to find, which was not given as gold."""
        known = self.answer.fit.problem_columns.get("known", np.False_)
        return (self.answer.data.sizes > 1) & ~known

    def _problems(self, n: int) -> list[int]:
        """Give each vote to the problem where it promises most."""
        cast = self.answer.problems["n_rankings"].to_numpy()
        promise = np.where(self._open, promise_of_a_vote(self.outlook.errors(1), cast), -np.inf)
        queue = [(-promise[i], 0, i) for i in np.argsort(-promise, kind="stable")[:n].tolist()]
        chosen = []
        for _ in range(n):
            _, extra, i = queue[0]
            chosen.append(i)
            # Errors fall as the root of the ballots, so the next one saves less by the power 1.5.
            left = promise[i] * ((cast[i] + 1) / (cast[i] + extra + 2)) ** 1.5
            heapq.heapreplace(queue, (-left, extra + 1, i))
        return chosen


def _venues(data: Ballots, pairs: Ints) -> Ints:
    """For each pair of items, the problem that holds both and has tried them least, or -1."""
    venues = np.full(len(pairs), -1)
    if len(data.problem_ids) == 1:
        return np.zeros_like(venues)
    if not shares_problems(data):
        return venues  # Each battle has an id of its own, and so will the next.
    tried = np.bincount(data.mark_entries, data.counts[data.mark_ballots], len(data.entry_items))
    starts = offsets_of(np.bincount(data.entry_items))
    entries = np.split(np.argsort(data.entry_items, kind="stable"), starts[1:-1])
    for row, (one, other) in enumerate(pairs):
        held = data.entry_problems[entries[one]], data.entry_problems[entries[other]]
        shared, here, there = np.intersect1d(*held, assume_unique=True, return_indices=True)
        if len(shared):
            both = np.stack([entries[one][here], entries[other][there]])
            least = tried[both].sum(axis=0).argmin()
            venues[row] = shared[least]
            tried[both[:, least]] += 1
    return venues
