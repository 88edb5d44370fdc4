# ---
# jupyter:
#   datasets: [scrambled]
# ---

# %% [markdown]
# # LAC on a real crowd
#
# So far every annotator in this book has been made up, first by hand and then by a random number
# generator. It is time to meet some people.
#
# In 2016, workers on Mechanical Turk, a website for small paid tasks, were given English sentences
# that had been cut into chunks and shuffled, and were paid to put them back in order. Each sentence
# is a problem, each chunk is an item, and the original sentence is the truth. This is the nearest
# public thing that we know of to the LAC paper's own ParaRank, in which people ordered the
# sentences of a paragraph.
#
# **What you will learn**
#
# - what to look at in a real data set before you aggregate it;
# - how LAC, Borda and Kemeny compare on it, and how sure we can be of the difference;
# - how to find out *why* a method wins, by taking a part of it away.
#
# **What you need:** [the classical answers](classical_answers.ipynb),
# [the model](lac_model.ipynb), and pandas' `groupby`.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import lacpaper
from lacpaper import datasets, metrics, style
from lacpaper.teaching import say, show, table

data = datasets.scrambled()
print(data.credit)

# %% [markdown]
# The data come from a course project, which was not peer reviewed
# ([Ren et al., 2016](../book/bibliography.md)). The first call downloads them.
#
# ## Look before you aggregate
#
# A task looked like this one, which we wrote ourselves:
#
# > **the ferry** | **.** | **before dawn** | **We** | **caught**
#
# The loader replaces the chunks by shuffled numbers. Otherwise a method could score points by
# accident, for instance by breaking ties in the order in which the items were listed.
#
# In our running example, five annotators each ranked all twelve lists of four. Real data is seldom
# so tidy.

# %%
lengths = data.truth.groupby("problem").size()
votes_received = data.frame.groupby("problem")["annotator"].nunique()
votes_cast = data.frame.groupby("annotator")["problem"].nunique()

# %% tags=["hide-input"]
fig, axes = plt.subplots(1, 3, figsize=(7, 2.5))
panels = [
    (lengths, 1, "Chunks", "Sentences"),
    (votes_received, 2, "Rankings received", "Sentences"),
    (votes_cast, 5, "Rankings given", "Workers"),
]
for ax, (values, width, xlabel, ylabel) in zip(axes, panels, strict=True):
    ax.hist(values, np.arange(0.5, values.max() + width, width), ec="white", lw=0.5)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.yaxis.get_major_locator().set_params(integer=True)
show(
    fig,
    alt="Three histograms. Most sentences have 4 to 10 chunks, with a tail to 20. Sentences "
    "received from 1 to 26 rankings. About half the workers gave five rankings or fewer.",
    caption="Everything is uneven: the lengths, the votes on a sentence, and the work per worker.",
    name="lac-on-scrambled-shape",
)

# %%
say(f"""
    There are {len(lengths)} sentences of {lengths.min()} to {lengths.max()} chunks, and
    {votes_cast.sum()} rankings from {len(votes_cast)} workers. A sentence has from
    {votes_received.min()} to {votes_received.max()} rankings, and {(votes_cast == 1).sum()} of the
    workers gave only one.
""")

# %% [markdown]
# How good are the workers? We score each ranking as if it answered a problem of its own. Then we
# average within each sentence, so that the sentences with many rankings do not count for more.

# %%
raw = data.frame.assign(vote=data.frame.groupby(["problem", "annotator"]).ngroup())
key = raw.drop(columns="rank").merge(data.truth, on=["problem", "item"])
each = metrics.by_problem(raw.assign(problem=raw["vote"]), key.assign(problem=key["vote"]))
typical = each.set_index("problem").groupby(raw.groupby("vote")["problem"].first()).mean()
raw_scores = {
    "accuracy": typical["correct"].sum() / lengths.sum(),
    "exact": typical["exact"].mean(),
    "tau": typical["tau"].mean(),
}

# %%
say(f"""
    If we kept one ranking of each sentence, picked at random, we could expect
    {raw_scores["accuracy"]:.1%} of the chunks to be in the right place.
    That is the figure to beat.
""")

# %% [markdown]
# ## Three methods, side by side
#
# The calls are the same as ever. LAC and Kemeny both find their best order exactly, with no
# approximate search, even on the longest sentence.

