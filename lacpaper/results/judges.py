"""The audit of annotators: what sways their votes, and whether they keep to them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from lacpaper.core.answer import Answer
from lacpaper.core.ballots import Ballots
from lacpaper.core.codes import number_pairs
from lacpaper.core.errors import InputError
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.intervals import Z_95, wilson_limit
from lacpaper.numerics.ragged import sums
from lacpaper.results.battles import SHOWN, Battles, battles_of
from lacpaper.results.biases import fit_biases
from lacpaper.results.leaderboard import has_leaderboard
from lacpaper.results.ratings import Ratings, trust_in

FIRST, OWN, CONSISTENCY = "first shown", "own answers", "consistency"
EVERYBODY = "everybody"
"""Stands for all the annotators, when the votes do not name them."""
COLUMNS = ("annotator", "measure", "n_votes", "estimate", "low", "high")


def audit(answer: Answer, own: Mapping[Any, Any] | None = None) -> pd.DataFrame:
    """See `Result.judges`."""
    battles, data = battles_of(answer.data), answer.data
    authors = _authors(data, own)
    tables = _likings(battles, trust_in(answer), authors) if len(battles.ballots) else []
    if len(battles.ballots) and data.shown is not None and not data.anonymous:
        tables.append(_consistency(battles))
    if not tables:
        return pd.DataFrame(columns=list(COLUMNS))
    table = pd.concat(tables).query("n_votes > 0")
    table = table.sort_values("annotator", kind="stable", ignore_index=True)
    table["annotator"] = EVERYBODY if data.anonymous else data.annotator_ids[table["annotator"]]
    return table.astype({"n_votes": int}) if (table["n_votes"] % 1 == 0).all() else table


def _authors(data: Ballots, own: Mapping[Any, Any] | None) -> tuple[Ints, Ints]:
    """The codes of annotators, and of the items that they made."""
    if own is None:
        # Annotator 7 and item 7 are seldom the same thing, so only names are matched.
        names = pd.Series(data.annotator_ids.astype(str)[: 0 if data.anonymous else None])
        names = names[pd.to_numeric(names, errors="coerce").isna()].str.casefold()
        items = pd.Series(data.item_ids.astype(str)).str.casefold()
        both = names.reset_index(name="name").merge(items.reset_index(name="name"), on="name")
        return both["index_x"].to_numpy(), both["index_y"].to_numpy()
    if not isinstance(own, Mapping | pd.Series) or data.anonymous:
        raise InputError("own maps named annotators to the item, or the items, that each made.")
    made = pd.Series(own, dtype=object).explode().dropna()
    annotators, items = data.annotator_ids.get_indexer(made.index), data.item_ids.get_indexer(made)
    for part, ids, codes in (("annotator", made.index, annotators), ("item", made.array, items)):
        if (codes < 0).any():
            stray = ids[codes < 0].tolist()[0]
            raise InputError(f"own names the {part} {stray!r}, which is not in the votes.")
    return annotators, items


def _likings(battles: Battles, trust: Floats, authors: tuple[Ints, Ints]) -> list[pd.DataFrame]:
    data = battles.data
    measures = {FIRST: SHOWN} if data.shown is not None else {}
    measures |= {f"more {name}": name for name in data.features}
    contrasts = {measure: np.sign(battles.contrast(name)) for measure, name in measures.items()}
    contrasts = {measure: signs for measure, signs in contrasts.items() if signs.any()}
    mine = _made_by_judge(battles, authors)
    if not contrasts and not mine.any():
        return []

    # The yardstick is what the items are worth apart from these likings, and to other judges.
    gaps = np.zeros(len(battles.ballots))
    unsure: Floats = np.zeros(len(data.item_ids))
    if has_leaderboard(data) and not mine.any(axis=0).all():
        impartial = replace(battles, shares=battles.shares * ~mine.any(axis=0))
        fair = Ratings(impartial, trust, list(contrasts.values()))
        gaps = np.subtract(*(fair.strengths.values[side] for side in battles.items))
        if mine.any():
            unsure = fair.variances
            mine &= np.equal(*(fair.strengths.groups[side] for side in battles.items))
            contrasts[OWN] = mine[0].astype(float) - mine[1]
    judges = np.zeros_like(battles.annotators) if data.anonymous else battles.annotators
    found = fit_biases(battles, judges, gaps, list(contrasts.values()))

    tables = []
    for k, (measure, signs) in enumerate(contrasts.items()):
        variances = found.variances[:, k]
        if measure == OWN:  # Doubt about the strength of a judge's own items is doubt about this.
            doubts = sums(judges, (mine * unsure[np.stack(battles.items)]).sum(axis=0))
            doubts /= sums(judges, mine.sum(axis=0)).clip(1)
            variances = variances + found.sharpness**2 * doubts
        limits = found.values[:, k] + np.outer([0, -Z_95, Z_95], np.sqrt(variances))
        tables.append(_table(measure, _votes(battles, judges, signs != 0), expit(limits)))
    return tables


def _made_by_judge(battles: Battles, authors: tuple[Ints, Ints]) -> Bools:
    """(2, B) whether the left, and the right, item is its judge's own."""
    width = len(battles.data.item_ids)
    return np.isin(battles.annotators * width + battles.items, authors[0] * width + authors[1])


def _votes(battles: Battles, judges: Ints, telling: Bools) -> Floats:
    """Each judge's ballots that hold one of the `telling` battles."""
    per_ballot = np.bincount(battles.ballots, telling).clip(1)[battles.ballots]
    return sums(judges, telling * battles.counts / per_ballot).round(6)


def _consistency(battles: Battles) -> pd.DataFrame:
    """Over the pairs that a judge saw both ways round, the share with the same verdict."""
    data, first = battles.data, battles.contrast(SHOWN)
    left, right = battles.sides(data.mark_entries)
    turned = np.where(left < right, 1, -1)
    pair = number_pairs(np.minimum(left, right), np.maximum(left, right), len(data.entry_items))[0]
    case, judges, _ = number_pairs(battles.annotators, pair, int(pair.max()) + 1)
    verdict = (1 + turned * (2 * battles.outcomes - 1)).astype(int)
    cells = 6 * case + 3 * (turned * first > 0) + verdict
    counts = sums(cells, battles.counts * (first != 0), 6 * len(judges)).reshape(-1, 2, 3)
    swaps = counts.sum(axis=2).prod(axis=1)
    kept = counts.prod(axis=1).sum(axis=1) / np.where(swaps > 0, swaps, 1)
    # The pairs of one long ballot are worth fewer independent ones.
    worth = sums(case, battles.shares) / np.bincount(case) * (swaps > 0)
    trials = sums(judges, worth).clip(1e-9)
    share = sums(judges, worth * kept) / trials
    limits = [share, *(wilson_limit(share, trials, z).clip(0, 1) for z in (-Z_95, Z_95))]
    votes = _votes(battles, battles.annotators, (swaps > 0)[case] & (first != 0))
    return _table(CONSISTENCY, votes, np.array(limits))


def _table(measure: str, votes: Floats, limits: Floats) -> pd.DataFrame:
    values = np.arange(len(votes)), measure, votes, *limits
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
