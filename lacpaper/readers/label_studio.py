"""Label Studio's exports of a project with a Ranker or Pairwise tag: JSON, JSON-MIN and CSV."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lacpaper.core.columns import plain
from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import sides
from lacpaper.layouts.context import as_option
from lacpaper.layouts.literals import DECODER, Ranking, nested_ranking
from lacpaper.readers.exports import as_text, long_rows, named_field, prompt_in, shaped
from lacpaper.readers.source import Source

UNPLACED = "_"
_TYPES = {"ranker": "ranker", "selected": "pairwise"}
"""The key of a result's value -> its type."""
_FLAT = {"id", "annotator", "annotation_id"}
_ITEM_LISTS = ("items", "results", "answers", "responses", "candidates", "options")


class Answer(NamedTuple):
    """One result of one annotation."""

    number: int
    task: dict[str, Any]
    annotation: dict[str, Any]
    tag: str
    lists: dict[str, Any] | None
    """From a Ranker: bucket -> items."""
    selected: str | None
    """From a Pairwise: "left" or "right"."""


def recognises(record: dict[str, Any]) -> bool:
    annotations = record.get("annotations")
    if not isinstance(annotations, list):
        return record.keys() >= _FLAT and any(map(_flat_type, record.values()))
    return "data" in record or any(isinstance(a, dict) and "result" in a for a in annotations)


def records_in(table: pd.DataFrame) -> dict[int, dict[str, Any]]:
    """The records of a CSV export, or none if the table is something else."""
    usual = {plain(name): name for name in _FLAT}
    if not usual.keys() <= set(map(plain, table.columns)):
        return {}
    table = table.rename(columns=lambda heading: usual.get(plain(heading), heading))
    if not table.columns.is_unique:
        return {}
    rows = zip(table.index, table.to_dict("records"), strict=True)
    records = {k: {key: _decoded(cell) for key, cell in row.items()} for k, row in rows}
    return records if any(map(recognises, records.values())) else {}


def read(records: dict[int, dict[str, Any]], source: Source) -> pd.DataFrame:
    source.shape, source.told_apart = "Label Studio", True
    answers: list[Answer] = []
    for number, record in records.items():
        with shaped(source, number):
            flat = "annotations" not in record and "data" not in record
            answers += _answers(number, _as_task(record) if flat else record, source)
    tag = source.pick_question(list(dict.fromkeys(answer.tag for answer in answers)))
    answers = [answer for answer in answers if answer.tag == tag]
    buckets = _buckets([answer.lists for answer in answers if answer.lists], source)
    rows = []
    cast: Counter[tuple[str, str]] = Counter()
    for k, (number, task, annotation, _, lists, selected) in enumerate(answers):
        with shaped(source, number):
            who, data = annotation.get("completed_by"), task.get("data") or {}
            if isinstance(who, dict):
                who = who.get("id", who.get("email"))
            problem = task.get("id", f"{source.name} task {number}")
            if "problem" in source.options.named:
                problem = named_field(data, "problem", source)
            if lists is None:
                ranking, texts = _comparison(selected, data, source)
            else:
                ranking = _ranking(lists, buckets, source)
                texts = _texts(data, {item for item, _ in ranking}, source)
            about = prompt_in(data, source), annotation.get("ground_truth") is True, k
            cast[str(problem), str(who)] += 1
        rows += [
            (number, problem, who, item, rank, texts.get(item), place, *about)
            for place, (item, rank) in enumerate(ranking, 1)
        ]
    frame = long_rows(rows, "text", "shown", "prompt", "truth", "ballot")
    frame = frame.astype({"truth": bool, "ballot": int, "shown": int})
    if any(answer.lists is not None for answer in answers):
        frame = frame.drop(columns="shown")
    if max(cast.values()) == 1:
        frame = frame.drop(columns="ballot")
    return frame[frame["truth"]] if source.kind == "gold" and frame["truth"].any() else frame


def _decoded(cell: Any) -> Any:
    try:
        return DECODER.decode(cell) if isinstance(cell, str) and cell[:1] in "[{" else cell
    except json.JSONDecodeError:
        return cell


def _flat_type(value: Any) -> str | None:
    first = value[0] if isinstance(value, list) and value else None
    return next((_TYPES[key] for key in _TYPES if isinstance(first, dict) and key in first), None)


