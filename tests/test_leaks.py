import numpy as np
import pandas as pd
import pytest

import rtif
from rtif import datasets
from rtif.baselines import CoxModel
from rtif.experiment import Model, run_experiment
from rtif.features.leaks import hashable_columns, refuse_leaks
from rtif.folds import find_copies
from rtif.outcome import check_outcome


def people(n=600, effect=0.7, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)).round(2), columns=["bmi", "crp", "sbp"])
    X["age"], X["male"] = rng.integers(50, 90, n), rng.integers(2, size=n)
    onset, leaves = rng.exponential(14 * np.exp(-effect * X["bmi"])), rng.uniform(1, 15, n)
    return X, pd.DataFrame({"time": np.minimum(onset, leaves), "event": 1 * (onset < leaves)})


def chance(y, share):
    return np.random.default_rng(1).random(len(y)) < share


LEAKS = {
    "the time in other units": lambda X, y: y["time"] * 12,
    "its logarithm": lambda X, y: np.log(y["time"]),
    "whole years of it": lambda X, y: y["time"].round(),
    "the time, with gaps": lambda X, y: y["time"].mask(chance(y, 0.4)),
    "the event, recoded": lambda X, y: 2 - y["event"],
    "the event, in words": lambda X, y: y["event"].map({0: "well", 1: "ill"}),
    "the event, with slips": lambda X, y: y["event"] ^ chance(y, 0.01),
    "the event, with gaps": lambda X, y: y["event"].mask(chance(y, 0.2)),
    "a grade for cases": lambda X, y: y["event"] * (1 + y.index % 3),
    "a cost for cases": lambda X, y: y["event"] * (1 + y.index),
    "a cause": lambda X, y: ("cause " + (y.index % 40).astype(str)).where(y["event"] == 1, ""),
    "a cause, not always known": lambda X, y: (y.index % 9).where(
        (y["event"] == 1) & chance(y, 0.8)
    ),
    "a later endpoint": lambda X, y: y["time"] + y["event"] * (y.index % 20),
    "another endpoint, in days": lambda X, y: (
        365 * y["time"].mask(chance(y, 0.4), 1 + y.index % 14)
    ).round(),
    "the age last seen": lambda X, y: np.floor(X["age"] + y["time"]),
}


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_a_column_that_gives_the_outcome_away_is_named(leak):
    X, y = people()
    with pytest.raises(ValueError, match=r"'later'.* gives away"):
        refuse_leaks(X.assign(later=leak(X, y)), check_outcome(y))
    refuse_leaks(X.assign(later=leak(X, y)), check_outcome(y), trusted=["later"])


def test_age_at_entry_is_named_when_the_time_is_age_at_exit():
    X, y = people()
    with pytest.raises(ValueError, match=r"'age' gives away .*age at entry"):
        refuse_leaks(X, check_outcome(y.assign(time=X["age"] + y["time"])))


@pytest.mark.parametrize(
    "score",
    [
        lambda X, y: rtif.nested_cv(CoxModel(), X, y, progress=False),
        lambda X, y: rtif.compare(X, y, quick=True, n_jobs=1, progress=False),
        lambda X, y: run_experiment({"a": (X, y)}, {"Cox": Model(CoxModel())}, progress=False),
        lambda X, y: CoxModel().fit(X, y).score(X, y),
        lambda X, y: rtif.RandomTargetImputationForest(30, oob_score=True).fit(X, y),
    ],
)
def test_every_way_of_scoring_has_the_guard(score):
    X, y = people(200)
    with pytest.raises(ValueError, match="'died' gives away the event"):
        score(X.assign(died=y["event"]), y)


def test_a_trusted_column_is_scored():
    X, y = people(200)
    X = X.assign(died=y["event"])
    assert rtif.nested_cv(CoxModel(), X, y, trusted=["died"], progress=False).mean > 0.75
    with pytest.raises(ValueError, match="no column 'Died' to trust"):
        rtif.nested_cv(CoxModel(), X, y, trusted=["Died"])


@pytest.mark.parametrize("same_outcome", [True, False])
@pytest.mark.parametrize("name", ["text", "number", "index"])
def test_people_who_repeat_are_named_under_any_identifier(name, same_outcome):
    (X, y), (visits, own) = people(150), people(450, seed=1)
    rows = np.repeat(np.arange(150), 3)
    X = X.iloc[rows].assign(crp=visits["crp"].to_numpy())
    y = y.iloc[rows] if same_outcome else own
    if name != "index":
        X = X.assign(ref=7 * rows if name == "number" else [f"K{k}" for k in rows]).reset_index(
            drop=True
        )
    with pytest.raises(ValueError, match=r"'(ref|\(the index\))' shows that people repeat"):
        refuse_leaks(X, check_outcome(y))


