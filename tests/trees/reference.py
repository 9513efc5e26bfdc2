"""A slow, plain regression tree: try every way to split, and keep the best."""

from itertools import combinations

import numpy as np
import pytest


def squared_error(targets, counts):
    return np.sum(counts * (targets - np.average(targets, weights=counts)) ** 2)


def ways_to_split(x, is_category):
    """Yield a mask of the rows that go left."""
    gaps = np.isnan(x)
    if is_category:
        x = np.where(gaps, 0, x)
        levels = np.unique(x)
        for size in range(1, len(levels)):
            for chosen in combinations(levels, size):
                yield np.isin(x, chosen)
        return
    for value in np.unique(x[~gaps]):
        yield x <= value
        yield (x <= value) | gaps


def best_split(X, is_category, targets, counts, min_leaf):
    least, best = np.inf, None
    for x, flag in zip(X.T, is_category, strict=True):
        for left in ways_to_split(x, flag):
            if min(left.sum(), (~left).sum()) >= min_leaf:
                error = sum(squared_error(targets[s], counts[s]) for s in (left, ~left))
                if error < least:
                    least, best = error, left
    return best


def fitted_values(X, is_category, targets, counts, min_leaf):
    """Give the tree's prediction for each training row. Counts must be positive."""
    fitted = np.full(len(X), np.average(targets, weights=counts))
    left = best_split(X, is_category, targets, counts, min_leaf)
    if left is not None:
        for side in (left, ~left):
            fitted[side] = fitted_values(
                X[side], is_category, targets[side], counts[side], min_leaf
            )
    return fitted


def skip_if_scikit_learn_differs(gap_rate):
    """On gaps, scikit-learn 1.6 does not grow the tree that 1.9 and the plain tree above do."""
    if gap_rate:
        pytest.importorskip("sklearn", minversion="1.9")
