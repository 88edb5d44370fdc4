"""Running the proving ground, and the tables that it stores."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from lacpaper.aggregation import DEFAULT_METHOD, aggregate
from lacpaper.core.errors import InputError
from lacpaper.core.packaged import printed
from lacpaper.experiments.proving import contest, measures
from lacpaper.experiments.proving.cache import remembered
from lacpaper.experiments.proving.forecasts import Contender, forecast
from lacpaper.experiments.proving.rounds import Round
from lacpaper.experiments.proving.trials import TRIALS, Trial

ITEMS_APART = "lac+, items apart"
FIRST_DESIGN = "lac+, first design"
CJ_MEAN = "cj, mean"


class Results(NamedTuple):
    """What `prove` finds."""

    table: pd.DataFrame
    """A row for each trial, part, measure and method. `difference` is the method's value less the
    default's, and a margin is half the width of a 95 % interval."""
    reliability: pd.DataFrame
    """The default's stated chances and how often they came true, summed in ten bins."""
    refusals: list[str]


def prove(
    trials: str | Iterable[str] = "*",
    methods: contest.Methods | None = None,
    *,
    reserved: bool = False,
    rivals: bool = True,
    cache: bool = True,
    jobs: int = 1,
) -> Results:
    """Set the default method against its rivals on public and simulated crowds.

    Parameters
    ----------
    trials
        Names in `TRIALS`, patterns such as `"cj/*"`, or families such as "calibration".
    methods
        Further methods, each of which gets rows of its own. See `compare`.
    reserved
        Whether to score the part that is set aside, too. Leave it until a method is finished.
    rivals
        Whether to run each trial's own rivals.
    cache
        Whether to reuse, and keep, the forecasts of `RIVALS` in the user's cache.
    jobs
        Processes to run at once; -1 is one for each core.
    """
    more = {} if methods is None else contest.named(methods)
    names = chosen(trials)
    running = Parallel(jobs, batch_size=1, return_as="generator")(
        delayed(_play)(name, more, reserved=reserved, rivals=rivals, cache=cache) for name in names
    )
    played = list(tqdm(running, total=len(names), unit="trial", leave=False, disable=None))
    tables, bins, _ = zip(*played, strict=True)
    refusals = [refusal for results in played for refusal in results.refusals]
    if all(table.empty for table in tables):
        raise InputError(" ".join(refusals) or "These are set aside: pass reserved=True.")
    table = pd.concat([table for table in tables if len(table)], ignore_index=True)
    table = pd.concat([table, *_mean_of_studies(table)], ignore_index=True)
    return Results(table, pd.concat(bins, ignore_index=True), refusals)


def chosen(patterns: str | Iterable[str]) -> list[str]:
    names = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        found = [n for n, t in TRIALS.items() if fnmatchcase(n, pattern) or t.family == pattern]
        if not found:
            raise InputError(f"There is no trial {pattern!r}. Use one of: {'; '.join(TRIALS)}.")
        names += found
    return list(dict.fromkeys(names))


def items_apart(votes: pd.DataFrame) -> pd.DataFrame:
    """The default's answer when it is not told that items recur."""
    entries = votes.groupby(["problem", "item"])
    names = entries.size().index.get_level_values("item")
    rankings = aggregate(votes.assign(item=entries.ngroup())).rankings
    return rankings.assign(item=names.take(rankings["item"]))


def _play(
    name: str, more: dict[str, Contender], *, reserved: bool, rivals: bool, cache: bool
) -> Results:
    trial = TRIALS[name]
    played = [(round_, aside) for round_, aside in trial.rounds() if reserved or not aside]
    if not played:
        return Results(pd.DataFrame(), pd.DataFrame(), [])
    rounds, aside = zip(*played, strict=True)
    methods: dict[str, Contender] = {DEFAULT_METHOD: DEFAULT_METHOD}
    if rivals:
        methods |= {rival: rival for rival in trial.rivals}
        if name.startswith("recurring"):
            methods[ITEMS_APART] = items_apart
    records, refusals = {}, []
    for label, method in (methods | more).items():
        try:
            records[label] = contest.play(method, rounds, remembered if cache else forecast)
        except InputError as error:
            refusals.append(f"{name}: {label} was not run. {error}")
    if DEFAULT_METHOD not in records:
        return Results(pd.DataFrame(), pd.DataFrame(), refusals)

    scores = {label: _marked(trial, record, aside) for label, record in records.items()}
    if rivals and trial.family == "five crowds":
        scores[FIRST_DESIGN] = _first_design(name, scores[DEFAULT_METHOD])
    table = pd.concat(
        contest.summary(part).assign(trial=name, family=trial.family, part=label)
        for label, part in _parts(scores, reserved).items()
    )
    table["seconds"] = table["method"].map({label: r.seconds for label, r in records.items()})
    table["unsettled"] = table["method"].map({label: r.unsettled for label, r in records.items()})
    table = table.set_index(["trial", "family", "part"]).reset_index()
    if trial.reserved_units and not reserved:  # The bins would pool what is set aside.
        return Results(table, pd.DataFrame(), refusals)
    return Results(table, _reliability(name, rounds, records[DEFAULT_METHOD]), refusals)


def _marked(trial: Trial, record: contest.Record, aside: tuple[bool, ...]) -> pd.DataFrame:
    """The scores of all rounds, with a column that says which are set aside."""
    scores = pd.concat(
        [rows.assign(aside=flag) for rows, flag in zip(record.scores, aside, strict=True)]
    )
    if trial.reserved_units:
        scores["aside"] = trial.reserved_units(scores["unit"])
    return scores


def _parts(scores: dict[str, pd.DataFrame], reserved: bool) -> dict[str, dict[str, pd.DataFrame]]:
    if not reserved:
        return {"open": {label: rows[~rows["aside"]] for label, rows in scores.items()}}
    aside = {label: rows[rows["aside"]] for label, rows in scores.items()}
    return {"whole": scores} | ({"reserved": aside} if len(aside[DEFAULT_METHOD]) else {})


def _first_design(name: str, ours: pd.DataFrame) -> pd.DataFrame:
    """The stored scores of version 0.1.0 on the same crowds."""
    earlier = printed("proving_ground_first_design").query("trial == @name")
    return ours.drop(columns="total").merge(earlier.drop(columns="trial"), on=["measure", "unit"])


def _reliability(name: str, rounds: Iterable[Round], record: contest.Record) -> pd.DataFrame:
    pairs = zip(rounds, record.forecasts, strict=True)
    bins = [measures.reliability(round_, forecasts[0]) for round_, forecasts in pairs]
    if not (bins := [part.assign(trial=name) for part in bins if len(part)]):
        return pd.DataFrame()
    return pd.concat(bins).groupby(["trial", "of", "bin"], as_index=False).sum()


def _mean_of_studies(table: pd.DataFrame) -> Iterable[pd.DataFrame]:
    """Rows in which each study of comparative judgement counts once, and is resampled."""
    studies = table[table["trial"].str.startswith("cj/")]
    for (family, part), rows in studies.groupby(["family", "part"]):
        n_studies = rows["trial"].nunique()
        if n_studies < 2:
            continue
        units = rows.assign(unit=rows["trial"], total=rows["value"], weight=1.0, copies=1.0)
        by_method = units.assign(resampled="studies").groupby("method", sort=False)
        everywhere = {label: own for label, own in by_method if own["trial"].nunique() == n_studies}
        yield contest.summary(everywhere).assign(trial=CJ_MEAN, family=family, part=part)
