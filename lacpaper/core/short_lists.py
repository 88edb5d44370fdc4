"""Whether short lists are each person's top k, or the items that each was given to judge.

`core.naming` weighs the evidence, and `book/manual_formats.md` explains the decision to users.
"""

from statistics import NormalDist

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.blocks import UNRANKED
from lacpaper.core.errors import InputError, Use
from lacpaper.core.naming import Naming, even_by_chance
from lacpaper.core.reshaping import as_top_k
from lacpaper.core.wording import counted
from lacpaper.numerics.arrays import Bools

SURE, LIKELY = 0.001, 0.05
"""One-sided p-values against lists that are random samples of the items."""
DECISIVE, AGAINST = 100, 1 / 3
"""Bayes factors for top-k: decisively for it, and substantially against, on Jeffreys' scale."""
LARGE = 0.5
"""Cohen's large effect. One as large, and yet short of significance, is worth a question."""


def settled(data: Ballots, top_k: bool | None) -> tuple[Ballots, list[str]]:
    """The ballots as they are to be read, and what to tell the user. None decides."""
    if top_k is not None:
        if not isinstance(top_k, bool | np.bool_):
            raise InputError(f"top_k is True or False, not {top_k!r}. Each list gives its own k.")
        return as_top_k(data, data.lengths > 0) if top_k else data, []
    short = _could_be_top_k(data)
    if not short.any():
        return data, []
    lists = counted(round(data.counts[short].sum()), "short list")
    if reason := _reason_for_top_k(data, short):
        told = f"Read {lists} as top-k, with the items left out behind those named: {reason}."
        return as_top_k(data, short), [told]
    if (data.lengths[short] == 2).all():
        return data, []
    return data, [
        f"Read {lists} as subsets, with nothing assumed about the items left out. If they are "
        "each person's best few, choose the top-k option."
    ]


def _could_be_top_k(data: Ballots) -> Bools:
    """(N,) the short lists, but for those known to be of assigned items."""
    short = (data.lengths > 0) & (data.lengths < data.sizes[data.problems])
    if not short.any():
        return short
    # A person has one top k. Whoever casts several ballots on a problem was given subsets.
    assigned = short & (data.again | np.append(data.again[1:], False))
    # If that is how most of a problem's short lists were made, so were the rest.
    mostly = 2 * np.bincount(data.problems, assigned) > np.bincount(data.problems, short)
    short &= ~assigned & ~mostly[data.problems]
    if data.shown is not None and short.any():
        beyond = (data.shown == UNRANKED) | (data.shown >= data.lengths[data.mark_ballots])
        short &= np.bincount(data.mark_ballots, beyond, len(short)) > 0
    if data.anonymous and (data.lengths[short] == 2).all():
        short[:] = False  # These are comparisons.
    return short


def _reason_for_top_k(data: Ballots, short: Bools) -> str:
    """Why the short lists are top-k, or "" if they are not. If the votes cannot tell, ask."""
    if (chance := even_by_chance(data, short & (data.lengths == 1))) < SURE:
        return f"the lists of one item favour some items ({_p(chance)})"
    naming = Naming(data, short)
    pairs = (data.lengths[short] == 2).all()  # They are as likely to be comparisons.
    deviations = naming.deviations
    chance = NormalDist().cdf(-deviations)
    if not pairs:  # In comparisons it is usual for some items to be met more often.
        chance = min(chance, *(even_by_chance(data, short, pooled=p) for p in (False, True)))
    large = deviations / np.sqrt(data.counts[short].sum()) >= LARGE and not pairs
    if chance >= (LIKELY if large else SURE):
        return ""
    if (log_factor := naming.log_bayes_factor()) < np.log(DECISIVE if pairs else AGAINST):
        return ""
    if log_factor > np.log(DECISIVE) and chance < SURE and not pairs:
        return "the items named most often are also ranked highest"
    if naming.readings_differ():
        raise InputError(
            "Some lists leave items out, and the votes are too few or too mixed to show why. If "
            "people chose their best few from all the items, use ",
            Use(top_k=True),
            ". If each judged only the items on their list, use ",
            Use(top_k=False),
            ".",
        )
    likelier = log_factor > 0 and not pairs
    return "it is the likelier reading, and the items stand alike in both" if likelier else ""


def _p(chance: float) -> str:
    return f"p = {chance:.0e}" if chance > 1e-9 else "p < 1e-09"
