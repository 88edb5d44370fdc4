"""The searches for annotators who are not independent, each on crowds whose roles are known."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lacpaper import simulate
from lacpaper.encoding import encode
from lacpaper.methods.lac_plus.dependence.line import places_on_line
from lacpaper.methods.lac_plus.dependence.links import links_of
from lacpaper.methods.lac_plus.dependence.packing import voices_of
from lacpaper.methods.lac_plus.trust import screen


def found(frame, **options):
    """Each group's flag, or else its kind, with its members."""
    data = encode(frame, **options)
    return sorted(
        (group.flag or group.kind, sorted(data.annotator_ids[group.members].tolist()))
        for group in screen(data).groups
    )


def crowd(kind="thurstone", **settings):
    return simulate(kind, **{"problems": 200, "ratio": 1, "seed": 1} | settings)


def poll(orders, counts):
    """One question, with a named voter for each copy of each order."""
    cast = [order for order, count in zip(orders, counts, strict=True) for _ in range(count)]
    rows = [(0, j, item, rank) for j, order in enumerate(cast) for rank, item in enumerate(order)]
    return pd.DataFrame(rows, columns=["problem", "annotator", "item", "rank"])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(2, 7), st.integers(0, 3), st.sampled_from([0, 0.5]), st.integers(0, 99))
def test_packed_votes_agree_with_a_count_of_pairs(items, left_out, ties, seed):
    size = max(items - left_out, 2)
    frame = crowd(
        problems=6, annotators=4, items=items, ballot_size=size, ties=ties, seed=seed
    ).frame
    panels, expected = np.array([0, 0, 1, 1]), np.zeros((2, 2, 2))
    for _, votes in frame.groupby("problem"):
        ranks = votes.pivot(index="annotator", columns="item", values="rank").to_numpy()
        for j, k in permutations(range(4), 2):
            for x, y in combinations(range(ranks.shape[1]), 2):
                both = (ranks[j, x] - ranks[j, y]) * (ranks[k, x] - ranks[k, y])
                if abs(both) > 0:
                    expected[:, panels[j], panels[k]] += np.sign(both), 1
    voices, _ = voices_of(encode(frame))
    tables = voices.meetings(np.arange(6), panels, 2, folds=3)
    np.testing.assert_allclose(tables[:2].sum(axis=1), expected)


def test_a_ranking_of_five_is_four_choices_and_one_swap_is_a_tenth_of_them():
    frame = pd.concat(poll(["abcde", "abced"], [1, 1]).assign(problem=i) for i in range(10))
    links = links_of(voices_of(encode(frame))[0])
    assert links.ends.tolist() == [[0, 1]]
    assert (links.trials[0], links.misses[0]) == pytest.approx((40, 4))


def signs(frame):
    """Annotators by problems of two items: 1, -1, or 0 for no vote."""
    ranks = frame.pivot(index=["annotator", "problem"], columns="item", values="rank")
    return np.sign(ranks["A"] - ranks["B"]).unstack(fill_value=0).to_numpy()


@pytest.mark.parametrize(
    ("annotators", "problems", "each"), [(6, 400, 6), (90, 30, 45), (600, 900, 3), (60, 900, 5)]
)
def test_links_agree_with_a_product_of_matrices(annotators, problems, each):
    frame = crowd(items=2, annotators=annotators, problems=problems, ratio=each / annotators).frame
    votes = signs(frame)
    net, met = np.triu(votes @ votes.T, 1), np.triu(abs(votes) @ abs(votes).T, 1)
    links = links_of(voices_of(encode(frame))[0])
    linked = np.argwhere(net > 2.3263 * np.sqrt(met))
    assert sorted(links.ends.tolist()) == linked.tolist()
    assert links.tested == max((met >= 3).sum(), 1)
    np.testing.assert_allclose(links.trials, met[*links.ends.T])
    np.testing.assert_allclose(links.trials - 2 * links.misses, net[*links.ends.T])


