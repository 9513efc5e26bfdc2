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
    with pytest.warns(UserWarning, match="held level"):
        assert np.ptp(model.predict_survival(X, [500, 900]), axis=1).max() == 0
    with pytest.raises(ValueError, match="negative"):
        model.predict_survival(X, [-1])
    with pytest.raises(ValueError, match="horizon must"):
        model.set_params(horizon=500).fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_features_that_say_nothing_give_one_prediction(model, cohort):
    X, y = cohort
    assert model.fit(X[["marker"]].assign(marker=1.0), y).score(X, y) == 0.5


def test_cox_is_lifelines_fit_and_has_Rs_c(r_table):
    table = r_table("veteran").rename(columns={"status": "event"})
    X, y = table[["karno", "age", "trt"]], table[["time", "event"]]
    ours = CoxModel(ridge=1e-9).fit(X, y)
    theirs = CoxPHFitter().fit(X.join(y), "time", "event")
    assert ours.score(X, y) == pytest.approx(0.7119491140, abs=1e-9)
    curves = theirs.predict_survival_function(X, times=[30, 90]).T
    assert_allclose(ours.predict_survival(X, [30, 90]), curves, atol=1e-4)


def test_cox_converges_in_every_fold_of_flchain():
    result = rtif.nested_cv(CoxModel(), *load_flchain(), {}, outer_folds=5, progress=False)
    assert result.scores.min() > 0.8


def test_an_unconverged_cox_fit_is_an_error(cohort, monkeypatch):
    fit = CoxPHFitter.fit

    def cut_short(self, *arguments, initial_point):
        return fit(self, *arguments, fit_options={"max_steps": 1})

    monkeypatch.setattr(CoxPHFitter, "fit", cut_short)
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
