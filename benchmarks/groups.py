"""The figures of the manual's page on groups: `python -m benchmarks.groups [PART ...]`."""

import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from lacpaper import aggregate, datasets, simulate
from lacpaper.crowds import KINDS
from lacpaper.encoding import encode
from lacpaper.experiments.agreement import (
    disjoint_samples,
    disputed_pairs,
    pair_votes,
    right_and_sure,
    with_known_answers,
)
from lacpaper.methods.lac_plus.trust import screen
from lacpaper.metrics import score

SEED = 2100
EXTRAS = {
    "a double among six": {"annotators": 6, "copiers": 2},
    "three exact copiers among nine": {"annotators": 9, "copiers": 3},
    "three near copiers among nine": {"annotators": 9, "copiers": 3, "copy_slips": 0.1},
    "three idlers among ten": {"annotators": 10, "idlers": 3},
    "two idlers among five": {"annotators": 5, "idlers": 2},
}
CAMPS = {
    "five and five, unrelated": {"camp": 5},
    "five and five, opposed": {"camp": 5, "camp_agreement": -1},
    "a survey of 50 and 50, unrelated": {"camp": 50, "annotators": 100, "problems": 20},
    "six and four": {"camp": 4},
    "sixty and forty": {"camp": 40, "annotators": 100, "ratio": 0.1},
}
VOTERS = (10, 30, 100, 300, 1_000, 3_000)
INDEPENDENT = [{"ratio": 0.3}, {"ratio": 1, "problems": 30}, {"ratio": 0.5, "shuffle": True}]
SIZES = {
    "500 problems, 10 annotators": {},
    "a million problems": {"problems": 10**6},
    "100,000 annotators": {"problems": 300_000, "annotators": 10**5, "ratio": 3e-5},
    "a million battles, 20,000 judges": {
        "problems": 1,
        "items": 100,
        "annotators": 20_000,
        "ratio": 1,
        "ballot_size": 2,
        "repeats": 50,
        "shuffle": True,
    },
}


def against_no_extras(settings: dict[str, float]) -> pd.Series:
    """The fit less that without idlers and all copiers but one, and who is named, in percent."""
    rows = []
    for kind in KINDS:
        for seed in range(SEED, SEED + 3):
            crowd = simulate(kind, problems=300, ratio=1, seed=seed, **settings)
            frame, role = crowd.frame, crowd.annotators["role"]
            extra = (role == "idler") | ((role == "copier") & role.duplicated())
            result, plain = aggregate(frame), aggregate(frame[~frame["annotator"].map(extra)])
            gaps = right_and_sure(result, crowd.truth) - right_and_sure(plain, crowd.truth)
            named = 100 * (result.annotators["group"] != "").groupby(role == "honest").mean()
            rows.append({**gaps, "Named": named[False], "Others named": named[True]})
    return pd.DataFrame(rows).mean()


def false_alarms() -> pd.Series:
    """The people of independent crowds who are put in a group, and who get any flag, in percent."""
    people = pd.concat(
        aggregate(simulate(kind, seed=seed, **settings).frame).annotators
        for kind in KINDS
        for settings in INDEPENDENT
        for seed in range(SEED, SEED + 5)
    )
    return 100 * (people[["group", "flag"]] != "").mean()


def camps(settings: dict[str, float]) -> pd.Series:
    """In percent, over five crowds. The first camp holds the truth."""
    rows = []
    for seed in range(SEED, SEED + 5):
        crowd = simulate("thurstone", **{"problems": 200, "ratio": 1, "seed": seed} | settings)
        result = aggregate(crowd.frame)
        pairs = disputed_pairs(result, crowd.frame)
        borda = right_and_sure(aggregate(crowd.frame, "borda"), crowd.truth)
        rows.append(
            {
                **right_and_sure(result, crowd.truth),
                "Most confident": 100 * result.problems["confidence"].max(),
                "Disputed pairs": 100 * pairs.loc[pairs["disputed"], "probability"].mean(),
                "Borda's positions": borda["Positions right"],
            }
        )
    return pd.DataFrame(rows).mean()


def either_camp(crowds: int = 60) -> pd.DataFrame:
    """Right and sure where camps are found, if their sizes come from the model's own prior."""
    rng, rows = np.random.default_rng(SEED), []
    for seed, wrong in enumerate(rng.binomial(10, rng.uniform(0, 0.5, crowds)), start=SEED):
        crowd = simulate("thurstone", problems=60, ratio=1, camp=wrong, seed=seed)
        result = aggregate(crowd.frame)
        if (result.groups["kind"] == "camp").any():
            rows.append(right_and_sure(result, crowd.truth))
    table = pd.DataFrame(rows)
    table["Gap"] = table["Confidence"] - table["Orders right"]
    return table.agg(["mean", "sem", "count"])


