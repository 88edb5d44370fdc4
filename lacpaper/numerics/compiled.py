"""Compiling loops with Numba, and running them on every core."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from hashlib import sha256
from threading import current_thread
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher

Part = TypeVar("Part")
Answer = TypeVar("Answer")
_WORKER = "lacpaper-worker"


class _ForgivingCache(FunctionCache):
    """The cache only saves time, so a file that cannot be read or written must not stop a run."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba looks for changes only in the kernel's own file.
        return super()._index_key(sig, codegen), _digest(self._py_func)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise nearly anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


@cache
def _digest(function: FunctionType) -> str:
    """A hash of a function's code, of the constants that it reads and of the kernels it calls."""
    code = function.__code__
    parts: list[object] = [code.co_code, code.co_names, code.co_consts]
    for name in code.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, Dispatcher):
            parts.append(_digest(value.py_func))
        elif isinstance(value, int | float | tuple | np.ndarray):
            parts.append(value)
    return sha256(repr(parts).encode()).hexdigest()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call, and keep the machine code for the next process."""
    return _compiled(function)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that makes no arrays, and so need not count references to those that it is given.

    That counting would take most of the time of a short function that is called for every ballot.
    """
    return _compiled(function, _nrt=False)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """An inner kernel that is copied into its callers, so that their loops can use SIMD."""
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    # Letting sums be reordered is what allows SIMD; infinities and NaN keep their meaning.
    relaxed = {"contract", "reassoc", "nsz"}
    settings: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": relaxed}
    compiled: Any = numba.njit(**settings, **options)(function)
    with suppress(RuntimeError):  # Neither the installation nor the user's cache is writable.
        compiled._cache = _ForgivingCache(function)  # As `cache=True` does, with Numba's own class.
    return compiled


def in_parallel(function: Callable[[Part], Answer], parts: Iterable[Part]) -> list[Answer]:
    """Map over `parts` in threads, as many as `NUMBA_NUM_THREADS` allows.

    Callers cut their parts by size alone, so the number of threads never changes a result.
    """
    parts = list(parts)
    threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    # A job that waited for jobs of its own could wait for ever, with every thread taken.
    if len(parts) <= 1 or threads <= 1 or current_thread().name.startswith(_WORKER):
        return [function(part) for part in parts]
    return list(_pool(threads, os.getpid()).map(function, parts))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Starting threads takes as long as a small job, so they are kept. A fork inherits none."""
    return ThreadPoolExecutor(threads, _WORKER)
