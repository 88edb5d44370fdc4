"""Votes that fit in memory only if they stay sparse or counted. Each job has its own process."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lacpaper
from benchmarks import inputs
from benchmarks.timing import Row, peak_megabytes, python, timed

COMPARISONS = {
    "100,000 comparisons of 5,000 items": (5_000, 100_000),
    "1,000,000 comparisons of 200 items": (200, 1_000_000),
}
ELECTION = "PrefLib file of 4,000,000 voters"


def large() -> Iterator[Row]:
    """Comparisons go from frame to frame, and the election from its file to a frame."""
    for name, shape in COMPARISONS.items():
        for method in ("lac+", "borda"):
            yield _alone(method, name)
        row = _alone("bradley-terry", name)
        row.peer, row.peer_seconds = "evalica", timed(_evalica(*shape))[0]
        yield row
    for method in ("lac+", "borda", "stuart"):
        yield _alone(method, ELECTION)
    yield _reading()


def _reading() -> Row:
    """Real comparisons, beside the peer that also learns whom to believe."""
    from crowdkit.aggregation import NoisyBradleyTerry

    frame = lacpaper.datasets.reading().frame
    ballots = frame.groupby(["annotator", "ballot"])
    theirs = ballots["item"].agg(left="first", right="last").reset_index(names=["worker", "ballot"])
    theirs["label"] = frame["item"][ballots["rank"].idxmin()].to_numpy()
    seconds = timed(lambda: lacpaper.aggregate(frame).rankings)[0]
    peer_seconds = timed(lambda: NoisyBradleyTerry().fit_predict(theirs))[0]
    return Row("lac+", "the reading set", seconds, "crowd-kit's NoisyBT", peer_seconds)


def _alone(method: str, name: str) -> Row:
    seconds, megabytes = map(float, python("-m", __name__, method, name).split())
    return Row(method, name, seconds, megabytes=megabytes)


def _evalica(items: int, count: int) -> Callable[[], object]:
    import evalica

    frame = inputs.comparisons(items, count)
    winners = frame["winner"].map({"left": evalica.Winner.X, "right": evalica.Winner.Y})
    return partial(evalica.bradley_terry, frame["left"], frame["right"], winners)


def _seconds(method: str, name: str) -> float:
    if name in COMPARISONS:
        frame = inputs.comparisons(*COMPARISONS[name])
        return timed(lambda: lacpaper.aggregate(frame, method).rankings)[0]
    with TemporaryDirectory() as folder:
        path = Path(folder, "election.soc")
        path.write_text(inputs.election(4_000_000))
        return timed(lambda: lacpaper.aggregate(lacpaper.read(path), method).rankings)[0]


if __name__ == "__main__":
    print(_seconds(*sys.argv[1:]), peak_megabytes())
