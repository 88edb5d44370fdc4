"""Writing files whole or not at all, and never over an input."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from secrets import token_hex
from typing import Self

from lacpaper.core.errors import InputError

AnyPath = str | PathLike[str]

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
"""Signals that end Python at once, with no `finally` run."""
_unfinished: set[Path] = set()


def _remove_drafts_and_stop(number: int, _: object) -> None:
    for draft in list(_unfinished):
        draft.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


class Outputs:
    """Files that appear together when the `with` block ends well, and otherwise not at all.

    The paths are checked at once, so that a mistake in one does not cost a long run.
    """

    def __init__(
        self, paths: Iterable[AnyPath | None], inputs: Iterable[AnyPath | None] = ()
    ) -> None:
        self._drafts: dict[Path, Path] = {}
        self._writing: AnyPath | None = None
        self._caught: list[signal.Signals] = []
        sources = [source for source in inputs if source and os.path.exists(source)]
        for path in (Path(path) for path in paths if path is not None):
            target = path.resolve()
            if path.exists() and any(map(path.samefile, sources)):
                raise InputError(f"{path} is an input, and would be lost. Choose another name.")
            if target in self._drafts:
                raise InputError(f"{path} is named for two outputs. Give each its own name.")
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not an ordinary file. Give the name of a file.")
            if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
                raise InputError(f"{path} cannot be written. Choose a writable folder that exists.")
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Choose another name.")
            self._drafts[target] = target.with_name(f".{token_hex(8)}{path.suffix}")

    def draft(self, path: AnyPath) -> Path:
        """Where to write what will become `path`."""
        # Python handles a signal only between compiled loops, so none is caught while a fit runs.
        if threading.current_thread() is threading.main_thread():
            for stop in (stop for stop in _STOPS if signal.getsignal(stop) == signal.SIG_DFL):
                self._caught.append(stop)
                signal.signal(stop, _remove_drafts_and_stop)
        self._writing, draft = path, self._drafts[Path(path).resolve()]
        _unfinished.add(draft)
        return draft

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        try:
            if failure is None:
                self._publish()
            elif isinstance(failure, OSError) and failure.errno and self._writing is not None:
                self._name_the_file(failure, self._writing)
        finally:
            for draft in self._drafts.values():
                draft.unlink(missing_ok=True)
                _unfinished.discard(draft)
            for stop in self._caught:
                signal.signal(stop, signal.SIG_DFL)

    def _publish(self) -> None:
        for target, draft in self._drafts.items():
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)

    def _name_the_file(self, failure: OSError, path: AnyPath) -> None:
        """A failed write names no file, or a draft that the user never heard of."""
        if failure.filename in (None, str(self._drafts[Path(path).resolve()])):
            failure.filename = str(path)
