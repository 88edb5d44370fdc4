"""Long lists whose items are close, judged by a few people. Bradley-Terry is the yardstick."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import lacpaper
from lacpaper.experiments.arenas import Arena

ARENAS = {
    "one judge on a ladder": Arena(items=60, reach=2, spread=2, battles=3600),
    "one judge of close items": Arena(items=60, spread=0.15, battles=3600),
    "ten judges of close items": Arena(items=60, spread=0.15, battles=3600, judges=10),
    "ten judges on a ladder": Arena(items=60, reach=6, battles=3600, judges=10),
    "two judges and many prompts": Arena(battles=2000, spread=0.2, prompts=50, judges=2),
}


@pytest.mark.parametrize("name", ARENAS)
@pytest.mark.parametrize("seed", [5000, 5004, 5009, 5012])
def test_the_order_is_not_turned_round_and_nobody_is_blamed(name, seed):
    battles, ratings = ARENAS[name].play(seed)
    ours, theirs = (lacpaper.aggregate(battles, method) for method in ("lac+", "bradley-terry"))

    def tau(result):
        return result.rankings.groupby("item")["rank"].mean().corr(-ratings, "kendall")

    assert tau(ours) > tau(theirs) - 0.1
    assert ours.converged and (ours.annotators["flag"] == "").all()


def test_ties_on_a_noisy_list_do_not_pass_for_guessing():
    """Six people score five lists of 25 on a coarse scale, four times each."""
    rng = np.random.default_rng(0)
    worths, noises = rng.normal(size=(5, 1, 1, 25)), np.geomspace(1.5, 10, 6)[:, None, None]
    scores = np.round((worths + noises * rng.normal(size=(5, 6, 4, 25))) / 1.5)
    columns = np.indices(scores.shape).reshape(4, -1)
    votes = pd.DataFrame(
        dict(zip(["problem", "annotator", "ballot", "item"], columns, strict=True))
    )
    votes = votes.assign(item=votes["item"] + 25 * votes["problem"], rank=-scores.ravel())

    def tau(method):
        ranks = lacpaper.aggregate(votes, method).rankings.sort_values("item")["rank"].to_numpy()
        return kendalltau(ranks, (-worths).argsort().argsort().ravel()).statistic

    assert tau("lac+") > tau("bradley-terry")
