"""Delayed entry, start/stop rows, clusters and weights. The values are from R's survival 3.8."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import rtif
from rtif import CoxModel, datasets
from rtif.baselines import BoostedCox, LogRankForest

QUICK = {"quick": True, "n_jobs": 1, "progress": False}
R_CLUSTERED = [[-0.0335798276, -0.0059724712], [0.0056859916, 0.0091190250]]
R_DELAYED = [[-0.0286661487, -0.0085423448], [0.0051382592, 0.0086184474]]
FORESTS = [
    kind(50, random_state=0)
    for kind in (
        rtif.ConditionalImputationForest,
        rtif.RandomTargetImputationForest,
        rtif.IPCWeightedForest,
    )
]
each_forest = pytest.mark.parametrize("forest", FORESTS, ids=lambda model: type(model).__name__)
ROWS = pd.DataFrame(
    [(1, 0, 2, 1, 0), (2, 0, 1, 0, 0), (2, 1, 4, 1, 1), (3, 0, 3, 1, 0), (4, 0, 3, 0, 0),
     (4, 3, 7, 0, 1), (5, 0, 6, 1, 0), (6, 0, 2, 0, 0), (6, 2, 5, 1, 1)],
    columns=["id", "entry", "time", "event", "x"],
).astype({"entry": float, "time": float})  # fmt: skip


def first_term(table):
    return CoxModel(ridge=0).fit(table[["x"]], table.drop(columns="x")).summary().iloc[0]


def cut(table, at):
    is_cut = (table["entry"] < at) & (at < table["time"])
    before = table[is_cut].assign(time=at, event=0)
    return pd.concat(
        [before, table.assign(entry=table["entry"].mask(is_cut, at))], ignore_index=True
    )


def test_an_entry_that_ties_an_event_comes_after_it():
    y = pd.DataFrame(
        {"entry": [0, 0, 2, 2, 3, 1], "time": [2, 5, 4, 6, 7, 3], "event": [1, 1, 1, 0, 1, 0]}
    )
    X, expected = np.ones((6, 1)), [2 / 3, 1 / 2, 1 / 3]
    assert_allclose(1 - rtif.cumulative_incidence(**y, times=[2, 4, 5]), expected)
    assert_allclose(CoxModel().fit(X, y).predict_survival(X, [2, 4, 5])[0], expected)
    assert rtif.concordance_index(**y, risk=[5, 2, 1, 3, 0, 4]) == pytest.approx(4 / 7)


def test_a_lone_early_entrant_does_not_take_everyone_with_them():
    y = pd.DataFrame({"entry": [0, 2, 2, 2, 2], "time": [1, 3, 4, 5, 6], "event": [1, 1, 0, 1, 0]})
    model = CoxModel().fit(X := np.ones((5, 1)), y)
    with pytest.warns(UserWarning, match=r"Almost no one was at risk at [12]"):
        assert np.isnan(model.predict_survival(X, [5])).all()
    with pytest.raises(ValueError, match="Almost no one was at risk"):
        rtif.cumulative_incidence(**y, times=5)
    assert_allclose(model.predict_survival(X, [5], given=2), 0.375)
    assert_allclose(rtif.cumulative_incidence(**y, times=5, given=2), 0.625)


def test_no_risk_is_carried_across_a_stretch_with_almost_no_one():
    rng = np.random.default_rng(0)
    entry = np.repeat([0, 12], [600, 400])
    wait = rng.exponential(100, 1000)
    y = pd.DataFrame({"entry": entry, "time": entry + wait.clip(max=10), "event": wait < 10})
    y.loc[0] = 0, 11, True
    with pytest.raises(ValueError, match=r"at risk at 1[12]"):
        rtif.cumulative_incidence(**y, times=20)
    model = CoxModel().fit(X := np.ones((1000, 1)), y)
    with pytest.warns(UserWarning, match=r"at risk at 1[12]"):
        risk = model.predict_risk(X[:2], [10, 20], given=[0, 12])
    assert_allclose(risk, [[0.095, np.nan], [0, 0.077]], atol=0.03)


def test_there_is_no_risk_or_score_at_ages_when_no_one_was_followed():
    rng = np.random.default_rng(0)
    entry, wait = rng.choice([40, 40, 60], 400), rng.exponential(30, 400)
    y = pd.DataFrame({"entry": entry, "time": entry + wait.clip(max=10), "event": wait < 10})
    with pytest.warns(UserWarning, match="Almost no one was at risk"):
        risk = (
            CoxModel()
            .fit(X := np.ones((400, 1)), y)
            .predict_risk(X[:3], [50, 59], given=[40, 55, 40])
        )
    assert np.isnan(risk).tolist() == [[False, True]] * 3
    with pytest.warns(UserWarning, match="no Brier score at 57"):
        assert np.isnan(rtif.brier_score(**y, survival=np.full(400, 0.5), times=57))


def test_large_clusters_that_mean_nothing_do_not_flatten_the_risks():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 40))
    y = pd.DataFrame({"time": rng.exponential(np.exp(-X[:, :4].sum(axis=1) / 2)), "event": 1})
    spreads = [
        clone(FORESTS[0]).fit(X, each).predict_risk_score(X).std()
        for each in (y, y.assign(id=y.index % 10))
    ]
    assert spreads == pytest.approx([1, 1], abs=0.08)


def test_one_cluster_has_no_error_and_rounding_is_no_feature():
    X, y = datasets.other_cohorts()["veteran death"]
    X = X[["karno"]].assign(same=np.where(X.index % 2, 0.1 + 0.2, 0.3))
    table = CoxModel().fit(X, y.assign(id=1)).summary()
    assert table["se"].isna().to_dict() == {"karno": True}


def test_start_stop_rows_need_both_entry_and_id():
    X, y = datasets.load_heart()
    with pytest.raises(ValueError, match="shows that people repeat: one row starts where"):
        rtif.nested_cv(CoxModel(), X, y.drop(columns="id"))
    with pytest.raises(ValueError, match="start/stop rows"):
        CoxModel().fit(X, y.drop(columns="entry"))


def test_correlated_terms_are_not_taken_for_separation():
    X, y = datasets.load_nafld()
    X = X[["bmi"]].dropna().assign(square=X["bmi"] ** 2)
    assert "note" not in CoxModel().fit(X, y.loc[X.index]).summary()


@pytest.mark.parametrize("table", [ROWS, cut(cut(ROWS, 1.5), 4)])
def test_start_stop_rows_however_they_are_cut(table):
    assert_allclose(first_term(table)[["coefficient", "se"]], [-0.467618, 0.600487], atol=1e-6)


def test_a_gap_between_rows_is_allowed():
    table = ROWS.assign(entry=ROWS["entry"].mask(ROWS.index == 5, 4.5))
    assert first_term(table)["coefficient"] == pytest.approx(-0.375138, abs=1e-6)


@pytest.mark.parametrize("scale", [1, 1000])
def test_weights_and_their_robust_error(scale):
    y = pd.DataFrame(
        {
            "time": range(1, 7),
            "event": [1, 1, 0, 1, 1, 0],
            "weight": scale * np.array([2, 1, 3, 1, 2, 1]),
        }
    )
    term = first_term(y.assign(x=[1, 0, 1, 1, 0, 0]))
    assert_allclose(term[["coefficient", "se"]], [1.258218, 1.274663], atol=1e-6)
    assert rtif.concordance_index(**y, risk=[6, 2, 5, 4, 1, 3]) == pytest.approx(0.75)


def test_heart():
    X, y = datasets.load_heart()
    model = CoxModel(ridge=0).fit(X, y)
    assert_allclose(
        model.summary()["coefficient"],
        [0.0271666410, -0.1463463457, -0.6372098900, -0.0102507724],
        atol=1e-8,
    )
    assert model.score(X, y) == pytest.approx(0.6357601239)


def test_ties_weights_clusters_and_entry_together(r_table):
    table = r_table("veteran")
    row = np.arange(len(table))
    y = pd.DataFrame(
        {"time": np.ceil(table["time"] / 30), "event": table["status"], "weight": 1 + row % 4}
    )
    X = table[["karno", "age"]]
    clustered = CoxModel(ridge=0).fit(X, y.assign(id=row // 3)).summary()
    assert_allclose(clustered[["coefficient", "se"]].T, R_CLUSTERED, rtol=1e-6)
    delayed = (
        CoxModel(ridge=0).fit(X, y.assign(entry=np.floor(y["time"] * (row % 3) / 3))).summary()
    )
    assert_allclose(delayed[["coefficient", "se"]].T, R_DELAYED, rtol=1e-6)


def test_age_as_the_clock_in_flchain():
    X, y = datasets.load_flchain("any")
    ages = pd.DataFrame(
        {"entry": X["age"], "time": X["age"] + y["time"] / 365.25, "event": y["event"]}
    )
    risk = rtif.cumulative_incidence(**ages[y["time"] > 0], times=[70, 80])
    assert_allclose(risk, [0.1611009598, 0.3814582418])


def test_the_summary_names_its_terms_and_has_Rs_errors(r_table):
    table = r_table("veteran").rename(columns={"status": "event"})
    y = table[["time", "event"]]
    plain = CoxModel(ridge=0).fit(table[["karno", "age", "trt"]], y).summary()
    assert list(plain) == ["coefficient", "se", "hazard_ratio", "lower", "upper"]
    assert_allclose(plain["se"], [0.0052324149, 0.0091873847, 0.1855306650], rtol=1e-7)
    assert_allclose(np.log(plain["upper"]), plain["coefficient"] + 1.959964 * plain["se"], 1e-5)
    X = table[["age", "celltype"]].assign(age=table["age"].mask(table.index % 9 == 0))
    terms = CoxModel().fit(X, y).summary().index
    assert {"age", "age: missing vs known", "celltype: adeno vs smallcell"} < set(terms)


def test_separation_and_repeated_columns_are_said(r_table):
    X, y = (
        pd.DataFrame({"x": [1, 1, 1, 0, 0, 0]}),
        pd.DataFrame({"time": range(1, 7), "event": [1] * 5 + [0]}),
    )
    assert CoxModel(ridge=0).fit(X, y).summary().loc["x", "hazard_ratio"] == np.inf
    assert "only by the ridge" in CoxModel().fit(X, y).summary().loc["x", "note"]
    X, y = datasets.other_cohorts()["veteran death"]
    X = X[["karno", "age"]].assign(
        months=12 * X["age"], spared=(y["event"] == 0) & (X.index % 2 == 0)
    )
    for ridge, word in [(0, "infinite"), (1, "held")]:
        notes = CoxModel(ridge).fit(X, y).summary()["note"]
        assert [note.partition(" ")[0].strip(":") for note in notes] == [
            "",
            "cannot",
            "cannot",
            word,
        ]


def test_robust_intervals_hold_the_truth_in_weighted_clusters():
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        family = np.repeat(np.arange(80), 3)
        x, luck = rng.integers(2, size=80)[family], rng.exponential(size=80)[family]
        onset = np.where(rng.random(240) < 0.7, luck, rng.exponential(size=240)) / np.exp(0.5 * x)
        table = pd.DataFrame({"time": np.minimum(onset, 1), "event": onset < 1, "x": x})
        term = first_term(table.assign(id=family, weight=rng.uniform(0.3, 3, 240)))
        held.append(term["lower"] < np.exp(0.5) < term["upper"])
    assert 0.91 <= np.mean(held) <= 0.99


def test_a_landmark_uses_only_what_was_known():
    X, y = rtif.landmark(ROWS[["x"]], ROWS.drop(columns="x"), at=2)
    assert X["x"].tolist() == [1, 0, 0, 0, 1]
    assert y.to_dict("list") == {
        "time": [2, 1, 5, 4, 3],
        "event": [1, 1, 0, 1, 1],
        "id": [2, 3, 4, 5, 6],
    }
    shuffled = cut(cut(ROWS, 3.5), 4.5).sample(frac=1, random_state=0)
    again = rtif.landmark(shuffled[["x"]], shuffled.drop(columns="x"), at=2)[1]
    assert again.sort_values("id").to_dict("list") == y.to_dict("list")
    with_gap = ROWS.assign(entry=ROWS["entry"].mask(ROWS.index == 8, 3)).drop(columns="x")
    assert rtif.landmark(ROWS[["x"]], with_gap, 1)[1].iloc[-1].tolist() == [1, 0, 6]


@pytest.mark.parametrize(
    ("model", "column"),
    [*((forest, "entry") for forest in FORESTS), (BoostedCox(), "weight"), (LogRankForest(), "id")],
)
def test_a_column_that_a_model_cannot_use_is_refused_by_name(model, column, cohort):
    X, y = cohort
    with pytest.raises(ValueError, match=f"cannot use the column '{column}' of y. CoxModel"):
        clone(model).fit(X, y.assign(**{column: 1e-6}))


def case_cohort(seed=0, n=20_000):
    """Keep every case and a tenth of the rest. Give X, y and the true risk by time 10."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["age", "a", "b"])
    rate = 0.005 * np.exp(0.7 * X["age"])
    onset, leaves = rng.exponential(1 / rate), rng.uniform(5, 20, n)
    y = pd.DataFrame({"time": np.minimum(onset, leaves), "event": onset < leaves})
    is_kept = y["event"] | (rng.random(n) < 0.1)
    return (
        X[is_kept],
        y.assign(weight=np.where(y["event"], 1, 10))[is_kept],
        -np.expm1(-10 * rate[is_kept]),
    )


