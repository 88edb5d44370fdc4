"""Which side of a comparison won, as people write it."""

import re

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.core.columns import plain
from lacpaper.core.errors import Use
from lacpaper.layouts import sides
from lacpaper.layouts.numbers import is_among, sample
from lacpaper.layouts.table import Table, fault
from lacpaper.numerics.arrays import Bools, Ints

LEFT, RIGHT, TIE, EMPTY, UNKNOWN = range(5)
RANKS = np.array([[1, 2], [2, 1], [1, 1]], np.int8)
"""The ranks of the left and the right item, for each of the first three outcomes."""

HEADINGS = (
    *("winner", "label", "choice", "chosen", "preferred", "preference"),
    *("verdict", "outcome", "result", "selected", "selection"),
)
_TIES = ("tie", "tied", "draw", "equal", "same", "both", "neither", "bothbad", "=")
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
_PRAISE = re.compile("(is)?(much|slightly|significantly)?(better|preferred|wins?|won)$")


def outcomes(table: Table, column: pd.Series, pair: tuple[Ints, Ints], items: pd.Index) -> Ints:
    """The winner is a side, an item's name, or a word for a tie."""
    codes, values = factorized(column)
    outcome = np.append(_meanings(table, values), EMPTY).astype(np.int8)[codes]
    named = items.get_indexer(values)
    if (named >= 0).any() and not table.options.sides:
        winner = np.append(named, -1)[codes]
        by_name = np.where(np.isin(outcome, (TIE, EMPTY)), outcome, UNKNOWN)
        by_name[(winner == pair[1]) & (winner >= 0)] = RIGHT
        by_name[(winner == pair[0]) & (winner >= 0)] = LEFT
        mixed = np.where(winner >= 0, by_name, outcome)
        outcome = min(by_name, outcome, mixed, key=lambda found: (found == UNKNOWN).sum())
    if not (unknown := outcome == UNKNOWN).any():
        return outcome
    if is_among(values, ["0", "1"]).all():
        mend = ". If 1 means that the left won, use ", Use(sides="1,0"), "; if the right did, "
        raise fault(column, unknown.argmax(), *mend, Use(sides="0,1"), ".")
    raise fault(
        column,
        unknown.argmax(),
        ". Write 'left', 'right', 'tie' or the name of the better item, or give your own words "
        "for the first three with ",
        Use(sides="LEFT,RIGHT,TIE"),
        ". Put | between words that mean the same.",
    )


def is_flag(column: pd.Series) -> bool:
    return bool(is_among(sample(column), _YES + _NO).all())


def is_true(column: pd.Series) -> Bools:
    """A column of yes and no."""
    codes, values = factorized(column)
    yes, no = is_among(values, _YES), is_among(values, _NO)
    if not (yes | no).all():
        raise fault(column, (codes == (yes | no).argmin()).argmax(), ". Write 1 or 0.")
    return np.append(yes, False)[codes]


def _meanings(table: Table, values: pd.Index) -> Ints:
    """The side that each value names."""
    words = dict.fromkeys(_TIES, TIE)
    if not table.options.sides:
        own = plain(table.parts["left"].name), plain(table.parts["right"].name)
        for one, other in (*sides.SHOWN, own):
            words |= {one: LEFT, other: RIGHT} if not one.isdigit() else {}

    def meaning(value: object) -> int:
        # A tie may give its reason, as in "tie (inconsistent)".
        if plain(str(value).partition("(")[0]) in ("tie", "draw"):
            return TIE
        return words.get(plain(value), words.get(_PRAISE.sub("", plain(value)), UNKNOWN))

    meanings = np.array(list(map(meaning, values)), int)
    # 1 is the first side beside a 2, but beside a 0 it could be either.
    counted = is_among(values, ["2"]).any() and not is_among(values, ["0"]).any()
    for k, said in enumerate(table.options.sides or ["1", "2"] * int(counted)):
        meanings[is_among(values, said.split("|"))] = min(k, TIE)
    return meanings
