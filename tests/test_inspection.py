import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import inspection
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import rtif
from rtif.baselines import CoxModel, SingleVariableModel


def test_importance_is_by_original_column(cohort):
    X, y = cohort
    model = SingleVariableModel("marker").fit(X[:150], y[:150])
    table = rtif.permutation_importance(model, X[150:], y[150:], n_repeats=30)
    assert table.index[0] == "marker"
    assert set(table.index) == set(X)
    # Shuffling a model's only feature leaves a coin, and shuffling any other does nothing.
    assert table["importance"].iloc[0] == pytest.approx(
        model.score(X[150:], y[150:]) - 0.5, abs=0.03
    )
    assert table["sd"].iloc[0] > 0
    assert (table.iloc[1:] == 0).all(axis=None)


def test_partial_dependence_matches_scikit_learn(cohort):
    X, y = cohort
    X = X[["age", "marker"]].dropna().astype(float)
    forest = rtif.RegressionForest(10, random_state=0).fit(X, y.loc[X.index, "time"])
    theirs = inspection.partial_dependence(forest, X, ["marker"], grid_resolution=7)
    ours = rtif.partial_dependence(forest, X, "marker", theirs["grid_values"][0])
    assert_allclose(ours, theirs["average"][0])


def test_partial_dependence_of_risk_on_numbers_and_levels(cohort):
    X, y = cohort
    model, before = CoxModel().fit(X, y), X.copy()
    risk = rtif.partial_dependence(model, X, "marker", horizon=50)
    assert len(risk) == 20
    assert (np.diff(risk) > 0).all()
    assert list(rtif.partial_dependence(model, X, "region").index) == ["north", "south", "west"]
    assert X.equals(before)
    with pytest.raises(ValueError, match="no column 'sex'"):
        rtif.partial_dependence(model, X, "sex")


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"], [1, 2, 3], ["a", "b", "c"]])
@pytest.mark.parametrize(
    "model", [rtif.ClassificationForest(20, random_state=0), LogisticRegression()]
)
def test_a_classifiers_partial_dependence_is_its_chances(model, labels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["x", "z"])
    model.fit(X, pd.qcut(X["x"] + rng.normal(size=300), len(labels), labels=labels).to_numpy())
    theirs = inspection.partial_dependence(model, X, ["x"], grid_resolution=5)
    ours = rtif.partial_dependence(model, X, "x", theirs["grid_values"][0])
    assert_allclose(ours, theirs["average"].T.squeeze())
    if len(labels) == 2:
        assert ours.name == f"chance of {labels[1]}"
    else:
        assert list(ours) == labels


def test_a_model_that_lacks_what_is_asked_for_is_named():
    X, y = np.arange(20.0)[:, None], np.arange(20) % 2
    with pytest.raises(ValueError, match="LinearSVC gives only labels"):
        rtif.partial_dependence(LinearSVC().fit(X, y), X, 0)
    with pytest.raises(ValueError, match="LogisticRegression gives no risk"):
        rtif.partial_dependence(LogisticRegression().fit(X, y), X, 0, horizon=5)


@pytest.mark.parametrize(
    "wrap",
    [
        make_pipeline,
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: make_pipeline("passthrough", make_pipeline(StandardScaler(), model)),
        lambda model: GridSearchCV(make_pipeline(StandardScaler(), model), {}, cv=2),
        lambda model: make_pipeline(StandardScaler(), GridSearchCV(model, {}, cv=2)),
    ],
)
def test_a_wrapped_model_gives_the_same_risks(cohort, wrap):
    X = cohort[0][["age", "marker"]].dropna().astype(float)
    y = cohort[1].loc[X.index]
    bare, wrapped = (
        rtif.partial_dependence(model.fit(X, y), X, "age", horizon=50)
        for model in (CoxModel(), wrap(CoxModel()))
    )
    pd.testing.assert_series_equal(wrapped, bare, rtol=1e-4)


def test_a_category_reaches_a_transformer_as_a_category():
    X = pd.DataFrame({"site": pd.Categorical([10, 20] * 100)})
    ill = np.tile([0, 1, 0, 1, 0, 1, 1, 0], 25)
    flags = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category"))
    )
    model = make_pipeline(flags, LogisticRegression(C=1e4)).fit(X, ill)
    assert_allclose(rtif.partial_dependence(model, X, "site"), [0.25, 0.75], atol=0.005)
