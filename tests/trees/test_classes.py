import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from rtif import ClassificationForest, RegressionForest
from rtif.trees import grow_forest
from tests.trees import reference


def one_tree(X, labels, counts, is_category, min_leaf):
    settings = {"n_trees": 1, "max_features": X.shape[1], "min_leaf": min_leaf, "seed": 0}
    draw = lambda rng: (counts, labels.astype(float))  # noqa: E731
    return grow_forest(X.T.copy(), is_category, draw, n_classes=labels.max() + 1, **settings)[0]


@pytest.mark.parametrize(("n_classes", "gap_rate"), [(3, 0), (4, 0.15), (7, 0)])
def test_matches_scikit_learns_gini_tree(n_classes, gap_rate):
    reference.skip_if_scikit_learn_differs(gap_rate)
    rng = np.random.default_rng(n_classes)
    X = rng.normal(size=(700, 4)).astype(np.float32).astype(float)
    labels = (X[:, 0] + X[:, 1] ** 2 + rng.normal(size=700)).argsort().argsort() * n_classes // 700
    X[rng.random(X.shape) < gap_rate] = np.nan
    counts = rng.integers(1, 1000, 700)  # uneven, so that no two cuts tie
    theirs = DecisionTreeClassifier(min_samples_leaf=15).fit(X, labels, sample_weight=counts)
    ours = one_tree(X, labels, counts, np.zeros(4, bool), 15)
    assert ours.n_leaves == theirs.get_n_leaves()
    assert_allclose(ours.predict(X.T.copy()), theirs.predict_proba(X), atol=1e-12)


def test_levels_are_grouped_by_class():
    levels = np.tile(np.arange(1.0, 13), 5)[:, None]
    labels = levels[:, 0].astype(int) % 3
    tree = one_tree(levels, labels, np.ones(60, int), np.array([True]), 1)
    assert tree.n_leaves == 3
    assert_array_equal(tree.predict(levels.T.copy()).argmax(axis=1), labels)


@pytest.mark.parametrize("first_row", [0, 50], ids=["three classes", "two"])
def test_the_forest_agrees_with_scikit_learn(first_row):
    iris = load_iris()
    X, y = iris.data[first_row:], iris.target_names[iris.target][first_row:]
    settings = {"min_samples_leaf": 3, "oob_score": True, "random_state": 0}
    ours, theirs = (
        kind(400, **settings).fit(X, y) for kind in (ClassificationForest, RandomForestClassifier)
    )
    assert_array_equal(ours.classes_, theirs.classes_)
    assert np.abs(ours.oob_prediction_ - theirs.oob_decision_function_).mean() < 0.015
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.021)
    assert ours.score(X, y) > 0.95
    assert set(ours.oob_importance_.nlargest(2).index) == {2, 3}  # the petals
    threaded = ClassificationForest(400, n_jobs=2, **settings).fit(X, y)
    assert_array_equal(threaded.predict_proba(X), ours.predict_proba(X))
    assert_array_equal(threaded.oob_importance_, ours.oob_importance_)


def test_importance_is_twice_the_variance_that_a_feature_explains():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(3000, 3)), columns=["a", "b", "noise"])
    y = 2 * X["a"] + X["b"] + rng.normal(0, 0.1, 3000)
    forest = RegressionForest(60, max_features=None, oob_score=True, random_state=0).fit(X, y)
    assert_allclose(forest.oob_importance_, [2, 0.5, 0], atol=0.05)
