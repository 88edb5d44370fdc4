"""The worths story's chance for a comparison that has not been made."""

import numpy as np

from lacpaper.core.fit import Duels
from lacpaper.methods.lac_plus.skill import GRID, GUESSING
from lacpaper.methods.lac_plus.worths.fitting import Posterior
from lacpaper.methods.lac_plus.worths.nodes import Level
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.normal import cdf


def predict(fitted: Posterior, duels: Duels) -> Floats:
    """Average the chance of a win and that of a loss over skill, and leave ties out."""
    who = np.full(len(duels.left_items), -1) if duels.annotators is None else duels.annotators
    left, left_doubt = _worths(fitted, duels.left_items, duels.left_entries, who)
    right, right_doubt = _worths(fitted, duels.right_items, duels.right_entries, who)
    bias, noise, margin = np.zeros(len(who)), np.full(len(who), 2.0), np.zeros(len(who))
    # The code -1 of somebody unseen picks the crowd's value from the end.
    if fitted.bias and duels.annotators is not None:
        bias = np.append(fitted.bias.values, fitted.bias.mean)[who]
        noise += np.append(fitted.bias.doubts, fitted.bias.variance)[who]
    if fitted.log_margin:
        margin = np.exp(np.append(fitted.log_margin.values, fitted.log_margin.mean))[who]
    beliefs = np.vstack([fitted.skills.beliefs, fitted.skills.crowd]) * (1 - fitted.lapse)
    beliefs[:, GUESSING] += fitted.lapse
    wins, losses = np.zeros((2, len(who)))
    for skill, belief in zip(GRID, beliefs.T, strict=True):
        lead = skill * (left - right) + bias
        spread = np.sqrt(noise + skill**2 * (left_doubt + right_doubt))
        wins += belief[who] * cdf((lead - margin) / spread)
        losses += belief[who] * cdf((-lead - margin) / spread)
    return wins / (wins + losses)


def _worths(fitted: Posterior, items: Ints, entries: Ints, who: Ints) -> tuple[Floats, Floats]:
    """Go down the tree. A node that was never seen is its parent, with more doubt."""
    levels = fitted.levels
    steps: list[tuple[Level | None, Ints]] = [(levels.items, items), (levels.entries, entries)]
    if levels.views:
        keys = who * len(levels.entries.mean) + entries
        views = np.searchsorted(levels.view_keys, keys).clip(max=len(levels.view_keys) - 1)
        seen = (levels.view_keys[views] == keys) & (entries >= 0)
        steps.append((levels.views, np.where(seen, views, -1)))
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
    return mean, variance
