"""Recompute a piece of each long run, so that a stored table cannot outlive the code."""

import json

import pandas as pd
import pytest

from rtif import elsa
from rtif.datasets import load_flchain, load_nafld, other_cohorts
from rtif.experiment import newer_models, paper_models, run_experiment, untuned_models
from rtif.plan import NestedPlan
from tools import primer_results
from tools.stored import RESULTS


def stored(name, outcome):
    folds = pd.read_csv(RESULTS / f"{name}.csv")
    about = json.loads((RESULTS / f"{name}.json").read_text())
    return folds[folds["outcome"] == outcome].set_index(["model", "fold"]), about


def first_fold(estimator, cohort, grid):
    return NestedPlan.make(estimator, *cohort, grid).run_fold(0)


def synthetic_stroke():
    return elsa.harmonize(elsa.synthetic_download()).cohorts["stroke"]


@pytest.mark.parametrize("table", sorted(RESULTS.glob("*.csv")), ids=lambda path: path.stem)
def test_each_says_how_it_was_made(table):
    about = json.loads(table.with_suffix(".json").read_text())
    assert {"command", "seed", "versions", "data"} <= about.keys()


@pytest.mark.parametrize(
    ("name", "outcome", "load"),
    [
        ("real_cohorts", "NAFLD stroke", lambda: load_nafld("stroke")),
        ("synthetic_study", "stroke", synthetic_stroke),
    ],
)
def test_the_chosen_setting_gives_the_stored_score(name, outcome, load):
    folds, about = stored(name, outcome)
    cohort = load()
    for model, (estimator, *_) in paper_models(about["trees"]).items():
        row = folds.loc[model, 0]
        grid = {setting: [int(row[setting])] for setting in about["grid"]}
        assert first_fold(estimator, cohort, grid).score == pytest.approx(row["c_index"], abs=1e-6)


def test_the_tuning_chooses_the_stored_setting():
    folds, about = stored("real_cohorts", "flchain nervous")
    estimator = paper_models(about["trees"])["IPC forest"].estimator
    chosen = first_fold(estimator, load_flchain("nervous"), about["grid"]).params
    assert chosen == folds.loc[("IPC forest", 0), list(chosen)].to_dict()


def test_the_comparison_of_every_model():
    folds, about = stored("real_comparison", "lung death")
    cohorts = {"lung death": other_cohorts()["lung death"]}
    again = run_experiment(cohorts, untuned_models(), horizons=about["horizons"], progress=False)
    scores = ["c_index", "uno_c", "brier"]
    errors = (again.groupby("model")[scores].mean() - folds.groupby("model")[scores].mean()).abs()
    assert errors.drop("XGBoost").max(axis=None) < 1e-4
    assert errors.loc["XGBoost"].max() < 0.03  # it may differ between processors


def test_the_comparison_on_synthetic_data():
    folds, _ = stored("synthetic_comparison", "stroke")
    cohort = synthetic_stroke()
    for model in ("Cox", "Conditional forest"):
        score = first_fold(newer_models("confage")[model].estimator, cohort, {}).score
        assert score == pytest.approx(folds.loc[(model, 0), "c_index"], abs=1e-3)


def test_the_simulations_of_the_primers_methods():
    effects = pd.read_csv(RESULTS / "effects_simulation.csv")
    first = effects.query(
        "model == 'forest' and method == 'doubly_robust' and binary and seed == 0"
    )
    again = primer_results.one_study("forest", "doubly_robust", True, 0)
    columns = ["estimate", "lower", "upper", "truth"]
    assert again[columns].to_numpy() == pytest.approx(first[columns].to_numpy(), abs=1e-3)
    selections = pd.read_csv(RESULTS / "selection_simulation.csv")
    assert primer_results.one_selection("forest", False, 0) == selections.iloc[0].to_dict()


def test_the_primers_tables():
    for name, again in zip(
        primer_results.TABLES, primer_results.on_the_trial("forest"), strict=True
    ):
        kept = pd.read_csv(RESULTS / f"{name}.csv").query("model == 'forest'")
        numbers = again.select_dtypes("number")
        assert kept[list(numbers)].to_numpy() == pytest.approx(numbers.to_numpy(), rel=2e-3)
