"""The worths story's chance for a comparison that has not been made."""

import numpy as np
from scipy.special import expit

from lacpaper.core.fit import Duels
from lacpaper.methods.lac_plus.worths.matches import Matches, log_odds
from lacpaper.methods.lac_plus.worths.nodes import Level
from lacpaper.methods.lac_plus.worths.posterior import Posterior
from lacpaper.methods.lac_plus.worths.quirks import Quirks, pair_keys
from lacpaper.numerics.arrays import Floats, Ints


def predict(fitted: Posterior, quirks: Quirks, duels: Duels) -> Floats:
    """The chance of a win, if there is no tie."""
    who = np.full(len(duels.left_items), -1) if duels.annotators is None else duels.annotators
    left, left_doubt = _worths(fitted, quirks, duels.left_items, duels.left_entries, who)
    right, right_doubt = _worths(fitted, quirks, duels.right_items, duels.right_entries, who)
    side = np.full(len(who), float(duels.annotators is not None))
    matches = Matches(who, left - right, left_doubt + right_doubt, side)
    odds = log_odds(fitted, matches, quirks.share)
    if quirks.sharpness is None:
        return expit(odds)
    entries = np.maximum(duels.left_entries, duels.right_entries)
    return quirks.sharpness.chances(odds, who, np.append(fitted.data.entry_problems, -1)[entries])


def _worths(
    fitted: Posterior, quirks: Quirks, items: Ints, entries: Ints, who: Ints
) -> tuple[Floats, Floats]:
    """Go down the tree. A node that was never seen is its parent, with more doubt."""
    levels = fitted.levels
    steps: list[tuple[Level | None, Ints]] = [(levels.items, items), (levels.entries, entries)]
    taste: Floats = np.zeros(len(items))
    if quirks.tastes:
        taste = quirks.tastes.of(pair_keys(who, items, len(fitted.data.item_ids)))[0]
    if levels.views:
        keys = who * len(levels.entries.mean) + entries
        views = np.searchsorted(levels.view_keys, keys).clip(max=len(levels.view_keys) - 1)
        seen = (levels.view_keys[views] == keys) & (entries >= 0)
        steps.append((levels.views, np.where(seen, views, -1)))
        # A view that the person's own votes have settled holds their taste already.
        taste *= np.where(seen, levels.views.gain[views], 1)
    mean, variance = np.zeros((2, len(items)))
    if not levels.items:
        # No item has recurred yet, so the prior's even split between item and problem stands.
        home = np.full(len(fitted.data.item_ids) + 1, -1)
        home[fitted.data.entry_items] = np.arange(len(levels.entries.mean))
        mean = np.append(levels.entries.mean, 0)[home[items]] / 2
    for level, nodes in steps:
        if level:
            unseen: Floats | float = level.variance
            if fitted.views and level is levels.views:
                unseen = np.append(fitted.views.variances, fitted.views.variances.mean())[who]
            mean = np.where(nodes >= 0, level.mean[nodes], mean)
            variance = np.where(nodes >= 0, level.posterior_variance[nodes], variance + unseen)
    return mean + taste, variance
