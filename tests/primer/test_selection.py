import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rtif import propensity_weights, select_variables
from rtif.primer import BartLearner, BoostingLearner, ForestLearner, datasets, score_selection
from rtif.primer.learners import Fit, Learner

QUICK = {"forest": ForestLearner(80), "xgboost": "xgboost"}


@pytest.mark.parametrize("model", QUICK)
@pytest.mark.parametrize("binary", [False, True])
def test_elimination_keeps_signals_and_follows_the_one_standard_error_rule(model, binary):
    found = select_variables(
        *datasets.simulate_signals(2000, binary=binary), model=QUICK[model], progress=False
    )
    assert {"signal1", "signal2"} <= set(found.selected)
    assert sum(name.startswith("noise") for name in found.selected) <= 1
    path = found.path
    assert list(path.index) == [14, 12, 10, 8, 7, 6, 5, 4, 3, 2, 1, 0]
    is_near_best = path["error"] <= path["error"].min() + path["sem"]
    assert set(found.selected) == set(path["columns"][is_near_best].iloc[-1])


@pytest.mark.parametrize("model", QUICK)
def test_nothing_is_selected_from_noise(model):
    X, y = datasets.simulate_signals(500)
    assert (
        select_variables(X.filter(like="noise"), y, model=QUICK[model], progress=False).selected
        == []
    )


@pytest.mark.parametrize("model", QUICK)
def test_the_risk_factors_of_a_rare_outcome_are_found(model):
    found = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(3000, 6)))
        ill = rng.random(3000) < expit(-3.5 + 0.6 * X[0] + 0.5 * X[1])
        found += select_variables(X, ill, model=QUICK[model], progress=False).selected
    n_real = sum(column < 2 for column in found)
    assert n_real >= (5 if model == "forest" else 4)  # of six; XGBoost often misses the weaker
    assert len(found) - n_real <= 3


@pytest.mark.parametrize(
    "model", [ForestLearner(50), BoostingLearner(30), BartLearner(20, 100, 50, thin=1)]
)
def test_nothing_is_selected_from_wide_noise(model):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(100, 100)), rng.integers(2, size=100)
    found = select_variables(X, y, model=model, n_permutations=20, progress=False)
    assert found.selected == []
    if found.path is None:  # some columns pass their own thresholds by luck
        assert found.evidence.eval("importance > threshold").any()
    else:  # no set seems to beat the variance of a coin by much
        assert found.path["error"].min() > 0.23


def test_bart_finds_signals_by_their_shares_of_the_splits():
    X, y = datasets.simulate_signals(600)
    X = X.assign(noise9=np.random.default_rng(0).choice(["u", "v", "w", None], 600))
    found = select_variables(
        X, y, model=BartLearner(20, 150, 100, thin=1), n_permutations=20, progress=False
    )
    assert {"signal1", "signal2"} <= set(found.selected)
    assert sum(name.startswith("noise") for name in found.selected) <= 1
    assert found.evidence["importance"].sum() == pytest.approx(1, abs=1e-3)
    assert found.evidence["selected"].equals(found.evidence.eval("importance > threshold"))


def test_a_scored_fold_takes_no_part_in_selection():
    trained = []

    class Spy(Learner):
        def fit(self, task, seed):
            trained.append(task.counts > 0)
            return Fit(lambda columns: columns[0], lambda: -1.0 * task.features)

    X, y = datasets.simulate_signals(200)
    folds = score_selection(X[["signal1", "noise1"]], y, model=Spy(), progress=False)
    assert folds["selected"].tolist() == [["signal1"]] * 5
    ever_seen = np.reshape(trained, (5, -1, 200)).any(axis=1)
    assert ((~ever_seen).sum(axis=0) == 1).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: {"y": y + 1}, "holds only 1, 2.*== 2"),
        (lambda X, y: {"y": y.mask(y.index == 3)}, "nan in row 3"),
        (lambda X, y: {"y": 0 * y}, "holds only 0"),
        (lambda X, y: {"y": y.index < 3}, "Only 3 people"),
        (lambda X, y: {"y": y[::-1]}, "different indexes"),
        (lambda X, y: {"X": X.assign(dead=2 - y)}, "'dead' of X is the outcome"),
        (lambda X, y: {"model": "tree"}, "model must be one of"),
        (lambda X, y: {"alpha": 5}, "alpha"),
    ],
)
def test_bad_input(change, message):
    X, y = datasets.simulate_signals(100, binary=True)
    with pytest.raises(ValueError, match=message):
        select_variables(**{"X": X, "y": y} | change(X, y))


def test_copied_rows_do_not_make_noise_look_useful():
    rng = np.random.default_rng(0)
    rows = np.tile(np.arange(150), 3)
    X, y = pd.DataFrame(rng.normal(size=(150, 6))[rows]), rng.integers(2, size=150)[rows]
    assert select_variables(X, y, progress=False).selected == []
    assert propensity_weights(X, y, progress=False).mean() == pytest.approx(2, abs=0.15)