# %%
methods = ["borda", "kemeny", "lac"]
results = {method: lacpaper.aggregate(data.frame, method) for method in methods}
scores = {method: metrics.score(result.rankings, data.truth) for method, result in results.items()}

# %% tags=["hide-input"]
summary = pd.DataFrame({"One worker": raw_scores} | scores).T.rename(style.label)
assert all(len(result.problems) == len(lengths) for result in results.values())
assert summary.loc[["Borda", "Kemeny", "LAC"], "accuracy"].is_monotonic_increasing
assert abs(scores["borda"]["accuracy"] - raw_scores["accuracy"]) < 0.02
assert summary["tau"].idxmin() == "One worker"
shown = pd.DataFrame(
    {
        "Position accuracy (%)": summary["accuracy"].map(lambda share: f"{100 * share:.1f}"),
        "Wholly right (%)": summary["exact"].map(lambda share: f"{100 * share:.1f}"),
        "Kendall's tau": summary["tau"],
    }
)
table(
    shown,
    digits=3,
    bold=(summary == summary.max()).to_numpy(),
    caption=f"All {len(lengths)} sentences. The best in each column is in bold.",
    name="lac-on-scrambled-scores",
)

# %% [markdown]
# The methods finish in the same order as on the paper's simulated crowd. By position accuracy,
# Borda with all the votes is no better than one worker. By Kendall's tau it is better, and the
# three methods are close. The measures differ because moving one chunk across a sentence shifts
# every chunk in between, which costs many positions but few pairs.
#
# ## Could it be luck?
#
# These are only a few dozen sentences, and others would have given other scores. The **bootstrap**
# estimates by how much: draw a new set of the same size from the sentences that we have, with
# replacement, and score that. We give every method the same draws, so that a run of hard sentences
# hurts them all alike. If sentence $i$ has $R_i$ chunks, of which two methods place $a_i$ and $b_i$
# correctly, then on a drawn set $S$ the first method leads by
#
# $$
# 100 \cdot \frac{\sum_{i \in S} (a_i - b_i)}{\sum_{i \in S} R_i}
# $$
#
# points. We draw 5,000 sets. The middle 95% of their leads is a *confidence interval*.

# %%
correct = pd.DataFrame(
    {
        method: metrics.by_problem(result.rankings, data.truth).set_index("problem")["correct"]
        for method, result in results.items()
    }
)
draws = np.random.default_rng(0).integers(len(lengths), size=(5000, len(lengths)))


def resampled(one, other):
    """The lead of `one` over `other` on each drawn set."""
    gain, size = (one - other).to_numpy(), lengths.to_numpy()
    return 100 * gain[draws].sum(axis=1) / size[draws].sum(axis=1)


def lead(one, other):
    """How many points of accuracy `one` has over `other`, with a 95% interval."""
    low, high = np.percentile(resampled(one, other), [2.5, 97.5])
    return {"Lead": 100 * (one - other).sum() / lengths.sum(), "Low": low, "High": high}


# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(5.4, 3))
for other in ("kemeny", "borda"):
    look = {"color": style.LOOKS[other].color, "label": f"Over {style.label(other)}", "alpha": 0.7}
    ax.hist(resampled(correct["lac"], correct[other]), np.arange(-3, 22, 0.5), **look)
ax.axvline(0, color=style.BLACK, lw=1)
ax.set(xlabel="LAC's lead (points)", ylabel="Drawn sets")
ax.legend()
show(
    fig,
    alt="Two histograms of LAC's lead. The one over Borda lies well to the right of zero. The one "
    "over Kemeny is narrower, and its left tail touches zero.",
    caption="LAC's lead on each drawn set. The less of a histogram lies left of the line, the "
    "harder it is to put the lead down to the choice of sentences.",
    name="lac-on-scrambled-bootstrap",
)


# %% tags=["hide-input"]
contests = {}
for one, other in [("lac", "borda"), ("kemeny", "borda"), ("lac", "kemeny")]:
    contests[f"{style.label(one)} over {style.label(other)}"] = lead(
        correct[one], correct[other]
    ) | {
        "Sentences better": (correct[one] > correct[other]).sum(),
        "Sentences worse": (correct[one] < correct[other]).sum(),
    }
contests = pd.DataFrame.from_dict(contests, orient="index")
table(
    contests,
    digits=1,
    caption="Leads in points of position accuracy, with 95% bootstrap intervals.",
    name="lac-on-scrambled-leads",
)

