# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# (trees)=
# # From one tree to a forest
#
# Cox's model missed a U-shaped effect because it could draw only straight lines. A *decision tree*
# assumes no shape. It asks yes-or-no questions of the features, and gives the same prediction to
# everyone who answers alike.
#
# In this chapter you will find a tree's first question by hand, see why one tree is not to be
# trusted, and build a random forest from many. We set censoring aside until the last section,
# because ordinary trees know nothing of it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rtif
from rtif import datasets, plots
from rtif.teaching import check, tree_diagram

plots.use_style()

# %% [markdown]
# ## One split
#
# A tree needs a *target* $y_i$, a known number for each person. For now, pretend that we learned the
# true month of diagnosis of all eight people, the censored four included.

# %%
people, outcome = datasets.eight_people()
later = {"Ben": 140, "Dee": 110, "Eve": 128, "Gus": 190}
months = pd.Series(outcome["time"].to_dict() | later)
people.assign(months=months)

# %% [markdown]
# With no questions asked, the best prediction is the mean. Its error is the *residual sum of
# squares*, RSS. A *split* divides the people in two by one feature, and each side then gets its own
# mean. The best split leaves the least error:
#
# $$
# \text{RSS} = \sum_{i \in \text{left}} (y_i - \bar y_\text{left})^2
# + \sum_{i \in \text{right}} (y_i - \bar y_\text{right})^2
# $$ (eq-split)
#
# There is no clever formula. Try every feature, and every cut midway between two of its values.


# %%
def rss(y):
    return np.sum((y - y.mean()) ** 2)


def every_split(X, y):
    found = {}
    for feature, x in X.items():
        values = np.unique(x)
        for cut in (values[1:] + values[:-1]) / 2:
            found[feature, round(cut, 2)] = rss(y[x <= cut]) + rss(y[x > cut])
    return pd.Series(found, name="RSS").rename_axis(["feature", "cut"]).sort_values()


splits = every_split(people, months)
print(f"RSS with no split: {rss(months):,.0f}")
splits.head(4).round().astype(int).to_frame()

# %% [markdown]
# ## One tree
#
# Now do the same on each side, and again, until the groups are too small to split. This is CART,
# for *classification and regression trees*. Each group is a *node*, the first is the *root*, and
# those that are not split are *leaves*. The fewest people allowed in a leaf is the *node size*,
# which scikit-learn calls `min_samples_leaf`.

# %%
tree = DecisionTreeRegressor(min_samples_leaf=2, random_state=0).fit(people, months)
first = people.columns[tree.tree_.feature[0]], round(tree.tree_.threshold[0], 2)
assert first == splits.index[0]

# %% mystnb={"figure": {"caption": "A tree for the eight people. To predict, start at the root and answer the questions. Each leaf gives the mean of its people.", "name": "fig-tree-drawn"}, "image": {"alt": "A tree diagram whose root asks whether HbA1c is at most 6.4. No leads to a leaf of Ada and Cal, with 30 months. Yes leads to further questions and later times."}} tags=["hide-input"]
tree_diagram(tree, people, "{:.0f} months")
plt.show()

# %% [markdown]
# A tree for a yes-or-no target works in the same way. Its usual measure of error is the *Gini index*,
# $2q(1 - q)$ for a node in which a share $q$ say yes. That is just twice the RSS per person of a
# target coded 0 and 1, so it picks the same splits, and a leaf's mean is a probability.

# %% [markdown]
# ## Too many questions
#
# Eight people cannot show what goes wrong, so simulate 400. The target is U-shaped in a `marker`,
# falls with `age`, and has noise with a variance of 1. Four more features mean nothing. No model can
# have a mean squared error below 1 on new people.


# %%
def simulate(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 6)), columns=["marker", "age", *"abcd"])
    return X, np.minimum(X["marker"] ** 2, 4) - 0.7 * X["age"] + rng.normal(size=n)


