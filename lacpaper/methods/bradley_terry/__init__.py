"""The Bradley-Terry model of paired comparisons."""

from dataclasses import replace
from functools import partial

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.errors import InputError
from lacpaper.core.fit import Duels, Fit, check_stopping, within
from lacpaper.core.reshaping import of_problems
from lacpaper.core.tallies import WinTables, pair_tally
from lacpaper.methods.bradley_terry.games import DenseGames, SparseGames
from lacpaper.methods.separately import Solved, joined
from lacpaper.numerics.arrays import Floats
from lacpaper.numerics.orders import by_score

LONG = 300
"""Items beyond which a table of every pair, and solving with it, cost more than a list of pairs."""


def bradley_terry(
    data: Ballots, *, pseudo_count: float = 0.05, max_iter: int = 100, tol: float = 1e-6
) -> Fit:
    """Sort by the strengths s that make the stated pairs most likely.

    Item a is ahead of b with probability 1 / (1 + exp(s_b - s_a)). A tie is half a win for each.
    When every ranking covers every item, the order is Borda's.

    Parameters
    ----------
    pseudo_count
        Imaginary wins given to each item, spread evenly over its opponents. They keep the strength
        of an item that never loses finite.
    max_iter, tol
        Newton's method stops after `max_iter` steps, or when no strength moves by `tol`.

    Returns
    -------
    Fit
        The trace is the largest move. `params["scores"]` holds the strengths, which sum to zero.
        `Result.predict` applies the formula above, with a strength of 0 for an unseen item.
    """
    check_stopping(max_iter, tol)
    if not within(pseudo_count, 1e-4, 1e4):
        raise InputError(f"pseudo_count must lie between 1e-4 and 1e4, not {pseudo_count!r}.")
    pseudo_count = float(pseudo_count)
    solve = partial(_newton, max_iter=max_iter, tol=tol)
    tables, solved = WinTables(data, tie=0.5), []
    for lists in data.lists:
        if lists.size <= LONG:
            runs = tables.map(lambda votes: solve(DenseGames(votes, pseudo_count)), lists.problems)
        else:
            alone = (of_problems(data, one) for one in lists.problems[:, None])
            runs = [solve(SparseGames(pair_tally(v), lists.size, pseudo_count)) for v in alone]
        solved.append(runs)
    strengths = data.per_entry([np.concatenate([run.scores for run in runs]) for runs in solved])
    return replace(joined(data, solved), predict=partial(_predict, strengths))


def _predict(strengths: Floats, duels: Duels) -> Floats:
    known = np.append(strengths, 0)  # An unseen entry is -1, and gets the average strength.
    return np.exp(-np.logaddexp(0, known[duels.right_entries] - known[duels.left_entries]))


def _newton(games: DenseGames | SparseGames, max_iter: int, tol: float) -> Solved:
    count, size = games.net.shape
    # The log odds of each item's share of wins: close to the answer when games are spread evenly.
    log_odds = 2 * np.arctanh(games.net / np.maximum(games.played, 1e-300))
    strengths = (log_odds - log_odds.mean(axis=1, keepdims=True)) * (1 - 1 / size)
    moving, changes, step = np.arange(count), list[float](), np.zeros_like(strengths)
    while len(moving) and len(changes) < max_iter:
        current = strengths[moving]
        slope, newton = games.slope_and_step(current)
        longest = 4 + np.ptp(current, axis=1, keepdims=True)  # A wilder step is cut short.
        newton *= longest / np.maximum(np.ptp(newton, axis=1, keepdims=True), longest)
        # Curvature changes by at most a factor e while a gap moves by 1, so a short step is always
        # uphill. A longer one that passed the top is taken half back.
        passed = ((np.einsum("ix,ix->i", slope, step) < 0) & (np.ptp(step, axis=1) > 1))[:, None]
        step = np.where(passed, step / 2, newton)
        strengths[moving] += np.where(passed, -step, step)
        moves = np.abs(step).max(axis=1)
        changes.append(float(moves.max()))
        if not (going := moves > tol).all():
            moving, step = moving[going], step[going]
            if isinstance(games, DenseGames):
                games.keep(going)
    # Equal strengths must stay equal when all are within rounding error of zero.
    return Solved(by_score(strengths.round(11)), strengths, changes, not len(moving), {})
