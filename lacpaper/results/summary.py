"""A result in a few lines, for a terminal, a notebook and the top of the report."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lacpaper.core.answer import Answer
from lacpaper.core.wording import counted, listed, percent

if TYPE_CHECKING:
    from lacpaper.diagnostics import Agreement

UNCERTAIN = 0.5
"""Below this confidence, a problem's order is more likely than not to change somewhere."""


def extent(result: Answer) -> str:
    """How much was aggregated."""
    data = result.data
    sizes = [lists.size for lists in data.lists]
    items = f"{sizes[0]} to " * (len(sizes) > 1) + counted(sizes[-1], "item")
    noun = "comparison" if data.lengths.max() == 2 < len(data.item_ids) else "ranking"
    people = "anonymous voters" if data.anonymous else counted(data.n_annotators, "annotator")
    return (
        f"{counted(result.problems['n_rankings'].sum(), noun)} of "
        f"{counted(len(result.problems), 'problem')} ({items}) by {people}"
    )


def findings(result: Answer, *, confidence: bool = True) -> list[str]:
    """What needs attention: flagged annotators, uncertain problems, ties and thin evidence."""
    problems, lines = result.problems, []
    if not result.converged:
        lines.append(f"The fit had not settled after {counted(result.n_iter, 'iteration')}.")
    lines += flags(result) + (_confidence(result) if confidence else [])
    if len(tied := problems["problem"][problems["tied"]]):
        lines.append(
            f"{counted(len(tied), 'problem')} tied, and settled by lot: {listed(tied, 5)}."
        )
    notes = [note for note in result.fit.notes if confidence or not note.startswith("Confidence")]
    return [*lines, *notes, *_thin_evidence(result)]


def flags(result: Answer) -> list[str]:
    """A sentence for each flag that was raised, naming the least able who have it."""
    if "flag" not in result.fit.annotator_columns:
        return []
    flagged, lines = result.annotators[result.annotators["flag"] != ""].sort_values("ability"), []
    for flag, who in flagged.groupby("flag")["annotator"]:
        heading = f"Flagged as {flag.replace('as shown', 'leaving it as shown')}"
        lines.append(f"{heading} ({counted(len(who), 'annotator')}): {listed(who, 5)}.")
    return lines


def agreement_findings(result: Answer, agreement: "Agreement") -> list[str]:
    """A sentence if the annotators never differ, or agree no more than guessers would."""
    if agreement.overall == 1:
        return ["No two annotators ever put two items in opposite orders."]
    if not like_guessing(result, agreement):
        return []
    return [
        f"Two annotators agree on {agreement.overall:.0%} of the pairs, which is no more than "
        "chance explains. They are guessing, or evenly divided, or too few overlap to tell."
    ]


def like_guessing(result: Answer, agreement: "Agreement") -> bool:
    """Whether the annotators differ, as often as chance would have them, for no known reason."""
    # Camps, or people who rank backwards, pull agreement down however careful everyone is.
    grouped = result.fit.groups is not None and len(result.fit.groups) > 0
    backwards = "reversed" in list(result.fit.annotator_columns.get("flag", ()))
    return agreement.overall < 1 and not (agreement.beats_chance or backwards or grouped)


def all_lone(result: Answer) -> bool:
    """Whether each problem has one ranking, which is then its answer."""
    return len(result.data.problems) == len(result.problems) and result.data.counts.max() <= 1


def _confidence(result: Answer) -> list[str]:
    """The figures. The method's own notes say what they are a probability of."""
    problems = result.problems
    if "confidence" not in problems or all_lone(result):
        return []
    mean = percent(problems["confidence"].mean())
    if len(problems) == 1:
        return [f"Confidence in the whole order: {mean}."]
    lines = [f"Mean confidence in a problem's whole order: {mean}."]
    unsure = problems[problems["confidence"].round(6) <= UNCERTAIN].sort_values("confidence")
    if len(unsure):
        lines.append(
            f"{counted(len(unsure), 'uncertain problem')} (confidence {UNCERTAIN:.0%} or "
            f"less): {listed(unsure['problem'], 5)}."
        )
    return lines


def _thin_evidence(result: Answer) -> list[str]:
    """Parts of the answer that look like the rest, but have one voice or none behind them."""
    data, problems, lines = result.data, result.problems, []
    lone = problems["problem"][(problems["n_rankings"] == 1) & (problems["n_items"] > 1)]
    if len(lone) > 1 and all_lone(result):
        lines.append("Every problem has one ranking, which no other annotator checks.")
    elif len(lone):
        lines.append(
            f"{counted(len(lone), 'problem')} with one ranking, which no other annotator checks: "
            f"{listed(lone, 5)}."
        )
    marks = np.bincount(data.mark_entries, minlength=len(data.entry_items))
    unranked = np.add.reduceat(marks == 0, data.entry_starts[:-1], dtype=int)
    if unranked.any():
        where = problems["problem"][unranked > 0]
        lines.append(
            f"{counted(int(unranked.sum()), 'item')} that nobody ranked, placed without evidence, "
            f"in {counted(len(where), 'problem')}: {listed(where, 5)}."
        )
    return lines


def summary_html(result: Answer) -> str:
    """The result as a notebook shows it. Ids are escaped, so they stay text."""
    from lacpaper import diagnostics  # It loads Numba, which the command's --help can do without.

    lines = [*agreement_findings(result, diagnostics.crowd_agreement(result)), *findings(result)]
    points = "".join(f"<li>{escape(line)}</li>" for line in lines)
    parts = [f"<p><b>{escape(result.method)}</b>: {extent(result)}.</p><ul>{points}</ul>"]
    doubtful = diagnostics.least_certain(result, 5)
    answers = [diagnostics.answer(result, problem) for problem in doubtful["problem"]]
    doubtful["answer"] = [" > ".join(map(str, a[:8])) + " > …" * (len(a) > 8) for a in answers]
    shown = [c for c in ("problem", "answer", "tied", "confidence", "support") if c in doubtful]
    heading = "The answer" if len(result.problems) == 1 else "The least certain problems"
    parts.append(f"<p>{heading}</p>{_table(doubtful[shown])}")
    people = diagnostics.concerns_first(result)
    people = people[diagnostics.checked(result).to_numpy()[people.index] > 0]
    if len(people) and not result.data.anonymous:
        parts.append(f"<p>The annotators to look at first</p>{_table(people.head())}")
    # The classes stop MathJax from taking an id with dollar signs for a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}'
        "<p>In full: <code>.rankings</code>, <code>.problems</code>, <code>.annotators</code>, "
        "<code>.pairs()</code> and <code>.leaderboard()</code>.</p></div>"
    )


def _table(frame: pd.DataFrame) -> str:
    table = frame.to_html(index=False, na_rep="", float_format="{:z.2f}".format)
    return f'<div style="overflow-x: auto; margin-bottom: 1em">{table}</div>'