@pytest.mark.parametrize(
    "model",
    [CoxModel(), FORESTS[0], rtif.HazardEnsemble(20, random_state=0)],
    ids=["Cox", "forest", "ensemble"],
)
def test_weights_undo_the_sampling(model):
    X, y, truth = case_cohort()
    assert np.abs(clone(model).fit(X, y).predict_risk(X, [10])[:, 0] - truth).mean() < 0.015
    assert clone(model).fit(X, y[["time", "event"]]).predict_risk(X, [10]).mean() > 3 * truth.mean()


@each_forest
def test_weights_reach_the_trees_and_their_scale_does_not(forest):
    X, y, _ = case_cohort(n=3000)
    y["weight"] *= 1 + (y["time"] > 5)
    plain, once, many = (
        clone(forest).fit(X, each).predict(X)
        for each in (y[["time", "event"]], y, y.assign(weight=1000 * y["weight"]))
    )
    assert_allclose(once, many)
    assert once.mean() > plain.mean() + 0.3


def families(n=120):
    """Noise, in which the five members of a family are much alike."""
    rng, family = np.random.default_rng(0), np.repeat(np.arange(n), 5)
    X = pd.DataFrame(rng.normal(size=(n, 4))[family] + rng.normal(0, 0.05, (5 * n, 4)))
    onset = rng.exponential(size=n)[family] * rng.uniform(0.9, 1.1, 5 * n)
    return X, pd.DataFrame({"time": np.minimum(onset, 1), "event": onset < 1, "id": family})


