"""What a set of votes asks: the order of one list, a leaderboard, or an order for each problem."""

import re
from typing import Literal

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.wording import shared_start

Question = Literal["list", "arena", "batch"]


def question(data: Ballots) -> Question:
    """An arena is several problems that mostly share their items, under names of their own."""
    if len(data.problem_ids) == 1:
        return "list"
    recurs = np.bincount(data.entry_items)[data.entry_items] > 1
    return "arena" if recurs.mean() > 0.5 and not only_labels(data) else "batch"


def only_labels(data: Ballots) -> bool:
    """Whether the items are just called A, B, C or reply-1, reply-2, as far as a problem needs."""
    if len(data.item_ids) > data.sizes.max():
        return False
    names = [str(name) for name in data.item_ids]
    stem = shared_start(names)
    return all(re.fullmatch(r"[^\W\d]|\d*", name[stem:]) for name in names)


def in_small_parts(data: Ballots) -> bool:
    """Whether most ballots hold a pair from a longer list, or at most half of their list."""
    sizes, weights = data.sizes[data.problems], data.counts * (data.lengths > 1)
    small = ((data.lengths == 2) & (sizes > 2)) | (2 * data.lengths <= sizes)
    return bool(2 * weights @ small > weights.sum())
