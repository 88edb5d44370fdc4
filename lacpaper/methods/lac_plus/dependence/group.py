"""What each search gives back."""

from dataclasses import dataclass

import numpy as np

from lacpaper.numerics.arrays import Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Group:
    """Annotators who agree for a reason other than the truth."""

    kind: str
    """ "idlers", "copiers", "camp" or "block"."""
    members: Ints
    """Index into `Ballots.annotator_ids`. Of copiers, those who best speak for them come first."""
    flag: str = ""
    agreement: float = np.nan
    """Kendall's tau between two members; for idlers, between a member and the habit."""
    expected: float = np.nan
    """For copiers, the tau that their skill explains, unless only perfect skill would. For a camp,
    its tau with the other camp."""
