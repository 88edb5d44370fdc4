"""How close an answer is to the truth. Both are frames of problem, item and rank."""

import numpy as np
import pandas as pd

from lacpaper.core.codes import id_codes, numeric_ranks, require_columns, to_positions
from lacpaper.core.errors import InputError
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import offsets_of, rows_by_length


def by_problem(rankings: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """problem, n_items, correct (positions), exact and tau, for each problem of `truth`.

    Only the order of the ranks counts, among the items that `truth` ranks. Items that it ties
    are right in any of their places. Tau is pairs in the right order minus pairs in the wrong
    order, over the pairs that `truth` does not tie.
    """
    for frame, what in ((rankings, "answer"), (truth, "truth")):
        require_columns(frame, ("problem", "item", "rank"), what)
    true_rank = numeric_ranks(truth)
    truth, true_rank = truth[~np.isnan(true_rank)], true_rank[~np.isnan(true_rank)]
    problem, problem_ids = id_codes(truth, "problem")
    found = _ranks_given(rankings, truth, problem, problem_ids)

    sizes, order = np.bincount(problem), np.argsort(problem, kind="stable")
    correct, tau = np.empty(len(sizes), int), np.empty(len(sizes))
    for these, cells in rows_by_length(offsets_of(sizes)):
        rows, size = order[cells], cells.shape[1]
        ours, theirs = to_positions(found[rows]), to_positions(true_rank[rows])
        last = size - 1 - to_positions(-true_rank[rows])
        correct[these] = ((theirs <= ours) & (ours <= last)).sum(axis=1)
        net, stated = np.zeros((2, len(these)))
        for x in range(size - 1):
            sign = np.sign(theirs[:, x + 1 :] - theirs[:, [x]])
            net += (sign * np.sign(ours[:, x + 1 :] - ours[:, [x]])).sum(axis=1)
            stated += np.abs(sign).sum(axis=1)
        tau[these] = np.divide(net, stated, out=np.ones_like(net), where=stated > 0)
    columns = {"n_items": sizes, "correct": correct, "exact": correct == sizes, "tau": tau}
    return pd.DataFrame({"problem": problem_ids, **columns})


def score(rankings: pd.DataFrame, truth: pd.DataFrame) -> dict[str, float]:
    """`position_accuracy`, `exact_match` and `kendall_tau` in one pass: accuracy, exact, tau."""
    table = by_problem(rankings, truth)
    return {
        "accuracy": float(table["correct"].sum() / table["n_items"].sum()),
        "exact": float(table["exact"].mean()),
        "tau": float(table["tau"].mean()),
    }


def position_accuracy(rankings: pd.DataFrame, truth: pd.DataFrame) -> float:
    """The share of all positions that hold the right item (LAC paper, Eq. 23)."""
    return score(rankings, truth)["accuracy"]


def exact_match(rankings: pd.DataFrame, truth: pd.DataFrame) -> float:
    """The share of problems whose whole order is right."""
    return score(rankings, truth)["exact"]


def kendall_tau(rankings: pd.DataFrame, truth: pd.DataFrame) -> float:
    """Kendall's tau, from -1 (reversed) to 1 (right), averaged over problems."""
    return score(rankings, truth)["tau"]


def ability_error(estimated: Floats, true: Floats) -> float:
    """The mean absolute difference between two (J, R, R) sets of matrices (LAC paper, Eq. 25)."""
    if np.shape(estimated) != np.shape(true):
        raise InputError(f"The shapes {np.shape(estimated)} and {np.shape(true)} must be equal.")
    return float(np.abs(np.subtract(estimated, true)).mean())


def _ranks_given(
    rankings: pd.DataFrame, truth: pd.DataFrame, problem: Ints, problem_ids: pd.Index
) -> Floats:
    """The answer's rank for each row of the truth, whose problems are already numbered."""
    item, item_ids = id_codes(truth, "item")
    width = len(item_ids) + 1
    keys = pd.Index(problem * width + item)
    if not keys.is_unique:
        raise InputError(f"The truth ranks {_entry(truth, keys.duplicated())} twice. Keep one.")
    row = keys.get_indexer(
        problem_ids.get_indexer(rankings["problem"]) * width
        + item_ids.get_indexer(rankings["item"])
    )
    if len(row) and np.bincount(row + 1)[1:].max(initial=0) > 1:
        twice = pd.Index(row).duplicated() & (row >= 0)
        raise InputError(f"The answer ranks {_entry(rankings, twice)} twice. Score one ranking.")
    found = np.full(len(truth), np.nan)
    found[row[row >= 0]] = numeric_ranks(rankings)[row >= 0]
    if np.isnan(found).any():
        raise InputError(
            f"The answer has no rank for {_entry(truth, np.isnan(found))}. "
            "Use the same ids in both, or remove it from the truth."
        )
    return found


def _entry(frame: pd.DataFrame, where: np.ndarray) -> str:
    row = frame[where].head(1).to_dict("records")[0]
    return f"item {row['item']!r} of problem {row['problem']!r}"
