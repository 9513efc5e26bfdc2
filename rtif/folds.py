"""Deal people into folds, and keep copies of one row together."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from rtif.outcome import Outcome
from rtif.trees import Draw

_PARTS = 256  # the trees count in whole numbers, so a mean weight is this many draws


def assign_folds(
    event: Any, n_folds: int, random_state: int = 0, *, groups: Any = None
) -> np.ndarray:
    """Give each row a fold number, shuffled, with the events shared out evenly.

    Rows that have the same label in ``groups`` go to the same fold.
    """
    group = np.arange(len(event)) if groups is None else same_values([np.asarray(groups)])
    kind = np.zeros(group.max(initial=-1) + 1, int)
    np.maximum.at(kind, group, np.unique(np.asarray(event), return_inverse=True)[1])
    if np.bincount(kind).max(initial=0) < n_folds:
        raise ValueError(f"{len(kind)} people or clusters are too few for {n_folds} folds.")
    fold = np.empty(len(kind), int)
    splitter = StratifiedKFold(n_folds, shuffle=True, random_state=random_state)
    with warnings.catch_warnings():
        # Folds with no event are counted and reported with the result.
        warnings.filterwarnings("ignore", "The least populated class")
        for number, (_, test) in enumerate(splitter.split(kind, kind)):
            fold[test] = number
    return fold[group]


def find_copies(features: Iterable[Any], outcome: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Give each row a number from 0, the same for copies, such as a merge or a bootstrap makes.

    With a few coarse features and coarse times, different people often match in everything.
    They must not be kept together, so matches count only if chance cannot explain them.
    """
    alike, own = same_values(features), np.arange(len(event))
    if alike.max() == own[-1]:
        return own
    ending = same_values([outcome, event])
    # Different people often share the commonest outcome, such as being well at the close.
    usual = ending == np.bincount(ending).argmax()
    for rows in (np.full(len(own), True), event):
        both, chance, most = count_matches(alike[rows], ending[rows], ignoring=usual[rows])
        # With under 30 different rows there would be too few to deal.
        is_rare = _n_pairs(same_values([alike[rows], ending[rows]])) <= rows.sum() ** 2 / 60
        if is_rare and both - chance >= max((most - chance) / 2, 3):
            return same_values([alike, ending, np.where(rows, -1, own)])
    return own


def row_groups(features: Iterable[Any], outcome: Outcome) -> np.ndarray:
    """Give each row a number from 0, the same for those that must stay together."""
    if outcome.id is not None and (people := same_values([outcome.id])).max() < len(outcome) - 1:
        return people
    return find_copies(features, outcome.time, outcome.event)


def drawn_together(draw: Draw, groups: np.ndarray, weights: np.ndarray | None = None) -> Draw:
    """Draw each row as often as the first of its group, so that a group is out of bag as one.

    With `weights`, a row that is drawn counts in proportion to its own.
    """
    firsts = np.unique(groups, return_index=True)[1]
    if len(firsts) == len(groups) and weights is None:
        return draw
    sizes = (
        1 if weights is None else np.ceil((_PARTS * weights / weights.mean()).round(6)).astype(int)
    )

    def draw_groups(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        counts, targets = draw(rng)
        while not counts[firsts].any():  # as can happen with a handful of clusters
            counts, targets = draw(rng)
        return counts[firsts][groups] * sizes, targets

    return draw_groups


def same_values(columns: Iterable[Any]) -> np.ndarray:
    """Give each row a number from 0, the same for those that are equal in every column."""
    group = np.zeros(1, int)
    for column in columns:
        codes, values = pd.factorize(column)
        group, groups = pd.factorize(group * (len(values) + 1) + codes + 1)
        if len(groups) == len(group):
            break
    return group


def count_matches(
    first: np.ndarray, second: np.ndarray, ignoring: np.ndarray | None = None
) -> tuple[float, float, float]:
    """Count the pairs of rows that match in both numberings: in fact, by chance, and at most.

    A pair is left out if both of its rows are flagged in `ignoring`.
    """

    def pairs(numbers: np.ndarray) -> float:
        return _n_pairs(numbers) - (0 if ignoring is None else _n_pairs(numbers[ignoring]))

    in_first, in_second = pairs(first), pairs(second)
    chance = in_first * in_second / max(pairs(0 * first), 1)
    return pairs(same_values([first, second])), chance, min(in_first, in_second)


def _n_pairs(numbers: np.ndarray) -> float:
    sizes = np.bincount(numbers)
    return float(sizes @ (sizes - 1) / 2)
