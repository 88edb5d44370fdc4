"""Ways to write a whole ranking in one cell."""

import ast
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts.numbers import number

Ranking = list[tuple[str, float]]
SEQUENCES = (list, tuple, np.ndarray)
SPACE = "space"
"""The separator that stands for any run of white space."""

_SIGN = re.compile(r"([>=])")
_SPACED_SIGN = re.compile(r"(?<!\S)([>=])(?!\S)")
_STRAY_SIGN = re.compile(r"(?<!\S)[<>=]+(?!\S)|^\w+<[\w<]+$")
ARROW = re.compile("[-–—=]+>|[→⟶⇒➔≻\N{FULLWIDTH GREATER-THAN SIGN}]")
_NUMBERING = re.compile(r"(?:^|[\s,;>|]+)(\d{1,4})[.):](?:\s+|(?=[^\W\d]))")
_NAME_AND_NUMBER = re.compile(r"(.+?)\s*(?:[:=]\s*(\d+(?:\.\d+)?)|\((\d+(?:\.\d+)?)\))")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+"""
_ARRAY = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s+)+(?:{_QUOTED})\s*\]")
"""A list without commas, as NumPy prints one."""
_JOINT = re.compile(r"\s*[,;|]\s*| and |^[({](?=.*[,;])|(?<=\w)[.)}]$")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {key!r} is twice in {listed([found])}. Keep one.")
    return found


DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_object)


def parser(cells: Sequence[str], separator: str | None = None) -> Callable[[str], Ranking]:
    """How to read a column with these distinct cells. It raises ValueError with the mend."""
    written = [cell for cell in cells if not _is_bracketed(cell)]
    if separator is None and is_numbered(written):
        return _numbered
    if separator is None and _have_numbers_after_names(written):
        return _ranks_after_names
    text = "\0".join(written)
    if separator is None and ARROW.search(text) and ">" not in ARROW.sub("", text):
        return lambda cell: ranking(cell if _is_bracketed(cell) else _with_signs(cell))
    separator = separator or _separator(written, text)
    return partial(ranking, separator=None if separator == ">" else separator)


def ranking(text: str, separator: str | None = None) -> Ranking:
    """Read `b > a = c`, a list in brackets, or items between separators, best first."""
    if _is_bracketed(text) and (value := _literal(text)) is not None:
        return nested_ranking(value)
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


def places(ordering: Any) -> list[tuple[Any, int]]:
    """(item, rank) for a best-first list, in which an inner list or set is a tie."""
    ranked: list[tuple[Any, int]] = []
    for entry in ordering:
        rank, tie = len(ranked) + 1, isinstance(entry, (*SEQUENCES, set, frozenset))
        ranked += [(item, rank) for item in (entry if tie else [entry])]
    return ranked


def nested_ranking(value: Any) -> Ranking:
    """Read a best-first list, in which an inner list is a tie, or a dict from item to rank."""
    if isinstance(value, dict):
        pairs = [(item, number(rank)) for item, rank in value.items()]
    else:
        pairs = list(places(value)) if isinstance(value, list | tuple) else [(None, np.inf)]
    if any(not isinstance(i, str | int | float) or i == "" or rank == np.inf for i, rank in pairs):
        raise ValueError('List the items best first, as in ["b", ["a", "c"]] for b > a = c')
    return [(str(item), rank) for item, rank in pairs]


def as_cell(value: Any) -> str:
    """A frame's value as a file would hold it."""
    return json.dumps(list(map(str, value))) if isinstance(value, SEQUENCES) else str(value)


def order_in(cell: str) -> dict[str, float]:
    """Item -> place, or nothing if the cell holds no list."""
    try:
        return dict(parser([cell])(cell))
    except ValueError:
        return {}


def is_numbered(cells: Sequence[str]) -> bool:
    """Whether the cells are like "1. milk, 2. tea", with numbers that are not part of the names."""
    if not cells or not all(map(_NUMBERING.match, cells)):
        return False
    rankings = list(map(_numbered, cells))
    ranks = [[rank for _, rank in entries] for entries in rankings]
    if max(map(len, ranks)) < 2 or any(min(row) > 1 for row in ranks):
        return False
    entries = {entry for entries in rankings for entry in entries}
    return all(row == sorted(row) for row in ranks) or len(entries) > len(dict(entries))


def _numbered(text: str) -> Ranking:
    if _is_bracketed(text):
        return ranking(text)
    parts = _NUMBERING.split(text.rstrip(",; "))[1:]
    return [(item.strip(), int(rank)) for rank, item in zip(parts[::2], parts[1::2], strict=True)]


def _names_and_numbers(text: str) -> Ranking:
    """The entries of "tea: 2, milk: 1" or "tea (2), milk (1)", or none if it is not written so."""
    found = [
        _NAME_AND_NUMBER.fullmatch(part.strip()) for part in re.split("[,;\n]", text.strip(",;"))
    ]
    entries = [(match[1], float(match[2] or match[3])) for match in found if match]
    return entries if len(dict(entries)) == len(found) else []


def _have_numbers_after_names(cells: Sequence[str]) -> bool:
    """A number is not part of its name if the name has another in some other cell."""
    if not cells or not all(map(_names_and_numbers, cells)):
        return False
    entries = {entry for cell in cells for entry in _names_and_numbers(cell)}
    return len(entries) > len(dict(entries)) and len(dict(entries)) > 1


def _ranks_after_names(text: str) -> Ranking:
    entries = ranking(text) if _is_bracketed(text) else _names_and_numbers(text)
    ranks = sorted(rank for _, rank in entries)
    if any(rank > place or rank < 1 or rank % 1 for place, rank in enumerate(ranks, 1)):
        raise ValueError("Give each item its rank, counting from 1, or list them best first")
    return entries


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


def _is_bracketed(text: str) -> bool:
    return text[:1] + text[-1:] in ("[]", "{}") or text[:2] + text[-1:] in ("(')", '(")')


def _literal(text: str) -> Any:
    """A list or dict as JSON has it, or as pandas writes one to a CSV file."""
    if _ARRAY.fullmatch(text):
        text = f"[{','.join(re.findall(_QUOTED, text))}]"
    for parse in (DECODER.decode, ast.literal_eval):
        try:
            return parse(text)
        except (json.JSONDecodeError, SyntaxError):
            continue
        except (ValueError, TypeError, MemoryError):
            break
    if _SPACED_SIGN.search(text):
        return None
    raise ValueError('Put each item in quotes, as in ["b", "a", "c"]')
