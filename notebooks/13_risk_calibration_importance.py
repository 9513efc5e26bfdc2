# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# (risk)=
# # Risk, calibration and importance
#
# A patient does not ask whether she ranks above her neighbour. She asks, "What are my chances in
# the next ten years?" A model can have a fine C and be wrong about that by a factor of three,
# because C looks only at order.
#
# In this chapter you will turn a model into risks, score them under censoring, and check that
# they come true. Then you will ask what the model relies on, and learn three ways in which the
# answer can fool you.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from lifelines import KaplanMeierFitter

import rtif
from rtif import datasets, plots
from rtif.baselines import CoxModel, SingleVariableModel
from rtif.teaching import check

plots.use_style()

# %% [markdown]
# ## From a model to a risk
#
# We return to diabetes in the NAFLD cohort, and turn its days into years. Checking risks takes many
# events, so this time we hold out a third of the people. The models are age alone, Cox, and the
# forest of {ref}`conditional`. RTIF and the IPC forest cannot take part, as they give no curves.

# %%
X, y = datasets.load_nafld("diabetes")
y = y.assign(time=y["time"] / 365.25)
is_test = rtif.assign_folds(y["event"], n_folds=3) == 0
X_train, y_train = X[~is_test], y[~is_test]
X_test, y_test = X[is_test], y[is_test]

forest = rtif.ConditionalImputationForest(random_state=0)
models = {
    "Age alone": SingleVariableModel("age"),
    "Cox": CoxModel(),
    "Conditional forest": forest,
}
for model in models.values():
    model.fit(X_train, y_train)

# %% [markdown]
# `predict_survival` gives $\hat S_i(t)$, with one row for each person and one column for each time
# that you ask for. We ask for one time, so `[:, 0]` takes the only column. The risk is one minus
# that.

# %%
at_ten = {}
for name, model in models.items():
    at_ten[name] = model.predict_survival(X_test, times=[10])[:, 0]

risk = 1 - at_ten["Conditional forest"]
low, middle, high = np.quantile(risk, [0.05, 0.5, 0.95])
print(f"Median ten-year risk: {middle:.0%}")
print(f"Nine people in ten are between {low:.0%} and {high:.0%}")

# %% [markdown]
# Deaths are censored here, so these are the risks in an imagined world where no one dies first (see
# {ref}`misleads`).

# %% [markdown]
# ## The Brier score
#
# Suppose that we knew everyone's state at time $t$: 1 for still well, and 0 for diagnosed. The mean
# squared error of $\hat S_i(t)$ would then score the risks. It is called the *Brier score*. For
# someone censored before $t$ we do not know the state. {ref}`ipc-weights` has the answer: leave
# them out, and weight each of the others by one over the chance that we got to see their state.
#
# $$
# \text{BS}(t) = \frac1n \sum_i \begin{cases}
# \hat S_i(t)^2 \,/\, \hat G(t_i-) & t_i \le t,\ \delta_i = 1 \text{ (diagnosed)} \\
# (1 - \hat S_i(t))^2 \,/\, \hat G(t) & t_i > t \text{ (still well)} \\
# 0 & t_i \le t,\ \delta_i = 0 \text{ (censored)}
# \end{cases}
# $$ (eq-brier)
#
# $\hat G(t_i-)$ is the censoring curve just before $t_i$. So if a diagnosis and a censoring tie, the
# diagnosis comes first, as in all of this book's scores. Only the IPC forest puts it second.
#
# Try it on the eight people at month 100, with made-up predictions. Ada, Cal and Fay keep their IPC
# weights. Gus and Hal are still well, and each weighs $1/\hat G(100) = 35/18$.

# %%
people, outcome = datasets.eight_people()
eight = pd.DataFrame(
    {
        "predicted": [0.2, 0.8, 0.4, 0.7, 0.7, 0.5, 0.9, 0.8],
        "still well": [0, np.nan, 0, np.nan, np.nan, 0, 1, 1],
        "weight": [1, 0, 7 / 6, 0, 0, 35 / 18, 35 / 18, 35 / 18],
    },
    index=people.index,
)
squared_error = (eight["still well"] - eight["predicted"]) ** 2
eight["weighted error"] = (eight["weight"] * squared_error).fillna(0)
by_hand = eight["weighted error"].mean()
print(f"Brier score at month 100: {by_hand:.3f}")

library = rtif.brier_score(
    outcome["time"], outcome["event"], eight["predicted"], times=100
)
assert np.isclose(by_hand, library[0])
eight.round(2)

