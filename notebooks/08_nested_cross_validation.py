# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# (nested-cv)=
# # Nested cross-validation
#
# You try twelve settings of a forest, cross-validate each, and report the best score. Is that how
# well the forest will do on new people? Not quite. The winner is partly the best setting and
# partly the luckiest, and its luck will not come again. With few events there is a lot of luck to
# go round.
#
# {cite:t}`pomsuwan` avoid this by *nested* cross-validation. In this chapter you will work their
# score by hand, write their protocol as two loops, measure the optimism that it removes, and see
# how far to trust the standard error that comes with it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import rtif
from rtif import datasets, plots

plots.use_style()

# %% [markdown]
# ## The score
#
# We cannot measure a prediction's error in months, because most true times are unknown. But we
# can often tell which of two people was diagnosed *first*. Ada was diagnosed at month 12, when Ben
# was still well, so she came first whatever happened to him later. Ben left at month 24 and Cal
# was diagnosed at 48: either could have been first, and that pair is no use.

# %% mystnb={"figure": {"caption": "A pair is usable when the shorter line ends in a diagnosis.", "name": "fig-cv-people"}, "image": {"alt": "A timeline of the eight people, in order of follow-up time. Ada, Cal, Fay and Hal end in a diagnosis."}} tags=["hide-input"]
people, outcome = datasets.eight_people()
plots.timeline(outcome)
plt.show()

# %% [markdown]
# So a pair $(i, j)$ is *usable* when $i$ was diagnosed while $j$ was known to be well. Ada makes
# seven such pairs, Cal five and Fay two. Hal makes none, as nobody outlasts him. With $\hat T$ for
# a predicted time, Harrell's concordance index is
#
# $$
# C = \frac{\text{usable pairs } (i, j) \text{ with } \hat T_i < \hat T_j}{\text{usable pairs}}
# $$
#
# This is the paper's equations 3 and 4. A perfect order scores 1, and a coin 0.5. Try a crude
# prediction: 60 months for everyone over 65, and 120 for the rest.

# %%
time, event = outcome["time"], outcome["event"]
guess = pd.Series(np.where(people["age"] > 65, 60, 120), people.index)

pairs = [
    (i, j) for i in time.index for j in time.index if event[i] and time[i] < time[j]
]
right = sum(guess[i] < guess[j] for i, j in pairs)
wrong = sum(guess[i] > guess[j] for i, j in pairs)
tied = len(pairs) - right - wrong

assert (right, wrong, tied) == rtif.count_pairs(time, event, predicted_time=guess)
print(f"{len(pairs)} usable pairs: {right} right, {wrong} wrong, {tied} tied")

# %% [markdown]
# What is a tie worth? Equation {eq}`eq-concordance` gives it nothing, so a model that predicts the
# same for everyone would score 0, far worse than a coin. R, lifelines and scikit-survival give it
# half a point, and so does this book. A forest's predictions hardly ever tie, so the choice does
# not affect our results.

# %%
from lifelines.utils import concordance_index as lifelines_c

half = rtif.concordance_index(time, event, predicted_time=guess)
none = rtif.concordance_index(time, event, predicted_time=guess, ties="paper")
assert half == (right + tied / 2) / len(pairs) == lifelines_c(time, guess, event)
print(f"Half credit: {half:.2f}. No credit: {none:.2f}.")

# %% [markdown]
# You must say whether you are passing a `predicted_time` or a `risk`. The two run in opposite
# directions, and mixing them up turns 0.75 into 0.25. If a diagnosis and a censoring share a
# month, the diagnosis counts as first.

# %% [markdown]
# ## Two loops
#
# The paper tunes two settings. The *node size* (`min_samples_leaf`) is the fewest people that a
# leaf may hold. *mtry* (`max_features`) is how many features each node tries.

# %%
rtif.PAPER_GRID

# %% [markdown]
# The cure for optimism is to treat tuning as part of fitting. Whatever picks the settings must
# not see the people on whom they are scored.
#
# ```{prf:algorithm} Nested cross-validation
# :label: alg-nested-cv
#
# Split the people into 10 *outer* folds. For each outer fold:
#
# 1. Set it aside, and split everyone else into 5 *inner* folds.
# 2. For each of the 12 settings, train on four inner folds and score on the fifth, in turn.
# 3. Take the setting with the best mean inner C, and refit it on all five inner folds.
# 4. Score that one forest on the outer fold.
#
# Report the mean of the 10 scores, and its standard error.
# ```

# %% mystnb={"figure": {"caption": "One of the ten rounds. The outer fold is used once, after the setting has been chosen.", "name": "fig-cv-folds"}, "image": {"alt": "A bar of ten blocks, with the last set aside. Below it the other nine tenths are split five ways, five times, each with a different part held out. A last bar shows the refit and the one test."}} tags=["hide-input"]
_, ax = plt.subplots(figsize=(6.8, 3))
train, choose, judge = "#D5D5D5", plots.GREY, plots.INK
ax.barh(0, 1, left=range(10), color=[train] * 9 + [judge], edgecolor="white")
for k in range(5):
    colours = [choose if part == k else train for part in range(5)]
    ax.barh(1.5 + k, 1.8, left=np.arange(5) * 1.8, color=colours, edgecolor="white")
    ax.text(0.9 + 1.8 * k, 1.5 + k, "score 12", ha="center", va="center", color="white")
