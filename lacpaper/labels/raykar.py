"""Dawid-Skene without the annotators whom Raykar and Yu's (2011) score calls spammers."""

from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lacpaper.core.errors import InputError
from lacpaper.core.fit import check_stopping
from lacpaper.labels.label_votes import LabelFit, Votes
from lacpaper.numerics.arrays import Bools, Floats, Ints

PRIOR_LABELS = 2
"""Each row of a confusion matrix starts with this many labels from a typical annotator. Without
them, annotators who have few labels for each class are fitted far worse than by a plain vote."""
_FLOOR = 1e-10


class _Table(NamedTuple):
    """The votes, by the M distinct (annotator, label) pairs that occur."""

    given: csr_array
    """(I, M) whether the item got that label from that annotator."""
    owners: Ints
    """(M,) the annotator of each pair."""
    by_owner: csr_array
    """(J, M) sums pairs over each annotator."""
    prior: Floats
    """(M, K) the chance of the pair's label under each class, for a typical annotator."""


def raykar(
    votes: Votes, *, threshold: float = 0.05, max_iter: int = 500, tol: float = 1e-5
) -> LabelFit:
    """Fit a confusion matrix for each annotator, drop the spammers, and fit again.

    Raykar and Yu rank annotators and do not aggregate; using their score this way is our reading.
    With two classes it is (sensitivity + specificity - 1)^2: 0 when an annotator's labels do not
    depend on the truth, 1 when they fix it. An item left with no labels keeps its first answer.

    Parameters
    ----------
    threshold
        Annotators who score less are dropped. With 0 nobody is.
    max_iter, tol
        Each fit stops when at most `tol` of the average item's probability changes class.

    Returns
    -------
    LabelFit
        Annotators get `score`, missing for one who met only one class, and `dropped`.
    """
    check_stopping(max_iter, tol)
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise InputError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
    pair, owners, labels = votes.pairs
    given = csr_array((np.ones(len(pair)), (votes.items, pair)))
    by_owner = csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
    shares = votes.shares()
    accuracy = shares.max(axis=1).mean()
    prior = np.full((len(owners), shares.shape[1]), (1 - accuracy) / max(shares.shape[1] - 1, 1))
    prior[np.arange(len(owners)), labels] = accuracy
    table = _Table(given, owners, by_owner, prior + _FLOOR)

    chances, converged = _dawid_skene(table, shares, max_iter, tol)
    score = _scores(table, chances)
    dropped: Bools = score < float(threshold)

    left = np.flatnonzero(given @ ~dropped[owners])
    if dropped.any() and len(left):
        kept = table._replace(given=csr_array(given.multiply(~dropped[owners]))[left])
        chances[left], again = _dawid_skene(kept, chances[left], max_iter, tol)
        converged &= again
    return LabelFit(votes.most_probable(chances), {"score": score, "dropped": dropped}, converged)


def _dawid_skene(table: _Table, chances: Floats, max_iter: int, tol: float) -> tuple[Floats, bool]:
    """EM from the (I, K) chance of each class; gives those chances and whether they settled."""
    for _ in range(max_iter):
        counts = table.given.T @ chances
        met = (table.by_owner @ counts)[table.owners]
        log_confusion = np.log((counts + PRIOR_LABELS * table.prior) / (met + PRIOR_LABELS))
        # Classes run down the rows here: reducing a short last axis is slow.
        logs = (table.given @ log_confusion).T.copy()
        logs += np.log(chances.mean(axis=0) + _FLOOR)[:, None]
        odds = np.exp(logs - logs.max(axis=0))
        earlier, chances = chances, (odds / odds.sum(axis=0)).T
        if np.abs(chances - earlier).sum() / 2 <= tol * len(chances):
            return chances, True
    return chances, False


def _scores(table: _Table, chances: Floats) -> Floats:
    """The mean of half the squared distance between two rows of each annotator's matrix.

    A pair of classes counts by how often the annotator met them, so that rows with no evidence
    behind them, which are most rows when classes are many, make nobody look like a spammer.
    """
    counts = table.given.T @ chances
    met = table.by_owner @ counts
    n_labels = met.sum(axis=1)
    within = (counts**2 / np.maximum(met, _FLOOR)[table.owners]).sum(axis=1)
    spread = table.by_owner @ (within - counts.sum(axis=1) ** 2 / n_labels[table.owners])
    variety = n_labels - (met**2).sum(axis=1) / n_labels
    return np.where(variety > 0.9, np.maximum(spread, 0) / np.maximum(variety, 0.9), np.nan)
