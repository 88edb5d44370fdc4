"""The sweeps: posteriors of the problems, then skills, the blend and habits, in turn."""

from functools import partial

import numpy as np

from lacpaper import lattice
from lacpaper.core import progress
from lacpaper.core.blocks import Block
from lacpaper.methods.lac_plus.orders import constants, sites
from lacpaper.methods.lac_plus.orders.habits import Habits
from lacpaper.methods.lac_plus.orders.part import BY_DIRECTION, Part
from lacpaper.methods.lac_plus.orders.relaxation import Relaxation
from lacpaper.methods.lac_plus.orders.slips import Slips
from lacpaper.methods.lac_plus.skill import GRID, Skills
from lacpaper.methods.lac_plus.story import Brief
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import in_parallel
from lacpaper.numerics.row_sums import sum_rows


class Fitting:
    """All that the orders story learns of a batch."""

    def __init__(self, brief: Brief) -> None:
        data, self.brief = brief.data, brief
        self.skills = Skills(data, brief.records, brief.seen)
        self.usual_size = max(2, round(np.average(data.lengths, weights=data.counts)))
        """The length of ballot at which a skill's ability is measured."""
        longest = max(2, int(data.sizes.max()))
        self.slips = self.prior_slips = Slips(longest, *brief.memory.get("blend", ()))
        self.habits: dict[int, Habits] = {}
        self.parts: list[Part] = []
        first = 0
        for block in data.blocks:
            if (habits := self._habits_on(block)) is not None:
                self.habits[block.size] = habits
            for run in block.parts(lattice.part_size(block.size)):
                rows = slice(first, first := first + len(run.counts))
                self.parts.append(Part(run, rows, brief, self.skills, habits))
        self.trace: list[float] = []
        self.converged, self._counting = False, not self.habits
        self.skills.abilities = self.slips.ability(self.usual_size, GRID)
        self._set_sites(self.parts)
        self._refit_habits([])

    def run(self) -> None:
        """Sweep until the posteriors stand still."""
        parts = self.parts
        if on_gold := [part for part in parts if part.layout.on_gold.any()]:
            # Gold goes first: it alone can show that most of a crowd is backwards.
            self._expect(on_gold)
            self._update_skills(on_gold, self._busy(on_gold, 0), only_gold=True)
            self._set_sites(parts)
        stride = min(len(self.brief.data.problem_ids) // constants.REHEARSAL, len(parts) - 1)
        sample = parts[::stride] if stride > 2 else parts
        if sample is not parts:
            self._expect(sample)
            self._settle(sample, sample, self._busy(sample, constants.TANGENT_AT_FIRST))
            self._set_sites(parts)
            self.trace.clear()
        self._expect(parts)
        at_first = self._busy(parts, constants.TANGENT_AT_FIRST)
        at_last = self._busy(parts, constants.TANGENT_AT_LAST)
        self.converged = self._settle(parts, sample, at_first)
        if self.converged and (at_first != at_last).any():
            self.converged = self._settle(parts, sample, at_last)

    def _settle(self, parts: list[Part], scouts: list[Part], busy: Bools) -> bool:
        """Sweep over `parts`. The `scouts` among them show whether the rest need another."""
        if len(self.brief.data.lists) > 1:  # Lists of one length cannot speak for another's.
            scouts = parts
        others, relaxation = [part for part in parts if part not in scouts], Relaxation()
        while len(self.trace) < self.brief.max_iter:
            self._update_skills(parts, busy)
            # Half a change of ability is a change in the chance of getting a pair right.
            drift = self._set_sites(parts, relaxation) / 2
            if counting := self._counting:
                self._refit_habits(parts)
            spending = [spent for part in parts for spent in part.spending(self.typical)]
            self.slips = self.slips.refitted(spending, self.prior_slips)
            # A short step must not pass for standing still.
            self.trace.append(max(self._expect(scouts) / min(relaxation.step, 1), drift))
            progress.report(len(self.trace))
            self._counting |= self.trace[-1] < max(constants.HABITS_AFTER, self.brief.tol)
            if counting and self.trace[-1] < self.brief.tol:
                return True
            self._expect(others)
        return False

    def _busy(self, parts: list[Part], most: int) -> Bools:
        """(J,) who has more than `most` ballots that can be checked."""
        ballots = np.zeros(self.brief.data.n_annotators)
        for part in parts:
            np.add.at(ballots, part.block.annotators, part.layout.checked.astype(float))
        return ballots > most

    def _expect(self, parts: list[Part]) -> float:
        """Returns the share of an item's probability that moved between positions, on average."""
        moved = in_parallel(lambda part: part.expect(self.slips), parts)
        return sum(moved) / max(sum(part.block.items.size for part in parts), 1)

    def _update_skills(self, parts: list[Part], busy: Bools, only_gold: bool = False) -> None:
        def leave_out(part: Part) -> None:
            exact = part.layout.checked & ~busy[part.block.annotators]
            part.leave_out(self.slips, np.flatnonzero(exact))

        in_parallel(leave_out, parts)
        evidence = np.zeros((self.brief.data.n_annotators, len(GRID)))
        for part in parts:
            copies = part.copies * part.layout.on_gold if only_gold else part.copies.copy()
            exact = part.likelihoods * copies[part.exact, None]
            sum_rows(exact, np.arange(len(exact)), part.block.annotators[part.exact], evidence)
            copies[part.exact] = 0
            if copies.any():
                evidence[part.block.crowd[0]] += self._tangents(part, copies)
        self.skills.update(evidence, self.slips.ability(self.usual_size, GRID))

    def _tangents(self, part: Part, copies: Floats) -> Floats:
        """For each of a part's annotators, the expected log likelihood of each skill."""
        (people, who), log_z = part.block.crowd, self.slips.log_z_of(part.layout.shapes)
        costs = part.costs(self.slips, slice(None))
        spent = np.column_stack([np.bincount(who, copies * cost) for cost in costs.T])
        shapes = who * len(log_z) + part.layout.shape_of
        made = np.bincount(shapes, copies, len(people) * len(log_z)).reshape(len(people), -1)
        return -spent @ BY_DIRECTION - made @ log_z

    def _set_sites(self, parts: list[Part], relaxation: Relaxation | None = None) -> float:
        """Move each site towards the mean ability that its annotator's other ballots show.

        Returns how far the sites were from that, on average.
        """
        evidence, abilities = self.skills.evidence, self.skills.abilities
        log_prior = np.array(np.broadcast_to(self.skills.log_prior, evidence.shape))
        mean = partial(
            sites.mean_abilities, abilities=abilities, sharpest=constants.SHARPEST_BELIEF
        )
        means = mean(evidence, log_prior)
        self.typical = self.slips.skill(self.usual_size, means)
        """(J,) the one skill that acts like the belief about each annotator."""
        residuals = []
        for part in parts:
            wanted, who = means[part.block.annotators], part.block.annotators[part.exact]
            others = evidence[who] - part.own_evidence()
            wanted[part.exact] = mean(others, log_prior[who])
            residuals.append(wanted - part.abilities)
        joined = np.concatenate(residuals)
        step = 1.0 if relaxation is None else relaxation.adapt(joined, self.brief.tol)
        for part, residual in zip(parts, residuals, strict=True):
            part.abilities += step * residual
            part.skills = self.slips.skill(self.usual_size, part.abilities)
        return float(abs(joined).mean())

    def _refit_habits(self, parts: list[Part]) -> None:
        for habits in self.habits.values():
            habits.start_counting(self.skills.beliefs[habits.annotators] @ np.sign(GRID))
        for part in parts:
            part.count_habits()
        for habits in self.habits.values():
            if habits.personal_tally.weights.any():
                habits.refit(self.typical[habits.annotators], self.slips.prices)

    def _habits_on(self, block: Block) -> Habits | None:
        """Two items have no habits that skill does not cover, and one problem can show none."""
        size, memory = block.size, self.brief.memory.get(f"habits_{block.size}")
        if not 2 < size <= constants.MAX_HABIT_ITEMS or (memory is None and len(block) < 2):
            return None
        present = np.zeros(self.brief.data.n_annotators, bool)
        present[block.annotators[block.complete]] = True
        if not present.any():
            return None
        known: Ints = np.zeros(0, int) if memory is None else memory[0]
        present[known] = True
        annotators = np.flatnonzero(present)
        earlier = np.zeros((len(annotators), size, size))
        if memory is not None:
            earlier[np.searchsorted(annotators, known)] = memory[1]
        return Habits(size, annotators, earlier)
