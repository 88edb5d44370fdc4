"""How often people agree with themselves, when they are asked the same question again.

That is the one sign of skill that does not rest on agreement with others. A language model that is
shown a pair both ways round gives it, and so does any study that repeats some of its questions.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from lacpaper.core.ballots import Ballots
from lacpaper.core.codes import number_keys
from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.packing import packed
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import sums


def smaller_is_steadier(
    data: Ballots, questions: Ints, camps: Sequence[Group], weight: float
) -> bool:
    """Whether the camp that its size speaks against agrees with itself more, beyond chance.

    `questions` is (N,), and `weight` is the chance of the first camp, going by size.
    """
    people, taus = own_agreements(data, questions)
    first, second = (taus[np.isin(people, camp.members)] for camp in camps)
    if min(len(first), len(second)) < constants.FEWEST_QUESTIONS:
        return False
    lead = np.sign(round(weight - 0.5, 9)) * (second.mean() - first.mean())
    error = np.r_[first, second].std(ddof=1) * np.sqrt(1 / len(first) + 1 / len(second))
    return bool(lead > -ndtri(constants.FALSE_ALARM) * error)


def own_agreements(data: Ballots, questions: Ints) -> tuple[Ints, Floats]:
    """For each question that somebody answered twice or more: who, and their own tau on it."""
    sittings, keys = number_keys(questions * data.n_annotators + data.annotators)
    copies = np.ones(len(sittings)) if data.weighted else data.counts
    again = sums(sittings, copies)[sittings] > 1
    ballots, n_pairs, _ = packed(data)
    ahead, stated = ballots["ahead"][again], ballots["stated"][again]
    sittings, copies = sittings[again], copies[again]
    alike, both = np.zeros((2, len(keys)))
    for bit in range(n_pairs):
        forwards, said = (
            sums(sittings, copies * (b >> bit & 1), len(keys)) for b in (ahead, stated)
        )
        alike += (2 * forwards - said) ** 2 - said
        both += said**2 - said
    return keys[both > 0] % data.n_annotators, alike[both > 0] / both[both > 0]
