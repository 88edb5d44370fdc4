"""The layer around the model of independent annotators: whom to hear, and how far to trust it."""

from dataclasses import dataclass, replace

import numpy as np

from lacpaper.core.ballots import Ballots
from lacpaper.core.fit import Fit
from lacpaper.core.tallies import ballot_agreements
from lacpaper.methods.lac_plus.dependence import hearing, opinions, poll
from lacpaper.methods.lac_plus.dependence.camps import (
    camps_in_abilities,
    correlation_of,
    find_camps,
)
from lacpaper.methods.lac_plus.dependence.constants import CAMP_CORRELATION
from lacpaper.methods.lac_plus.dependence.copiers import find_copiers
from lacpaper.methods.lac_plus.dependence.electorate import find_factions
from lacpaper.methods.lac_plus.dependence.group import Group
from lacpaper.methods.lac_plus.dependence.idlers import find_idlers
from lacpaper.methods.lac_plus.dependence.links import links_of, only_chance
from lacpaper.methods.lac_plus.dependence.naming import with_groups
from lacpaper.methods.lac_plus.dependence.packing import voices_of
from lacpaper.methods.lac_plus.dependence.steadiness import smaller_is_steadier
from lacpaper.methods.lac_plus.dependence.voices import Voices, tau
from lacpaper.methods.lac_plus.known import Model, camp_weight, constants, with_gold
from lacpaper.numerics.arrays import Ints

MEANINGS = {
    "consensus": (
        "Confidence is the chance that many more annotators like these would settle on the same "
        "order. They may all be wrong together: only known answers (gold) can show that."
    ),
    "larger camp": (
        "Confidence is the chance that, among many more annotators like these, the larger camp "
        "would settle on the same order. Only known answers (gold) can show which camp is right."
    ),
    "fresh sample": (
        "Every vote counts alike, since the votes cannot say whom to believe. Confidence is the "
        "chance that a fresh sample of as many voters would give the same order, not that it is "
        "right."
    ),
    "pooled": (
        "Every vote counts alike, since the votes cannot say which camp to believe. Confidence is "
        "the chance that many more votes by these people would give the same order, not that it is "
        "right."
    ),
    "tested consensus": (
        "Confidence is the chance that the order is right if the crowd's consensus is the truth, "
        "which the known answers have not disproved."
    ),
    "truth": (
        "Confidence is the chance that the order is right, so far as the known answers are like "
        "the other problems."
    ),
}
"""What the confidence is a probability of, by `params["confidence_of"]`."""
ONLY_CHANCE = "Nobody is better than chance: the annotators agree no more than random votes would."


@dataclass(frozen=True)
class Screening:
    """What the votes say of the crowd before any model is fitted."""

    heard: Ballots
    """The ballots, with each group counting for what it adds."""
    groups: list[Group]
    as_votes: bool = False
    """Whether skill cannot be told from opinion: in a poll, or between camps with no `division`."""
    mirrored: bool = False
    """Whether there are two camps, and one could be the other ranking backwards."""
    only_chance: bool = False
    voices: Voices | None = None
    """Those of `heard`, if the fitted abilities may still show camps."""
    division: opinions.Division | None = None
    """Two distinct camps, each of which can be fitted by itself."""


def screen(data: Ballots, known_crowd: bool = False) -> Screening:
    """Find who is not independent. A `known_crowd` has a record, which tells who is backwards."""
    if poll.is_poll(data) and not known_crowd:
        groups = find_factions(data)
        if groups or not poll.is_panel(data):
            return Screening(data, groups, as_votes=True, mirrored=_mirror_images(groups))
    if data.anonymous:
        return Screening(data, [])
    idlers = find_idlers(data)
    heard = hearing.without_idlers(data, idlers)
    voices, questions = voices_of(heard)
    camps = find_camps(voices)
    mirrored = _mirror_images(camps)
    if camps and not (known_crowd and mirrored):
        division = None if poll.is_survey(heard) else opinions.divide(voices, camps)
        if division is not None and smaller_is_steadier(heard, questions, camps, division.weight):
            division = None
        if division is None:
            return Screening(heard, idlers + camps, as_votes=True, mirrored=mirrored)
        heard = hearing.with_one_voice(heard, division.copiers, questions)
        groups = idlers + camps + division.copiers
        return Screening(heard, groups, mirrored=mirrored, division=division)
    links = links_of(voices)
    copiers = find_copiers(voices, links)
    if only_chance(voices, links):
        return Screening(heard, idlers, only_chance=True)
    if copiers:
        heard = hearing.with_one_voice(heard, copiers, questions)
        voices, _ = voices_of(heard)
    return Screening(heard, idlers + copiers, voices=None if known_crowd else voices)