# %% [markdown]
# Lower is better, but how low is good? A rare disease makes every score small. So always set it
# beside a benchmark: the Kaplan–Meier estimate, which predicts the same for everyone. We take that,
# and $\hat G$, from the training rows, like anything else that is learned.

# %%
time, event = y_test["time"], y_test["event"]
G = rtif.censoring_survival(y_train["time"], y_train["event"], events_first=True)
overall = KaplanMeierFitter().fit(y_train["time"], y_train["event"]).predict(10)
at_ten["Same for everyone"] = np.full(len(y_test), overall)

scores = pd.DataFrame(columns=["Harrell's C", "Brier at 10 years"], dtype=float)
for name, survival in at_ten.items():
    # A higher chance of staying well means a later diagnosis.
    c = rtif.concordance_index(time, event, predicted_time=survival)
    brier = rtif.brier_score(time, event, survival, times=10, censoring=G)[0]
    scores.loc[name] = c, brier

brier = scores["Brier at 10 years"]
assert 0.88 < brier["Conditional forest"] / brier["Same for everyone"] < 0.93
scores.round(3)

# %% [markdown]
# A C of about 0.75 comes with a Brier score only about a tenth better than the benchmark's. Both
# are true. The model sorts people well, and still cannot say which of the high-risk ones will be
# the cases.
#
# Averaging $\text{BS}(t)$ over all times up to a horizon gives the *integrated* Brier score. The
# stored run of {ref}`conditional` has it for 25 outcomes, each up to a time at which at least a fifth
# of the people are still followed. Common diseases have larger scores, so we divide each by Cox's
# before we average.

# %%
folds = pd.read_csv("../book/results/real_comparison.csv")
integrated = folds.pivot_table(values="brier", index="outcome", columns="model")
relative = integrated.div(integrated["Cox"], axis="index").drop(columns="Cox")
against_cox = pd.DataFrame(
    {"mean ratio to Cox": relative.mean(), "better, of 25": (relative < 1).sum()}
)

assert 0.98 < relative["Conditional forest"].mean() < 0.995
assert relative.mean().idxmin() == "Conditional forest"
against_cox.sort_values("mean ratio to Cox").rename_axis(None).round(3)

# %% [markdown]
# The conditional forest's risks are the best on average, but they improve on Cox's by only about 1%.

# %% [markdown]
# ## Uno's C
#
# The same weights mend a flaw in Harrell's C. Censoring hides late pairs more often than early
# ones, so C depends on how people were lost. A pair is seen only if *both* people are still
# observed at the first one's diagnosis, and the chance of that is $\hat G(t_i-)^2$. *Uno's C*
# weights each pair by one over that chance. It stops at a horizon, before the weights grow huge.
#
# Order the eight people by age. Ada's seven pairs weigh 1 each, and six are right. Cal's five weigh
# $(7/6)^2$, and four are right. Fay's two weigh $(35/18)^2$, and both are right.

# %%
weights = np.array([1, 7 / 6, 35 / 18]) ** 2
by_hand = np.sum(weights * [6, 4, 2]) / np.sum(weights * [7, 5, 2])
print(f"The eight, by age: Harrell's C {12 / 14:.2f}, Uno's C {by_hand:.2f}")

uno = rtif.uno_concordance(time, event, risk=risk, horizon=10, censoring=G)
print(f"NAFLD, conditional forest: Uno's C to ten years {uno:.2f}")

library = rtif.uno_concordance(outcome["time"], outcome["event"], risk=people["age"])
assert np.isclose(by_hand, library)
assert abs(uno - scores.loc["Conditional forest", "Harrell's C"]) < 0.01

# %% [markdown]
# For the forest it is much the same as Harrell's C over the whole follow-up. One $\hat G$ serves
# everyone, in Uno's C and in the Brier score. Where the features predict who leaves, both
# corrections are only approximate.

# %% [markdown]
# ## Calibration
#
# A model is *calibrated* if, of the people to whom it gives a risk of 20%, about 20% fall ill. To
# check, put people in fifths by predicted risk, and estimate each fifth's real risk by
# Kaplan–Meier. {func}`rtif.calibration_table` does this. We write it out, to add 95% intervals.


# %%
def calibration(survival):
    people = y_test.assign(risk=1 - survival)
    fifth = pd.qcut(people["risk"], q=5, labels=False) + 1
    table = pd.DataFrame(
        columns=["predicted", "observed", "lower", "upper"], dtype=float
    )
    for number, group in people.groupby(fifth):
        curve = KaplanMeierFitter().fit(group["time"], group["event"])
        lower, upper = sorted(1 - curve.confidence_interval_.asof(10))
        table.loc[number] = group["risk"].mean(), 1 - curve.predict(10), lower, upper
    return 100 * table.rename_axis("fifth (risks in %)")


