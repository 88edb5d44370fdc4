"""Pairs of headings that speak of the two sides of a comparison, such as model_a and model_b."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from lacpaper.core.columns import plain

SHOWN = (("left", "right"), ("a", "b"), ("1", "2"), ("first", "second"), ("home", "away"))
"""The marks of two sides, of which the first was shown first."""
DECIDED = (
    ("winner", "loser"),
    ("chosen", "rejected"),
    ("chosen", "notchosen"),
    ("better", "worse"),
)
"""The marks of two sides, of which the first won."""

WORDS = ("response", "answer", "output", "completion", "text", "summary", "conversation")
"""What is compared, where the cells hold the very words."""
THINGS = ("", "model", "item", "system", "candidate", "option", "player", "team", *WORDS)
"""What is compared. Where a table has several of these, the first is the item."""

SLIPS = 0.05
"""The share of the rows in which an item may meet itself by mistake."""

_THIRD = {"a": "c", "1": "3", "first": "third"}


class Pair(NamedTuple):
    """Two headings, by their positions."""

    one: int
    other: int


def pairs(headings: Iterable[Hashable], marks: Iterable[tuple[str, str]]) -> dict[str, Pair]:
    """What is said of both sides, such as "model" or "length", and under which headings."""
    keys = {plain(heading): k for k, heading in enumerate(headings)}
    found: dict[str, Pair] = {}
    for one, other in marks:
        for key in keys:
            for stem, form in (
                (key.removesuffix(one), "{0}{1}"),
                (key.removeprefix(one), "{1}{0}"),
            ):
                twin, third = (form.format(stem, mark) for mark in (other, _THIRD.get(one, "?")))
                if stem != key and twin in keys and third not in keys:
                    found.setdefault(stem, Pair(keys[key], keys[twin]))
    return found
