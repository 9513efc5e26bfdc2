# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# (kaplan-meier)=
# # Censoring and Kaplan–Meier
#
# What share of people get diabetes within ten years? It sounds like a matter of counting. But in
# any real study some people move away, some die, and some joined only six years ago. You know that
# they were well when last seen, and nothing more.
#
# In this chapter you will see why the obvious ways to count are wrong, work the right one by hand,
# and test whether two groups differ. You need only pandas.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from rtif import datasets, plots
from rtif.teaching import check, slider

plots.use_style()

# %% [markdown]
# ## Eight people
#
# These eight invented people will be with us through the book. At a first visit, the *baseline*, we
# note their age and their HbA1c, a measure of blood sugar in per cent. Such measurements are called
# *features*. Then we follow each person, and wait for an *event*: a diagnosis of diabetes.

# %%
people, outcome = datasets.eight_people()
time, event = outcome["time"], outcome["event"]
people.join([time, event])

# %% mystnb={"figure": {"caption": "The eight people. Four were diagnosed and four were censored.", "name": "fig-km-people"}, "image": {"alt": "A timeline with one line a person. Ada, Cal, Fay and Hal end in a diagnosis; Ben, Dee, Eve and Gus are censored."}} tags=["hide-input"]
plots.timeline(outcome)
plt.show()

# %% [markdown]
# Ada was diagnosed at month 12. Ben was well at month 24, and was never seen again. His time is
# *censored*: his diagnosis came later than 24 months, if it came at all. So the outcome of person
# $i$ is always two numbers, the `time` $t_i$ for which they were followed, and the flag `event`,
# $\delta_i$, which is 1 if that time ended in the event. We write $T_i$ for the true time of the
# event. It equals $t_i$ when $\delta_i = 1$, and otherwise we never learn it.
#
# The subject is called *survival analysis* because the first events studied were deaths. To
# "survive" here means only to stay free of the event.

# %% [markdown]
# ## Two wrong answers
#
# What share are diagnosed by month 120? Three of the eight were. But that counts Ben, Dee and Eve
# as well for ten years, and we did not watch them for that long. Leave them out, and it is three of
# five. That errs the other way: an early leaver is kept if they fell ill, and dropped if they did
# not.


# %%
def two_wrong_answers(time, event, by):
    diagnosed = (event == 1) & (time <= by)
    is_known = diagnosed | (time >= by)
    return diagnosed.mean(), diagnosed[is_known].mean()


as_well, left_out = two_wrong_answers(time, event, 120)
print(f"Counting the censored as well: {as_well:.1%}")
print(f"Leaving the censored out:      {left_out:.1%}")

# %% [markdown]
# ## The Kaplan–Meier curve
#
# The way out is to use each person for just as long as they were watched. Take one month at a time.
# In month $j$, the people still being followed, and not yet diagnosed, are *at risk*. Say that
# there are $n_j$ of them, and that $d_j$ are diagnosed. Then a share $1 - d_j/n_j$ gets through that
# month. To be well at time $t$ you must get through every month up to it, so multiply:
#
# $$
# \hat S(t) = \prod_{j \le t} \left(1 - \frac{d_j}{n_j}\right)
# $$ (eq-kaplan-meier)
#
# This is the *Kaplan–Meier* estimate of the *survival curve* $S(t)$, the chance that $T > t$. A hat
# marks an estimate. One less the curve is the *risk* by time $t$.
#
# Months with no diagnosis multiply by 1, so only four matter. At month 12, seven of eight get
# through. By month 48 Ada and Ben have gone, and five of six get through. At month 96 it is two of
# three. So $\hat S(120) = \frac78 \cdot \frac56 \cdot \frac23 = 0.486$.


# %%
def life_table(time, event):
    table = pd.DataFrame(index=np.unique(time[event == 1]))
    table["at risk"] = [np.sum(time >= j) for j in table.index]
    table["events"] = [np.sum((time == j) & (event == 1)) for j in table.index]
    table["hazard"] = table["events"] / table["at risk"]
    table["survival"] = (1 - table["hazard"]).cumprod()
    return table


table = life_table(time, event)
table.round(3)

# %% [markdown]
# The risk by month 120 is 51%, between the two wrong answers. Ben helped the estimate at month 12,
# and then left it quietly. The lifelines library agrees. Throughout the book, an `assert` line
# checks a claim in the text: if the claim were false, the cell would stop with an error.

