"""The standard Normal distribution inside compiled loops, to ten digits and with no branches.

Its tail is its density times Mills' ratio, which is smooth enough to be fitted by one polynomial
after a change of variable (Shepherd and Laframboise, 1981).
"""

import math

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import erfcx

from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import inlined, kernel
from lacpaper.numerics.lanes import exp, polynomial

_PIVOT, _DEGREE = 4.0, 13
_PEAK = 1 / math.sqrt(2 * math.pi)


def _scaled_tail(y: Floats) -> Floats:
    """(t + pivot) Phi(-t) exp(t^2 / 2), where y = (t - pivot) / (t + pivot)."""
    t = _PIVOT * (1 + y) / (1 - y)
    return (t + _PIVOT) * erfcx(t / math.sqrt(2)) / 2


_NODES = chebyshev.chebpts2(_DEGREE + 2)[:-1]  # The first is t = 0, so that Phi(0) is one half.
_TAIL = tuple(np.polyfit(_NODES, _scaled_tail(_NODES), _DEGREE).tolist())


@inlined
def split_cdf(t: float) -> tuple[float, float, float]:
    """An exponent, and Phi(t) and phi(t) divided by exp(exponent), so that neither underflows."""
    inverse, bell = 1 / (abs(t) + _PIVOT), exp(-t * t / 2)
    tail = inverse * polynomial(_TAIL, 1 - 2 * _PIVOT * inverse)
    below = t < 0
    return (
        -t * t / 2 if below else 0.0,
        tail if below else 1 - tail * bell,
        _PEAK if below else _PEAK * bell,
    )


@inlined
def cdf_and_density(t: float) -> tuple[float, float]:
    """Phi(t) and phi(t). Neither falls to 0."""
    _, mass, density = split_cdf(t)
    bell = exp(-t * t / 2)
    scale = bell if t < 0 else 1.0
    return mass * scale, density * scale


def cdf(values: Floats) -> Floats:
    """Phi of every element."""
    chances = np.array(values, float, order="C")
    _apply_cdf(chances.reshape(-1))
    return chances


@kernel
def _apply_cdf(values: Floats) -> None:
    for n in range(len(values)):
        values[n] = cdf_and_density(values[n])[0]