ours = calibration(at_ten["Conditional forest"])

library = rtif.calibration_table(time, event, at_ten["Conditional forest"], horizon=10)
assert np.allclose(ours["observed"], 100 * library["observed"], atol=0.2)
ours.round(1)

# %% [markdown]
# Now draw it, beside Cox and a spoiled copy of the forest that triples everyone's hazard. Three
# times the hazard cubes the survival chance, as {ref}`cox-risk` showed. It leaves the order alone,
# and so C cannot see it.

# %%
tripled = at_ten["Conditional forest"] ** 3
fifths = {
    "Conditional forest": ours,
    "Cox": calibration(at_ten["Cox"]),
    "Hazard tripled": calibration(tripled),
}
miss = pd.DataFrame()
for name, table in fifths.items():
    miss[name] = table["predicted"] - table["observed"]
    print(f"{name}: out by {miss[name].abs().mean():.1f} points on average")

tripled_c = rtif.concordance_index(time, event, predicted_time=tripled)
assert np.isclose(tripled_c, scores.loc["Conditional forest", "Harrell's C"])
is_inside = ours["predicted"].between(ours["lower"], ours["upper"])
assert list(ours.index[~is_inside]) == [4]
assert (miss.loc[4, ["Conditional forest", "Cox"]] < -2).all()
assert miss["Cox"].abs().mean() < miss["Conditional forest"].abs().mean()

# %% mystnb={"figure": {"caption": "Ten-year risk of diabetes in held-out people, by fifth of predicted risk, with 95% intervals. A calibrated model lies on the dotted line. The last panel has its own scale.", "name": "fig-risk-calibration"}, "image": {"alt": "Three square panels of observed against predicted risk. For the conditional forest and for Cox, four points lie close to the diagonal and the fourth fifth lies above it. For the tripled model every point lies far below it."}} tags=["hide-input"]
_, axes = plt.subplots(1, 3, figsize=(6.8, 2.7))
for ax, (name, table), top in zip(axes, fifths.items(), [30, 30, 60], strict=True):
    colour = plots.COLOURS.get(name, plots.WINE)
    ax.axline((0, 0), slope=1, color=plots.GREY, linestyle=":")
    ax.vlines(table["predicted"], table["lower"], table["upper"], color=colour)
    ax.plot(table["predicted"], table["observed"], "o", ms=4, color=colour)
    ticks = np.linspace(0, top, 4)
    ax.set(title=name, xlabel="Predicted (%)", xticks=ticks, yticks=ticks)
    ax.set(xlim=(0, top), ylim=(0, top), aspect="equal")
axes[0].set_ylabel("Observed (%)")
plt.show()

# %% [markdown]
# The forest's calibration is fair, and not perfect. In four of the fifths its prediction lies
# inside the interval. In the fourth it says 12%, where over 15% fell ill, and that is just
# outside. Cox errs the same way there, and is a little closer overall. The spoiled model, with the
# very same C as the forest, would frighten everyone.
#
# Calibration belongs to a model *and* a population. Take this model to a country with twice the
# diabetes, and its risks will be about half of what they should be, even if it orders people as
# well as here. Check it again wherever it is used.

# %% [markdown]
# ## What does the model rely on?
#
# Shuffle one column among the held-out people. That keeps its values and breaks their link to the
# outcome. The fall in C is the column's *permutation importance*. Repeat the shuffle to see how
# much of it is luck: `sd` is the spread over the repeats. Among the features, `has_nafld` marks
# fatty liver disease, and `hdl` is the "good" cholesterol in the blood.

# %%
importance = rtif.permutation_importance(forest, X_test, y_test, n_repeats=5)

assert set(importance.index[:5]) == {"age", "bmi", "has_nafld", "hdl", "height"}
importance.head(5).round(3)

# %% mystnb={"figure": {"caption": "Held-out importance in the conditional forest for diabetes. The bars show the spread over shuffles, and not over samples of people.", "name": "fig-risk-importance"}, "image": {"alt": "Eighteen features in order of importance. Five stand out: age, body mass index, fatty liver, HDL and height. The rest, weight among them, lie near zero."}} tags=["hide-input"]
plots.importance_plot(importance)
plt.show()

# %% [markdown]
# The first four would surprise no doctor. But height comes fifth, and weight is nowhere. We will
# come back to that.
#
# Importance says how much, and not which way. Partial dependence gives the shape, as in
# {ref}`misleads`. With a `horizon`, it averages the predicted risks by that time.

