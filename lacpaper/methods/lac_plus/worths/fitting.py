"""Fitting the worths story: sweep the ballots, solve for the worths, refit the priors, repeat."""

import numpy as np

from lacpaper.core import progress
from lacpaper.core.errors import InputError
from lacpaper.methods.lac_plus.skill import GRID, Skills
from lacpaper.methods.lac_plus.story import Brief
from lacpaper.methods.lac_plus.worths import constants, sweep
from lacpaper.methods.lac_plus.worths.levels import levels_of
from lacpaper.methods.lac_plus.worths.marks import TIED, marks_of, marks_of_gold
from lacpaper.methods.lac_plus.worths.meetings import Meetings
from lacpaper.methods.lac_plus.worths.rehearsal import rehearsal_of
from lacpaper.methods.lac_plus.worths.sites import (
    Leaves,
    add_forces,
    add_precisions,
    blank_sites,
)
from lacpaper.methods.lac_plus.worths.springs import blank_springs
from lacpaper.methods.lac_plus.worths.sweep import Findings, People
from lacpaper.methods.lac_plus.worths.sweeping import (
    NOTHING,
    likely_skills,
    shortest_first,
    sweep_gold,
    sweep_votes,
)
from lacpaper.methods.lac_plus.worths.tendency import Tendency, swings
from lacpaper.methods.lac_plus.worths.tree import Tree
from lacpaper.methods.lac_plus.worths.views import Views
from lacpaper.numerics.arrays import Floats, Ints


