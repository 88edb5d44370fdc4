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
    as_strings,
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
    data, pairs = result.data, result.pairs()
    pairs["probability"] = pairs["probability"].round(6)
    total, pairs = len(pairs), pairs[pairs["probability"] >= min_probability]
    remarks = [f"Pairs: {len(pairs):,} of {total:,} are at least {min_probability:g} probable."]
    if _has_ties(data):
        tied = _mostly_tied(data, *_entries(data, pairs))
        pairs, remarks = pairs[~tied], remarks + _left_out("that most people called a tie", tied)
    pairs = pairs.reset_index(drop=True)
    table, more = _with_ids(pairs) if texts is None else _with_words(pairs, data, texts)
    return table, remarks + more


def _with_ids(pairs: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    names = {"problem": "prompt", "winner": "chosen", "loser": "rejected"}
    table = pairs.assign(**{name: as_strings(pairs[name]) for name in names}).rename(columns=names)
    return table, [_stand_in(f"every {what}", what) for what in ("prompt", "text") if len(table)]


def _with_words(
    pairs: pd.DataFrame, data: Ballots, texts: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    winner, loser = _entries(data, pairs)
    prompts, answers, several = words_of(data, texts)
    prompt, no_prompt = or_ids(prompts, data.problem_ids, np.arange(len(data.problem_ids)))
    answer, no_answer = or_ids(answers, data.item_ids, data.entry_items)
    same = answer[winner] == answer[loser]
    mixed = ~same & (several[winner] | several[loser])
    remarks = _left_out("of equal texts", same)
    remarks += _left_out("with an item whose text differs from row to row", mixed)
    kept = ~(same | mixed)
    winner, loser, pairs = winner[kept], loser[kept], pairs[kept].reset_index(drop=True)
    problem = data.entry_problems[winner]
    if chat := any(map(messages, [*prompt[~no_prompt], *answer[~no_answer]])):
        prompt, answer = as_chats(prompt, "user"), as_chats(answer, "assistant")
    table = pd.DataFrame(
        {"prompt": prompt[problem], "chosen": answer[winner], "rejected": answer[loser]}
    )
    if chat:
        table, within = without_shared_start(table)
        problem = problem[~within]
    used = no_prompt[pd.unique(problem)], no_answer[pd.unique(np.append(winner, loser))]
    for what, lacking in zip(("prompt", "text"), map(np.count_nonzero, used), strict=True):
        if lacking:
            remarks.append(_stand_in(counted(int(lacking), what), what))
    ids = pairs.rename(columns={"winner": "chosen_item", "loser": "rejected_item"})
    return table.join(ids[["probability", "problem", "chosen_item", "rejected_item"]]), remarks


def _entries(data: Ballots, pairs: pd.DataFrame) -> tuple[Ints, Ints]:
    """Those of each pair's winner and loser."""
    problem = positions_among(pairs["problem"], data.problem_ids)
    winner, loser = (positions_among(pairs[side], data.item_ids) for side in ("winner", "loser"))
    return entries_of(data, problem, winner), entries_of(data, problem, loser)


def _left_out(why: str, found: Bools) -> list[str]:
    return [f"Left out: pairs {why}: {found.sum():,}."] * bool(found.any())


def _stand_in(how_many: str, what: str) -> str:
    return (
        f"{_STAND_IN} for {how_many}, whose words were not found. Name the {what} column before "
        "you train on these pairs."
    )


def _named(data: Ballots) -> Ints:
    """How many items each ballot names, without those that a top-k list leaves behind."""
    return data.lengths if data.unnamed is None else data.lengths - data.unnamed


def _has_ties(data: Ballots) -> bool:
    """A tie lowers the sum of a ballot's positions."""
    named = _named(data).astype(np.int64)
    strict = named * (named - 1) // 2 + named * (data.lengths - named)
    return bool(data.positions.sum(dtype=np.int64) < strict.sum())


def _mostly_tied(data: Ballots, one: Ints, other: Ints) -> Bools:
    """Whether more than half of those who ranked both entries of each pair tied them."""
    named = _named(data)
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
