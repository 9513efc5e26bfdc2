# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# (findings)=
# # Findings
#
# Every number on this page comes from real, open cohorts, and none from ELSA. The page is a notebook
# that reads the stored runs in `book/results`, so it cannot drift from them.
#
# There are 25 outcomes. Fourteen come from two general cohorts, NAFLD and flchain, and are *heavily
# censored*: 1% to 20% of people have the event. The other eleven come from smaller studies, mostly of
# patients. Each score is Harrell's C, averaged over ten folds that all the models share.

# %% tags=["hide-input"]
import pandas as pd
from IPython.display import HTML
from myst_nb import glue

from rtif import plots, tables
from rtif.report import picture


def read(*names):
    return pd.concat(pd.read_csv(f"results/{name}.csv") for name in names)


def by_outcome(folds):
    return folds.pivot_table(values="c_index", index="outcome", columns="model")


folds = read("real_comparison", "real_controls")
scores, tuned = by_outcome(folds), by_outcome(read("real_cohorts"))
heavy = scores.loc[tuned.index]
means = pd.DataFrame(
    {"14 heavily censored": heavy.mean(), "11 others": scores.drop(heavy.index).mean()}
)
means["all 25"] = scores.mean()
means = means.sort_values("14 heavily censored", ascending=False).rename_axis(None)
means.round(3)

# %% tags=["remove-cell"]
ours, guide = scores["Conditional forest"], scores["Guide alone"]
over_cox = tables.paired_differences(folds, "Conditional forest", "Cox")
over_guide = tables.paired_differences(folds, "Conditional forest", "Guide alone")
numbers = {
    "rtif_beats_ipc": (tuned["RTIF"] > tuned["IPC forest"]).sum(),
    "cox_beats_rtif": (heavy["Cox"] > tuned["RTIF"]).sum(),
    "age_beats_rtif": (heavy["Age alone"] > tuned["RTIF"]).sum(),
    "ours_beats_cox": (ours > scores["Cox"]).sum(),
    "ours_clearly_beats_cox": (over_cox["lower"] > 0).sum(),
    "ours_clearly_beats_guide": (over_guide["lower"] > 0).sum(),
}
for name, count in numbers.items():
    glue(name, int(count), display=False)
for name, model in {"ours": "Conditional forest", "cox": "Cox", "rtif": "RTIF"}.items():
    glue(f"c_{name}", float(round(scores[model].mean(), 3)), display=False)
glue("c_guide", float(round(guide.mean(), 3)), display=False)

assert (len(scores), len(heavy)) == (25, 14)
assert min(numbers["rtif_beats_ipc"], numbers["cox_beats_rtif"]) > 10
assert numbers["age_beats_rtif"] > 7
assert 0 < (ours - scores["Cox"]).mean() < 0.015
assert abs((ours - guide).mean()) < 0.003
assert (heavy[["IPC with a horizon", "Forest on the flag"]].mean() > heavy["RTIF"].mean()).all()
assert (
    heavy[["RTIF, distant bound", "RTIF, large leaves"]].mean().max() < heavy["Cox"].mean() - 0.03
)
assert -0.015 < (heavy["RTIF, both changes"] - heavy["Cox"]).mean() < 0

# %% tags=["remove-cell", "nbval-ignore-output"]
shown = ["IPC forest", "RTIF", "Age alone", "Survival forest", "XGBoost", "Conditional forest"]


def draw(ax):
    for row, model in enumerate(shown):
        gain, colour = heavy[model] - heavy["Cox"], plots.COLOURS.get(model, plots.GREY)
        ax.plot(gain, [row] * len(gain), "o", color=colour, alpha=0.6, ms=6, mew=0)
        ax.plot(gain.mean(), row, "|", color=plots.INK, ms=20, mew=2)
    ax.axvline(0, color=plots.COLOURS["Cox"], zorder=0)
    ax.set_yticks(range(len(shown)), shown)
    ax.set(xlabel="C minus the Cox model's C (further right is better)", ylim=(-0.6, 5.6))


alt = (
    "Each model's C minus that of a Cox model, on 14 outcomes. The IPC forest, RTIF and age alone "
    "lie well below zero. The survival forest, XGBoost and the conditional forest lie close to it."
)
# For the landing page. Only HTML, and no image, can be glued into another page.
image = f'<img alt="{alt}" width="748" src="data:image/png;base64,{picture(draw)}">'
glue("overview", HTML(image), display=False)

# %% [markdown]
# All of these are untuned. Seven are among the models of `rtif compare --slow`, at their defaults. The other six rows
# are controls, each there to test one explanation, and their forests have 200 trees in place of 500.

# %% [markdown]
# ## The paper's claim holds
#
# Tuned as in the paper, RTIF beats the IPC forest on {glue:text}`rtif_beats_ipc` of the 14 heavily censored
# outcomes. But that benchmark is weak. Give the IPC forest a horizon, so that it keeps the people who stayed
# well, and it beats RTIF on average. So does a forest that ignores time and predicts the event flag. See
# {ref}`real-cohorts`.

# %% [markdown]
# ## RTIF loses to simple models under heavy censoring
#
# On the same outcomes the tuned RTIF is behind a Cox model on {glue:text}`cox_beats_rtif`, and behind age alone on
# {glue:text}`age_beats_rtif`. There are two causes. Its made-up times count someone who leaves as half a case, so
# it partly learns who leaves. And its small leaves follow the noise in those times. A distant upper bound treats the first,
# and large leaves the second. Either alone does little; together they close most of the distance to Cox. See
# {ref}`misleads`.

# %% [markdown]
# ## A better draw removes the loss, and adds little more
#
# The conditional forest draws each censored time from that person's own survival curve. Over all 25 outcomes its
# mean C is {glue:text}`c_ours`, against {glue:text}`c_cox` for Cox and {glue:text}`c_rtif` for RTIF. It is ahead of Cox on
# {glue:text}`ours_beats_cox`, and clearly ahead on {glue:text}`ours_clearly_beats_cox`.
#
# Nearly all of that gain comes from its *guide*, a Cox model whose effects may bend. The guide alone, with no trees,
# scores {glue:text}`c_guide`. On cohorts like these, a good regression is hard to beat. See {ref}`conditional`.

# %% [markdown]
# ## How far to trust this
#
# - Outcomes from one cohort share their people, so they are not independent tests.
# - NAFLD has no entry dates, so RTIF had no personal upper bounds there. It loses to Cox in flchain too, where it had them.
# - We designed the conditional forest on 20 of these outcomes, which favours it. {ref}`conditional` shows the other five apart.
# - The survival forest was cut down for speed, to 100 trees of at most 4,000 people.
# - These runs follow the paper, and censor competing events such as death. So C says how well a model orders the
#   event's own hazard, and not who will really have it. The package's risks do allow for death: see {ref}`competing-risks`.
# - C judges only order. {ref}`risk` checks whether the risks are the right size.
# - Nothing here confirms or contradicts the paper's Table 1, which only ELSA can do.
