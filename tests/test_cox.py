import numpy as np
import pytest
from numpy.testing import assert_allclose
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from rtif.cox import RiskSets, fit_cox
from rtif.curves import HazardCurves
from rtif.outcome import Outcome, check_time_and_event


@pytest.fixture
def veteran(r_table):
    table = r_table("veteran")
    Z = table[["karno", "age", "trt"]].to_numpy(float)
    return Z - Z.mean(axis=0), check_time_and_event(table["time"], table["status"])


def test_coefficients_and_curve_match_Rs_breslow_fit(veteran):
    Z, outcome = veteran
    beta = fit_cox(Z, RiskSets(outcome), 1e-9).coefficients
    assert_allclose(beta, [-0.034230539566, -0.003762137587, 0.185459775976], rtol=1e-5)
    curve = HazardCurves.fit(outcome, Z @ beta, 365).survival(Z[:1] @ beta, [0, 30, 90, 200])
    assert_allclose(curve[0], [1, 0.7660990712, 0.5070196336, 0.2121862014], rtol=1e-5)


def test_the_ridge_matches_scikit_survival(veteran):
    Z, outcome = veteran
    theirs = CoxPHSurvivalAnalysis(alpha=50).fit(Z, Surv.from_arrays(outcome.event, outcome.time))
    assert_allclose(fit_cox(Z, RiskSets(outcome), 50).coefficients, theirs.coef_, rtol=1e-4)


def test_a_strong_prior_keeps_its_mean(veteran):
    Z, outcome = veteran
    assert_allclose(fit_cox(Z, RiskSets(outcome), 1e12, prior_mean=0.01).coefficients, 0.01, 1e-4)


def test_held_out_scores_are_close_to_refitting_without_each_person(veteran):
    Z, outcome = veteran
    fit, exact = fit_cox(Z, RiskSets(outcome), 1), []
    for i in range(len(Z)):
        rest = np.arange(len(Z)) != i
        without = RiskSets(Outcome(outcome.time[rest], outcome.event[rest]))
        exact.append(Z[i] @ fit_cox(Z[rest], without, 1).coefficients)
    in_sample_error = np.abs(Z @ fit.coefficients - exact).mean()
    assert np.abs(fit.held_out_score - exact).mean() < in_sample_error / 4


def test_the_restricted_mean_is_the_area_under_the_curve(veteran):
    Z, outcome = veteran
    curves, scores = HazardCurves.fit(outcome, Z[:, 0] / 30, 365), np.array([-2.01, 0.33, 1.7])
    areas = curves.survival(scores, np.arange(365)).sum(axis=1)  # times are whole days
    assert_allclose(curves.restricted_mean(scores), areas, rtol=2e-4)
    assert_allclose(curves.score_of(areas), scores, atol=1e-3)


@pytest.mark.parametrize("spoiler", [0.0, np.nan])
def test_a_singular_or_broken_fit_says_so(spoiler):
    risk_sets = RiskSets(check_time_and_event([1, 2, 3, 4], [1, 1, 0, 1]))
    Z = np.column_stack([[1.0, -1, 2, -2], np.full(4, spoiler)])
    with pytest.raises(ValueError, match="did not converge"):
        fit_cox(Z, risk_sets, 0.0)