(X, y), (X_new, y_new) = simulate(400, seed=0), simulate(5000, seed=1)


def error(predicted, y=y_new):
    return np.mean((predicted - y) ** 2)


full = DecisionTreeRegressor(random_state=0).fit(X, y)
print(f"A tree with {full.get_n_leaves()} leaves")
print(f"Error on its own people: {error(full.predict(X), y):.2f}")
print(f"Error on new people:     {error(full.predict(X_new)):.2f}")

# %% [markdown]
# Left to grow, the tree gives everyone a leaf, and learns their noise by heart. That is
# *overfitting*. CART's cure is *pruning*: grow the whole tree, then cut back every branch that does
# not pay its way. Charge a price $\alpha$ for each leaf, and keep the tree with the least
#
# $$
# \text{RSS}/n + \alpha \times \text{leaves}.
# $$ (eq-pruning)
#
# To choose the price we need people whom the tree has not seen. *Cross-validation* finds them in the
# data that we have. Deal the people into five folds. Fit on four and measure the error on the fifth,
# for each fold in turn, and take the mean.

# %%
from sklearn.model_selection import cross_val_predict

by_price = {}
for alpha in np.geomspace(0.001, 0.5, 20):
    pruned = DecisionTreeRegressor(ccp_alpha=alpha, random_state=0).fit(X, y)
    by_price[alpha] = {
        "leaves": pruned.get_n_leaves(),
        "own people": error(pruned.predict(X), y),
        "cross-validated": error(cross_val_predict(pruned, X, y, cv=5), y),
        "new people": error(pruned.predict(X_new)),
    }
by_price = pd.DataFrame(by_price).T
chosen = by_price.loc[by_price["cross-validated"].idxmin()]
print(
    f"Chosen: {chosen['leaves']:.0f} leaves, error {chosen['new people']:.2f} on new people"
)
assert chosen["new people"] < 0.85 * error(full.predict(X_new))

# %% mystnb={"figure": {"caption": "Simulated data. More leaves always fit the tree's own people better. Cross-validation sees where that stops helping.", "name": "fig-tree-pruning"}, "image": {"alt": "Error against the number of leaves. The error on the tree's own people falls to zero. The cross-validated error and the error on new people fall and then rise again."}} tags=["hide-input"]
ax = by_price.plot(x="leaves", logx=True, style=[":", "o-", "--"], ms=4)
ax.set(xlabel="Leaves", ylabel="Mean squared error")
plots.legend_above(ax)
plt.show()

# %% [markdown]
# ## Many trees
#
# Even a pruned tree is jumpy. Change a few people and an early split changes, and with it everything
# below. *Bagging* turns that to advantage. Draw $n$ people from your $n$, with replacement, so that
# some come twice and some not at all. That is a *bootstrap sample*. Grow an unpruned tree on each of
# $B$ such samples, and average them. Each tree's noise is partly its own, and cancels.
#
# The trees would cancel more if they were less alike. So a *random forest* lets each node try only a
# few features, drawn at random. Their number is called *mtry*, or `max_features`.
#
# ```{prf:algorithm} Random forest
# :label: alg-forest
#
# For each tree $b = 1, \dots, B$:
#
# 1. Draw a bootstrap sample of the people.
# 2. Grow a tree on it, down to the node size. At each node, take the best split by {eq}`eq-split`
#    among mtry features drawn at random.
#
# To predict, average the $B$ trees.
# ```
#
# A bootstrap sample misses about 37% of the people. They are *out of bag* for that tree. Predict each
# person with only the trees that missed them, and you have an honest error with no extra fitting.
# Here is all of it. Passing the counts as weights is the same as repeating the rows.


