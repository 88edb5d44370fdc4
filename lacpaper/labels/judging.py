"""One pass of `hierarchical`: judge each item by what the other items say of its annotators.

There are J annotators, K classes, and M pairs of an annotator and a label. Each step is a plain
loop over the items of a batch, with its look-ups done first, so that the compiler can use SIMD.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lacpaper.labels.rounds import BATCH, Rounds
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import in_parallel, inner_kernel, kernel

PART = 100
"""The batches that a thread takes at a time."""
TINY = 1e-100
"""A product is scaled up when it falls below this, as thousands of labels would underflow."""


class Crowd(NamedTuple):
    """What the items with two labels or more say of the crowd, in expected counts."""

    items: Floats
    """(K,) items of each true class."""
    met: Floats
    """(J, K) those that each annotator labelled."""
    gave: Floats
    """(M, K) those that got that label from that annotator."""
    accuracy: float
    matrix: Floats
    """(K, K) the chance of each label (rows) under each true class."""
    skill: Floats
    """(J,) the posterior mean of each annotator's accuracy."""
    weight: Floats
    """(J,) how many labels with a known truth that is worth, the prior's included."""
    lowest: Floats
    """(J,) the mean if all of the annotator's labels were wrong."""
    skill_strength: float
    """The weight, in labels, of the prior on a skill."""
    row_strength: float
    """Likewise on a row of a confusion matrix."""


def _columns(numbers: str, codes: str = "") -> np.dtype:
    """A record with a number for each item of a batch under each name. Unlike separate arrays, its
    fields are known not to overlap."""
    kinds = dict.fromkeys(numbers.split(), "f8") | dict.fromkeys(codes.split(), "u4")
    return np.dtype([(name, kind, (BATCH,)) for name, kind in kinds.items()], align=True)


_ITEMS = _columns("counted total fewest by_skill by_row")
_LABELS = _columns("chance skill weight lowest odds odds_slope gave met usual", "who label")
_BELIEFS = _columns("own product scalings by_skill by_row")


def judge(data: Rounds, crowd: Crowd, chances: Floats) -> tuple[float, float, Floats]:
    """Replace the (B, K, BATCH) `chances` by each item's posterior given the other items' counts.

    Returns the log likelihood, how much probability moved in the average item, and (2, 2) slopes:
    for the log of each strength, the sum and the sum of squares of each item's derivative by it.
    """
    parts = in_parallel(partial(_judge, data, crowd, chances), range(0, len(chances), PART))
    likelihood, moved, slopes = (np.sum(values, axis=0) for values in zip(*parts, strict=True))
    return likelihood, moved / len(data.places), slopes


@kernel
def _judge(data: Rounds, crowd: Crowd, chances: Floats, first: int) -> tuple[float, float, Floats]:
    items, labels = np.zeros(1, _ITEMS), np.zeros(1, _LABELS)
    beliefs = np.zeros(len(crowd.items), _BELIEFS)
    likelihood = moved = 0.0
    slopes = np.zeros((2, 2))
    for batch in range(first, min(first + PART, len(chances))):
        _begin(crowd, chances[batch], data.checked - batch * BATCH, items[0], beliefs)
        for turn in range(data.batch_starts[batch], data.batch_starts[batch + 1]):
            pairs = data.pairs[data.round_starts[turn] : data.round_starts[turn + 1]]
            _leave_out_of_skills(data, pairs, crowd, chances[batch], items[0], labels[0])
            for k in range(len(beliefs)):
                _hear(pairs, crowd, k, labels[0], beliefs[k])
        size = min(BATCH, len(data.places) - batch * BATCH)
        likelihood += _add_up(beliefs, items[0])
        moved += _conclude(beliefs, size, items[0], chances[batch], slopes)
    return likelihood, moved, slopes


@inner_kernel
def _begin(crowd: Crowd, chances: Floats, checked: int, items: Any, beliefs: Any) -> None:
    """Start each class from its share among the other items."""
    each = 1 / (crowd.items.sum() - 1 + len(beliefs))
    for i in range(BATCH):
        items.counted[i] = i < checked
    for k in range(len(beliefs)):
        belief, count = beliefs[k], crowd.items[k]
        for i in range(BATCH):
            belief.own[i] = items.counted[i] * chances[k, i]
            belief.product[i] = (count - belief.own[i] + 1) * each
            belief.scalings[i] = belief.by_skill[i] = belief.by_row[i] = 0