class Posterior:
    """Everything that the worths story learns from a batch."""

    def __init__(self, brief: Brief) -> None:
        self.data = data = brief.data
        gold = None if brief.gold is None else marks_of_gold(data, brief.gold)
        self.levels = levels = levels_of(data, marks_of(data), gold)
        self.views = None if levels.views is None else Views(data, levels, levels.views)
        self.tree = Tree([level for level in levels[:3] if level is not None])
        self.meetings = Meetings(data, levels) if Meetings.matter(data, levels) else None
        self.skills = Skills(data, brief.records, brief.seen)
        self.lapse = constants.LAPSE_CHANCE
        self.ballots = shortest_first(data.lengths)
        self.sites = blank_sites(levels.votes)
        self.gold_sites = None if levels.gold is None else blank_sites(levels.gold)
        people = np.maximum(self.skills.people, 1e-300)
        self.bias = (
            Tendency(people, 0.0, constants.BIAS_VARIANCE) if levels.votes.first.any() else None
        )
        self.log_margin = None
        if (tied := levels.votes.gaps == TIED).any():
            # To start with, a margin that would tie about as many neighbours.
            ties = np.repeat(data.counts, data.lengths) @ tied
            crowded = data.counts @ (data.lengths * (data.lengths - 1.0))
            usual = np.log(max(5 * ties / crowded, 0.01))
            self.log_margin = Tendency(people, usual, constants.MARGIN_VARIANCE)
        self.skills.update(self.skills.evidence, self.abilities())
        self.trace: list[float] = []

        if (sample := rehearsal_of(brief)) is None:
            self._start_afresh(brief.gold)
        else:
            self._start_from(Posterior(sample))
        self.converged = not len(self.ballots)
        self._settle(brief.max_iter, brief.tol)

    def _start_afresh(self, gold: Ints | None) -> None:
        data = self.data
        if gold is not None:  # Gold alone can show that most of a crowd is backwards.
            checked = np.zeros(len(data.sizes), bool)
            checked[data.entry_problems[gold > 0]] = True
            self._refit_worths()
            for _ in range(constants.GOLD_SWEEPS):
                self._iterate(self.ballots[checked[data.problems[self.ballots]]], self.tree.leaves)
        self._iterate(self.ballots, self.tree.leaves)
        if self.views:
            # Given their own repeats, somebody who tosses a coin can pass for a keen judge with
            # level tastes, and somebody who votes backwards for one with odd tastes.
            self._iterate(self.ballots, self.views.unseen(with_doubt=True))

    def _start_from(self, sample: "Posterior") -> None:
        """Take over the priors of a fit to some of the people, and hear everybody on its worths."""
        self.lapse = sample.lapse
        self.skills.take_crowd(sample.skills)
        for level, learnt in zip(self.levels[:2], sample.levels[:2], strict=True):
            if level and learnt:
                level.set_variance(learnt.variance)
        for own, other in ((self.bias, sample.bias), (self.log_margin, sample.log_margin)):
            if own and other:
                own.take_crowd(other)
        if self.meetings and sample.meetings:
            self.meetings.closeness = sample.meetings.closeness
            self.meetings.variance = sample.meetings.variance
        mean, variance = sample.levels.entries.mean, sample.levels.entries.posterior_variance
        if self.views:
            views = self.views.level
            crowd = (sample.levels.views or views).variance
            self.views.set_variances(crowd, crowd)
            mean, variance = mean[views.parents], variance[views.parents] + views.spread
        self.tree.leaves.mean[:] = mean
        self._iterate(self.ballots, Leaves(mean, np.zeros(len(mean)), variance, own=0.0))

    def _settle(self, max_iter: int, tol: float) -> None:
        """Iterate until the ballots' log probabilities stop moving."""
        data, steps = self.data, self.sites.step
        steps[:] = constants.DAMPING
        gaps = data.counts[self.ballots] @ (data.lengths[self.ballots] - 1)
        change = np.zeros(len(steps))
        while len(self.trace) < max_iter and not self.converged:
            before, earlier_change = self.sites.fit.copy(), change
            self._iterate(self.ballots, self.tree.leaves, learn=True)
            change = self.sites.fit - before
            # Where two readings of a problem compete, its sites swing: they take shorter steps.
            steps[swings(change, earlier_change) & (abs(change) > tol)] *= constants.BRAKE
            self.trace.append(float(data.counts @ abs(change) / gaps))
            self.converged = self.trace[-1] < tol
            progress.report(len(self.trace))

    def look(self, by_ballot: bool) -> Findings:
        """Find the springs and try every skill, without moving a site.

        With views it is `overall_skills` that must try them all, so here only a score needs to.
        """
        each = np.zeros((len(self.data.counts), len(GRID) if by_ballot else 0))
        people = self.people(everything=by_ballot or not self.views)
        springs = blank_springs(self.levels.votes)
        wanted = NOTHING._replace(by_ballot=each, springs=springs)
        found = self.observe(self.tree.leaves, people, wanted)
        self.skills.update(found.evidence, self.abilities())
        return found

    def noise_variances(self) -> Floats:
        """(J,) the variance of what each person perceives, about their skill times the worth."""
        views = self.views.variances if self.views else 0
        return 1 + self.skills.sizes**2 * views

    def abilities(self, with_views: bool = True) -> Floats:
        """(G,) Kendall's tau between the truth and the ballots of somebody with each skill."""
        data, entries, views = self.data, self.levels.entries, self.levels.views
        totals = np.add.reduceat(entries.mean, data.entry_starts[:-1])
        doubts = np.add.reduceat(entries.posterior_variance, data.entry_starts[:-1])
        squares = entries.mean @ entries.mean - totals**2 @ (1 / data.sizes)
        squares += doubts @ (1 - 1 / data.sizes)
        spread = max(squares, 0) / max(len(entries.mean) - len(data.sizes), 1)
        perceived = 1 + GRID**2 * (spread + (views.variance if views and with_views else 0))
        correlation = GRID * np.sqrt(spread / perceived)
        return (1 - self.lapse) * 2 / np.pi * np.arcsin(correlation)

    def observe(self, leaves: Leaves, people: People, wanted: Findings = NOTHING) -> Findings:
        """Sweep all the ballots without moving a site."""
        still = self.sites._replace(step=np.zeros(len(self.data.counts)))
        return sweep_votes(self.ballots, self.levels.votes, leaves, people, still, wanted=wanted)

    def _iterate(self, ballots: Ints, leaves: Leaves, learn: bool = False) -> None:
        people = self.people(everything=False)
        found = sweep_votes(ballots, self.levels.votes, leaves, people, self.sites)
        self.skills.update(found.evidence, self.abilities() if self.skills.records else GRID)
        totals = found.totals.T
        if self.bias and learn:
            self.bias.learn(totals[sweep.BIAS_SLOPE], totals[sweep.BIAS_BEND])
        if self.log_margin:
            self.log_margin.learn(totals[sweep.MARGIN_SLOPE], totals[sweep.MARGIN_BEND])
        if learn:
            imagined = constants.IMAGINED_BALLOTS
            lapses = totals[sweep.LAPSES].sum() + imagined * constants.LAPSE_CHANCE
            self.lapse = float(lapses / (self.data.counts[ballots].sum() + imagined))
            for level in filter(None, self.levels[:2]):
                level.learn()
            if self.views:
                self.views.learn()
            if self.meetings and self.meetings.closeness:
                self.meetings.learn()
        self._refit_worths()

    def people(self, everything: bool) -> People:
        count = self.data.n_annotators
        beliefs, tried = self.skills.beliefs, np.tile([0, len(GRID)], (count, 1))
        if not everything:
            beliefs, tried = likely_skills(beliefs)
        return People(
            grid=GRID,
            beliefs=beliefs,
            tried=tried,
            bias=self.bias.values if self.bias else np.zeros(count),
            margin=np.exp(self.log_margin.values) if self.log_margin else np.zeros(count),
            lapse=self.lapse,
            copies=self.skills.copies,
        )

    def _refit_worths(self) -> None:
        sources = [(self.levels.votes, self.sites)]
        if self.levels.gold is not None and self.gold_sites is not None:
            sweep_gold(self.levels.gold, self.gold_sites, self.tree.leaves)
            sources.append((self.levels.gold, self.gold_sites))
        reduction = constants.SOLVER_REDUCTION
        if self.meetings and self.meetings.closeness:
            reduction = constants.LADDER_REDUCTION
            sources.append((self.meetings.marks, self.meetings.sites))
        self.tree.precisions[:] = 0
        for marks, sites in sources:
            add_precisions(marks, sites, self.tree.precisions)

        def forces(worths: Floats, aimed: float, total: Floats) -> None:
            for marks, sites in sources:
                add_forces(marks, sites, worths, aimed, total)

        self.tree.update(forces, reduction)
        if not abs(self.levels.entries.mean).max() < constants.WILDEST_WORTH:
            raise InputError(
                "LAC+ could not fit these votes, in which one ballot counts "
                f"{self.data.counts.max():,.0f} times. Divide the counts by a common factor, or "
                "use the method 'bradley-terry'."
            )
