# ---
# jupyter:
#   datasets: [llmbar, apa]
# ---

# %% [markdown]
# # Agreement is not skill
#
# [LAC+](lac_plus.ipynb) never sees the truth. It learns who is skilled from who agrees with whom,
# on the assumption that two people agree only when both have seen the truth, or by luck. In other
# words, it assumes that their errors are **independent**.
#
# People agree for other reasons too. One copies from another. Several leave a list as it was shown.
# Voters belong to parties, and language models fall for the same trick. A model of skill hands the
# answer to any such group, and becomes surer as it does so. This chapter shows what LAC+ does
# before and after it fits that model, so that this does not happen.
#
# **What you will learn**
#
# - how to tell two copiers from two experts, without knowing the truth;
# - how to answer a crowd that is split into camps, and an election;
# - what a few known answers can do that no number of votes can;
# - what "confidence" is the probability of, in each of these cases.
#
# **What you need:** Kendall's tau, from [the classical answers](classical_answers.ipynb), and
# correlation, Bayes' rule and the normal distribution.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import beta, binom, norm

import lacpaper
from lacpaper import datasets, plots, style
from lacpaper.experiments.agreement import (
    agreements,
    disjoint_samples,
    disputed_pairs,
    pair_votes,
    right_and_sure,
    unscreened,
    with_known_answers,
)
from lacpaper.teaching import say, show, table

SEED = 0  # of the simulated crowds
SMALLER = 4  # people in the smaller of two simulated camps, out of ten
KNOWN = [10, 30]  # numbers of known answers to try
DRAWS = 4  # random choices of the known answers, for each number
YEAR = 1998  # the election: 1998, 1999, 2000 or 2006

# %% [markdown]
# ## One person, entered twice
#
# Five simulated people each rank 300 lists of five items. Then a slip in the export enters one of
# them again under a second name. We pick the one of middle skill. The function `unscreened` fits
# the model of LAC+ with none of this chapter's steps.

# %%
crowd = lacpaper.simulate("thurstone", problems=300, annotators=5, ratio=1, seed=SEED)
middle = crowd.annotators["noise"].sort_values().index[2]
double = crowd.frame[crowd.frame["annotator"] == middle].assign(annotator=5)
doubled = pd.concat([crowd.frame, double])

screened = lacpaper.aggregate(doubled)
fits = {
    "The five people": lacpaper.aggregate(crowd.frame),
    "With the double, model alone": unscreened(doubled),
    "With the double, LAC+": screened,
}
doubles = pd.DataFrame({name: right_and_sure(fit, crowd.truth) for name, fit in fits.items()}).T
table(
    doubles,
    caption="In percent. Confidence should match the share of orders that are wholly right.",
    name="agreement-double",
    digits=1,
)

# %%
clean, fooled, mended = (row for _, row in doubles.iterrows())
say(f"""The double adds no information, yet it takes the model from
    {clean["Positions right"]:.0f}% of positions right to {fooled["Positions right"]:.0f}%, and its
    confidence from {clean["Confidence"]:.0f}% to {fooled["Confidence"]:.0f}%. Two people who never
    disagree look like two people who never err. LAC+ gets {mended["Positions right"]:.0f}%.""")

# %% [markdown]
# ### Copiers or experts?
#
# Two experts also agree almost always, so high agreement alone proves nothing. The difference lies
# in how the two get on with *everybody else*.
#
# As in [the worths story](lac_plus_worths.ipynb), person $j$ perceives each item's worth $u$
# through noise $e_j$. Scale all three to variance 1, so that the perception is
# $z_j = a_j u + \sqrt{1 - a_j^2}\, e_j$. Then $a_j$ is $j$'s correlation with the truth. If the
# noises are independent, only the term in $u$ survives in the mean of $z_j z_k$, so the correlation
# of two people is a product:
#
# $$r_{jk} = a_j\,a_k .$$
#
# This is the **one-factor model**. We cannot see $a_j$, or even $z_j$: we see only orders. But for
# normal perceptions a standard identity turns Kendall's tau between two people into their
# correlation, $r_{jk} = \sin(\pi \tau_{jk} / 2)$. Now take two outsiders, $l$ and $m$. Both
# $r_{jk} r_{lm}$ and $r_{jl} r_{km}$ equal $a_j a_k a_l a_m$, so
#
# $$r_{jk} = \frac{r_{jl}\, r_{km}}{r_{lm}} .$$
#
# This is the **tetrad equation**. Its right side says how well $j$ and $k$ *should* agree, and it
# never compares the two with each other. Experts agree well with the outsiders too, so the right
# side is high for them. Copiers agree with the outsiders no better than anyone else does.

