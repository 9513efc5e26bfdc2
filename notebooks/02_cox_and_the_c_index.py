# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# (cox)=
# # Cox and the C-index
#
# A Kaplan–Meier curve describes a group. A doctor has one person in front of her, aged 63, with
# raised blood sugar, and there is no group of people just like that. She needs a regression.
#
# In this chapter you will fit the standard one, Cox's model, by hand. You will check its main
# assumption, and score its predictions with the C-index. Every forest in this book is judged by that
# score, and has to beat this model to be worth its trouble.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import rtif
from rtif import datasets, plots
from rtif.teaching import check

plots.use_style()
people, outcome = datasets.eight_people()
time, event = outcome["time"], outcome["event"]

# %% [markdown]
# ## Proportional hazards
#
# Cox's model gives everyone the same *baseline hazard* $h_0(t)$, of any shape at all, and scales it
# up or down for each person:
#
# $$
# h_i(t) = h_0(t)\, e^{r_i}, \qquad r_i = \beta_1 x_{i1} + \dots + \beta_p x_{ip}
# $$ (eq-cox)
#
# The *risk score* $r_i$ is a weighted sum of person $i$'s $p$ features, as in linear regression.
# One more unit of a feature multiplies the hazard by $e^\beta$, its *hazard ratio*. The ratio is
# the same at every time, which is why the hazards are called *proportional*. By {eq}`eq-hazard`, a
# person's survival curve is then $S_i(t) = \exp(-H_0(t)\, e^{r_i})$.

# %% [markdown]
# ## Fitting it by hand
#
# How can we find $\beta$ without knowing $h_0$? Ask a narrower question. Someone was diagnosed at
# month 96, when Fay, Gus and Hal were at risk. What was the chance that it would be Fay? It is her
# share of their total hazard, $e^{r_\text{Fay}} / (e^{r_\text{Fay}} + e^{r_\text{Gus}} + e^{r_\text{Hal}})$,
# and $h_0$ has cancelled. Multiply these chances over all the events:
#
# $$
# L(\beta) = \prod_{i:\ \delta_i = 1} \frac{e^{r_i}}{\sum_{k:\ t_k \ge t_i} e^{r_k}}
# $$ (eq-partial-likelihood)
#
# This is the *partial likelihood*. The best $\beta$ makes it largest. Censored people appear in the
# denominators for as long as they were watched, just as they did in Kaplan–Meier. Try it with age
# as the one feature.


# %%
def log_likelihood(beta, x):
    ratio = np.exp(beta * x)
    cases = event.index[event == 1]
    return sum(np.log(ratio[i] / ratio[time >= time[i]].sum()) for i in cases)


betas = np.arange(-0.1, 0.35, 0.001)
heights = [log_likelihood(beta, people["age"]) for beta in betas]
best = betas[np.argmax(heights)]
print(f"Best β: {best:.3f}. Hazard ratio for one year of age: {np.exp(best):.2f}")

# %% mystnb={"figure": {"caption": "The partial likelihood of the eight people. The peak is broad, because four events say little.", "name": "fig-cox-likelihood"}, "image": {"alt": "A smooth hill of log partial likelihood against beta, with its peak near 0.15."}} tags=["hide-input"]
_, ax = plt.subplots(figsize=(6.8, 2.6))
ax.plot(betas, heights)
ax.axvline(best, color=plots.COLOURS["Cox"], linestyle="--")
ax.set(xlabel="β, for one year of age", ylabel="log L(β)")
plt.show()

# %% [markdown]
# lifelines climbs to the same peak, and gives a confidence interval from its sharpness. The interval
# includes a ratio of 1, which is no effect at all.

# %%
from lifelines import CoxPHFitter

fit = CoxPHFitter().fit(people[["age"]].join([time, event]), "time", "event")
assert abs(fit.params_["age"] - best) < 0.001


