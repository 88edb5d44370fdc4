"""People who agree with each other more than their agreement with everybody else can explain.

If errors are independent, the correlation of two people is the product of their correlations with
the truth. For two outsiders l and m it follows that r(j, k) r(l, m) = r(j, l) r(k, m), Spearman's
tetrad equation. So outsiders tell how well j and k should agree, and no truth is needed. Two
experts pass this test, because each also agrees well with the outsiders. Two copiers fail it.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from lacpaper.methods.lac_plus.dependence import constants
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.links import Links, at_most
from lacpaper.methods.lac_plus.dependence.voices import Voices, tau
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.intervals import wilson_limit
from lacpaper.numerics.ragged import spans


def find_copiers(voices: Voices, links: Links) -> list[Group]:
    """Join the closest people first (single linkage), and test each join against the outsiders."""
    cluster = np.arange(voices.n_people)
    panels = np.full(voices.n_people, -1)
    members: dict[int, Ints] = {}
    groups: dict[int, Group] = {}
    for j, k in links.ends[_suspects(links)]:
        one, other = int(cluster[j]), int(cluster[k])
        if one == other:
            continue
        sides = members.pop(one, np.array([j])), members.pop(other, np.array([k]))
        joined = members[one] = np.concatenate(sides)
        cluster[joined] = one
        if found := _beyond_skill(voices, sides, cluster, panels, links.tested):
            for person in joined:
                groups.pop(person, None)
            trials, misses = links.totals[joined].T
            best_first = joined[np.argsort(np.round(misses / trials, 9), kind="stable")]
            groups[one] = Group(
                kind="copiers",
                members=best_first,
                flag="copier",
                agreement=found[0],
                expected=found[1],
            )
    return sorted(groups.values(), key=lambda group: (-len(group.members), group.members.min()))


def _suspects(links: Links) -> Ints:
    """The links, closest first, whose two people are far closer to each other than to the rest."""
    others = links.totals[links.ends].sum(axis=1) - 2 * np.c_[links.trials, links.misses]
    usual = (others[:, 1] / np.maximum(others[:, 0], 1e-9)).clip(0, 0.5)
    own = links.misses / links.trials
    chance = at_most(links.misses, links.trials, usual)
    close = shares_errors(1 - 2 * own, 1 - 2 * usual)
    close &= chance < constants.FALSE_ALARM / links.tested
    return np.flatnonzero(close)[np.argsort(own[close].round(9), kind="stable")]


def _beyond_skill(
    voices: Voices, sides: tuple[Ints, Ints], cluster: Ints, panels: Ints, tested: int
) -> tuple[float, float] | None:
    """The two sides' tau and the tau that skill explains, if the first is too high; else None.

    The second is NaN if only perfect skill would explain the first. `panels` is room to work in,
    (J,), and `tested` is as in `Links`.
    """
    inside = np.concatenate(sides)
    questions = voices.questions_of(inside, constants.SAMPLE)
    met = np.unique(voices.people[spans(voices.starts[questions], voices.sizes[questions])])
    outsiders = met[cluster[met] != cluster[inside[0]]]
    # A majority may be perfect, and the rest share a bias: the votes would look the same.
    if len(outsiders) < len(inside):
        return None
    # A cluster sits on one panel, so that its own agreement is never taken for skill.
    panels[outsiders] = 2 + np.unique(cluster[outsiders], return_inverse=True)[1] % constants.PANELS
    panels[sides[0]], panels[sides[1]] = 0, 1
    folds = min(constants.FOLDS, len(questions))
    size = int(panels[outsiders].max()) + 1
    net, both, trials = voices.meetings(questions, panels, size, folds)
    trials = trials.sum(axis=0)
    if not trials[0, 1]:
        return None

    observed = tau(net[:, 0, 1].sum(), both[:, 0, 1].sum())
    expected = _too_little_explained(observed, net, both, trials)
    if expected is not None:
        return float(observed), expected
    # Let each side's rate of errors be uniform, up to the rate at which they differ from outsiders.
    # The chance that both get through n trials with none is then under 1 / (n rate)^2.
    rate = (1 - tau(net[:, :2, 2:].sum(), both[:, :2, 2:].sum())) / 2
    too_perfect = (trials[0, 1] * rate) ** 2 > tested / constants.FALSE_ALARM
    return (1.0, np.nan) if observed == 1 and too_perfect else None


def _too_little_explained(
    observed: Floats, net: Floats, both: Floats, trials: Floats
) -> float | None:
    """The tau that the tetrad equations expect of panels 0 and 1, if `observed` is far above it."""
    product, square, median = _tetrads(net, both, trials)
    folds = len(net)
    lowest = 2 * wilson_limit((1 + observed) / 2, trials[0, 1], ndtri(constants.FALSE_ALARM)) - 1
    # Fieller's form of the test stays valid when the outsiders barely agree with each other.
    excess = correlation(lowest) * square - product
    error_rate = constants.FALSE_DOUBLE if observed == 1 else constants.FALSE_ALARM
    margin = -stdtrit(folds - 1, error_rate) * excess.std(ddof=1) / np.sqrt(folds)
    if square.mean() <= 0 or excess.mean() <= margin:
        return None
    # Outsiders who share errors themselves pull the mean down, but not the median.
    explained = np.clip(max(product.mean() / square.mean(), median), 0, 1)
    expected = float(2 / np.pi * np.arcsin(explained))
    return expected if shares_errors(observed, np.array(expected)) else None


def shares_errors(observed: Floats, expected: Floats) -> Bools:
    """Whether a tau so far above the expected one means that most of the error is common."""
    common = correlation(observed) - correlation(expected)
    return common > constants.SHARED_ERROR * (1 - correlation(expected))


def _tetrads(net: Floats, both: Floats, trials: Floats) -> tuple[Floats, Floats, float]:
    """Solve the tetrad equations of panels 0 and 1 with each two others, for their correlation.

    Returns the jackknife's (F,) pseudo-values of two sums whose ratio is the least-squares
    solution, and the weighted median of the equations' own solutions.
    """
    net, both = (np.concatenate([t.sum(0, keepdims=True), t.sum(0) - t]) for t in (net, both))
    r = correlation(tau(net, both))
    noise = 1 / np.maximum(trials, 1e-12)
    weights = 1 / (noise[0, 2:, None] + noise[1, None, 2:] + noise[2:, 2:])
    np.fill_diagonal(weights, 0)
    between, through = r[:, 2:, 2:], r[:, 0, 2:, None] * r[:, 1, None, 2:]
    product = (weights * between * through).sum(axis=(1, 2))
    square = (weights * between**2).sum(axis=(1, 2))
    solutions = np.divide(through[0], between[0], out=np.ones_like(weights), where=between[0] != 0)
    strength = weights * abs(through[0]) + 1e-300
    median = np.quantile(solutions.ravel(), 0.5, weights=strength.ravel(), method="inverted_cdf")
    folds = len(r) - 1
    product, square = (folds * sums[0] - (folds - 1) * sums[1:] for sums in (product, square))
    return product, square, float(median)


def correlation(kendall: Floats) -> Floats:
    """The correlation of two normal variables that have this Kendall's tau (Greiner's relation)."""
    return np.sin(np.pi / 2 * kendall)
