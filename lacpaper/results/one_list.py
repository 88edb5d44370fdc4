"""Keeping the leaderboard of a single list in step with the order that `lac+` gives for it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from lacpaper.core.answer import Answer
from lacpaper.core.ballots import MAX_ITEMS, Ballots
from lacpaper.core.blocks import UNRANKED
from lacpaper.core.columns import ONLY_PROBLEM
from lacpaper.encoding import encode
from lacpaper.methods import METHODS
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.results.clustering import shares_problems

APART = 0.1
"""The share of a usual gap that is left between two items that had to change places."""


def as_one_list(answer: Answer, options: Mapping[str, Any]) -> Answer:
    """If each battle has an id of its own, the same method's answer without those ids.

    Ids that no two ballots share say nothing, so they must not change the board.
    """
    data = answer.data
    if not weighs_annotators(answer) or "gold" in options or len(data.item_ids) > MAX_ITEMS:
        return answer
    if len(data.problem_ids) == 1 or shares_problems(data) or data.lengths.max() > 2:
        return answer
    pooled = encode(_without_problems(data), seed=data.seed)
    return Answer(answer.method, pooled, METHODS[answer.method](pooled, **options))


def weighs_annotators(answer: Answer) -> bool:
    """Whether the method has a posterior of its own, in which each annotator has a skill."""
    return "doubt" in answer.fit.problem_columns


def item_positions(answer: Answer) -> Ints | None:
    """Each item's position in the answer for a single list, if the board should follow that."""
    if len(answer.data.problem_ids) > 1 or not weighs_annotators(answer):
        return None
    return answer.entry_positions[np.argsort(answer.data.entry_items)]


def put_in_order(strengths: Floats, margins: Floats, groups: Ints, positions: Ints) -> Floats:
    """The nearest strengths that fall with `positions` in each group: isotonic regression.

    Those with the widest margins give way. Items that it would make level are kept a little apart.
    """
    order, moved = np.lexsort((positions, groups)), strengths.copy()
    for members in np.split(order, np.cumsum(np.bincount(groups))[:-1]):
        values, doubts = strengths[members], margins[members]
        if (np.diff(values) > 0).any():
            room = np.min([-np.diff(np.sort(values)[::-1]), doubts[1:], doubts[:-1]], axis=0)
            steps = np.append(0, np.cumsum(APART * room))
            level = isotonic_regression(values + steps, weights=doubts**-2, increasing=False).x
            moved[members] = level - steps
    return moved


def _without_problems(data: Ballots) -> pd.DataFrame:
    ballots = data.mark_ballots
    columns = {
        "problem": pd.Categorical.from_codes(np.zeros_like(ballots), pd.Index([ONLY_PROBLEM])),
        "annotator": None if data.anonymous else data.annotator_ids[data.annotators[ballots]],
        "item": data.item_ids[data.entry_items[data.mark_entries]],
        "rank": data.positions,
        "ballot": ballots,
        "count": data.counts[ballots],
    }
    if data.shown is not None:
        columns["shown"] = np.where(data.shown == UNRANKED, np.nan, data.shown + 1)
    frame = pd.DataFrame(columns | data.features)
    unranked = data.item_ids.delete(np.unique(data.entry_items[data.mark_entries]))
    if unranked.empty:
        return frame
    # The board has the items of the whole, so one that nobody ranked needs a row too.
    return pd.concat([frame, frame.iloc[[0] * len(unranked)].assign(item=unranked, rank=np.nan)])