# %%
def plain_forest(X, y, X_new, n_trees, **settings):
    rng, n = np.random.default_rng(0), len(X)
    for_new, out_of_bag = [], []
    for b in range(n_trees):
        counts = np.bincount(rng.integers(n, size=n), minlength=n)
        tree = DecisionTreeRegressor(random_state=b, **settings)
        tree.fit(X, y, sample_weight=counts)
        for_new.append(tree.predict(X_new))
        out_of_bag.append(np.where(counts == 0, tree.predict(X), np.nan))
    return np.array(for_new), np.nanmean(out_of_bag, axis=0)


settings = {"max_features": 3, "min_samples_leaf": 3}
each_tree, out_of_bag = plain_forest(X, y, X_new, 300, **settings)

# %% [markdown]
# {class}`rtif.RegressionForest` does the same, much faster. It uses other random numbers, so the two
# agree closely but not exactly.

# %%
forest = rtif.RegressionForest(300, oob_score=True, random_state=0, **settings).fit(
    X, y
)
errors = pd.DataFrame(
    {
        "new people": [error(each_tree.mean(axis=0)), error(forest.predict(X_new))],
        "out of bag": [error(out_of_bag, y), error(forest.oob_prediction_, y)],
    },
    index=["plain", "rtif"],
)
assert (errors.diff().iloc[1].abs() < 0.04).all()
assert errors.loc["rtif", "new people"] < chosen["new people"] - 0.1
errors.round(2)

# %% mystnb={"figure": {"caption": "Simulated data. One unpruned tree is worse than the pruned one, and their average is better. More trees never overfit; they only stop helping.", "name": "fig-tree-averaging"}, "image": {"alt": "The error on new people falls steeply with the number of trees, soon passes below the pruned tree's, and levels off above the floor of 1."}} tags=["hide-input"]
n_trees = np.arange(1, 301)
running_mean = each_tree.cumsum(axis=0) / n_trees[:, None]
_, ax = plt.subplots()
ax.plot(
    n_trees, [error(p) for p in running_mean], c=plots.COLOURS["Forest"], label="forest"
)
ax.axhline(chosen["new people"], linestyle="--", label="pruned tree")
ax.axhline(1, color=plots.GREY, linestyle=":", label="least possible")
ax.set(xscale="log", xlabel="Trees", ylabel="Mean squared error, new people")
plots.legend_above(ax)
plt.show()

# %% [markdown]
# ## Where it fails
#
# Back to real, censored data. The forest wants a number for everyone, and `time` is a number. Why
# not use it? Here is the NAFLD cohort, with the same kind of test fold as before. The second forest
# tries the other obvious thing, and predicts the `event` flag. Our forests take gaps in the
# features as they are: each split learns which way to send them.

# %%
from rtif.baselines import CoxModel

features, diabetes = datasets.load_nafld("diabetes")
test = rtif.assign_folds(diabetes["event"], 5) == 0
truth = diabetes["time"][test], diabetes["event"][test]


def predict(column):
    forest = rtif.RegressionForest(200, random_state=0)
    return forest.fit(features[~test], diabetes[column][~test]).predict(features[test])


cox = CoxModel().fit(features[~test], diabetes[~test])
scores = {
    "forest on time": rtif.concordance_index(*truth, predicted_time=predict("time")),
    "forest on event": rtif.concordance_index(*truth, risk=predict("event")),
    "Cox": cox.score(features[test], diabetes[test]),
}
assert scores["forest on time"] + 0.1 < scores["forest on event"] < scores["Cox"] + 0.01
pd.Series(scores).to_frame("C on the test people").round(2)

# %% [markdown]
# The first forest does badly. For more than nine people in ten, `time` says when follow-up stopped,
# so that is what it learns to predict. The second does much better here. But it is the first wrong
# answer of {ref}`kaplan-meier` again: it counts someone who left after a month as safe, and its
# prediction is a risk over no particular span of years.
#
# A forest for censored data must use both columns. The next part of the book follows a study that
# compares two ways to do it. One changes which people each tree draws, and the other changes their
# targets.

