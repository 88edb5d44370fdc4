"""A few known places, or a record, on one long list: they turn it round only with good reason."""

import numpy as np
import pandas as pd
import pytest

import lacpaper
from lacpaper.experiments.arenas import Arena

LADDER = Arena(items=60, reach=6, battles=3600, judges=10)


def tau(result, ratings):
    return result.rankings.groupby("item")["rank"].mean().corr(-ratings, "kendall")


def known(ratings, places):
    items = ratings.sort_values(ascending=False).index[list(places)]
    return pd.DataFrame({"problem": 0, "item": items, "rank": range(1, len(items) + 1)})


@pytest.mark.parametrize(
    "arena",
    [
        LADDER,
        Arena(items=60, reach=2, spread=2, battles=3600),
        Arena(items=60, spread=0.15, battles=3600, judges=10),
    ],
)
@pytest.mark.parametrize("places", [(28, 29), (29, 30)])
@pytest.mark.parametrize("seed", [5000, 5004])
def test_one_true_pair_does_no_harm(arena, places, seed):
    battles, ratings = arena.play(seed)
    result = lacpaper.aggregate(battles, gold=known(ratings, places))
    assert tau(result, ratings) > tau(lacpaper.aggregate(battles), ratings) - 0.06
    assert result.params["consensus"] == "right"


@pytest.mark.parametrize("arena", [LADDER, Arena(items=40, battles=1000, judges=10)])
@pytest.mark.parametrize("seed", [5000, 5004])
def test_several_known_places_turn_a_backwards_list_round(arena, seed):
    battles, ratings = arena.play(seed)
    result = lacpaper.aggregate(battles, gold=known(-ratings, range(0, arena.items, 5)))
    assert tau(result, -ratings) > 0.7
    assert result.params["consensus"] == "backwards"


def test_a_judge_with_a_good_record_is_not_turned_round():
    earlier = lacpaper.aggregate(Arena(items=30, battles=300).play(5100).battles)
    battles, ratings = Arena(items=30, spread=0.15, battles=600).play(5000)
    assert tau(lacpaper.aggregate(battles, prior=earlier), ratings) > 0.2


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_that_is_said_to_be_turned_round_is_so(seed):
    """Eight of twenty items are known on each prompt, and everybody has misread the scale."""
    rng = np.random.default_rng(seed + 1)
    worths = pd.Series(rng.normal(size=20))
    left = rng.integers(20, size=6000)
    right = (left + rng.integers(1, 20, size=6000)) % 20
    lead = worths.to_numpy()[left] - worths.to_numpy()[right] + 1.4 * rng.normal(size=6000)
    battles = pd.DataFrame({"left": left, "right": right}).assign(
        winner=np.where(lead < 0, "left", "right"),
        problem=rng.integers(5, size=6000),
        annotator=rng.integers(100, size=6000),
    )
    gold = pd.concat(known(worths[:8], range(8)).assign(problem=prompt) for prompt in range(5))
    result = lacpaper.aggregate(battles, gold=gold)
    assert result.params["consensus"] == "backwards"
    assert tau(result, worths) > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_one_known_answer_does_not_turn_round_a_crowd_with_little_signal(seed):
    """Five of six people each name their favourite of seven, and often differ."""
    rng = np.random.default_rng(seed)
    worths = rng.normal(size=(100, 7))
    picks = (worths[:, None] + 1.5 * rng.normal(size=(100, 5, 7))).argmax(axis=2)
    problems, seats = np.indices(picks.shape).reshape(2, -1)
    votes = pd.DataFrame({"problem": problems, "annotator": (problems + seats) % 6})
    votes = votes.assign(item=7 * problems + picks.ravel(), rank=1)
    named = np.unique(picks[0])
    gold = known(pd.Series(worths[0, named], named), range(len(named)))
    result = lacpaper.aggregate(votes, gold=gold, top_k=True)
    assert result.params["consensus"] == "right"
