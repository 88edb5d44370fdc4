"""Preference pairs, for training a reward model."""

import warnings

import numpy as np
import pandas as pd

from lacpaper.core.ballots import Ballots
from lacpaper.core.errors import InputError
from lacpaper.core.wording import counted
from lacpaper.numerics.arrays import Bools, Ints
from lacpaper.numerics.ragged import offsets_of, rows_by_length
from lacpaper.outputs.pair_words import (
    as_chats,
    entries_of,
    messages,
    or_ids,
    positions_among,
    without_shared_start,
    words_of,
)
from lacpaper.results.result import Result

MIN_PROBABILITY = 0.75
_CELLS_AT_ONCE = 1_000_000
_STAND_IN = "Ids stand in"


def preference_pairs(
    result: Result, min_probability: float = MIN_PROBABILITY, texts: pd.DataFrame | None = None
) -> pd.DataFrame:
    """prompt, chosen, rejected and probability, as reward-model trainers such as TRL name them.

    The first three are strings. If any is a chat, all are lists of messages with a role and a
    content. Pairs that most of their judges called a tie are left out, and so are pairs whose two
    texts are the same, or with an item that has several. Messages that both texts begin with
    become the prompt.

    Parameters
    ----------
    result
        The pairs are those of `Result.pairs`.
    min_probability
        Pairs that are less sure than this are left out.
    texts
        A frame of problem and item, with the words behind them in the columns prompt and text,
        such as `lacpaper.read(path, text=True)`. Without it the ids stand for the words; where it
        has none they do too, with a warning. With it, the ids follow as problem, chosen_item and
        rejected_item.
    """
    pairs, remarks = training_pairs(result, min_probability, texts)
    if texts is not None and (stand_ins := [r for r in remarks if r.startswith(_STAND_IN)]):
        warnings.warn(" ".join(stand_ins), stacklevel=2)
    return pairs


def training_pairs(
    result: Result, min_probability: float, texts: pd.DataFrame | None
) -> tuple[pd.DataFrame, list[str]]:
    """`preference_pairs`, and what the summary says of them."""
    if not 0 <= min_probability <= 1:
        raise InputError(f"The least probability must be from 0 to 1, not {min_probability}.")
    data, pairs = result.data, result.pairs().round({"probability": 6})
    total, pairs = len(pairs), pairs[pairs["probability"] >= min_probability]
    remarks = [f"Pairs: {len(pairs):,} of {total:,} are at least {min_probability:g} probable."]
    problem = positions_among(pairs["problem"], data.problem_ids)
    winner, loser = (
        entries_of(data, problem, positions_among(pairs[side], data.item_ids))
        for side in ("winner", "loser")
    )
    prompts, answers, several = words_of(data, texts)
    prompt, no_prompt = or_ids(prompts, data.problem_ids, np.arange(len(data.problem_ids)))
    answer, no_answer = or_ids(answers, data.item_ids, data.entry_items)
    tied = _mostly_tied(data, winner, loser)
    same = ~tied & (answer[winner] == answer[loser])
    mixed = ~tied & ~same & (several[winner] | several[loser])
    for why, found in (
        ("that most people called a tie", tied),
        ("of equal texts", same),
        ("with an item whose text differs from row to row", mixed),
    ):
        remarks += [f"Left out: pairs {why}: {found.sum():,}."] * bool(found.any())
    kept = ~(tied | same | mixed)
    problem, winner, loser, pairs = problem[kept], winner[kept], loser[kept], pairs[kept]
    chat = any(map(messages, [*prompt[~no_prompt], *answer[~no_answer]]))
    if chat:
        prompt, answer = as_chats(prompt, "user"), as_chats(answer, "assistant")
    table = pd.DataFrame(
        {
            "prompt": prompt[problem],
            "chosen": answer[winner],
            "rejected": answer[loser],
            "probability": pairs["probability"].to_numpy(),
        }
    )
    if chat:
        table, within = without_shared_start(table)
        problem = problem[~within]
    remarks += _stand_ins("prompt", no_prompt[np.unique(problem)])
    remarks += _stand_ins("text", no_answer[np.unique([winner, loser])])
    if texts is None:
        return table, remarks
    ids = pairs.rename(columns={"winner": "chosen_item", "loser": "rejected_item"})
    return table.join(ids.drop(columns="probability").reset_index(drop=True)), remarks


def _stand_ins(what: str, lacking: Bools) -> list[str]:
    if not lacking.any():
        return []
    return [
        f"{_STAND_IN} for {counted(int(lacking.sum()), what)}, whose words were not found. Name "
        f"the {what} column before you train on these pairs."
    ]


def _mostly_tied(data: Ballots, one: Ints, other: Ints) -> Bools:
    """Whether more than half of those who ranked both entries of each pair tied them."""
    rest = 0 if data.unnamed is None else data.unnamed
    named, ballot = data.lengths - rest, data.mark_ballots
    sums = np.bincount(ballot, data.positions, len(named))
    if (sums == named * (named - 1) // 2 + named * rest).all():
        return np.zeros(len(one), bool)
    first_cell = offsets_of(data.sizes[data.entry_problems])[:-1]
    balance = np.zeros(int((data.sizes**2).sum()))
    for ballots, all_marks in rows_by_length(data.offsets):
        step = max(_CELLS_AT_ONCE // all_marks.shape[1] ** 2, 1)
        for first in range(0, len(ballots), step):
            rows, marks = ballots[first : first + step], all_marks[first : first + step]
            positions = data.positions[marks]
            # Items left off a top-k list share its last place, but nobody called that a tie.
            called = positions < named[rows, None]
            equal = positions[:, :, None] == positions[:, None, :]
            votes = np.where(equal, called[:, :, None], -1) * data.counts[rows, None, None]
            cells = first_cell[data.mark_entries[marks]][:, :, None] + data.slots[marks][:, None, :]
            np.add.at(balance, cells.ravel(), votes.ravel())
    return balance[first_cell[one] + other - data.entry_starts[data.entry_problems[other]]] > 1e-9
