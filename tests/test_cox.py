import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from rtif.cox.solver import fit_cox
from rtif.curves import HazardCurves
from rtif.outcome import Outcome, check_time_and_event


def survival(curves, scores, times):
    return np.exp(-curves.cumulative_hazards(scores, times)[:, 0])


@pytest.fixture
def veteran(r_table):
    table = r_table("veteran")
    Z = table[["karno", "age", "trt"]].to_numpy(float)
    return Z - Z.mean(axis=0), check_time_and_event(table["time"], table["status"])


def test_coefficients_and_curve_match_R(veteran):
    Z, outcome = veteran
    beta = fit_cox(Z, outcome, 1e-9).coefficients
    assert_allclose(beta, [-0.03444389683875, -0.00386441787397, 0.18954644192338], rtol=1e-7)
    # survfit(stype = 1), which treats the few tied times a little differently.
    curve = survival(HazardCurves.fit(outcome, Z @ beta, 365), Z[:1] @ beta, [0, 30, 90, 200])
    assert_allclose(curve[0], [1, 0.763428183247, 0.502596407324, 0.208115561925], atol=2e-5)


def test_with_heavy_ties_the_fit_and_its_errors_are_Efrons(veteran):
    Z, outcome = veteran
    quarters = Outcome(np.ceil(outcome.time / 91), outcome.event)
    fit = fit_cox(Z, quarters, 1e-9)
    assert_allclose(fit.coefficients, [-0.02815800607485, 0.00624805488179, 0.1581816463826], 1e-7)
    errors = fit.covariance().diagonal() ** 0.5
    assert_allclose(errors, [0.0049453441978, 0.00920348278673, 0.18342018970481], 1e-7)
    risk = 1 - survival(HazardCurves.fit(quarters, fit.score, 4), fit.score, [1])
    assert risk.mean() == pytest.approx(0.5421, abs=0.004)


@pytest.mark.parametrize("seed", range(10))
def test_equal_scores_give_kaplan_meier(seed):
    rng = np.random.default_rng(seed)
    time, event = rng.integers(0, 2 + 3 * seed, 40) * 1.0, rng.random(40) < 0.7
    curve = survival(
        HazardCurves.fit(Outcome(time, event), np.full(40, 0.3), 1), np.array([0.3]), time
    )
    assert_allclose(curve[0], KaplanMeierFitter().fit(time, event).predict(time), atol=1e-9)


def test_the_ridge_matches_scikit_survival(veteran):
    Z, outcome = veteran
    theirs = CoxPHSurvivalAnalysis(alpha=50, ties="efron")
    theirs.fit(Z, Surv.from_arrays(outcome.event, outcome.time))
    assert_allclose(fit_cox(Z, outcome, 50).coefficients, theirs.coef_, rtol=1e-4)


def test_copies_are_held_out_together(veteran):
    Z, outcome = veteran
    once, rows = fit_cox(Z, outcome, 1), np.tile(np.arange(len(Z)), 3)
    copied = outcome.take(rows)
    thrice = fit_cox(Z[rows], copied, 3)
    pulls = [
        (fit.score - fit.held_out_score(rows[: len(fit.score)]))[: len(Z)] for fit in (once, thrice)
    ]
    assert np.polyfit(*pulls, 1)[0] == pytest.approx(1, abs=0.1)


def test_a_strong_prior_keeps_its_mean(veteran):
    Z, outcome = veteran
    assert_allclose(fit_cox(Z, outcome, 1e12, prior_mean=0.01).coefficients, 0.01, 1e-4)


def test_held_out_scores_are_close_to_refitting_without_each_person(veteran):
    Z, outcome = veteran
    fit, exact = fit_cox(Z, outcome, 1), []
    for i in range(len(Z)):
        rest = np.arange(len(Z)) != i
        without = outcome.take(rest)
        exact.append(Z[i] @ fit_cox(Z[rest], without, 1).coefficients)
    in_sample_error = np.abs(Z @ fit.coefficients - exact).mean()
    assert np.abs(fit.held_out_score(np.arange(len(Z))) - exact).mean() < in_sample_error / 4


def test_the_restricted_mean_is_the_area_under_the_curve(veteran):
    Z, outcome = veteran
    curves, scores = HazardCurves.fit(outcome, Z[:, 0] / 30, 365), np.array([-2.01, 0.33, 1.7])
    areas = survival(curves, scores, np.arange(365)).sum(axis=1)  # times are whole days
    assert_allclose(curves.restricted_mean(scores), areas, rtol=2e-4)
    assert_allclose(curves.score_of(areas), scores, atol=1e-3)


@pytest.mark.parametrize("spoiler", [0.0, np.nan])
def test_a_singular_or_broken_fit_says_so(spoiler):
    outcome = check_time_and_event([1, 2, 3, 4], [1, 1, 0, 1])
    Z = np.column_stack([[1.0, -1, 2, -2], np.full(4, spoiler)])
    with pytest.raises(ValueError, match="did not converge"):
        fit_cox(Z, outcome, 0.0)