ax.barh(7, [9, 1], left=[0, 9], color=[train, judge], edgecolor="white")
ax.text(4.5, 7, "refit the best setting", ha="center", va="center")
for row, word in [(0, "aside"), (7, "test")]:
    ax.text(9.5, row, word, ha="center", va="center", color="white")
ax.set_yticks([0, 3.5, 7], ["Outer folds", "Inner folds", "Result"])
ax.set(xticks=[], ylim=(7.6, -0.6), frame_on=False)
ax.tick_params(length=0)
plt.show()

# %% [markdown]
# That is $10 \times (5 \times 12 + 1) = 610$ forests for one disease and one method.
#
# The paper does not say how its folds were drawn. Ours are shuffled, from a seed, and
# *stratified*: each gets its share of the events, since a fold with none has no score. Every model
# gets the same folds. Anything learned from data, such as $G(t)$ or the default upper bound, is
# learned inside `fit`, and so never sees a test fold.
#
# Here are the two loops on real data, with a smaller grid and fewer folds. The outcome is death
# from circulatory disease in the flchain cohort (see {ref}`data`).

# %%
X, y = datasets.load_flchain("circulatory")
leaf_sizes = [5, 50, 500]


def fit_and_score(leaf, X, y, is_test):
    forest = rtif.RandomTargetImputationForest(
        30, min_samples_leaf=leaf, random_state=0
    )
    return forest.fit(X[~is_test], y[~is_test]).score(X[is_test], y[is_test])


outer, by_hand = rtif.assign_folds(y["event"], 5), []
for k in range(5):
    X_rest, y_rest = X[outer != k], y[outer != k]
    inner = rtif.assign_folds(y_rest["event"], 3)
    mean_c = {
        leaf: np.mean(
            [fit_and_score(leaf, X_rest, y_rest, inner == j) for j in range(3)]
        )
        for leaf in leaf_sizes
    }
    by_hand.append(fit_and_score(max(mean_c, key=mean_c.get), X, y, outer == k))

# %% [markdown]
# {func}`rtif.nested_cv` gives the same scores. Left to its defaults it runs the paper's protocol,
# and shows a progress bar.

# %%
result = rtif.nested_cv(
    rtif.RandomTargetImputationForest(30, random_state=0),
    X,
    y,
    {"min_samples_leaf": leaf_sizes},
    outer_folds=5,
    inner_folds=3,
    progress=False,
)
assert np.array_equal(result.scores, by_hand)
assert result.to_frame()["min_samples_leaf"].min() > 10
print(f"Mean C {result.mean:.3f}, SEM {result.sem:.3f}")
result.to_frame().round(3)

# %% [markdown]
# Every fold chose leaves far larger than any in the paper's grid, a hint that we will follow up in
# {ref}`real-cohorts`. The folds need not agree, because nested cross-validation does not judge one
# fitted forest. It judges the whole recipe, tuning included. To get a forest to use, run the
# tuning once more on everyone.

# %% [markdown]
# ## How much optimism?
#
# Take data in which there is nothing to learn, so that the true C of any model is 0.5. There are
# 400 people, about 40 events, and 13 features of noise. For each such data set, compare the best
# of the twelve cross-validated scores with the nested score. Both are in the result: the first is
# the winning inner score.


# %%
def noise(n, rng):
    onset, leaves = rng.exponential(600, n), rng.uniform(0, 130, n)
    y = pd.DataFrame({"time": np.minimum(onset, leaves), "event": onset < leaves})
    return rng.normal(size=(n, 13)), y


rng = np.random.default_rng(0)
small_forest = rtif.RandomTargetImputationForest(5)
runs = [
    rtif.nested_cv(
        small_forest, *noise(400, rng), outer_folds=3, inner_folds=3, progress=False
    )
    for _ in range(30)
]
estimates = pd.DataFrame(
    {
        "best of twelve": [run.inner_scores.max().mean() for run in runs],
        "nested": [run.mean for run in runs],
    }
)
assert estimates["best of twelve"].mean() > 0.55
assert abs(estimates["nested"].mean() - 0.5) < 0.025
estimates.agg(["mean", "std"]).round(3)

# %% mystnb={"figure": {"caption": "Thirty simulated data sets with no signal. Reporting the best of twelve settings finds some anyway.", "name": "fig-cv-optimism"}, "image": {"alt": "Two rows of dots. The nested estimates scatter around the true C of 0.5. The best-of-twelve estimates lie almost all above it."}} tags=["hide-input"]
_, ax = plt.subplots(figsize=(6.8, 2.2))
for row, name in enumerate(estimates):
    ax.plot(
        estimates[name],
        row + np.linspace(-0.2, 0.2, 30),
        "o",
        ms=4,
        c=plots.COLOURS["RTIF"],
    )
