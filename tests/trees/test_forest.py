import os
import signal
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

from rtif.trees import bootstrap_counts, grow_forest, try_settings

N = 300
COLUMNS = np.random.default_rng(0).normal(size=(4, N))
COLUMNS[3] = np.arange(N) % 7 + 1
TARGETS = COLUMNS[0] + COLUMNS[3] % 2


def bootstrap(rng):
    return bootstrap_counts(N, rng), TARGETS


def grow(draw=bootstrap, **changes):
    settings = {"n_trees": 12, "max_features": 2, "min_leaf": 3, "seed": 1, "out_of_bag": True}
    return grow_forest(COLUMNS, np.arange(4) == 3, draw, **settings | changes)


def test_the_forest_is_the_mean_of_its_trees():
    forest, _ = grow()
    assert_allclose(forest.predict_each_tree(COLUMNS).mean(axis=1), forest.predict(COLUMNS))


def test_out_of_bag_uses_only_the_trees_that_left_a_row_out():
    left_out = []

    def recording(rng):
        counts, targets = bootstrap(rng)
        left_out.append(counts == 0)
        return counts, targets

    forest, out_of_bag = grow(recording, n_trees=5)
    votes = np.ma.array(forest.predict_each_tree(COLUMNS), mask=~np.transpose(left_out))
    assert np.isnan(out_of_bag).any()
    assert_allclose(out_of_bag, votes.mean(axis=1).filled(np.nan))


@pytest.mark.parametrize("n_threads", [2, 5])
def test_threads_change_nothing(n_threads):
    (one, one_oob), (many, many_oob) = grow(), grow(n_threads=n_threads)
    assert one.nodes.tobytes() == many.nodes.tobytes()
    assert_array_equal(one_oob, many_oob)
    assert_array_equal(one.predict(COLUMNS), many.predict(COLUMNS, n_threads))


def test_a_row_gets_the_same_prediction_alone_as_in_many_blocks():
    forest, _ = grow()
    together = forest.predict(np.tile(COLUMNS, 120))
    assert_array_equal(together, np.tile(forest.predict(COLUMNS), 120))
    assert forest.predict(COLUMNS[:, 17:18].copy()) == together[17]


def test_more_trees_leave_the_first_ones_unchanged():
    few, many = grow(n_trees=3)[0], grow()[0]
    assert_array_equal(few.predict_each_tree(COLUMNS), many.predict_each_tree(COLUMNS)[:, :3])


@pytest.mark.parametrize(
    ("counts", "targets", "message"),
    [
        (np.ones(N + 1, int), TARGETS, "300 counts"),
        (np.zeros(N, int), TARGETS, "counts must be"),
        (np.arange(N) - 1, TARGETS, "counts must be"),
        (np.full(N, 0.5), TARGETS, "counts must be"),
        (np.ones(N, int), TARGETS * np.nan, "finite"),
    ],
)
def test_a_faulty_draw_is_refused(counts, targets, message):
    with pytest.raises(ValueError, match=message):
        grow(lambda rng: (counts, targets), n_threads=2)


@pytest.mark.parametrize("seed", range(8))
def test_settings_grown_together_predict_exactly_as_they_do_apart(seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(24, 900))
    columns[:6], columns[6:9] = rng.integers(1, 9, (6, 900)), columns[6:9] > 1.2
    columns[9:14] = 1 if seed % 2 else columns[9:14].round(1)
    targets = (columns[0] % 2 + columns[20] + rng.normal(size=900)).round(seed % 3)
    columns[rng.random(columns.shape) < 0.1 * (seed % 4)] = np.nan
    targets += 1000 + np.isnan(columns).sum(axis=0)
    train, new = columns[:, :700].copy(), columns[:, 700:].copy()
    data = train, np.arange(24) < 4, lambda rng: (bootstrap_counts(700, rng), targets[:700])
    # More than fit in one family, in no order, and some twice.
    settings = list(zip(rng.integers(1, 25, 40), rng.integers(1, 12, 40), strict=True))

    together = try_settings(*data, settings, new, n_trees=4, seed=seed, n_threads=1 + seed % 2)
    out_of_bag = try_settings(*data, settings, None, n_trees=4, seed=seed)
    for k, (max_features, min_leaf) in enumerate(settings):
        forest, alone = grow_forest(
            *data,
            n_trees=4,
            max_features=max_features,
            min_leaf=min_leaf,
            seed=seed,
            out_of_bag=True,
        )
        assert_array_equal(together[k], forest.predict(new))
        assert_array_equal(out_of_bag[k], alone)


def test_the_bootstrap_draws_every_row_alike():
    rng = np.random.default_rng(0)
    counts = np.array([bootstrap_counts(7, rng) for _ in range(4000)])
    assert (counts.sum(axis=1) == 7).all()
    assert_allclose(counts.mean(axis=0), 1, atol=0.05)
    assert_allclose((counts == 0).mean(), (6 / 7) ** 7, atol=0.01)


def test_shared_ranks_cost_no_accuracy():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(60_000, 3))  # ten training values to a rank
    truth = np.sin(3 * X[:, 0]) + 4 * (X[:, 1] > 15) + np.log(X[:, 2])  # with a step in a thin tail
    y = truth + rng.normal(size=len(X))
    train, new = slice(40_000), slice(40_000, None)
    counts = [bootstrap_counts(40_000, rng) for _ in range(5)]
    exact = DecisionTreeRegressor(min_samples_leaf=20, random_state=0)
    theirs = np.mean([exact.fit(X[train], y[train], c).predict(X[new]) for c in counts], axis=0)
    draws, settings = iter(counts), {"n_trees": 5, "max_features": 3, "min_leaf": 20, "seed": 0}
    forest, _ = grow_forest(
        X[train].T.copy(), np.zeros(3, bool), lambda _: (next(draws), y[train]), **settings
    )
    errors = [np.mean((p - truth[new]) ** 2) for p in (forest.predict(X[new].T.copy()), theirs)]
    assert errors[0] < 1.03 * errors[1]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("n_threads", [1, 2])
def test_ctrl_c_stops_the_growing(n_threads):
    numbers = count()

    def draw(rng):
        if next(numbers) == 200:
            os.kill(os.getpid(), signal.SIGINT)
        return bootstrap(rng)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            grow(draw, n_trees=200_000, n_threads=n_threads)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert next(numbers) < 20_000
