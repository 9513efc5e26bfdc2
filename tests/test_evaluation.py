from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

import rtif
from rtif import (
    PAPER_GRID,
    IPCWeightedForest,
    RandomTargetImputationForest,
    assign_folds,
    nested_cv,
)
from rtif.datasets import simulate_cohort
from rtif.metrics import NoUsablePairsWarning

GRID = {"min_samples_leaf": [3, 30], "max_features": [1, 3]}
QUICK = {"outer_folds": 3, "inner_folds": 2, "progress": False}


class Spy(BaseEstimator):
    """Notes the rows that it is trained on and asked about."""

    calls: ClassVar[list] = []

    def __init__(self, min_samples_leaf=1, max_features=1):
        self.min_samples_leaf, self.max_features = min_samples_leaf, max_features

    def fit(self, X, y):
        assert X.index.equals(y.index)
        self.seen_ = set(X.index)
        return self

    def predict(self, X):
        self.calls.append((self.seen_, set(X.index)))
        return np.zeros(len(X))


@pytest.fixture
def spy():
    Spy.calls.clear()
    return Spy()


def test_the_papers_protocol_never_trains_or_tunes_on_a_test_fold(spy, cohort):
    _, y = cohort
    result = nested_cv(
        spy, pd.DataFrame(np.zeros((len(y), 44)), y.index), y, PAPER_GRID, progress=False
    )
    assert len(spy.calls) == 10 * (5 * 12 + 1)
    for number in range(10):
        test = set(y.index[result.fold == number])
        *tuning, final = spy.calls[61 * number : 61 * (number + 1)]
        assert final == (set(y.index) - test, test)
        for trained, asked in tuning:
            assert not trained & asked
            assert trained | asked == set(y.index) - test


@pytest.mark.parametrize("kind", [IPCWeightedForest, RandomTargetImputationForest])
def test_a_test_folds_times_cannot_change_its_predictions(kind, cohort):
    X, y = cohort
    before = nested_cv(kind(10), X, y, GRID, **QUICK)
    held_out = before.fold == 0
    after = nested_cv(kind(10), X, y.assign(time=y["time"].mask(held_out, 999)), GRID, **QUICK)
    assert_array_equal(before.predictions[held_out], after.predictions[held_out])
    assert_array_equal(before.inner_scores[0], after.inner_scores[0])
    assert (before.predictions[~held_out] != after.predictions[~held_out]).any()


def test_it_matches_scikit_learns_grid_search(cohort):
    X, y = cohort
    forest = RandomTargetImputationForest(10, random_state=4)
    result = nested_cv(forest, X, y, GRID, **QUICK)
    scores = []
    outer = StratifiedKFold(3, shuffle=True, random_state=0).split(X, y["event"])
    for number, (train, test) in enumerate(outer):
        inner = StratifiedKFold(2, shuffle=True, random_state=0).split(
            train, y["event"].iloc[train]
        )
        search = GridSearchCV(forest, GRID, cv=list(inner)).fit(X.iloc[train], y.iloc[train])
        assert result.best_params[number] == search.best_params_
        assert_allclose(result.inner_scores[number], search.cv_results_["mean_test_score"])
        assert_array_equal(result.predictions.iloc[test], search.predict(X.iloc[test]))
        scores.append(search.score(X.iloc[test], y.iloc[test]))
    assert_array_equal(result.to_frame()["c_index"], scores)
    assert result.mean == pytest.approx(np.mean(scores))
    assert result.sem == pytest.approx(np.std(scores, ddof=1) / np.sqrt(3))


def test_workers_change_nothing(cohort):
    one, two = (nested_cv(IPCWeightedForest(5), *cohort, GRID, n_jobs=n, **QUICK) for n in (1, 2))
    assert_array_equal(one.predictions, two.predictions)


def test_no_grid_point_is_fitted_twice(spy, cohort):
    X, y = cohort
    result = nested_cv(spy, X.assign(fifth=0), y, PAPER_GRID, **QUICK)
    assert sorted(set(result.inner_scores.index.get_level_values("max_features"))) == [4, 5]
    assert len(spy.calls) == 3 * (2 * 6 + 1)


def test_only_the_papers_forests_get_the_papers_grid_by_default(spy, cohort):
    assert nested_cv(spy, *cohort, **QUICK).best_params == [{}] * 3
    assert len(nested_cv(IPCWeightedForest(1), *cohort, **QUICK).inner_scores) == 3


