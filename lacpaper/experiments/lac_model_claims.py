"""What the LAC paper claims about its model, its cost and real crowds, each checked by a run."""

import pandas as pd

from lacpaper.core.packaged import printed
from lacpaper.experiments.claims import Claim, Lead, span
from lacpaper.experiments.lac_parts import e_step_work, gains
from lacpaper.experiments.lac_tables import BASELINES, LAC

_RMB_A_RANKING, _RMB_IN_ALL = 2, 20_000


def recovery_claims(runs: pd.DataFrame) -> list[Claim]:
    """Figs. 3 and 4, given `lac_parts.recovery()`."""
    errors = runs.pivot_table("error", "seed", ["method", "quality"])
    ours, start = errors["LAC by position"], errors["The start"]
    above = ours.loc[:, 0.3:]
    steps = above.diff(axis=1).iloc[:, 1:]
    link = "recovering_ability.ipynb#the-error-over-everybody"
    return [
        Claim(
            source="Figs. 3, 4",
            statement="The estimated ability matrices are close to the true ones",
            printed="small errors in most cases",
            ours=f"an error of {span(ours.mean(), 3)}",
            test="At a value of $e$, the error is clearly below that of LAC's start.",
            checks=[Lead.over_seeds(start[e] - ours[e]).exceeds() for e in ours],
            link=link,
        ),
        Claim(
            source="Fig. 3",
            statement="Above $e = 0.3$ the estimation error rises with $e$",
            printed="it rises",
            ours=f"from {above.mean().iloc[0]:.3f} to {above.mean().iloc[-1]:.3f}",
            test="A step of 0.1 in $e$ clearly raises the error.",
            checks=[Lead.over_seeds(steps[e]).exceeds() for e in steps],
            link=link,
        ),
    ]


def ability_claim(runs: pd.DataFrame) -> Claim:
    """Whether Pi helps, given `lac_parts.ablation()`."""
    return _gain_claim(
        "Sections 4.3, 4.4",
        "Modelling the annotators' ability raises accuracy",
        list(gains(runs, "kind", "All of LAC", "Without Pi").values()),
        r"On a kind of simulated crowd, LAC does clearly better with $\Pi$ than without.",
        "taking-parts-away",
    )


def difficulty_claim(runs: pd.DataFrame) -> Claim:
    """Whether Delta helps where there is difficulty to model, given `lac_parts.difficulty()`."""
    return _gain_claim(
        "Section 4.4",
        "Modelling the problems' difficulty raises accuracy (tried on simulated crowds)",
        list(gains(runs, "ratio", "All of LAC", "Without Delta").values()),
        r"On a Thurstone crowd, whose problems differ, LAC does clearly better with $\Delta$.",
        "does-the-difficulty-matrix-help",
    )


def learning_claims(runs: pd.DataFrame) -> list[Claim]:
    """Whether EM improves on its start, given `lac_parts.learning()`."""
    return [
        _gain_claim(
            "Section 3.3",
            f"EM's iterations improve on the start, for {row}",
            list(gains(runs, "reversers", row, "No learning").values()),
            "With a number of annotators who rank backwards, LAC clearly beats its own start.",
            "does-em-learn-anything",
        )
        for row in (LAC, "LAC by position")
    ]


def cost_claim() -> Claim:
    """Section 3.4's count for the E-step, against the multiplications that two ways need."""
    work = e_step_work([5, 10])
    ratios = work[["As written", "Rearranged"]].div(work["Section 3.4"], axis=0)
    return Claim(
        source="Section 3.4",
        statement=r"An E-step takes $O(I \, R! \, \eta J)$ steps",
        printed="a count on paper",
        ours="$R$ times as many as written, and within the bound when rearranged",
        test="For one way to compute it, the count over the bound does not grow with $R$.",
        checks=list(ratios.loc[10] <= ratios.loc[5]),
        link="model_parts.ipynb#how-long-does-it-take",
    )


def pararank_claims() -> list[Claim]:
    """What the paper says of its own data, of which only the arithmetic can be checked."""
    size = printed("lac_table_8", index_col="property")["value"]
    accuracy = printed("lac_table_9", index_col="method")["accuracy"]
    rankings, problems = size["Total annotations"], size["Paragraphs / Problems"]
    link = "real_crowds.ipynb#what-the-paper-reports"
    hidden = [
        ("Table 8", "ParaRank has the printed size", f"{rankings:,} rankings of {problems} lists"),
        (
            "Table 9",
            "The six accuracies on ParaRank are as printed",
            f"LAC {accuracy['LAC']:.2f}, next {accuracy.drop('LAC').max():.2f}",
        ),
        ("Fig. 5", "On ParaRank, LAC gains most from more problems and annotators", "curves"),
    ]
    cost = Claim(
        source="Section 4.4",
        statement=f"At {_RMB_A_RANKING} RMB a ranking, ParaRank cost the printed total",
        printed=f"{_RMB_IN_ALL:,} RMB",
        ours=f"{_RMB_A_RANKING * rankings:,} RMB",
        test="The product rounds to the total, to the nearest thousand.",
        checks=[round(_RMB_A_RANKING * rankings, -3) == _RMB_IN_ALL],
        link=link,
        guess="that the total holds no fees and no pay for the experts",
    )
    return [*(Claim(*words, "", "ParaRank is not public.", [], link) for words in hidden), cost]


def stand_in_claim(found: pd.DataFrame) -> Claim:
    """Table 9's claim on public crowds, given `real_crowds.accuracies` stacked by crowd."""
    paper = printed("lac_table_9", index_col="method")["accuracy"]
    ours = {}
    for crowd in found.index.unique(0):
        rivals = found.loc[crowd].loc[list(BASELINES), ["behind", "behind_low", "behind_high"]]
        ours[crowd] = Lead(*rivals.loc[rivals["behind"].round(9).idxmin()].round(9))
    return Claim(
        source="Section 4.4",
        statement="LAC beats the baselines on real crowds (tried on other crowds than ParaRank)",
        printed=f"by {paper['LAC'] - paper.drop('LAC').max():.1f}",
        ours="; ".join(f"{crowd} {lead}" for crowd, lead in ours.items()),
        test="On a public crowd, the interval of LAC's lead over the best baseline is above zero.",
        checks=[lead.exceeds() for lead in ours.values()],
        link="real_crowds.ipynb#scoring-the-methods",
    )


def _gain_claim(source: str, statement: str, found: list[Lead], test: str, section: str) -> Claim:
    return Claim(
        source=source,
        statement=statement,
        printed="no figure",
        ours=f"a change of {span(lead.mean for lead in found)}",
        test=test,
        checks=[lead.exceeds() for lead in found],
        link=f"model_parts.ipynb#{section}",
    )
