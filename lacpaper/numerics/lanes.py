"""Working on many independent cases at once, one in each *lane* of the processor's SIMD registers.

Numba gives a loop SIMD instructions only if it has no calls, and if its arrays cannot overlap. So
the cases are laid side by side in the fields of a record, and exp and log are written out here.
"""

import math

import numpy as np

from lacpaper.numerics.compiled import inlined

LANES = 64
_CACHE_LINE = 64
_LOG_2 = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(10, -1, -1))
_ATANH_SERIES = tuple(1 / k for k in range(13, 0, -2))
_FRACTION_BITS, _EXPONENT_OF_ONE = 52, 1023
_ROOT_HALF_BITS = np.float64(0.5**0.5).view(np.int64)


def lane_record(*names: str, **rows: int) -> np.dtype:
    """A record with (LANES,) numbers for each of `names`, and (n, LANES) for each of `rows`."""
    fields = [(name, float, (LANES,)) for name in names]
    tables = [(name, float, (count, LANES)) for name, count in rows.items()]
    return np.dtype([*fields, *tables], align=True)


def records(count: int, record: np.dtype) -> np.ndarray:
    """Zeros that start on a line of the cache, so that no SIMD word straddles two."""
    size = count * record.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(record)


@inlined
def polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """By Horner's rule, with the highest power first."""
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@inlined
def exp(x: float) -> float:
    """To twelve digits, for x up to 700. Below -100 it stays at exp(-100)."""
    x = max(x, -100.0)
    doublings = np.rint(x * (1 / _LOG_2))
    power = np.int64((np.int32(doublings) + _EXPONENT_OF_ONE) << _FRACTION_BITS).view(np.float64)
    return power * polynomial(_EXP_SERIES, x - doublings * _LOG_2)


@inlined
def log(x: float) -> float:
    """To twelve decimals, for a positive x. Any other gives NaN."""
    bits = np.float64(x).view(np.int64)
    doublings = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    near_one = np.int64(bits - (doublings << _FRACTION_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    found = np.int32(doublings) * _LOG_2 + 2 * ratio * polynomial(_ATANH_SERIES, ratio * ratio)
    return found if x > 0 else np.nan
