"""The iteration behind `hierarchical`: count, then judge each item by the other items' counts.

There are J annotators and K classes, and `chances` are (B, K, BATCH), as rounds.py lays items out.
The two `strengths` are the weights, in labels, of the priors on a skill and on a row.
"""

import numpy as np

from lacpaper.labels.judging import Crowd, judge
from lacpaper.labels.rounds import BATCH, Rounds
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.compiled import kernel

PRIOR_RIGHT, PRIOR_WRONG = 4.0, 1.0
"""The Beta prior on the share of all labels that are right."""
USUAL_STRENGTH, STRENGTH_SPREAD = 10.0, 2.0
"""Each strength has a log-normal prior: its median, and the standard deviation of its log."""
EVEN, MUTUAL, FREE = range(3)
"""The crowd's mistakes: all as likely, as likely from k to l as from l to k, or of any pattern."""
SMALL_STEP = 0.002
"""Momentum waits for steps this small. Earlier, it could carry the fit to another optimum."""
FADING = 0.8
"""The share of the momentum that is kept after a step longer than the one before."""


def fit(
    data: Rounds, chances: Floats, strengths: Floats, mistakes: int, stop: tuple[int, float]
) -> tuple[float, bool]:
    """Improve the `chances` and the `strengths` in place, until `stop` (max_iter, tol).

    `mistakes` is EVEN, MUTUAL or FREE. Returns the log likelihood of the left-out items, and
    whether the fit settled.
    """
    max_iter, tol = stop
    likelihood, paces = 0.0, np.ones(2)
    ahead = chances.copy()
    run, trust, last_moved = 0, 1.0, np.inf
    for _ in range(max_iter):
        likelihood, moved, slopes = judge(data, crowd_of(data, ahead, strengths, mistakes), ahead)
        # Nesterov's momentum. It would feed an oscillation, so it fades whenever the steps grow.
        if moved > last_moved:
            trust *= FADING
        if moved > min(last_moved, SMALL_STEP):
            run = 0
        _advance(chances, ahead, trust * run / (run + 3))
        run, last_moved = run + 1, moved
        if moved <= tol:
            return likelihood, True
        _improve(strengths, slopes, paces)
    return likelihood, False


@kernel
def _count(data: Rounds, chances: Floats) -> tuple[Floats, Floats, Floats]:
    """Over the items with two labels or more: `Crowd.items`, `Crowd.gave`, and (M,) the variance of
    the number of each pair's labels that are right."""
    classes, n_pairs = chances.shape[1], len(data.owners)
    items, gave, doubt = np.zeros(classes), np.zeros((n_pairs, classes)), np.zeros(n_pairs)
    for batch in range(-(-data.checked // BATCH)):
        checked, own = min(BATCH, data.checked - batch * BATCH), chances[batch]
        for k in range(classes):
            total = 0.0
            for i in range(checked):
                total += own[k, i]
            items[k] += total
        for turn in range(data.batch_starts[batch], data.batch_starts[batch + 1]):
            pairs = data.pairs[data.round_starts[turn] : data.round_starts[turn + 1]][:checked]
            for i in range(len(pairs)):
                chance = own[data.labels[pairs[i]], i]
                doubt[pairs[i]] += chance * (1 - chance)
            for k in range(classes):
                for i in range(len(pairs)):
                    gave[pairs[i], k] += own[k, i]
    return items, gave, doubt


@kernel
def crowd_of(data: Rounds, chances: Floats, strengths: Floats, mistakes: int) -> Crowd:
    """Count the labels by the `chances` of their items' classes, and add the priors."""
    items, gave, pair_doubt = _count(data, chances)
    classes, people = len(items), data.owners[-1] + 1
    met, right, doubt = np.zeros((people, classes)), np.zeros(people), np.zeros(people)
    given = np.zeros(people)
    for pair, who in enumerate(data.owners):
        right[who] += gave[pair, data.labels[pair]]
        doubt[who] += pair_doubt[pair]
        for k in range(classes):
            met[who, k] += gave[pair, k]
            given[who] += gave[pair, k]
    strength, row_strength = strengths[0], strengths[1]
    accuracy = (right.sum() + PRIOR_RIGHT) / (given.sum() + PRIOR_RIGHT + PRIOR_WRONG)
    matrix = np.full((classes, classes), USUAL_STRENGTH * (1 - accuracy) / (classes - 1))
    for k in range(classes):
        matrix[k, k] = USUAL_STRENGTH * accuracy
    for pair in range(len(gave) if mistakes != EVEN else 0):
        for k in range(classes):
            # However much one annotator labels, they are one draw from the crowd.
            share = row_strength / (row_strength + met[data.owners[pair], k])
            matrix[data.labels[pair], k] += share * gave[pair, k]
    if mistakes == MUTUAL:
        seen = matrix.sum(axis=0)
        for k in range(classes):
            for other in range(k + 1):
                pooled = (matrix[other, k] + matrix[k, other]) / (seen[k] + seen[other])
                matrix[other, k] = matrix[k, other] = pooled
    total = given + strength
    lowest = strength * accuracy / total
    skill = lowest + right / total
    weight = total - doubt / (skill * (1 - skill))
    matrix = matrix / matrix.sum(axis=0)
    return Crowd(items, met, gave, accuracy, matrix, skill, weight, lowest, strength, row_strength)


def _improve(strengths: Floats, slopes: Floats, paces: Floats) -> None:
    """A step of Fisher scoring, towards the strengths that best predict the left-out items.

    `paces` holds the sign and the scale of the last steps. A scale shrinks when it overshoots.
    """
    slope = slopes[:, 0] - np.log(strengths / USUAL_STRENGTH) / STRENGTH_SPREAD**2
    information = slopes[:, 1] + 1 + 1 / STRENGTH_SPREAD**2
    paces[slope * paces < 0] *= -0.7
    strengths *= np.exp(paces * np.minimum(abs(slope) / information, 1))


@kernel
def _advance(chances: Floats, ahead: Floats, momentum: float) -> None:
    """Move `chances` to `ahead`, and `ahead` further by the share `momentum` of that step."""
    totals = np.empty(BATCH)
    for batch in range(len(chances)):
        totals[:] = 1e-300  # The last batch has places with no item.
        for k in range(chances.shape[1]):
            for i in range(BATCH):
                step = ahead[batch, k, i] - chances[batch, k, i]
                chances[batch, k, i] = ahead[batch, k, i]
                ahead[batch, k, i] = max(ahead[batch, k, i] + momentum * step, 0.0)
                totals[i] += ahead[batch, k, i]
        for k in range(chances.shape[1]):
            for i in range(BATCH):
                ahead[batch, k, i] /= totals[i]