def test_an_empty_grid_skips_the_inner_loop(spy, cohort):
    assert nested_cv(spy, *cohort, {}, **QUICK).mean == 0.5
    assert len(spy.calls) == 3
    assert nested_cv(spy, *cohort, {}, ties="paper", **QUICK).mean == 0


def test_a_pipeline_on_an_array(cohort):
    X, y = cohort
    pipeline = make_pipeline(SimpleImputer(), RandomTargetImputationForest(10))
    grid = {"simpleimputer": [SimpleImputer(), SimpleImputer(strategy="median")]}
    first, again = (nested_cv(pipeline, X[["marker"]].to_numpy(), y, grid, **QUICK) for _ in "12")
    assert first.mean > 0.65
    assert_array_equal(first.predictions, again.predictions)
    assert first.predictions.index.equals(y.index)


@pytest.mark.parametrize(("n_events", "n_counted"), [(2, 2), (1, 0)])
def test_folds_without_a_usable_pair_are_left_out(cohort, n_events, n_counted):
    X, y = cohort
    y = y.assign(event=y["time"].rank() <= n_events)
    with pytest.warns(NoUsablePairsWarning, match=f"Only {n_counted} of 3 folds"):
        result = nested_cv(RandomTargetImputationForest(5), X, y, GRID, **QUICK)
    assert result.n_folds_counted == n_counted
    assert np.isfinite(result.mean) == (n_counted > 0)


def test_folds_share_out_the_events():
    event = np.arange(1000) < 30
    fold = assign_folds(event, 10)
    assert_array_equal(np.bincount(fold[event]), 3)
    assert (fold != assign_folds(event, 10, random_state=1)).any()


def test_progress_is_shown(spy, cohort, capsys):
    nested_cv(spy, *cohort, {})
    assert "10/10" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outer_folds": 1}, "outer_folds must be"),
        ({"outer_folds": 500}, "too few for 500 folds"),
        ({"ties": "none"}, "ties must be"),
        ({"param_grid": {"mtry": [4]}}, "Invalid parameter 'mtry'"),
    ],
)
def test_bad_arguments_are_refused_before_fitting(spy, cohort, changes, message):
    with pytest.raises(ValueError, match=message):
        nested_cv(spy, *cohort, **QUICK | changes)
    assert not spy.calls


class OneAtATime(rtif.RandomTargetImputationForest):
    def fit(self, X, y):
        return super().fit(X, y)


def test_sharing_trees_between_candidates_changes_nothing():
    X, y, _ = simulate_cohort(900)
    X["site"] = np.resize(list("abcde"), len(X))
    together, apart = (
        rtif.nested_cv(kind(6), X, y, outer_folds=2, inner_folds=2, progress=False)
        for kind in (rtif.RandomTargetImputationForest, OneAtATime)
    )
    pd.testing.assert_frame_equal(together.inner_scores, apart.inner_scores, check_exact=True)
    pd.testing.assert_series_equal(together.predictions, apart.predictions, check_exact=True)


def test_tuning_out_of_bag_uses_the_forests_own_score():
    X, y, _ = simulate_cohort(900)
    forest = rtif.RandomTargetImputationForest(40, oob_score=True, random_state=0)
    grid = {"min_samples_leaf": [3, 60]}
    found = rtif.nested_cv(forest, X, y, grid, outer_folds=2, inner_folds="oob", progress=False)
    rows = found.fold != 1
    for leaf in (3, 60):
        alone = forest.set_params(min_samples_leaf=leaf).fit(X[rows], y[rows])
        assert found.inner_scores.loc[leaf, 1] == alone.oob_score_


@pytest.mark.parametrize(
    ("estimator", "grid", "message"),
    [
        (rtif.IPCWeightedForest(), None, "nearly every event"),
        (rtif.RandomTargetImputationForest(), {"n_estimators": [1, 2]}, "number of inner_folds"),
    ],
)
def test_out_of_bag_tuning_is_refused_where_it_would_mislead(estimator, grid, message):
    with pytest.raises(ValueError, match=message):
        rtif.nested_cv(estimator, *simulate_cohort(900)[:2], grid, inner_folds="oob")


def test_one_feature_and_all_of_them_are_different_candidates(cohort):
    forest, grid = rtif.RandomTargetImputationForest(2), {"max_features": [1, 1.0]}
    found = rtif.nested_cv(forest, *cohort, grid, outer_folds=2, progress=False)
    assert list(found.inner_scores.index) == [1, cohort[0].shape[1]]
