from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import rtif
from rtif.experiment import Model, Protocol, checkpoints, paper_models, run_experiment
from rtif.experiment.plan import NestedPlan

GRID = {"min_samples_leaf": [5, 20]}


@pytest.fixture
def fitted(monkeypatch):
    """The folds that have been fitted, as against read back."""
    calls, fit_fold = [], NestedPlan.fit_fold
    monkeypatch.setattr(NestedPlan, "fit_fold", lambda *a: calls.append(a[1]) or fit_fold(*a))
    return calls


def run(folder, X, y, trees=5, grid=GRID, folds=(3, 2, 0), **options):
    models = paper_models(trees, grid)
    return run_experiment(
        {"a": (X, y)}, models, Protocol(*folds), checkpoints=folder, progress=False, **options
    )


def test_it_gives_nested_cvs_scores(cohort):
    folds = run(None, *cohort).query("model == 'RTIF'")
    forest = rtif.RandomTargetImputationForest(5)
    expected = rtif.nested_cv(forest, *cohort, GRID, outer_folds=3, inner_folds=2, progress=False)
    assert folds["c_index"].tolist() == expected.scores.tolist()
    assert (folds["people"].sum(), folds["events"].sum()) == (300, cohort[1]["event"].sum())


def test_only_lost_or_damaged_folds_are_fitted_again(cohort, tmp_path, fitted):
    first = run(tmp_path, *cohort)
    lost, damaged, *_ = sorted(tmp_path.iterdir())
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:20])
    fitted.clear()
    assert_frame_equal(run(tmp_path, *cohort), first, check_exact=True)
    assert len(fitted) == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: {"X": X.assign(age=X["age"].mask(X.index == 1000, 49))},
        lambda X, y: {"X": X.astype({"age": "category"})},
        lambda X, y: {"y": y.assign(time=y["time"] + 1)},
        lambda X, y: {"y": y.assign(upper=200)},
        lambda X, y: {"trees": 6},
        lambda X, y: {"grid": {"min_samples_leaf": [5, 21]}},
        lambda X, y: {"folds": (3, 3, 0)},
        lambda X, y: {"folds": (3, 2, 1)},
        lambda X, y: {"horizons": {"a": 50}},
    ],
)
def test_a_checkpoint_is_never_used_for_other_data_or_settings(cohort, tmp_path, fitted, change):
    X, y = cohort
    run(tmp_path, X, y)
    run(tmp_path, **{"X": X, "y": y} | change(X, y))
    assert len(fitted) == 12


def test_a_fault_names_its_outcome(cohort):
    with pytest.raises(ValueError, match=r"^a: There are no events"):
        run(None, cohort[0], cohort[1].assign(event=0))


def test_a_checkpoint_does_not_outlive_an_edit_to_ones_own_model(cohort, tmp_path, fitted):
    for sign in ("+", "+", "-"):
        code = f"class Mine(Base):\n def predict(self, X): return {sign}Base.predict(self, X)"
        exec(code, names := {"Base": rtif.RandomTargetImputationForest, "__name__": "notebook"})
        models = {"mine": Model(names["Mine"](3))}
        run_experiment({"a": cohort}, models, Protocol(2), checkpoints=tmp_path, progress=False)
    assert len(fitted) == 4


def test_a_checkpoint_follows_every_file_of_the_package(monkeypatch):
    before, read = checkpoints._code.__wrapped__(), Path.read_bytes
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: read(path) + b" " * (path.name == "nodes.py")
    )
    assert checkpoints._code.__wrapped__() != before
