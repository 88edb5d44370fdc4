"""An annotator's skill: one number on a grid, and its distribution over the crowd.

1 is a usual skill, 0 is voting at random, and a negative skill is voting backwards. A crowd is a
mixture of people who guess, people whose skill is log-normal, and the mirror image of those. The
shares, the centre and the spread are learnt from the crowd itself (empirical Bayes).
"""

from collections.abc import Callable

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.methods.lac_plus import constants
from lacpaper.numerics.arrays import Bools, Floats, Ints

_FORWARDS = np.exp(constants.SKILL_STEP * np.arange(-7, 8))
GRID = np.concatenate([-_FORWARDS[-2::-2], [0.0], _FORWARDS])
"""The G skills, ascending. The backwards half is coarser."""
GUESSING = int(np.flatnonzero(GRID == 0)[0])
_LOG_SIZE = np.log(np.where(GRID == 0, 1, abs(GRID)))
_KINDS = np.array([GRID < 0, GRID == 0, GRID > 0], float)
_USUAL_SHARES = np.array([constants.BACKWARDS_SHARE, constants.GUESSING_SHARE, 0.0])
_USUAL_SHARES[-1] = 1 - _USUAL_SHARES.sum()

Records = Callable[[Floats], Floats]
"""From (G,) abilities to the (J, G) log likelihood that earlier batches give to each of them."""


class Skills:
    """What is believed of each annotator's skill, and of the crowd that they come from."""

    def __init__(
        self, data: Ballots, records: Records | None = None, seen: Bools | None = None
    ) -> None:
        self.records = records
        self.people: Floats = np.ones(data.n_annotators)
        """(J,) how many people each annotator stands for."""
        self.copies: Floats = data.counts
        """(N,) how many times each ballot counts as evidence of its annotator's skill."""
        if data.anonymous:
            self.people = np.bincount(data.annotators, data.counts, data.n_annotators).astype(float)
            self.copies = np.ones(len(data.counts))
        if seen is not None:
            self.copies = self.copies * ~seen
        self._active = np.bincount(data.annotators, self.copies, data.n_annotators) > 0
        # One ballot each cannot tell a backwards part of the crowd from a close call.
        self._repeated = np.bincount(data.annotators, self.copies > 0, data.n_annotators) > 1
        self.shares, self.centre, self.spread = _USUAL_SHARES, 0.0, constants.SKILL_SPREAD
        self.crowd = self._distribution()
        """(G,) the distribution of skill over the crowd."""
        self.abilities: Floats = np.zeros(len(GRID))
        """(G,) Kendall's tau with the truth at each skill, as the story last gave it."""
        self.evidence: Floats = np.zeros((data.n_annotators, len(GRID)))
        """(J, G) this batch's log likelihood of each skill."""
        self.beliefs: Floats = np.tile(self.crowd, (data.n_annotators, 1))
        """(J, G) the posterior."""

    @property
    def sizes(self) -> Floats:
        """(J,) each annotator's geometric mean skill, without its sign, if they do not guess."""
        skilled = self.beliefs * (GRID != 0)
        return np.exp(skilled @ _LOG_SIZE / skilled.sum(axis=1))

    @property
    def log_prior(self) -> Floats:
        """(G,) or (J, G): what is believed of each annotator before this batch's votes."""
        return self.log_prior_on(self.abilities, self.crowd)

    def log_prior_on(self, abilities: Floats, crowd: Floats) -> Floats:
        """The same on any grid, given its abilities and the crowd's distribution over it."""
        if self.records is None:
            return np.log(crowd)
        unchanged = normalised(self.records(abilities) + np.log(crowd))
        change = constants.CHANGE_CHANCE * self._active[:, None]
        return np.log((1 - change) * unchanged + change * crowd)

    def update(self, evidence: Floats, abilities: Floats) -> None:
        """Apply Bayes' rule to (J, G) log likelihoods, and refit the crowd to the posteriors.

        The evidence is each annotator's sum, weighted by `copies`, of the log probability of their
        ballots at each skill, given everybody's other ballots.
        """
        self.evidence, self.abilities = evidence, abilities
        self.beliefs = normalised(evidence + self.log_prior)
        # Somebody whose votes fit every skill alike would only slow the crowd's fit down.
        informed = evidence.max(axis=1) - evidence.min(axis=1) > 1e-9
        people = self.people * informed
        self._fit_crowd(people @ self.beliefs, (people * self._repeated) @ self.beliefs)

    def take_crowd(self, other: "Skills") -> None:
        """Start from the distribution of skill that was learnt of other people."""
        self.shares, self.centre, self.spread = other.shares, other.centre, other.spread
        self.crowd, self.abilities = other.crowd, other.abilities
        self.beliefs = normalised(self.evidence + self.log_prior)

    def left_out(self, annotators: Ints, own: Floats) -> Floats:
        """(n, G) beliefs about the annotators of n ballots, without their `own` evidence."""
        return normalised((self.evidence + self.log_prior)[annotators] - own)

    def _fit_crowd(self, counts: Floats, repeated: Floats) -> None:
        """From the (G,) people expected at each skill: all, and those with several ballots."""
        imagined = constants.IMAGINED_ANNOTATORS
        self.shares = (_KINDS @ repeated + imagined * _USUAL_SHARES) / (repeated.sum() + imagined)
        skilled = counts * (GRID != 0)
        self.centre = float(skilled @ _LOG_SIZE / (skilled.sum() + imagined))
        squares = skilled @ (_LOG_SIZE - self.centre) ** 2 + imagined * constants.SKILL_SPREAD**2
        self.spread = float(np.sqrt(squares / (skilled.sum() + imagined)))
        self.crowd = self._distribution()

    def _distribution(self) -> Floats:
        bell = _KINDS * np.exp(-0.5 * ((_LOG_SIZE - self.centre) / self.spread) ** 2).clip(1e-30)
        return self.shares @ (bell / bell.sum(axis=1, keepdims=True))


def normalised(log_weights: Floats) -> Floats:
    """Turn each row of log weights into probabilities."""
    weights = log_weights - log_weights.max(axis=-1, keepdims=True)
    # The floor avoids subnormal numbers, which are very slow.
    np.exp(np.maximum(weights, -200, out=weights), out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def log_mean(beliefs: Floats, log_chances: Floats) -> Floats:
    """(n,) the log of each row's chance, averaged over its (n, G) beliefs."""
    top = log_chances.max(axis=1, keepdims=True)
    return top[:, 0] + np.log((beliefs * np.exp(log_chances - top)).sum(axis=1))
