"""Send rows down finished trees."""

import numpy as np
from numba import uint64

from rtif.trees.compiling import ONE, ZERO, compiled, inlined, trailing_zeros
from rtif.trees.nodes import (
    CLASS_LEAF,
    FORK,
    GAPS_LEFT,
    GAPS_RIGHT,
    LEAF,
    LEVELS,
    MOST_SETTINGS,
    Tree,
    has_level,
)
from rtif.trees.ranks import GAP


@compiled
def add_predictions(tree: Tree, columns: np.ndarray, chosen: np.ndarray, out: np.ndarray) -> None:
    """Add the tree's prediction for each `chosen` row to `out`, which has one row an output.

    The rows travel together and are partitioned at each node, which is several
    times faster than following them one by one.
    """
    nodes, level_sets = tree
    half = uint64(len(chosen))
    rows = np.empty(2 * len(chosen), np.uint32)  # each split moves its rows to the other half
    for i in range(half):
        rows[i] = chosen[i]
    # A stack of (node, start, end). No two share a row, but for the branches of a fork.
    waiting = np.empty((min(len(chosen), len(nodes)) + MOST_SETTINGS + 1, 3), np.uint64)

    def wait(place: int, number: int, start: int, end: int) -> int:
        """Push a node, if any row reaches it, and give the stack's new height."""
        waiting[place, 0], waiting[place, 1], waiting[place, 2] = number, start, end
        return place + uint64(start < end)

    n_waiting = wait(ZERO, ZERO, ZERO, half)
    while n_waiting:
        n_waiting -= ONE
        node = nodes[waiting[n_waiting, 0]]
        start, end = waiting[n_waiting, 1], waiting[n_waiting, 2]
        rule, feature, value, child = node.rule, uint64(node.feature), node.value, uint64(node.left)
        other = start + half if start < half else start - half
        if rule == LEAF:
            while feature:
                output = trailing_zeros(feature)
                feature &= feature - ONE
                for i in range(end - start):
                    out[output, rows[start + i]] += value
                    rows[other + i] = rows[start + i]  # for the other branch of any fork above
        elif rule == CLASS_LEAF:
            for label in range(len(out)):
                for i in range(start, end):
                    out[label, rows[i]] += nodes[node.left + label].value
        elif rule == FORK:
            n_waiting = wait(wait(n_waiting, child + ONE, start, end), child, start, end)
        else:
            # One copy of the loop for each rule, so that no row has to ask which it is.
            how = columns[feature], value, level_sets, rows, start, end, other
            if rule == GAPS_LEFT:
                left = _divide(GAPS_LEFT, *how)
            elif rule == GAPS_RIGHT:
                left = _divide(GAPS_RIGHT, *how)
            else:
                left = _divide(LEVELS, *how)
            n_waiting = wait(n_waiting, child + ONE, left, other + end - start)
            n_waiting = wait(n_waiting, child, other, left)


@inlined
def _divide(
    rule: int,
    column: np.ndarray,
    value: float,
    level_sets: np.ndarray,
    rows: np.ndarray,
    start: int,
    end: int,
    to: int,
) -> int:
    """Copy a node's rows to `to`, with those that go left first. Say where the others begin."""
    left, right = to, to + end - start - ONE  # filled from the two ends
    for i in range(start, end):
        row = rows[i]
        x = column[row]
        if rule == LEVELS:
            goes_left = has_level(level_sets, uint64(value), uint64(GAP if np.isnan(x) else x))
        elif rule == GAPS_LEFT:
            goes_left = uint64(not x > value)  # NaN fails every comparison
        else:
            goes_left = uint64(x <= value)
        rows[left] = rows[right] = row  # both, so that there is no branch
        left, right = left + goes_left, right + goes_left - ONE
    return left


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
