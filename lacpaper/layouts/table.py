"""A table, with its columns sorted into those whose part is known and the others."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain

import numpy as np
import pandas as pd

from lacpaper.core.codes import factorized
from lacpaper.core.columns import find, plain
from lacpaper.core.errors import InputError, Rows, Use
from lacpaper.core.wording import listed
from lacpaper.layouts import ids, sides
from lacpaper.layouts.context import Context, as_names
from lacpaper.numerics.arrays import Ints

_BOOKKEEPING = re.compile(r"|id|index|row|#|timestamp|unnamed\d+|indexlevel\d+|ballot(id)?")

Columns = tuple[pd.Series, pd.Series]
"""What is said of each side of a comparison."""


class Table:
    """What a shape is given. A file's cells are text, and a frame's are whatever they were.

    `parts` has the columns that the user named, and those that mean the same in every shape, such
    as the problem. A shape looks among the `others` for what it needs, and marks it with `use`.
    """

    def __init__(self, frame: pd.DataFrame, context: Context) -> None:
        self.context, self.index, self.headings = context, frame.index, list(frame.columns)
        if context.kind == "gold":
            self._keep_options_that_apply()
        self.options = context.options
        self.others = [column for _, column in frame.items()]
        self.use(*self._named("ignored column", self.options.ignore))
        self.chosen = self._named("ranking's column", self.options.columns)
        self.use(*self.chosen)
        self.parts = self._find_parts()

    @property
    def said_wide(self) -> bool:
        """Whether the user says that each ranking is spread over columns."""
        return bool(self.options.layout or self.chosen)

    @property
    def candidates(self) -> list[pd.Series]:
        """The columns that a ranking may be spread over."""
        return self.chosen or [column for column in self.others if not is_bookkeeping(column)]

    def find(self, part: str, *levels: str) -> pd.Series | None:
        """The column named as this part, or else another with one of the headings in `levels`."""
        if part in self.parts:
            return self.parts[part]
        found = find([column.name for column in self.others], {part: levels}, {})
        return self.others[found[part]] if found else None

    def headed(self, *keys: str) -> list[pd.Series]:
        """The other columns whose plain headings are among the `keys`."""
        return [column for column in self.others if plain(column.name) in keys]

    def paired(self, marks: Iterable[tuple[str, str]]) -> dict[str, Columns]:
        """The other columns that come in pairs, such as model_a and model_b, by their stem."""
        found = sides.pairs([column.name for column in self.others], marks)
        return {
            stem: (self.others[one], self.others[other]) for stem, (one, other) in found.items()
        }

    def use(self, *columns: pd.Series | None) -> None:
        used = set(map(id, columns))
        self.others = [column for column in self.others if id(column) not in used]

    def codes(self, part: str) -> Ints:
        """A number, 0 or more, for each row's id. With no such column they are all alike."""
        if part not in self.parts:
            return np.zeros(len(self.index), np.int64)
        return factorized(self.parts[part])[0] + 1

    def missing(self, part: str) -> InputError:
        return InputError(
            f"There is no {part} column among {listed(self.headings)}. Head one {part!r}, or name "
            "it with ",
            Use(**{part: "NAME"}),
            ".",
        )

    def _named(self, what: str, names: Sequence[str]) -> list[pd.Series]:
        given = {f"{what} {k}": name for k, name in enumerate(names, 1)}
        return [self.others[k] for k in find([c.name for c in self.others], {}, given).values()]

    def _find_parts(self) -> dict[str, pd.Series]:
        named = dict(self.options.named)
        # The words behind an id may be the id itself, so their column can play two parts.
        words = {p: self._named(p, [named.pop(p)])[0] for p in ("prompt", "text") if p in named}
        several = {
            part: self._named(part, as_names(named.pop(part)))
            for part in ("problem", "item", "left", "right")
            if len(as_names(named.get(part))) > 1 and not self._has([named[part]])
        }
        self.use(*chain(*several.values()))
        settled = {"ranking", *words, *several}
        names = {part: levels for part, levels in self.context.names.items() if part not in settled}
        found = find([column.name for column in self.others], names, named)
        parts = {part: self.others[k] for part, k in found.items()} | words
        self.use(*parts.values())
        pieces = several.pop("problem", [parts["problem"]] if "problem" in parts else [])
        parts |= {part: reduce(ids.joined, columns) for part, columns in several.items()}
        if pieces and self.context.kind != "labels":
            if plain(pieces[0].name) in ("prompt", "question", "query") and _is_prose(pieces[0]):
                parts.setdefault("prompt", pieces[0])
            for turn in self.headed("turn")[:1]:  # A conversation is judged turn by turn.
                pieces.append(parts.setdefault("turn", turn))
            self.use(*pieces)
            parts["problem"] = reduce(partial(ids.joined, headed=True), pieces)
            if len(pieces) > 1:
                self.context.notes.append(f"a problem is named by {listed(c.name for c in pieces)}")
        for part in parts.keys() & {"problem", "annotator", "item"}:
            parts[part] = ids.numbered(parts[part])
        if not self.context.is_file:
            parts = {
                part: column for part, column in parts.items() if part not in ("prompt", "text")
            }
        return parts

    def _has(self, names: Iterable[str]) -> bool:
        return set(map(plain, names)) <= set(map(plain, self.headings))

    def _keep_options_that_apply(self) -> None:
        """The options describe the votes. Gold may share their headings, or use the usual ones."""
        given = self.context.options
        named = {p: n for p, n in given.named.items() if self._has([n]) or self._has(as_names(n))}
        self.context.options = replace(
            given,
            named=named,
            columns=[name for name in given.columns if self._has([name])],
            ignore=[name for name in given.ignore if self._has([name])],
        )


def is_bookkeeping(column: pd.Series) -> bool:
    """Whether a column only numbers or dates the rows. "No" may also be an answer."""
    key = plain(column.name)
    return bool(_BOOKKEEPING.fullmatch(key)) or (key == "no" and _counts_rows(column))


def fault(column: pd.Series, position: int | np.integer, *mend: str | Use) -> InputError:
    """The error for one cell."""
    row: Hashable = column.index[position]
    cell = listed(column.iloc[[position]].tolist())
    return InputError(Rows(row), f" has {cell} in the column {column.name!r}", *mend)


def _counts_rows(column: pd.Series) -> bool:
    return bool((pd.to_numeric(column, errors="coerce").diff().iloc[1:] > 0).all())


def _is_prose(column: pd.Series) -> bool:
    return any(isinstance(cell, str) and " " in cell for cell in column.iloc[:20])
