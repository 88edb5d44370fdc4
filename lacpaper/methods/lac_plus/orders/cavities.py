"""Judging each ballot by its *cavity*: its problem's posterior, without one copy of the ballot."""

from collections.abc import Iterator

import numpy as np

from lacpaper import lattice
from lacpaper.lattice.scores import Scores
from lacpaper.lattice.tilted import Beam, Tilts, tilted_totals
from lacpaper.methods.lac_plus.orders import constants, sites
from lacpaper.methods.lac_plus.orders.part import BY_DIRECTION, Part
from lacpaper.methods.lac_plus.orders.slips import Slips
from lacpaper.methods.lac_plus.skill import GRID, GUESSING
from lacpaper.numerics.arrays import Floats, Ints

_BETWEEN = (GRID[1:] + GRID[:-1]) / 2


class Cavities:
    """Those of a part, whose posteriors must have been found with these prices and habits."""

    def __init__(self, part: Part, slips: Slips) -> None:
        self.part, self.slips = part, slips
        self._by_habit = None if part.share is None else part.share.by_ballot()
        self._guides = np.argsort(np.einsum("iyx->ix", part.found.pairs), axis=1)

    def likelihoods(self, ballots: Ints) -> Floats:
        """(n, G) the log probability of the slips of some ballots, at each skill."""
        found = -self.part.log_z(self.slips, ballots)
        for piece, cavities in self._without(ballots):
            found[piece] += self._log_means(ballots[piece], cavities, constants.SKILL_PRUNING)
        return found

    def predictions(self) -> Floats:
        """(N, G) the log probability of every ballot at each skill, with its habits too."""
        part, by_habit, complete = self.part, self._by_habit, self.part.block.complete
        every = np.arange(len(part.skills))
        found = -part.log_z(self.slips, every)
        if part.share is not None and by_habit is not None:
            rows, places = part.share.rankings.rows[complete], part.block.positions[complete]
            found[complete] = -part.share.habits.log_z(self.slips, rows, places, by_habit[complete])
        for piece, cavities in self._without(every):
            own = None if by_habit is None else by_habit[piece]
            found[piece] += self._log_means(every[piece], cavities, constants.PRUNING, own)
        return found

    def _without(self, ballots: Ints) -> Iterator[tuple[slice, Scores]]:
        """The cavities, a few `ballots` at a time."""
        part, scores = self.part, self.part.scores
        places, problems, tables = part.layout.targets
        step = max(1, constants.CAVITY_CELLS * len(part.block) // scores.cells.size)
        for first in range(0, len(ballots), step):
            piece = slice(first, first + step)
            chosen = ballots[piece]
            cavities, copy = scores.take(problems[chosen]), np.minimum(part.block.counts[chosen], 1)
            own = cavities.starts[:-1] + tables[chosen] - scores.starts[problems[chosen]]
            targets = sites.Targets(places[chosen], np.arange(len(chosen)), own)
            prices = -copy[:, None] * self.slips.prices_by_kind[part.layout.kinds[chosen]]
            sites.add_sites(targets, part.skills[chosen], prices, cavities)
            if self._by_habit is not None:
                cavities.cells[own] -= copy[:, None, None] * self._by_habit[chosen]
            yield piece, cavities

    def _log_means(
        self, chosen: Ints, cavities: Scores, tolerance: float, by_habit: Floats | None = None
    ) -> Floats:
        """(n, G) the log of each cavity's mean of exp(-skill * cost), with habits if given."""
        part, owners = self.part, self.part.block.owners[chosen]
        places, kinds = part.block.positions[chosen], part.layout.kinds[chosen]
        tilts = Tilts(places, kinds, self.slips.prices_by_kind, GRID)
        # Keep what matters to a guesser, or at the skill in the ballot's site.
        watched = [np.full(len(chosen), GUESSING), np.searchsorted(_BETWEEN, part.skills[chosen])]
        beam = Beam(self._guides[owners], np.column_stack(watched), tolerance)
        if by_habit is None:
            totals = tilted_totals(cavities, tilts, beam)
            whole = totals[:, [GUESSING]]
        else:
            whole = lattice.pruned_marginals(cavities, constants.PRUNING).log_total[:, None]
            cavities.cells[cavities.starts[:-1]] += by_habit
            totals = tilted_totals(cavities, tilts, beam)
        if np.isfinite(totals).all():
            return totals - whole
        # Totals underflow only where the order is beyond doubt, and so is the ballot's cost.
        sure = -part.costs(self.slips, chosen, part.slips[chosen]) @ BY_DIRECTION
        if by_habit is not None:
            sure += (by_habit * part.positions[owners]).sum(axis=(1, 2))[:, None]
        return np.subtract(totals, whole, out=sure, where=np.isfinite(totals) & np.isfinite(whole))
