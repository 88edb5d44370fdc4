"""The line along which a crowd divides: its first principal component."""

import numpy as np

from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.voices import Voices, count_bits
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.compiled import inner_kernel, kernel
from lacpaper.numerics.ragged import offsets_of

_UNIT = 1 / np.sqrt(np.arange(65).clip(1))


def places_on_line(voices: Voices, questions: Ints) -> Floats:
    """(J,) how much more each person agrees with others at one end of the line than the other.

    The line is the leading eigenvector of the matrix of agreements, by Lanczos's method: the best
    one in the space that a few steps of the power method span.
    """
    starts = offsets_of(voices.sizes[questions])
    who, votes = np.empty(starts[-1], np.uint32), np.empty((starts[-1], voices.n_pairs), np.float32)
    answered, start = np.zeros((2, voices.n_people))
    packed = voices.people, voices.ahead, voices.stated
    _unpack(packed, voices.starts[questions], starts, who, votes)
    _start(who, votes, answered, start)
    basis, pulls = np.zeros((2, constants.POWER_STEPS, voices.n_people))
    _span(starts, who, votes, answered, start, basis, pulls)
    best = np.linalg.eigh(basis @ pulls.T)[1][:, -1]
    loading, pull = np.copysign(1, best[0]) * best @ np.array([basis, pulls])
    return pull / answered.clip(1) - loading * (answered > 0)


@kernel
def _unpack(packed: tuple[Ints, ...], firsts: Ints, starts: Ints, who: Ints, votes: Floats) -> None:
    """Each voice as a vector of length 1, so that nobody's noise outweighs another's."""
    people, ahead, stated = packed
    for q in range(len(firsts)):
        for row in range(np.uint64(starts[q]), np.uint64(starts[q + 1])):
            v = row + np.uint64(firsts[q]) - np.uint64(starts[q])
            who[row], scale = people[v], _UNIT[count_bits(stated[v])]
            for bit in range(votes.shape[1]):
                votes[row, bit] = scale * (2 * (ahead[v] >> bit & 1) - (stated[v] >> bit & 1))


@kernel
def _start(who: Ints, votes: Floats, answered: Floats, start: Floats) -> None:
    """Count each person's voices, and sum them in any way that does not depend on their name."""
    weights = 1 / np.arange(1, votes.shape[1] + 1)
    for row in range(len(who)):
        total = 0.0
        for bit in range(len(weights)):
            total += votes[row, bit] * weights[bit]
        answered[who[row]] += 1
        start[who[row]] += total


@kernel
def _span(
    starts: Ints,
    who: Ints,
    votes: Floats,
    answered: Floats,
    pull: Floats,
    basis: Floats,
    pulls: Floats,
) -> None:
    """Fill each row of `basis` with loadings, and of `pulls` with their product with the matrix.

    With each person weighed by the questions `answered`, the loadings have a mean of 0 and are
    orthonormal. In a small crowd the last rows stay empty.
    """
    axis = np.zeros(votes.shape[1], np.float32)
    for step in range(len(basis)):
        loading, before, mean = basis[step], 0.0, pull.sum() / max(len(who), 1)
        for j in range(len(pull)):
            loading[j] = pull[j] / max(answered[j], 1) - mean
            before += pull[j] ** 2 / max(answered[j], 1)
        for earlier in basis[:step]:
            shared = _inner(loading, earlier, answered)
            for j in range(len(pull)):
                loading[j] -= shared * earlier[j]
        left = _inner(loading, loading, answered)
        if left <= 1e-10 * before:
            loading[:] = 0
            return
        for j in range(len(pull)):
            loading[j] /= np.sqrt(left)
        pull = pulls[step]
        _add_pull(starts, who, votes, loading, axis, pull)


@inner_kernel
def _inner(one: Floats, other: Floats, weights: Floats) -> float:
    total = 0.0
    for j in range(len(one)):
        total += one[j] * other[j] * weights[j]
    return total


@inner_kernel
def _add_pull(
    starts: Ints, who: Ints, votes: Floats, loading: Floats, axis: Floats, pull: Floats
) -> None:
    """Multiply the loadings by the matrix of agreements. `axis` is zeroed room for one question."""
    for q in range(len(starts) - 1):
        voices = range(np.uint64(starts[q]), np.uint64(starts[q + 1]))
        if len(axis) == 1:  # Comparisons: a loop over one pair would take most of the time.
            total = 0.0
            for v in voices:
                total += loading[who[v]] * votes[v, 0]
            for v in voices:
                pull[who[v]] += total * votes[v, 0]
            continue
        for v in voices:
            for bit in range(len(axis)):
                axis[bit] += np.float32(loading[who[v]]) * votes[v, bit]
        for v in voices:
            along = np.float32(0)
            for bit in range(len(axis)):
                along += axis[bit] * votes[v, bit]
            pull[who[v]] += along
        for bit in range(len(axis)):
            axis[bit] = 0
