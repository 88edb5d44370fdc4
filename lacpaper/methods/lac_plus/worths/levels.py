"""Which levels the tree of worths has, for these votes."""

from typing import NamedTuple

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.codes import number_keys
from lacpaper.methods.lac_plus.worths import constants
from lacpaper.methods.lac_plus.worths.marks import Marks
from lacpaper.methods.lac_plus.worths.nodes import Level
from lacpaper.numerics.arrays import Ints


class Levels(NamedTuple):
    """The levels by name, and the votes and gold with their marks pointing at the last one."""

    items: Level | None
    entries: Level
    views: Level | None
    view_keys: Ints
    """Ascending: annotator * E + entry, for each view. Gold's annotator is J."""
    votes: Marks
    gold: Marks | None


def levels_of(data: Ballots, votes: Marks, gold: Marks | None) -> Levels:
    """Lay out the tree for marks that point at entries."""
    n_entries, n_items = len(data.entry_items), len(data.item_ids)
    copies = np.repeat(data.counts * (data.lengths > 1), data.lengths)
    cast = np.bincount(votes.leaves, copies, n_entries)
    if gold is not None:
        cast[gold.leaves] += 1
    freedom = np.repeat(1 - 1 / data.sizes, data.sizes)
    appearances = np.bincount(data.entry_items, minlength=n_items)
    items, variance = None, constants.WORTH_VARIANCE
    if appearances.max() > 1:
        variance /= 2
        items = Level(np.zeros(n_items, np.int64), variance, (appearances > 1) * (1 - 1 / n_items))
    parents = data.entry_items if items else np.zeros(n_entries, np.int64)
    entries = Level(parents, variance, freedom * (cast > 1))
    without_views = Levels(items, entries, None, np.zeros(0, np.int64), votes, gold)

    if data.anonymous or not (data.again.any() or data.counts.max() > 1):
        return without_views
    keys = np.repeat(data.annotators, data.lengths) * n_entries + votes.leaves
    if gold is not None:
        keys = np.append(keys, data.n_annotators * n_entries + gold.leaves)
    leaves, view_keys = number_keys(keys)
    repeated = np.bincount(leaves[: len(copies)], copies, len(view_keys)) > 1
    if not repeated.any():
        return without_views
    parents = view_keys % n_entries
    if gold is not None:
        gold = gold._replace(leaves=leaves[len(copies) :])
    views = Level(parents, constants.VIEW_VARIANCE, freedom[parents] * repeated)
    return Levels(
        items, entries, views, view_keys, votes._replace(leaves=leaves[: len(copies)]), gold
    )