# %%
from lifelines import KaplanMeierFitter

curve = KaplanMeierFitter().fit(time, event)
assert np.allclose(table["survival"], curve.predict(table.index))
assert as_well < 1 - curve.predict(120) < left_out

# %% [markdown]
# ## The hazard
#
# The column $d_j/n_j$ deserves its name. The *hazard* $h(t)$ is the rate at which people who are
# still at risk have the event. It is to risk what speed is to distance. Add it up over time and you
# have the *cumulative hazard* $H(t)$. When each step is small, $1 - h \approx e^{-h}$, and the
# product in {eq}`eq-kaplan-meier` becomes
#
# $$
# S(t) = e^{-H(t)}.
# $$ (eq-hazard)
#
# The simplest case is a hazard that never changes. At 1% a month, $H(t) = t/100$, and the times
# follow the *exponential* distribution with a mean of 100 months. That is how this book simulates
# a disease: `rng.exponential(100)` is someone whose hazard is 1/100.

# %% [markdown]
# ## Does it work?
#
# In a simulation we know everyone's true time, so we can mark the three answers. Give 5,000 people a
# hazard of 1/200 a month. Let each drop out at a random time, and close the study at month 144.


# %%
def simulate(share_lost, n=5000):
    """`share_lost` is the share who would drop out within ten years."""
    rng = np.random.default_rng(0)
    onset = rng.exponential(200, n)
    leaves = np.minimum(rng.exponential(-120 / np.log(1 - share_lost), n), 144)
    return np.minimum(onset, leaves), onset <= leaves


true_risk = 1 - np.exp(-120 / 200)
observed = simulate(0.6)
estimate = 1 - KaplanMeierFitter().fit(*observed).predict(120)
as_well, left_out = two_wrong_answers(*observed, 120)

print(f"True ten-year risk: {true_risk:.0%}. Kaplan–Meier: {estimate:.0%}.")
print(f"Censored as well: {as_well:.0%}. Censored left out: {left_out:.0%}.")
assert abs(estimate - true_risk) < 0.02
assert as_well + 0.1 < true_risk < left_out - 0.1

# %% [markdown]
# That was with 60% dropping out. Move the slider to try other rates.


# %% tags=["hide-input", "nbval-ignore-output"]
def draw(ax, share_lost):
    observed, months = simulate(share_lost), np.arange(1, 121)
    wrong = 100 * np.array([two_wrong_answers(*observed, t) for t in months])
    risk = 100 * (1 - KaplanMeierFitter().fit(*observed).predict(months))
    ax.plot(months, 100 * (1 - np.exp(-months / 200)), "--", label="truth")
    ax.plot(months, risk, color="#0072B2", lw=2, label="Kaplan–Meier")
    ax.plot(months, wrong[:, 0], "-.", color=plots.GREY, label="censored as well")
    ax.plot(months, wrong[:, 1], ":", color="#D55E00", label="censored left out")
    ax.set(xlabel="Months since baseline", ylabel="Diagnosed (%)", ylim=(0, 100))
    plots.legend_above(ax)
    return (
        f"Four curves of risk. At ten years the truth is {true_risk:.0%}, Kaplan–Meier "
        f"{risk[120]:.0f}%, and the wrong answers {wrong[-1, 0]:.0f}% and {wrong[-1, 1]:.0f}%."
    )


slider(
    draw,
    [0.01, 0.2, 0.4, 0.6, 0.8, 0.95],
    start=3,
    label="Drop out within ten years",
    format="{:.0%}",
    caption="Simulated data. As more people drop out, the two wrong answers drift away. "
    "Kaplan–Meier stays near the truth, and only gets rougher.",
)

# %% [markdown]
# ## A real cohort
#
# A *cohort* is a group of people followed over time. This book's main one is the NAFLD study, of
# adults with and without non-alcoholic fatty liver disease (see {ref}`data`). We take those who had
# no diabetes at baseline. `X` holds the features and `y` the outcome, with times in days. Does the
# risk differ for people with a body mass index (BMI) of 30 or more?

# %%
X, y = datasets.load_nafld("diabetes")
print(f"{len(y):,} people, of whom {1 - y['event'].mean():.0%} are censored.")

groups = {"BMI under 30": y[X["bmi"] < 30], "BMI 30 or more": y[X["bmi"] >= 30]}
curves = {}
for name, group in groups.items():
    curves[name] = KaplanMeierFitter().fit(group["time"] / 365.25, group["event"])
    print(
        f"{name}: {len(group):,} people, ten-year risk {1 - curves[name].predict(10):.0%}"
    )
