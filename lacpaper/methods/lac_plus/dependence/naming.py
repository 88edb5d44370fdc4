"""Groups as the user sees them: a table, a column, flags and sentences."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core.ballots import Ballots
from lacpaper.core.fit import Fit
from lacpaper.core.wording import counted, listed
from lacpaper.methods.lac_plus.dependence import idlers
from lacpaper.methods.lac_plus.dependence.beliefs import mark_scores
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.poll import people_of
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import offsets_of, spans

COLUMNS = {
    "group": object,
    "kind": object,
    "size": int,
    "share": float,
    "members": object,
    "agreement": float,
    "expected": float,
    "differs": float,
    "problem": object,
    "order": object,
}
HABITS = {
    idlers.AS_SHOWN: "left the list as it was shown",
    idlers.ONE_SIDE: "nearly always picked the same side",
    idlers.SAME_ORDER: "gave the same order whatever the question",
    idlers.ALL_TIED: "tied nearly everything",
}
MOST_NOTES = 6


def with_groups(data: Ballots, fit: Fit, groups: list[Group]) -> Fit:
    """Add the groups' table, their members' names and flags, and a sentence on each."""
    columns = fit.annotator_columns | {"group": np.full(data.n_annotators, "", object)}
    if not groups:
        return replace(fit, annotator_columns=columns, groups=_no_groups().copy())
    answer = data.per_entry([orders.positions for orders in fit.orders])
    scores = mark_scores(data) * data.counts[data.mark_ballots]
    by_person = np.argsort(data.annotators, kind="stable")
    starts = offsets_of(np.bincount(data.annotators, minlength=data.n_annotators))
    people, cast, numbers = people_of(data), data.counts.sum(), Counter[str]()
    columns["flag"] = columns["flag"].astype(object)

    def ballots_of(who: Ints) -> Ints:
        return by_person[spans(starts[who], starts[who + 1] - starts[who])]

    rows: list[dict[str, Any]] = []
    notes: list[str] = []
    for number, group in enumerate(groups):
        who, ballots = group.members, ballots_of(group.members)
        own = _own_answer(data, ballots, scores, answer)
        if group.kind == "camp" and numbers["camp"] % 2 == 0:
            # Show both camps on one problem: that on which the smaller is furthest off.
            rival = _own_answer(data, ballots_of(groups[number + 1].members), scores, answer)
            there = ballots[data.problems[ballots] == data.problem_ids.get_loc(rival["problem"])]
            if len(there):
                own = _own_answer(data, there, scores, answer) | {"differs": own["differs"]}
        numbers[group.kind] += 1
        row = {
            "group": f"{group.kind} {numbers[group.kind]}",
            "kind": group.kind,
            "size": people[who].sum(),
            "share": data.counts[ballots].sum() / cast,
            "members": tuple(data.annotator_ids.take(np.sort(who)).tolist()),
            "agreement": group.agreement,
            "expected": group.expected,
            **own,
        }
        columns["group"][who] = row["group"]
        if group.flag:
            columns["flag"][who] = group.flag
        rows.append(row)
        if len(notes) < MOST_NOTES:
            notes.append(_sentence(data, group, row, scores))
    if more := len(groups) - len(notes):
        notes.append(f"The table of groups has {counted(more, 'further group')}.")
    table = pd.DataFrame(rows)
    if (table["size"] % 1 == 0).all():
        table["size"] = table["size"].astype(int)
    return replace(fit, annotator_columns=columns, groups=table, notes=(*notes, *fit.notes))


@cache
def _no_groups() -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in COLUMNS.items()})


def _borda(data: Ballots, ballots: Ints, scores: Floats) -> tuple[Ints, Floats]:
    """The entries on these ballots, ascending, and their total scores."""
    marks = spans(data.offsets[ballots], data.lengths[ballots])
    entries, which = np.unique(data.mark_entries[marks], return_inverse=True)
    return entries, np.bincount(which, scores[marks]).astype(float).round(9)


def _own_answer(data: Ballots, ballots: Ints, scores: Floats, answer: Ints) -> dict[str, Any]:
    """How often Borda's count of these ballots is not the answer, and where it is furthest off."""
    entries, totals = _borda(data, ballots, scores)
    problems, which = np.unique(data.entry_problems[entries], return_inverse=True)
    ours, theirs = (
        np.lexsort([answer[entries], which]),
        np.lexsort([answer[entries], -totals, which]),
    )
    moved = np.bincount(which, abs(np.argsort(ours) - np.argsort(theirs)))
    furthest = moved.argmax()
    order = data.entry_items[entries[theirs[which == furthest]]]
    return {
        "differs": (moved > 0).mean(),
        "problem": data.problem_ids[problems[[furthest]]].tolist()[0],
        "order": tuple(data.item_ids.take(order).tolist()),
    }


def _sentence(data: Ballots, group: Group, row: dict[str, Any], scores: Floats) -> str:
    names, size = listed(row["members"], 5), f"{row['size']:,.0f}"
    where = f" on {row['problem']!r}" * (len(data.sizes) > 1)
    order, people = listed(row["order"], 8), "Annotator" + "s" * (len(group.members) > 1)
    if group.kind == "idlers":
        return f"{people} {names} {HABITS[group.flag]}, and those ballots were set aside."
    if group.kind == "copiers" and np.isnan(group.expected):
        return f"{people} {names} never differ, where others often do, so they count as one voice."
    if group.kind == "copiers":
        return (
            f"{people} {names} agree on {(1 + group.agreement) / 2:.0%} of pairs, where their "
            f"skill explains {(1 + group.expected) / 2:.0%}, so they count as one voice."
        )
    if group.kind == "camp":
        who = f" ({names})" * (len(data.problems) > data.n_annotators)
        shares = (1 + group.agreement) / 2, (1 + group.expected) / 2
        agrees = "agrees on {:.0%} of pairs within itself and on {:.0%} with the other camp, and "
        agrees = agrees.format(*shares) if np.isfinite(shares).all() else ""
        return f"A camp of {size}{who} {agrees}would answer{where}: {order}."
    inside = np.isin(data.annotators, group.members)
    question = data.problems == data.problems[inside.argmax()]
    entries, totals = _borda(data, np.flatnonzero(question & ~inside), scores)
    rest = data.item_ids.take(data.entry_items[entries[np.argsort(-totals, kind="stable")]])
    voters = people_of(data)[data.annotators[question]].sum()
    block = f"{size} of the {voters:,.0f} ballots{where} are the same order ({order})"
    others = listed(rest.tolist(), 8)
    # As with idlers and copiers, only a majority can be the yardstick for a minority.
    if 2 * row["size"] >= voters:
        return f"{block}. Among the other voters, Borda's count gives {others}."
    return (
        f"{block}, and few are close to it, as when a list is left as shown or a ballot is copied. "
        f"They are counted. Without them, Borda's count gives {others}."
    )
