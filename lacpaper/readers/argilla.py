"""Argilla's exports of a dataset with a ranking question: from 2.x's server, and from 1.x."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from lacpaper.core.errors import InputError, Rows
from lacpaper.layouts.literals import Ranking, nested_ranking
from lacpaper.readers.exports import as_text, long_rows, named_field, prompt_in, shaped
from lacpaper.readers.source import Source

_NO_RANKS = (
    " has a response with no ranks. Argilla 2's SDK drops them when it exports (to_json, to_list, "
    "to_datasets, to_hub), and leaves the question's own order, whatever people chose. Two routes "
    "keep the ranks: save the answer to GET /api/v1/datasets/DATASET_ID/records?include=responses "
    "as JSON, or press Export to Hub on the dataset's page and download the Parquet file."
)
_NUMBERED = re.compile(r"(.*?)(\d+)")

Response = tuple[str, Any, Any, Any]
"""question, user, status, value."""


def recognises(record: dict[str, Any]) -> bool:
    responses = record.get("responses")
    return (
        (isinstance(responses, dict | list) and "fields" in record)
        or (isinstance(responses, dict) and any(map(_by_users, responses.values())))
        or any(key.endswith(".responses") or _by_users(value) for key, value in record.items())
    )


def read(records: dict[int, dict[str, Any]], source: Source) -> pd.DataFrame:
    source.shape = "Argilla"
    responses = {}
    for number, record in records.items():
        with shaped(source, number):
            responses[number] = list(_responses(record))
    lists = [
        (q, value) for found in responses.values() for q, *_, value in found if _is_list(value)
    ]
    # A list with no ranks answers a question of several labels, unless there is nothing else.
    ranked = [question for question, value in lists if _has_ranks(value)]
    wanted = [question for question, _ in lists if question == source.options.question]
    question = source.pick_question(
        list(dict.fromkeys(wanted or ranked or [q for q, _ in lists[:1]]))
    )
    rows = []
    for number, record in records.items():
        answers = [response for response in responses[number] if response[0] == question]
        source.left_out["records that nobody ranked"] += not answers
        with shaped(source, number):
            fields = record | (record.get("fields") or {})
            if isinstance(record.get("metadata"), dict):
                fields = record["metadata"] | fields
            problem = record.get("external_id") or record.get("id")
            problem = problem or f"{source.name} record {number}"
            if "problem" in source.options.named:
                problem = named_field(fields, "problem", source)
            prompt, texts = prompt_in(fields, source), None
            for count, (_, user, status, value) in enumerate(answers, 1):
                state = "submitted" if status is None else status.strip().lower()
                if state not in ("submitted", "draft", "discarded"):
                    raise ValueError(f"a response has the status {status!r}")
                if state != "submitted" or not value:
                    source.left_out[f"{state if value else 'empty'} responses"] += 1
                    continue
                if user is None:
                    user, source.anonymous = f"{source.name} response {number}.{count}", True
                if not _has_ranks(value):
                    raise InputError(Rows(number), _NO_RANKS)
                ranking = _ranking(value)
                if texts is None or any(item not in texts for item, _ in ranking):
                    texts = _texts(fields, [item for item, _ in ranking], source)
                rows += [(number, problem, user, x, rank, prompt, texts[x]) for x, rank in ranking]
    if any(status is None for found in responses.values() for _, _, status, _ in found):
        source.notes.append("this export does not mark drafts, so every response was counted")
    return long_rows(rows, "prompt", "text")


def _by_users(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and {"user_id", "value"} <= first.keys()


def _responses(record: dict[str, Any]) -> Iterator[Response]:
    nested = record.get("responses")
    if isinstance(nested, list):  # The REST API: a response for each user, with all their answers.
        for response in nested:
            for question, answer in (response.get("values") or {}).items():
                yield question, response.get("user_id"), response.get("status"), answer["value"]
        return
    for key, value in (nested if isinstance(nested, dict) else record).items():
        if key.endswith(".responses") and value:  # 2.x flattened: parallel lists.
            users, states = (record.get(f"{key}.{part}") for part in ("users", "status"))
            unknown = [None] * len(value)
            for user, status, answer in zip(
                users or unknown, states or unknown, value, strict=True
            ):
                yield key.removesuffix(".responses"), user, status, answer
        elif _by_users(value):  # 2.x nested, and 1.x as a Hugging Face data set.
            for response in _as_list(value):
                yield key, response["user_id"], response.get("status"), response["value"]


def _as_list(value: Any) -> list[Any]:
    """Hugging Face data sets store a list of objects as an object of lists."""
    if isinstance(value, dict):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return value


def _is_list(value: Any) -> bool:
    if isinstance(value, dict):
        return "rank" in value
    return isinstance(value, list) and any(not isinstance(v, dict) or "value" in v for v in value)


def _has_ranks(value: Any) -> bool:
    ranks = value["rank"] or [] if isinstance(value, dict) else map(_rank_of, value)
    return any(rank is not None for rank in ranks)


def _rank_of(entry: Any) -> Any:
    return entry.get("rank") if isinstance(entry, dict) else None


def _ranking(value: Any) -> Ranking:
    return nested_ranking({entry["value"]: entry.get("rank") for entry in _as_list(value)})


def _texts(fields: dict[str, Any], items: list[str], source: Source) -> dict[str, str | None]:
    """The words of each item: the field of its name, or else of its number, where the items are
    such as reply-1 and reply-2, and just one series of fields is numbered in the same way."""
    if any(item in fields for item in items):
        return {item: as_text(fields.get(item)) for item in items}
    numbers = {item: match[2] for item in items if (match := _NUMBERED.fullmatch(item))}
    series: dict[str, dict[str, Any]] = {}
    for name, value in fields.items():
        if match := _NUMBERED.fullmatch(name):
            series.setdefault(match[1], {})[match[2]] = value
    stems = [stem for stem in series if sorted(series[stem]) == sorted(numbers.values())]
    if len(stems) != 1 or len(numbers) < len(items):
        return dict.fromkeys(items)
    note = f"the items' words were taken from the fields {stems[0]!r} with the same numbers"
    source.notes += [note] * (note not in source.notes)
    return {item: as_text(series[stems[0]][number]) for item, number in numbers.items()}