print(f"BMI not measured: {X['bmi'].isna().sum():,} people")

# %% mystnb={"figure": {"caption": "The NAFLD cohort, with 95% confidence bands. The bands widen as fewer people remain at risk.", "name": "fig-km-nafld"}, "image": {"alt": "Two falling step curves of the share free of diabetes over eighteen years. The curve for a BMI of 30 or more falls much faster."}} tags=["hide-input"]
_, ax = plt.subplots()
for (name, curve), colour in zip(curves.items(), [plots.INK, "#D55E00"], strict=True):
    curve.plot_survival_function(ax=ax, label=name, color=colour, loc=slice(0, 18))
ax.set(xlabel="Years since baseline", ylabel="Share free of diabetes")
plots.legend_above(ax)
plt.show()

# %% [markdown]
# More than nine people in ten are censored here. That is what this book means by *heavy* censoring.
# It is the normal state of a study of any one disease.

# %% [markdown]
# ## The log-rank test
#
# Could a gap between two curves be chance? Suppose that both groups have the same hazard. Then at
# each event time, the events should fall on a group in proportion to its share $p_j$ of the people
# at risk. Add up what one group had, less what it should have had, and divide by the standard
# deviation of that sum:
#
# $$
# z = \frac{O - \sum_j d_j p_j}{\sqrt{\sum_j d_j\, p_j (1 - p_j) \frac{n_j - d_j}{n_j - 1}}}
# $$ (eq-log-rank)
#
# Here $O$ is the number of events observed in the group. If the hazards are equal, $z$ is roughly a
# standard normal number, so a value beyond $\pm 2$ is evidence that they are not.
#
# Take the three of our eight whose HbA1c is over 6. They are 3 of the 8 at risk at month 12, 2 of 6
# at month 48, and 1 of 3 at month 96. So they should have had $\frac38 + \frac26 + \frac13 = 1.04$
# events, and they had 3.

# %%
from lifelines.statistics import logrank_test


def log_rank(time, event, in_group):
    table = life_table(time, event)
    n, d = table["at risk"], table["events"]
    p = np.array([in_group[time >= j].mean() for j in table.index])
    variance = d * p * (1 - p) * (n - d) / np.maximum(n - 1, 1)
    return (event[in_group].sum() - np.sum(d * p)) / np.sqrt(variance.sum())


high = people["hba1c"] > 6
z = log_rank(time, event, high)
library = logrank_test(time[high], time[~high], event[high], event[~high])
assert np.isclose(z**2, library.test_statistic)

known = X["bmi"].notna()
z_nafld = log_rank(y["time"][known], y["event"][known], X["bmi"][known] >= 30)
print(f"Eight people, HbA1c over 6: z = {z:.1f}")
print(f"NAFLD, BMI 30 or more:      z = {z_nafld:.1f}")
assert z_nafld > 10

# %% [markdown]
# Eight people are too few to trust the normal approximation. The gap in the real cohort is far
# beyond chance. The test does not say that weight *causes* it; {ref}`causal` takes up that question.

# %% [markdown]
# ## Where it fails
#
# Kaplan–Meier lets those who stay speak for those who left. That is fair only if leaving says
# nothing about when the event will come, which is called *independent censoring*. Now let half of
# the people be frail. They fall ill five times as fast, and they drop out five times as fast too.

# %%
rng = np.random.default_rng(0)
frail = rng.random(20_000) < 0.5
onset = rng.exponential(np.where(frail, 100, 500))
leaves = rng.exponential(np.where(frail, 60, 300))
seen = pd.DataFrame({"time": np.minimum(onset, leaves), "event": onset <= leaves})

estimate = 1 - KaplanMeierFitter().fit(seen["time"], seen["event"]).predict(120)
print(f"True ten-year risk: {np.mean(onset <= 120):.0%}. Kaplan–Meier: {estimate:.0%}.")
assert estimate < np.mean(onset <= 120) - 0.05

# %% [markdown]
# The people who stay are the robust ones, so the risk comes out too low. More data would not help,
# and nothing in `time` and `event` can warn you. If you have measured what makes people frail, you
# can allow for it, as {ref}`km-strata` does. That is one reason to build a model of the features,
# which is the business of the next chapter.

