"""Rankings that are Python objects: lists, best first, or dicts from item to rank."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core.errors import InputError
from lacpaper.core.wording import listed
from lacpaper.layouts.literals import SEQUENCES, places
from lacpaper.numerics.arrays import Ints

_WHICH_LAYOUT = (
    "Rows of numbers can be read in ways that give different answers. Pass layout='ranks' if the "
    "k-th number is the rank of item k, layout='orderings' if it is the item in place k, or "
    "layout='scores' if it is a score for item k and higher is better."
)


def entries(
    rankings: Sequence[Any], who: Sequence[Any], layout: str | None
) -> tuple[Ints, dict[str, Any]]:
    """For each item ranked: which of the rankings has it, and the columns item and rank."""
    by_item = [isinstance(ranking, Mapping) for ranking in rankings]
    rows = []
    for k, (ranking, keyed) in enumerate(zip(rankings, by_item, strict=True)):
        if keyed != by_item[0] or not (keyed or isinstance(ranking, SEQUENCES)):
            raise InputError(
                f"Annotator {who[k]!r} has {listed([ranking])} in place of a ranking. Give every "
                "ranking as a list, best first, or every ranking as a dict from item to rank."
            )
        found = [(rank, item) for item, rank in ranking.items()] if keyed else places(ranking)
        rows += [(k, *entry) for entry in found]
    row, value, key = (c for _, c in pd.DataFrame(rows, columns=["row", "value", "key"]).items())
    if any(by_item):
        return row.to_numpy(np.int64), items_and_ranks(value, key, key, layout or "ranks")
    return row.to_numpy(np.int64), items_and_ranks(value, key - 1, key, layout)


def items_and_ranks(values: Any, item: Any, place: Any, layout: str | None) -> dict[str, Any]:
    """The columns item and rank, from `values` that are items in a `place`, or an `item`'s rank."""
    numbers = pd.api.types.is_numeric_dtype(values)
    if layout is None and numbers and len(values):
        raise InputError(_WHICH_LAYOUT)
    if layout in (None, "orderings"):
        return {"item": values, "rank": place}
    if not numbers:
        raise InputError(f"layout={layout!r} needs numbers. For lists of items use 'orderings'.")
    return {"item": item, "rank": -values.astype(float) if layout == "scores" else values}
