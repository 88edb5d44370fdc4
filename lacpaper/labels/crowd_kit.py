"""Dawid-Skene, GLAD and MACE, as crowd-kit fits them. It is the optional extra `crowdkit`."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core import extras
from lacpaper.core.codes import mix
from lacpaper.core.errors import InputError
from lacpaper.labels.label_votes import LabelFit, Votes


def dawid_skene(votes: Votes) -> LabelFit:
    """A confusion matrix for each annotator, fitted by EM (Dawid and Skene, 1979)."""
    return _fit(votes, "DawidSkene")


def glad(votes: Votes) -> LabelFit:
    """An ability for each annotator and an easiness for each item (Whitehill et al., 2009)."""
    # Its default of 25 conjugate-gradient steps magnifies rounding until the CPU decides a label.
    return _fit(votes, "GLAD", m_step_max_iter=10)


def mace(votes: Votes) -> LabelFit:
    """Each annotator either knows the answer or guesses by habit (Hovy et al., 2013)."""
    try:
        # crowd-kit begins every restart from the same random numbers, so one is as good as ten.
        return _fit(votes, "MACE", n_restarts=1)
    except ValueError as error:
        most = np.bincount(votes.items).max()
        if isinstance(error, InputError) or most < 100:
            raise
        raise InputError(
            f"An item has {most:,} labels, and crowd-kit's MACE multiplies their probabilities "
            "until nothing is left. Use the method 'hierarchical' or 'dawid-skene'."
        ) from error


def _fit(votes: Votes, name: str, **settings: Any) -> LabelFit:
    aggregation = extras.crowd_kit(", or use the method 'hierarchical', which needs no extra")
    if len(votes.candidates[1]) == len(votes.item_ids):
        return LabelFit(votes.elect())  # Nobody disagrees, and the models need two classes.

    # Rows in seeded order, and ids numbered as they first appear: its MACE takes the order of
    # appearance and the sorted order to be the same.
    item_keys = votes.keys("item", votes.item_ids)
    order = np.argsort(mix(item_keys[votes.items] ^ votes.annotator_keys[votes.annotators]))
    task, items = pd.factorize(votes.items[order])
    worker, _ = pd.factorize(votes.annotators[order])
    label, classes = pd.factorize(votes.labels[order])
    model = getattr(aggregation, name)(**settings)
    with warnings.catch_warnings(action="ignore"):  # About its own use of pandas.
        found = model.fit_predict_proba(
            pd.DataFrame({"task": task, "worker": worker, "label": label})
        )
    if not np.isfinite(found.to_numpy(float)).all():  # Only pandas 3 stops at that by itself.
        raise ValueError(f"crowd-kit's {name} gave probabilities that are not numbers.")
    chances = np.zeros((len(items), len(classes)))
    chances[np.ix_(items[found.index], classes[found.columns.astype(int)])] = found
    rounds = len(getattr(model, "loss_history_", ()))
    return LabelFit(votes.most_probable(chances), converged=rounds < model.n_iter)