# %%
close = contests.loc["LAC over Kemeny"]
assert contests.loc["LAC over Borda", "Low"] > 2 and 0 < close["Low"] < 1
say(f"""
    LAC's lead over Borda is clear. Its lead over Kemeny is much less firm: the interval runs from
    {close["Low"]:.1f} to {close["High"]:.1f} points, and the two methods score differently on only
    {close["Sentences better"] + close["Sentences worse"]:.0f} sentences.
""")

# %% [markdown]
# Where do the methods part company? Split the sentences by length.

# %%
band = pd.cut(lengths, [3, 6, 9, 12, 20], labels=["4–6", "7–9", "10–12", "13–20"])
by_length = 100 * correct.groupby(band).sum().div(lengths.groupby(band).sum(), axis=0)

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(5.4, 3.2))
for method in reversed(methods):
    ax.plot(by_length[method].to_numpy(), **style.line(method))
ax.set_xticks(
    range(4), [f"{name}\n({n} sentences)" for name, n in band.value_counts(sort=False).items()]
)
ax.set(xlabel="Chunks in the sentence", ylabel="Position accuracy (%)")
ax.margins(x=0.12)
ax.legend()
gap = by_length["lac"] - by_length["borda"]
assert gap.iloc[0] < 2 and (gap.iloc[1:] > 5).all()
show(
    fig,
    alt="Accuracy against length for three methods. They start together near 95 percent. On "
    "longer sentences all fall, Borda the most and LAC the least.",
    caption="On short sentences the method hardly matters. The last point rests on very few.",
    name="lac-on-scrambled-lengths",
)

# %% [markdown]
# ## Why does LAC win?
#
# The obvious explanation is that LAC learns whom to trust. We can test that. With `max_iter=0` it
# learns nothing: every worker keeps the same first guess, 0.7 on the diagonal. If learning is the
# reason, the lead should vanish. Removing one part of a method to see what it was worth is called
# an *ablation*.

# %%
unlearnt = lacpaper.aggregate(data.frame, "lac", max_iter=0)
unlearnt_correct = metrics.by_problem(unlearnt.rankings, data.truth).set_index("problem")["correct"]
learning = lead(correct["lac"], unlearnt_correct)

# %%
assert learning["Low"] <= 0 <= learning["High"] and learning["Lead"] < 1
matrices = data.frame.assign(length=data.frame["problem"].map(lengths))
evidence = matrices.groupby(["annotator", "length"])["problem"].nunique()
say(f"""
    It does not. Without learning, LAC scores {unlearnt_correct.sum() / lengths.sum():.1%}, against
    {scores["lac"]["accuracy"]:.1%} with it. Learning is worth {learning["Lead"]:.1f} points, with
    an interval from {learning["Low"]:.1f} to {learning["High"]:.1f}: no gain at all.

    With hindsight, there was little to learn from. An ability matrix is $R \\times R$, so a worker
    needs a separate one for each length of sentence. Here {(evidence == 1).mean():.0%} of those
    matrices are fitted to a single ranking, and none to more than {evidence.max()}. In the paper's
    base setting each has about 150.
""")

# %% [markdown]
# So the lead comes from the way that LAC *scores* a vote. Take a chunk that a worker put $g$ places
# from where a candidate order has it. Under the first guess, the two matrices and the distance term
# of Eq. 7 together multiply the candidate's score by
#
# $$
# 0.7^2 \text{ if } g = 0, \qquad
# \Big( \frac{0.3}{R - 1} \Big)^2 \frac{1}{g + 1} \text{ otherwise.}
# $$
#
# Borda's rule can be put in the same form, for its answer is the order with the least sum of $g^2$.
# The figure compares the two penalties, each scaled so that the furthest miss costs 1.

# %% tags=["hide-input"]
miss = np.arange(10)
factor = np.where(miss == 0, 0.7**2, (0.3 / 9) ** 2 / (miss + 1))
penalties = {"lac": np.log(factor[0] / factor), "borda": miss**2}
assert penalties["lac"][1] > 0.8 * penalties["lac"][-1]
fig, ax = plt.subplots(figsize=(5.4, 3))
for method, penalty in penalties.items():
    ax.plot(miss, penalty / penalty[-1], **style.line(method))
