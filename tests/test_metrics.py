import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index as lifelines_c
from sksurv.metrics import concordance_index_censored

from rtif import concordance_index, count_pairs, uno_concordance
from rtif.metrics import NoUsablePairsWarning


def test_Rs_value_on_lung_cancer(r_table):
    lung = r_table("cancer")
    outcome = lung["time"], lung["status"] == 2
    assert count_pairs(*outcome, risk=lung["age"]) == (10_717, 8_706, 591)
    assert concordance_index(*outcome, risk=lung["age"]) == pytest.approx(0.5502398321, abs=1e-10)
    time, age = lung["time"].to_numpy(), lung["age"].to_numpy()
    usable = outcome[1].to_numpy()[:, None] & (time[:, None] < time)  # the paper's equation 4
    assert concordance_index(*outcome, risk=age, ties="paper") == np.mean(
        (age[:, None] > age)[usable]
    )


def test_Rs_values_on_veteran(r_table):
    veteran = r_table("veteran")[["time", "status", "karno", "age", "trt"]]
    outcome = veteran["time"], veteran["status"]
    pairs = count_pairs(*outcome, predicted_time=veteran["karno"])
    assert pairs == (5_674, 1_989, 1_141)
    assert pairs.c_index() == pytest.approx(0.7092798728, abs=1e-10)
    risk = CoxPHFitter().fit(veteran, "time", "status").predict_partial_hazard(veteran)
    assert concordance_index(*outcome, risk=risk) == pytest.approx(0.7119491140, abs=1e-10)


def test_Rs_value_on_flchain(r_table):
    table = r_table("flchain")
    c = concordance_index(table["futime"], table["death"], risk=table["age"])
    assert c == pytest.approx(0.7788174283, abs=1e-10)


def test_tied_times_by_hand():
    assert concordance_index([1, 2, 2, 2, 3], [1, 1, 1, 0, 0], risk=[5, 4, 1, 3, 2]) == 0.75


@pytest.mark.parametrize("seed", range(20))
def test_counts_match_both_libraries(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(20, 200)
    time, risk = rng.integers(0, 2 + 3 * seed, n), rng.integers(-3, seed**2, n)
    event = rng.random(n) < 0.5
    pairs = count_pairs(time, event, risk=risk)
    assert pairs == concordance_index_censored(event, time, risk)[1:4]
    assert pairs == count_pairs(time, event, predicted_time=-risk)
    assert pairs.c_index() == pytest.approx(lifelines_c(time, -risk, event))


def test_counts_do_not_overflow():
    n = 100_000
    assert count_pairs(np.arange(n), np.ones(n), risk=np.arange(n)) == (0, n * (n - 1) // 2, 0)


def test_a_constant_prediction():
    assert concordance_index([1, 2, 3], [1, 1, 0], risk=[7, 7, 7]) == 0.5
    assert concordance_index([1, 2, 3], [1, 1, 0], risk=[7, 7, 7], ties="paper") == 0


@pytest.mark.parametrize("event", [[0, 0, 1], [0, 0, 0]])
def test_no_usable_pair_gives_nan_and_a_warning(event):
    with pytest.warns(NoUsablePairsWarning):
        assert np.isnan(concordance_index([1, 2, 3], event, risk=[1, 2, 3]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"risk": [1, 2], "predicted_time": [1, 2]}, "exactly one"),
        ({"risk": [1, np.nan]}, "'risk' must be a finite number, but is nan in row 1"),
        ({"predicted_time": [np.inf, 1]}, "inf in row 0"),
        ({"risk": [1, 2, 3]}, "lengths differ"),
        ({"risk": [[1], [2]]}, "one value a row"),
        ({"risk": pd.Series([1, 2], [1, 0])}, "different indexes"),
        ({"risk": [1, 2], "ties": "none"}, "ties must be"),
    ],
)
def test_bad_scores_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        concordance_index(pd.Series([1, 2]), [1, 0], **arguments)


def test_Rs_values_of_unos_c(r_table):
    veteran, lung = r_table("veteran")[["time", "status", "karno", "age", "trt"]], r_table("cancer")
    outcome = veteran["time"], veteran["status"]
    risk = CoxPHFitter().fit(veteran, "time", "status").predict_partial_hazard(veteran)
    assert uno_concordance(*outcome, risk=risk) == pytest.approx(0.7013675761, abs=1e-9)
    early = uno_concordance(*outcome, predicted_time=veteran["karno"], horizon=100)
    assert early == pytest.approx(0.7476642639, abs=1e-9)
    by_age = uno_concordance(lung["time"], lung["status"] == 2, risk=lung["age"])
    assert by_age == pytest.approx(0.5492307257, abs=1e-9)


def test_the_papers_rule_leaves_out_pairs_with_equal_times():
    outcome, risk = ([1, 2, 2, 2, 3], [1, 1, 1, 0, 0]), [5, 4, 1, 3, 2]
    assert count_pairs(*outcome, risk=risk, ties="paper") == (5, 1, 0)
    assert concordance_index(*outcome, risk=risk, ties="paper") == 5 / 6
