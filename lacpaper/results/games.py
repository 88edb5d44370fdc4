"""Games between items, and the Bradley-Terry model of who wins them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.special import expit

from lacpaper.core.codes import number_pairs
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import sums

MAX_STEPS = 100
SMALL = 300
"""Up to this many coefficients, a direct solve is quicker than conjugate gradients."""


class Games(NamedTuple):
    """G rows, in which item `left` beat item `right` `wins` times out of `trials`."""

    left: Ints
    right: Ints
    wins: Floats
    trials: Floats

    def tallied(self, n_items: int) -> "Games":
        """The same with one row for each pair of items."""
        games = self._by_sides(n_items) if len(self.left) > n_items**2 else self
        low, high = np.minimum(games.left, games.right), np.maximum(games.left, games.right)
        row, left, right = number_pairs(low, high, n_items)
        wins = np.where(games.left == low, games.wins, games.trials - games.wins)
        return Games(left, right, sums(row, wins), sums(row, games.trials))

    def totals(self, values: Floats, n_items: int, sign: int = 1) -> Floats:
        """(n,) add each game's value to its left item, and `sign` times it to its right."""
        return sums(self.left, values, n_items) + sign * sums(self.right, values, n_items)

    def _by_sides(self, n_items: int) -> "Games":
        """One row for each pair and way round, which is a quick way to shorten a long table."""
        cells = self.left * n_items + self.right
        met = np.flatnonzero(np.bincount(cells))
        left, right = np.divmod(met, n_items)
        return Games(left, right, sums(cells, self.wins)[met], sums(cells, self.trials)[met])


@dataclass(frozen=True)
class Model:
    """A logistic regression whose coefficients are n strengths, and then K effects.

    A game's log odds are left's strength less right's, plus its controls times the effects.
    """

    games: Games
    n_items: int
    controls: tuple[Floats, ...] = ()
    """(G,) each."""
    flattening: Floats | float = 1.0
    """(G,) a factor on the log odds within the logistic curve. A surprise still counts in full."""

    def odds(self, coefficients: Floats) -> Floats:
        """(G,) the log odds that left wins."""
        odds = coefficients[self.games.left] - coefficients[self.games.right]
        for effect, control in zip(coefficients[self.n_items :], self.controls, strict=True):
            odds += effect * control
        return self.flattening * odds

    def curvature(self, coefficients: Floats, precision: Floats) -> sparse.csr_array:
        """Minus the second derivatives of the log posterior, under independent Normal priors."""
        return self._curvature(expit(self.odds(coefficients)), precision).tocsr()

    def mode(self, precision: Floats, start: Floats, tol: float = 1e-6) -> Floats:
        """The most probable coefficients, by Newton's method with halved steps."""
        found = start
        for _ in range(MAX_STEPS):
            chances = expit(self.odds(found))
            slope = self._gathered(self.games.wins - self.games.trials * chances)
            step = _solve(self._curvature(chances, precision), slope - precision * found)
            reach = abs(self.odds(step)).max()
            # A step that moves no log odds by more than 1 always goes uphill.
            while reach > 1 and self._loss(found + step, precision) > self._loss(found, precision):
                step, reach = step / 2, reach / 2
            found = found + step
            if reach < tol:
                break
        return found

    def _gathered(self, values: Floats) -> Floats:
        """(n + K,) the sum over games of `values` times each coefficient's part in the odds."""
        of_items = self.games.totals(values, self.n_items, sign=-1)
        return np.append(of_items, [values @ control for control in self.controls])

    def _curvature(self, chances: Floats, precision: Floats) -> sparse.coo_array:
        games, n_items, every = self.games, self.n_items, np.arange(len(precision))
        weights = games.trials * self.flattening * chances * (1 - chances)
        items = every[:n_items]
        cells = [
            (every, every, precision),
            (items, items, games.totals(weights, n_items)),
            (games.left, games.right, -weights),
            (games.right, games.left, -weights),
        ]
        for effect, control in enumerate(self.controls, n_items):
            line, place = self._gathered(weights * control), np.full_like(every, effect)
            cells += [(place, every, line), (items, place[:n_items], line[:n_items])]
        rows, columns, values = map(np.concatenate, zip(*cells, strict=True))
        return sparse.coo_array((values, (rows, columns)), (len(every), len(every)))

    def _loss(self, coefficients: Floats, precision: Floats) -> float:
        odds = self.odds(coefficients)
        misfits = self.games.trials * np.logaddexp(0, odds) - self.games.wins * odds
        return float(np.sum(misfits / self.flattening) + precision @ coefficients**2 / 2)


def _solve(matrix: sparse.coo_array, vector: Floats) -> Floats:
    if len(vector) <= SMALL:
        return np.linalg.solve(matrix.toarray(), vector)
    rows = matrix.tocsr()
    return cg(rows, vector, rtol=1e-4, M=sparse.diags_array(1 / rows.diagonal()))[0]
