"""A column for each item, which holds a word such as "Best", "Middle" or "Worst"."""

import re

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import headings, ids, picks
from lacpaper.layouts.context import as_option
from lacpaper.layouts.headings import Named
from lacpaper.layouts.numbers import NO_RANK, has_numbers, is_text, ordinal, sample
from lacpaper.layouts.rows import Marks
from lacpaper.layouts.table import Table, fault
from lacpaper.numerics.arrays import Floats

MIDDLE = 1_000
"""Places count up from 1 at the top, and down from twice this at the bottom."""
MOST_WORDS = 12
_LIKED = r"(?: (?:choice|place|preferred|important|liked|favou?rite))?"
_BEST = re.compile(rf"(?:(\w+)[ -])?(?:best|most|top|highest|favou?rite){_LIKED}")
_WORST = re.compile(rf"(?:(\w+)(?:[ -]to)?[ -])?(?:worst|least|bottom|lowest|last){_LIKED}")
_BETWEEN = re.compile(rf"(?:middle|(?:in[ -])?between){_LIKED}")


def select(table: Table, named: Named) -> Named:
    """The columns that are mostly words for places. Ordinals alone are read as numbers."""
    if table.options.layout in ("orderings", "scores"):
        return []
    found, worded = [], bool(table.options.buckets)
    for name, column in named:
        words = _words(column) if is_text(column) or table.options.buckets else []
        known = [word for word in words if np.isfinite(_place(table, word))]
        if known and 2 * len(known) >= len(words):
            found.append((name, column))
            worded |= not all(map(ordinal, known))
    if not worded or len(found) < 2:
        return []
    # The columns of a form's grid are all of a kind, even one that nobody marked.
    return named if table.chosen or headings.grids(column for _, column in named) else found


def marks(table: Table, named: Named) -> Marks:
    cells = np.column_stack([_places(table, column) for _, column in named])
    empty = np.isnan(cells)
    if not table.options.buckets and np.isin(cells[~empty], (1, 2 * MIDDLE)).all():
        # Only the two ends were asked for. An item never marked in a problem may not be in it.
        problem = table.codes("problem")
        offered = pd.DataFrame(~empty).groupby(problem).transform("any").to_numpy()
        offered = offered | (problem.min() == problem.max())
        cells[empty & offered & ~empty.all(axis=1, keepdims=True)] = MIDDLE
        if empty.any():
            table.context.notes.append("items with no mark were put between the best and the worst")
    table.context.shape = "a column of words for each item"
    row, column = np.nonzero(~np.isnan(cells))
    table.context.left_out["empty ranks, taken as unranked"] += cells.size - len(row)
    ranks = pd.DataFrame(cells).rank(axis=1, method="min").to_numpy()[row, column]
    return Marks(row, ids.picked(column, [name for name, _ in named]), ranks)


def unknown_words(table: Table) -> InputError | None:
    """What to ask, if several columns share a few words whose order is not known."""
    grids = headings.grids(table.candidates).values()
    columns = [column for _, column in next(iter(grids))] if grids else table.candidates
    said = [(c, set(_words(c))) for c in columns if is_text(c) and not has_numbers(c)]
    said = [(column, words) for column, words in said if len(words) <= MOST_WORDS]
    alike = [(c, words) for c, words in said if any(o is not c and words & w for o, w in said)]
    # A column that repeats another in its row is more likely a verdict on the two.
    if not alike or (not grids and picks.repeats_a_cell(said[-1][0], [c for c, _ in said[:-1]])):
        return None
    # An item that everybody put first shares its word with no other.
    alike = [(c, words) for c, words in said if len(words) == 1 or any(c is o for o, _ in alike)]
    words = sorted(set().union(*(words for _, words in alike)))
    return InputError(
        f"The columns {listed(column.name for column, _ in alike)} hold the words {listed(words)}. "
        "If a column is an item, list all the words, best first, with ",
        Use(buckets="BEST,NEXT,WORST"),
        ". If the columns are places, best first, and the words are items, use ",
        Use(layout="orderings", columns=as_option(column.name for column, _ in alike)),
        ".",
    )


def _words(column: pd.Series) -> list[str]:
    return [cell for cell in sample(column) if cell.strip().casefold() not in NO_RANK]


def _places(table: Table, column: pd.Series) -> Floats:
    codes, words = factorized(column)
    places = np.array([*(_place(table, str(word)) for word in words), np.nan])[codes]
    if np.isinf(places).any():
        advice = ". List all the words, best first, with ", Use(buckets="BEST,NEXT,WORST"), "."
        raise fault(column, np.isinf(places).argmax(), *advice)
    return places


def _tidy(word: str) -> str:
    return " ".join(word.casefold().split())


def _place(table: Table, word: str) -> float:
    """Lower is better. NaN if the word is no mark, and infinity if it is not known."""
    word, buckets = _tidy(word), list(map(_tidy, table.options.buckets))
    if word in buckets:
        return 1 + buckets.index(word)
    if word in NO_RANK or word in map(_tidy, table.options.unranked):
        return np.nan
    if buckets:
        return np.inf
    if _BETWEEN.fullmatch(word):
        return MIDDLE
    if match := _WORST.fullmatch(word) or _BEST.fullmatch(word):
        steps = (ordinal(match[1]) or np.inf) if match[1] else 1
        return steps if match.re is _BEST or np.isinf(steps) else 2 * MIDDLE + 1 - steps
    return ordinal(word) or np.inf
