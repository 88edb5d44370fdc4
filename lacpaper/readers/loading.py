"""From paths to a `Reading`. A format is one module and one line of `FORMATS`."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

from lacpaper.core.errors import InputError, Use
from lacpaper.core.wording import listed
from lacpaper.layouts.context import Kind, Options, told_of
from lacpaper.readers import joining
from lacpaper.readers.reading import Reading
from lacpaper.readers.source import Source, stem

FORMATS = {
    "csv": ("delimited", (".csv", ".tsv", ".tab", ".txt", "")),
    "xlsx": ("workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
    "parquet": ("parquet", (".parquet", ".pq")),
    "json": ("json_files", (".json", ".jsonl", ".ndjson")),
    "preflib": ("preflib", (".soc", ".soi", ".toc", ".toi")),
}
"""Name -> the module with its `read(source)`, imported on first use, and its file endings."""


def load(paths: Sequence[str | PathLike[str]], kind: Kind, options: Options) -> Reading:
    """Read files, leaving to `Reading.check` what only all their rows together can show.

    Refusals spell options as the command does.
    """
    files = list({Path(path).resolve(): Path(path) for path in paths}.values())
    if not files:
        raise InputError("Give at least one file to read.")
    if options.format not in (None, *FORMATS):
        raise InputError(f"format must be one of {listed(FORMATS)}, not {options.format!r}.")
    distinct = len(set(map(stem, files))) == len(files)
    sources = [
        Source(path=file, name=stem(file) if distinct else str(file), kind=kind, options=options)
        for file in files
    ]
    frames = [_read_file(source) for source in sources]
    nameless = [kind == "votes" and _is_nameless(frame) for frame in frames]
    if not all(nameless):
        each = zip(frames, sources, nameless, strict=True)
        frames = [joining.with_named_voters(f, s) if lacks else f for f, s, lacks in each]
    reading = Reading(sources, joining.one_spelling(joining.without_apostrophes(frames)))
    if kind == "gold":
        reading.refuse_second_rankings(["problem"])
    return reading


def load_gold(path: Path, votes: Reading) -> Reading:
    """Read known orders with the options of the votes, but for those about their container."""
    given = votes.sources[0].options
    return load([path], "gold", replace(given, sheet=None, format=None))


def _read_file(source: Source) -> pd.DataFrame:
    try:
        return _read_opened(source)
    except InputError as found:
        error = found
    except OSError as cause:
        error = InputError(f"The file cannot be read ({cause.strerror or cause}). Check the path.")
    except RecursionError:
        error = InputError("The JSON is nested too deeply. Keep it within 200 levels.")
    except UnicodeEncodeError as cause:
        error = InputError(
            f"{listed([cause.object])} holds half of a Unicode character. Remove it."
        )
    finally:
        source.content = b""
    error.file, error.unit, error.audience = source.label, source.unit, "command"
    raise error


def _read_opened(source: Source) -> pd.DataFrame:
    source.open()
    by_ending = [name for name, (_, endings) in FORMATS.items() if source.ending in endings]
    if not (name := source.options.format or "".join(by_ending)):
        raise InputError(
            f"{source.ending!r} is an unknown ending. Give ",
            Use(format="NAME"),
            f", one of {listed(FORMATS)}.",
        )
    frame = resolve_name(f"{__package__}.{FORMATS[name][0]}:read")(source)
    if frame.empty or (source.kind == "labels" and "label" not in frame):
        why = "".join(f" {line}" for line in told_of(source.left_out))
        raise InputError(f"The file has no {source.kind} in it. It needs at least one.{why}")
    if source.kind == "gold":
        frame = frame[["problem", "item", "rank"]]
    return joining.as_text_ids(frame)


def _is_nameless(frame: pd.DataFrame) -> bool:
    return "ballot" in frame and bool(frame["annotator"].isna().all())