# %%
r = np.sin(np.pi / 2 * agreements(doubled).to_numpy())


def explained(j, k):
    """The median of the tetrad equation's right side, over all pairs of outsiders."""
    outsiders = [person for person in range(len(r)) if person not in (j, k)]
    return np.median([r[j, a] * r[k, b] / r[a, b] for a in outsiders for b in outsiders if a != b])


# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(4.6, 4))
others = [(j, k) for k in range(len(r)) for j in range(k) if (j, k) != (middle, 5)]
ax.plot([0, 1], [0, 1], color=style.GREY, lw=1, label="independent errors")
ax.plot([0, 1], [0.5, 1], color=style.GREY, lw=1, ls="--", label="half of the error shared")
points = np.array([(explained(j, k), r[j, k]) for j, k in others])
ax.plot(*points.T, "o", color=style.BLUE, label="other pairs of people")
ax.plot(explained(middle, 5), r[middle, 5], "*", ms=14, color=style.RED, label="the double")
ax.set(xlabel="Correlation that skill explains", ylabel="Correlation observed")
ax.legend(loc="lower right")
show(
    figure,
    alt="Observed against explained correlation for each pair of people. The double lies far above "
    "the diagonal, and the other pairs near it.",
    caption="Each point is a pair of people. Independent people lie near the solid line, however "
    "skilled they are. A pair above the dashed line has most of its errors in common.",
    name="agreement-tetrads",
)

# %% [markdown]
# Write $\hat r$ for the correlation that skill explains. It leaves $1 - \hat r$ to errors, and the
# share of those that the two have in common is
#
# $$\frac{r_{jk} - \hat r}{1 - \hat r} .$$
#
# LAC+ calls people **copiers** when this share is over a half *and* chance cannot explain the gap.
# It needs both: with a million problems, even a harmless likeness is beyond chance.
#
# Two people who *never* differ, on many problems where the others often do, are also called
# copiers. Both might be perfect, but one person under two names is far more likely.
#
# LAC+ then keeps one of the group's ballots on each problem. Halving each copy's vote would not be
# enough. Skill is learnt from agreement, so the two would still agree perfectly, and both would be
# taken for experts.

# %%
say("The summary tells the user:\n\n" + "\n>\n".join(f"> {note}" for note in screened.fit.notes))

# %% [markdown]
# ## Idlers
#
# A ranking tool shows the items in some order, and the quickest way to finish is to leave them so.
# People who do this agree perfectly with each other without ever having met. Here three of ten do.
# The column `shown` records the order on the screen. Many exports lack it, so we try both ways.

# %%
idle = lacpaper.simulate("thurstone", problems=100, ratio=1, idlers=3, seed=SEED)
result = lacpaper.aggregate(idle.frame)
unrecorded = idle.frame.drop(columns="shown")
fits = {
    "The seven who work": lacpaper.aggregate(idle.frame[idle.frame["annotator"] < 7]),
    "All ten, model alone, without `shown`": unscreened(unrecorded),
    "All ten, LAC+, without `shown`": lacpaper.aggregate(unrecorded),
    "All ten, LAC+": result,
}
table(
    pd.DataFrame({name: right_and_sure(fit, idle.truth) for name, fit in fits.items()}).T,
    caption="Three idlers among ten people, in percent.",
    name="agreement-idlers",
    digits=1,
)

# %% [markdown]
# Without `shown`, idlers look like copiers and count as one voice. With it, even one can be named.
#
# Following the shown order is not always idle. If the list came from a good search engine, it is
# often right, and a careful person often keeps it. So LAC+ first asks how often the *truth* could
# follow it.
#
# Let $t$ be the tau between the truth and the shown order, which we cannot see. Let $m$ be the tau
# between the rest of the crowd and the shown order, which we can. The crowd's errors dilute
# whatever the truth has in common with the screen, so a crowd of ability $a$ gives
# $m \approx a\,t$. If $a$ is at least $1/3$, then $|t| \le 3|m|$. A tau of $t$ means agreeing on a
# share $(1 + t)/2$ of the pairs, so the truth follows the shown order on a share of at most
#
# $$p = \frac{1 + 3\,|m|}{2} .$$
#
# Somebody is flagged if they follow it on nine pairs in ten, and so often that a person with the
# chance $p$ on each pair would do so less than once in a thousand times. Their ballots are set
# aside. The same test finds those who always pick one side, give one order whatever the question,
# or tie everything.

