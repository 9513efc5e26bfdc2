import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose
from scipy.stats import rankdata
from sksurv import metrics
from sksurv.util import Surv

import rtif
from rtif.metrics.risks import calibration_table, risk_groups
from rtif.outcome import check_time_and_event


def test_brier_by_hand():
    # G is 2/3 from time 2. At time 3: 0.2² / 1 + 0.5² / (2/3) + (1 - 0.9)² / (2/3), over 4.
    score = rtif.brier_score([1, 2, 3, 4], [1, 0, 1, 0], [0.2, 0.7, 0.5, 0.9], 3)
    assert score == pytest.approx([(0.04 + 0.375 + 0.015) / 4])


def test_brier_matches_R(r_table):
    table = r_table("veteran")
    outcome, times = check_time_and_event(table["time"], table["status"]), [90.5, 180.5]
    survival = np.repeat(table[["karno"]].to_numpy() / 100, 2, axis=1)
    ours = rtif.brier_score(outcome.time, outcome.event, survival, times)
    assert_allclose(ours, [0.1899739750, 0.2907548811], rtol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_brier_and_unos_c_match_scikit_survival_with_G_from_training(seed):
    rng = np.random.default_rng(seed)
    train, test = (
        Surv.from_arrays(rng.random(n) < 0.5, rng.exponential(size=n)) for n in (900, 80)
    )
    times, survival = np.linspace(0.2, 1.5, 6), rng.random((80, 6))
    G = rtif.censoring_survival(train["time"], train["event"], events_first=True)
    ours = test["time"], test["event"], survival, times
    theirs = train, test, survival, times
    assert_allclose(rtif.brier_score(*ours, censoring=G), metrics.brier_score(*theirs)[1])
    assert rtif.integrated_brier_score(*ours, censoring=G) == pytest.approx(
        metrics.integrated_brier_score(*theirs)
    )
    uno = rtif.uno_concordance(*ours[:2], risk=survival[:, 0], horizon=1.5, censoring=G)
    assert uno == pytest.approx(metrics.concordance_index_ipcw(train, test, survival[:, 0], 1.5)[0])


def test_a_test_time_beyond_training_works_with_a_horizon_inside_it():
    G = rtif.censoring_survival([1, 2, 3], [1, 1, 0], events_first=True)
    test = [1, 50, 60], [1, 1, 0]
    assert rtif.brier_score(*test, [0, 1, 1], 2, censoring=G) == 0
    assert rtif.uno_concordance(*test, risk=[3, 2, 1], horizon=2, censoring=G) == 1
    with pytest.raises(ValueError, match="earlier horizon"):
        rtif.brier_score(*test, [0, 1, 1], 55, censoring=G)
    with pytest.raises(ValueError, match="earlier horizon"):
        rtif.uno_concordance(*test, risk=[3, 2, 1], censoring=G)


def followed_for(years, seed, n=3000):
    rng = np.random.default_rng(seed)
    onset, leaves = rng.exponential(12, n), rng.uniform(1, years, n)
    return np.minimum(onset, leaves), onset < leaves


@pytest.mark.parametrize(("training", "scored"), [(15, 7), (7, 15), (15, 12)])
def test_another_cohorts_censoring_curve_is_refused(training, scored):
    G = rtif.censoring_survival(*followed_for(training, 0), events_first=True)
    outcome, half = followed_for(scored, 1), np.full(3000, 0.5)
    assert rtif.brier_score(*outcome, half, 5) == pytest.approx(0.25)
    with pytest.raises(ValueError, match="does not suit these people"):
        rtif.brier_score(*outcome, half, 5, censoring=G)
    with pytest.raises(ValueError, match="does not suit these people"):
        rtif.uno_concordance(*outcome, risk=half, horizon=5, censoring=G)


@pytest.mark.parametrize("seed", range(20))
def test_the_curve_of_the_rest_of_the_cohort_is_accepted(seed):
    time, event = followed_for(15, seed, 900)
    time = np.ceil(time) if seed % 2 else time
    G = rtif.censoring_survival(time[300:], event[300:], events_first=True)
    score = rtif.brier_score(time[:300], event[:300], np.full(300, 0.5), 5, censoring=G)
    assert score == pytest.approx(0.25, abs=0.04)


def test_there_is_no_score_beyond_follow_up():
    with pytest.warns(UserWarning, match="no Brier score at 8"):
        scores = rtif.brier_score([1, 3, 3], [1, 0, 0], np.full((3, 2), 0.5), [3, 8])
    assert_allclose(scores, [0.25, np.nan])


def test_times_that_differ_by_rounding_error_tie():
    time = np.array([62.3, 63.4, 72.5, 57.6, 68.1, 71.6]) - [60.1, 61.2, 70.3, 55.4, 63.1, 66.6]
    event, risk = [0, 0, 1, 1, 0, 0], [1, 1, 2, 2, 3, 3]
    for horizon in (2.2, 3, 5):
        assert calibration_table(time, event, [0.5] * 6, horizon)[
            "observed"
        ].item() == pytest.approx(1 / 3)
    assert rtif.count_pairs(time, event, risk=risk) == (4, 4, 0)
    assert rtif.count_pairs(time * 1e-12, event, risk=risk) == (4, 4, 0)


def test_a_study_that_closes_at_a_time_stored_in_single_precision():
    time = np.array([2, 5.1, 5.1], np.float32)
    assert rtif.brier_score(time, [1, 0, 0], [0.5] * 3, 5.1) == pytest.approx(0.25)


def test_calibration_groups_match_kaplan_meier():
    rng = np.random.default_rng(0)
    rate = np.sort(rng.uniform(0.1, 1, 4000))
    onset, leaves = rng.exponential(1 / rate), rng.exponential(2, 4000)
    time, event = np.minimum(onset, leaves), onset < leaves
    table = rtif.calibration_table(time, event, np.exp(-rate), 1, n_groups=4)
    assert table["people"].tolist() == [1000] * 4
    assert_allclose(table["observed"], table["predicted"], atol=0.04)
    lowest = KaplanMeierFitter().fit(time[:1000], event[:1000]).predict(1)
    assert table["observed"].iloc[0] == pytest.approx(1 - lowest)


def test_equal_predictions_are_one_group_and_short_follow_up_is_unknown():
    table = rtif.calibration_table([1, 2, 3, 4], [1, 0, 0, 0], [0.5] * 4, 9)
    assert len(table) == 1
    assert table["observed"].isna().all()


@pytest.mark.parametrize(
    ("survival", "times", "message"),
    [
        ([[0.5, np.nan], [1, 1]], [1, 1.5], "from 0 to 1"),
        ([[0.5, 1.2], [1, 1]], [1, 1.5], "from 0 to 1"),
        ([0.5, 1], [1, 1.5], "1 columns, for 2 times"),
        ([[1, 1]], [1, 1.5], "lengths differ"),
        ([[1, 1], [1, 1]], [1.5, 1], "increasing"),
    ],
)
def test_bad_predictions_are_refused(survival, times, message):
    with pytest.raises(ValueError, match=message):
        rtif.integrated_brier_score([1, 2], [1, 0], survival, times)


def test_the_horizon_may_be_the_day_that_the_study_closed():
    score = rtif.brier_score([2, 5, 5, 5], [1, 1, 0, 0], [0.1, 0.2, 0.7, 0.6], 5)
    assert score == pytest.approx([(0.01 + 0.04 + 0.09 + 0.16) / 4])


@pytest.mark.parametrize("seed", range(30))
def test_risk_groups_follow_the_number_of_lower_risks(seed):
    rng = np.random.default_rng(seed)
    risk, n_groups = rng.integers(12, size=rng.integers(1, 40)) / 12, rng.integers(1, 9)
    n_below = rankdata(risk, "min") - 1
    assert (risk_groups(risk, n_groups) == n_below * n_groups // len(risk) + 1).all()


def test_no_groups_is_refused():
    with pytest.raises(ValueError, match="n_groups must be a whole number"):
        calibration_table([1, 2], [1, 0], [0.5, 0.6], 1, n_groups=0)
