"""Settings x seeds x methods, to one tidy frame."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, product
from typing import Any, TypeAlias

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from lacpaper.aggregation import run
from lacpaper.core.ballots import Ballots
from lacpaper.core.errors import InputError
from lacpaper.crowds import Crowd, simulate
from lacpaper.encoding import encode
from lacpaper.experiments.marking import Marker
from lacpaper.methods import check_options
from lacpaper.results.result import Result

Answer: TypeAlias = Result | pd.DataFrame
Entrant = str | tuple[str, Mapping[str, Any]] | Callable[[Crowd, Ballots], Answer]
"""A name in `METHODS`, a name with its options, or a function of a crowd and its encoded frame."""
Measures = Callable[[Any, Crowd], Mapping[str, Any]]


def sweep(
    settings: Iterable[Mapping[str, Any]],
    methods: Iterable[str] | Mapping[str, Entrant],
    seeds: int | Iterable[int] = 20,
    *,
    measures: Measures | None = None,
    crowds: Callable[..., Any] = simulate,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Run every method on the same crowd for each setting and seed.

    Each crowd is one joblib task. Inside `joblib.parallel_config(backend="dask")` the same call
    runs on a Dask cluster and returns the same frame.

    Parameters
    ----------
    settings
        Keyword arguments of `crowds`, one mapping for each setting.
    methods
        Names in `METHODS`, or a mapping from a label to a name, to `(name, options)`, or to a
        function `(crowd, encoded frame)` that returns a `Result` or a frame of rankings.
    seeds
        The seeds, or how many to take from 0.
    measures
        A function `(answer, crowd)` that returns more columns.
    crowds
        What draws a crowd, with a `frame` and a `truth`, from a setting and `seed=`.
    n_jobs
        Processes, as in joblib: -1 is one for each core.
    progress
        Whether to show a bar. By default there is one on a terminal.

    Returns
    -------
    DataFrame
        A row for each setting, seed and method: the setting's keys, seed, method, and the
        accuracy, exact and tau of `metrics.score`, then any `measures`.
    """
    if isinstance(settings, Mapping) or isinstance(methods, str):
        raise InputError(
            "Give settings and methods as lists, as in sweep([{'items': 4}], ['lac'])."
        )
    labels = list(methods)
    if not all(isinstance(label, str) for label in labels):
        raise InputError(
            "Give each function, or name with options, a label in text, as in {'Ceiling': ceiling}."
        )
    entrants = dict(methods) if isinstance(methods, Mapping) else {name: name for name in labels}
    settings, seeds = list(settings), list(seeds if isinstance(seeds, Iterable) else range(seeds))
    if not (settings and entrants and seeds):
        raise InputError("A sweep needs at least one setting, one method and one seed.")
    for entrant in entrants.values():
        if not callable(entrant):
            check_options(*_named(entrant))
    for setting in settings:
        if "seed" in setting:
            raise InputError(f"The setting {setting} has a seed. Give it in `seeds` instead.")
        try:
            inspect.signature(crowds).bind(**setting, seed=0)
        except TypeError as error:
            raise InputError(f"Cannot use the setting {setting}: {error}.") from error

    trials = Parallel(n_jobs, return_as="generator")(
        delayed(_trial)(crowds, setting, seed, entrants, measures)
        for setting, seed in product(settings, seeds)
    )
    shown = sys.stderr.isatty() if progress is None else progress
    bar = tqdm(trials, total=len(settings) * len(seeds), unit="crowd", disable=not shown)
    return pd.DataFrame(chain.from_iterable(bar))


def answer(entrant: Entrant, crowd: Any, data: Ballots) -> Answer:
    """Run one entrant on a crowd, simulated or real, whose frame is encoded as `data`."""
    if callable(entrant):
        return entrant(crowd, data)
    name, options = _named(entrant)
    return run(data, name, **options)


def rankings_of(found: Answer) -> pd.DataFrame:
    """An entrant's answer as problem, item and rank."""
    return found.rankings if isinstance(found, Result) else found


def _trial(
    crowds: Callable[..., Any],
    setting: Mapping[str, Any],
    seed: int,
    entrants: Mapping[str, Entrant],
    measures: Measures | None,
) -> list[dict[str, Any]]:
    crowd = crowds(**setting, seed=seed)
    data = encode(crowd.frame, seed=seed)
    marker, rows = Marker(crowd.truth, data), []
    for label, entrant in entrants.items():
        found = answer(entrant, crowd, data)
        scores = marker.score(found)
        more = measures(found, crowd) if measures else {}
        rows.append({**setting, "seed": seed, "method": label, **scores, **more})
    return rows


def _named(entrant: str | tuple[str, Mapping[str, Any]]) -> tuple[str, Mapping[str, Any]]:
    return (entrant, {}) if isinstance(entrant, str) else entrant
