"""A run of problems of one length: their posteriors, and what those say of each ballot."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lacpaper import lattice
from lacpaper.core.blocks import Block
from lacpaper.lattice.scores import Scores
from lacpaper.lattice.tilted import Beam, Tilts, tilted_totals
from lacpaper.methods.lac_plus.orders import constants, sites
from lacpaper.methods.lac_plus.orders.habit_counts import (
    Destination,
    Rankings,
    Tally,
    add_habits,
    count_places,
)
from lacpaper.methods.lac_plus.orders.habits import Habits
from lacpaper.methods.lac_plus.orders.layout import Layout
from lacpaper.methods.lac_plus.orders.slips import Slips, Spending
from lacpaper.methods.lac_plus.skill import GRID, GUESSING, Skills
from lacpaper.methods.lac_plus.story import Brief
from lacpaper.numerics.arrays import Floats, Ints

BY_DIRECTION = np.maximum([GRID, -GRID], 0)
"""(2, G) what each skill charges for a cost counted forwards, and for one counted backwards."""
_BETWEEN = (GRID[1:] + GRID[:-1]) / 2


class Part:
    """I problems and their N ballots, which are the `rows` of the brief's."""

    def __init__(
        self, block: Block, rows: slice, brief: Brief, skills: Skills, habits: Habits | None
    ) -> None:
        self.block, self.rows, self.habits = block, rows, habits
        self.layout = layout = Layout(block, brief)
        self.copies = skills.copies[rows] * layout.checked
        """(N,) what each ballot counts for as new evidence about its annotator."""
        self._spent = block.counts * layout.strict * (layout.kinds == 0) * (self.copies > 0)
        """(N,) what it counts for as evidence about the blend."""
        self.skills: Floats = np.zeros(len(block.counts))
        """(N,) the skill in each ballot's site."""
        self.abilities = np.zeros(len(block.counts))
        """(N,) the same, as Kendall's tau."""
        self.exact: Ints = np.zeros(0, int)
        self.likelihoods: Floats = np.zeros((0, len(GRID)))
        """(n, G) the log probability of each `exact` ballot's slips, given all the others."""
        self.visited = False
        self._counted: Floats | None = None
        """(I, R, R) the chances of positions with which these ballots are in the habits."""
        if habits is not None:
            who = np.searchsorted(habits.annotators, block.annotators)
            who[~block.complete] = -1
            copies = np.ones(len(who)) if brief.data.anonymous else block.counts
            weights = np.array([copies, block.counts]) * layout.checked
            self._rankings = Rankings(block.starts, block.positions, who, *weights)
            # Tallies are for this part's people alone, and for ballots that no earlier batch had.
            new, local = self.copies > 0, np.full(len(who), -1)
            local[block.complete], self._people = pd.factorize(who[block.complete])
            self._tallied = Rankings(block.starts, block.positions, local, *(weights * new))

    def expect(self, slips: Slips) -> float:
        """Find the posteriors and every ballot's slips. Returns how many items changed position."""
        self.scores = self._scores(slips)
        self.found = found = lattice.pruned_marginals(self.scores, constants.PRUNING)
        self.slips = sites.expected_slips(self.layout.targets, self.scores.masks, *found[1:])
        positions = found.positions
        if len(positions) > len(self.block):
            positions = positions[self.scores.starts[:-1]]
        moved = abs(positions - self.positions).sum() / 2 if self.visited else self.block.items.size
        self.positions: Floats = positions
        self.visited = True
        return float(moved)

    def leave_out(self, slips: Slips, exact: Ints) -> None:
        """Find the likelihoods of the `exact` ballots."""
        self.exact = exact
        self.likelihoods = -slips.log_z_of(self.layout.shapes)[self.layout.shape_of[exact]]
        if len(exact):
            for piece, cavities in self._cavities(exact, slips, self.scores, self._by_habit()):
                beam = self._beam(exact[piece], constants.SKILL_PRUNING)
                self.likelihoods[piece] += self._log_means(exact[piece], slips, cavities, beam)

    def evidence(self, slips: Slips, copies: Floats) -> list[tuple[Ints, Floats]]:
        """Annotators, and (n, G) log likelihoods of their skills from (N,) `copies` of ballots."""
        who, examples, rest = self.block.annotators, self.layout.examples, copies.copy()
        found: list[tuple[Ints, Floats]] = [
            (who[self.exact], self.likelihoods * copies[self.exact, None])
        ]
        rest[self.exact] = 0
        if rest.any():
            found.append((who[examples], self.tangents(slips, examples, *self._summed(rest))))
        return found

    def tangents(self, slips: Slips, examples: Ints, ballots: Floats, made: Floats) -> Floats:
        """(n, G) expected log likelihoods, of `ballots` like the `examples` with (n, 4) slips."""
        log_z = slips.log_z_of(self.layout.shapes)[self.layout.shape_of[examples]]
        return -self._priced(slips, examples, made) @ BY_DIRECTION - ballots[:, None] * log_z

    def doubt(self) -> Floats:
        """(N,) the chance that two draws from the ballot's posterior disagree about a position."""
        agreement = np.einsum("itx,itx->i", self.positions, self.positions) / self.block.size
        return (1 - agreement)[self.block.owners] * self.layout.checked

    def own_evidence(self) -> Floats:
        """(n, G) what one copy of each `exact` ballot has added to its annotator's evidence."""
        return np.minimum(self.copies[self.exact], 1)[:, None] * self.likelihoods

    def predictions(self, slips: Slips) -> Floats:
        """(N, G) the log probability of each ballot at each skill, given all the other ballots."""
        scores, by_habit = self._scores(slips), self._by_habit()
        every, complete = np.arange(len(self.skills)), self.block.complete
        found = -slips.log_z_of(self.layout.shapes)[self.layout.shape_of]
        if self.habits is not None and by_habit is not None:
            found[complete] = -self.habits.log_z(
                slips,
                self._rankings.rows[complete],
                self.block.positions[complete],
                by_habit[complete],
            )
        for piece, cavities in self._cavities(every, slips, scores, by_habit):
            own = None if by_habit is None else by_habit[piece]
            beam = self._beam(every[piece], constants.PRUNING)
            found[piece] += self._log_means(every[piece], slips, cavities, beam, own)
        return found

    def costs(self, slips: Slips, chosen: Ints | slice) -> Floats:
        """(n, 2) the expected cost of each ballot, read forwards and backwards."""
        return self._priced(slips, chosen, self.slips[chosen])

    def spending(self, skills: Floats) -> Spending:
        """The slips of the new, strict ballots, given (J,) skills."""
        examples, (ballots, made) = self.layout.examples, self._summed(self._spent)
        theirs = skills[self.block.annotators[examples]]
        made = np.where(theirs[:, None] < 0, made[:, 2:], made[:, :2])
        return Spending(self.block.lengths[examples], abs(theirs), ballots, made)

    def count_habits(self) -> tuple[Ints, Tally, Tally] | None:
        """What there is for `Habits.add`, if anything."""
        if self.habits is None:
            return None
        # The tables lag behind the tallies, and so must what is taken out of them again.
        before = self.positions if self._counted is None else self._counted
        self._counted = before + constants.HABIT_STEP * (self.positions - before)
        following = self.habits.following[self._people]
        return self._people, *count_places(self._tallied, following, self.positions)

    def _summed(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each group of the layout, the sum of (N,) weights and of the four weighted slips."""
        totals = np.zeros((len(self.layout.examples), 5))
        sites.summed_slips(self.slips, weights, self.layout.group_of, totals)
        return totals[:, 0], totals[:, 1:]

    def _priced(self, slips: Slips, ballots: Ints | slice, made: Floats) -> Floats:
        prices = slips.prices_by_kind.take(self.layout.kinds[ballots], 0)
        return made[:, ::2] * prices[:, :1] + made[:, 1::2] * prices[:, 1:]

    def _scores(self, slips: Slips) -> Scores:
        """The log posteriors."""
        block, scores = self.block, self.layout.prior_scores()
        prices = slips.prices_by_kind.take(self.layout.kinds, 0)
        sites.add_sites(self.layout.targets, self.skills * block.counts, prices, scores)
        self._add_habits(Destination(scores.cells, self.layout.targets.tables, block.counts))
        return scores

    def _by_habit(self) -> Floats | None:
        """(N, R, R) each ballot's part in the scores from habits."""
        if self.habits is None or not self.habits.exist:
            return None
        count, size = self.block.positions.shape
        cells = np.zeros((count, size, size))
        self._add_habits(Destination(cells, np.arange(count), np.ones(count)))
        return cells

    def _add_habits(self, into: Destination) -> None:
        if self.habits is not None and self.habits.exist:
            size, counted = self.block.size, self._counted
            counted = np.zeros((len(self.block), size, size)) if counted is None else counted
            factors = self.habits.personal.factors, self.habits.crowd.factors
            add_habits(self._rankings, self.habits.following, counted, factors, into)

    def _cavities(
        self, ballots: Ints, slips: Slips, scores: Scores, by_habit: Floats | None
    ) -> Iterator[tuple[slice, Scores]]:
        """Each ballot's problem without one copy of it, a few `ballots` at a time."""
        places, problems, tables = self.layout.targets
        step = max(1, constants.CAVITY_CELLS * len(self.block) // scores.cells.size)
        for first in range(0, len(ballots), step):
            piece = slice(first, first + step)
            chosen = ballots[piece]
            cavities, copy = scores.take(problems[chosen]), np.minimum(self.block.counts[chosen], 1)
            own = cavities.starts[:-1] + tables[chosen] - scores.starts[problems[chosen]]
            targets = sites.Targets(places[chosen], np.arange(len(chosen)), own)
            prices = -copy[:, None] * slips.prices_by_kind[self.layout.kinds[chosen]]
            sites.add_sites(targets, self.skills[chosen], prices, cavities)
            if by_habit is not None:
                cavities.cells[own] -= copy[:, None, None] * by_habit[chosen]
            yield piece, cavities

    def _beam(self, chosen: Ints, tolerance: float) -> Beam:
        """Keep what matters to a guesser, or at the skill in the ballot's site."""
        guides = np.argsort(self.found.pairs[self.block.owners[chosen]].sum(axis=1), axis=1)
        nearest = np.searchsorted(_BETWEEN, self.skills[chosen])
        return Beam(guides, np.column_stack([np.full(len(chosen), GUESSING), nearest]), tolerance)

    def _log_means(
        self,
        chosen: Ints,
        slips: Slips,
        cavities: Scores,
        beam: Beam,
        by_habit: Floats | None = None,
    ) -> Floats:
        """(n, G) the log of each cavity's mean of exp(-skill * cost), with habits if given."""
        places, kinds = self.block.positions[chosen], self.layout.kinds[chosen]
        tilts = Tilts(places, kinds, slips.prices_by_kind, GRID)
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
        sure = -self.costs(slips, chosen) @ BY_DIRECTION
        if by_habit is not None:
            sure += (by_habit * self.positions[self.block.owners[chosen]]).sum(axis=(1, 2))[:, None]
        return np.subtract(totals, whole, out=sure, where=np.isfinite(totals) & np.isfinite(whole))
