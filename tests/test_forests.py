import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sksurv.util import Surv

from rtif import (
    IPCWeightedForest,
    RandomTargetImputationForest,
    RegressionForest,
    concordance_index,
)
from rtif.outcome import check_time_and_event

SURVIVAL_FORESTS = [IPCWeightedForest, RandomTargetImputationForest]


@pytest.fixture(params=SURVIVAL_FORESTS)
def forest(request):
    return request.param(30, random_state=0)


def many_draws(forest, *outcome):
    draw, rng = forest.make_draw(check_time_and_event(*outcome)), np.random.default_rng(0)
    return map(np.array, zip(*(draw(rng) for _ in range(4000)), strict=True))


def test_ipc_draws_in_proportion_to_the_weights():
    forest = IPCWeightedForest()
    counts, targets = many_draws(forest, [1, 2, 3, 4, 5], [1, 0, 1, 0, 1])
    assert (counts.sum(axis=1) == 5).all()
    assert not counts[:, [1, 3]].any()
    assert_allclose(counts.mean(axis=0), [1, 0, 4 / 3, 0, 8 / 3], atol=0.06)
    assert (targets == [1, 2, 3, 4, 5]).all()
    assert forest.largest_weight_ == pytest.approx(8 / 3)
    assert forest.effective_sample_size_ == pytest.approx(225 / 89)


@pytest.mark.parametrize(("upper", "bounds"), [([99, 20, 8, 99], (20, 8)), (None, (10, 10))])
def test_rtif_draws_afresh_between_each_persons_bounds(upper, bounds):
    counts, targets = many_draws(RandomTargetImputationForest(), [1, 2, 5, 10], [1, 0, 0, 1], upper)
    assert_allclose(counts.mean(axis=0), 1, atol=0.06)
    assert (targets[:, [0, 3]] == [1, 10]).all()
    assert kstest(targets[:, 1], "uniform", (2, bounds[0] - 2)).pvalue > 0.01
    assert kstest(targets[:, 2], "uniform", (5, bounds[1] - 5)).pvalue > 0.01
    assert abs(np.corrcoef(targets[:, 1], targets[:, 2])[0, 1]) < 0.06


def test_each_rtif_tree_gets_its_own_target():
    y = pd.DataFrame({"time": [10, 50], "event": [0, 1], "upper": [20, 50]})
    forest = RandomTargetImputationForest(200, min_samples_leaf=1, random_state=0)
    votes = forest.fit([[0], [1]], y).predict_each_tree([[0]])[0]
    imputed = votes[votes != 50]
    assert len(set(imputed)) == len(imputed) > 100
    assert 10 <= imputed.min() < imputed.max() <= 20


def test_without_censoring_rtif_is_a_regression_forest(cohort):
    X, y = cohort
    settings = {"n_estimators": 10, "max_features": None, "min_samples_leaf": 20, "random_state": 0}
    ours = RandomTargetImputationForest(**settings).fit(X, y.assign(event=1))
    assert_allclose(ours.predict(X), RegressionForest(**settings).fit(X, y["time"]).predict(X))


def test_regression_forest_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=3000)
    settings = {"max_features": 3, "min_samples_leaf": 5, "oob_score": True, "random_state": 0}
    ours = RegressionForest(150, **settings).fit(X[:1000], y[:1000])
    theirs = RandomForestRegressor(150, **settings).fit(X[:1000], y[:1000])
    assert ours.score(X[1000:], y[1000:]) == pytest.approx(
        theirs.score(X[1000:], y[1000:]), abs=0.015
    )
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.02)
    their_leaves = sum(tree.get_n_leaves() for tree in theirs.estimators_)
    assert ours.forest_.n_leaves == pytest.approx(their_leaves, rel=0.01)
    assert len(pickle.dumps(ours)) < len(pickle.dumps(theirs)) / 3


def test_it_learns_and_scores_by_harrells_c(forest, cohort):
    X, y = cohort
    new_X, new_y = X[200:], y[200:]
    predicted = forest.fit(X[:200], y[:200]).predict(new_X)
    c = concordance_index(new_y["time"], new_y["event"], predicted_time=predicted)
    assert forest.score(new_X, new_y) == c > 0.65
    assert_array_equal(forest.predict(new_X[:20]), predicted[:20])
    assert forest.predict(new_X[:0]).shape == (0,)


