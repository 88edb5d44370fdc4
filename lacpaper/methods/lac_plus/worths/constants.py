"""The priors and numerical tolerances of the worths story."""

WORTH_VARIANCE = 2.0
"""Prior: the variance of worths, against 1 for the noise. A usual annotator then orders a pair
rightly four times in five. Where items recur, it is split evenly between item and problem."""
VIEW_VARIANCE = 0.5
"""Prior: the variance of a person's own view of an item, which all their ballots on it share."""
IMAGINED_CROWD_VIEWS = 0.5
"""Prior: how many observations that counts for. It is few, as real crowds range from 0.1 to 7."""
IMAGINED_VIEWS = 4
"""Prior: how many observations the crowd's variance of views counts for in each person's own."""
BIAS_VARIANCE = 0.05
"""Prior: the variance, between people, of the liking for the first shown."""
MARGIN_VARIANCE = 0.5
"""Prior: the variance, between people, of the logarithm of the margin within which they tie."""
CROWD_VARIANCE = 1.0
"""Prior: the variance of the crowd's mean liking for the first shown, and of its log margin."""
IMAGINED_DRAWS = 2
"""Prior: how many observations each of the other variances that are learnt counts for."""
CLOSENESS = 0.999
"""Prior: how closely a worth follows those of the items that it met, if only near rivals meet."""
CLOSENESS_ERRORS = 3
"""Prior: the standard errors by which worths that met must correlate beyond chance, for that."""
LAPSE_CHANCE = 0.02
"""Prior: the chance that any one ballot is cast at random."""
IMAGINED_BALLOTS = 100
"""Prior: how many ballots that chance counts for."""

DAMPING = 0.8
"""Tolerance: the share of the way that a site moves to its new value in one sweep."""
FEW_REPEATS, LONGEST_MOVE = 10, 2.0
"""Tolerance: a ballot with more copies moves a worth by about this much at the most in one sweep.
If one person cast them all, it also keeps nearly the curvature of a known skill."""
MOST_REPEATS = 500
"""Tolerance: one person's counts on a problem are scaled so that none is larger than this."""
WILDEST_WORTH = 1e5
"""Tolerance: a worth beyond this shows that the sweeps have diverged."""
BRAKE = 0.7
"""Tolerance: what that share is multiplied by, each time that a ballot swings to and fro."""
NEGLIGIBLE_BELIEF = 1e-3
"""Tolerance: while fitting, skills less probable than this share of the best are not tried."""
GOLD_SKILL = 30.0
"""Tolerance: a known order is entered as the ballot of somebody with this skill."""
GOLD_SWEEPS = 3
"""Tolerance: sweeps over the problems with gold, before the others join in."""
SURELY = 50.0
"""Tolerance: the log odds with which a crowd that is known to be backwards starts so."""
SCALE_SWEEPS = 4
"""Tolerance: on long lists and with views, sweeps that fit the variances before any skill."""
REHEARSAL_MARKS, REHEARSAL_ANNOTATORS, REHEARSAL_DEPTH = 60_000, 500, 50
"""Tolerance: a crowd several times larger starts from a fit to a sample of it, which has at least
this many marks, annotators, and marks on an average entry."""
CROWD_STEPS = 10
"""Tolerance: steps of EM for the crowd's distribution of overall skill, where people have views."""
SOLVER_STEPS, SOLVER_REDUCTION = 100, 0.03
"""Tolerance: conjugate gradients stop after these steps, or once the squared residual is this
share of what it was."""
LADDER_REDUCTION = 1e-5
"""Tolerance: that share where only near rivals meet, as a bend of the whole ladder barely shows."""
POSITION_DRAWS = 4096
"""Tolerance: draws from the posterior behind the chance of each item at each position."""
SHAPE_POINTS, SHAPE_REACH, SHAPE_STEPS = 16, 4.0, 10
"""Tolerance: a difference's posterior is held at this many points, within this many standard
deviations, and its moments are matched in at most this many Newton steps."""
STRAIGHT_CURVE = 0.1
"""Tolerance: a posterior has no skew if its standard deviation is below this share of the noise."""
SKEWED_BALLOTS = 12
"""Tolerance: with more ballots on a problem, the score takes a cavity to have no skew."""
LARGEST_COVARIANCE = 600
"""Tolerance: on longer lists the answer's probabilities leave out the covariances of worths."""
