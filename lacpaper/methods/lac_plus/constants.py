"""The priors and numerical tolerances that both stories of LAC+ share."""

GUESSING_SHARE = 0.04
"""Prior: the share of a crowd that votes at random."""
BACKWARDS_SHARE = 0.02
"""Prior: the share of a crowd that has misread the scale, and votes backwards."""
SKILL_SPREAD = 0.6
"""Prior: the standard deviation of the logarithm of skill, among those who do not guess."""
IMAGINED_ANNOTATORS = 4
"""Prior: how many annotators the three priors above count for."""
CHANGE_CHANCE = 0.02
"""Prior: the chance that a person's skill is drawn afresh between one batch and the next."""

IMAGINED_PAIRS = 4
"""Prior: how many pairs of usual difficulty each problem starts with, for its difficulty."""

SKILL_STEP = 0.35
"""Tolerance: the distance between neighbouring skills of the grid, in logarithms."""
FINE_STEPS = 4
"""Tolerance: abilities and their intervals are read off a grid this many times finer."""
AUDITION_PROBLEMS, AUDITION_GROWTH, LARGEST_AUDITION = 100, 4, 1600
"""Tolerance: the stories are scored on a sample of problems, which grows until one leads."""
AUDITION_ENTRIES = 500
"""Tolerance: the first sample is smaller if its lists would hold more items than this in all."""
AUDITION_TOLERANCE = 0.02
"""Tolerance: a fit to any but the last such sample stops this early."""
LARGEST_GAIN = 0.06
"""Tolerance: what covariances and skew may add to the worths story's score in such a fit, for each
pair of neighbours on a ballot. Two ballots a problem reach that, and pass it if most are equal."""
LARGEST_SHORTFALL = 0.03
"""Tolerance: how far that score may then still be below the exact one, for each such pair."""
DECISIVE_ERRORS = 4
"""Tolerance: the lead, in standard errors, that makes a larger sample pointless."""
NEGLIGIBLE_WEIGHT = 1e-3
"""Tolerance: a story with less weight is not fitted any further."""
SETTLED_ITEMS = 0.05
"""Tolerance: an item's worth is taken from the sample if its variance there is under this share of
the variance between problems."""
NEARNESS = 0.05
"""Loss: what a squared step from an item's expected position costs, against one position right."""
FLAG_CERTAINTY = 0.95
"""Loss: how probable it must be that somebody's votes are of little use, for them to be flagged."""
FEWEST_CHECKS = 5
"""Definition: two partners are told apart by this many problems with gold or other company, or by
one for each so many that they have to themselves."""
