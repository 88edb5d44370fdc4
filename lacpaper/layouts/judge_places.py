"""A row for each place, and a column for each judge, which holds their item in that place."""

import numpy as np
import pandas as pd

from lacpaper.layouts import ids
from lacpaper.layouts.numbers import has_numbers, numbers, ordinal, sample
from lacpaper.layouts.table import Table


def read(table: Table) -> pd.DataFrame | None:
    parts = table.parts
    place = parts["rank"] if "rank" in parts else table.find("rank", "place", "position")
    if place is None and table.others and (first := sample(table.others[0])):
        place = table.others[0] if all(map(ordinal, first)) else None
    if place is None or parts.keys() & {"item", "annotator"} or not has_numbers(place):
        return None
    named = [(column, set(sample(column))) for column in table.candidates if column is not place]
    # Judges name the same items. A column of people beside one of items has nothing in common.
    judges = [
        c for c, own in named if any(other is not c and own & names for other, names in named)
    ]
    if len(judges) < 2:
        return None
    table.use(place, *judges)
    table.context.shape = "a row for each place, and a column for each judge"
    table.context.whole_rankings = False
    codes, items = ids.together(*judges)
    judge, row = np.nonzero(np.stack(codes) >= 0)
    columns = {"problem": ids.repeated(parts["problem"], row)} if "problem" in parts else {}
    columns["annotator"] = ids.picked(judge, [column.name for column in judges])
    columns["item"] = ids.coded(np.stack(codes)[judge, row], items)
    return pd.DataFrame(columns | {"rank": numbers(place)[row]}, table.index.take(row))