@each_forest
def test_a_cluster_is_never_split(forest):
    X, y = families()
    found = rtif.nested_cv(forest, X, y, {}, outer_folds=5, progress=False)
    assert found.fold.groupby(y["id"]).nunique().max() == 1
    split = rtif.nested_cv(forest, X, y.drop(columns="id"), {}, outer_folds=5, progress=False)
    assert found.mean < 0.6 < 0.63 < split.mean


def test_a_cluster_is_out_of_bag_as_one():
    X, y = families()
    assert clone(FORESTS[1]).set_params(oob_score=True).fit(X, y).oob_score_ < 0.6
    spreads = [
        clone(FORESTS[0]).fit(X, each).predict_risk_score(X + 0.5).std()
        for each in (y, y.drop(columns="id"))
    ]
    assert spreads[0] < spreads[1] / 2


def test_compare_on_start_stop_rows(tmp_path):
    found = rtif.compare(*datasets.load_heart(), tmp_path, **QUICK)
    assert set(found.results["model"]) == {"Cox", "Spline Cox", "Hazard ensemble", "Age alone"}
    assert found.results[["people", "events"]].iloc[0].tolist() == [103, 75]
    assert found.results[["uno_c", "brier"]].notna().all(axis=None)
    assert "a way to use 'entry': IPC forest, RTIF, XGBoost, Conditional forest" in repr(found)


def test_compare_with_age_as_the_clock(tmp_path):
    X, y = datasets.load_flchain("any")
    X, y = X[y["time"] > 0], y[y["time"] > 0]
    ages = pd.DataFrame(
        {"entry": X["age"], "time": X["age"] + y["time"] / 365.25, "event": y["event"]}
    )
    groups = rtif.compare(X.drop(columns="age"), ages, tmp_path, horizon=80, **QUICK).calibration
    assert groups["observed"].mean() == pytest.approx(groups["predicted"].mean(), abs=0.04)
    assert groups.groupby("model")["observed"].is_monotonic_increasing.all()
    with pytest.raises(ValueError, match="'last' gives away the time"):
        rtif.nested_cv(CoxModel(), X.assign(last=ages["time"].round()), ages)


def test_compare_weights_its_scores():
    X, y, _ = case_cohort(n=8000)
    found = rtif.compare(X, y, horizon=10, **QUICK)
    groups = found.calibration.query("model == 'Cox'")
    assert_allclose(groups["observed"], groups["predicted"], rtol=0.3, atol=0.01)
    assert found.results.set_index("model").loc["Cox", "brier"] < 0.04
