import sys

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import trapezoid
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import rtif
from rtif.baselines import BoostedCox, CoxModel, LogRankForest, SingleVariableModel
from rtif.datasets import load_flchain

WITH_CURVES = [
    rtif.ConditionalImputationForest(30, random_state=0),
    rtif.HazardEnsemble(20, random_state=0),
    CoxModel(),
    SingleVariableModel("marker"),
    BoostedCox(random_state=0),
    LogRankForest(20, random_state=0),
]


@pytest.fixture(params=WITH_CURVES, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


def test_every_model_learns_and_predicts_the_area_under_its_curve(model, cohort):
    X, y = cohort
    X = X.assign(blank=np.nan, constant=1)
    model.set_params(horizon=60).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.7
    times = np.linspace(0, 60, 1201)
    curves = model.predict_survival(X[200:], times)
    assert curves.shape == (100, 1201)
    assert (curves[:, 0] == 1).all()
    assert (np.diff(curves) <= 1e-12).all()
    assert_allclose(model.predict(X[200:]), trapezoid(curves, times), atol=0.05)
    assert_array_equal(model.predict(X[X.columns[::-1]]), model.predict(X))


def test_times_and_horizons_are_checked(model, cohort):
    X, y = cohort
    with pytest.raises(NotFittedError):
        model.predict(X)
    model.fit(X, y)
    with pytest.warns(UserWarning, match="no risk to give at 500"):
        curves = model.predict_survival(X, [np.float32(y["time"].max()), 500])
    assert np.isfinite(curves).mean(axis=0).tolist() == [1, 0]
    with pytest.raises(ValueError, match="negative"):
        model.predict_survival(X, [-1])
    with pytest.raises(ValueError, match="horizon must"):
        model.set_params(horizon=500).fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_features_that_say_nothing_give_one_prediction(model, cohort):
    X, y = cohort
    assert model.fit(X[["marker"]].assign(marker=1.0), y).score(X, y) == 0.5


def test_cox_agrees_with_lifelines_and_has_Rs_c(r_table, monkeypatch):
    table = r_table("veteran").rename(columns={"status": "event"})
    X, y = table[["karno", "age", "trt"]], table[["time", "event"]]
    theirs = CoxPHFitter().fit(X.join(y), "time", "event")
    monkeypatch.setattr(CoxPHFitter, "fit", None)  # an oracle must have no part in our answer
    ours = CoxModel(ridge=1e-9).fit(X, y)
    assert ours.score(X, y) == pytest.approx(0.7119491140, abs=1e-9)
    assert_allclose(ours.predict_risk_score(X), theirs.predict_log_partial_hazard(X), atol=1e-4)
    from_R = [[0.763428183247, 0.502596407324]]  # survfit(stype = 1); lifelines has only Breslow's
    assert_allclose(ours.predict_survival(X[:1], [30, 90]), from_R, atol=2e-5)


def test_with_yearly_visits_each_persons_risk_is_right(model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"marker": rng.integers(2, size=4000)})
    rate = 0.4 * np.exp(0.7 * X["marker"].to_numpy())
    onset, leaves = np.ceil(rng.exponential(1 / rate)), rng.integers(1, 6, 4000)
    y = pd.DataFrame({"time": np.minimum(onset, leaves), "event": onset <= leaves})
    errors = model.fit(X, y).predict_survival(X, [1, 3]) - np.exp(-np.outer(rate, [1, 3]))
    assert np.abs(errors.mean(axis=0)).max() < 0.015
    # XGBoost has only Breslow's rule for ties, which shrinks the effect.
    assert np.abs(errors).max() < (0.06 if isinstance(model, BoostedCox) else 0.03)


@pytest.mark.parametrize("kind", [CoxModel, rtif.ConditionalImputationForest])
def test_every_level_that_the_data_support_has_its_own_effect(kind):
    rng = np.random.default_rng(0)
    clinic, effects = rng.integers(60, size=6000), rng.normal(0, 0.8, 60)
    onset = rng.exponential(10 * np.exp(-effects[clinic]))
    X = pd.DataFrame({"clinic": pd.Categorical(clinic)})
    y = pd.DataFrame({"time": np.minimum(onset, 10), "event": onset < 10})
    assert np.corrcoef(kind().fit(X, y).predict_risk_score(X), effects[clinic])[0, 1] > 0.96


def test_levels_too_rare_to_judge_share_an_effect_that_is_not_the_baselines():
    rng = np.random.default_rng(0)
    level = np.append(rng.integers(30, size=3000), 30 + np.arange(1000) // 2)
    X = pd.DataFrame({"place": pd.Categorical(level)})
    y = pd.DataFrame({"time": rng.exponential(np.exp(-1.0 * (level >= 30))), "event": 1})
    score = CoxModel().fit(X, y).predict_risk_score(X)
    assert np.ptp(score[level >= 30]) == 0
    assert score[-1] - score[:3000].mean() == pytest.approx(1, abs=0.12)


def test_cox_converges_in_every_fold_of_flchain():
    result = rtif.nested_cv(
        CoxModel(), *load_flchain().without_competing(), {}, outer_folds=5, progress=False
    )
    assert result.scores.min() > 0.8


def test_an_unconverged_cox_fit_is_an_error(cohort, monkeypatch):
    monkeypatch.setattr("rtif.cox.solver._MAX_STEPS", 1)
    with pytest.raises(ValueError, match="did not converge"):
        CoxModel().fit(*cohort)


def test_one_variable_scores_as_that_variable_does():
    X, y = load_flchain("any")
    assert SingleVariableModel().fit(X, y).score(X, y) == pytest.approx(0.7788174283, abs=1e-9)
    with pytest.raises(ValueError, match="no column 'Age'"):
        SingleVariableModel("Age").fit(X, y)


@pytest.mark.parametrize(
    ("kind", "module", "package"),
    [(BoostedCox, "xgboost", "xgboost"), (LogRankForest, "sksurv.ensemble", "scikit-survival")],
)
def test_a_missing_extra_is_named(kind, module, package, cohort, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"pip install {package}"):
        kind().fit(*cohort)


def test_xgboost_is_not_misled_by_a_sorted_file_with_tied_times():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["age", "noise"]).sort_values("noise")
    waves = np.ceil(rng.exponential(1.5 * np.exp(-0.5 * X["age"])))
    y = pd.DataFrame({"time": np.minimum(waves, 3), "event": waves <= 3}, X.index)
    score = BoostedCox(random_state=0).fit(X, y).predict_risk_score(X)
    assert abs(np.polyfit(X["noise"], score, 1)[0]) < 0.05
