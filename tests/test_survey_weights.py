"""A ballot with a weight is one person's, whether or not that person has a name."""

import numpy as np
import pandas as pd
import pytest

from lacpaper import aggregate, diagnostics
from lacpaper.encoding import encode
from lacpaper.experiments import compare


def survey(people, for_a, scale=1.0, seed=0):
    rng = np.random.default_rng(seed)
    a_first = rng.random(people) < for_a
    columns = {
        "problem": 0,
        "annotator": None,
        "ballot": np.arange(people).repeat(2),
        "item": ["a", "b"] * people,
        "rank": np.column_stack([2 - a_first, 1 + a_first]).ravel(),
        "count": scale * rng.uniform(0.5, 1.5, people).repeat(2),
    }
    return pd.DataFrame(columns)


@pytest.mark.parametrize("scale", [0.01, 1, 1000])
def test_agreement_is_the_weighted_share_of_pairs_of_respondents(scale):
    frame = survey(60, 0.9, scale)
    ranks, weights = frame.query("item == 'a'")[["rank", "count"]].to_numpy().T
    pairs = np.triu(np.outer(weights, weights), 1)
    found = diagnostics.crowd_agreement(aggregate(frame, "borda"))
    assert found.overall == pytest.approx(pairs[ranks[:, None] == ranks].sum() / pairs.sum())
    assert found.beats_chance


def test_large_weights_do_not_make_guessers_beat_chance():
    results = (aggregate(survey(50, 0.5, 1000, seed), "borda") for seed in range(100))
    assert sum(diagnostics.crowd_agreement(result).beats_chance for result in results) <= 12


def test_one_heavy_respondent_is_not_their_own_check():
    assert not diagnostics.checked(aggregate(survey(1, 1, scale=10), "borda")).any()


def test_respondents_who_vote_alike_are_held_out_separately():
    frame = survey(200, 0.8)
    majority = frame.query("rank == 1").groupby("item")["count"].sum()
    accuracy = compare(frame, ["borda"])["accuracy"].item()
    assert accuracy == pytest.approx(majority["a"] / majority.sum())


def test_the_order_of_the_respondents_does_not_matter():
    frame = survey(30, 0.5)
    one, other = encode(frame), encode(frame.assign(ballot=-frame["ballot"]))
    assert one.counts.tolist() == other.counts.tolist()
    assert one.positions.tolist() == other.positions.tolist()
