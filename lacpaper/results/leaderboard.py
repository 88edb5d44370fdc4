"""One table of all the items, such as models judged on many prompts or essays on one list."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from lacpaper.core.ballots import MAX_ITEMS, Ballots
from lacpaper.core.errors import InputError
from lacpaper.core.wording import counted, listed
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.intervals import Z_95
from lacpaper.numerics.ragged import offsets_of, rows_by_length, sums
from lacpaper.results.battles import SHOWN
from lacpaper.results.beliefs import about_items
from lacpaper.results.near_rivals import limits_with_luck, luck_in, met_near_rivals
from lacpaper.results.one_list import put_in_order
from lacpaper.results.ranks import rank_ranges, shrunk
from lacpaper.results.ratings import Ratings
from lacpaper.results.strengths import centred

ELO_MEAN, ELO_POINTS = 1000, 400 / np.log(10)
"""A lead of 400 points means odds of ten to one."""
THIN = 0.25
"""Below this share of noise in the strengths, a second fit would hardly change the order."""
MAX_RIVALS = 200
"""In a larger group, an item's score is taken against this many, evenly spaced."""
NEAR_RIVALS_NOTE = (
    "Items mostly met rivals of about their own strength. If that was because of earlier votes, "
    "the ratings are too far apart, so the intervals reach further towards 1000."
)
COLUMNS = (
    *("item", "rank", "score", "low", "high", "n_problems"),
    *("rating", "rating_low", "rating_high", "best_rank", "worst_rank", "n_votes", "group"),
)


def has_leaderboard(data: Ballots) -> bool:
    """Whether something was compared, on one list or on problems that share an item."""
    shared = len(data.problem_ids) == 1 or len(data.entry_items) > len(data.item_ids)
    return bool(shared and data.lengths.max() > 1)


def empty_leaderboard() -> pd.DataFrame:
    """The table for votes that have none."""
    table = pd.DataFrame(columns=list(COLUMNS))
    table.attrs = {"notes": [], "effects": {}}
    return table


def leaderboard(
    data: Ballots, ratings: Ratings, positions: Ints | None, control: str | Sequence[str] | None
) -> pd.DataFrame:
    """See `Result.leaderboard`. `positions` is the method's order, if that is to be followed."""
    votes, problems = _appearances(data)
    if ratings.battles.data is not data:  # Copies of a vote may have been set aside.
        votes = _appearances(ratings.battles.data)[0]
    names, near_rivals = _names(control), met_near_rivals(ratings)
    luck = luck_in(ratings) if near_rivals else None
    if names:
        ratings = replace(ratings, controls=[ratings.battles.contrast(name) for name in names])

    strengths = ratings.strengths.values.round(10)
    if not names and not near_rivals:
        wanted = _posterior_order(ratings) if positions is None else positions
        strengths = _in_order(ratings, wanted)
    groups = _largest_first(ratings.strengths.groups, votes)
    table = pd.DataFrame(
        {
            "item": data.item_ids,
            "n_problems": problems,
            "n_votes": votes.astype(int) if (votes % 1 == 0).all() else votes,
            "group": groups + 1,
            **_rating_columns(_with_limits(strengths, ratings, luck), groups),
            **_rank_columns(strengths, _posterior(ratings, luck), groups),
        },
        columns=list(COLUMNS),
    )
    uncompared = table["item"][votes == 0]
    table = table[votes > 0].sort_values(["group", "rank"], kind="stable", ignore_index=True)

    effects = dict(zip(names, (ELO_POINTS * ratings.strengths.effects).tolist(), strict=True))
    notes = _notes(table, uncompared, effects)
    if luck is not None and abs(luck).max() > 1e-9:
        notes.append(NEAR_RIVALS_NOTE)
    one_list = len(data.problem_ids) == 1 and not names
    if one_list and near_rivals and (_in_order(ratings, positions) != strengths).any():
        notes.append("As near rivals met, the ratings give another order than the rankings.")
    table.attrs = {"notes": notes, "effects": effects}
    return table


def _posterior_order(ratings: Ratings) -> Ints | None:
    """Positions by posterior mean, if the strengths hold enough luck for that to be better."""
    values, variances = ratings.strengths.values, ratings.strengths.variances
    if len(values) > MAX_ITEMS or variances.mean() <= THIN * values.var():
        return None
    return np.argsort(np.argsort(-about_items(ratings).means.round(9), kind="stable"))


def _in_order(ratings: Ratings, positions: Ints | None) -> Floats:
    """The strengths, moved as little as will put them in the order of any `positions`."""
    fitted, values = ratings.strengths, ratings.strengths.values.round(10)
    if positions is None:
        return values
    moved = put_in_order(values, ratings.margins, fitted.groups, positions)
    if (moved == values).all():
        return values
    return centred(moved, fitted.groups, fitted.anchors).round(10)


