"""Dawid-Skene with each annotator's confusion matrix shrunk towards the crowd's.

The manual's page on class labels writes the model down.
"""

import numpy as np
from scipy.special import softmax

from lacpaper.core.fit import check_stopping
from lacpaper.labels.label_votes import LabelFit, Votes


def hierarchical(votes: Votes, *, max_iter: int = 500, tol: float = 1e-4) -> LabelFit:
    """Fit a confusion matrix for each annotator, as far from the crowd's as the labels justify.

    Each item is judged by what the other items say of its annotators, so a label is never evidence
    for its own reliability. An item with one label teaches nothing about anyone.

    Parameters
    ----------
    max_iter, tol
        A fit stops when at most `tol` of the average item's probability changes class.

    Returns
    -------
    LabelFit
        It has each item's chance of each class.
    """
    from lacpaper.labels import leave_one_out, rounds  # The majority vote does without Numba.

    check_stopping(max_iter, tol)
    if (classes := len(votes.classes)) == 1:
        return LabelFit(votes.most_probable(votes.shares()), chances=votes.shares())
    labels = rounds.rounds_of(votes)
    chances = rounds.vote_shares(labels, classes)
    strengths, stop = np.full(2, leave_one_out.USUAL_STRENGTH), (int(max_iter), float(tol))
    even, settled = leave_one_out.fit(labels, chances, strengths, leave_one_out.EVEN, stop)
    scores, fits = [even], [(chances, settled)]

    # The crowd may confuse some pairs of classes, or lean towards some. The votes tell a lean only
    # weakly from a common class, so further parameters must earn their place (Schwarz's criterion).
    price = np.log1p(_effective_items(votes, row_strength=strengths[1])) / 2
    further = {
        leave_one_out.MUTUAL: classes * (classes - 1) // 2 - 1,
        leave_one_out.FREE: classes * (classes - 1) - 1,
    }
    for mistakes, parameters in further.items():
        if parameters and parameters * price < -max(scores):  # No log likelihood is above 0.
            chances = chances.copy()
            likelihood, settled = leave_one_out.fit(labels, chances, strengths, mistakes, stop)
            scores.append(likelihood - parameters * price)
            fits.append((chances, settled))
    chances = np.zeros_like(chances)
    for weight, (found, _) in zip(softmax(scores), fits, strict=True):
        chances += weight * found
    chances = labels.by_item(chances)
    converged = fits[np.argmax(scores)][1]
    return LabelFit(votes.most_probable(chances), converged=converged, chances=chances)


def _effective_items(votes: Votes, row_strength: float) -> float:
    """How many items' worth of evidence there is on the crowd's matrix.

    The more that annotators differ, the less a further label from one of them says of the crowd.
    """
    checked = votes.sizes > 1
    given = np.bincount(votes.annotators, None if checked.all() else checked[votes.items])
    worth = given * row_strength / (row_strength + given / len(votes.classes))
    return np.count_nonzero(checked) * worth.sum() / max(given.sum(), 1)