def trusted_fit(data: Ballots, gold: Ints | None, model: Model, known_crowd: bool = False) -> Fit:
    """Screen the crowd, fit the `model` to those who are heard, and test it on the (E,) gold."""
    crowd = screen(data, known_crowd)
    # Gold can turn a mirror image round, and then one fit of everybody makes use of both camps.
    if crowd.division is not None and (gold is None or not crowd.mirrored):
        fit, meaning = _camp_by_camp(crowd.heard, gold, model, crowd.division)
    else:
        fit = model(crowd.heard, None)
        if crowd.voices is not None:
            abilities = fit.annotator_columns["ability"], fit.annotator_columns["ability_high"]
            if camps := camps_in_abilities(crowd.voices, *abilities):
                crowd = replace(crowd, groups=camps + crowd.groups, as_votes=True, mirrored=True)
        fit, meaning = _as_one_crowd(crowd, gold, model, fit)
    if crowd.heard is not data:
        fit = hearing.for_everyone(data, fit, crowd.groups)
    notes = (*[ONLY_CHANCE] * crowd.only_chance, *fit.notes, MEANINGS[meaning])
    params = fit.params | {"confidence_of": meaning, "heard": crowd.heard}
    if meaning not in ("consensus", "tested consensus") or "camp_weight" in params:
        params.pop("prior", None)  # No one model of everybody's skill stands, so none is passed on.
    return with_groups(data, replace(fit, notes=notes, params=params), crowd.groups)


def _as_one_crowd(crowd: Screening, gold: Ints | None, model: Model, blind: Fit) -> tuple[Fit, str]:
    """The answer and its key in `MEANINGS`, from the fit of everybody without the gold."""
    if gold is None and crowd.as_votes:
        return _as_the_votes_do(crowd.heard, blind, model)
    if gold is None:
        return blind, "consensus"
    doubts = constants.MIRRORED_CAMPS if crowd.mirrored else constants.ONE_CROWD
    if not crowd.mirrored and any(group.kind == "camp" for group in crowd.groups):
        blind, doubts = _as_the_votes_do(crowd.heard, blind, model)[0], constants.OTHER_CAMPS
    return _tested(with_gold(crowd.heard, gold, model, blind, doubts))


def _camp_by_camp(
    data: Ballots, gold: Ints | None, model: Model, division: opinions.Division
) -> tuple[Fit, str]:
    """The answer and its key in `MEANINGS`, from a fit of each camp."""

    def each_camp(ballots: Ballots, known: Ints | None) -> list[Fit]:
        sides = division.sides[ballots.annotators]
        return [model(hearing.without(ballots, sides != side), known) for side in (0, 1)]

    def both_camps(ballots: Ballots, known: Ints | None, *, direction: int = 0) -> Fit:
        # The `direction` of their mixture says nothing of either camp's.
        return opinions.mixed(ballots, each_camp(ballots, known), division, weight)

    blind = each_camp(data, None)
    weight = division.weight if gold is None else camp_weight(data, gold, blind, division.weight)
    fit, meaning = opinions.mixed(data, blind, division, weight), "larger camp"
    if gold is not None:
        fit, meaning = _tested(with_gold(data, gold, both_camps, fit, constants.ONE_CROWD))
    grounds = "their sizes" if gold is None else "their sizes and the known answers"
    note = (
        f"Each camp was fitted by itself. Going by {grounds}, the chance that the first is the one "
        f"to believe is {weight:.0%}."
    )
    params = fit.params | {"camp_weight": weight}
    return replace(fit, notes=(note, *fit.notes), params=params), meaning


def _tested(fit: Fit) -> tuple[Fit, str]:
    return fit, "truth" if fit.params["consensus"] == "differs" else "tested consensus"


def _mirror_images(groups: list[Group]) -> bool:
    camps = [group for group in groups if group.kind == "camp"]
    return bool(camps) and correlation_of(camps) < -CAMP_CORRELATION


def _as_the_votes_do(data: Ballots, fit: Fit, model: Model) -> tuple[Fit, str]:
    """Weigh everyone alike. Ability is then agreement with the answer, and nobody is flagged."""
    columns = fit.annotator_columns
    if poll.can_count(data):
        fit = replace(poll.as_the_votes_do(data, fit), notes=(), converged=True)
        meaning = "fresh sample"
    else:
        fit, meaning = model(hearing.as_one_person(data), None), "pooled"
    answer = data.per_entry([orders.positions for orders in fit.orders])
    same, opposite = (
        np.bincount(data.annotators, data.counts * pairs, data.n_annotators).astype(float)
        for pairs in ballot_agreements(data, answer)
    )
    columns = columns | {
        "ability": tau(same - opposite, same + opposite),
        "ability_low": np.full(data.n_annotators, -1.0),
        "ability_high": np.full(data.n_annotators, 1.0),
        "flag": np.full(data.n_annotators, ""),
    }
    return replace(fit, annotator_columns=columns), meaning
