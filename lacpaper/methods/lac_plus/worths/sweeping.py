"""Setting up a sweep: which ballots, at which skills, and on how many threads."""

import numpy as np

from lacpaper.methods.lac_plus.worths import constants
from lacpaper.methods.lac_plus.worths.marks import Marks
from lacpaper.methods.lac_plus.worths.sites import Leaves, Sites
from lacpaper.methods.lac_plus.worths.springs import Springs
from lacpaper.methods.lac_plus.worths.sweep import Findings, People, sweep
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.compiled import in_parallel

_MARKS_WORTH_A_THREAD, _THREADS = 20_000, 4
_UNTRIED = -1e300
NOTHING = Findings(
    evidence=np.zeros((0, 0)),
    totals=np.zeros((0, 0)),
    by_ballot=np.zeros((0, 0)),
    springs=Springs(np.zeros(0), np.zeros(0)),
)


def shortest_first(lengths: Ints) -> Ints:
    """The ballots that compare anything."""
    return np.argsort(lengths, kind="stable")[(lengths < 2).sum() :]


def likely_skills(beliefs: Floats) -> tuple[Floats, Ints]:
    """The (J, G) beliefs without their negligible tails, and the (J, 2) ranges that are left."""
    likely = beliefs > constants.NEGLIGIBLE_BELIEF * beliefs.max(axis=1, keepdims=True)
    # One skill more on either side lets a belief move.
    below, above = (np.maximum(side.argmax(axis=1) - 1, 0) for side in (likely, likely[:, ::-1]))
    tried = np.column_stack([below, beliefs.shape[1] - above])
    kept = beliefs * _within(tried, beliefs.shape[1])
    return kept / kept.sum(axis=1, keepdims=True), tried


def sweep_votes(
    ballots: Ints,
    marks: Marks,
    leaves: Leaves,
    people: People,
    sites: Sites,
    *,
    wanted: Findings = NOTHING,
) -> Findings:
    """`sweep`, which always finds evidence and totals, and fills what else is `wanted`."""

    def run(these: Ints) -> Findings:
        found = wanted._replace(
            evidence=np.zeros(people.beliefs.shape), totals=np.zeros((len(people.beliefs), 5))
        )
        sweep(these, marks, leaves, people, sites, found)
        return found

    threads = 1 if len(marks.leaves) < _MARKS_WORTH_A_THREAD else _THREADS
    found, *others = in_parallel(run, np.array_split(ballots, threads))
    for part in others:
        found.evidence[:] += part.evidence
        found.totals[:] += part.totals
    found.evidence[~_within(people.tried, len(people.grid))] = _UNTRIED
    return found


def sweep_gold(gold: Marks, sites: Sites, leaves: Leaves) -> None:
    """Move the sites of the known orders, which are the ballots of somebody who barely errs."""
    oracle = People(
        grid=np.array([constants.GOLD_SKILL]),
        beliefs=np.ones((1, 1)),
        tried=np.array([[0, 1]]),
        bias=np.zeros(1),
        margin=np.zeros(1),
        lapse=0.0,
        copies=gold.counts,
    )
    sites.step[:] = constants.DAMPING
    sweep_votes(shortest_first(np.diff(gold.offsets)), gold, leaves, oracle, sites)


def _within(tried: Ints, count: int) -> Bools:
    points = np.arange(count)
    return (points >= tried[:, :1]) & (points < tried[:, 1:])
