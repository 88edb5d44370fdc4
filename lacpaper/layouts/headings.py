"""What the headings of a ranking's columns say: a question, an item, a place or a number."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import product, takewhile
from string import ascii_lowercase

import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError
from lacpaper.core.wording import listed
from lacpaper.layouts import sides
from lacpaper.layouts.numbers import ordinal

_NUMBERED = re.compile(r"(\D*|.*\D)(\d{1,6})")
_PLACE_WORDS = re.compile("|place|rank|position|pos|.*choice|.*preference|pick|top|item")
_ORDINAL_CHOICE = re.compile(r"\w+ (?:choice|preference|place)\b", re.IGNORECASE)
# Forms head the columns of a grid "Question [Item]".
_GRID = re.compile(r"(.*?)\s*\[((?:[^][]|\[[^][]*\])+)\]", re.DOTALL)
_RANK_OF = re.compile(r"()rank(?:ing)?(?: of |[ _:.-]+)([^\d\s].*)", re.IGNORECASE)
_SCORED = re.compile(r"^(?!.*rank).*(?<![a-z])(scores?|points|ratings?|stars)(?![a-z])")
_HIGH_IS_BEST = re.compile(r"([2-9]|10) ?(=|is|being) ?(the )?(best|most)")

Named = list[tuple[Hashable, pd.Series]]
"""Columns, each with the item or place that it stands for."""


def grids(columns: Iterable[pd.Series]) -> dict[str, Named]:
    """A form's questions, each with its columns."""
    found: dict[str, Named] = {}
    for column in columns:
        heading = str(column.name)
        if (match := _GRID.fullmatch(heading) or _RANK_OF.fullmatch(heading)) and match[2].strip():
            found.setdefault(match[1], []).append((match[2].strip(), column))
    return {question: grid for question, grid in found.items() if len(grid) > 1}


def place(heading: Hashable) -> int | None:
    """The place that a heading such as "2nd", "Your 2nd choice" or "choice 2" may stand for."""
    key = plain(heading)
    match, within = _NUMBERED.fullmatch(key), _ORDINAL_CHOICE.search(str(heading))
    said = ordinal(key) or (within and ordinal(within[0]))
    return said or (int(match[2]) if match and _PLACE_WORDS.fullmatch(match[1]) else None)


def says_place(heading: Hashable) -> bool:
    """Whether a heading can be nothing but a place."""
    return bool(ordinal(plain(heading))) or "place" in plain(heading)


def series(columns: Iterable[pd.Series]) -> dict[str, list[pd.Series]]:
    """Columns that are numbered from 0 or 1, such as item1 and item2, in order, by their stem."""
    found: dict[str, dict[int, pd.Series]] = {}
    for column in columns:
        if match := _NUMBERED.fullmatch(plain(column.name)):
            found.setdefault(match[1], {})[int(match[2])] = column
    return {
        stem: [numbered[k] for k in sorted(numbered)]
        for stem, numbered in found.items()
        if min(numbered) < 2 and min(numbered) + 1 in numbered
    }


def lettered(columns: Iterable[pd.Series]) -> dict[str, list[pd.Series]]:
    """Columns such as model_a, model_b and model_c, or home_team and away_team, by their stem."""
    keyed = {plain(column.name): column for column in columns}
    found: dict[str, list[pd.Series]] = {}
    for key, marks in product(keyed, (ascii_lowercase, *sides.SHOWN)):
        ending, start = key.removesuffix(marks[0]), key.removeprefix(marks[0])
        for stem, form in ((ending, "{0}{1}"), (start, "{1}{0}")):
            keys = takewhile(keyed.__contains__, (form.format(stem, mark) for mark in marks))
            if stem not in ("", key) and len(run := [keyed[name] for name in keys]) > 1:
                found.setdefault(stem, run)
    return found


def are_numbered(names: Iterable[Hashable]) -> bool:
    numbered = {(m[1], int(m[2])) for name in names if (m := _NUMBERED.fullmatch(plain(name)))}
    return any(number < 2 and (stem, number + 1) in numbered for stem, number in numbered)


def say_scores(names: Iterable[Hashable]) -> bool:
    """Whether every heading speaks of points, as in "Tea score" or "Drinks (5 = best) [tea]"."""
    texts = (str(name).casefold() for name in names)
    return all(_SCORED.search(text) or _HIGH_IS_BEST.search(text) for text in texts)


def lost_ranking(first_row: Sequence[Hashable]) -> InputError:
    return InputError(
        f"The header, {listed(first_row)}, looks like a ranking, which would be lost. Add a header "
        "above it: 'ranking' over whole rankings, or a name for each place or item."
    )
