"""Send rows down finished trees."""

import numpy as np
from numba import uint64

from rtif.trees.compiling import ONE, ZERO, compiled, trailing_zeros
from rtif.trees.nodes import CLASS_LEAF, FORK, GAPS_LEFT, LEAF, LEVELS, Tree, has_level
from rtif.trees.ranks import GAP


@compiled
def add_predictions(tree: Tree, columns: np.ndarray, chosen: np.ndarray, out: np.ndarray) -> None:
    """Add the tree's prediction for each `chosen` row to `out`, which has one row an output.

    The rows travel together and are partitioned at each node, which is several
    times faster than following them one by one.
    """
    nodes, level_sets = tree
    spare = uint64(len(chosen))
    rows = np.empty(2 * len(chosen), np.uint32)
    for i in range(spare):
        rows[i] = chosen[i]
    waiting = [(0, ZERO, spare)]
    while waiting:
        number, start, end = waiting.pop()
        node = nodes[number]
        rule, feature, value = node.rule, uint64(node.feature), node.value
        if rule == LEAF:
            while feature:
                output = trailing_zeros(feature)
                feature &= feature - ONE
                for i in range(start, end):
                    out[output, rows[i]] += value
            continue
        if rule == CLASS_LEAF:
            for label in range(len(out)):
                for i in range(start, end):
                    out[label, rows[i]] += nodes[node.left + label].value
            continue
        if rule == FORK:
            waiting.append((node.left + 1, start, end))
            waiting.append((node.left + 0, start, end))
            continue

        left, right = start, spare
        for i in range(start, end):
            row = rows[i]
            x = columns[feature, row]
            if rule == LEVELS:
                goes_left = has_level(level_sets, uint64(value), uint64(GAP if np.isnan(x) else x))
            elif rule == GAPS_LEFT:
                goes_left = uint64(not x > value)  # NaN fails every comparison
            else:
                goes_left = uint64(x <= value)
            rows[left] = rows[right] = row  # both, so that there is no branch
            left, right = left + goes_left, right + ONE - goes_left
        for i in range(right - spare):
            rows[left + i] = rows[spare + i]
        if left < end:
            waiting.append((node.left + 1, left, end))
        if start < left:
            waiting.append((node.left + 0, start, left))


@compiled
def add_forest_predictions(
    nodes: np.ndarray,
    level_sets: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the predictions of trees that are stored end to end, from `starts` on."""
    for node_start, word_start in starts:
        add_predictions(Tree(nodes[node_start:], level_sets[word_start:]), columns, rows, out)
