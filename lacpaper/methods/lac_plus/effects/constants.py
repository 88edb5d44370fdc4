"""The priors and tolerances of the effects that only the prediction of a vote uses."""

VARIANCE_DOUBT = 0.25
"""Prior: the standard deviation, about 0, of the variance of tastes or of log sharpness."""
SHARE_DOUBT = 1.0
"""Prior: the standard deviation, about 0, of the log of the share of a margin that a win clears."""

REWEIGHTINGS = 4
"""Tolerance: rounds of reweighting, for the variance of an effect."""
SHARE_VOTES, SHARE_TOLERANCE = 20_000, 0.05
"""Tolerance: that share is fitted to at most so many votes, and its logarithm to within this."""
SHARPNESS_POINTS = 5
"""Tolerance: points of the Gauss-Hermite rule that averages a prediction over sharpness."""
