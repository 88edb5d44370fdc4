"""Two or three annotators, whose votes say little of who is the better or of how they err."""

import numpy as np
import pandas as pd
import pytest

import lacpaper
from lacpaper.encoding import encode
from lacpaper.methods.lac_plus import constants
from lacpaper.methods.lac_plus.mixture import orders_weight
from lacpaper.methods.lac_plus.orders import fit_orders
from lacpaper.methods.lac_plus.story import Brief
from lacpaper.methods.lac_plus.worths import WorthsStory
from lacpaper.metrics import exact_match, position_accuracy
from lacpaper.numerics.peaks import at_peak
from lacpaper.teaching.worths_exact import weighted_draws


def thurstone(noises, items, seed, problems=300):
    rng = np.random.default_rng(seed)
    worths = rng.normal(size=(problems, 1, items))
    seen = worths + np.array(noises)[:, None] * rng.normal(size=(problems, len(noises), items))

    def frame(values):
        problem, annotator, item = np.indices(values.shape).reshape(3, -1)
        ranks = (-values).argsort().argsort().ravel() + 1
        columns = {"problem": problem, "annotator": annotator, "item": problem * items + item}
        return pd.DataFrame(columns | {"rank": ranks})

    return frame(seen), frame(worths).drop(columns="annotator")


@pytest.mark.parametrize("peak", [0.0, 0.4, 3.5, 4.2, 8.7, 9.0])
def test_a_peak_between_the_points_is_found(peak):
    points = np.arange(10.0)
    skewed = 0.3 * (points - peak) - np.exp(0.3 * (points - peak))
    assert at_peak(skewed, np.sqrt(points + 9)) == pytest.approx(np.sqrt(peak + 9), abs=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_grid_of_skills_does_not_set_two_equals_apart(seed):
    fitted = fit_orders(Brief(data=encode(thurstone([0.3, 0.3], 5, seed)[0])))
    one, other = fitted.fitting.typical
    assert one == pytest.approx(other, rel=0.15)


@pytest.mark.parametrize(("lead", "shortfall"), [(1, 0), (-2, 1e-12), (3, 10), (-1, 4), (400, 900)])
def test_the_weight_is_the_mean_over_what_the_score_may_lack(lead, shortfall):
    lacking = (np.arange(10_000) + 0.5) / 10_000 * shortfall
    expected = np.mean(1 / (1 + np.exp(lacking - lead)))
    assert orders_weight(lead, shortfall) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("noises", "items"), [([0.3] * 2, 5), ([0.2, 0.2, 1.5], 5), ([0.2] * 3, 8)]
)
def test_a_few_sharp_annotators_are_not_believed_too_much(noises, items):
    excess = []
    for seed in range(3):
        votes, truth = thurstone(noises, items, seed)
        result = lacpaper.aggregate(votes)
        excess.append(result.problems["confidence"].mean() - exact_match(result.rankings, truth))
    assert abs(np.mean(excess)) < 0.1


def test_two_ballots_a_problem_on_the_papers_crowd_follow_the_orders_story():
    crowd = lacpaper.simulate(ratio=0.2, seed=102)
    assert position_accuracy(lacpaper.aggregate(crowd.frame).rankings, crowd.truth) > 0.82


@pytest.mark.parametrize("noises", [[0.3, 0.3], [0.2, 0.2, 0.2]])
def test_the_worths_score_is_within_its_shortfall_of_exact_sampling(noises):
    data = encode(thurstone(noises, 3, seed=0)[0])
    story = WorthsStory(Brief(data=data))
    _, likelihoods = weighted_draws(data, story, 3000)
    weights = np.multiply.reduceat(likelihoods, data.ballot_ranges[:, 0])
    weights /= weights.sum(axis=1, keepdims=True)
    exact = -np.log((weights[data.problems] / likelihoods).sum(axis=1))
    assert -0.01 < (exact - story.scores()).mean() / 2 < constants.LARGEST_SHORTFALL
