"""Every ranking and label method, frame in and frame out, beside its fastest peer."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from crowdkit import aggregation

import lacpaper
from benchmarks import inputs, peers
from benchmarks.timing import Row, timed
from lacpaper.aggregation import refusal
from lacpaper.encoding import encode
from lacpaper.experiments import dawid_skene
from lacpaper.labels import LABEL_METHODS
from lacpaper.metrics import position_accuracy

MODELS = ("lac+", "lac")
"""The methods whose peer is crowd-kit's Dawid-Skene, with a rank as the label."""
_ONLY_MODELS = ("500 Mallows", "500 Thurstone", "50,000 Thurstone", "12 items", "16 items")


def models() -> Iterator[Row]:
    """LAC+ and LAC."""
    for name, make in inputs.CROWDS.items():
        crowd = make()
        seconds, theirs = timed(partial(dawid_skene, crowd.frame))
        for row in _ours(crowd, name, MODELS):
            row.peer, row.peer_seconds = "crowd-kit", seconds
            row.peer_accuracy = position_accuracy(theirs, crowd.truth)
            yield row


def rankings() -> Iterator[Row]:
    """The other ranking methods."""
    others = tuple(method for method in lacpaper.METHODS if method not in MODELS)
    for name, make in inputs.CROWDS.items():
        if name not in _ONLY_MODELS:
            yield from _against_peers(make(), name, others, with_peers=name != "ties")


def kemeny() -> Iterator[Row]:
    """Exact Kemeny on one problem at a time."""
    for size in (7, 10, 15, 20):
        crowd = inputs.base(1, kind="thurstone", items=size, ratio=0.5)
        yield from _against_peers(crowd, f"{size} items", ("kemeny",))


def labels() -> Iterator[Row]:
    """The label methods. Three of them are crowd-kit's own, so only the overhead is measured."""
    rivals = {"majority": aggregation.MajorityVote}
    rivals |= dict.fromkeys(
        ["hierarchical", "wra", "dawid-skene", "raykar"], aggregation.DawidSkene
    )
    for items, people in [(500, 10), (100_000, 10_000)]:
        rng = np.random.default_rng(inputs.SEED)
        truth, item = rng.integers(2, size=items), np.repeat(np.arange(items), 5)
        who = (rng.integers(people, size=(items, 1)) + np.arange(5)).ravel() % people
        label = truth[item] ^ (rng.random(len(item)) < rng.uniform(0, 0.5, people)[who])
        frame = pd.DataFrame({"item": item, "annotator": who, "label": label})
        renamed = frame.set_axis(["task", "worker", "label"], axis=1)
        for method in LABEL_METHODS if items == 500 else rivals:
            seconds, found = timed(partial(_labelled, frame, method))
            row = Row(
                method, f"{items:,} items", seconds, accuracy=np.mean(found["label"] == truth)
            )
            if method in rivals:
                row.peer_seconds, theirs = timed(partial(rivals[method]().fit_predict, renamed))
                row.peer, row.peer_accuracy = "crowd-kit", np.mean(theirs.sort_index() == truth)
            yield row


def _against_peers(
    crowd: lacpaper.Crowd, name: str, methods: tuple[str, ...], with_peers: bool = True
) -> Iterator[Row]:
    problems, count = peers.problems_of(crowd.frame), crowd.truth["problem"].nunique()
    for row in _ours(crowd, name, methods):
        rivals = peers.PEERS.get(row.subject, {}) if with_peers else {}
        if times := {peer: seconds(problems) * count for peer, seconds in rivals.items()}:
            row.peer, row.peer_seconds = min(times.items(), key=lambda entry: entry[1])
        yield row


def _ours(crowd: lacpaper.Crowd, name: str, methods: tuple[str, ...]) -> Iterator[Row]:
    data = encode(crowd.frame)
    for method in methods:
        if not refusal(data, method):
            seconds, found = timed(partial(_answer, crowd.frame, method))
            yield Row(method, name, seconds, accuracy=position_accuracy(found, crowd.truth))


def _answer(frame: pd.DataFrame, method: str) -> pd.DataFrame:
    return lacpaper.aggregate(frame, method).rankings


def _labelled(frame: pd.DataFrame, method: str) -> pd.DataFrame:
    return lacpaper.aggregate_labels(frame, method).labels