# %% tags=["hide-input"]
as_shown = pair_votes(idle.frame.assign(rank=idle.frame["shown"]))
follows = (pair_votes(idle.frame) == as_shown).mean()
flagged = (result.annotators["flag"] == "as shown").to_numpy()
ceiling = min((1 + 3 * abs(2 * follows[~flagged].mean() - 1)) / 2, 1)

figure, ax = plt.subplots(figsize=(5.6, 3))
ax.bar(follows.index[~flagged], follows[~flagged], color=style.BLUE)
ax.bar(follows.index[flagged], follows[flagged], color=style.RED, hatch="//", label="flagged")
ax.axhline(ceiling, color=style.BLACK, ls="--", lw=1, label="most that careful work explains, $p$")
ax.set(xlabel="Annotator", ylabel="Share of pairs as shown", xticks=follows.index)
ax.legend(loc="upper left")
show(
    figure,
    alt="For each annotator, the share of pairs left as shown. It is about a half for those who "
    "work, and one for the idlers.",
    caption="These lists were shown in a random order, so people who work keep about half of the "
    "pairs as they were.",
    name="agreement-idlers-shares",
)

# %% [markdown]
# ## Two camps
#
# Sometimes a crowd holds two opinions. Some markers reward style and others reward accuracy,
# or some have misunderstood the task. We simulate ten people, of whom the last few rank by worths
# that have nothing to do with the true ones.
#
# LAC+ looks for such **camps** with the first **principal component**. Write each person's votes as
# a list of $+1$ and $-1$, one for each pair of items, so that a person is a point. The first
# principal component is the line along which those points are most spread out. People near its two
# ends form two sides, $A$ and $B$.
#
# Let $W_A$ and $W_B$ be the mean tau within each side, and $X$ the mean tau between the sides.
# Suppose that $A$'s members correlate by $a$ with their side's opinion, $B$'s by $b$ with theirs,
# and the two opinions by $c$ with each other. Correlations multiply as before, and taus roughly do,
# so $W_A = a^2$, $W_B = b^2$ and $X = a\,b\,c$. Therefore
#
# $$c = \frac{X}{\sqrt{W_A W_B}} .$$
#
# If both sides see one truth, $c$ is near 1, even when one side is far more skilled. If one side
# ranks backwards, it is near $-1$. LAC+ speaks of camps when $c < 1/2$ and both sides are large.
# Any crowd can be cut in two, so it makes the cut on half of the problems and tests it on the rest.
#
# ### Which camp to believe
#
# Counting all the votes would give a blend of two opinions, which is nobody's. So LAC+ fits its
# model to each camp alone, and takes the truth to be one camp's opinion. The only clue to which is
# their sizes, $n_A$ and $n_B$.
#
# Let $\theta$ be the share of camp $A$ among all the people who might have been asked. With a
# uniform prior, Bayes' rule gives $\theta$ a density proportional to
# $\theta^{n_A} (1 - \theta)^{n_B}$, which is a **beta distribution**. We assume that most people
# get the task right. The chance that $A$ is the right camp is then
#
# $$w = P(\theta > 1/2) .$$

# %%
split = lacpaper.simulate("thurstone", problems=150, ratio=1, camp=SMALLER, seed=SEED)
divided = lacpaper.aggregate(split.frame)
larger = 10 - SMALLER

# %% tags=["hide-input"]
theta = np.linspace(0, 1, 201)
figure, ax = plt.subplots(figsize=(5.6, 3))
for times, colour in [(1, style.RED), (10, style.BLUE)]:
    posterior = beta(times * larger + 1, times * SMALLER + 1)
    label = f"{times * larger} against {times * SMALLER}: $w$ = {posterior.sf(0.5):.2f}"
    ax.plot(theta, posterior.pdf(theta), color=colour, ls="-" if times == 1 else "--", label=label)
    ax.fill_between(theta, posterior.pdf(theta), where=theta >= 0.5, color=colour, alpha=0.15, lw=0)
ax.set(xlabel=r"Share $\theta$ of camp $A$ among all possible annotators", ylabel="Density")
ax.legend(loc="upper left")
show(
    figure,
    alt="Two beta densities, shaded above one half. That of the larger crowd is narrower.",
    caption="The shaded area is $w$. The same split says more when there are more people.",
    name="agreement-camp-share",
)

# %% [markdown]
# Every probability that LAC+ reports is a **mixture** of those from the two camps' own fits:
#
# $$P(\text{order}) = w\, P_A(\text{order}) + (1 - w)\, P_B(\text{order}) .$$
#
# Of the two camps' orders it returns the one with fewer pairs expected to be wrong, which is nearly
# always the larger camp's. More problems make each camp's opinion clearer, but they do not change
# $w$. With even camps $w = 1/2$, so whatever they dispute is a toss-up.
#
# There is a second clue if people were asked some questions twice. Somebody who contradicts
# themselves is wrong at least once, whichever camp is right. Agreement with oneself is called
# **test-retest reliability**. If the smaller camp has clearly more of it, the two clues conflict.
# LAC+ then believes neither camp, and counts every vote alike.

