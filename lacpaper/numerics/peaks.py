"""The peak of a smooth function that is known only at evenly spaced points."""

import numpy as np

from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import inner_kernel

POINTS = 5
"""How many points a polynomial is put through. With three, its peak leans towards the points."""
_POWERS = np.linalg.inv(np.vander(np.arange(POINTS, dtype=float)))
"""From the values at 0, 1, 2 and so on to the polynomial's coefficients, highest power first."""
_HALVINGS = 16


@inner_kernel
def at_peak(heights: Floats, values: Floats) -> float:
    """Interpolate `values` at the place where the interpolated `heights` are greatest."""
    top, last = int(heights.argmax()), len(heights) - 1
    first = min(max(top - POINTS // 2, 0), len(heights) - POINTS)
    a, b, c, d, _ = _coefficients(heights, first)
    low, high = float(max(top - 1, 0) - first), float(min(top + 1, last) - first)
    for _halving in range(_HALVINGS):
        x = (low + high) / 2
        rising = ((4 * a * x + 3 * b) * x + 2 * c) * x + d > 0
        low, high = (x, high) if rising else (low, x)
    a, b, c, d, e = _coefficients(values, first)
    return (((a * x + b) * x + c) * x + d) * x + e


@inner_kernel
def _coefficients(values: Floats, first: int) -> tuple[float, float, float, float, float]:
    a = b = c = d = e = 0.0
    for k in range(POINTS):
        value = values[first + k]
        a, b, c = a + _POWERS[0, k] * value, b + _POWERS[1, k] * value, c + _POWERS[2, k] * value
        d, e = d + _POWERS[3, k] * value, e + _POWERS[4, k] * value
    return a, b, c, d, e
