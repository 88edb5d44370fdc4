"""Two distinct camps, each fitted by itself."""

import warnings
from itertools import permutations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lacpaper import ConvergenceWarning, aggregate, simulate
from lacpaper.encoding import encode
from lacpaper.experiments.agreement import agreements, disputed_pairs
from lacpaper.methods.lac_plus.dependence.opinions import Opinion
from lacpaper.methods.lac_plus.dependence.packing import voices_of
from lacpaper.methods.lac_plus.dependence.steadiness import own_agreements
from lacpaper.methods.lac_plus.dependence.voices import tau
from lacpaper.methods.lac_plus.known.regression import plackett_luce
from lacpaper.methods.lac_plus.trust import screen
from lacpaper.metrics import score


def crowd(**settings):
    return simulate("thurstone", **{"problems": 80, "items": 4, "ratio": 1, "seed": 1} | settings)


def at_angles(degrees, problems=300):
    """Each person's opinion is a blend of two unrelated ones, at this angle from the first."""
    rng, angles = np.random.default_rng(0), np.radians(degrees)
    return voting_on(rng.normal(size=(problems, 4, 2)) @ [np.cos(angles), np.sin(angles)], rng)


def voting_on(opinions, rng, noise=0.5):
    """Noisy rankings, from a worth for each problem, item and person."""
    seen = opinions + noise * rng.normal(size=opinions.shape)
    cells = pd.MultiIndex.from_product(
        map(range, seen.shape), names=["problem", "item", "annotator"]
    )
    return cells.to_frame(index=False).assign(rank=seen.ravel())


def test_six_against_four_is_a_mixture_of_what_each_would_answer():
    frame = crowd(camp=4).frame
    result = aggregate(frame)
    alone = [aggregate(part) for _, part in frame.groupby(frame["annotator"] >= 6)]
    # P(Beta(7, 5) > 1/2) is the chance of at most 6 heads in 11 tosses.
    weight = sum(comb(11, heads) for heads in range(7)) / 2**11
    assert result.params["camp_weight"] == pytest.approx(weight)
    assert result.params["confidence_of"] == "larger camp"
    assert score(result.rankings, alone[0].rankings)["exact"] > 0.9
    mixed, one, other = (
        fit.positions().set_index(["problem", "rank", "item"])["probability"].sort_index()
        for fit in (result, *alone)
    )
    np.testing.assert_allclose(mixed, weight * one + (1 - weight) * other, atol=0.03)
    assert result.problems["confidence"].mean() == pytest.approx(
        weight * alone[0].problems["confidence"].mean(), abs=0.03
    )
    pairs = result.pairs()
    doubt = (1 - pairs["probability"]).groupby(pairs["problem"]).sum()
    np.testing.assert_allclose(result.problems["doubt"], doubt, atol=1e-6)
    duels = frame[["problem"]].drop_duplicates().assign(left="A", right="B")
    for person, own in zip((0, 9), alone, strict=True):
        theirs = duels.assign(annotator=person)
        np.testing.assert_allclose(result.predict(theirs), own.predict(theirs), atol=0.03)


def test_even_camps_are_half_sure_of_what_they_dispute():
    frame = crowd(camp=5).frame
    result = aggregate(frame)
    chances = disputed_pairs(result, frame).groupby("disputed")["probability"].mean()
    assert 0.5 < chances[True] < 0.6 and chances[False] > 0.8
    assert result.problems["confidence"].mean() < 0.5


def test_people_between_the_camps_and_surveys_are_counted():
    def divided(frame):
        screening = screen(encode(frame))
        assert [group.kind for group in screening.groups] == ["camp"] * 2
        return screening.division is not None

    assert divided(at_angles([0, 0, 0, 0, 90, 90]))
    assert not divided(at_angles([0, 0, 0, 40, 90, 90]))
    assert not divided(at_angles([0] * 30 + [90] * 20, problems=40))


def test_no_camp_of_three_is_believed():
    rng, camps = np.random.default_rng(0), np.repeat([0, 1, 2], [5, 4, 3])
    screening = screen(encode(voting_on(rng.normal(size=(300, 4, 3))[:, :, camps], rng)))
    assert screening.as_votes and screening.division is None


def test_copies_do_not_make_a_camp_the_larger():
    frame = at_angles([0] * 6 + [90] * 5)
    copies = [frame[frame["annotator"] == 10].assign(annotator=name) for name in (11, 12)]
    screening = screen(encode(pd.concat([frame, *copies])))
    assert sorted(screening.groups[-1].members) == [10, 11, 12]
    assert screening.division.voices.tolist() == [5, 6] and screening.division.weight < 0.5