ax.set(xlabel="Places by which a chunk is off, $g$", ylabel="Penalty", xticks=miss)
ax.legend(loc="lower right")
show(
    fig,
    alt="Penalty against distance. LAC's jumps at one place and then hardly grows. Borda's starts "
    "flat and curves steeply upwards.",
    caption="With ten chunks, LAC's first guess penalises a near miss almost as much as a wild "
    "one. For Borda, one wild miss outweighs dozens of near ones. LAC's penalty is the fall in "
    "the logarithm of its score.",
    name="lac-on-scrambled-penalties",
)

# %% [markdown]
# LAC in effect counts exact hits, so a wild vote can do it little harm: it is *robust* to outliers.
# That suits a task in which many workers are exactly right and the rest are wrong in scattered
# ways.
#
# Two lessons carry forward. A method can win for a reason other than the one that it was designed
# for. And a model for real crowds should share what it knows of a worker across lengths, and lean
# on the crowd as a whole when a worker has done little, which is called *partial pooling*.
# [LAC+](lac_plus.ipynb) does both.
#
# ## Summary
#
# - Real annotations are uneven in length, in votes per problem and in work per annotator.
# - On these sentences LAC is the most accurate of the three, then Kemeny, then Borda.
# - A paired bootstrap shows a clear lead over Borda, and a narrow one over Kemeny.
# - LAC's lead here comes from how it scores votes, and not from what it learns about workers.
#
# ## Exercises
#
# ### Exercise 1: one chunk astray (pencil)
#
# A worker orders ten chunks perfectly, except that the last one is put first. What are the position
# accuracy and Kendall's tau? Which is the fairer measure for a sentence?

# %% [markdown] tags=["solution"]
# **Solution.** Every chunk has moved, so the position accuracy is 0. Only the stray chunk's 9 pairs
# of the 45 are reversed, so tau is $(36 - 9) / 45 = 0.6$. A reader would call the sentence nearly
# right, which is closer to what tau says.

# %% tags=["solution"]
ten = pd.DataFrame({"problem": 0, "item": range(10), "rank": range(10)})
astray = metrics.score(ten.assign(rank=(ten["rank"] + 1) % 10), ten)
assert astray["accuracy"] == 0 and np.isclose(astray["tau"], 0.6)

# %% [markdown]
# ### Exercise 2: the luck of the ties (code)
#
# `result.problems["tied"]` marks the problems on which a method liked several orders equally, and
# the `seed` chose among them. How many are there for Borda and for Kemeny? Over ten seeds, how far
# does the accuracy move? Could a lucky seed change our conclusion?

# %% [markdown] tags=["solution"]
# **Solution.**

# %% tags=["solution"]
for method in ("borda", "kemeny"):
    answers = (lacpaper.aggregate(data.frame, method, seed=seed).rankings for seed in range(10))
    spread = [metrics.position_accuracy(answer, data.truth) for answer in answers]
    assert min(spread) < max(spread) < scores["lac"]["accuracy"]
    tied = results[method].problems["tied"].sum()
    print(f"{style.label(method)}: {tied} tied, from {min(spread):.1%} to {max(spread):.1%}")

# %% [markdown] tags=["solution"]
# None of these seeds catches LAC. But the coin alone moves the score by about a point, so a
# difference of that size between two methods should convince nobody.

# %% [markdown]
# ### Exercise 3: sure, and wrong (open-ended)
#
# `results["lac"].params["posterior"]` is LAC's probability for each order that it returned. Compare
# it with how often the order is wholly right. Would you use it to decide which sentences need no
# second look? What might you use instead?

# %% [markdown] tags=["solution"]
# **Solution.**

# %% tags=["solution"]
sure = results["lac"].params["posterior"] > 0.99
wholly_right = (correct["lac"] == lengths).to_numpy()
assert wholly_right[sure].mean() < 0.9
print(f"LAC is over 99% sure of {sure.sum()} sentences, and right on {wholly_right[sure].sum()}.")

# %% [markdown] tags=["solution"]
# The posterior is far too confident to be of use. The matrices were fitted to the very votes that
# they then explain, as in [the model's last exercise](lac_model.ipynb#exercises). Some of the
# "errors" may also be good English that differs from the original, and no amount of agreement can
# reveal those. A plain alternative is the share of workers who gave the returned order. A
# principled one is the confidence of [LAC+](lac_plus.ipynb).
