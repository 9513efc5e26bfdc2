import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from rtif import propensity_weights
from rtif.primer import (
    BartLearner,
    ForestLearner,
    balance,
    datasets,
    propensity_scores,
    weighted_effects,
)
from rtif.primer.propensity import OverlapWarning


@pytest.mark.parametrize("model", ["forest", "xgboost", BartLearner(40, 200, 60)])
def test_weights_balance_three_arms(model):
    (X, arm, _), _ = datasets.simulate_study(3000)
    weights = propensity_weights(X, arm, model=model)
    assert_allclose(weights.groupby(arm).sum(), 3000, rtol=0.05)
    table = balance(X, arm, weights)
    assert table["before"].max() > 0.6
    assert (
        table["after"].max() < 0.15
    )  # the worst of eight features and three arms, so chance alone gives about 0.1


def test_chances_are_the_shares_in_each_cell():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"site": rng.choice(["a", "b"], 4000)}, index=np.arange(4000)[::-1])
    arm = pd.Series(rng.random(4000) < X["site"].map({"a": 0.2, "b": 0.7}))
    chances = propensity_scores(X, arm)
    assert_allclose(
        chances[True].groupby(X["site"]).mean(), arm.groupby(X["site"]).mean(), atol=0.005
    )
    assert propensity_weights(X, arm, stabilize=True).mean() == pytest.approx(1, abs=0.01)


def test_a_treatment_that_is_decided_gives_finite_weights_and_a_warning():
    x = np.random.default_rng(0).normal(size=(600, 1))
    with pytest.warns(OverlapWarning):
        assert np.isfinite(propensity_weights(x, x[:, 0] > 0)).all()


def test_trimming_drops_exactly_those_with_a_small_chance():
    X, arm, _ = datasets.load_nhefs()
    is_trimmed = propensity_weights(X, arm, trim=0.15) == 0
    assert is_trimmed.any()
    assert is_trimmed.equals(propensity_scores(X, arm).min(axis=1) < 0.15)


def test_the_weighted_effect_on_nhefs():
    X, arm, gain = datasets.load_nhefs()
    assert weighted_effects(arm, gain, propensity_weights(X, arm))["estimate"][0] == pytest.approx(
        3.44, abs=0.35
    )


def test_balance_and_weighted_effect_by_hand():
    arm, x, w = np.repeat([0, 1], 24), np.tile([0, 0, 0, 1], 12), np.ones(48)
    x[24:] = 1 - x[24:]
    w[x != arm] = 3
    # The means are 1/4 and 3/4, each with variance 3/16. Weighted, both are 1/2.
    assert_allclose(balance(x[:, None], arm, w).iloc[0], [0.5 / np.sqrt(3 / 16), 0])
    assert weighted_effects(arm, 10 * x + 2 * arm, w)["estimate"][0] == pytest.approx(2)


def test_a_small_study_is_adjusted_too():
    ill = np.arange(120) < 30
    treated = np.isin(np.arange(120), [*range(10), 50, 90])
    table = balance(ill[:, None], treated, propensity_weights(ill[:, None], treated))
    assert table["after"][0] < table["before"][0] / 2


def test_one_dominant_weight_is_reported():
    with pytest.warns(OverlapWarning, match="effective size is 1"):
        weighted_effects(np.arange(40) % 2, np.arange(40), [1000] + [1] * 39)


def with_sites_and_gaps(X, rng):
    site, is_gap = rng.integers(25, size=len(X)), rng.random(len(X)) < 0.2
    X["site"], X[0] = pd.Categorical(site), X[0].mask(is_gap)
    return rng.normal(0, 0.6, 25)[site] + (0.5 * X[0]).fillna(0.7)


@pytest.mark.parametrize(
    ("shape", "n_arms", "leaning", "most_left"),
    [
        ((2000, 1), 2, lambda X, _: 0.8 * X[0], 0.06),
        ((2000, 20), 2, lambda X, _: 0.2 * X.sum(axis=1), 0.06),
        ((2000, 10), 3, lambda X, _: 0.3 * X.sum(axis=1), 0.06),
        ((2000, 4), 2, with_sites_and_gaps, 0.06),
        ((2000, 4), 2, lambda X, _: X[0].abs() + (X[1] > 0.5) - 1, 0.12),
        ((100, 5), 2, lambda X, _: 0.8 * X[0], 0.25),
        ((400, 150), 2, lambda X, _: X[0], 0.25),
    ],
)
def test_weights_remove_the_confounding(shape, n_arms, leaning, most_left):
    before, after = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=shape))
        lean = leaning(X, rng).to_numpy()
        chances = softmax(np.outer(np.linspace(0, 1, n_arms), lean), axis=0)
        arm = (rng.random(len(X)) > chances.cumsum(axis=0)).sum(axis=0)
        weights = propensity_weights(X, arm, model=ForestLearner(60))
        for gaps, w in [(before, np.ones(len(X))), (after, weights)]:
            means = np.bincount(arm, w * lean) / np.bincount(arm, w)
            gaps.append(means[-1] - means[0])
    assert abs(np.mean(after)) < most_left * np.mean(before)


@pytest.mark.parametrize(
    "table",
    [
        lambda rng: rng.normal(size=(100, 100)),
        lambda rng: rng.normal(size=(1000, 20)),
        lambda rng: pd.DataFrame({"site": pd.Categorical(rng.integers(25, size=300))}),
        lambda rng: np.ones((100, 1)),
    ],
)
def test_weights_stay_even_in_a_trial(table):
    rng = np.random.default_rng(0)
    X = table(rng)
    weights = propensity_weights(X, rng.integers(2, size=len(X)))
    assert weights.sum() ** 2 / np.sum(weights**2) > 0.9 * len(X)
    assert weights.max() < 7
