"""The priors and limits behind the use of known answers."""

from typing import NamedTuple


class Doubts(NamedTuple):
    """What is believed of a crowd's consensus before the known answers are seen."""

    backwards: float
    """The chance that it is nearer to the mirror image of the truth than to the truth."""
    differs: float
    """The chance that, even when it is the right way round, it is not the truth."""


STRAY_GOLD = 0.05
"""Prior: the chance that a known answer has nothing to do with what the crowd was judging."""
CLARITIES = {1.0: 0.5, 2.0: 0.25, 4.0: 0.25}
"""Prior: known answers are as often picked for being clear as at random. The log odds of a sound
crowd on them are then so many times what it expects; each multiple has its chance."""
ONE_CROWD = Doubts(backwards=0.02, differs=0.1)
"""Prior: for a crowd of one mind, or for the better of two distinct camps."""
MIRRORED_CAMPS = Doubts(backwards=0.5, differs=0.6)
"""Prior: where two camps are each other's mirror image, either may be right, or neither."""
OTHER_CAMPS = Doubts(backwards=0.0, differs=1.0)
"""Prior: other camps have already shown that there is no one consensus."""
USUAL_WEIGHT = 1.0
"""Prior: the mean weight of the crowd's vote. A unanimous pair is then right 88 times in 100."""
CROWD_SPREADS = (1.0, 4.0, 16.0)
"""Prior: the weights of the crowd's vote and consensus have one of these standard deviations."""
PERSON_SPREADS = (0.01, 0.25, 1.0)
"""Prior: and the weight of each person's own vote has one of these."""
IMAGINED_TRIALS = 2
"""Prior: choices, half of them right, that each annotator is credited with before the gold."""
CERTAINTY = 1e-6
"""Tolerance: no chance of a pair is taken to be nearer than this to 0 or 1."""

REACH = 10
"""Limit: a known item is compared with this many others of its problem, picked at random."""
MOST_PAIRS = 5_000
"""Limit: the known pairs that the weights are learnt from."""
MOST_PEOPLE = 100
"""Limit: the annotators who get a weight of their own: those with the most known answers."""
NEWTON_STEPS = 50
"""Limit: the steps of one logistic regression."""
DRAWS = 1_000
"""Limit: the orders that are drawn for the chance of each item at each place."""