def _as_task(record: dict[str, Any]) -> dict[str, Any]:
    """A flat export has a record for each annotation, with the task's data beside the results."""
    results = [
        {"from_name": key, "type": kind, "value": value[0]}
        for key, value in record.items()
        if (kind := _flat_type(value))
    ]
    annotation = {"completed_by": record.get("annotator"), "result": results}
    return {"id": record["id"], "data": record, "annotations": [annotation]}


def _answers(number: int, task: dict[str, Any], source: Source) -> Iterator[Answer]:
    source.left_out["tasks that nobody annotated"] += not task.get("annotations")
    for annotation in task.get("annotations") or []:
        results = [r for r in annotation.get("result") or [] if r.get("type") in _TYPES.values()]
        if annotation.get("was_cancelled") is True:
            source.left_out["cancelled annotations"] += 1
            continue
        source.left_out["annotations without a ranking"] += not results
        for result in results:
            tag, value = str(result.get("from_name", "rank")), result["value"]
            if result["type"] == "ranker":
                lists = value["ranker"]
                lists = lists if isinstance(lists, dict) else {tag: lists}
                yield Answer(number, task, annotation, tag, lists, None)
            elif value["selected"] in ("left", "right"):
                yield Answer(number, task, annotation, tag, None, value["selected"])
            else:
                source.left_out["comparisons with no winner"] += 1


def _buckets(answers: list[dict], source: Source) -> list[str]:
    """The lists to read, best first. The export does not record which bucket is better."""
    found = list(dict.fromkeys(name for lists in answers for name in lists if name != UNPLACED))
    chosen = list(source.options.buckets)
    several = any(len(lists.keys() - {UNPLACED}) > 1 for lists in answers)
    if set(chosen) - {*found, UNPLACED} or (several and not chosen):
        raise InputError(
            f"The items are sorted into the buckets {listed(found)}. Name those to read, best "
            "first, as in ",
            Use(buckets=as_option(found)),
            ".",
        )
    return chosen


def _ranking(lists: dict[str, Any], buckets: list[str], source: Source) -> Ranking:
    """One list is read in its order. Of several buckets, each is a tie."""
    names = buckets or [name for name in lists if name != UNPLACED]
    groups = [lists.get(name, []) for name in names]
    ranked = nested_ranking(groups[0] if len(groups) == 1 else groups)
    rest = nested_ranking([items for name, items in lists.items() if name not in names])
    source.left_out["unplaced items, taken as unranked"] += len(rest)
    return ranked + [(item, np.nan) for item, _ in rest]


def _texts(data: dict[str, Any], ranked: set[str], source: Source) -> dict[str, Any]:
    """The words of each item, from the List that was ranked. The export does not name it."""
    if "text" in source.options.named:
        data = {"items": named_field(data, "text", source)}
    lists = {}
    for key, value in data.items():
        items = [i for i in value if isinstance(i, dict)] if isinstance(value, list) else []
        words = {str(i.get("id")): i.get("body") or i.get("html") or i.get("title") for i in items}
        if words.keys() >= ranked:
            lists[key] = words
    exact = {key: words for key, words in lists.items() if words.keys() == ranked} or lists
    usual = {key: words for key, words in exact.items() if key in _ITEM_LISTS} or exact
    return next(iter(usual.values())) if len(usual) == 1 else {}


def _comparison(
    selected: str | None, data: dict[str, Any], source: Source
) -> tuple[Ranking, dict[str, Any]]:
    """The two items, left first, and their words. The export does not say which fields they are,
    so they are those named, or a pair such as answer1 and answer2, or just "left" and "right"."""
    keys = list(data)
    pairs = {stem: [keys[k] for k in at] for stem, at in sides.pairs(keys, sides.SHOWN).items()}
    if source.options.named.keys() >= {"left", "right"}:
        shown = [source.options.named[side] for side in ("left", "right")]
        words = [named_field(data, side, source) for side in ("left", "right")]
        items = shown
    elif stems := [stem for stem in (*sides.WORDS, *pairs) if stem in pairs]:
        shown = pairs[stems[0]]
        words = [data[key] for key in shown]
        items = [str(data[key]) for key in pairs["model"]] if "model" in pairs else shown
        items = items if items[0] != items[1] else shown
        if (note := f"the field {shown[0]!r} was taken to be on the left") not in source.notes:
            source.notes.append(note)
    else:
        items, words = ["left", "right"], [None, None]
    ranks = (1, 2) if selected == "left" else (2, 1)
    return list(zip(items, ranks, strict=True)), dict(zip(items, map(as_text, words), strict=True))
