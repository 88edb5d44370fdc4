"""Columns that were not understood, but could change the answer. The user is asked about each."""

import re

import numpy as np
import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError, Use
from lacpaper.layouts.context import as_names, as_option
from lacpaper.layouts.numbers import has_numbers
from lacpaper.layouts.table import Table
from lacpaper.numerics.arrays import Ints

_TASK = re.compile(
    "(set|list|topic|scene|scenario|contest|race|criterion|criteria|aspect|dimension|instance"
    "|example|document|category|hit|q)(id|no|number|name)?"
)
_COUNT = re.compile("((ballot|vote|voter)s?)?count|(survey|sample|sampling)?weight|freq(uency)?")
_VOTERS = re.compile("n|((n|no|num|number)(of)?)?(votes|voters|ballots)|multiplicity")
"""These count ballots only where a row is nobody's own."""
_PERHAPS = re.compile(".*weight|wt|wgt")
_TALLY = re.compile(
    "((n|no|num|number)(of)?)?(respondents|responses|people|students|participants|times|copies)"
    "|total|tally|number|num|share|pct|percent(age)?|proportion|%"
)
"""Where a row is nobody's own, these may count it."""


def is_count(column: pd.Series) -> bool:
    """Whether a heading can mean nothing else."""
    return bool(_COUNT.fullmatch(plain(column.name)))


def count_columns(table: Table) -> list[pd.Series]:
    """The other columns that may say how many times a ballot counts."""
    found = []
    patterns = [_COUNT, _VOTERS, _PERHAPS, *[_TALLY] * ("annotator" not in table.parts)]
    for column in table.others:
        key = plain(column.name)
        headed = any(pattern.fullmatch(key) for pattern in patterns)
        if key == "count" or (headed and "[" not in str(column.name) and has_numbers(column)):
            found.append(column)
    return found


def count_column(table: Table, found: list[pd.Series]) -> pd.Series | None:
    """The column of counts: the one named, or the one of those `found`, if it is beyond doubt."""
    if "count" in table.parts or not found:
        return table.parts.get("count")
    voters = _VOTERS.fullmatch(plain(found[0].name)) and "annotator" not in table.parts
    if len(found) > 1 or not (voters or is_count(found[0])):
        raise InputError(
            f"The column {found[0].name!r} may say how many times each ballot counts. If so, use ",
            Use(count=str(found[0].name)),
            *or_ignore(table, found[0]),
        )
    table.use(found[0])
    return found[0]


def or_ignore(table: Table, column: pd.Series) -> tuple[str | Use, ...]:
    """The end of a question about a column."""
    ignored = as_option([*table.options.ignore, column.name])
    return ". If it does not matter, use ", Use(ignore=ignored), "."


def ask_about(table: Table, column: pd.Series, why: str, *, ballots: bool = False) -> InputError:
    """Ask whether a column tells problems apart, or else one person's `ballots` on a problem."""
    known = [table.parts["problem"].name] if "problem" in table.parts else []
    if (named := table.options.named.get("problem")) and plain(named) != plain(known[0]):
        known = list(as_names(named))
    name = str(column.name)
    end = ". If they are further ballots on the same problem, use ", Use(ballot=name), "."
    return InputError(
        f"{why} If it tells problems apart, use ",
        Use(problem=as_option([*known, name]) if known else name),
        *(end if ballots else or_ignore(table, column)),
    )


def groupings(table: Table) -> list[tuple[pd.Series, Ints]]:
    """The other columns that divide some problem's rows, each with a number for its values."""
    found, problem = [], table.codes("problem")
    for column in table.others:
        fractions = column.dtype.kind == "f" and bool((column % 1 > 0).any())
        if column.name == "" or fractions:
            continue
        try:
            codes = pd.factorize(column, use_na_sentinel=False)[0]
        except TypeError:  # Lists and dicts are no ids.
            continue
        if not determines(problem, codes):
            found.append((column, codes))
    return found


def refuse_task_column(table: Table, column: pd.Series, codes: Ints) -> None:
    """Refuse to pool the groups of rows that a heading such as "set" or "criterion" divides."""
    if _TASK.fullmatch(plain(column.name)) and codes.max() + 1 < len(codes):
        raise ask_about(table, column, f"The column {column.name!r} divides the rows into groups.")


def determines(first: Ints, second: Ints) -> bool:
    """Whether rows that agree on the `first` codes agree on the `second`."""
    value = np.zeros(first.max(initial=0) + 1, second.dtype)
    value[first] = second
    return bool((value[first] == second).all())


def combined(first: Ints, second: Ints) -> Ints:
    """A number, from 0, for each distinct pair of codes."""
    return pd.factorize(first * (int(second.max(initial=0)) + 1) + second)[0]
