"""A number that differs between people, such as a bias, shrunk towards the crowd's mean."""

import numpy as np

from lacpaper.methods.lac_plus.worths import constants
from lacpaper.numerics.arrays import Bools, Floats


class Tendency:
    """Each annotator's value is Normal about the crowd's mean, with a variance that is learnt."""

    def __init__(self, people: Floats, usual: float, usual_variance: float) -> None:
        self.people, self.usual, self.usual_variance = people, usual, usual_variance
        self.mean, self.variance = usual, usual_variance
        self.values: Floats = np.full(len(people), usual)
        self.doubts: Floats = np.full(len(people), usual_variance)
        """The posterior variance of each value."""
        self._steps, self._last_move = (
            np.full(len(people), constants.DAMPING),
            np.zeros(len(people)),
        )

    def take_crowd(self, other: "Tendency") -> None:
        """Start from the mean and variance that were learnt of other people."""
        self.mean, self.variance = other.mean, other.variance
        self.values[:], self.doubts[:] = other.mean, other.variance

    def learn(self, slope: Floats, bend: Floats) -> None:
        """Take a Newton step, from the derivatives of the log likelihood of each one's ballots.

        They are sums over all the people whom an annotator stands for.
        """
        slope, bend = slope / self.people, np.maximum(bend, 0) / self.people
        # Far from the top, the curvature says little: let no value move by more than 1.
        measured = bend * self.values + slope.clip(
            -bend - 1 / self.variance, bend + 1 / self.variance
        )
        gain = 1 / (1 + self.variance * bend)
        mean = (self.people @ (gain * measured) + self.usual / constants.CROWD_VARIANCE) / (
            self.people @ (gain * bend) + 1 / constants.CROWD_VARIANCE
        )
        self.mean += float(np.clip(mean - self.mean, -1, 1))
        self.doubts = self.variance * gain
        apart = self.doubts * (measured - bend * self.mean)
        move = self.mean + apart - self.values
        self._steps[swings(move, self._last_move)] *= constants.BRAKE
        self.values, self._last_move = self.values + self._steps * move, move
        imagined = constants.IMAGINED_DRAWS
        squares = self.people @ apart**2 + imagined * self.usual_variance
        self.variance = float(squares / (self.people @ (1 - gain) + imagined))


def swings(change: Floats, earlier: Floats) -> Bools:
    """Whether each change undoes the one before, and has not shrunk to half of it."""
    return (change * earlier < 0) & (2 * abs(change) > abs(earlier))