# %%
fits = {
    "Borda's count of everybody": lacpaper.aggregate(split.frame, "borda"),
    "The model alone": unscreened(split.frame),
    "LAC+": divided,
}
split_scores = pd.DataFrame({n: right_and_sure(fit, split.truth) for n, fit in fits.items()}).T
table(
    split_scores,
    caption=f"{larger} people who see the truth and {SMALLER} who do not, in percent.",
    name="agreement-camps",
    digits=1,
)

# %% tags=["hide-input"]
if "camp_weight" in divided.params:
    chances = disputed_pairs(divided, split.frame).groupby("disputed")["probability"].mean()
    say(f"""LAC+ finds camps of {" and ".join(map(str, divided.groups["size"][:2]))}, and
        $w = {divided.params["camp_weight"]:.2f}$. It is {chances[False]:.0%} sure of the average
        pair on which the camps agree, and {chances[True]:.0%} of one that they dispute. Its
        confidence, {split_scores.loc["LAC+", "Confidence"]:.0f}%, allows for crowds with just these
        votes in which the other camp is right. The model alone does not: it would be
        {split_scores.loc["The model alone", "Confidence"]:.0f}% sure in those too.""")
else:
    say("LAC+ finds no two distinct camps in this crowd.")

# %% [markdown]
# ## Judges who are wrong together
#
# Now real votes. **llmbar** ([Zeng et al., 2024](../book/bibliography.md)) has pairs of answers to
# an instruction. One answer obeys it. The other does not, and in most pairs was chosen to look
# better. The authors of that paper labelled the better one. Six language models judged each pair
# twice, once in each order.

# %%
llmbar = datasets.llmbar()
votes = pair_votes(llmbar.frame).fillna(0)
right = pair_votes(llmbar.truth.assign(annotator="truth"))["truth"]
accuracy = (1 + votes.mul(right, axis=0).mean()) / 2  # A judge who changes its mind gets a half.
majority = 100 * (1 + (np.sign(votes.sum(axis=1)) * right).mean()) / 2
fooled, blind = unscreened(llmbar.frame), lacpaper.aggregate(llmbar.frame)

# %% tags=["hide-input"]
blocks = [sorted(members, key=accuracy.get) for members in blind.groups["members"]]
judges = [judge for block in blocks for judge in block]
alike = ((1 + agreements(llmbar.frame)) / 2).loc[judges, judges]
alike = alike.mask(np.eye(len(judges), dtype=bool)).rename_axis(index=None, columns=None)
figure, ax = plt.subplots(figsize=(6, 4))
plots.heatmap(
    alike.rename(index=lambda judge: f"{judge} ({accuracy[judge]:.0%})"), ax, square=False
)
ax.collections[0].set_clim(0.5, 1)
for number, share in zip(ax.texts, alike.stack().dropna(), strict=True):
    number.set_color("white" if share > 0.8 else style.BLACK)
for block in blocks:
    corner, side = [judges.index(block[0])] * 2, len(block)
    outline = plt.Rectangle(corner, side, side, fill=False, color=style.RED, lw=2, clip_on=False)
    ax.add_patch(outline)
ax.tick_params(axis="y", rotation=0)
plt.setp(ax.get_xticklabels(), rotation=35, ha="right")
show(
    figure,
    alt="How often each two of six judges agree. The weakest judges agree closely with each other, "
    "and so do the two strongest, but the two sets agree little.",
    caption="How often two judges agree, in percent of the pairs on which each gave one verdict in "
    "both orders. White is 50, or chance. In brackets is how often the judge is right, which no "
    "method gets to see.",
    name="agreement-llmbar",
)

# %%
closest = alike.stack().idxmax()
alone, counted = right_and_sure(fooled, llmbar.truth), right_and_sure(blind, llmbar.truth)
say(f"""The best judge is {accuracy.idxmax()}, right on {accuracy.max():.0%} of the pairs, and a
    plain majority gets {majority:.0f}%. The model alone gets {alone["Orders right"]:.0f}% right,
    with a confidence of {alone["Confidence"]:.0f}%. The two judges that agree the most are
    {" and ".join(closest)}, who are right on
    {" and ".join(f"{share:.0%}" for share in accuracy[list(closest)])}.""")