def hazard_ratios(fit):
    table = np.exp(pd.concat([fit.params_, fit.confidence_intervals_], axis=1))
    return table.set_axis(["hazard ratio", "lower", "upper"], axis=1).rename_axis(None)


hazard_ratios(fit).round(2)

# %% [markdown]
# ## A real cohort
#
# Now the NAFLD cohort, with three features. We keep the people whose BMI was measured, and set a
# fifth of them aside to test on. {func}`rtif.assign_folds` deals people at random into equal groups,
# called *folds*, and gives each its share of the events.

# %%
X, y = datasets.load_nafld("diabetes")
cohort = pd.DataFrame(
    {"age, per 10 years": X["age"] / 10, "male": X["male"], "BMI, per 5": X["bmi"] / 5}
)
cohort = cohort.join(y).dropna()
is_test = rtif.assign_folds(cohort["event"], 5) == 0
train, test = cohort[~is_test], cohort[is_test]

nafld = CoxPHFitter().fit(train, "time", "event")
assert 1.4 < nafld.hazard_ratios_["BMI, per 5"] < 1.6
hazard_ratios(nafld).round(2)

# %% [markdown]
# Of two people of the same age and sex, the one whose BMI is five points higher has about one and a
# half times the hazard.

# %% [markdown]
# ## The C-index
#
# How good are the model's predictions? We cannot measure an error in months, because most true times
# are unknown. But we can often tell which of two people was diagnosed *first*. Ada was diagnosed at
# month 12, when Ben was still well, so she came first whatever happened to him later. Ben left at
# month 24 and Cal was diagnosed at 48: either could have been first, and that pair is no use.

# %% mystnb={"figure": {"caption": "A pair is usable when the shorter line ends in a diagnosis.", "name": "fig-cox-people"}, "image": {"alt": "A timeline of the eight people, in order of follow-up time. Ada, Cal, Fay and Hal end in a diagnosis."}} tags=["hide-input"]
plots.timeline(outcome)
plt.show()

# %% [markdown]
# So a pair $(i, k)$ is *usable* when $i$ was diagnosed while $k$ was known to be well. Ada makes
# seven such pairs, Cal five and Fay two. Hal makes none, as nobody outlasts him. With $\hat T$ for
# a predicted time, Harrell's *concordance index* is
#
# $$
# C = \frac{\text{usable pairs } (i, k) \text{ with } \hat T_i < \hat T_k}{\text{usable pairs}}
# $$ (eq-concordance)
#
# A perfect order scores 1, and a coin 0.5. Try a crude prediction: 60 months for everyone over 65,
# and 120 for the rest.

# %%
guess = pd.Series(np.where(people["age"] > 65, 60, 120), people.index)

pairs = [
    (i, k) for i in time.index for k in time.index if event[i] and time[i] < time[k]
]
right = sum(guess[i] < guess[k] for i, k in pairs)
wrong = sum(guess[i] > guess[k] for i, k in pairs)
tied = len(pairs) - right - wrong
print(f"{len(pairs)} usable pairs: {right} right, {wrong} wrong, {tied} tied")

# %% [markdown]
# What is a tie worth? Equation {eq}`eq-concordance` gives it nothing, so a model that predicts the
# same for everyone would score 0, far worse than a coin. R, lifelines and scikit-survival give it
# half a point, and so does this book. If a diagnosis and a censoring share a month, the diagnosis
# counts as first.

# %%
from lifelines.utils import concordance_index as lifelines_c

c = rtif.concordance_index(time, event, predicted_time=guess)
assert c == (right + tied / 2) / len(pairs) == lifelines_c(time, guess, event)
print(f"C = {c:.2f}")

# %% [markdown]
# Only the order of the predictions matters, so a risk score will do as well as a time. But the two
# run in opposite directions, and mixing them up turns 0.75 into 0.25. That is why
# {func}`rtif.concordance_index` makes you say which you are passing. Here is the Cox model on the
# people that it has not seen.