# %%
sample, dependence = X_test[:1000], {}
for feature in ("age", "bmi"):
    for name in ("Cox", "Conditional forest"):
        line = rtif.partial_dependence(models[name], sample, feature, horizon=10)
        dependence[feature, name] = 100 * line
        print(
            f"{name}, {feature} from {line.index[0]:.0f} to {line.index[-1]:.0f}: "
            f"risk from {line.iloc[0]:.0%} to {line.iloc[-1]:.0%}"
        )

# %% mystnb={"figure": {"caption": "Partial dependence of the ten-year risk of diabetes. The Cox model's shape is fixed by its formula; the conditional forest's may bend.", "name": "fig-risk-dependence"}, "image": {"alt": "Two panels. Mean risk rises with age and with body mass index in both models."}} tags=["hide-input"]
_, axes = plt.subplots(1, 2, sharey=True)
for (feature, name), line in dependence.items():
    axes[int(feature == "bmi")].plot(
        line, "--" if name == "Cox" else "-", color=plots.COLOURS[name], label=name
    )
axes[0].set(xlabel="Age (years)", ylabel="Mean ten-year risk (%)", ylim=(0, None))
axes[1].set(xlabel="Body mass index (kg/m²)")
axes[0].legend(loc="upper left")
plt.show()

# %% [markdown]
# ## Where it fails
#
# **Twins hide each other.** Give the model a second copy of a feature. Shuffle either, and it
# still has the other. Here is the simulated marker, alone and with such a twin.

# %%
X_sim, y_sim, _ = datasets.simulate_cohort(seed=0)
X_new, y_new, _ = datasets.simulate_cohort(seed=1)


def marker_importance(X_sim, X_new):
    model = rtif.ConditionalImputationForest(n_estimators=100, random_state=0)
    model.fit(X_sim, y_sim)
    found = rtif.permutation_importance(model, X_new, y_new, n_repeats=3)
    return found.loc["marker", "importance"]


alone = marker_importance(X_sim, X_new)
with_twin = marker_importance(
    X_sim.assign(twin=X_sim["marker"]), X_new.assign(twin=X_new["marker"])
)
print(f"Importance of the marker alone: {alone:.2f}. With a twin: {with_twin:.2f}.")

assert with_twin < 0.6 * alone

# %% [markdown]
# Weight and BMI are near twins, so an importance of zero does not mean that weight is irrelevant.
# It means that this model can do without it.
#
# **Shuffling makes impossible people.** It can give someone a BMI and no height, although a BMI is
# worked out from the height. The model has never met such a person, and its errors on them can
# *inflate* an importance. Partial dependence has the same fault: it asks about a BMI of 45 with an
# unchanged weight.
#
# **Importance is not cause.** These are medical records, and a fifth of the people have no height
# on file. Shuffle the heights only among those who have one, so that the gaps stay where they are.

# %%
has_height, rng = X_test["height"].notna(), np.random.default_rng(0)
falls = []
for _ in range(5):
    shuffled = X_test.copy()
    shuffled.loc[has_height, "height"] = rng.permutation(X_test["height"][has_height])
    falls.append(forest.score(X_test, y_test) - forest.score(shuffled, y_test))
print(f"Importance of height:  {importance.loc['height', 'importance']:.3f}")
print(f"With its gaps unmoved: {np.mean(falls):.3f}")

risks = {}
for label, group in [("recorded", y_test[has_height]), ("blank", y_test[~has_height])]:
    risks[label] = 1 - KaplanMeierFitter().fit(group["time"], group["event"]).predict(
        10
    )
    print(f"Height {label}: {len(group):,} people, ten-year risk {risks[label]:.0%}")

assert np.mean(falls) < importance.loc["height", "importance"] / 3
assert risks["blank"] < 0.7 * risks["recorded"]

# %% [markdown]
# Most of the importance has gone. The model cares little how tall you are. It cares whether anyone
# measured you, perhaps because people who seldom see a doctor are seldom diagnosed. Hiding the tape
# measure would prevent no diabetes. These tools describe a model, and do not say what would happen
# if you changed the feature in a person.

# %% [markdown]
# ## Recap
#
# - C measures order. The Brier score measures the error of the risks, and needs a benchmark beside
#   it.
# - Both can be corrected for censoring with weights from $\hat G$.
# - A high C does not mean that a model is calibrated. Check that on held-out people, and again in
#   each new population.
# - Permutation importance and partial dependence describe the model, and not the disease. Related
#   features distort both.

