"""Replace each value by its rank in its column, so that no node has to sort."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import uint64

from rtif.trees.compiling import compiled

GAP = 0  # the rank of a missing value
MAX_RANK = 4095  # with the gap, 64 words of 64 bits in the histogram's bitmap
_RANK_BITS = MAX_RANK.bit_length()


class RankedColumns(NamedTuple):
    """Training features as the trees read them. The first axis is the column."""

    ranks: np.ndarray
    n_ranks: np.ndarray  # counting the gap
    is_category: np.ndarray
    lowest: np.ndarray  # the least value that has each rank
    highest: np.ndarray  # the greatest: the same, unless values had to share ranks


def rank_columns(
    columns: np.ndarray, is_category: np.ndarray, map_: Callable = map
) -> RankedColumns:
    """Rank every row of `columns`, which has one row a feature.

    Up to `MAX_RANK` distinct values each get a rank of their own, so splits are
    exact. Beyond that, neighbouring values share ranks evenly. A category's levels
    must be numbered from 1, and are their own ranks.
    """
    n_features, n_rows = columns.shape
    ranks = np.zeros((n_features, n_rows), np.uint16)
    lowest, highest = np.zeros((2, n_features, min(n_rows, MAX_RANK) + 1))

    def rank_one(feature: int) -> int:
        if is_category[feature]:
            ranks[feature] = np.fmax(columns[feature], GAP)
            return int(ranks[feature].max()) + 1
        last_rank = _note_ranges(np.sort(columns[feature]), lowest[feature], highest[feature])
        _look_up(columns[feature], highest[feature], last_rank, ranks[feature])
        return last_rank + 1

    n_ranks = np.array(list(map_(rank_one, range(n_features))), np.uint64)
    return RankedColumns(ranks, n_ranks, is_category, lowest, highest)


@compiled
def _note_ranges(in_order: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> int:
    """Note each rank's least and greatest value, and give the last rank. It spoils `in_order`."""
    n_distinct, last = 0, -np.inf
    for value in in_order:
        in_order[n_distinct] = value
        n_distinct += value > last  # never true of a gap, and the gaps come last
        last = value
    n_ranks, rank = min(n_distinct, MAX_RANK), GAP
    for n_smaller in range(n_distinct):
        if n_smaller * n_ranks >= rank * n_distinct:
            rank += 1
            lowest[rank] = in_order[n_smaller]
        highest[rank] = in_order[n_smaller]
    return n_ranks


@compiled
def _look_up(column: np.ndarray, highest: np.ndarray, last_rank: int, ranks: np.ndarray) -> None:
    """Count the ranks below each value, by a binary search that settles one bit at a time."""
    for bit in range(_RANK_BITS - 1, -1, -1):
        if 1 << bit < last_rank:
            for row in range(len(column)):  # no row waits for another, and nothing branches
                guess = uint64(min(ranks[row] + (1 << bit), last_rank))
                ranks[row] += (highest[guess] < column[row]) << bit
    for row in range(len(column)):
        ranks[row] += not np.isnan(column[row])
