"""What a ballot's log probability gains when its cavity has covariances and skew.

For the first, the ballot is stood in for by its site, whose log mass under a Gaussian is
known: -(f' C f + log det(I + C S)) / 2, for a force f, a precision S and a cavity's covariance C.
"""

import numpy as np

from lacpaper.methods.lac_plus.worths.covariance import Covariances, no_doubt_added
from lacpaper.methods.lac_plus.worths.shapes import Curves, Votes
from lacpaper.methods.lac_plus.worths.skew import skew_gains
from lacpaper.numerics.arrays import Floats, Ints
from lacpaper.numerics.ragged import spans

_CELLS_AT_ONCE = 2**20


def gains(covariances: Covariances, said: Votes, curves: Curves) -> Floats:
    """(N,) what to add to each ballot's log probability under its independent Normal cavity."""
    data, fitted = covariances.data, covariances.fitted
    votes, forces, own = fitted.levels.votes, fitted.own_forces(), np.minimum(data.counts, 1)
    precisions = own[data.mark_ballots] * fitted.sites.precision
    on_entries = np.array([forces, precisions]) * covariances.reach[votes.leaves]

    found = np.zeros(len(own))
    for lists in data.lists:
        first, last = data.ballot_ranges[lists.problems].T
        all_sites = covariances.sites(np.column_stack([first, last]), lists.size)
        every, step = spans(first, last - first), max(1, _CELLS_AT_ONCE // lists.size**2)
        for ballots in np.split(every, range(step, len(every), step)):
            marks = spans(data.offsets[ballots], data.lengths[ballots])
            rows = np.repeat(np.arange(len(ballots)), data.lengths[ballots])
            by_slot = np.zeros((2, len(ballots), lists.size))
            by_slot[:, rows, covariances.slots[votes.leaves[marks]]] = on_entries[:, marks]
            owners = np.searchsorted(lists.problems, data.problems[ballots])
            found[ballots], cavities = _of_ballots(covariances, ballots, all_sites[owners], by_slot)
            found[ballots] += skew_gains(ballots, data.problems[ballots], cavities, said, curves)
    # Neighbours that seemed even can at best prove certain. More comes of a site that still swings.
    most = np.log(2) * np.maximum(data.lengths - 1, 0)
    return found.clip(-most, most)


def _of_ballots(
    covariances: Covariances, ballots: Ints, all_sites: Floats, by_slot: Floats
) -> tuple[Floats, tuple[Floats, Floats]]:
    """The gains from covariances, and the means and covariances of the cavities.

    `all_sites` are those of each ballot's problem, and `by_slot` its own forces and precisions.
    """
    data, size = covariances.data, all_sites.shape[1]
    force, precision = by_slot
    identity, entries = np.eye(size), data.entries_in(data.problems[ballots])
    site = covariances.sites(np.column_stack([ballots, ballots + 1]), size)
    site /= np.maximum(data.counts[ballots], 1)[:, None, None]
    outside = covariances.outside[entries]
    full = np.linalg.inv(no_doubt_added(all_sites - site) + outside[:, None] * identity)
    separate = np.maximum(1 / covariances.variances[entries] - precision, outside)
    diagonal = identity / separate[:, None]
    site = no_doubt_added(site)
    means = covariances.entries.mean[entries] - np.einsum("nxy,ny->nx", full, force)
    return _log_mass(force, site, full) - _log_mass(force, site, diagonal), (means, full)


def _log_mass(force: Floats, site: Floats, cavity: Floats) -> Floats:
    pulled = np.einsum("nx,nxy,ny->n", force, cavity, force)
    return -(pulled + np.linalg.slogdet(np.eye(force.shape[1]) + cavity @ site)[1]) / 2
