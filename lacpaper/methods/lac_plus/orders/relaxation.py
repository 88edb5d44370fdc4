"""How far to step towards a fixed point: Aitken's rule, in Irons and Tuck's form for vectors."""

import numpy as np

from lacpaper.methods.lac_plus.orders import constants
from lacpaper.numerics.arrays import Floats


class Relaxation:
    """Steps lengthen while they point the same way, and shorten when they swing to and fro."""

    def __init__(self, weights: Floats) -> None:
        self.step, self._longest, self._scales = 1.0, constants.LONGEST_STEP, np.sqrt(weights)
        self._last: Floats | None = None

    def adapt(self, residual: Floats, negligible: bool) -> float:
        """The multiple of `residual`, the update less the present value, to add to that value."""
        residual = residual * self._scales
        if negligible:  # What is left is noise, with no direction to follow.
            self.step = 1.0
        elif self._last is not None:
            if residual @ residual > self._last @ self._last:
                self._longest = max(self._longest * constants.WARINESS, constants.SHORTEST_STEP)
            change = residual - self._last
            towards = -self._last @ change
            step = self.step * towards / (change @ change) if towards > 0 else 1.0
            self.step = float(np.clip(step, constants.SHORTEST_STEP, self._longest))
        self._last = residual
        return self.step
