import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose

import rtif
from rtif.experiment.assessment import Yardstick, pooled_calibration, usual_horizon
from rtif.metrics.risks import risk_groups
from rtif.outcome import check_outcome

FOLD = np.arange(5000) % 200


class TrueModel:
    def predict_survival(self, rate, times):
        return np.exp(-np.outer(rate, times))


def tiny_folds(horizon, step=1e-9):
    rng = np.random.default_rng(0)
    rate = rng.uniform(0.1, 1.5, 5000)
    onset, leaves = np.ceil(rng.exponential([1 / rate, np.full(5000, 1.5)]) / step) * step
    y = pd.DataFrame({"time": np.minimum(onset, leaves), "event": onset <= leaves})
    yardstick = Yardstick.make(check_outcome(y), FOLD, horizon)
    folds = [
        yardstick.assess(TrueModel(), rate[k == FOLD], np.flatnonzero(k == FOLD), -rate[k == FOLD])
        for k in range(200)
    ]
    assert "calibration" not in yardstick.assess(TrueModel(), rate[:4], np.arange(4), -rate[:4])
    return rate, y, pd.DataFrame(folds)


@pytest.mark.parametrize(("step", "error"), [(1e-9, 5e-4), (0.5, 1e-12)])
def test_tiny_folds_pool_to_kaplan_meier_and_to_the_truth(step, error):
    rate, y, folds = tiny_folds(1, step)
    groups, group = (
        pooled_calibration(folds["calibration"]),
        pd.Series(rate).groupby(FOLD).transform(risk_groups, 5),
    )
    exact = [
        1 - KaplanMeierFitter().fit(rows["time"], rows["event"]).predict(1)
        for _, rows in y.groupby(group)
    ]
    assert groups["people"].tolist() == [1000] * 5
    assert_allclose(groups["observed"], exact, atol=error)
    assert_allclose(groups["observed"], groups["predicted"], atol=0.04)


def test_at_a_late_horizon_every_fold_counts_towards_the_cohorts_brier_score():
    rate, y, folds = tiny_folds(4)
    assert (y["time"].groupby(FOLD).max() < 4).mean() > 0.5
    times = np.linspace(0, 4, 51)
    whole = rtif.integrated_brier_score(
        y["time"], y["event"], TrueModel().predict_survival(rate, times), times
    )
    assert folds["brier"].to_numpy().mean() == pytest.approx(whole)


def test_a_horizon_that_some_folds_model_cannot_reach_is_refused():
    outcome = check_outcome(pd.DataFrame({"time": [1, 2, 3, 9], "event": [1, 1, 0, 0]}))
    with pytest.raises(ValueError, match="a horizon of 3 at most"):
        Yardstick.make(outcome, np.array([0, 1, 0, 1]), 5)
    with pytest.raises(ValueError, match="reach the first event"):
        Yardstick.make(outcome, np.array([0, 1, 0, 1]), 0.5)


def test_the_usual_horizon_is_before_the_study_closes():
    assert usual_horizon(pd.DataFrame({"time": [1, 2, 3, 4, 5, 6] + [10] * 50, "event": 1})) == 5
