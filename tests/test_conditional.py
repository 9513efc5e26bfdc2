import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import rtif
from rtif import ConditionalImputationForest, RandomTargetImputationForest
from rtif.baselines import CoxModel
from rtif.conditional import conditional_draw
from rtif.curves import HazardCurves
from rtif.datasets import eight_people, simulate_cohort
from rtif.outcome import check_time_and_event


def test_the_draw_follows_each_persons_curve_from_their_censoring_time():
    outcome = check_time_and_event([1, 2, 2, 4, 6, 8, 9], [1, 1, 0, 1, 1, 1, 0])
    score = np.array([0, 0, 0.7, 0, 0, 0, 0])
    curves, rng = HazardCurves.fit(outcome, score, horizon=7), np.random.default_rng(0)
    draw = conditional_draw(outcome, curves, score)
    targets = np.array([draw(rng)[1] for _ in range(6000)])
    assert (np.delete(targets, 2, axis=1) == [1, 2, 4, 6, 7, 7]).all()
    assert set(targets[:, 2]) == {4, 6, 7}
    at_2, at_4, at_6 = np.exp(-curves.cumulative_hazards(score[2:3], [2, 4, 6])[0, 0])
    later = [np.mean(targets[:, 2] > t) for t in (4, 6)]
    assert_allclose(later, [at_4 / at_2, at_6 / at_2], atol=0.02)


def scores(shape, *models):
    (X, y, _), (X_new, y_new, _) = (simulate_cohort(n, shape=shape, seed=n) for n in (6500, 20_000))
    return [model.fit(X, y).score(X_new, y_new) for model in models]


def test_it_is_not_misled_by_dropout():
    ours, rtif_c = scores(
        "line",
        ConditionalImputationForest(200, random_state=0),
        RandomTargetImputationForest(200, random_state=0),
    )
    assert ours >= 0.72
    assert rtif_c < 0.62


@pytest.mark.parametrize("shape", ["u", "interaction"])
def test_it_beats_cox_where_the_truth_is_not_a_line(shape):
    ours, cox = scores(shape, ConditionalImputationForest(200, random_state=0), CoxModel())
    assert ours > cox + 0.08


@pytest.mark.parametrize("shape", ["line", "u"])
def test_its_risks_are_calibrated(shape):
    (X, y, _), (X_new, _, onset) = (
        simulate_cohort(n, shape=shape, seed=n) for n in (12_000, 40_000)
    )
    forest = ConditionalImputationForest(100, random_state=0).fit(X, y)
    risk = pd.Series(1 - forest.predict_survival(X_new, [100])[:, 0])
    groups = pd.DataFrame({"risk": risk, "truth": onset <= 100}).groupby(
        pd.qcut(risk, 4, labels=False)
    )
    assert_allclose(groups.mean()["risk"], groups.mean()["truth"], rtol=0.15, atol=0.006)


def test_on_noise_it_predicts_about_the_same_for_everyone():
    spreads = []
    for seed in range(4):
        X, y, _ = simulate_cohort(3000, seed=seed + 1)
        noise = np.random.default_rng(seed).normal(size=(2, len(X), 20))
        forest = ConditionalImputationForest(200, random_state=0).fit(noise[0], y)
        spreads.append(forest.predict_risk_score(noise[1]).std())
    assert np.mean(spreads) < 0.2


def test_upper_workers_pickling_and_batches_change_nothing(cohort):
    X, y = cohort
    forest = ConditionalImputationForest(30, random_state=0)
    expected = forest.fit(X, y).predict(X)
    other = clone(forest).set_params(n_jobs=2).fit(X, y.assign(upper=500))
    assert_array_equal(pickle.loads(pickle.dumps(other)).predict(X), expected)
    assert_array_equal([forest.predict(X[i : i + 1])[0] for i in range(20)], expected[:20])


def test_leaves_hold_about_five_events(cohort):
    X, y = cohort
    forest = ConditionalImputationForest(5).fit(X, y)
    assert forest.min_samples_leaf_ * y["event"].mean() == pytest.approx(5, abs=0.3)
    assert_allclose(forest.predict_each_tree(X).mean(axis=1), forest.predict_parts(X)["forest"])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.filterwarnings("ignore::rtif.features.ChangedColumnWarning")
def test_small_and_awkward_cohorts_give_finite_curves(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(3, 60), rng.integers(1, 40)
    X = rng.standard_cauchy((n, p)).round(seed % 3) * 10.0 ** rng.integers(-6, 9, p)
    X[rng.random(X.shape) < 0.2] = np.nan
    y = pd.DataFrame({"time": rng.integers(0, 9, n), "event": rng.random(n) < (seed + 1) / 12})
    y.loc[0, "event"] = True
    X[:, 0] = y["time"]  # a perfect predictor, whose unpenalised coefficient is infinite
    for model in (ConditionalImputationForest(10, random_state=0), CoxModel()):
        assert np.isfinite(model.fit(X, y).predict(-X)).all()


def test_it_fits_the_eight_people():
    assert rtif.ConditionalImputationForest(random_state=0).fit(*eight_people()).horizon_ > 120


def test_a_rare_flag_does_not_derail_the_guide(r_table):
    # Two patients lack protime.
    pbc = r_table("pbc")
    X = pbc[["age", "sex", "edema", "bili", "chol", "albumin", "protime", "stage"]].round(1)
    y = pd.DataFrame({"time": pbc["time"], "event": pbc["status"] == 2})
    assert rtif.nested_cv(ConditionalImputationForest(5), X, y, {}, progress=False).mean > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_with_a_few_discrete_features_each_cell_gets_its_own_risk(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"arm": rng.integers(2, size=8000), "stage": rng.integers(3, size=8000)})
    rate = np.exp(0.5 * X["stage"] - 0.6 * X["arm"]) / 1000
    onset, leaves = rng.exponential(1 / rate), rng.uniform(0, 200, 8000)
    y = pd.DataFrame({"time": np.minimum(onset, leaves), "event": onset < leaves})
    risk = 1 - ConditionalImputationForest(100, random_state=0).fit(X, y).predict_survival(X, [100])
    assert_allclose(risk[:, 0], -np.expm1(-100 * rate), rtol=0.25)


def test_blocks_of_rows_change_nothing(cohort, monkeypatch):
    X, y = cohort
    whole = ConditionalImputationForest(5, random_state=0).fit(X, y).predict(X)
    monkeypatch.setattr("rtif._support.blocks._BLOCK_CELLS", 500)
    assert_allclose(
        ConditionalImputationForest(5, random_state=0).fit(X, y).predict(X), whole, 1e-6
    )


@pytest.mark.parametrize("shared", [0, 1], ids=["independent", "correlated"])
def test_a_wide_guide_is_about_as_good_as_the_exact_one(shared, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 150)) + shared * np.repeat(rng.normal(size=(4000, 15)), 10, axis=1)
    onset = rng.exponential(400 * np.exp(-0.5 * X[:, ::30].sum(axis=1)))
    y, scores = pd.DataFrame({"time": np.minimum(onset, 100), "event": onset < 100}), []
    for most in (500, 100):
        monkeypatch.setattr("rtif.cox.guide._MAX_JOINT", most)
        forest = ConditionalImputationForest(20, random_state=0).fit(X[:1000], y[:1000])
        scores.append(forest.score(X[1000:], y[1000:]))
    assert scores[0] != scores[1] > scores[0] - 0.01 > 0.7