def elections() -> pd.DataFrame:
    """For each APA election: confidence less the share of disjoint samples that agree, by their
    size, and the highest chance that the whole election's answer gives against a majority."""
    rows = {}
    for year, ballots in datasets.apa().frame.groupby("problem", observed=True):
        tests = pd.DataFrame({n: disjoint_samples(ballots, n, 400, seed=n) for n in VOTERS}).T
        gaps = tests["Confidence"] - tests["Same order"]
        places = ballots.pivot(index="ballot", columns="item", values="rank").fillna(np.inf)
        cast = ballots.groupby("ballot")["count"].first()
        against = [
            pair.probability if margin < 0 else 1 - pair.probability
            for pair in aggregate(ballots, top_k=True).pairs().itertuples()
            if (margin := cast @ np.sign(places[pair.loser] - places[pair.winner]).fillna(0))
        ]
        rows[year] = {
            **gaps,
            "Mean": gaps.mean(),
            "Largest standard error": tests["Standard error"].max(),
            "Against a majority": 100 * max(against),
        }
    return pd.DataFrame(rows).T


def llmbar() -> pd.DataFrame:
    """Right and sure with no gold, and on the rest with 30 known answers, beside a majority."""
    data = datasets.llmbar()
    right = pair_votes(data.truth.assign(annotator="truth"))["truth"]
    majority = 50 + 50 * (np.sign(pair_votes(data.frame).sum(axis=1)) * right).mean()
    blind = right_and_sure(aggregate(data.frame), data.truth)
    runs = with_known_answers(data.frame, data.truth, [30], draws=20, seed=SEED)[blind.index]
    rows = {"no gold": blind, "gold": runs.mean(), "its standard error": runs.sem()}
    return pd.DataFrame(rows | {"majority": {"Orders right": majority}}).T


def panels(once: bool) -> pd.DataFrame:
    """Points over Borda's count on each panel of llmbar's judges, and subset, that has two camps.

    `once` keeps one of each judge's two verdicts, at random.
    """
    data, rows = datasets.llmbar(), []
    frame, judges = data.frame, data.frame["annotator"].unique()
    if once:
        ballots = frame.sample(frac=1, random_state=SEED).drop_duplicates(["problem", "annotator"])
        frame = frame[frame["ballot"].isin(ballots["ballot"])]
    subsets = [frame, *(part for _, part in frame.groupby(frame["problem"].map(data.domains)))]
    for votes, size in product(subsets, (4, 5, 6)):
        truth = data.truth[data.truth["problem"].isin(votes["problem"])]
        for panel in combinations(judges, size):
            own = votes[votes["annotator"].isin(panel)]
            if any(group.kind == "camp" for group in screen(encode(own)).groups):
                ours, borda = aggregate(own), aggregate(own, "borda")
                lead = score(ours.rankings, truth)["exact"] - score(borda.rankings, truth)["exact"]
                weight = ours.params.get("camp_weight")
                kind = "even camps" if weight == 0.5 else "larger camp" if weight else "votes alike"
                rows.append({"kind": kind, "lead": 100 * lead})
    return pd.DataFrame(rows).groupby("kind")["lead"].agg(["count", "mean", "min", "max"])


def sprank(domains: tuple[str, ...] = ("countries", "paintings")) -> pd.DataFrame:
    """Right and sure with no gold, and on the rest with gold on a random third of the problems."""
    data = datasets.sprank()
    frame, truth = (
        t[t["problem"].map(data.domains).isin(domains)] for t in (data.frame, data.truth)
    )
    runs = with_known_answers(frame, truth, [truth["problem"].nunique() // 3], draws=8, seed=SEED)
    blind = right_and_sure(aggregate(frame), truth)
    return pd.DataFrame({"no gold": blind, "gold": runs[blind.index].mean()}).T


def milliseconds(settings: dict[str, float]) -> float:
    """The least CPU time of three searches of an independent crowd."""
    data, times = encode(simulate("thurstone", **settings).frame), []
    for _ in range(3):
        start = time.process_time()
        screen(data)
        times.append(time.process_time() - start)
    return 1000 * float(np.min(times))


def _each(measure: Callable[[dict], pd.Series], crowds: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: measure(settings) for name, settings in crowds.items()}).T


PARTS: dict[str, Callable[[], pd.DataFrame | pd.Series]] = {
    "extras": partial(_each, against_no_extras, EXTRAS),
    "false-alarms": false_alarms,
    "camps": partial(_each, camps, CAMPS),
    "either-camp": either_camp,
    "elections": elections,
    "llmbar": llmbar,
    "panels": lambda: pd.concat({"twice": panels(False), "once": panels(True)}),
    "sprank": sprank,
    "speed": lambda: pd.Series({name: milliseconds(size) for name, size in SIZES.items()}),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(part, PARTS[part]().round(1).to_string(), sep="\n", end="\n\n")
