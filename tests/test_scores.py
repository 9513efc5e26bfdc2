"""The scores, with competing events, entry, weights and a model of censoring."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rtif
from rtif.experiment.assessment import Yardstick
from rtif.experiment.dropout import model_censoring
from rtif.outcome import check_outcome

TIME, EVENT = [1, 2, 3, 4, 4, 6, 7, 8], np.array([1, 0, 1, 1, 0, 0, 1, 0])
SURVIVAL, THIRD = 1 - np.array([0.9, 0.5, 0.3, 0.6, 0.2, 0.6, 0.4, 0.1]), np.arange(8) == 2


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ({"event": EVENT}, [0.708333, 0.199097, 1 / 3]),
        ({"event": EVENT * ~THIRD, "competing": THIRD}, [0.928205, 0.140764, 0.125]),
    ],
)
def test_eight_people_match_riskRegression(outcome, expected):
    given = {"time": TIME, "survival": SURVIVAL, **outcome}
    found = (
        rtif.time_dependent_auc(**given, times=5),
        rtif.brier_score(**given, times=5),
        rtif.net_benefit(**given, horizon=5, thresholds=0.25),
    )
    assert_allclose(np.ravel(found), expected, atol=1e-6)


def test_there_is_no_auc_without_controls_but_a_study_may_close_at_the_horizon():
    with pytest.warns(UserWarning, match="no AUC at 8, 0.5"):
        assert np.isnan(
            rtif.time_dependent_auc(TIME, EVENT, np.c_[SURVIVAL, SURVIVAL], [8, 0.5])
        ).all()
    assert rtif.time_dependent_auc([1, 5, 5], [1, 0, 0], [0.5, 0.4, 0.9], 5) == 0.5


def test_auc_matches_R(r_table):
    table = r_table("veteran")
    survival = np.repeat(table[["karno"]].to_numpy() / 100, 2, axis=1)
    found = rtif.time_dependent_auc(table["time"], table["status"], survival, [90.5, 180.5])
    assert_allclose(found, [0.8270608029, 0.7123781013])


def all_scores(survival, horizon, **y):
    return np.hstack(
        [
            rtif.uno_concordance(**y, predicted_time=survival, horizon=horizon),
            rtif.brier_score(**y, survival=survival, times=horizon),
            rtif.time_dependent_auc(**y, survival=survival, times=horizon),
            rtif.calibration_table(**y, survival=survival, horizon=horizon, n_groups=1).iloc[0, 1:],
            rtif.net_benefit(**y, survival=survival, horizon=horizon, thresholds=0.3),
            rtif.concordance_index(**y, predicted_time=survival),
        ]
    )


def small_cohort(seed):
    rng = np.random.default_rng(seed)
    cause = rng.integers(3, size=60)
    y = pd.DataFrame(
        {"time": rng.integers(1, 12, 60), "event": cause == 1, "competing": cause == 2}
    )
    return y, rng.integers(1, 10, 60) / 10, rng


@pytest.mark.parametrize("seed", range(5))
def test_a_weight_is_so_many_copies_and_entry_at_zero_is_no_entry(seed):
    y, survival, rng = small_cohort(seed)
    rows = np.repeat(np.arange(60), counts := rng.integers(1, 4, 60))
    expected = all_scores(survival[rows], 6, **y.iloc[rows])
    assert_allclose(all_scores(survival, 6, **y, weight=1000 * counts), expected)
    assert_allclose(all_scores(survival, 6, **y, weight=counts, entry=np.zeros(60)), expected)


@pytest.mark.parametrize("seed", range(5))
def test_pairs_match_a_count_of_every_pair(seed):
    y, later, rng = small_cohort(seed)
    entry, weight = rng.integers(y["time"]), rng.uniform(1, 3, 60)
    time, event, competing = y.to_numpy(int).T
    outlasts = (
        (time > time[:, None])
        | ((time == time[:, None]) & (event == 0))
        | ((competing == 1) & (time > entry[:, None]))
    )
    usable = event[:, None] * outlasts * (entry < time[:, None]) * np.outer(weight, weight)
    expected = [
        usable[order(later[:, None], later)].sum() for order in (np.less, np.greater, np.equal)
    ]
    assert_allclose(
        rtif.count_pairs(**y, entry=entry, weight=weight, predicted_time=later), expected
    )


def test_the_age_at_entry_earns_nothing_when_hazards_are_constant():
    rng = np.random.default_rng(0)
    entry, (ill, die) = rng.uniform(50, 80, 6000), rng.exponential([[10], [5]], (2, 6000))
    y = {"time": entry + np.minimum(ill, die), "event": ill < die, "competing": die < ill}
    assert rtif.concordance_index(**y, entry=entry, risk=entry) == pytest.approx(0.5, abs=0.02)


def population(n=40_000):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    ill, die = rng.exponential(10 * np.exp(-x)), rng.exponential(15, n)
    whole = pd.DataFrame({"time": np.minimum(ill, die), "event": ill < die, "competing": die < ill})
    return x, np.exp(-0.4 * np.exp(x)), whole, rng


def censored(y, leaves):
    stays = y["time"] <= leaves
    return y.assign(
        time=np.minimum(y["time"], leaves),
        event=y["event"] & stays,
        competing=y["competing"] & stays,
    )


def test_censoring_and_delayed_entry_leave_the_populations_scores():
    _, survival, whole, rng = population()
    expected = all_scores(survival, 5, **whole)
    seen = censored(whole, rng.uniform(0, 9, len(whole)))
    assert_allclose(all_scores(survival, 5, **seen)[:-1], expected[:-1], atol=0.006)
    entry = rng.uniform(-1, 3, len(whole)).clip(0)
    seen = censored(whole, entry + rng.uniform(0, 9, len(whole))).assign(entry=entry)
    is_in = seen["time"] > entry
    assert_allclose(all_scores(survival[is_in], 5, **seen[is_in])[:3], expected[:3], atol=0.008)


class Known:
    def predict_survival(self, x, times):
        return np.exp(-np.outer(0.08 * np.exp(x), times))


def test_a_model_of_censoring_mends_the_scores_where_one_curve_fails():
    x, _, whole, rng = population(20_000)
    seen = check_outcome(censored(whole, rng.exponential(8 * np.exp(-0.9 * x))))
    c, weighting = model_censoring(x[None], np.array([False]), seen)

    def scores(outcome, weighting=None):
        yardstick = Yardstick.make(outcome, np.arange(len(x)) % 2, 5, weighting)
        found = yardstick.assess(Known(), x, np.arange(len(x)), -x)
        return np.array([found["uno_c"], found["brier"]])

    truth = scores(check_outcome(whole))
    assert c > 0.65
    assert (np.abs(scores(seen) - truth) > [0.01, 0.008]).all()
    assert (np.abs(scores(seen, weighting) - truth) < [0.007, 0.002]).all()
    at_random = check_outcome(censored(whole, rng.exponential(8, len(x))))
    assert model_censoring(x[None], np.array([False]), at_random)[1] is None


def test_a_feature_that_all_but_fixes_who_is_censored_makes_no_huge_weight():
    _, _, whole, rng = population(600)
    year = rng.integers(3, size=600)
    seen = check_outcome(censored(whole, 2 + 3 * year + rng.random(600)))
    weighting = model_censoring(1.0 * year[None], np.array([False]), seen)[1]
    assert np.max(weighting.known(seen, np.linspace(0, 8.5, 50))) < 60

    class Coin:
        def predict_survival(self, X, times):
            return np.full((len(X), len(times)), 0.5)

    yardstick = Yardstick.make(seen, np.arange(600) % 2, 8.5, weighting)
    assert yardstick.assess(Coin(), year, np.arange(600), year)["brier"] == pytest.approx(0.25)
