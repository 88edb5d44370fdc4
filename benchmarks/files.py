"""Every reader and writer, the simulator and the report, as functions and as commands."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import lacpaper
from benchmarks import inputs
from benchmarks.timing import Row, command, timed
from tests import vote_files

_PANDAS: dict[str, Callable[[Path], object]] = {
    "long.csv": partial(pd.read_csv, dtype={"problem": str, "annotator": str, "item": str}),
    "long.xlsx": partial(pd.read_excel, engine="calamine"),
    "long.parquet": pd.read_parquet,
    "long.json": pd.read_json,
    "battles.csv": partial(pd.read_csv, dtype=str),
}
"""These only parse the file; `lacpaper.read` also checks the votes."""


def readers() -> Iterator[Row]:
    """Each format at two sizes, and CSV at a million ranks and a million battles."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for problems in (500, 5_000):
            lists = inputs.base(problems).frame.groupby(["problem", "annotator"])["item"].agg(list)
            votes = [(f"p{p}", f"w{j}", [[x] for x in order]) for (p, j), order in lists.items()]
            paths = [vote_files.write(folder, form, votes) for form in vote_files.WRITERS]
            paths.append(folder / "preflib.soc")
            lines = [f"1: {','.join(str(ord(x) - 64) for x in order)}" for order in lists]
            names = [f"# ALTERNATIVE NAME {k}: {x}" for k, x in enumerate("ABCDE", 1)]
            paths[-1].write_text("\n".join(names + lines))
            for path in paths:
                yield _read(path, f"{15 * problems:,} ranks")
        inputs.base(66_667).frame.to_csv(folder / "long.csv", index=False)
        yield _read(folder / "long.csv", "1,000,005 ranks")
        for size in (100_000, 1_000_000):
            inputs.battles(size).to_csv(folder / "battles.csv", index=False)
            yield _read(folder / "battles.csv", f"{size:,} battles")


def _read(path: Path, size: str) -> Row:
    row = Row(path.name, size, timed(partial(lacpaper.read, path))[0])
    if path.name in _PANDAS:
        row.peer, row.peer_seconds = "pandas", timed(partial(_PANDAS[path.name], path))[0]
    return row


def outputs() -> Iterator[Row]:
    """The simulator, the writers and the report."""
    with TemporaryDirectory() as name:
        for problems in (500, 50_000):
            result = lacpaper.aggregate(inputs.base(problems).frame)
            jobs = {
                "simulate": partial(inputs.base, problems),
                "pairs": partial(lacpaper.preference_pairs, result),
                "report": partial(lacpaper.write_report, result, Path(name, "report.html")),
            }
            for ending in ("csv", "json", "jsonl", "xlsx"):
                path = Path(name, f"out.{ending}")
                jobs[f"write {ending}"] = partial(lacpaper.write_table, result.rankings, path)
            for subject, job in jobs.items():
                yield Row(subject, f"{problems:,} problems", timed(job)[0])


def commands() -> Iterator[Row]:
    """Whole processes, start-up included."""
    with TemporaryDirectory() as folder:
        for problems in (500, 50_000):
            frame = inputs.base(problems).frame
            frame.to_csv(Path(folder, "votes.csv"), index=False)
            best = frame[frame["rank"] == 1].set_axis(["item", "annotator", "label", "_"], axis=1)
            best.drop(columns="_").to_csv(Path(folder, "labels.csv"), index=False)
            methods = ("lac+", "lac", "bradley-terry", "borda", "kemeny")
            lines = {name: f"aggregate votes.csv --method {name}" for name in methods}
            lines |= {
                "lac+ with a report": "aggregate votes.csv --report report.html",
                "lac+ with pairs": "aggregate votes.csv --pairs pairs.jsonl",
                "lac+ to xlsx": "aggregate votes.csv -o out.xlsx",
                "labels": "labels labels.csv",
                "simulate": f"simulate --problems {problems}",
            }
            for subject, line in lines.items():
                seconds, _ = timed(partial(command, *line.split(), cwd=folder))
                yield Row(subject, f"{problems:,} problems", seconds)
