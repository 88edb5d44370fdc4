"""Tables 3 to 7 of the LAC paper: their settings and rows, and ours beside the printed cells."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core.packaged import printed
from lacpaper.experiments.claims import Lead, reproduced, within_noise
from lacpaper.experiments.sweeps import Entrant, sweep
from lacpaper.experiments.yardsticks import MAX_CEILING_ITEMS, ceiling, one_annotator

BASE: dict[str, Any] = {"problems": 500, "items": 5, "annotators": 10, "ratio": 0.3, "quality": 0.5}
"""The base setting that the tables imply."""
STATED = BASE | {"ratio": 0.5, "quality": 0.3}
"""The base setting that section 4.3 states."""

FACTORS = {3: "items", 4: "problems", 5: "ratio", 6: "annotators", 7: "quality"}
PRINTED_TRIALS = 5
SEEDS = 20
"""How many crowds the book draws for each setting."""

LAC = "LAC by item"
"""The paper's row "LAC": its equations index the matrices by item."""
BASELINES: dict[str, Entrant] = {
    "BradleyTerry": "bradley-terry",
    "CondorcetFuse": "condorcet-fuse",
    "CoarsenRank": "coarsenrank",
    "St.Agg": "stagg",
    "CrowdAgg": "crowdagg",
}
PAPER_ROWS: dict[str, Entrant] = {**BASELINES, LAC: ("lac", {"index": "item"})}
NO_LEARNING: Entrant = ("lac", {"max_iter": 0, "theta": False})
"""LAC stopped before its first M-step. Its starting matrices are the same under either index."""
ROWS: dict[str, Entrant] = {
    **PAPER_ROWS,
    "LAC by position": "lac",
    "Kemeny": "kemeny",
    "One annotator": one_annotator,
    "Ceiling": ceiling,
}

TABLE_4_AT_HALF = ("BradleyTerry", "CondorcetFuse", LAC)
"""The rows of Table 4 that end in a copy of Table 5's cell for a ratio of 0.5, not of 0.3."""


def rows_for(settings: Iterable[Mapping[str, Any]]) -> dict[str, Entrant]:
    """`ROWS`, without the ceiling if any of the settings is beyond it."""
    beyond = any(
        setting.get("kind", "paper") != "paper"
        or setting.get("items", 0) > MAX_CEILING_ITEMS
        or any(setting.get(name) for name in ("ballot_size", "copiers", "separation"))
        for setting in settings
    )
    return {name: row for name, row in ROWS.items() if not (beyond and row is ceiling)}


def printed_cells(tables: Iterable[int] = FACTORS, *, one_ratio: bool = False) -> pd.DataFrame:
    """table, method, the setting that the cell implies, printed and printed_sd (in percent).

    With `one_ratio`, all of Table 4 is taken to have the base setting's ratio.
    """
    cells = printed("lac_tables_3_to_7").replace({"method": {"LAC": LAC}})
    cells = cells[cells["table"].isin(list(tables))]
    settings = {
        name: cells["value"].where(cells["factor"] == name, usual).astype(type(usual))
        for name, usual in BASE.items()
    }
    at_half = (cells["table"] == 4) & cells["method"].isin(TABLE_4_AT_HALF) & (not one_ratio)
    settings["ratio"] = settings["ratio"].mask(at_half, 0.5)
    values = cells[["mean", "sd"]].set_axis(["printed", "printed_sd"], axis=1)
    return cells[["table", "method"]].assign(**settings).join(values)


def summarise(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """method, the columns `by`, and the mean, sd and number of the seeds' accuracies in percent."""
    accuracy = (100 * runs["accuracy"]).groupby([runs[key] for key in ["method", *by]], sort=False)
    return accuracy.agg(ours="mean", sd="std", seeds="size").reset_index()


def settings_of(cells: pd.DataFrame) -> list[dict[str, Any]]:
    """The distinct settings of some printed cells."""
    return cells[list(BASE)].drop_duplicates().to_dict("records")


def rerun(
    cells: pd.DataFrame, rows: Mapping[str, Entrant] = PAPER_ROWS, seeds: int = SEEDS
) -> pd.DataFrame:
    """Run `rows` once at each distinct setting of the printed cells, and summarise."""
    return summarise(sweep(settings_of(cells), rows, seeds), list(BASE))


def beside(cells: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Join printed cells to ours, adding gap (ours less printed), error, near and within_noise.

    The error is the gap's standard error. A cell is near if it counts as `reproduced`.
    """
    both = cells.merge(summary)
    gap = both["ours"] - both["printed"]
    ours = (both["sd"] ** 2 / both["seeds"]).fillna(both["printed_sd"] ** 2)  # If one seed.
    error = np.sqrt(both["printed_sd"] ** 2 / PRINTED_TRIALS + ours)
    return both.assign(
        gap=gap, error=error, near=reproduced(gap, error), within_noise=within_noise(gap, error)
    )


def margins(runs: pd.DataFrame, factor: str, rivals: Iterable[str] = BASELINES) -> pd.DataFrame:
    """`factor`, seed, rival and lead: LAC's points over the rival with the best mean there."""
    accuracy = 100 * runs.pivot_table("accuracy", [factor, "seed"], "method")
    best = accuracy[list(rivals)].groupby(factor).mean().round(9).idxmax(axis=1)
    return pd.concat(
        accuracy.loc[[value]].assign(rival=rival, lead=lambda a, r=rival: a[LAC] - a[r])
        for value, rival in best.items()
    ).reset_index()[[factor, "seed", "rival", "lead"]]


def leads(runs: pd.DataFrame, factor: str, rivals: Iterable[str] = BASELINES) -> dict[Any, Lead]:
    """The mean of `margins` for each value of the factor, with its interval."""
    columns = margins(runs, factor, rivals).groupby(factor)["lead"]
    return {value: Lead.over_seeds(column) for value, column in columns}


def printed_leads(number: int, rivals: Iterable[str] = BASELINES) -> pd.Series:
    """LAC's printed lead over the best of the rivals, in each column of a table."""
    cells = printed_cells([number]).pivot(index=FACTORS[number], columns="method", values="printed")
    return cells[LAC] - cells[list(rivals)].max(axis=1)