ax.axvline(0.5, color=plots.INK, linestyle="--", label="true C")
ax.set_yticks([0, 1], estimates.columns)
ax.set(xlabel="Estimated C", ylim=(1.5, -0.5))
plots.legend_above(ax)
plt.show()

# %% [markdown]
# Picking the winner finds skill where there is none, and the nested estimate does not. These
# forests have only five trees, which makes the settings differ more by luck than they would with
# 500. The optimism shrinks with more trees and more events, and grows with the number of settings
# that you try.

# %% [markdown]
# ## Where it fails
#
# Nesting removes the bias. It does not remove the noise: the nested dots above are widely spread.
# What counts is the number of events in a fold, not the number of people. Here is a predictor that
# needs no fitting at all, age, scored on ten folds of the same 7,874 people for a common cause of
# death and a rare one.

# %%
spread = {}
for cause in ("circulatory", "nervous"):
    _, deaths = datasets.load_flchain(cause)
    folds = deaths.assign(age=X["age"]).groupby(rtif.assign_folds(deaths["event"], 10))
    c = pd.Series(
        [rtif.concordance_index(f["time"], f["event"], risk=f["age"]) for _, f in folds]
    )
    spread[cause] = {"events a fold": deaths["event"].sum() / 10, "lowest C": c.min()}
    spread[cause] |= {"highest C": c.max(), "SEM": c.sem()}
assert spread["nervous"]["SEM"] > 1.5 * spread["circulatory"]["SEM"]
pd.DataFrame(spread).T.round(3)

# %% [markdown]
# The *standard error of the mean* (SEM) is the standard deviation of the $k$ fold scores divided
# by $\sqrt k$. That formula is for independent scores. Once a model is fitted, they are not: any
# two of ten training sets share eight ninths of their people. Treat the SEM as a rough guide, and
# more likely too small than too large. To compare two models, take their difference fold by fold,
# as {ref}`real-cohorts` does.
#
# Nesting also protects only what happens inside it. If you pick features, or fill gaps, on the
# whole table first, the test folds have already leaked. Put such steps in a scikit-learn
# `Pipeline`, and pass that to `nested_cv`.

# %% [markdown]
# ## Recap
#
# - C is the share of usable pairs that are put in the right order. Ties get half a point.
# - The best of several cross-validated scores is optimistic. Choose on inner folds, and score on
#   outer ones.
# - The result describes a recipe, not one fitted model.
# - With few events, fold scores swing widely, and the SEM is only a rough guide.

# %% [markdown]
# ## Exercises
#
# ```{exercise} C by hand
# :label: cv-hand
# Use HbA1c as a risk for the eight people: the higher it is, the sooner the diagnosis. Count the
# pairs by hand. Then do the same for age.
# ```

# %% [markdown]
# ```{solution-start} cv-hand
# :class: dropdown
# ```

# %% [markdown]
# Ada, Cal and Fay each have a higher HbA1c than everyone who outlasts them, so all 14 pairs are
# right. By age, Ada loses to Ben and Cal loses to Dee, which leaves 12.

# %%
for feature in ("hba1c", "age"):
    counts = rtif.count_pairs(time, event, risk=people[feature])
    print(
        f"{feature}: {counts.concordant} of {counts.usable}, C = {counts.c_index():.2f}"
    )

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Count the forests
# :label: cv-count
# flchain has seven features. How many forests does the paper's protocol fit on it, if no setting
# is fitted twice?
# ```

# %% [markdown]
# ```{solution-start} cv-count
# :class: dropdown
# ```

# %% [markdown]
# An mtry of 10 or 13 is cut to 7, so two values are left, and six settings. That makes
# $10 \times (5 \times 6 + 1) = 310$ forests.

# %%
tiny = rtif.nested_cv(rtif.IPCWeightedForest(1), X, y, outer_folds=2, progress=False)
print(tiny.inner_scores.index.to_list())

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A leak that nesting cannot stop
# :label: cv-leak
# Simulate 400 people with 1,000 features of noise. Keep the five whose C is furthest from 0.5 on
# all the data, and cross-validate a forest on those. What do you get, and what should you have
# done?
# ```

# %% [markdown]
# ```{solution-start} cv-leak
# :class: dropdown
# ```

# %%
_, y_noise = noise(400, rng)
X_noise = rng.normal(size=(400, 1000))
alone = [
    rtif.concordance_index(y_noise["time"], y_noise["event"], risk=x) for x in X_noise.T
]
chosen = np.argsort(np.abs(np.array(alone) - 0.5))[-5:]

forest = rtif.RandomTargetImputationForest(200, min_samples_leaf=10)
leaky = rtif.nested_cv(forest, X_noise[:, chosen], y_noise, {}, progress=False)
print(f"C on pure noise: {leaky.mean:.2f}")
assert leaky.mean > 0.6

# %% [markdown]
# The five were chosen because they happen to fit these very people, test folds included. Choosing
# features is part of fitting, so it belongs inside each training fold.

# %% [markdown]
# ```{solution-end}
# ```
