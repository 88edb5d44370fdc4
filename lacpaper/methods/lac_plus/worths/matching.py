"""The two ends of a site's update, for a batch of ballots: take it out, and match it anew."""

from typing import Any

from lacpaper.methods.lac_plus.worths.averaging import Batch
from lacpaper.methods.lac_plus.worths.constants import FEW_REPEATS, LONGEST_MOVE
from lacpaper.numerics.compiled import inlined, inner_kernel
from lacpaper.numerics.lanes import LANES


@inner_kernel
def find_cavities(batch: Batch, length: int) -> None:
    """Take one copy of each ballot's site out of the posterior."""
    ballot = batch.ballot[0]
    for b in range(LANES):
        ballot.level[b], ballot.held[b] = 0.0, 1e-300  # A divisor.
    for k in range(length):
        site = batch.sites[k]
        for b in range(LANES):
            ballot.level[b] += site.target[b] - site.stiffness[b] * site.mean[b]
            ballot.held[b] += site.stiffness[b]
    for b in range(LANES):
        ballot.level[b] /= ballot.held[b]
    for k in range(length):
        _find_cavity(batch.sites[k], batch.perception.seen[k], ballot)


@inner_kernel
def _find_cavity(site: Any, seen: Any, ballot: Any) -> None:
    for b in range(LANES):
        site.target[b] -= site.stiffness[b] * ballot.level[b]
        force = site.target[b] - site.stiffness[b] * site.mean[b]
        others = max(site.inside[b] - ballot.own[b] * site.precision[b], 0.0)
        doubt = site.outside[b] / (1 + site.outside[b] * others)
        seen.doubt[b], seen.worth[b] = doubt, site.mean[b] - ballot.own[b] * doubt * force
        seen.liking[b] = ballot.bias[b] * site.first[b]


@inner_kernel
def match_sites(batch: Batch, length: int) -> None:
    """Move towards the slope and the curvature, averaged over skill: Eq. W5 of the book."""
    ballot = batch.ballot[0]
    for b in range(LANES):
        ballot.bias_slope[b] = ballot.bias_bend[b] = 0.0
    for k in range(length):
        site, mark = batch.sites[k], batch.marks[k]
        _match_site(site, mark, batch.perception.seen[k], ballot, length / (length - 1))
        for b in range(LANES):
            ballot.bias_slope[b] += site.first[b] * mark.slope[b]
            ballot.bias_bend[b] += site.first[b] * mark.bend[b]


@inner_kernel
def _match_site(site: Any, mark: Any, seen: Any, ballot: Any, freedom: float) -> None:
    for b in range(LANES):
        doubt, keenness, step = seen.doubt[b], ballot.keenness[b], ballot.step[b]
        # Doubt about the skill takes curvature away. The stiffness sets only the length of the
        # next step, so it keeps all that a known skill would give, as EM does.
        precision = site_precision(curve(mark, b) * ballot.contrast[b], doubt, keenness)
        stiffness = site_precision(max(mark.known[b], 0.0) * freedom, doubt, keenness)
        # Many copies would multiply a small error in the curvature into a wild step.
        least = abs(mark.force[b]) / LONGEST_MOVE if ballot.count[b] > FEW_REPEATS else 0.0
        stiffness = max(stiffness, least)
        kept = stiffness * (1 - FEW_REPEATS / ballot.repeats[b])
        precision = max(precision, kept) if ballot.repeats[b] > FEW_REPEATS else precision
        target = stiffness * seen.worth[b] + mark.force[b] * (1 + stiffness * doubt)
        site.target[b] += step * (target - site.target[b])
        site.precision[b] += step * (precision - site.precision[b])
        site.stiffness[b] += step * (stiffness - site.stiffness[b])


@inlined
def curve(mark: Any, b: int) -> float:
    """Minus the second derivative of the ballot's log chance in a worth's mean."""
    return mark.known[b] - mark.scatter[b] + mark.force[b] ** 2


@inlined
def site_precision(curvature: float, variance: float, most: float) -> float:
    """The precision that gives a cavity this curvature; at `most` that of seeing z itself."""
    left = 1 - curvature * variance
    return curvature / left if curvature < most * left else most