# %%
risks = {
    "age alone": test["age, per 10 years"],
    "Cox": nafld.predict_log_partial_hazard(test),
}
scores = {
    name: rtif.concordance_index(test["time"], test["event"], risk=risk)
    for name, risk in risks.items()
}
assert scores["age alone"] + 0.05 < scores["Cox"] < 0.8
pd.Series(scores).to_frame("C on the test people").round(2)

# %% [markdown]
# C says whether the right people come first. It does not say whether a predicted risk of 20% comes
# true one time in five. {ref}`risk` checks that.

# %% [markdown]
# ## Are the hazards proportional?
#
# At each event, compare the case's feature with the average among the people at risk, weighted by
# their hazards. The difference is a *Schoenfeld residual*. If one hazard ratio suits all times, the
# residuals scatter around zero from first to last. If they drift, the effect is changing. The test
# below looks for such a drift, and a small $p$-value is evidence of one.
#
# We try it on NAFLD, and on a small trial in lung cancer. There `karno` is a doctor's rating, from 0
# to 100, of how well the patient was on the first day.

# %%
from lifelines.statistics import proportional_hazard_test

X_trial, y_trial = datasets.other_cohorts()["veteran death"]
trial = X_trial[["karno"]].join(y_trial)
lung = CoxPHFitter().fit(trial, "time", "event")

p_values = pd.concat(
    {
        "NAFLD": proportional_hazard_test(nafld, train, "rank").summary["p"],
        "lung cancer": proportional_hazard_test(lung, trial, "rank").summary["p"],
    }
)
assert p_values["lung cancer", "karno"] < 0.01
p_values.to_frame("p").round(3)

# %% mystnb={"figure": {"caption": "The lung cancer trial. Each dot is one death's scaled residual, added to the fitted β. The rating matters greatly at first, and later hardly at all.", "name": "fig-cox-drift"}, "image": {"alt": "Scattered dots against days on a log scale. Their running mean starts well below the fitted coefficient and rises to about zero."}} tags=["hide-input"]
residuals = lung.compute_residuals(trial, "scaled_schoenfeld")["karno"]
days, effect = trial["time"][residuals.index], residuals + lung.params_["karno"]
_, ax = plt.subplots()
ax.plot(days, effect, ".", color=plots.GREY)
ax.plot(
    days, effect.rolling(41, center=True, min_periods=15).mean(), label="running mean"
)
ax.axhline(lung.params_["karno"], color=plots.COLOURS["Cox"], ls="--", label="fitted β")
ax.axhline(0, color=plots.GREY, lw=0.8)
ax.set(
    xscale="log", xlabel="Days to death", ylabel="Effect of one point on the log hazard"
)
plots.legend_above(ax)
plt.show()

# %% [markdown]
# In the trial the assumption fails, and for a plain reason: how well someone was on the first day is
# old news by the hundredth. The fitted hazard ratio is then an average over time. With thousands of
# people the test can flag a drift too small to matter, so look at the picture as well as the
# $p$-value.

# %% [markdown]
# ## Where it fails
#
# The second assumption is that each feature acts as a straight line, and on its own. Many do not:
# very low and very high blood pressure are both bad signs. Here are two simulated diseases. In one,
# the log hazard rises with a `marker`. In the other it is lowest when the marker is average.
#
# From here on we call lifelines through {class}`rtif.baselines.CoxModel`. Like every model in this
# book it has `fit(X, y)`, and a `score` that gives C.

# %%
from rtif.baselines import CoxModel

for shape in ("line", "u"):
    X_old, y_old, _ = datasets.simulate_cohort(shape=shape, dropout=0, seed=0)
    X_new, y_new, _ = datasets.simulate_cohort(shape=shape, dropout=0, seed=1)
    model = CoxModel().fit(X_old[["marker"]], y_old)
    scores[shape] = model.score(X_new, y_new)
    print(f"{shape}: C = {scores[shape]:.2f}")