# %% [markdown]
# ## Recap
#
# - A tree splits the people again and again, each time where the squared error falls most.
# - A full tree overfits. Pruning helps, and cross-validation chooses how much.
# - A random forest averages unpruned trees, each grown on a bootstrap sample with a few random
#   features at each node. Its settings are the number of trees, mtry and the node size.
# - Out-of-bag predictions give an honest error for free.
# - An ordinary forest cannot read a censored time.

# %% [markdown]
# ## Exercises
#
# ```{exercise} One split by hand
# :label: tree-split
# Split the eight people at an age of 64.5. Work out the two means, and put the RSS in `rss_by_age`.
# ```

# %% [markdown]
# ```{solution-start} tree-split
# :class: dropdown
# ```

# %% [markdown]
# Eve, Fay, Gus and Hal have a mean of 136.5 months, and the older four a mean of 77.5.

# %%
young, old = np.array([128, 96, 190, 132]), np.array([12, 140, 48, 110])
rss_by_age = np.sum((young - 136.5) ** 2) + np.sum((old - 77.5) ** 2)
print(f"{rss_by_age:,.0f}")

# %% tags=["self-check"]
check(rss_by_age, splits["age", 64.5], within=1, hint="Each side has its own mean.")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Why 37%?
# :label: tree-bag
# What is the chance that one given person is missing from a bootstrap sample of 400? Put it in
# `chance_missed`. What does it tend to as the sample grows?
# ```

# %% [markdown]
# ```{solution-start} tree-bag
# :class: dropdown
# ```

# %% [markdown]
# Each of the $n$ draws misses them with chance $1 - 1/n$. So the answer is $(1 - 1/n)^n$, which tends
# to $1/e$.

# %%
chance_missed = (1 - 1 / 400) ** 400
print(f"{chance_missed:.4f}, and 1/e is {np.exp(-1):.4f}")

# %% tags=["self-check"]
check(chance_missed, np.exp(-1), within=0.002, hint="Every draw must miss them.")

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Choose mtry out of bag
# :label: tree-mtry
# On the simulated `X` and `y`, find the out-of-bag error of forests with an mtry of 1, 3 and 6. Put
# them in a dict, `error_by_mtry`. Which of them is plain bagging? Why is an mtry of 1 poor here?
# ```

# %% [markdown]
# ```{solution-start} tree-mtry
# :class: dropdown
# ```

# %%
error_by_mtry = {}
for mtry in (1, 3, 6):
    model = rtif.RegressionForest(
        max_features=mtry, oob_score=True, random_state=0
    ).fit(X, y)
    error_by_mtry[mtry] = error(model.oob_prediction_, y)
    print(f"mtry {mtry}: {error_by_mtry[mtry]:.2f}")

# %% [markdown]
# Trying all six features is bagging. With an mtry of 1, four nodes in six are forced to split on
# noise. A small mtry pays when many features carry a little signal each, and here only two carry any.

# %% tags=["self-check"]
check(
    error_by_mtry,
    lambda found: 1 < found[6] < found[1] and 1 < found[3] < found[1],
    hint="Use oob_prediction_, not predict.",
)

# %% [markdown]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Gini is squared error
# :label: tree-gini
# Turn the simulated target into yes or no, by `y > 1`. Grow a classification tree and a regression
# tree on it, each three levels deep. Do they agree? Show why, with a line of algebra.
# ```

# %% [markdown]
# ```{solution-start} tree-gini
# :class: dropdown
# ```

# %% [markdown]
# In a node with a share $q$ of ones, the mean is $q$, and the RSS per person is
# $q(1 - q)^2 + (1 - q)q^2 = q(1 - q)$. That is half of the Gini index.

# %%
by_gini = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y > 1)
by_rss = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, y > 1)
assert np.allclose(by_gini.predict_proba(X)[:, 1], by_rss.predict(X))

# %% [markdown]
# ```{solution-end}
# ```