@inner_kernel
def _leave_out_of_skills(
    data: Rounds, pairs: Ints, crowd: Crowd, chances: Floats, items: Any, labels: Any
) -> None:
    """For each label of a round, its annotator's odds of being right over the crowd's."""
    for i in range(len(pairs)):
        who, label = data.owners[pairs[i]], data.labels[pairs[i]]
        labels.who[i], labels.label[i] = who, label
        labels.chance[i], labels.skill[i] = chances[label, i], crowd.skill[who]
        labels.weight[i], labels.lowest[i] = crowd.weight[who], crowd.lowest[who]
    accuracy, strength = crowd.accuracy, crowd.skill_strength
    against = (1 - accuracy) / accuracy
    for i in range(len(pairs)):
        # Taking the label's count away is not enough, as it has also swayed the annotator's
        # other items. A step of Newton's method undoes both.
        mean, chance, counted = labels.skill[i], labels.chance[i], items.counted[i]
        spread = mean * (1 - mean)
        worth = counted * (spread - chance * (1 - chance))
        rest = spread / max(labels.weight[i] * spread - worth, strength * spread)
        skill = mean - counted * (chance - mean) * rest
        skill = min(max(skill, labels.lowest[i]), 1 - labels.lowest[i] * against)
        precision = 1 / (skill * (1 - skill))
        labels.odds[i] = skill * skill * precision * against
        labels.odds_slope[i] = (accuracy - skill) * strength * rest * precision


@inner_kernel
def _hear(pairs: Ints, crowd: Crowd, k: int, labels: Any, belief: Any) -> None:
    """Multiply each item's belief in class k by the chance of its label of this round."""
    column = np.uint32(k)
    for i in range(len(pairs)):
        labels.gave[i] = crowd.gave[pairs[i], column]
        labels.met[i] = crowd.met[labels.who[i], column]
        labels.usual[i] = crowd.matrix[labels.label[i], column]
    hit, strength = crowd.matrix[k, k], crowd.row_strength
    for i in range(len(pairs)):
        odds, own = labels.odds[i], belief.own[i]
        right = 1.0 if labels.label[i] == column else 0.0
        # The label's chance is above / (norm * below); one division serves every ratio.
        norm = 1 + (odds - 1) * hit
        prior = strength * labels.usual[i] * (1 + (odds - 1) * right)
        above = max(labels.gave[i] - own, 0.0) * norm + prior
        below = labels.met[i] - own + strength
        inverse = 1 / (norm * above * below)
        borrowed = prior * below * inverse
        belief.by_skill[i] += borrowed * labels.odds_slope[i] * (right * norm - odds * hit)
        belief.by_row[i] += norm * (borrowed - strength * above * inverse)
        product = belief.product[i] * above * above * inverse
        belief.product[i] = product * (1 / TINY if product < TINY else 1.0)
        belief.scalings[i] += 1.0 if product < TINY else 0.0


@inner_kernel
def _add_up(beliefs: Any, items: Any) -> float:
    """Bring each item's products to one scale and total them. Returns the log likelihood."""
    for i in range(BATCH):
        items.total[i], items.fewest[i] = 0, np.inf
    for belief in beliefs:
        for i in range(BATCH):
            items.fewest[i] = min(items.fewest[i], belief.scalings[i])
    for belief in beliefs:
        for i in range(BATCH):
            behind = belief.scalings[i] - items.fewest[i]
            belief.product[i] *= 1.0 if behind == 0 else TINY if behind == 1 else 0.0
            items.total[i] += belief.product[i]
    product, scalings = 1.0, 0.0  # Multiplying first saves a logarithm for each item.
    for i in range(BATCH):
        if items.counted[i]:
            product, scalings = product * items.total[i], scalings + items.fewest[i]
            if product < TINY:
                product, scalings = product / TINY, scalings + 1
    return np.log(product) + scalings * np.log(TINY)


@inner_kernel
def _conclude(beliefs: Any, size: int, items: Any, chances: Floats, slopes: Floats) -> float:
    """Write the batch's new `chances`, and add to `slopes`. Returns the probability that moved."""
    moved = 0.0
    for i in range(size):
        items.by_skill[i] = items.by_row[i] = 0
    for k in range(len(beliefs)):
        belief = beliefs[k]
        for i in range(size):
            chance = belief.product[i] / items.total[i]
            moved += abs(chance - chances[k, i]) / 2
            chances[k, i] = chance
            items.by_skill[i] += items.counted[i] * chance * belief.by_skill[i]
            items.by_row[i] += items.counted[i] * chance * belief.by_row[i]
    for row, each in enumerate((items.by_skill, items.by_row)):
        total = squares = 0.0
        for i in range(size):
            total, squares = total + each[i], squares + each[i] ** 2
        slopes[row, 0] += total
        slopes[row, 1] += squares
    return moved
