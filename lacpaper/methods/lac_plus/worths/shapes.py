"""The shape of the belief about a difference between two worths.

Expectation propagation gives its mean and variance, but the true belief is skewed: if everybody
puts x ahead of y, it falls off quickly below zero and slowly above. So the shape is taken from the
ballots that order the pair, at a few points, and a Gaussian factor then restores that mean and
variance. This is a marginal correction in the manner of Cseke and Heskes (2010).
"""

import math
from typing import NamedTuple

import numpy as np

from lacpaper.methods.lac_plus.worths.constants import SHAPE_POINTS, SHAPE_REACH, SHAPE_STEPS
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.lanes import exp
from lacpaper.numerics.normal import cdf_and_density

SPACING = 2 * SHAPE_REACH / SHAPE_POINTS


class Votes(NamedTuple):
    """The arrays of `Ballots` that are needed here."""

    ballot_ranges: Ints
    offsets: Ints
    annotators: Ints
    copies: Floats
    slots: Ints
    positions: Ints


class Curves(NamedTuple):
    """(J,) a person who puts x first does so with chance floor + rise * Phi(slope * d - shift)."""

    floor: Floats
    rise: Floats
    slope: Floats
    shift: Floats


@inner_kernel
def fill_curve(curves: Curves, j: int, unit: float, lead: float, said: Floats) -> None:
    """The chance of what annotator j said at each point, whose difference is `unit` times it."""
    start, slope = first_point(lead), curves.slope[j] * unit
    for q in range(SHAPE_POINTS):
        seen = cdf_and_density(slope * (start + q * SPACING) - curves.shift[j])[0]
        said[q] = curves.floor[j] + curves.rise[j] * seen


@inner_kernel
def multiply(shapes: Floats, y: int, begun: bool, said: Floats, copies: float) -> None:
    total = 0.0
    for q in range(SHAPE_POINTS if copies != 1 else 0):
        said[q] **= copies
    for q in range(SHAPE_POINTS):
        shapes[y, q] = (shapes[y, q] if begun else 1.0) * said[q]
        total += shapes[y, q]
    for q in range(SHAPE_POINTS if total < 1e-100 else 0):
        shapes[y, q] = shapes[y, q] / total if total > 1e-280 else 1.0


@inner_kernel
def first_point(lead: float) -> float:
    """Points lie about `lead`, in standard deviations, with zero midway between two of them."""
    return (np.rint(lead / SPACING) - (SHAPE_POINTS - 1) / 2) * SPACING


@inner_kernel
def match_moments(shape: Floats, lead: float) -> bool:
    """Multiply the shape by exp(a t + b t^2), so that t = d - lead has mean 0 and variance 1.

    Newton's method finds a and b. If it does not, as when very many ballots have made the shape a
    Gaussian anyway, this returns False.
    """
    start, middle = first_point(lead) - lead, SHAPE_POINTS // 2
    # Begin with the parabola through three points of the shape swapped for the Gaussian's.
    left, centre, right = shape[middle - 3], shape[middle - 1] * shape[middle], shape[middle + 2]
    if min(left, centre, right) <= 0:
        return False
    curve = math.log(left * right / centre) / (12 * SPACING**2)
    at = start + (middle - 0.5) * SPACING
    a, b = 2 * curve * at - math.log(right / left) / (5 * SPACING), -0.5 - curve
    for _ in range(SHAPE_STEPS):
        m0 = m1 = m2 = m3 = m4 = 0.0
        for q in range(SHAPE_POINTS):
            t = start + q * SPACING
            mass = shape[q] * _tilt(a, b, t)
            m0, m1, m2 = m0 + mass, m1 + mass * t, m2 + mass * t * t
            m3, m4 = m3 + mass * t**3, m4 + mass * t**4
        m1, m2, m3, m4 = m1 / m0, m2 / m0, m3 / m0, m4 / m0
        if abs(m1) + abs(m2 - 1) < 1e-5:
            for q in range(SHAPE_POINTS):
                shape[q] *= _tilt(a, b, start + q * SPACING) / m0
            return True
        aa, ab, bb = m2 - m1 * m1, m3 - m1 * m2, m4 - m2 * m2
        scale = 1 / (aa * bb - ab * ab)
        a, b = a + scale * (ab * (m2 - 1) - bb * m1), b + scale * (ab * m1 - aa * (m2 - 1))
    return False


@inlined
def _tilt(a: float, b: float, t: float) -> float:
    return exp(min(a * t + b * t * t, 600.0))