# %% [markdown]
# ### Camps, and a judge between them
#
# Under the one-factor model, the most skilled judge is everybody's closest match. Here each
# outlined block agrees best with itself, and LAC+ finds them as camps.

# %%
camps = blind.groups.assign(members=blind.groups["members"].map(", ".join))
table(
    camps.set_index("group")[["members", "agreement", "expected"]].set_axis(
        ["Members", "Tau within, $W$", "Tau between, $X$"], axis=1
    ),
    caption="From `result.groups`. A tau is twice a share of agreement, minus 1.",
    name="agreement-llmbar-camps",
)

# %% [markdown]
# Following the larger camp makes sense only if there *are* two opinions, and each judge holds one.
# LAC+ checks that. A judge's tau with a camp's other members, divided by that camp's $\sqrt{W}$, is
# the judge's correlation with the camp's opinion. A member is **firm** if their correlation with
# the other camp is under half of that with their own, which is the rule $c < 1/2$ applied to one
# person.

# %%
taus = agreements(llmbar.frame).mask(np.eye(len(accuracy), dtype=bool))
leanings = pd.DataFrame(
    {
        camp.group: taus[list(camp.members)].mean(axis=1) / np.sqrt(camp.agreement)
        for camp in blind.groups.itertuples()
    }
)
between = leanings.index[leanings.min(axis=1) >= leanings.max(axis=1) / 2]

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(4.8, 4.4))
ax.fill([0, 1.1, 1.1, 0.55], [0, 0.55, 1.1, 1.1], color=style.GREY, alpha=0.15, lw=0)
ax.text(0.5, 0.5, "between\nthe camps", color=style.GREY, ha="center", va="center")
ax.plot(leanings["camp 1"], leanings["camp 2"], "o", color=style.BLUE)
for judge, (x, y) in leanings.iterrows():
    below = judge == leanings["camp 2"].idxmin()
    ax.text(x, y + (-0.06 if below else 0.03), judge, ha="center", size=9)
ax.set(xlabel="Correlation with camp 1", ylabel="Correlation with camp 2")
ax.set(xlim=(0, 1.1), ylim=(0, 1.1))
show(
    figure,
    alt="Each judge's correlation with the two camps. The judges lie along an arc, and not in two "
    "clusters.",
    caption="Two distinct camps would be two clusters outside the grey wedge. These judges are "
    "spread along an arc.",
    name="agreement-llmbar-leanings",
)

# %%
assert blind.params["confidence_of"] == "fresh sample"
c = camps["expected"].mean() / np.sqrt(camps["agreement"].prod())
pairs = blind.pairs()
surest = pairs[pairs["probability"] > 0.99]
wrong = surest.merge(llmbar.truth, left_on=["problem", "winner"], right_on=["problem", "item"])
say(f"""Here $c = {c:.2f}$, but {" and ".join(between)} would fit in either camp, and could make the
    two even. When those in between can decide which camp is the larger, LAC+ believes neither, and
    counts every vote alike. It gets {counted["Orders right"]:.0f}% right, against the majority's
    {majority:.0f}%, and flags nobody. That is just as well, since here the larger camp is the worse
    one. Size is only a clue, and a weak one among six judges.

    The mean confidence is {counted["Confidence"]:.0f}%. That is the chance that *another such
    panel* would say the same, and the summary says so. It is not the chance of being right: of the
    {len(surest)} pairs given over 99%, {(wrong["rank"] > 1).sum()} are wrong.""")

