"""The words behind a row's items, such as response_a and response_b, for preference pairs."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core.codes import as_numbers
from lacpaper.layouts import ids, sides
from lacpaper.layouts.numbers import number
from lacpaper.layouts.table import Table
from lacpaper.numerics.arrays import Ints


def beside(
    table: Table, runs: Mapping[str, Sequence[pd.Series]], rows: Ints, slots: Ints
) -> dict[str, Any]:
    """The column `text` for items in these `rows` and `slots`, if one of the `runs` has words."""
    if not table.context.is_file:
        return {}
    for stem in (stem for stem in sides.WORDS if stem in runs):
        if len(run := runs[stem]) > slots.max(initial=0) and any(
            as_numbers(c) is None for c in run
        ):
            table.use(*run)
            if stem == "conversation" and "turn" in table.parts:
                run = [column.combine(table.parts["turn"], _until) for column in run]
            codes, texts = ids.together(*run)
            return {"text": ids.coded(np.column_stack(codes)[rows, slots], texts)}
    return {}


def _until(chat: Any, turn: object) -> Any:
    """A conversation up to the answer that was judged."""
    try:
        messages = json.loads(chat)
        answers = [k for k, message in enumerate(messages) if message["role"] == "assistant"]
        return json.dumps(messages[: answers[int(number(turn)) - 1] + 1], ensure_ascii=False)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return chat
