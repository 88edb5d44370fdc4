"""What the user says about a table, and what is learnt on the way to its votes."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from lacpaper.core.columns import LABEL_NAMES, RANKING_NAMES, Names
from lacpaper.core.errors import COLUMN_OPTIONS, InputError, Use
from lacpaper.core.wording import listed

Kind = Literal["votes", "gold", "labels"]
LAYOUTS = ("ranks", "orderings", "scores")
NO_LOSS = (
    *("rows above the header", "repeats of the header", "repeated entries, counted once"),
    *("empty ranks, taken as unranked", "unplaced items, taken as unranked", "empty places"),
    *("tasks that nobody annotated", "records that nobody ranked"),
)
"""What may be left out of a table without any ballot, or any part of one, going with it."""


@dataclass(frozen=True)
class Options:
    """What the user says about their votes; `lacpaper.read` describes each."""

    named: Mapping[str, str] = field(default_factory=dict)
    """Part, such as "problem" or "score" -> the heading of its column."""
    layout: str | None = None
    columns: Sequence[str] = ()
    ignore: Sequence[str] = ()
    unranked: Sequence[str] = ()
    sides: Sequence[str] = ()
    separator: str | None = None
    sheet: str | None = None
    question: str | None = None
    buckets: Sequence[str] = ()
    format: str | None = None
    encoding: str | None = None


def to_options(**given: Any) -> Options:
    """Check the keywords of `lacpaper.read`, and gather them."""
    named = {part: name for part in COLUMN_OPTIONS if (name := given.pop(part, None)) is not None}
    if unknown := given.keys() - (Options.__annotations__.keys() - {"named"}):
        raise InputError(f"There is no option {listed(unknown)}. See help(lacpaper.read).")
    for option in ("columns", "ignore", "unranked", "sides", "buckets"):
        given[option] = tuple(as_names(given.get(option)))
    if given.get("layout") not in (None, *LAYOUTS):
        raise InputError(f"layout must be one of {listed(LAYOUTS)}, not {given['layout']!r}.")
    if len(named.keys() & {"rank", "score", "ranking"}) > 1:
        raise InputError("Name only one of the rank, the score and the ranking column.")
    if len(given["sides"]) == 1:
        raise InputError("Give two sides: what stands for a win by the left, and by the right.")
    return Options(named, **given)


def as_names(value: Any) -> list[str]:
    """The names in a list, or in one line of CSV."""
    if isinstance(value, str):
        value = next(csv.reader(io.StringIO(value), skipinitialspace=True), [])
    elif not isinstance(value, Iterable):
        value = [] if value is None else [value]
    return [str(name).strip() for name in value]


def as_option(names: Iterable[object]) -> str:
    """The line of CSV that `as_names` reads as these names."""
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().removesuffix("\r\n")


@dataclass(kw_only=True)
class Context:
    """One table's options, and what there is to tell the user of how it was read."""

    options: Options
    kind: Kind = "votes"
    name: str = ""
    """The file's name, from which ids that it lacks are made. A frame has none."""
    unit: str = "Row"
    """What the table's index counts."""
    shape: str = ""
    """How the table was understood, for the summary."""
    whole_rankings: bool = True
    """Whether each ranking is given in one piece, as opposed to an item a row."""
    told_apart: bool = False
    """Whether somebody's several rankings of a problem are known to be separate ballots."""
    anonymous: bool = False
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    @property
    def is_file(self) -> bool:
        return bool(self.name)

    @property
    def names(self) -> Names:
        return LABEL_NAMES if self.kind == "labels" else RANKING_NAMES

    def pick_question(self, questions: Sequence[str]) -> str:
        """The one ranking question of an export that is to be read."""
        wanted = self.options.question
        if not questions:
            raise InputError("No ranking was found. Export a project with submitted rankings.")
        if wanted in questions or (wanted is None and len(questions) == 1):
            return wanted or questions[0]
        raise InputError(
            f"The questions that could be rankings are {listed(questions)}. Choose the ranking to "
            "read with ",
            Use(question="NAME"),
            ".",
        )


def told_of(left_out: Counter[str]) -> list[str]:
    """A line of the summary for each thing that was left out."""
    return [f"Left out: {why}: {count:,}." for why, count in left_out.items() if count]
