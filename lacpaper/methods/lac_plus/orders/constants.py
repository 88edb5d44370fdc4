"""The priors and numerical tolerances of the orders story."""

MISPLACED_PRICE = 1.6
"""Prior: the price of a misplaced item, where only those count. It sets the scale of skill: on five
items, skill 1 then has a Kendall's tau of 0.72."""
REVERSED_PRICE = 0.7
"""Prior: the price of a reversed pair, where only those count. Skill 1 then has a tau of 0.51."""
BLEND = 0.5
"""Prior: the mean of the blend, which is 1 if only misplaced items count and 0 if only pairs do."""
BLEND_SPREAD = 0.3
"""Prior: the standard deviation of the blend, about that of a uniform one."""
HABIT_SPREAD = 1.0
"""Prior: the scale of the half-normal distribution of the variance of habits."""
MAX_HABIT_ITEMS = 16
"""Prior: nobody has habits on longer lists, where each table's normaliser would be too dear. A
row of a table must also fit in one vector."""
IMAGINED_GAPS = 8
"""Prior: how many pairs of neighbours the crowd's rate of ties counts for in each person's,
and how many ballots those rates count for against the patterns that the crowd has used."""

MAX_ITEMS = 20
"""Tolerance: the longest list. The work can double with each item."""
PRUNING = 1e-4
"""Tolerance: subsets of items that are this much lighter than a likely order's are skipped."""
SKILL_PRUNING = 1e-3
"""Tolerance: the same, where a ballot's chances at different skills need only be compared."""
CAVITY_CELLS = 2**18
"""Tolerance: how many cells of scores are copied at a time to leave ballots out."""
GOLD_PRICE = 1e6
"""Tolerance: what stands for the infinite price of contradicting gold."""
SHARPEST_BELIEF = 4.0
"""Tolerance: the largest second difference of a log belief that the grid of skills can average
over. A sharper belief is read at its peak, which can fall between two points."""
TANGENT_AT_FIRST = 16
"""Tolerance: until the fit first settles, an annotator with more ballots gets the tangent to each
ballot's log likelihood, as in EM, which needs no pass without the ballot. A ballot of over five
items counts as several."""
TANGENT_ERROR = 5.0
"""Tolerance: the tangent moves the fit by about this many times the doubt about an item's position,
over the annotator's number of ballots. It is kept to the end where that is under `tol`."""
TANGENT_AT_LAST = 1000
"""Tolerance: an annotator with more ballots always keeps the tangent, as the belief is then
narrower than a step of the grid either way."""
REHEARSAL = 2000
"""Tolerance: a batch with several times this many problems starts from a fit to this many."""
SHORTEST_STEP = 0.3
"""Tolerance: the least share of an update that the sites take, when they swing to and fro."""
LONGEST_STEP = 2.0
"""Tolerance: the greatest multiple of an update that the sites take, when they creep."""
WARINESS = 0.8
"""Tolerance: what the longest step is multiplied by whenever a sweep makes matters worse."""
HABITS_AFTER = 0.02
"""Tolerance: habits are first counted when a sweep moves the fit by less than this. Until the
orders have settled, a wrong one could pass for a habit of the whole crowd."""
HABIT_STEP = 0.7
"""Tolerance: the share of a full step that habits take. A swap fills two cells, and each cell's
full step would account for all of it."""
EXACT_NORMALISER_ITEMS = 8
"""Tolerance: up to this many items, a score finds the normaliser of habits for every ballot."""
FADED = 1e-3
"""Tolerance: habits whose variance has fallen to 0 are dropped when their logs are this small."""
DIFFERENCE = 1e-3
"""Tolerance: the step of the finite differences that give a normaliser's derivatives."""
