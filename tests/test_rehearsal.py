"""A fit that starts from a sample of the crowd ends where a plain one does."""

import numpy as np
import pytest

import lacpaper
from lacpaper.experiments.arenas import Arena
from lacpaper.methods.lac_plus.worths import constants, fitting


def with_ties(battles, truth):
    return battles.assign(winner=battles["winner"].mask(battles.index % 7 == 0, "tie")), {}


def with_newcomer(battles, truth):
    return battles.assign(left=battles["left"].mask(battles.index < 3, "new")), {}


def backwards_with_gold(battles, truth):
    turned = battles.rename(columns={"left": "right", "right": "left"}).assign(problem=1)
    gold = truth.iloc[::3].rank(ascending=False).rename_axis("item").reset_index(name="rank")
    return turned, {"gold": gold.assign(problem=1)}


def with_prior(battles, truth):
    return battles.iloc[1000:], {"prior": lacpaper.aggregate(battles.iloc[:2000])}


def as_played(battles, truth):
    return battles, {}


@pytest.mark.parametrize(
    ("settings", "change"),
    [
        ({"taste_spread": 0.7, "first_liking": 0.4}, as_played),
        ({"reach": 2}, as_played),
        ({}, with_ties),
        ({}, with_newcomer),
        ({}, backwards_with_gold),
        ({}, with_prior),
    ],
)
def test_a_rehearsal_changes_no_answer(settings, change, monkeypatch):
    battles, truth = Arena(items=12, battles=6000, judges=200, **settings).play()
    battles, options = change(battles.drop(columns="problem"), truth)
    plain = lacpaper.aggregate(battles, **options)

    sizes, choose = [], fitting.rehearsal_of
    monkeypatch.setattr(constants, "REHEARSAL_MARKS", 2000)
    monkeypatch.setattr(constants, "REHEARSAL_ANNOTATORS", 40)
    monkeypatch.setattr(
        fitting,
        "rehearsal_of",
        lambda brief: sizes.append(brief.data.n_annotators) or choose(brief),
    )
    rehearsed = lacpaper.aggregate(battles, **options)

    assert min(sizes) <= 50 and rehearsed.converged
    ours, theirs = (result.fit.pair_probabilities()[0] for result in (rehearsed, plain))
    assert abs(ours - theirs).mean() < 0.01
    gaps = rehearsed.annotators["ability"] - plain.annotators["ability"]
    assert np.abs(gaps).mean() < 0.02


@pytest.mark.parametrize("share", [0.3, 0.6])
@pytest.mark.parametrize("marks", [8000, 60_000], ids=["rehearsed", "plain"])
def test_a_very_busy_person_who_votes_backwards_is_flagged(share, marks, monkeypatch):
    monkeypatch.setattr(constants, "REHEARSAL_MARKS", marks)
    monkeypatch.setattr(constants, "REHEARSAL_ANNOTATORS", 40)
    battles = Arena(items=20, battles=40_000, judges=2000).play().battles
    theirs = battles.index < share * len(battles)
    battles.loc[theirs, "annotator"] = -1
    battles.loc[theirs, ["left", "right"]] = battles.loc[theirs, ["right", "left"]].to_numpy()
    flags = lacpaper.aggregate(battles).annotators.set_index("annotator")["flag"]
    assert flags[-1] == "reversed"
    assert (flags != "").mean() < 0.01
