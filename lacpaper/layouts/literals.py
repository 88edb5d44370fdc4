"""Rankings as lists and dicts, and the text in which JSON, Python and NumPy write those."""

import ast
import json
import re
from collections import Counter
from typing import Any

import numpy as np

from lacpaper.core.errors import InputError
from lacpaper.core.wording import listed
from lacpaper.layouts.numbers import number

Ranking = list[tuple[str, float]]
SEQUENCES = (list, tuple, np.ndarray)

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+"""
_ARRAY = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s+)+(?:{_QUOTED})\s*\]")
"""A list without commas, as NumPy prints one."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {key!r} is twice in {listed([found])}. Keep one.")
    return found


DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_object)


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


def is_bracketed(text: str) -> bool:
    return text[:1] + text[-1:] in ("[]", "{}") or text[:2] + text[-1:] in ("(')", '(")')


def literal(text: str) -> Any:
    """A list or dict as JSON has it, or as pandas writes one to a CSV file, or None."""
    if _ARRAY.fullmatch(text):
        text = f"[{','.join(re.findall(_QUOTED, text))}]"
    for parse in (DECODER.decode, ast.literal_eval):
        try:
            return parse(text)
        except (json.JSONDecodeError, SyntaxError):
            continue
        except (ValueError, TypeError, MemoryError):
            break
    return None
