"""Cells that give each item its rank: "1. milk, 2. tea" or "tea: 2, milk: 1".

A number may also be part of a name, as in "Rocky (2)", so a column is judged as a whole.
"""

import re
from collections.abc import Callable, Sequence

from lacpaper.layouts.literals import Ranking

_BEFORE = re.compile(r"(?:^|[\s,;>|]+)(\d{1,4})[.):](?:\s+|(?=[^\W\d]))")
_AFTER = re.compile(r"(.+?)(?:\s*=\s*|\s*:\s+|(?<=[^\W\d]):|\s*\((?=.*\)$))(\d+(?:\.\d+)?)\)?")
_SAMPLE = 1_000


def parser(cells: Sequence[str]) -> Callable[[str], Ranking] | None:
    """How to read these distinct cells, if most are numbered. It gives [] for one that is not."""
    if are_numbered(cells):
        return _numbers_before
    rankings = _most(cells, _numbers_after)
    signed = not any("(" in cell for cell in cells[:_SAMPLE])
    if _names_move(rankings) or (rankings and signed and all(map(_counts_up, rankings))):
        return _ranks_after
    return None


def are_numbered(cells: Sequence[str]) -> bool:
    """Whether the cells are like "1. milk, 2. tea"."""
    rankings = _most(cells, _numbers_before)
    ranks = [[rank for _, rank in entries] for entries in rankings]
    if not ranks or any(min(row) > 1 for row in ranks):
        return False
    return all(row == sorted(row) for row in ranks) or _names_move(rankings)


def _most(cells: Sequence[str], parse: Callable[[str], Ranking]) -> list[Ranking]:
    """The rankings, if most of the cells can be read so, and some have several items."""
    found = [entries for entries in map(parse, cells[:_SAMPLE]) if entries]
    return found if 2 * len(found) > len(cells[:_SAMPLE]) and max(map(len, found)) > 1 else []


def _names_move(rankings: list[Ranking]) -> bool:
    entries = {entry for ranking in rankings for entry in ranking}
    return len(entries) > len(dict(entries))


def _counts_up(entries: Ranking) -> bool:
    ranks = sorted(rank for _, rank in entries)
    return all(1 <= rank <= place and rank % 1 == 0 for place, rank in enumerate(ranks, 1))


def _numbers_before(text: str) -> Ranking:
    if not _BEFORE.match(text):
        return []
    parts = _BEFORE.split(text.rstrip(",; "))[1:]
    return [(item.strip(), int(rank)) for rank, item in zip(parts[::2], parts[1::2], strict=True)]


def _numbers_after(text: str) -> Ranking:
    if ">" in text:  # Then "a > b = 3" has an item called 3.
        return []
    found = [_AFTER.fullmatch(part.strip()) for part in re.split("[,;\n]", text.strip(",;"))]
    entries = [(match[1], float(match[2])) for match in found if match]
    return entries if len(dict(entries)) == len(found) else []


def _ranks_after(text: str) -> Ranking:
    if not _counts_up(entries := _numbers_after(text)):
        raise ValueError("Give each item its rank, counting from 1, or list them best first")
    return entries