# %% [markdown]
# ## Known answers
#
# Only knowledge from outside the crowd can say which camp to believe. Problems whose answer we know
# are called **gold**. LAC+ uses them first as an exam. It fits the crowd without them, and asks how
# probable the known answers were under each of three accounts $H$:
#
# 1. the crowd's consensus is the truth;
# 2. the consensus is the truth turned backwards;
# 3. the consensus differs from the truth.
#
# $$P(H \mid \text{gold}) \propto P(H)\; P(\text{gold} \mid H, \text{votes}) .$$
#
# Under the first, $P(\text{gold} \mid H, \text{votes})$ comes from the chance that the fit gave to
# each known pair, and under the second from one minus that chance. If either wins, the model of
# skill stands, and is fitted again with the gold. The known answer that fits worst takes no part in
# the choice, so one mistyped answer cannot overturn a batch. It is reported instead.
#
# Gold is not always picked at random. If it was picked for being clear, the crowd will do better
# on it than the fit expects. So under the first two accounts we average over three cases: the
# fit's odds on each known pair are as stated (with chance 1/2), squared (1/4), or raised to the
# fourth power (1/4). If instead the gold is all close calls, even a sound crowd is nearly tossing
# coins on it, so LAC+ does not accept the second account. It is best to pick some of the gold at
# random.
#
# Under the third account, the votes are only clues, and the gold must teach how much each counts.
# Let $v_j$ be 1 if judge $j$ prefers item $x$ to item $y$, and $-1$ if the reverse. Let $\bar v$
# be the mean vote, and $q$ the fit's chance that $x$ is ahead, minus its chance that $y$ is. A
# **logistic regression** takes a weighted sum $z$ of these clues, and squeezes it into a
# probability:
#
# $$P(x \text{ is truly better}) = \frac{1}{1 + e^{-2 z}}, \qquad
# z = \alpha\, \bar v + \gamma\, q + \sum_j \beta_j v_j .$$
#
# The weights have normal priors, with $\alpha$ around 1 and the others around 0, and Bayes' rule
# moves them towards values that make the known answers probable. With little gold the answer
# therefore stays near the majority. With more, each $\beta_j$ says whom to believe, and the size of
# all the weights says how far the crowd can be trusted at all. This account's
# $P(\text{gold} \mid H, \text{votes})$ is the chance of the known pairs, averaged over the priors.
#
# With two distinct camps, the same exam first updates $w$. A crowd like llmbar's has no one
# consensus, which rules out the first two accounts.

# %%
runs = with_known_answers(llmbar.frame, llmbar.truth, KNOWN, DRAWS)
learning = runs.groupby("known")[["Orders right", "Confidence"]].mean()
learning.loc[0] = counted
learning = learning.sort_index().rename_axis("Known answers")

# %% tags=["hide-input"]
figure, ax = plt.subplots()
ax.plot(runs["known"], runs["Orders right"], ".", color=style.RED, alpha=0.4, label="one draw")
ax.plot(learning["Orders right"], "*-", ms=10, color=style.RED, label="right")
ax.plot(learning["Confidence"], "o--", color=style.BLUE, label="confidence")
ax.axhline(100 * accuracy.max(), color=style.GREY, lw=1, label="the best judge")
ax.set(xlabel="Known answers", ylabel="Percent, on the other pairs", xticks=learning.index)
ax.legend(loc="lower right")
show(
    figure,
    alt="The share right and the confidence on llmbar, against the number of known answers.",
    caption="What known answers do for the rest of llmbar. The lines are means over the draws.",
    name="agreement-gold",
)
table(
    learning,
    caption=f"The same in numbers, over {DRAWS} random choices of the known answers.",
    name="agreement-gold-table",
    digits=1,
)

# %%
most, spread = learning.iloc[-1], runs.loc[runs["known"] == max(KNOWN), "Orders right"]
say(f"""With {max(KNOWN)} known answers out of {len(votes)}, LAC+ gets {most["Orders right"]:.0f}%
    of the rest right (from {spread.min():.0f}% to {spread.max():.0f}% over the draws), and its
    confidence is {most["Confidence"]:.0f}%. Confidence now is about the truth, so long as the known
    problems are like the others. To choose which ones to check by hand,
    `result.worth_checking()` lists those on which the most pairs are expected to be wrong.""")

# %% [markdown]
# ## An election
#
# Members of the American Psychological Association elect their president by ranking five
# candidates ([Popov, Popova and Regenwetter, 2014](../book/bibliography.md)). A voter may stop
# early, and `top_k=True` puts the candidates that they left out behind the others.
#
# An election has no truth to be skilled at. And even if it had, one ballot could not tell a
# careless voter from one who thinks differently. So when many people cast one ballot each, LAC+
# weighs them alike, and only describes the camps. It does the same for the camps of a survey, where
# each question has at least as many voters as there are questions. A small panel that ranks a long
# list is different. When 7 people each rank 20 items, a ballot is 19 choices, so more is known of
# each person than of each choice. LAC+ weighs such a panel by skill, unless it forms camps.

# %%
apa = datasets.apa().frame
ballots = apa[apa["problem"].astype(int) == YEAR]
election = lacpaper.aggregate(ballots, top_k=True)


def short(candidates):
    return [candidate.split("/")[1] for candidate in candidates]


orders = {"Everyone": (election.problems["n_rankings"][0], election.rankings["item"])}
orders |= {row.group.title(): (row.size, row.order) for row in election.groups.itertuples()}
table(
    pd.DataFrame(
        {name: [f"{size:,}", " > ".join(short(order))] for name, (size, order) in orders.items()},
        ["Voters", "Order of the candidates"],
    ).T,
    caption=f"The election of {YEAR}. The camps are the two sides of the first principal "
    "component. Voters near the cut could as well be on the other side.",
    name="agreement-election",
)

