"""LAC: Luo et al. (2024), Rank Aggregation in Crowdsourcing for Listwise Annotations.

Every factor of the paper's Eq. 7 depends on one (true position, item) pair. So the log of Eq. 6 is
sum_t W[t, k[t]] for one R x R table W a problem, and the E-step is a sum over subsets of items.
"""

from typing import Any

import numpy as np
import pandas as pd

from lacpaper.core import progress
from lacpaper.core.ballots import Ballots
from lacpaper.core.errors import InputError
from lacpaper.core.fit import Fit, check_stopping
from lacpaper.lattice.named_orders import MAX_ITEMS, NamedOrders
from lacpaper.methods.lac.em import Model, Terms
from lacpaper.numerics.arrays import Floats

LARGE = 5_000
"""Problems of one length from which it pays to pass over those that have come to rest."""


def lac(
    data: Ballots,
    *,
    theta: bool = True,
    ability: bool = True,
    difficulty: bool = True,
    distance: bool = True,
    index: str = "position",
    matrices: Floats | None = None,
    max_iter: int = 200,
    tol: float = 1e-5,
) -> Fit:
    """Fit the paper's model by EM (Algorithm 1) and return each problem's most probable order.

    The paper gives no start. Here Pi and Delta start with 0.7 on the diagonal and theta starts
    uniform, and every expected count gets 1e-6 added so that no probability reaches zero.
    From 5,000 problems on, an iteration also takes further steps on the problems that still move.

    Parameters
    ----------
    theta
        Learn the prior over named orders (Eq. 15). That is possible only when all problems share
        the same items, 8 at most; otherwise, or if False, it stays uniform.
    ability, difficulty, distance
        Whether Eq. 7 has its factor Pi, its factor Delta and its distance term.
    index
        "position": cell [r, t] is the chance that place r is given to the item of true position t,
        as in the paper's generator. "item": cell [x, y] is the chance that item y stands where
        item x belongs, as in its equations; all problems must then share their items.
    matrices
        (J, R, R) values at which to hold Pi, in the order of `Result.annotators`.
    max_iter, tol
        Stop after `max_iter` iterations, or when the objective rises by less than `tol` for each
        rank given.

    Returns
    -------
    Fit
        The trace is Eq. 8 plus the pseudo-counts' log prior, which EM never lowers. Ability is the
        mean diagonal of Pi, and difficulty is 1 minus that of Delta. In `params`, items are in
        sorted order, and "pi", "delta" and "marginals" map each length R to an array:

        - "pi": (J, R, R), NaN for an annotator with no problem of that length;
        - "delta": (I, R, R), for the problems of that length;
        - "marginals": (I, R, R), the chance that true position t holds item x;
        - "theta": a Series with an index level for each position, or None if it stayed uniform;
        - "posterior": (I,) Eq. 10 for the returned order. It is far too sure to be a confidence.
    """
    check_stopping(max_iter, tol)
    if index not in ("position", "item"):
        raise InputError(f"index must be 'position' or 'item', not {index!r}.")
    if not (ability or difficulty or distance):
        raise InputError("With ability, difficulty and distance all off, LAC ignores the votes.")
    size = data.blocks[0].size
    shared = len(data.blocks) == 1 and len(data.item_ids) == size
    if index == "item" and not shared:
        raise InputError("index='item' needs the same items in every problem. Use 'position'.")
    named = NamedOrders(size) if theta and shared and size <= MAX_ITEMS else None
    terms = Terms(
        ability=ability,
        difficulty=difficulty,
        distance=distance,
        by_item=index == "item",
        named=named,
        anonymous=data.anonymous,
    )
    models = [Model(block, terms, _checked(matrices, data)) for block in data.blocks]

    enough = tol * sum(block.counts.sum() * block.size for block in data.blocks)
    trace: list[float] = []
    objective, converged = sum(model.expect() for model in models), False
    while len(trace) < max_iter and not converged:
        for model in models:
            if difficulty and len(model.block) >= LARGE and len(trace) >= 2:
                model.settle(tol * model.block.counts.sum() * model.block.size, max_iter)
            else:
                model.maximise()
        previous, objective = objective, sum(model.expect() for model in models)
        trace.append(objective)
        converged = objective - previous < enough
        progress.report(len(trace))

    orders, posteriors = zip(*(model.answer() for model in models), strict=True)
    params: dict[str, Any] = {
        "pi": {m.block.size: m.all_pi(data.n_annotators) for m in models} if ability else None,
        "delta": {m.block.size: m.joined("delta") for m in models} if difficulty else None,
        "marginals": {m.block.size: m.joined("marginals") for m in models},
        "theta": _theta_series(models[0].theta, named, data.item_ids) if named else None,
        "posterior": data.per_problem(list(posteriors)),
    }
    problems, annotators = {}, {}
    if difficulty:
        problems["difficulty"] = 1 - data.per_problem([*map(_diagonal, params["delta"].values())])
    if ability:
        right = data.per_annotator([_diagonal(m.pi)[m.who] * m.block.counts for m in models])
        done = data.per_annotator([m.block.counts for m in models])
        annotators["ability"] = right / np.where(done > 0, done, np.nan)
    return Fit(
        list(orders), problems, annotators, converged=converged, trace=tuple(trace), params=params
    )


def _diagonal(matrices: Floats) -> Floats:
    return np.einsum("nrr->n", matrices) / matrices.shape[1]


def _checked(matrices: Floats | None, data: Ballots) -> Floats | None:
    if matrices is None:
        return None
    size = data.blocks[0].size
    shape, matrices = (data.n_annotators, size, size), np.asarray(matrices, float)
    probabilities = ((matrices >= 0) & (matrices <= 1)).all()
    if len(data.blocks) > 1 or matrices.shape != shape or not probabilities:
        raise InputError(
            f"matrices needs problems of one length, and probabilities shaped {shape}."
        )
    return np.maximum(matrices, 1e-300)


def _theta_series(theta: Floats, named: NamedOrders, item_ids: pd.Index) -> pd.Series:
    order = np.lexsort(named.orders.T[::-1])
    codes = named.orders[order].T
    index = pd.MultiIndex([item_ids] * len(codes), list(codes), verify_integrity=False)
    return pd.Series(theta[order], index, name="theta")
