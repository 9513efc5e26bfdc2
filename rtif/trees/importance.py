"""How much worse one tree predicts its out-of-bag rows when a feature is shuffled."""

import numpy as np

from rtif.trees.compiling import compiled
from rtif.trees.forest import Draw, Forest, tree_generator
from rtif.trees.nodes import LEVELS, Tree
from rtif.trees.routing import add_predictions
from rtif.trees.threads import thread_map


def out_of_bag_importance(
    forest: Forest,
    columns: np.ndarray,
    draw: Draw,
    seed: int,
    among: np.ndarray,
    n_threads: int = 1,
) -> np.ndarray:
    """Give Breiman's importance: the mean rise in a tree's error when a feature is shuffled.

    Pass what the forest was grown from, so that each tree's draw can be repeated. A tree
    is scored on the rows that are `among` those flagged and that it did not draw.
    """

    def score(number: int) -> np.ndarray:
        rng = tree_generator(seed, number)
        counts, targets = draw(rng)
        rows = np.flatnonzero(among & (counts == 0))
        truth = targets[None, rows]
        if forest.n_classes:
            truth = truth == np.arange(forest.n_classes)[:, None]
        truth, shuffle = np.ascontiguousarray(truth, float), rng.permutation(len(rows))
        return _rise_in_error(forest.tree(number), columns.take(rows, axis=1), truth, shuffle)

    with thread_map(n_threads) as map_:
        return np.mean(list(map_(score, range(forest.n_trees))), axis=0)


@compiled
def _rise_in_error(
    tree: Tree, columns: np.ndarray, truth: np.ndarray, shuffle: np.ndarray
) -> np.ndarray:
    """Give the rise in mean squared error, by feature. `truth` has one row an output."""
    is_used = np.zeros(len(columns), np.bool_)
    for node in tree.nodes:
        if node.rule <= LEVELS:
            is_used[node.feature] = True
    rise, before = np.zeros(len(columns)), _error(tree, columns, truth)
    kept = np.empty(len(shuffle))
    for feature in range(len(columns)):
        if is_used[feature]:
            for i in range(len(shuffle)):
                kept[i] = columns[feature, i]
            for i in range(len(shuffle)):
                columns[feature, i] = kept[shuffle[i]]
            rise[feature] = _error(tree, columns, truth) - before
            for i in range(len(shuffle)):
                columns[feature, i] = kept[i]
    return rise


@compiled
def _error(tree: Tree, columns: np.ndarray, truth: np.ndarray) -> float:
    predicted, total = np.zeros(truth.shape), 0.0
    add_predictions(tree, columns, np.arange(truth.shape[1]), predicted)
    for output in range(len(truth)):
        for i in range(truth.shape[1]):
            total += (predicted[output, i] - truth[output, i]) ** 2
    return total / max(truth.shape[1], 1)