def test_no_open_cohort_is_refused_or_has_copies():
    for X, y in (datasets.open_cohorts() | datasets.other_cohorts()).values():
        yearly = y.assign(time=np.ceil(5 * y["time"] / y["time"].max()))[["time", "event"]]
        for outcome in map(check_outcome, (y, yearly)):
            refuse_leaks(X, outcome)
            copies = find_copies(hashable_columns(X), outcome.time, outcome.event)
            assert len(set(copies)) == len(X)


@pytest.mark.parametrize("seed", range(5))
def test_strong_predictors_clinics_and_dates_of_entry_are_not_leaks(seed):
    rng = np.random.default_rng(seed)
    X, y = people(effect=3, seed=seed)
    clinic, year = rng.integers(20, size=600), rng.uniform(2000, 2010, 600)
    X = X.assign(clinic=clinic, beds=clinic**2 % 17, city=clinic % 3, year=year, band=X["age"] // 5)
    y = pd.DataFrame(
        {"time": np.minimum(y["time"] * 20, 2011 - year), "event": y["time"] * 20 < 2011 - year}
    )
    refuse_leaks(X, check_outcome(y))
    with pytest.raises(ValueError, match="gives away"):
        refuse_leaks(X.assign(left=year + y["time"]), check_outcome(y))


def test_copied_rows_share_a_fold_and_noise_scores_as_noise():
    X, y = (pd.concat([table] * 3, ignore_index=True) for table in people(200, effect=0))
    forest = rtif.RandomTargetImputationForest(50, random_state=0)
    found = rtif.nested_cv(forest, X, y, {}, outer_folds=5, progress=False)
    assert (found.fold.groupby(found.fold.index % 200).nunique() == 1).all()
    assert found.mean < 0.58
    assert forest.set_params(oob_score=True).fit(X, y).oob_score_ < 0.58
    assert (
        rtif.RegressionForest(50, oob_score=True, random_state=0).fit(X, y["time"]).oob_score_
        < 0.05
    )


def test_different_people_who_match_by_chance_are_not_copies():
    rng = np.random.default_rng(0)
    stage, sex = rng.integers(4, size=3000), rng.integers(2, size=3000)
    visit = np.ceil(rng.exponential(3 * np.exp(-0.8 * stage))).clip(max=5)
    assert len(set(find_copies([stage, sex], visit, visit < 5))) == 3000


def test_people_with_few_measurements_and_no_event_are_not_copies():
    X, y = datasets.load_nafld()
    assert X.duplicated().sum() > 1000
    copies = find_copies(hashable_columns(X), y["event"].to_numpy(), np.full(len(X), True))
    assert len(set(copies)) == len(X)


def test_a_bootstrap_resample_does_not_make_the_forest_too_sure():
    (X, y), new = people(1500), people(1500, seed=1)[0]
    rows = np.random.default_rng(0).integers(1500, size=1500)
    forest = rtif.ConditionalImputationForest(200, random_state=0).fit(X.iloc[rows], y.iloc[rows])
    truth = np.exp(-5 / 14 * np.exp(0.7 * new["bmi"]))
    assert np.abs(forest.predict_survival(new, [5])[:, 0] - truth).mean() < 0.06


def test_areas_the_time_to_the_close_and_a_very_strong_predictor_are_not_leaks():
    rng, (X, y) = np.random.default_rng(0), people(1000)
    area, close = rng.integers(200, size=1000), rng.uniform(1, 12, 1000)
    X = X[["age", "male"]].assign(area=area, urban=area * 7 % 3, poor=area * 13 % 41, close=close)
    onset = rng.exponential(15, 1000)
    refuse_leaks(X, check_outcome(y.assign(time=np.minimum(onset, close), event=onset < close)))
    onset = np.exp(2 + 0.05 * (X["age"] - 70) + rng.normal(0, 0.15, 1000))
    refuse_leaks(X, check_outcome(y.assign(time=np.minimum(onset, 12), event=onset < 12)))


@pytest.mark.parametrize("leak", ["status", "last_age"])
def test_start_stop_rows_may_not_know_how_their_person_ends(leak, r_table):
    table = r_table("pbcseq").assign(last_age=lambda t: t["age"] + t["futime"] / 365.25)
    stop = table.groupby("id")["day"].shift(-1)
    y = pd.DataFrame(
        {"entry": table["day"], "time": stop.fillna(table["futime"]), "id": table["id"]}
    )
    outcome = check_outcome(y.assign(event=stop.isna() & (table["status"] == 2)))
    refuse_leaks(table[["age", "bili", "albumin", "edema"]], outcome)
    with pytest.raises(ValueError, match=f"'{leak}'.* gives away"):
        refuse_leaks(table[["age", leak]], outcome)