# %% [markdown]
# ### How sure can a count be?
#
# A pair's **margin** $M$ is the number of voters who put $x$ ahead of $y$, less the number who put
# $y$ ahead of $x$. The answer ranks the candidates by how many pairs they win, which is
# **Copeland's rule**. It is the majority's order whenever there is one.
#
# Confidence here asks whether a fresh sample of as many voters would give the same order. Each
# voter adds $1$, $0$ or $-1$ to $M$. By the **central limit theorem**, $M$ is normal around the
# population's margin $\mu$. Its variance $V$ is the number of voters times the variance of one
# vote.
#
# We need a prior for $\mu$, and take it to be normal around 0. Its variance should be the square of
# a typical margin, and our one example of that is $M^2$. (Setting a prior from the data is called
# empirical Bayes.) Bayes' rule then gives $\mu$ the mean $kM$ and the variance $kV$, where
# $k = M^2 / (M^2 + V)$. This pulls a narrow margin towards 0, and leaves a wide one alone. The
# fresh sample adds its own luck, $V$, so
#
# $$P(\text{a fresh sample puts } x \text{ ahead}) =
# \Phi\left(\frac{k M}{\sqrt{(1 + k)\, V}}\right),$$
#
# where $\Phi$ is the normal distribution function. For the whole order, LAC+ draws all the margins
# together and counts how often the same order comes out.

# %%
places = ballots.pivot(index="ballot", columns="item", values="rank").fillna(np.inf)
cast = ballots.groupby("ballot")["count"].first()


def margin_of(x, y):
    """M and V. One imagined voter, who tosses a coin, adds 1 to V."""
    vote = (places[x] < places[y]).astype(int) - (places[x] > places[y])
    return cast @ vote, cast @ (vote - cast @ vote / cast.sum()) ** 2 + 1


races = election.pairs()
races[["M", "V"]] = [margin_of(x, y) for x, y in zip(races["winner"], races["loser"], strict=True)]
k = races["M"] ** 2 / (races["M"] ** 2 + races["V"])
fresh = np.sqrt((1 + k) * races["V"])
assert np.allclose(norm.cdf(k * races["M"] / fresh), races["probability"])

# %% tags=["hide-input"]
names = [" over ".join(short(pair)) for pair in zip(races["winner"], races["loser"], strict=True)]
figure, ax = plt.subplots()
ax.errorbar(k * races["M"], names, xerr=1.96 * fresh, fmt="o", color=style.BLUE)
ax.axvline(0, color=style.GREY, lw=1)
ax.invert_yaxis()
ax.set(xlabel="Margin in a fresh sample, in voters", ylabel="Candidates")
show(
    figure,
    alt="The margin of each pair of candidates in a fresh sample, with its 95% interval.",
    caption="Each pair's margin, with a 95% interval. A pair whose interval crosses zero could "
    "come out the other way.",
    name="agreement-margins",
)
won = (races["M"] > 0).sum()
closest = races.loc[races["probability"].idxmin()]
say(f"""The closest pair is decided by {closest["M"]:,.0f} of {cast.sum():,.0f} voters, and has a
    chance of {closest["probability"]:.0%}. The whole order has
    {election.problems["confidence"][0]:.0%}. The majority is on the answer's side in
    {"all" if won == len(races) else f"{won} of the"} {len(races)} pairs.""")

# %% [markdown]
# We can test this confidence without any truth. Draw two samples with no voter in common, count
# each, and see how often they give the same order.

# %%
tests = pd.DataFrame({n: disjoint_samples(ballots, n, draws=100) for n in (30, 300, 3_000)}).T
table(
    tests.rename_axis("Voters in a sample"),
    caption="In percent, over 100 pairs of samples. The standard error is that of the difference "
    "between the first two columns.",
    name="agreement-samples",
    digits=0,
)
gaps = tests["Confidence"] - tests["Same order"]
say(f"Confidence minus agreement runs from {gaps.min():+z.0f} to {gaps.max():+z.0f} points.")

# %% [markdown]
# More draws would not close such gaps entirely. Take one pair, and let $d = \mu / \sqrt{V}$ be the
# population's margin in standard errors. A sample puts $x$ ahead with the chance $\Phi(d)$, so two
# samples agree with the chance
#
# $$\Phi(d)^2 + \Phi(-d)^2 .$$
#
# But confidence must be worked out from one sample, which shows $d$ give or take 1. In a race that
# is truly level each sample still has a leader, so confidence is too high. Where $d = 2$, some
# samples look close, so it is too low. It can be right only on average over close races and clear
# ones.

