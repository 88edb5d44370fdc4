"""Bradley-Terry strengths and their variances, from games between items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from lacpaper.core.codes import number_pairs
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import sums
from lacpaper.results.games import Games, Model

DRAWS = 1.0
"""Imaginary draws that each item plays with the rivals that it really met."""
SELDOM = 0.1
"""Items with less than this share of the usual games count for less in the mean of the strengths.
Otherwise the doubt about one newcomer would widen everybody's interval."""
MAX_DENSE = 3_000
"""Up to this many items, variances come from the inverse of the whole curvature."""
LEVEL_PRECISION = 1e-6
"""Games say nothing about the level of a whole group. This holds it at 0."""
EFFECT_PRECISION = 0.1
"""Of the prior on what a typical difference in a control adds to the log odds."""
FAR_PRECISION = 0.25
"""With more than `MAX_DENSE` items, what is taken as known of a rival before its games."""


@dataclass(frozen=True, eq=False)
class Strengths:
    """For n items and K controls. Strengths are log odds, and average 0 in each group."""

    values: Floats
    groups: Ints
    """Items share a number if a chain of games joins them."""
    anchors: Floats
    """The weight of each item in its group's mean."""
    information: Floats
    """About each strength if the others were known, with that of the imaginary draws."""
    variances: Floats
    """Of each strength about its group's mean, if every game were independent."""
    own_variances: Floats
    """The part of those that would be left if the other strengths were known."""
    effects: Floats
    """(K,) the log odds that one unit of each control adds."""


def fit_strengths(games: Games, n_items: int, controls: Sequence[Floats] = ()) -> Strengths:
    """Fit strengths, and the effects of the (G,) `controls`, which are left's less right's.

    Imaginary draws keep an unbeaten item's strength finite. They are close to Firth's correction of
    bias, and unlike a pull towards the average they do not fold up a ladder of near rivals.
    """
    tally = games.tallied(n_items)
    precision = np.full(n_items, LEVEL_PRECISION)
    # Draws belong where the games are close, which takes a rough first fit to tell.
    found: Floats = np.zeros(n_items)
    closeness = np.ones(len(tally.left))
    for tol in (0.1, 1e-6):
        draws = _draws(tally, tally.trials * closeness, n_items)
        model = Model(
            tally._replace(wins=tally.wins + draws.wins, trials=tally.trials + draws.trials),
            n_items,
        )
        found = model.mode(precision, found, tol)
        closeness = expit(model.odds(found)) * expit(-model.odds(found))

    units: Floats = np.ones(0)
    if controls:
        model, units = _with_controls(games, draws, np.column_stack(controls), n_items)
        precision = np.append(precision, np.full(len(units), EFFECT_PRECISION))
        found = model.mode(precision, np.append(found, np.zeros(len(units))))

    met = sparse.coo_array((tally.trials, (tally.left, tally.right)), (n_items, n_items))
    groups = connected_components(met.tocsr() > 0, directed=False)[1]
    curvature, values = model.curvature(found, precision), found[:n_items]
    anchors = _anchors(tally.totals(tally.trials, n_items), groups)
    information = curvature.diagonal()[:n_items]
    own = (1 - anchors) ** 2 / information
    if n_items <= MAX_DENSE:
        variances = _inverted(curvature, groups, anchors).clip(0)
    else:
        variances = np.maximum(_approximated(curvature, groups), own)
    return Strengths(
        values=centred(values, groups, anchors),
        groups=groups,
        anchors=anchors,
        information=information,
        variances=variances,
        own_variances=np.minimum(own, variances),
        effects=found[n_items:] / units,
    )


def _with_controls(
    games: Games, draws: Games, controls: Floats, n_items: int
) -> tuple[Model, Floats]:
    """The model with a column for each control, and the units that make those of typical size 1."""
    if controls.shape[1] <= 3 and (controls == np.sign(controls)).all():
        games, controls = _tallied_by_signs(games, controls, n_items)
    units = np.sqrt(games.trials @ controls**2 / games.trials.sum())
    units[units == 0] = 1
    rows = Games._make(map(np.concatenate, zip(games, draws, strict=True)))
    columns = np.pad((controls / units).T, ((0, 0), (0, len(draws.left))))
    return Model(rows, n_items, tuple(np.ascontiguousarray(columns))), units


def _draws(tally: Games, weights: Floats, n_items: int) -> Games:
    sides = np.stack([tally.left, tally.right])
    played = tally.totals(weights, n_items).clip(1e-300)
    draws = DRAWS * (weights / played[sides]).sum(axis=0)
    return Games(tally.left, tally.right, draws / 2, draws)


def _tallied_by_signs(games: Games, signs: Floats, n_items: int) -> tuple[Games, Floats]:
    """Add up equal rows, of which there are many when the controls are only -1, 0 or 1."""
    pattern = ((signs + 1) @ 3.0 ** np.arange(signs.shape[1])).astype(int)
    row = number_pairs(games.left * n_items + games.right, pattern, 3 ** signs.shape[1])[0]
    example = np.empty(row.max() + 1, np.int64)
    example[row] = np.arange(len(row))
    wins, trials = sums(row, games.wins), sums(row, games.trials)
    return Games(games.left[example], games.right[example], wins, trials), signs[example]


def _anchors(played: Floats, groups: Ints) -> Floats:
    usual = (sums(groups, played) / np.bincount(groups))[groups]
    weights = np.minimum((played + 1e-300) / (SELDOM * usual + 1e-300), 1)
    return weights / sums(groups, weights)[groups]


def centred(values: Floats, groups: Ints, anchors: Floats) -> Floats:
    """Take each group's mean off its `values`."""
    return values - sums(groups, anchors * values)[groups]


def _inverted(curvature: sparse.csr_array, groups: Ints, anchors: Floats) -> Floats:
    """Pin each group's mean, so that the matrix inverts, and find the variances about that mean."""
    n_items, matrix = len(groups), curvature.toarray()
    means = (groups[:, None] == groups) * anchors
    matrix[:n_items, :n_items] += anchors[:, None] * means
    covariance = np.linalg.inv(matrix)[:n_items, :n_items]
    with_mean = (covariance * means).sum(axis=1)
    return covariance.diagonal() - 2 * with_mean + means @ with_mean


def _approximated(curvature: sparse.csr_array, groups: Ints) -> Floats:
    n_items, sizes = len(groups), np.bincount(groups)[groups]
    information = propagated(curvature[:n_items, :n_items], FAR_PRECISION).clip(1e-12)
    return (1 / information - 1 / (FAR_PRECISION * sizes)) * (sizes > 1)


def propagated(curvature: sparse.csr_array, precision: float, sweeps: int = 10) -> Floats:
    """Information by Gaussian belief propagation: a rival tells only as much as is known of it."""
    links = sparse.triu(curvature, k=1, format="coo")
    ends, strength = np.stack([links.row, links.col]), -links.data
    told = np.stack([strength, strength])
    for _ in range(sweeps):
        information = sums(ends.ravel(), told.ravel(), curvature.shape[0])
        of_rival = (precision + information[ends] - told)[::-1]
        told = strength * of_rival / (strength + of_rival)
    return information