# %% [markdown]
# ## Recap
#
# - An outcome is a time and a flag. A censored time says only that the event had not yet come.
# - Counting censored people as well understates the risk, and dropping them overstates it.
# - The hazard is the rate of events among people still at risk. Kaplan–Meier multiplies the chances
#   of getting through each moment.
# - The log-rank test compares the events that a group had with those that it should have had.
# - All of this assumes that people who leave are like those who stay.

# %% [markdown]
# ## Exercises
#
# In a coding exercise, put your answer in the variable that it names. The `check` cell then marks it.
#
# ```{exercise} If Dee had been diagnosed
# :label: km-hand
# Suppose that Dee had been diagnosed at month 60, not censored. Work out $\hat S(120)$ by hand, and
# put it in `survival_120`.
# ```

# %% [markdown]
# ```{solution-start} km-hand
# :class: dropdown
# ```

# %% [markdown]
# Five people are at risk at month 60, so there is one more factor:
# $\frac78 \cdot \frac56 \cdot \frac45 \cdot \frac23 = 0.389$. The other factors do not change,
# because Dee leaves the people at risk at month 60 either way.

# %%
survival_120 = 7 / 8 * 5 / 6 * 4 / 5 * 2 / 3

# %% tags=["self-check"]
if_diagnosed = KaplanMeierFitter().fit(time, event.mask(event.index == "Dee", 1))
check(
    survival_120, if_diagnosed.predict(120), within=0.005, hint="Who is at risk at 60?"
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The area under the curve
# :label: km-area
# A mean time to diagnosis cannot be estimated when most people outlast the study. But you can ask
# how many of the first 120 months the average person spends well. That is the area under
# $\hat S(t)$ up to 120, and is called the *restricted mean*. Find it for the eight people, as
# `months_well`.
# ```

# %% [markdown]
# ```{solution-start} km-area
# :class: dropdown
# ```

# %% [markdown]
# The curve is a staircase, so add up its rectangles.

# %%
heights = [1, *table["survival"].loc[:120]]
widths = np.diff([0, 12, 48, 96, 120])
months_well = np.sum(heights * widths)
print(f"{months_well:.1f} months")

# %% tags=["self-check"]
from lifelines.utils import restricted_mean_survival_time

area = restricted_mean_survival_time(KaplanMeierFitter().fit(time, event), 120)
check(months_well, area, within=0.1, hint="The curve stays at 1 until month 12.")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Allow for frailty
# :label: km-strata
# In the last simulation, fit one curve to the people in `seen` who are `frail`, and one to the rest.
# Combine their ten-year risks into `overall_risk`. Why does this work?
# ```

# %% [markdown]
# ```{solution-start} km-strata
# :class: dropdown
# ```

# %%
overall_risk = 0
for _, group in seen.groupby(frail):
    risk = 1 - KaplanMeierFitter().fit(group["time"], group["event"]).predict(120)
    overall_risk += risk * len(group) / len(seen)
print(f"{overall_risk:.0%}")

# %% [markdown]
# Within each group, leaving says nothing about the disease. And the groups are weighted by their
# sizes at baseline, before anyone had left.

# %% tags=["self-check"]
check(
    overall_risk,
    np.mean(onset <= 120),
    within=0.015,
    hint="Weight by the groups' sizes.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A difference that the test misses
# :label: km-crossing
# An operation is risky at first, and protects people later. Could the log-rank test find nothing,
# although the two survival curves are plainly different? Argue from {eq}`eq-log-rank`, or try it.
# ```

# %% [markdown]
# ```{solution-start} km-crossing
# :class: dropdown
# ```

# %% [markdown]
# It could. The test adds up over all times, so early excess events cancel late missing ones. Here
# a quarter of the patients die within weeks of surgery, and the rest do well.

# %%
rng = np.random.default_rng(0)
surgery = np.arange(600) < 300
mean_months = np.where(surgery, np.where(rng.random(600) < 0.25, 1, 300), 100)
death = rng.exponential(mean_months)
z = log_rank(np.minimum(death, 60), death < 60, surgery)
early = [np.mean(death[group] < 6) for group in (surgery, ~surgery)]
print(f"Dead by six months: {early[0]:.0%} against {early[1]:.0%}. z = {z:.1f}")
assert abs(z) < 2
assert early[0] > 3 * early[1]

# %% [markdown]
# Always draw the curves before you read a test.

# %% [markdown]
# ```{solution-end}
# ```
