"""Ways to write a whole ranking in one cell."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import numbering
from lacpaper.layouts.literals import Ranking, is_bracketed, literal, nested_ranking

SPACE = "space"
"""The separator that stands for any run of white space."""

_SIGN = re.compile(r"([>=])")
_SPACED_SIGN = re.compile(r"(?<!\S)([>=])(?!\S)")
_STRAY_SIGN = re.compile(r"(?<!\S)[<>=]+(?!\S)|^\w+<[\w<]+$")
ARROW = re.compile("[-–—=]+>|[→⟶⇒➔≻\N{FULLWIDTH GREATER-THAN SIGN}]")
_JOINT = re.compile(r"\s*[,;|]\s*| and |^[({](?=.*[,;])|(?<=\w)[.)}]$")


def parser(cells: Sequence[str], separator: str | None = None) -> Callable[[str], Ranking]:
    """How to read a column with these distinct cells. It raises ValueError with the mend."""
    written = [cell for cell in cells if not is_bracketed(cell)]
    if separator is None and (numbered := numbering.parser(written)):
        return lambda cell: numbered(cell) or _unnumbered([cell])(cell)
    return _unnumbered(written, separator)


def _unnumbered(cells: Sequence[str], separator: str | None = None) -> Callable[[str], Ranking]:
    text = "\0".join(cells)
    if separator is None and ARROW.search(text) and ">" not in ARROW.sub("", text):
        return lambda cell: ranking(cell if is_bracketed(cell) else _with_signs(cell))
    separator = separator or _separator(cells, text)
    return partial(ranking, separator=None if separator == ">" else separator)


def ranking(text: str, separator: str | None = None) -> Ranking:
    """Read `b > a = c`, a list in brackets, or items between separators, best first."""
    if is_bracketed(text):
        if (value := literal(text)) is not None:
            return nested_ranking(value)
        if not _SPACED_SIGN.search(text):
            raise ValueError('Put each item in quotes, as in ["b", "a", "c"]')
    if separator:
        items = split(text, separator)
        signs, stray = [">"] * (len(items) - 1), False
    else:
        parts = _SIGN.split(text)
        names = [part.strip() for part in parts[::2]]
        if (not all(names) or len(set(names)) < len(names)) and _SPACED_SIGN.search(text):
            parts = _SPACED_SIGN.split(text)  # Some item has > or = in its name.
        items, signs = [item.strip() for item in parts[::2]], parts[1::2]
        stray = any(map(_STRAY_SIGN.search, items))
    if not all(items) or stray:
        raise ValueError('Write it best first, as b > a = c or as ["b", ["a", "c"]]')
    ranks = [1]
    for count, sign in enumerate(signs, 2):
        ranks.append(count if sign == ">" else ranks[-1])
    return list(zip(items, ranks, strict=True))


def split(text: str, separator: str) -> list[str]:
    if separator == SPACE:
        return text.split()
    return [item.strip() for item in text.strip().removesuffix(separator).split(separator)]


def order_in(cell: str) -> dict[str, float]:
    """Item -> place, or nothing if the cell holds no list."""
    try:
        return dict(parser([cell])(cell))
    except ValueError:
        return {}


def joined_items(items: pd.Categorical, joint: re.Pattern[str] = _JOINT) -> int | None:
    """The first of the `items` that is only other items and signs, as "b, c" or "c." may be."""
    names = list(map(str, items.categories))
    known = set(names)
    for k, name in enumerate(names):
        pieces = [piece for piece in joint.split(name) if piece]
        if pieces not in ([], [name]) and known.issuperset(pieces) and (items.codes == k).any():
            return int((items.codes == k).argmax())
    return None


def _with_signs(text: str) -> str:
    return re.sub(r" [~\N{TILDE OPERATOR}] ", " = ", ARROW.sub(" > ", text))


def _separator(cells: Sequence[str], text: str) -> str | None:
    """The sign between the items. Where there are several, the others are in the items' names."""
    signs = [sign for sign in ">;,|\n" if sign in text]
    if len(signs) < 2:
        return signs[0] if signs else None
    if all(cell.endswith(";") for cell in cells):  # As Microsoft Forms writes them.
        return ";"

    def novelty(sign: str) -> float:
        """Cut in the right places, the cells give the same few names again and again."""
        items = [item for cell in cells[:1_000] for item in split(cell, sign)]
        return len(set(items)) / len(items)

    best = min(signs, key=novelty)
    doubt = signs[:2] == [">", ";"] and text.count(";") >= text.count(">")
    if doubt and best == ">" and novelty(">") == novelty(";"):
        raise InputError(
            f"In {listed(cells[:1])}, the items could be separated by ';' or by '>'. Use ",
            Use(separator=";"),
            " or ",
            Use(separator=">"),
            ".",
        )
    return best