# %% [markdown]
# ## Exercises
#
# ```{exercise} A hopeful doctor
# :label: risk-hand
# A doctor gives all eight people a 90% chance of being well at month 100. Work out her Brier score
# by hand, as `hopeful_brier`. Does she beat a colleague who says 50% to everyone?
# ```

# %% [markdown]
# ```{solution-start} risk-hand
# :class: dropdown
# ```

# %% [markdown]
# Ada, Cal and Fay each have a squared error of 0.81, and their weights add up to $74/18$. Gus and
# Hal each have 0.01, and their weights add up to $70/18$. Her colleague's squared errors are all
# 0.25, and the weights add up to eight, so he scores 0.25 and wins. Both have a C of 0.5.

# %%
hopeful_brier = (0.81 * 74 / 18 + 0.01 * 70 / 18) / 8
print(f"{hopeful_brier:.3f}")

# %% tags=["self-check"]
expected = rtif.brier_score(outcome["time"], outcome["event"], [0.9] * 8, times=100)[0]
check(hopeful_brier, expected, within=0.005, hint="Divide by all eight people.")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Recalibrate
# :label: risk-recalibrate
# Suppose that you were handed the survival chances in `tripled`, and did not know what was wrong.
# Raising them to a power multiplies every hazard by that number. Find the `power` that makes their
# mean equal to the test people's Kaplan–Meier estimate at ten years.
# ```

# %% [markdown]
# ```{solution-start} risk-recalibrate
# :class: dropdown
# ```

# %%
observed = KaplanMeierFitter().fit(time, event).predict(10)
powers = np.arange(0.1, 1, 0.005)
misses = [abs(np.mean(tripled**p) - observed) for p in powers]
power = powers[np.argmin(misses)]
print(f"Power: {power:.2f}")

assert abs(power - 1 / 3) < 0.04

# %% [markdown]
# It is near a third, which undoes the damage. One number is often enough to move a model to a new
# population. We have now used the test people to fit it, so judge the result on others.

# %% tags=["self-check"]
target = KaplanMeierFitter().fit(y_test["time"], y_test["event"]).predict(10)
check(
    power,
    lambda p: abs(np.mean(tripled**p) - target) < 0.006,
    hint="The hazards are too high, so try powers below 1.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Shuffle a group
# :label: risk-group
# Shuffle `weight`, `height` and `bmi` together in `X_test`, with one permutation of the rows. Put
# the mean fall in the forest's C over five shuffles in `body_importance`. Why is this a fairer
# measure of body size than the three separate importances?
# ```

# %% [markdown]
# ```{solution-start} risk-group
# :class: dropdown
# ```

# %%
body, rng = ["weight", "height", "bmi"], np.random.default_rng(0)
falls = []
for _ in range(5):
    shuffled = X_test.copy()
    shuffled[body] = rng.permutation(X_test[body].to_numpy())
    falls.append(forest.score(X_test, y_test) - forest.score(shuffled, y_test))
body_importance = np.mean(falls)
print(f"Together: {body_importance:.3f}, with a spread of {np.std(falls):.3f}")

assert body_importance > importance["importance"][body].max() + 0.01

# %% [markdown]
# No twin is left to cover for the others, and each body stays a possible one. Together the three
# matter more than any one of them seemed to. The figure still includes whether they were measured.

# %% tags=["self-check"]
check(body_importance, 0.059, within=0.013, hint="Move the three columns as one.")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Who gets the programme?
# :label: risk-decision
# One clinic offers a prevention programme to the tenth of its patients at highest risk. Another
# offers it to everyone whose ten-year risk is over 20%. Which could safely use the tripled model?
# Could either use a model that is perfectly calibrated, but has a C of 0.5?
# ```

# %% [markdown]
# ```{solution-start} risk-decision
# :class: dropdown
# ```

# %% [markdown]
# The first clinic needs only the order, so the tripled model picks the same people as the forest.
# The second needs the risks themselves, and would enrol far too many, as the counts below show.
#
# Giving everyone the overall risk is perfectly calibrated, and no use to either. The first clinic
# could not choose, and the second would enrol no one. A useful risk needs both order and
# calibration.

# %%
over = {}
for name, survival in (at_ten | {"Hazard tripled": tripled}).items():
    over[name] = np.sum(1 - survival > 0.2)
    print(f"{name}: {over[name]:,} people over 20%")

assert over["Hazard tripled"] > 3 * over["Conditional forest"]
assert over["Same for everyone"] == 0

# %% [markdown]
# ```{solution-end}
# ```
