"""Skills that sum up both ways of erring, where people have views as well as noise."""

from copy import copy

from lacpaper.methods.lac_plus.skill import Skills
from lacpaper.methods.lac_plus.worths import constants
from lacpaper.methods.lac_plus.worths.posterior import Posterior


def overall_skills(fitted: Posterior) -> Skills:
    """The skills that people would need without views, to agree with the truth as they do."""
    if fitted.views is None:
        return fitted.skills
    kept = 1 / fitted.noise_variances()
    people = fitted.people(everything=True)
    # Of a person's errors, lapses never last, and the rest do as far as they come from views.
    errors = 1 - fitted.skills.beliefs @ abs(fitted.abilities())
    lasting = (1 - kept) * (1 - fitted.lapse / errors)
    people = people._replace(
        bias=people.bias * kept**0.5,
        margin=people.margin * kept**0.5,
        copies=people.copies * fitted.views.independence(lasting),
    )
    evidence = fitted.observe(fitted.views.unseen(with_doubt=False), people).evidence
    overall, abilities = copy(fitted.skills), fitted.abilities(with_views=False)
    for _ in range(constants.CROWD_STEPS):
        overall.update(evidence, abilities)
    return overall