def asked_twice(noises, camps):
    """Each person ranks each problem twice. They have a view of their own, and this much noise."""
    rng, noises = np.random.default_rng(0), np.array(noises)
    views = rng.normal(size=(150, 4, 2))[:, :, camps]
    views += 0.5 * rng.normal(size=views.shape)
    frames = [voting_on(views, rng, noises).assign(ballot=turn) for turn in (0, 1)]
    return pd.concat(frames)


@pytest.mark.parametrize(
    ("noises", "camps", "believed"),
    [
        ([0.7, 0.7, 0.7, 0.3, 0.3], [0, 0, 0, 1, 1], False),
        ([0.3, 0.3, 0.3, 0.7, 0.7], [0, 0, 0, 1, 1], True),
        ([0.5, 0.5, 0.5, 0.5, 0.5], [0, 0, 0, 1, 1], True),
        ([0.7, 0.7, 0.3, 0.3], [0, 0, 1, 1], True),
    ],
)
def test_the_larger_camp_is_not_believed_over_a_steadier_one(noises, camps, believed):
    screening = screen(encode(asked_twice(noises, camps)))
    assert [group.kind for group in screening.groups] == ["camp"] * 2
    assert (screening.division is not None) == believed != screening.as_votes


def test_agreement_with_oneself_is_a_count_of_pairs():
    cast = {"ann": ["abc", "abc", "acb"], "bob": ["abc", "cba"], "cy": ["bac"]}
    rows = [
        (0, name, turn, item, rank)
        for name, orders in cast.items()
        for turn, order in enumerate(orders)
        for rank, item in enumerate(order)
    ]
    data = encode(pd.DataFrame(rows, columns=["problem", "annotator", "ballot", "item", "rank"]))
    people, taus = own_agreements(data, voices_of(data)[1])
    assert dict(zip(data.annotator_ids[people], taus, strict=True)) == pytest.approx(
        {"ann": (1 + 1 / 3 + 1 / 3) / 3, "bob": -1}
    )


def test_one_known_answer_does_not_overturn_the_larger_camp_and_several_do():
    made = crowd(camp=6)
    blind, one, several = (
        aggregate(made.frame, gold=made.truth[made.truth["problem"] < n] if n else None)
        for n in (0, 1, 10)
    )
    assert score(one.rankings, blind.rankings)["exact"] > 0.85
    assert several.params["camp_weight"] < 0.01
    assert score(several.rankings, made.truth)["tau"] > 0.6
    wrong = several.annotators[4:]
    assert (wrong["ability_low"] < wrong["ability_high"]).all() and wrong[
        "ability_high"
    ].max() < 0.3


def test_the_chance_of_another_order_is_exact_for_plackett_luce():
    worths = np.array([4.0, 1, 2, 3])
    beliefs = plackett_luce(np.log([worths]), seed=0)
    opinion = Opinion(beliefs.orders, beliefs.confidence, beliefs.pairs())
    for order in map(list, permutations(range(4))):
        chance = np.prod(worths[order] / np.cumsum(worths[order][::-1])[::-1])
        assert opinion.chance_of(np.array([order]))[0] == pytest.approx(chance)


def test_each_person_against_a_panel_is_a_count_of_pairs():
    frame = crowd(problems=20, annotators=4, ties=0.4).frame
    voices = voices_of(encode(frame))[0]
    found = tau(*voices.each_against(np.arange(4), 4))
    np.testing.assert_allclose(found, agreements(frame) - np.eye(4))


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.sampled_from([2, 3, 24]), st.sampled_from([0.4, 1]), st.booleans(), st.integers(0, 9))
def test_any_camps_get_probabilities_that_keep_the_gold(items, ratio, partial_gold, seed):
    made = crowd(problems=400 // items, items=items, ratio=ratio, camp=4, ties=0.2, seed=seed)
    gold = made.truth.groupby("problem").head(2).head(8) if partial_gold else None
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        result = aggregate(made.frame, gold=gold)
    assert result.problems["confidence"].between(0, 1).all()
    assert result.pairs()["probability"].between(0, 1).all()
    people = result.annotators
    assert people["ability"].between(people["ability_low"], people["ability_high"]).all()
    assert gold is None or score(result.rankings, gold)["exact"] == 1
