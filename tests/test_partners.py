"""Two annotators stay partners through a stray check, and from batch to batch."""

import pandas as pd
import pytest

import lacpaper


def disputed_confidence(result, votes):
    disputed = votes.groupby(["problem", "item"])["rank"].nunique().groupby("problem").max() > 1
    return result.problems.set_index("problem")["confidence"][disputed].mean()


@pytest.mark.parametrize("check", ["third", "stand-in", "repeat", "gold"])
def test_one_check_makes_neither_partner_the_expert(check):
    crowd = lacpaper.simulate(problems=150, annotators=3, ratio=1, seed=0)
    frame, gold = crowd.frame.assign(ballot=0), None
    two, first = frame[frame["annotator"] < 2], frame[frame["problem"] == 0]
    votes = {
        "third": pd.concat([two, first[first["annotator"] == 2]]),
        "stand-in": pd.concat([two[two["problem"] > 0], first[first["annotator"] > 0]]),
        "repeat": pd.concat([two, first[first["annotator"] == 0].assign(ballot=1)]),
        "gold": two,
    }[check]
    if check == "gold":
        gold = crowd.truth[crowd.truth["problem"] == 0]
    assert disputed_confidence(lacpaper.aggregate(votes, gold=gold), two) < 0.5


@pytest.mark.parametrize("seed", [1, 2])
def test_a_chain_of_batches_makes_neither_partner_the_expert(seed, tmp_path):
    frame = lacpaper.simulate(problems=150, annotators=3, ratio=1, seed=seed).frame
    prior = None
    for _, batch in frame[frame["annotator"] < 2].groupby(frame["problem"] // 50):
        result = lacpaper.aggregate(batch, prior=prior)
        result.save_prior(prior := tmp_path / "prior.json")
        assert disputed_confidence(result, batch) < 0.5
