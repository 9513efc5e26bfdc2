import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rtif
from rtif import CoxModel, HazardEnsemble, datasets
from rtif.baselines import SplineCox
from rtif.cox.guide import Guide
from rtif.cox.wide import principal_directions
from rtif.hazards.periods import Periods
from rtif.hazards.regression import Regression
from rtif.hazards.terms import Term
from rtif.outcome import check_outcome

TIMES, SWITCH = np.array([2, 5, 9]), 3.3
# Each gives the log hazard ratio before the switch, and after it.
TRUTHS = {
    "noise": lambda X: 2 * [0 * X.a],
    "lines": lambda X: 2 * [0.5 * X.a + 0.4 * X.b],
    "product": lambda X: 2 * [0.5 * X.a + 0.8 * X.b * np.where(X.sex == "f", 1, -1)],
    "time": lambda X: [0.5 * X.a + 0.8 * X.b, 0.5 * X.a - 0.8 * X.b],
    "pocket": lambda X: 2 * [0.5 * X.a + 2 * ((X.b > 0.3) & (X.c > 0.3) & (X.d < -0.3))],
    "bend": lambda X: 2 * [0.5 * X.a + 0.4 * X.b**2 - 0.4],
    "ripple": lambda X: 2 * [np.sin(3 * X.b) * X.c + np.sign(X.a * X.d) * (X.b > 0)],
}