# %% tags=["hide-input"]
d = np.linspace(0, 5, 101)
seen = abs(d[:, None] + norm.ppf(np.linspace(0.001, 0.999, 500)))
kept = seen**2 / (seen**2 + 1)
said = 100 * norm.cdf(kept * seen / np.sqrt(1 + kept)).mean(axis=1)
agreed = 100 * (norm.cdf(d) ** 2 + norm.cdf(-d) ** 2)
figure, ax = plt.subplots(figsize=(5.6, 3))
ax.plot(d, agreed, color=style.RED, label="two samples agree")
ax.plot(d, said, "--", color=style.BLUE, label="mean confidence")
ax.set(xlabel="The population's margin $d$, in standard errors", ylabel="Percent")
ax.legend(loc="lower right")
show(
    figure,
    alt="Agreement and mean confidence against the true margin. Confidence is the higher near "
    "zero, and the lower from about one standard error on.",
    caption=f"One pair of candidates. Confidence is up to {max(said - agreed):.0f} points too "
    f"high, and up to {max(agreed - said):.0f} too low.",
    name="agreement-one-race",
)

# %% [markdown]
# ## Summary
#
# - A model of skill takes all agreement for ability. Copiers, idlers and camps break it.
# - The tetrad equation tells how well two people should agree, from how each agrees with others.
#   People who share most of their errors count as one voice, and idlers as none.
# - Votes can show that a crowd has two opinions, but not which is right. LAC+ follows the larger of
#   two distinct camps, and is only as sure as their sizes allow. In an election, or where people
#   lie between the camps, it counts every vote alike.
# - Without gold, confidence is about what *more such votes* would say. Only known answers make it a
#   statement about the truth.
#
# [The manual](../book/manual_trust.md) lists the flags and the columns, and what these tests miss.
#
# ## Exercises
#
# ### Exercise 1: copiers or experts? (pencil)
#
# Ann and Bo have a correlation of 0.9. Cy and Di have 0.4. What does the tetrad equation expect of
# Ann and Bo if each has 0.6 with Cy and with Di? What if each has 0.4? In which case are they
# copiers?

# %% [markdown] tags=["solution"]
# **Solution.** In the first case it expects $0.6^2 / 0.4 = 0.9$, so they are experts. In the second
# it expects $0.4^2 / 0.4 = 0.4$. The share of their errors in common is then $0.5 / 0.6$, well over
# a half, so they are copiers.

# %% tags=["solution"]
expected = np.array([0.6, 0.4]) ** 2 / 0.4
assert np.allclose((0.9 - expected) / (1 - expected), [0, 5 / 6])

# %% [markdown]
# ### Exercise 2: how many votes make an idler? (code)
#
# A judge always picks the left answer. The rest of the crowd picks it 55% of the time. LAC+ flags
# such a run when its chance under the truth is below 1 in 1,000. How many votes does that take?

# %% [markdown] tags=["solution"]
# **Solution.** The crowd's tau with the shown order is $m = 0.1$, so $p = 0.65$. The chance of $n$
# such votes is $0.65^n$, which first falls below 0.001 at $n = 17$.

# %% tags=["solution"]
assert next(n for n in range(1, 100) if binom.pmf(n, n, 0.65) < 0.001) == 17

# %% [markdown]
# ### Exercise 3: a whole crowd with one bias (code)
#
# In `simulate("thurstone", annotators=5, camp=5, camp_agreement=0.6)` everybody shares worths that
# only partly follow the true ones. Does LAC+ find a group? Is its confidence the share of orders
# that are right? What changes with 30 known answers?

# %% [markdown] tags=["solution"]
# **Solution.** There is no group to find, because no outsider is left to compare with. The votes
# look just like those of a sound crowd, and confidence is far above the share right. Known answers
# can hardly improve the orders, since nobody knows better, but they bring the confidence down.

# %% tags=["solution"]
biased = lacpaper.simulate(
    "thurstone", problems=150, annotators=5, ratio=1, camp=5, camp_agreement=0.6
)
gold = biased.truth["problem"] < 30
fits = {
    "No gold": lacpaper.aggregate(biased.frame),
    "30 known answers": lacpaper.aggregate(biased.frame, gold=biased.truth[gold]),
}
found = pd.DataFrame({name: right_and_sure(fit, biased.truth[~gold]) for name, fit in fits.items()})
too_sure = found.loc["Confidence"] - found.loc["Orders right"]
assert fits["No gold"].groups.empty and abs(too_sure.iloc[1]) < too_sure.iloc[0] / 2
table(found.T, caption="In percent, on the other problems.", name="agreement-bias", digits=1)
