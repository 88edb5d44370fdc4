"""The measures. Each is a weighted mean, kept as a total and a weight for each resampled unit."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from lacpaper import metrics
from lacpaper.experiments.proving.forecasts import Forecast
from lacpaper.experiments.proving.rounds import Round
from lacpaper.numerics.arrays import Floats

MEASURES = {
    "accuracy": "held-out pairs that the crowd's order gets right",
    "log_loss": "minus the log of the chance given to a held-out pair, for the annotator who voted",
    "vote_gap": "stated chance less the share right, over held-out pairs",
    "agreement": "judged pairs on which two halves of the annotators give the same order",
    "pairs": "true pairs in the right order",
    "positions": "positions that hold the right item",
    "exact": "orders that are wholly right",
    "pair_gap": "stated chance less the share right, over true pairs",
    "order_gap": "stated confidence less the share of orders that are wholly right",
}
SUREST = 1 - 1e-4
"""No chance counts as surer than this, so that one blunder cannot make the log loss infinite."""
BINS = 10


def scores(round_: Round, forecasts: Sequence[Forecast]) -> pd.DataFrame:
    """measure, resampled, unit, copies, total, weight."""
    parts = [
        _by_unit(round_, values).assign(measure=measure, resampled=round_.resampled)
        for measure, values in _pair_scores(round_, forecasts)
    ]
    if round_.truth is not None:
        resampled = "crowds" if round_.resampled == "crowds" else "problems"
        for measure, rows in _order_scores(round_.truth, forecasts[0]):
            sums = rows.groupby("unit", as_index=False).sum()
            parts.append(sums.assign(measure=measure, resampled=resampled, copies=1.0))
    return pd.concat(parts, ignore_index=True)


def reliability(round_: Round, forecast: Forecast) -> pd.DataFrame:
    """of ("votes", "pairs" or "orders"), bin, and the sums of weight, stated chance and right."""
    claims = {}
    if forecast.chance is not None and round_.kind != "halves":
        weight, chance = round_.answers["weight"].to_numpy(), forecast.chance
        right = _credit(chance, round_.answers["won"].to_numpy())
        claims["pairs" if round_.kind == "truth" else "votes"] = _sureness(chance), right, weight
    if forecast.confidence is not None and round_.truth is not None:
        table = _by_problem(round_.truth, forecast)
        stated = table["problem"].map(forecast.confidence).to_numpy()
        claims["orders"] = stated, table["exact"].to_numpy(), np.ones(len(table))
    rows = []
    for of, (stated, right, weight) in claims.items():
        place = np.minimum(stated * BINS, BINS - 1).astype(int)
        sums = [np.bincount(place, weight * values, BINS) for values in (1, stated, right)]
        rows += [(of, k, *row) for k, row in enumerate(zip(*sums, strict=True)) if row[0]]
    return pd.DataFrame(rows, columns=["of", "bin", "weight", "stated", "right"])


def _pair_scores(round_: Round, forecasts: Sequence[Forecast]) -> Iterator[tuple[str, Floats]]:
    won = round_.answers["won"].to_numpy()
    crowd, chance = forecasts[0].crowd, forecasts[0].chance
    if round_.kind == "halves":
        yield "agreement", _credit(crowd, forecasts[1].crowd)
        return
    yield "pairs" if round_.kind == "truth" else "accuracy", _credit(crowd, won)
    if chance is None:
        return
    gap = _sureness(chance) - _credit(chance, won)
    yield "pair_gap" if round_.kind == "truth" else "vote_gap", gap
    if round_.kind == "held out":
        given = np.where(won == 1, chance, 1 - chance)
        yield "log_loss", -np.log(np.clip(given, 1 - SUREST, SUREST))


def _order_scores(truth: pd.DataFrame, forecast: Forecast) -> Iterator[tuple[str, pd.DataFrame]]:
    table = _by_problem(truth, forecast)
    rows = pd.DataFrame({"unit": table["problem"].map(truth.groupby("problem")["unit"].first())})
    yield "positions", rows.assign(total=table["correct"], weight=table["n_items"])
    yield "exact", rows.assign(total=table["exact"].astype(float), weight=1)
    if forecast.confidence is not None:
        stated = table["problem"].map(forecast.confidence)
        yield "order_gap", rows.assign(total=stated - table["exact"], weight=1)


def _by_problem(truth: pd.DataFrame, forecast: Forecast) -> pd.DataFrame:
    """Items with no rank go last. Ties go by the order of the rows, lest all count as first."""
    rankings = forecast.rankings
    places = rankings["rank"].rank(method="first", na_option="bottom")
    return metrics.by_problem(rankings.assign(rank=places), truth)


def _credit(chance: Floats, other: Floats) -> Floats:
    """1 if both lean the same way, 0 if they lean apart, and one half if either does not lean."""
    return (1 + np.sign((chance - 0.5).round(9)) * np.sign((other - 0.5).round(9))) / 2


def _sureness(chance: Floats) -> Floats:
    return np.maximum(chance, 1 - chance)


def _by_unit(round_: Round, values: Floats) -> pd.DataFrame:
    rows = round_.answers.assign(total=round_.answers["weight"] * values)
    if "other" in rows:  # A pair goes when either of its items does.
        rows = pd.concat([rows, rows.assign(unit=rows["other"])])
    return rows.groupby(["unit", "copies"], as_index=False)[["total", "weight"]].sum()