def test_out_of_bag_score_is_not_the_training_score(cohort):
    X, y = cohort
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(len(X), 5)), X.index)
    forest = RandomTargetImputationForest(60, oob_score=True, random_state=0).fit(X, y)
    assert forest.oob_score_ < 0.6 < 0.75 < forest.score(X, y)
    assert not hasattr(forest.set_params(oob_score=False).fit(X, y), "oob_score_")


def test_rows_that_every_tree_drew_are_reported(cohort):
    with pytest.warns(UserWarning, match="drawn for every tree"):
        IPCWeightedForest(10, oob_score=True, random_state=0).fit(*cohort)


def test_the_seed_decides_and_workers_do_not(forest, cohort):
    def predictions(**changes):
        return clone(forest).set_params(**changes).fit(*cohort).predict(cohort[0])

    assert_array_equal(predictions(n_jobs=1), predictions(n_jobs=2))
    assert (predictions() != predictions(random_state=1)).any()


def test_a_new_process_on_a_generic_processor_gives_identical_results(cohort, tmp_path):
    forests = [kind(20, random_state=0).fit(*cohort) for kind in SURVIVAL_FORESTS]
    (tmp_path / "in").write_bytes(pickle.dumps((forests, *cohort)))
    script = """
import pickle, numpy
forests, X, y = pickle.load(open("in", "rb"))
numpy.save("out", [[f.predict(X), f.fit(X, y).predict(X)] for f in forests])
"""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert_array_equal(np.load(tmp_path / "out.npy"), [[f.predict(cohort[0])] * 2 for f in forests])


def test_a_second_process_compiles_nothing(cohort):
    RandomTargetImputationForest(1).fit(*cohort).score(*cohort)
    script = """
import rtif, rtif.datasets
from numba.core.event import install_recorder
with install_recorder("numba:compile") as recorder:
    people = rtif.datasets.eight_people()
    rtif.RandomTargetImputationForest(1).fit(*people).score(*people)
print(len(recorder.buffer))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"


def test_scikit_learns_tools(forest, cohort):
    X, y = cohort
    assert list(forest.fit(X, y).feature_names_in_) == list(X)
    pipeline = make_pipeline(SimpleImputer(), clone(forest))
    setting = f"{pipeline.steps[-1][0]}__min_samples_leaf"
    pairs = Surv.from_dataframe("event", "time", y)
    for same_y in (y, pairs):
        search = GridSearchCV(pipeline, {setting: [5, 500]}, cv=3).fit(X[["age", "marker"]], same_y)
        assert search.best_params_ == {setting: 5}
    with pytest.raises(NotFittedError):
        clone(forest).predict(X)


@pytest.mark.filterwarnings("ignore::rtif.features.ChangedColumnWarning")
def test_awkward_columns_and_new_gaps_work(forest, cohort):
    X, y = cohort
    X = X.assign(constant=1, blank=np.nan, blank_text=None)
    forest.fit(X, y)
    assert_array_equal(forest.predict(X[X.columns[::-1]]), forest.predict(X))
    assert np.isfinite(forest.predict(X.assign(age=np.nan, region=None))).all()


def test_too_many_features_are_clipped(forest, cohort):
    assert forest.set_params(max_features=13).fit(*cohort).max_features_ == 4


def test_rows_are_never_paired_by_luck(forest, cohort):
    X, y = cohort
    with pytest.raises(ValueError, match="X has 300, y has 299"):
        forest.fit(X, y[1:])
    with pytest.raises(
        ValueError, match="different indexes: at position 0 they have 1000 and 1299"
    ):
        forest.fit(X, y[::-1])
    with pytest.raises(ValueError, match="different indexes"):
        forest.fit(X, y).score(X, y[::-1])


def test_the_outcome_is_refused_as_a_feature(forest, cohort):
    X, y = cohort
    with pytest.raises(ValueError, match="'time' of X is the outcome"):
        forest.fit(X.join(y), y)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 0},
        {"min_samples_leaf": 0.5},
        {"max_features": 0},
        {"max_features": 1.5},
        {"max_features": "auto"},
    ],
)
def test_bad_settings_are_named(forest, cohort, setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        forest.set_params(**setting).fit(*cohort)


def test_a_fitted_model_holds_no_ones_values(forest, cohort):
    X, y = cohort
    stored = pickle.dumps(forest.fit(X, y))
    for value in [*X["marker"].dropna(), *y["time"]]:
        assert np.float64(value).tobytes() not in stored