assert scores["u"] < 0.56 < 0.7 < scores["line"]

# %% [markdown]
# Cox finds the line. For the U, the two arms cancel, and it does no better than a coin. You can mend this if you know the shape. With forty features, and every pair of
# them a possible interaction, you will not know. Trees look for the shape themselves.

# %% [markdown]
# ## Recap
#
# - Cox's model multiplies one baseline hazard by $e^r$, where the risk score $r$ is a weighted sum
#   of the features.
# - It is fitted by asking, at each event, who among those at risk was likeliest to have it.
# - C is the share of usable pairs that are put in the right order. Ties get half a point. Measure it
#   on people whom the model has not seen.
# - The model assumes straight lines, and hazard ratios that do not change. Check both.

# %% [markdown]
# ## Exercises
#
# ```{exercise} C by hand
# :label: cox-pairs
# Use age as a risk for the eight people: the older, the sooner the diagnosis. How many of the 14
# usable pairs are right? Put the number in `pairs_right`. Then try HbA1c.
# ```

# %% [markdown]
# ```{solution-start} cox-pairs
# :class: dropdown
# ```

# %% [markdown]
# By age, Ada loses to Ben and Cal loses to Dee, which leaves 12. Ada, Cal and Fay each have a higher
# HbA1c than everyone who outlasts them, so by HbA1c all 14 are right.

# %%
pairs_right = 12
assert rtif.concordance_index(time, event, risk=people["hba1c"]) == 1

# %% tags=["self-check"]
counted = rtif.count_pairs(time, event, risk=people["age"])
check(
    pairs_right, counted.concordant, hint="Compare each case with all who outlast them."
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A likelihood with no peak
# :label: cox-separation
# Evaluate `log_likelihood` for HbA1c at $\beta$ = 1, 5 and 25. What is the best $\beta$? What should
# a library do about it?
# ```

# %% [markdown]
# ```{solution-start} cox-separation
# :class: dropdown
# ```

# %%
for beta in (1, 5, 25):
    print(f"β = {beta:>2}: {log_likelihood(beta, people['hba1c']):.3f}")
assert log_likelihood(25, people["hba1c"]) > log_likelihood(5, people["hba1c"])

# %% [markdown]
# There is none. HbA1c orders the cases perfectly, so every increase in $\beta$ brings $L$ closer to
# 1. A library should refuse, or else subtract a *ridge* penalty, a multiple of $\beta^2$, which keeps
# the answer finite. `CoxModel` has a mild one.

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} From a hazard ratio to a risk
# :label: cox-risk
# One person's ten-year risk is 20%. Another has three times their hazard. Find the second person's
# ten-year risk, as `second_risk`. It is not 60%.
# ```

# %% [markdown]
# ```{solution-start} cox-risk
# :class: dropdown
# ```

# %% [markdown]
# Three times the hazard is three times $H$, and $S = e^{-H}$, so the survival chance is cubed.

# %%
second_risk = 1 - 0.8**3
print(f"{second_risk:.0%}")

# %% tags=["self-check"]
check(second_risk, 1 - np.exp(3 * np.log(0.8)), within=0.005, hint="Go by way of H(t).")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Mend the U
# :label: cox-square
# `X_old` and `y_old` hold the U-shaped disease. Fit a Cox model to a feature of your own making, and
# put its C on `X_new` and `y_new` in `mended_c`. Can you pass 0.75?
# ```

# %% [markdown]
# ```{solution-start} cox-square
# :class: dropdown
# ```


# %%
model = CoxModel().fit(X_old[["marker"]] ** 2, y_old)
mended_c = model.score(X_new[["marker"]] ** 2, y_new)
print(f"C = {mended_c:.2f}")

# %% tags=["self-check"]
check(
    mended_c,
    lambda c: 0.75 < c < 0.85,
    hint="What is large at both ends of the marker?",
)

# %% [markdown]
# ```{solution-end}
# ```
