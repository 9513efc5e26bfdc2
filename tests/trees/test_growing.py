import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rtif.trees import MAX_RANK, grow_forest
from rtif.trees.nodes import GAPS_LEFT, LEAF
from rtif.trees.ranks import rank_columns
from tests.trees import reference


def one_tree(X, targets, counts=None, is_category=None, min_leaf=1, max_features=None, seed=0):
    X = np.asarray(X, float).reshape(len(targets), -1)
    counts = np.ones(len(X), int) if counts is None else np.asarray(counts)
    forest, _ = grow_forest(
        X.T.copy(),
        np.zeros(X.shape[1], bool) if is_category is None else np.array(is_category),
        lambda rng: (counts, np.asarray(targets, float)),
        n_trees=1,
        max_features=max_features or X.shape[1],
        min_leaf=min_leaf,
        seed=seed,
    )
    return forest


def predict(tree, X):
    X = np.asarray(X, float)
    return tree.predict(X.reshape(len(X), -1).T.copy())


@pytest.mark.parametrize("seed", range(12))
def test_matches_the_plain_tree_with_ties_gaps_and_counts(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(110, 4))
    X[:, 1], X[:, 2] = X[:, 1].round(), X[:, 2] > 0.5
    targets = X[:, 0] + X[:, 2] + rng.normal(size=len(X))
    X[rng.random(X.shape) < 0.1 * (seed % 3)] = np.nan
    counts, min_leaf = rng.poisson(1, len(X)), 1 + seed % 5
    drawn = counts > 0

    tree = one_tree(X, targets, counts, min_leaf=min_leaf)
    expected = reference.fitted_values(
        X[drawn], [False] * 4, targets[drawn], counts[drawn], min_leaf
    )
    assert_allclose(predict(tree, X[drawn]), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_category_splits_match_a_search_of_every_subset(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(1, 6, size=(120, 2)).astype(float)
    X[rng.random(X.shape) < 0.1] = np.nan
    targets, counts = rng.normal(size=120), rng.integers(1, 4, 120)
    tree = one_tree(X, targets, counts, [True, True])

    # A full tree would end in the same cells by any route, so compare the first split.
    root = tree.nodes[0]
    word = int(tree.level_sets[int(root["value"])])
    left = np.array([word >> int(x) & 1 for x in np.nan_to_num(X[:, root["feature"]])], bool)
    best = reference.best_split(X, [True, True], targets, counts, 1)
    assert (left == best).all() or (left != best).all()
    expected = reference.fitted_values(X, [True, True], targets, counts, 1)
    assert_allclose(predict(tree, X), expected, atol=1e-12)


def test_one_split_separates_hundreds_of_levels():
    rng = np.random.default_rng(0)
    is_high = rng.random(301) < 0.5
    levels = np.tile(np.arange(1, 301), 3)
    tree = one_tree(levels, is_high[levels], is_category=[True])
    assert tree.n_leaves == 2
    assert_array_equal(predict(tree, levels), is_high[levels])


@pytest.mark.parametrize("gap_rate", [0, 0.2])
@pytest.mark.parametrize("min_leaf", [3, 10])
def test_matches_scikit_learn_on_training_rows(gap_rate, min_leaf):
    reference.skip_if_scikit_learn_differs(gap_rate)
    rng = np.random.default_rng(1)
    X = rng.normal(size=(3000, 5)).astype(np.float32).astype(float)
    X[:, 3:] = X[:, 3:].round(1)
    targets = X[:, 0] * X[:, 3] + rng.normal(size=3000)
    X[rng.random(X.shape) < gap_rate] = np.nan
    counts = rng.poisson(1, 3000)
    theirs = DecisionTreeRegressor(min_samples_leaf=min_leaf, random_state=0)
    theirs.fit(X, targets, sample_weight=counts)
    ours = one_tree(X, targets, counts, min_leaf=min_leaf)
    assert ours.n_leaves == theirs.get_n_leaves()
    assert_allclose(predict(ours, X[counts > 0]), theirs.predict(X[counts > 0]), atol=1e-10)


def test_matches_scikit_learn_on_new_rows():
    # One feature, so that no two features can make the same split.
    rng = np.random.default_rng(2)
    x, new = rng.normal(size=(2, 800, 1)).astype(np.float32)
    targets = np.sin(3 * x[:, 0]) + rng.normal(size=800)
    theirs = DecisionTreeRegressor(min_samples_leaf=4).fit(x, targets)
    assert_allclose(predict(one_tree(x, targets, min_leaf=4), new), theirs.predict(new), atol=1e-10)


def test_a_zero_one_target_gives_the_gini_tree():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(600, 3)).astype(np.float32)
    label = X[:, 0] + rng.normal(size=600) > 0
    weights = rng.integers(1, 1000, 600)  # uneven, so that no two cuts tie
    theirs = DecisionTreeClassifier(min_samples_leaf=20).fit(X, label, sample_weight=weights)
    ours = one_tree(X, label, weights, min_leaf=20)
    assert_allclose(predict(ours, X), theirs.predict_proba(X)[:, 1])


def test_a_leaf_counts_rows_and_not_copies():
    assert one_tree([1, 2, 3], [0, 0, 9], counts=[5, 5, 5], min_leaf=2).n_leaves == 1


def test_equal_targets_make_one_leaf():
    tree = one_tree(np.arange(50), np.full(50, 0.1), counts=np.arange(1, 51))
    assert tree.n_leaves == 1
    assert predict(tree, [3]) == pytest.approx(0.1, rel=1e-12)


@pytest.mark.parametrize("scale", [1e-200, 1e-9, -1, 1e200])
def test_the_scale_of_the_targets_does_not_matter(scale):
    rng = np.random.default_rng(4)
    X, targets = rng.normal(size=(200, 3)), rng.normal(size=200)
    plain, scaled = (predict(one_tree(X, targets * s, min_leaf=3), X) for s in (1, scale))
    assert_allclose(scaled / scale, plain, atol=1e-10)


def test_a_gap_follows_the_majority_where_training_had_none():
    assert predict(one_tree([1, 2, 3], [0, 0, 9]), [np.nan]) == 0
    assert predict(one_tree([1, 2, 3], [0, 9, 9]), [np.nan]) == 9
    assert predict(one_tree([1, 2, 2], [0, 9, 9], is_category=[True]), [np.nan]) == 9


def test_a_gap_can_be_the_signal():
    tree = one_tree([1, 2, np.nan, np.nan], [0, 0, 9, 9])
    assert_array_equal(predict(tree, [-5, 5, np.nan]), [0, 0, 9])


def test_neighbouring_floats_are_told_apart():
    x = [np.nextafter(1, 0), 1.0, np.nextafter(1, 2)]
    assert_array_equal(predict(one_tree(x, [1, 2, 3]), x), [1, 2, 3])


def test_constant_features_do_not_end_a_branch():
    X = np.column_stack([np.ones((20, 9)), np.arange(20)])
    assert one_tree(X, np.arange(20), max_features=1).n_leaves == 20


def test_features_are_drawn_evenly():
    rng = np.random.default_rng(5)
    X, targets = rng.normal(size=(30, 5)), rng.normal(size=30)
    roots = [one_tree(X, targets, max_features=1, seed=s).nodes[0]["feature"] for s in range(500)]
    assert_allclose(np.bincount(roots), 100, atol=30)


@pytest.mark.parametrize("n_distinct", [1, MAX_RANK, MAX_RANK + 1, 20_000])
def test_ranks_keep_order_and_are_shared_only_when_they_run_out(n_distinct):
    values = np.append(np.random.default_rng(6).permutation(n_distinct) / 7, np.nan)
    ranked = rank_columns(values[None], np.array([False]))
    ranks = ranked.ranks[0]
    assert ranks[-1] == 0
    assert (np.diff(ranks[np.argsort(values[:-1])].astype(int)) >= 0).all()
    assert_array_equal(np.unique(ranks), np.arange(min(n_distinct, MAX_RANK) + 1))
    assert np.ptp(np.bincount(ranks)[1:]) <= 1
    assert (ranked.lowest[0, ranks[:-1]] <= values[:-1]).all()
    assert (values[:-1] <= ranked.highest[0, ranks[:-1]]).all()


def test_a_child_draws_its_features_regardless_of_its_parent():
    rng = np.random.default_rng(7)
    X, targets = rng.normal(size=(60, 4)), rng.normal(size=60)
    noise = [one_tree(X, targets, max_features=1, min_leaf=4, seed=s).nodes for s in range(1600)]
    families = [nodes["feature"][:3] for nodes in noise if (nodes["rule"][:3] < LEAF).all()]
    for one, other in ((0, 1), (0, 2), (1, 2)):
        assert np.mean([f[one] == f[other] for f in families]) == pytest.approx(0.25, abs=0.05)


def test_many_wide_features_fill_several_histograms():
    rng = np.random.default_rng(8)
    X = rng.normal(size=(2500, 40)).astype(np.float32).astype(float)
    X[:, 10:30] = X[:, 10:30].round()
    targets, counts = X[:, 39] + X[:, 29] + rng.normal(size=2500), rng.integers(1, 99, 2500)
    theirs = DecisionTreeRegressor(min_samples_leaf=25).fit(X, targets, sample_weight=counts)
    assert_allclose(predict(one_tree(X, targets, counts, min_leaf=25), X), theirs.predict(X))


def test_gaps_against_everyone_else_always_go_left():
    # The mirror image has the same gain, and rounding must not let it win: it has no cut point.
    rng = np.random.default_rng(9)
    X = rng.normal(size=(600, 6))
    X[rng.random(X.shape) < 0.3] = np.nan
    targets = 1000 + np.isnan(X).sum(axis=1) + 0.1 * rng.normal(size=600)
    for seed in range(30):
        tree = one_tree(X, targets, max_features=2, min_leaf=3, seed=seed)
        nodes, waiting = tree.nodes, [(0, X)]
        while waiting:
            number, rows = waiting.pop()
            value, left, feature, rule = nodes[number]
            if rule < LEAF:
                x = rows[:, feature]
                assert (x > value).any()
                goes_left = (x <= value) | (np.isnan(x) & (rule == GAPS_LEFT))
                waiting += [(left, rows[goes_left]), (left + 1, rows[~goes_left])]