def _with_limits(strengths: Floats, ratings: Ratings, luck: Floats | None) -> Floats:
    """(3, n) the strengths as shown, and intervals that stay where the fit put them."""
    fitted, margins = ratings.strengths.values, ratings.margins
    usual = fitted - margins, fitted + margins
    low, high = usual if luck is None else limits_with_luck(ratings, luck)
    return np.stack([strengths, np.minimum(low, strengths), np.maximum(high, strengths)])


def _rating_columns(levels: Floats, groups: Ints) -> dict[str, Floats]:
    """From (3, n) strengths, lower limits and upper limits."""
    scores, elo = _scores(levels[0], levels - levels[0], groups), ELO_MEAN + ELO_POINTS * levels
    names = "score", "low", "high", "rating", "rating_low", "rating_high"
    return dict(zip(names, [*scores, *elo], strict=True))


def _posterior(ratings: Ratings, luck: Floats | None) -> tuple[Floats, Floats]:
    """The means and variances of independent strengths whose gaps are as unsure as the board's."""
    values, groups = ratings.strengths.values, ratings.strengths.groups
    sizes = np.bincount(groups)[groups]
    # The intervals are about the group's mean, which has taken up a part of each error.
    variances = (ratings.margins / Z_95) ** 2 * sizes / (sizes - 1).clip(1)
    return shrunk(values, variances, groups) if luck is None else (values - luck, variances)


def _rank_columns(
    strengths: Floats, posterior: tuple[Floats, Floats], groups: Ints
) -> dict[str, Ints]:
    table = pd.DataFrame({"group": groups, "strength": strengths})
    rank = table.groupby("group")["strength"].rank("min", ascending=False).to_numpy(int)
    best, worst = rank_ranges(*posterior, groups)
    return {"rank": rank, "best_rank": best.clip(max=rank), "worst_rank": worst.clip(min=rank)}


def _names(control: str | Sequence[str] | None) -> list[str]:
    names = [] if control is None else control if pd.api.types.is_list_like(control) else [control]
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"control takes names of columns, such as ['length'], not {control!r}.")
    return list(dict.fromkeys(map(str, names)))


def _appearances(data: Ballots) -> tuple[Floats, Ints]:
    """The ballots, and the problems, in which each item was compared with another."""
    copies = np.repeat(data.counts * (data.lengths > 1), data.lengths)
    by_entry = sums(data.mark_entries, copies, len(data.entry_items))
    n_items = len(data.item_ids)
    votes = sums(data.entry_items, by_entry, n_items)
    return votes, np.bincount(data.entry_items[by_entry > 0], minlength=n_items)


def _largest_first(groups: Ints, votes: Floats) -> Ints:
    order = np.lexsort((-sums(groups, votes), -np.bincount(groups)))
    return np.argsort(order)[groups]


def _scores(strengths: Floats, shifts: Floats, groups: Ints) -> Floats:
    """(K, n) the chance of beating another of the group, with an item moved by each of `shifts`."""
    order, scores = np.lexsort((strengths, groups)), np.full(shifts.shape, 0.5)
    for _, cells in rows_by_length(offsets_of(np.bincount(groups))):
        members, size = order[cells], cells.shape[1]
        if size == 1:
            continue
        own, n_rivals = strengths[members], min(size, MAX_RIVALS)
        # Strengths average 0, so when one rises the others fall.
        levels = own + shifts[:, members] * size / (size - 1)
        rivals = ((np.arange(n_rivals) + 0.5) * size / n_rivals).astype(int)
        wins = sum(expit(levels - own[:, [rival]]) for rival in rivals) * size / n_rivals
        scores[:, members] = (wins - expit(levels - own)) / (size - 1)
    return scores.clip(0, 1)


def _notes(table: pd.DataFrame, uncompared: pd.Series, effects: dict[str, float]) -> list[str]:
    notes = []
    if (n_groups := table["group"].max()) > 1:
        leaders = table.drop_duplicates("group")["item"]
        notes.append(
            f"The items fall into {n_groups:,} groups that never met, led by {listed(leaders, 5)}. "
            "Ranks and ratings hold within a group only."
        )
    if len(once := table["item"][table["n_votes"] <= 1]):
        notes.append(f"{counted(len(once), 'item')} with only one vote: {listed(once, 5)}.")
    if len(uncompared):
        notes.append(
            f"{counted(len(uncompared), 'item')} never compared with another, and left out: "
            f"{listed(uncompared, 5)}."
        )
    for name, points in effects.items():
        cause = "Being shown first" if name == SHOWN else f"Each unit of {name!r}"
        notes.append(f"{cause} was worth {points:.3g} rating points, which have been taken out.")
    return notes
