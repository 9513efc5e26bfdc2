"""Grow many trees on threads, and average their predictions."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from rtif.trees.growing import MAX_SETTINGS, grow_tree
from rtif.trees.importance import rise_in_error
from rtif.trees.nodes import CLASS_LEAF, LEAF, NODE, Tree
from rtif.trees.ranks import rank_columns
from rtif.trees.routing import add_forest_predictions, add_predictions

#: Given a random generator, says how often one tree draws each row, and its target.
Draw = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]

# Enough rows to share the cost of visiting a node; few enough to stay in cache.
_BLOCK_ROWS = 16_384
_BLOCK_TREES = 250  # between chances for Ctrl-C to be noticed


@dataclass(frozen=True)
class Forest:
    """Trees stored end to end. Its methods take `columns`: one row a feature."""

    nodes: np.ndarray
    level_sets: np.ndarray
    starts: np.ndarray  # for each tree, its first node and its first word of level sets
    n_classes: int  # 0 for regression

    @classmethod
    def from_trees(cls, trees: list[Tree], n_classes: int) -> "Forest":
        """Join trees, so that one compiled call can use them all."""
        sizes = np.array([(len(tree.nodes), len(tree.level_sets)) for tree in trees])
        # As bytes, because NumPy copies records one field at a time.
        nodes = np.concatenate([tree.nodes.view(np.uint8) for tree in trees]).view(NODE)
        level_sets = np.concatenate([tree.level_sets for tree in trees])
        return cls(nodes, level_sets, sizes.cumsum(axis=0) - sizes, n_classes)

    @property
    def n_trees(self) -> int:
        """The number of trees."""
        return len(self.starts)

    @property
    def n_leaves(self) -> int:
        """The number of leaves in all the trees together."""
        return int(np.isin(self.nodes["rule"], [LEAF, CLASS_LEAF]).sum())

    def predict(self, columns: np.ndarray, n_threads: int = 1) -> np.ndarray:
        """Give the mean of the trees' predictions; for classes, one column each."""
        return self._add_up(self.starts, columns, n_threads) / self.n_trees

    def predict_each_tree(self, columns: np.ndarray, n_threads: int = 1) -> np.ndarray:
        """Give one row a person and one column a tree."""
        return np.stack([self._add_up(start[None], columns, n_threads) for start in self.starts], 1)

    def tree(self, number: int) -> Tree:
        """Give one tree."""
        (node, word), ends = self.starts[number], self.starts[number + 1 :, 0]
        return Tree(self.nodes[node : ends[0] if len(ends) else None], self.level_sets[word:])

    def _add_up(self, starts: np.ndarray, columns: np.ndarray, n_threads: int) -> np.ndarray:
        n_rows = columns.shape[1]
        total = np.zeros((max(self.n_classes, 1), n_rows))

        def add_block(trees: np.ndarray, rows: np.ndarray) -> None:
            add_forest_predictions(self.nodes, self.level_sets, trees, columns, rows, total)

        # Threads share out rows, not trees, so each sum is always taken in one order.
        n_threads = min(n_threads, n_rows // 64 + 1)
        n_blocks = n_threads * (n_rows // (n_threads * _BLOCK_ROWS) + 1)
        blocks = np.array_split(np.arange(n_rows), n_blocks)
        with _threads(n_threads) as map_:
            for trees in _batches(starts, _BLOCK_TREES):
                list(map_(partial(add_block, trees), blocks))
        return _by_row(total)


def grow_forest(
    columns: np.ndarray,
    is_category: np.ndarray,
    draw: Draw,
    *,
    n_trees: int,
    max_features: int,
    min_leaf: int,
    seed: int,
    n_threads: int = 1,
    out_of_bag: bool = False,
    n_classes: int = 0,
) -> tuple[Forest, np.ndarray]:
    """Grow a forest in which `draw` chooses each tree's rows and targets.

    Parameters
    ----------
    columns
        Floats, one row a feature, with NaN for a gap and no infinities.
    is_category
        Which features are categories. Their levels are numbered from 1, and every
        level that is passed to ``predict`` must occur here.
    draw
        Called once a tree, with a generator made from `seed` and the tree's number.
        So the forest does not depend on `n_threads`.
    n_classes
        With three or more, the targets are class numbers from 0, and predictions are shares.

    Returns
    -------
    The forest, and each row's mean prediction by the trees that did not draw it. That
    is NaN if all did, or without `out_of_bag`.
    """
    setting = np.array([[max_features, min_leaf]])
    votes = _Votes(max(n_classes, 1), columns if out_of_bag else None)
    trees = list(
        _grow_trees(columns, is_category, draw, setting, n_trees, seed, n_threads, n_classes, votes)
    )
    means = _by_row(votes.means()) if out_of_bag else np.full(columns.shape[1], np.nan)
    return Forest.from_trees(trees, n_classes), means


def try_settings(
    columns: np.ndarray,
    is_category: np.ndarray,
    draw: Draw,
    settings: Sequence[tuple[int, int]],
    new_columns: np.ndarray | None,
    *,
    n_trees: int,
    seed: int,
    n_threads: int = 1,
) -> np.ndarray:
    """Give exactly what `grow_forest` would predict with each (max_features, min_leaf).

    There is one row a setting, and one column a new person; or with no `new_columns`, a
    training row out of bag. It is quicker than one forest at a time, and keeps no trees.
    """
    # A setting can stand in only for stricter ones, so the freest go first.
    order = sorted(range(len(settings)), key=lambda k: (-settings[k][0], settings[k][1]))
    means = []
    for batch in _batches(np.array(settings)[order], MAX_SETTINGS):
        is_new = new_columns is not None
        votes = _Votes(len(batch), new_columns if is_new else columns, is_new)
        for _ in _grow_trees(columns, is_category, draw, batch, n_trees, seed, n_threads, 0, votes):
            pass
        means.append(votes.means())
    return np.vstack(means)[np.argsort(order)]


class _Votes:
    """The trees' predictions, added up while they grow: for new rows, or out of bag."""

    def __init__(self, n_outputs: int, columns: np.ndarray | None, is_new: bool = False) -> None:
        self.columns, self.is_new = columns, is_new
        # The last row counts the trees that voted.
        self.totals = np.zeros((n_outputs + 1, 0 if columns is None else columns.shape[1]))

    def of_tree(self, tree: Tree, counts: np.ndarray) -> np.ndarray:
        votes = np.zeros(self.totals.shape)
        if self.columns is not None:
            votes[-1] = is_asked = np.full(len(votes[-1]), True) if self.is_new else counts == 0
            add_predictions(tree, self.columns, np.flatnonzero(is_asked), votes[:-1])
        return votes

    def means(self) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self.totals[:-1] / self.totals[-1]


def _grow_trees(
    columns: np.ndarray,
    is_category: np.ndarray,
    draw: Draw,
    settings: np.ndarray,
    n_trees: int,
    seed: int,
    n_threads: int,
    n_classes: int,
    votes: _Votes,
) -> Iterator[Tree]:
    """Yield the trees in order, and add up their votes in that order."""

    def grow(number: int) -> tuple[Tree, np.ndarray]:
        rng = np.random.default_rng([seed, number])
        counts, targets = _check_draw(*draw(rng), columns.shape[1], n_classes)
        root_seed = np.uint64(rng.bit_generator.random_raw())
        tree = grow_tree(ranked, counts, targets, settings, root_seed, n_classes)
        return tree, votes.of_tree(tree, counts)

    # Small trees go to the threads in batches: each hand-over makes them wait for Python.
    work = columns.shape[1] * settings[:, 0].sum()
    batches = _batches(range(n_trees), max(min(10**6 // work, n_trees // (16 * n_threads)), 1))
    with _threads(n_threads) as map_:
        ranked = rank_columns(columns, is_category, map_)
        for tree, its_votes in chain.from_iterable(map_(lambda b: [*map(grow, b)], batches)):
            votes.totals += its_votes
            yield tree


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
        rng = np.random.default_rng([seed, number])
        counts, targets = draw(rng)
        rows = np.flatnonzero(among & (counts == 0))
        truth = targets[None, rows]
        if forest.n_classes:
            truth = truth == np.arange(forest.n_classes)[:, None]
        truth, shuffle = np.ascontiguousarray(truth, float), rng.permutation(len(rows))
        return rise_in_error(forest.tree(number), columns.take(rows, axis=1), truth, shuffle)

    with _threads(n_threads) as map_:
        return np.mean(list(map_(score, range(forest.n_trees))), axis=0)


def _by_row(outputs: np.ndarray) -> np.ndarray:
    return outputs[0] if len(outputs) == 1 else outputs.T


def _batches(items: Any, size: int) -> list:
    return [items[first : first + size] for first in range(0, len(items), size)]


def _check_draw(
    counts: np.ndarray, targets: np.ndarray, n_rows: int, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Guard the compiled code, which checks no index, against a draw of one's own."""
    counts, targets = np.require(counts, None, ["C", "W"]), np.require(targets, float, ["C", "W"])
    if counts.shape != (n_rows,) or targets.shape != (n_rows,):
        raise ValueError(f"A draw must give {n_rows:,} counts and {n_rows:,} targets.")
    if counts.dtype.kind not in "biu":
        raise ValueError("A draw's counts must be whole numbers.")
    if n_classes and not 0 <= targets.min() <= targets.max() < n_classes:
        raise ValueError(f"A draw's classes must be numbered from 0 to {n_classes - 1}.")
    return counts.astype(np.int64, copy=False), targets


@contextmanager
def _threads(n_threads: int) -> Iterator[Callable]:
    """Give a `map` that keeps its order, and drops waiting work after Ctrl-C."""
    if n_threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
