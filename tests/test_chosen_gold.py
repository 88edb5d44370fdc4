"""Known answers that were not drawn at random must not discredit a sound crowd."""

import numpy as np
import pandas as pd

import lacpaper


def votes_on(worths, seed):
    """Three of six people rank each row of worths, which they see through noise."""
    rng, rows = np.random.default_rng(seed), []
    for problem, row in enumerate(worths):
        for person in rng.choice(6, 3, replace=False):
            order = np.argsort(-row - 0.7 * rng.standard_normal(len(row)))
            rows += [(problem, person, f"{problem}-{i}", rank) for rank, i in enumerate(order, 1)]
    return pd.DataFrame(rows, columns=["problem", "annotator", "item", "rank"])


def gold_of(worths, problems):
    rows = [
        (problem, f"{problem}-{i}", rank)
        for problem in problems
        for rank, i in enumerate(np.argsort(-worths[problem]), 1)
    ]
    return pd.DataFrame(rows, columns=["problem", "item", "rank"])


def test_clear_known_answers_do_not_raise_the_confidence_of_the_rest():
    for seed in range(4):
        worths = np.random.default_rng(seed).standard_normal((150, 4))
        clearest = np.argsort(-np.diff(np.sort(worths)).min(axis=1))[:40]
        result = lacpaper.aggregate(votes_on(worths, seed), gold=gold_of(worths, clearest))
        assert result.params["consensus"] == "right"


def test_bad_luck_on_close_calls_does_not_turn_the_batch_round():
    worths = np.random.default_rng(0).standard_normal((300, 2))
    votes = votes_on(worths, 0)
    better = votes["item"].isin(gold_of(worths, range(300)).query("rank == 1")["item"])
    right_votes = (votes["rank"][better] == 1).groupby(votes["problem"]).sum()
    lost, won = (right_votes.index[right_votes == n] for n in (1, 2))
    for losses in (17, 19, 24):
        result = lacpaper.aggregate(votes, gold=gold_of(worths, [*lost[:losses], *won[:9]]))
        winners = result.rankings.query("rank == 1")["item"]
        assert winners.isin(votes["item"][better]).mean() > 0.7
        assert result.params["consensus"] != "backwards"


def test_a_crowd_that_the_known_part_of_one_list_turns_round_is_called_backwards():
    worths = np.linspace(3, -3, 30)[None]
    result = lacpaper.aggregate(votes_on(-worths, 0), gold=gold_of(worths, [0])[::3])
    assert result.rankings["item"].iloc[0] in [f"0-{i}" for i in range(10)]
    assert result.params["consensus"] == "backwards"