def simulate(kind, n=4000, seed=0):
    """Give X, y and the true risks at TIMES."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 6)), columns=list("abcdef"))
    X["sex"] = rng.choice(["f", "m"], n)
    early, late = 0.06 * np.exp(TRUTHS[kind](X))
    luck, leaves = rng.exponential(size=n), rng.uniform(1, 15, n)
    onset = np.where(luck < SWITCH * early, luck / early, SWITCH + (luck - SWITCH * early) / late)
    hazard = np.outer(early, TIMES.clip(max=SWITCH)) + np.outer(late, (TIMES - SWITCH).clip(0))
    return (
        X,
        pd.DataFrame({"time": np.minimum(onset, leaves), "event": onset < leaves}),
        -np.expm1(-hazard),
    )


def error(model, kind):
    new, _, truth = simulate(kind, 2000, seed=99)
    return np.mean((model.predict_risk(new, TIMES) - truth) ** 2)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("product", r"sex = . × b|b × sex"),
        ("time", r"of b falls after 3\."),
        ("pocket", r"(?=.*b > 0)(?=.*c > 0)(?=.*d ≤ -0)"),
    ],
)
def test_it_finds_and_names_what_cox_misses(kind, words):
    X, y, _ = simulate(kind)
    model = HazardEnsemble(random_state=0).fit(X, y)
    assert error(model, kind) < error(CoxModel().fit(X, y), kind) / 4
    strongest = model.summary().query("step != 'guide'").nlargest(1, "gain")
    assert strongest["step"].item() == kind
    assert strongest["what"].str.contains(words).item()


@pytest.mark.parametrize("kind", ["noise", "lines"])
def test_with_nothing_more_to_find_it_stays_by_its_guide(kind, monkeypatch):
    cohorts = [simulate(kind, seed=seed)[:2] for seed in range(5)]
    whole = sum(error(HazardEnsemble(50, random_state=0).fit(*each), kind) for each in cohorts)
    monkeypatch.setattr("rtif.hazards.ensemble._FEWEST_EVENTS", np.inf)
    assert whole < 1.2 * sum(error(HazardEnsemble().fit(*each), kind) for each in cohorts)


def test_the_trees_add_what_the_terms_cannot(monkeypatch):
    monkeypatch.setattr("rtif.hazards.regression._MOST_TERMS", 0)
    X, y, _ = simulate("ripple")
    model = HazardEnsemble(random_state=0).fit(X, y)
    assert error(model, "ripple") < 0.8 * error(HazardEnsemble(0).fit(X, y), "ripple")
    assert model.summary().query("step == 'trees'")["gain"].sum() > 50


def test_curves_cross():
    X, y, _ = simulate("time")
    two = X.iloc[[0, 0]].assign(a=0.0, b=[-1.5, 1.5])
    (low_at_first, high_at_last), high = HazardEnsemble(0).fit(X, y).predict_risk(two, [2, 9])
    assert low_at_first < high[0] < high[1] < high_at_last


def test_threads_pickles_batches_and_the_scale_of_weights_change_nothing():
    X, y, _ = simulate("ripple", 1500)
    y["weight"] = 1 + y.index % 3
    model = HazardEnsemble(20, random_state=0).fit(X, y)
    assert {"pocket", "trees"} <= set(model.summary()["step"])
    expected = model.predict_risk(X, TIMES)
    other = HazardEnsemble(20, random_state=0, n_jobs=2).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(other)).predict_risk(X, TIMES), expected)
    assert_allclose(model.predict_risk(X[7:8], TIMES), expected[7:8])
    scaled = other.fit(X, y.assign(weight=1000 * y["weight"]))
    assert_allclose(scaled.predict_risk(X, TIMES), expected, atol=1e-4)


def test_delayed_entry_and_start_stop_rows_give_the_same_truth():
    X, y, _ = simulate("product", 6000)
    entry = np.random.default_rng(0).uniform(-2, 4, len(y)).clip(0)
    X, y = X[y["time"] > entry], y.assign(entry=entry, id=y.index)[y["time"] > entry]
    middle = (y["entry"] + y["time"]) / 2
    rows = pd.concat(
        [y.assign(time=middle, event=False), y.assign(entry=middle)], ignore_index=True
    )
    for cohort in [(X, y), (pd.concat([X, X], ignore_index=True), rows)]:
        assert error(HazardEnsemble(20, random_state=0).fit(*cohort), "product") < 0.001


def test_copied_rows_make_no_terms_of_noise():
    X, y = (pd.concat([table] * 4, ignore_index=True) for table in simulate("noise", 500)[:2])
    assert error(HazardEnsemble(50, random_state=0).fit(X, y), "noise") < 0.004


def test_it_beats_cox_on_a_real_cohort():
    X, y = datasets.other_cohorts()["nwtco relapse"]
    is_test, scores = y.index % 2 == 0, []
    for model in (HazardEnsemble(random_state=0), CoxModel()):
        survival = model.fit(X[~is_test], y[~is_test]).predict_survival(X[is_test], [365, 1000])
        scores.append(rtif.brier_score(**y[is_test], survival=survival, times=[365, 1000]).mean())
    assert scores[0] < 0.98 * scores[1]


def test_counts_by_hand():
    y = pd.DataFrame({"entry": [0, 0, 0, 2], "time": [1, 3, 4, 5], "event": [1, 1, 0, 1]})
    counts = Periods(check_outcome(y), np.array([2, np.inf])).counts(1)
    assert_array_equal(counts.observed, [[1, 0], [0, 1], [0, 0], [0, 1]])
    assert_allclose(3 * counts.expected(np.zeros((4, 2))), [[1, 0], [1, 1], [1, 1], [0, 4]])


def test_the_regression_is_poissons():
    from sklearn.linear_model import PoissonRegressor

    rng = np.random.default_rng(0)
    Z, bins, exposure = (
        rng.normal(size=(500, 2)),
        rng.integers(2, size=(1, 500)),
        rng.random((500, 3)),
    )
    observed = rng.poisson(exposure * np.exp(0.5 * Z[:, :1] + np.outer(bins, [0, 0.5, 1])))
    term = Term("time", (0,), (np.array([0, 1]),), np.array([0, 0.5, 1]), penalty=0)
    fit = Regression(Z, np.zeros(2), np.zeros(2), 0 * exposure, exposure).refit(
        (term,), bins, observed
    )
    long = np.c_[
        Z.repeat(3, axis=0), np.outer(bins, term.by_period).ravel(), np.tile(np.eye(3), (500, 1))
    ]
    theirs = PoissonRegressor(alpha=0, fit_intercept=False, tol=1e-8)
    theirs.fit(long, (observed / exposure).ravel(), exposure.ravel())
    assert_allclose(fit.coefficients, theirs.coef_[:3], atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.filterwarnings("ignore::rtif.features.ChangedColumnWarning")
def test_awkward_cohorts_give_proper_risks(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(3, 300), rng.choice([1, 2, 8, 130])
    X = rng.standard_cauchy((n, p)).round(seed % 3) * 10.0 ** rng.integers(-6, 9, p)
    X[rng.random(X.shape) < 0.2] = np.nan
    y = pd.DataFrame(
        {"time": rng.integers(0, 2 + seed, n), "event": rng.random(n) < (seed + 1) / 12}
    )
    y.loc[:1] = [[0, True], [1, False]]
    X[:, 0] = y["time"] * (seed % 2)
    model = HazardEnsemble(10, random_state=0).fit(X, y)
    risk = model.predict_risk(-X, [0, 1])
    assert ((risk[:, 0] >= 0) & (risk[:, 0] <= risk[:, 1]) & (risk[:, 1] <= 1)).all()
    assert np.isfinite(model.summary()["gain"]).all()


@pytest.mark.parametrize("shape", [(40, 200), (200, 40)])
def test_a_ridge_on_the_components_is_a_ridge_on_the_columns(shape):
    Z = np.random.default_rng(0).normal(size=shape)
    components = Z @ principal_directions(Z)
    assert_allclose(
        components @ components.T / np.sum(components**2), Z @ Z.T / np.sum(Z**2), atol=1e-12
    )


@pytest.mark.parametrize(("is_sparse", "least"), [(False, 0.75), (True, 0.85)])
def test_the_guide_learns_from_far_more_columns_than_people(is_sparse, least):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(700, 20))
    X = rng.normal(size=(700, 3000)) + np.tile(causes, 150) * rng.random(3000)
    truth = 0.7 * X[:, :2].sum(axis=1) if is_sparse else 0.4 * causes[:, :4].sum(axis=1)
    onset = rng.exponential(np.exp(-truth[:200]))
    outcome = check_outcome(pd.DataFrame({"time": onset.clip(max=1), "event": onset < 1}))
    guide = Guide.fit(X[:200].T, np.full(3000, False), outcome, np.arange(200))[0]
    assert np.corrcoef(guide.score(X[200:].T), truth[200:])[0, 1] > least


@pytest.mark.parametrize(("spread", "most"), [(0.8, 0.95), (0, 0.3)])
def test_sixty_clinics_are_shrunk_as_far_as_they_are_alike(spread, most):
    rng = np.random.default_rng(0)
    clinic, effects = rng.integers(60, size=1500), rng.normal(0, spread, 60)
    onset = rng.exponential(np.exp(-effects[clinic]))
    X = pd.DataFrame({"clinic": pd.Categorical(clinic)})
    y = pd.DataFrame({"time": onset.clip(max=0.6), "event": onset < 0.6})
    truth = -np.expm1(-0.5 * np.exp(effects[clinic]))
    ours, cox = (
        np.mean((model.fit(X, y).predict_risk(X, [0.5])[:, 0] - truth) ** 2)
        for model in (HazardEnsemble(0), CoxModel())
    )
    assert ours < most * cox


def test_spline_cox_gets_the_risks_of_a_bend_right():
    (X, y, _), (new, _, truth) = simulate("bend"), simulate("bend", seed=1)
    spline, straight = (
        model.fit(X, y).predict_risk(new, TIMES) - truth for model in (SplineCox(), CoxModel())
    )
    assert abs(spline.mean()) < 0.015
    assert abs(spline).mean() < 0.025 < abs(straight).mean() / 2
