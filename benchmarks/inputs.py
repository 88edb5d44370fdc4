"""The crowds that are timed. Their seed was not used while the methods were designed."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from lacpaper import Crowd, simulate

SEED = 77


def base(problems: int, **settings: object) -> Crowd:
    return simulate(problems=problems, seed=SEED, **settings)  # type: ignore[arg-type]


def comparisons(items: int, count: int) -> pd.DataFrame:
    """Random pairs of one list, won as the Bradley-Terry model says."""
    rng = np.random.default_rng(SEED)
    left, strengths = rng.integers(items, size=count), rng.normal(size=items)
    right = (left + rng.integers(1, items, count)) % items
    won = strengths[left] - strengths[right] + rng.logistic(size=count) > 0
    names = pd.Index([f"item-{k}" for k in range(items)])
    return pd.DataFrame(
        {"left": names[left], "right": names[right], "winner": np.where(won, "left", "right")}
    )


def battles(size: int) -> pd.DataFrame:
    """Comparisons of 100 models by 10,000 judges, with ids that are text."""
    rng = np.random.default_rng(0)
    models, judges = "model-" + pd.RangeIndex(100).astype(str), pd.RangeIndex(10_000).astype(str)
    winners = pd.Index(["model_a", "model_b", "tie"])
    ids = {"judge": judges, "model_a": models, "model_b": models, "winner": winners}
    return pd.DataFrame({name: v.take(rng.integers(len(v), size=size)) for name, v in ids.items()})


def election(voters: int, items: int = 7) -> str:
    """A PrefLib file. Each pair that an order gets wrong makes it a third less likely."""
    orders = np.array(list(permutations(range(1, items + 1))))
    chances = (2 / 3) ** np.triu(orders[:, :, None] > orders[:, None]).sum(axis=(1, 2))
    counts = np.random.default_rng(SEED).multinomial(voters, chances / chances.sum())
    names = [f"# ALTERNATIVE NAME {k}: candidate {k}" for k in range(1, items + 1)]
    cast = zip(counts, orders, strict=True)
    return "\n".join(names + [f"{n}: {','.join(map(str, order))}" for n, order in cast if n])


def _ties() -> Crowd:
    crowd = base(20_000)
    return replace(crowd, frame=crowd.frame.assign(rank=crowd.frame["rank"].clip(upper=3)))


def _mixed() -> Crowd:
    crowds = [base(2_000, items=size) for size in range(3, 10)]
    frame, truth = (
        pd.concat([t.assign(problem=t["problem"] * len(crowds) + k) for k, t in enumerate(tables)])
        for tables in ([c.frame for c in crowds], [c.truth for c in crowds])
    )
    return replace(crowds[0], frame=frame, truth=truth)


def _text_ids() -> Crowd:
    def named(table: pd.DataFrame) -> pd.DataFrame:
        problem = "prompt-" + table["problem"].astype(str)
        return table.assign(problem=problem, item=problem + "/" + table["item"])

    crowd = base(20_000)
    frame = named(crowd.frame).assign(annotator="worker-" + crowd.frame["annotator"].astype(str))
    return replace(crowd, frame=frame.sample(frac=1, random_state=SEED), truth=named(crowd.truth))


CROWDS = {
    "500 problems": lambda: base(500),
    "50,000 problems": lambda: base(50_000),
    "500 Mallows": lambda: base(500, kind="mallows", ratio=0.5),
    "500 Thurstone": lambda: base(500, kind="thurstone", ratio=0.5),
    "50,000 Thurstone": lambda: base(50_000, kind="thurstone", ratio=0.5),
    "3 items": lambda: base(20_000, items=3),
    "12 items": lambda: base(500, items=12),
    "16 items": lambda: base(100, items=16),
    "100 items": lambda: base(20, items=100, kind="thurstone", ratio=1),
    "100,000 annotators": lambda: base(100_000, annotators=100_000, ratio=3e-5),
    "ties": _ties,
    "mixed lengths": _mixed,
    "text ids, shuffled": _text_ids,
}
