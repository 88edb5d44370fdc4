"""Measures of what LAC+ does about annotators who are not independent, for the book's chapter."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from lacpaper.aggregation import aggregate
from lacpaper.core.reshaping import merged, select
from lacpaper.encoding import encode
from lacpaper.methods import METHODS
from lacpaper.methods.lac_plus import independent_fit
from lacpaper.methods.lac_plus.dependence.poll import count_block
from lacpaper.methods.lac_plus.prior import Prior
from lacpaper.metrics import by_problem
from lacpaper.results.result import Result


def unscreened(frame: pd.DataFrame) -> Result:
    """LAC+'s model alone, which takes every annotator to be independent."""
    data, defaults = encode(frame), METHODS["lac+"].options
    stopping = {name: defaults[name] for name in ("max_iter", "tol")}
    return Result("lac+", data, independent_fit(data, None, earlier=Prior(), **stopping))


def right_and_sure(result: Result, truth: pd.DataFrame) -> pd.Series:
    """In percent, on the problems of `truth`: positions right, orders right, mean confidence."""
    table = by_problem(result.rankings, truth).merge(result.problems.drop(columns="n_items"))
    shares = {
        "Positions right": table["correct"].sum() / table["n_items"].sum(),
        "Orders right": table["exact"].mean(),
        "Confidence": table["confidence"].mean() if "confidence" in table else np.nan,
    }
    return 100 * pd.Series(shares)


def pair_votes(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of items of each problem, and a column for each annotator.

    It is 1 if they put the first ahead, -1 if the second, and otherwise NaN. Somebody with several
    ballots on a problem is taken at their mean ranks, so those ballots must name the same items.
    """
    ranks = frame.groupby(["problem", "annotator", "item"], as_index=False)["rank"].mean()
    pairs = ranks.merge(ranks, on=["problem", "annotator"]).query("item_x < item_y")
    pairs = pairs.assign(vote=np.sign(pairs["rank_y"] - pairs["rank_x"]).replace(0, np.nan))
    return pairs.pivot(index=["problem", "item_x", "item_y"], columns="annotator", values="vote")


def agreements(frame: pd.DataFrame) -> pd.DataFrame:
    """Kendall's tau between each two annotators, over the pairs that both put in order."""
    votes = pair_votes(frame).fillna(0)
    return (votes.T @ votes) / (votes.abs().T @ votes.abs())


def with_known_answers(
    frame: pd.DataFrame, truth: pd.DataFrame, known: Iterable[int], draws: int, seed: int = 0
) -> pd.DataFrame:
    """`right_and_sure` on the other problems, for each number of `known` answers, at random."""
    problems, rows = truth["problem"].unique(), []
    for number in known:
        for draw in range(draws):
            chosen = np.random.default_rng(seed + draw).choice(problems, number, replace=False)
            gold = truth["problem"].isin(chosen)
            result = aggregate(frame, gold=truth[gold])
            rows.append({"known": number, **right_and_sure(result, truth[~gold]).to_dict()})
    return pd.DataFrame(rows)


def disjoint_samples(frame: pd.DataFrame, voters: int, draws: int, seed: int = 0) -> pd.Series:
    """Draw two samples of an election's counted top-k ballots, with no voter in both.

    In percent: how often they give the same order, the mean confidence that LAC+ gives a poll, and
    the standard error that the draws leave in the difference of the two.
    """
    data, rng = encode(frame, top_k=True), np.random.default_rng(seed)
    cast, same, sure = data.counts.astype(int), np.zeros(draws), np.zeros(draws)
    for draw in range(draws):
        first = rng.multivariate_hypergeometric(cast, voters)
        second = rng.multivariate_hypergeometric(cast - first, voters)
        answers = []
        for counts in (first, second):
            sample = replace(data, counts=counts.astype(float), seed=draw)
            sample = merged(select(sample, np.flatnonzero(counts)))
            count = count_block(sample, sample.blocks[0], draws=200)
            answers.append(count.orders.slots)
            sure[draw] += count.confidence[0] / 2
        same[draw] = (answers[0] == answers[1]).all()
    error = np.std(sure - same, ddof=1) / np.sqrt(draws)
    shares = {"Same order": same.mean(), "Confidence": sure.mean(), "Standard error": error}
    return 100 * pd.Series(shares)


def disputed_pairs(result: Result, frame: pd.DataFrame) -> pd.DataFrame:
    """`result.pairs()`, with `disputed`: whether the two camps' majorities differ on the pair."""
    votes = pair_votes(frame)
    camps = result.groups.loc[result.groups["kind"] == "camp", "members"]
    one, other = (votes[list(members)].sum(axis=1) for members in camps)
    pairs = result.pairs()
    first, second = np.sort(pairs[["winner", "loser"]].to_numpy(), axis=1).T
    rows = pd.MultiIndex.from_arrays([pairs["problem"], first, second])
    return pairs.assign(disputed=(one * other < 0).reindex(rows, fill_value=False).to_numpy())