@pytest.mark.parametrize("annotators", [5, 40])
def test_the_line_is_the_first_principal_component(annotators):
    frame = crowd(items=2, annotators=annotators, camp=2 * annotators // 5).frame
    votes = signs(frame)
    component = np.linalg.svd(votes - votes.mean(axis=0), full_matrices=False)[0][:, 0]
    expected = (votes @ votes.T / 200 - np.eye(annotators)) @ component
    places = places_on_line(voices_of(encode(frame))[0], np.arange(200))
    np.testing.assert_allclose(abs(np.corrcoef(places, expected)[0, 1]), 1, atol=1e-4)


@pytest.mark.parametrize("kind", ["paper", "mallows", "thurstone"])
@pytest.mark.parametrize(
    "settings",
    [
        {"ratio": 0.3},
        {"annotators": 4},
        {"items": 2},
        {"problems": 3_000, "ratio": 0.5},
        {"spammers": 2, "reversers": 2},
        {"reversers": 3},
        {"separation": 3, "shuffle": True},
        {"problems": 1, "annotators": 300},
    ],
    ids=str,
)
def test_independent_crowds_are_left_as_they_are(kind, settings):
    for seed in range(4):
        data = encode(crowd(kind, **settings, seed=seed).frame)
        screening = screen(data)
        assert screening.groups == [] and screening.heard is data and not screening.only_chance


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"copy_slips": 0.1},
        {"ratio": 0.5},
        {"items": 2, "problems": 1_000},
        {"items": 30, "problems": 40},
        {"ties": 0.3},
        {"reversers": 2},
        {"problems": 1, "items": 40, "ballot_size": 2, "repeats": 800},
    ],
    ids=str,
)
def test_copiers_are_named(settings):
    assert found(crowd(copiers=3, **settings).frame) == [("copier", [7, 8, 9])]


def test_a_double_is_heard_once_and_keeps_what_only_one_of_them_said():
    frame = crowd("mallows", annotators=5).frame
    first, second = frame["annotator"] == 2, frame["problem"] >= 20
    doubled = pd.concat([frame[~first | second], frame[first].assign(annotator=5)])
    screening, alone = screen(encode(doubled)), encode(frame)
    (group,) = screening.groups
    assert sorted(group.members) == [2, 5]
    heard = screening.heard
    assert len(heard.problems) == len(alone.problems)
    theirs = (heard.annotators == group.members[0])[heard.mark_ballots]
    original = (alone.annotators == 2)[alone.mark_ballots]
    np.testing.assert_array_equal(heard.positions[theirs], alone.positions[original])


def test_two_groups_are_told_apart():
    frame = crowd("mallows", annotators=7).frame
    copies = frame[frame["annotator"] < 2].assign(annotator=lambda rows: rows["annotator"] + 7)
    assert found(pd.concat([frame, copies])) == [("copier", [0, 7]), ("copier", [1, 8])]


def test_two_experts_are_not_copiers():
    made = crowd("mallows", annotators=5)
    truth = made.truth
    # Each puts a list backwards once in a hundred, and not the same list.
    slips = [truth["rank"].mask(truth["problem"] % 100 == j, -truth["rank"]) for j in (5, 6)]
    experts = [truth.assign(annotator=j, rank=rank) for j, rank in enumerate(slips, start=5)]
    assert found(pd.concat([made.frame, *experts])) == []


@pytest.mark.parametrize(("problems", "groups"), [(15, []), (200, [("copier", [5, 6])])])
def test_two_who_never_differ_are_one_person_unless_luck_explains_it(problems, groups):
    made = crowd("mallows", annotators=5, problems=problems)
    perfect = [made.truth.assign(annotator=j) for j in (5, 6)]
    assert found(pd.concat([made.frame, *perfect])) == groups


def test_a_double_is_found_in_a_crowd_that_shares_its_habits():
    for seed in range(10):
        frame = crowd("paper", annotators=6, copiers=2, seed=seed).frame
        assert found(frame) == [("copier", [4, 5])]


@pytest.mark.parametrize(
    ("settings", "flag"),
    [({}, "as shown"), ({"shuffle": True}, "as shown"), ({"items": 2}, "one side")],
    ids=str,
)
def test_idlers_are_named_and_not_heard(settings, flag):
    frame = crowd(idlers=3, **settings).frame
    assert found(frame) == [(flag, [7, 8, 9])]
    assert screen(encode(frame)).heard.annotators.max() == 6


