"""How right the leaderboard, the chosen pairs and the forecast are.

Run `python -m benchmarks.board_accuracy`, with any of the names in `TABLES`. It prints the figures
at the end of the manual's page on leaderboards, in a few minutes.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import evalica
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from lacpaper import aggregate, datasets, metrics, simulate
from lacpaper.experiments.arenas import Arena
from lacpaper.experiments.buying import Market, Replayed, Simulated, collect, tau_of, with_an_oracle

SEEDS = range(5000, 5040)
ARENAS = {
    "coin tosses": Arena(spread=0, items=10, battles=1000, judges=10),
    "even, dense": Arena(judges=10),
    "even, sparse": Arena(items=100, battles=600, judges=10),
    "near rivals, dense": Arena(reach=3, judges=10),
    "near rivals, sparse": Arena(items=60, reach=6, battles=900, judges=10),
    "some play far more": Arena(items=50, popularity=1, battles=2000, judges=10),
    "13 prompts, 30 judges": Arena(prompts=13, prompt_spread=0.5, judges=30, taste_spread=0.4),
    "near rivals, 13 prompts": Arena(reach=3, prompts=13, prompt_spread=0.5, judges=10),
}
CROWDS: dict[str, dict] = {
    "paper": {"kind": "paper"},
    "Mallows": {"kind": "mallows"},
    "Thurstone": {"kind": "thurstone"},
    "half guessing": {"kind": "mallows", "spammers": 10},
}


def arenas() -> pd.DataFrame:
    """Coverage of ratings and of ranks in %, and Kendall's tau beside three rivals'."""
    rows = []
    for name, arena in ARENAS.items():
        for seed in SEEDS:
            votes, truth = arena.play(seed)
            board = aggregate(votes).leaderboard().set_index("item")
            truth = truth[board.index] - truth[board.index].mean() + 1000
            ranks = truth.sort_index().rank(method="first", ascending=False)[board.index]
            rated = truth.between(board["rating_low"], board["rating_high"]).mean()
            ranked = ranks.between(board["best_rank"], board["worst_rank"]).mean()
            row = {"arena": name, "ratings covered": 100 * rated, "ranks covered": 100 * ranked}
            if arena.spread:
                found = {"lacpaper": board["rating"], **_rivals(votes)}
                row |= {who: ratings.corr(truth, "kendall") for who, ratings in found.items()}
            rows.append(row)
    by_arena = pd.DataFrame(rows).groupby("arena", sort=False)
    return by_arena.mean().assign(error=by_arena["ratings covered"].sem()).round(3)


def _rivals(votes: pd.DataFrame) -> dict[str, pd.Series]:
    winners = votes["winner"].map({"left": evalica.Winner.X, "right": evalica.Winner.Y})
    left, right = (pd.get_dummies(votes[side], dtype=float) for side in ("left", "right"))
    sides = left.sub(right, fill_value=0)
    ridge = LogisticRegression(fit_intercept=False).fit(sides, votes["winner"] == "left")
    return {
        "evalica": evalica.bradley_terry(votes["left"], votes["right"], winners).scores,
        "evalica's Elo": evalica.elo(votes["left"], votes["right"], winners).scores,
        "ridge": pd.Series(ridge.coef_[0], sides.columns),
    }


def pairs() -> pd.DataFrame:
    """1,000 chosen votes, as a share of the random ones that reach the same mean tau."""
    photographs = datasets.cj("Clark2018_Study2").frame
    markets: dict[str, Callable[[int], Market]] = {
        f"simulated, spread {spread}": partial(Simulated, 100, spread) for spread in (1.0, 1.7, 2.5)
    }
    markets["real votes, replayed"] = partial(Replayed, photographs)
    rounds, totals, rows = range(200, 1001, 100), [600, 1000, 1400, 2000, 3000], {}
    for name, make in markets.items():
        random = np.mean([_random_taus(make(seed), totals) for seed in SEEDS], axis=0)
        taus = {"chosen": [_chosen_tau(make(seed), rounds) for seed in SEEDS]}
        simulated = {seed: m for seed in SEEDS if isinstance(m := make(seed), Simulated)}
        if simulated:
            taus["oracle"] = [next(with_an_oracle(m, [1000], s)) for s, m in simulated.items()]
        rows[name] = {"tau, random": random[1], "tau, chosen": np.mean(taus["chosen"])} | {
            plan: 1000 / np.exp(np.interp(np.mean(found), random, np.log(totals)))
            for plan, found in taus.items()
        }
    return pd.DataFrame(rows).T.round(3)


def _random_taus(market: Market, totals: list[int]) -> list[float]:
    return [tau_of(result, market) for result in collect(market, totals, chosen=False)]


def _chosen_tau(market: Market, totals: range) -> float:
    *_, result = collect(market, totals, chosen=True)
    return tau_of(result, market)


def forecasts() -> pd.DataFrame:
    """Forecast less outcome, in points of the pairs in order, for two and four times the votes."""
    rows = []
    for seed in SEEDS[:10]:
        for name, design in CROWDS.items():
            rows += [(f"batch, {name}", miss) for miss in _batch_misses(design, seed)]
        for name in ("even, sparse", "near rivals, sparse", "some play far more"):
            rows += [(f"arena, {name}", miss) for miss in _arena_misses(ARENAS[name], seed)]
    misses = pd.DataFrame(rows, columns=["votes", "miss"]).groupby("votes")["miss"]
    table = misses.agg(mean="mean", worst=lambda miss: miss.abs().max(), forecasts="size")
    return table.assign(beyond_5=misses.agg(lambda miss: (miss.abs() > 5).sum())).round(1)


def _batch_misses(design: dict, seed: int) -> Iterator[float]:
    """From three rankings of each of 200 problems."""
    crowd = simulate(**design, problems=200, annotators=20, ratio=1, seed=seed)
    turns = np.random.default_rng(seed).random((200, 20)).argsort()
    turn = turns[crowd.frame["problem"], crowd.frame["annotator"]]
    now = aggregate(crowd.frame[turn < 3])
    for later in (6, 12):
        tau = metrics.score(aggregate(crowd.frame[turn < later]).rankings, crowd.truth)["tau"]
        yield 100 * (now.forecast((later - 3) * 200)["accuracy"].item() - (1 + tau) / 2)


def _arena_misses(arena: Arena, seed: int) -> Iterator[float]:
    votes, truth = replace(arena, battles=4 * arena.battles).play(seed)
    now = aggregate(votes[: arena.battles])
    for later in (2 * arena.battles, 4 * arena.battles):
        board = aggregate(votes[:later]).leaderboard().set_index("item")
        tau = board["rating"].corr(truth, "kendall")
        yield 100 * (now.forecast(later - arena.battles)["accuracy"].item() - (1 + tau) / 2)


TABLES = {"arenas": arenas, "pairs": pairs, "forecasts": forecasts}

if __name__ == "__main__":
    for title in sys.argv[1:] or TABLES:
        print(TABLES[title].__doc__, TABLES[title]().to_string(), sep="\n", end="\n\n")
