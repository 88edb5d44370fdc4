"""The error rates, definitions and limits behind the search for annotators who are not independent.

Every finding needs two things: that chance cannot explain it, and that it is large. With enough
votes the first alone would be met by differences too small to matter.
"""

FALSE_ALARM = 0.01
"""Error rate: of each test that is made once on a crowd, or once on a suspected group."""
FALSE_FLAG = 0.001
"""Error rate: of each test that is made on every annotator."""
FALSE_DOUBLE = 0.1
"""Error rate: of taking two perfect people for one. It is high because two who never differ are
far more often one person, and because hearing one of two perfect people loses little."""
FEWEST_QUESTIONS = 3
"""Definition: a habit, or a likeness between two people, shows on at least this many questions."""

HABIT_LEAN = 0.8
"""Definition: a habit is followed on nine pairs in ten, which is a Kendall's tau of 0.8."""
WEAKEST_CROWD = 1 / 3
"""Prior: the lowest ability of a crowd. The truth leans to an order at most 3 times as it does."""

SHARED_ERROR = 0.5
"""Definition: the errors of copiers correlate by more than this."""
COPY_RATIO = 0.5
"""Definition: a side that disagrees under half as often as the other is copiers, not a camp."""

CAMP_CORRELATION = 0.5
"""Definition: the opinions of two camps correlate by less than this. Below minus this, each is the
mirror image of the other. A firm member's own opinion is as far from the other camp's."""
CAMP_SHARE = 0.2
"""Definition: a camp, or a block of identical ballots, is at least this share of the people. It is
also the most that are expected to misread a scale."""
MINORITY = 1 / 3
"""Definition: up to this share of a small crowd may have misread a scale, or loosely copied."""
CAMP_COHESION = 0.25
"""Definition: a camp agrees within itself at least this share as much as the other does, and a
member leans to a camp at least this share as much as its average member."""

POLL_VOTERS = 6
"""Definition: a poll has at least this many voters on each question. Fewer are no sample."""
IMAGINED_VOTERS = 1
"""Prior: voters who toss a coin for each pair, so that a small unanimous poll is not certain."""

CROWDED = 100
"""Limit: copiers are not sought on a question with more voices, where a copy counts for little."""
SAMPLE = 2_000
"""Limit: questions that are read to test one suspected group."""
SAMPLE_EACH = 200
"""Limit: questions for each annotator, on average, that are read in the search for camps."""
PANELS = 12
"""Limit: a suspected group is compared with this many outsiders, or pools of outsiders."""
FOLDS = 20
"""Limit: the parts into which the jackknife cuts the questions."""
POWER_STEPS = 8
"""Limit: steps of Lanczos's method, which finds the line along which a crowd divides."""
USUAL_ORDERS = 8
"""Limit: how many different orders are tested as somebody's answer to every question."""
POLL_ITEMS = 20
"""Limit: the longest list on which the margins of all pairs are drawn together."""
DRAWS = (50, 4_000)
"""Limit: the fewest and the most fresh samples that are drawn for a poll."""
DRAWN_MARGINS = 4_000_000
"""Limit: the margins drawn in all, which sets the number of samples between those two."""