def test_each_habit_has_its_flag():
    frame = crowd(items=4, shuffle=True).frame
    habits = {7: 5 - frame["shown"], 8: frame["item"].map("BDAC".index), 9: 0 * frame["rank"]}
    for annotator, ranks in habits.items():
        frame["rank"] = frame["rank"].mask(frame["annotator"] == annotator, ranks)
    assert found(frame) == [("all tied", [9]), ("one side", [7]), ("same order", [8])]


def test_an_expert_is_no_idler_when_the_truth_is_always_shown_first():
    made = crowd()
    frame = pd.concat([made.frame, made.truth.assign(annotator=10)])
    assert found(frame.merge(made.truth.rename(columns={"rank": "shown"}))) == []


def test_a_problem_that_only_an_idler_saw_is_kept():
    frame = crowd(idlers=1).frame
    heard = screen(encode(frame[(frame["problem"] > 0) | (frame["annotator"] == 9)])).heard
    assert heard.lengths[heard.problems == 0].tolist() == [0]


@pytest.mark.parametrize("agreement", [-1, -0.5, 0])
def test_even_camps_are_found(agreement):
    camps = found(crowd(camp=5, camp_agreement=agreement).frame)
    assert camps == [("camp", [0, 1, 2, 3, 4]), ("camp", [5, 6, 7, 8, 9])]


def test_a_third_of_a_survey_is_a_camp_and_a_tenth_has_misread_the_scale():
    survey = {"problems": 6, "annotators": 200}
    (_, most), (_, fewer) = found(crowd(**survey, reversers=64).frame)
    assert np.mean(np.array(most) < 136) > 0.95 and np.mean(np.array(fewer) >= 136) > 0.9
    assert found(crowd(**survey, reversers=20).frame) == []


def test_camps_in_a_poll_need_more_than_random_ballots():
    orders = ["abcde", "bacde", "abced", "edcba", "decba", "edcab"]
    camps = found(poll(orders, [20, 20, 20, 15, 15, 10]))
    assert camps == [("camp", list(range(60))), ("camp", list(range(60, 100)))]
    for seed in range(10):
        assert found(crowd(problems=1, annotators=100, spammers=100, seed=seed).frame) == []


def test_a_few_long_ballots_are_weighed_unless_they_form_camps():
    def counted(people, items):
        return screen(encode(crowd(problems=1, annotators=people, items=items).frame)).as_votes

    assert not counted(7, 20) and not counted(7, 9)
    assert counted(7, 8) and counted(30, 20)
    one, near = "abcdefghijklmnopqrst", ["bacdefghijklmnopqrst", "abcdefghijklmnopqrts"]
    divided = poll([one, *near, one[::-1], near[0][::-1], near[1][::-1]], [2, 1, 1, 1, 1, 1])
    assert screen(encode(divided)).as_votes
    top_three = crowd(problems=1, annotators=7, items=20).frame
    top_three["rank"] = top_three["rank"].where(top_three["rank"] <= 3)
    assert screen(encode(top_three, top_k=True)).as_votes


def test_a_block_is_an_order_with_too_few_neighbours():
    honest, counts = ["abcde", "bacde", "acbde", "abdce", "abced"], [5, 4, 3, 3, 3]
    assert found(poll([*honest, "edabc"], [*counts, 10])) == [("block", list(range(18, 28)))]
    with_slips = poll([*honest, "edabc", "deabc", "eadbc", "edbac"], [*counts, 8, 4, 4, 4])
    assert "block" not in dict(found(with_slips))
    assert found(poll(honest, [40, 1, 1, 1, 1])) == []


def test_chance_is_reported_only_when_nobody_is_better():
    def only_chance(**settings):
        return screen(encode(crowd(**settings).frame)).only_chance

    assert only_chance(spammers=10)
    assert not only_chance(annotators=30, spammers=28)
    assert not only_chance(spammers=10, problems=2, ratio=0.2)
