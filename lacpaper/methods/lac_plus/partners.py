"""Two annotators who are checked against hardly anybody but each other.

Their votes show how often they differ, but not who is wrong: the one's slips and habits explain
that as well as the other's. A fit of the orders story would settle on one explanation and be sure
of it. So there the two share one skill, and have no habits of their own.
"""

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.methods.lac_plus.constants import FEWEST_CHECKS
from lacpaper.numerics.arrays import Bools, Floats, Ints
from lacpaper.numerics.ragged import sums

NOTE = (
    "Most votes come from annotators who are checked against just one partner. That shows how "
    "often the two differ, but little of who is right: add a third annotator, or known answers."
)


class Partners:
    """Who has a partner. Enough gold or other company tells two apart, as do unequal `records`."""

    def __init__(self, data: Ballots, gold: Ints | None, records: Floats | None) -> None:
        spoken = data.lengths > 1
        company = np.bincount(data.problems, np.ceil(data.counts) * spoken)[data.problems]
        in_twos = spoken & (company == 2) & (data.counts <= 1)
        checked = spoken & (company > 1)
        if gold is not None:
            known = np.isin(data.problems, data.entry_problems[gold > 0])
            in_twos, checked = in_twos & ~known, checked | spoken & known
        own = np.arange(data.n_annotators)
        codes, meetings = _usual_partners(data.annotators[in_twos].reshape(-1, 2), len(own))
        self.codes: Ints = codes
        """(J,) the partner of each who has one."""
        checks = np.bincount(data.annotators[checked], minlength=len(own)) - meetings
        apart = (checks >= FEWEST_CHECKS) | (checks * FEWEST_CHECKS >= meetings)
        apart |= (meetings < 2) | (codes[codes] != own)  # One meeting favours neither.
        if records is not None:
            apart |= (records != records[self.codes]).any(axis=1)
        self.coupled: Bools = (self.codes != own) & ~apart & ~apart[self.codes]
        """(J,)"""
        if self.coupled.any():  # Two who mostly disagree are two camps.
            self.coupled &= _agreement(data) >= 0

    def pool(self, evidence: Floats) -> None:
        """Give both partners the mean of their rows of (J, G) evidence."""
        evidence[self.coupled] = (evidence[self.coupled] + evidence[self.codes[self.coupled]]) / 2

    def widened(self, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The annotators' columns, allowing that either partner may make all the errors.

        The other's ability would be 1, and theirs about the product of the two that were fitted.
        """
        low, forwards = columns["ability_low"], (columns["flag"] == "") & (columns["ability"] > 0)
        unsure = self.coupled & forwards & forwards[self.codes]
        return columns | {
            "ability_low": np.where(unsure & (low > 0), low * low[self.codes].clip(0), low),
            "ability_high": np.where(unsure, 1.0, columns["ability_high"]),
        }


def _usual_partners(couples: Ints, count: int) -> tuple[Ints, Ints]:
    """(J,) whom each person meets most often in the (n, 2) `couples`, and how often."""
    keys = couples.ravel().astype(np.int64) * count + couples[:, ::-1].ravel()
    keys, times = np.unique(keys, return_counts=True)
    one, other = np.divmod(keys, count)
    codes, meetings = np.arange(count), np.zeros(count, np.int64)
    np.maximum.at(meetings, one, times)
    usual = times == meetings[one]
    codes[one[usual]] = other[usual]
    return codes, meetings


def _agreement(data: Ballots) -> Floats:
    """(J,) the sum of the products of each person's centred positions with other people's."""
    ballots, entries = data.mark_ballots, data.mark_entries
    middles = sums(ballots, data.positions.astype(float), len(data.lengths))
    centred = data.positions - (middles / np.maximum(data.lengths, 1))[ballots]
    products = centred * (sums(entries, centred)[entries] - centred)
    return sums(data.annotators[ballots], products, data.n_annotators).round(6)
