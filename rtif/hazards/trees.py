"""Forests that learn only what the regression missed, and count as far as that holds out of bag."""

from typing import NamedTuple

import numpy as np

from rtif.hazards.periods import Counts
from rtif.trees import Draw, Forest, bootstrap_counts, grow_forest

_N_SPANS = 3  # the trees see the periods in this many spans
_MOST_FORESTS, _GAIN_FOR_ANOTHER = 4, 5.0
_EVENTS_A_LEAF = 8  # at least; more in a large cohort
_PARTS = 10**8  # the engine counts in whole numbers, so the expected events are cut this fine
_WEIGHTS = np.arange(0, 1.51, 0.05)
_USUAL_WEIGHT, _WEIGHT_PRECISION = 0.4, 20.0  # the prior: give or take about 0.2


class Correction(NamedTuple):
    """A forest's estimate of (O - E) / E, the weight of its logarithm, and its gain out of bag."""

    forest: Forest
    weight: float
    gain: float

    def log_ratios(self, columns: np.ndarray, n_periods: int, n_threads: int) -> np.ndarray:
        """Give one row a person and one column a period."""
        spans = _spans(n_periods)
        by_span = [
            self.forest.predict(_with_span(columns, np.full(columns.shape[1], span)), n_threads)
            for span in range(spans[-1] + 1)
        ]
        return self.weight * _as_log_ratio(np.transpose(by_span))[:, spans]


def grow_corrections(
    columns: np.ndarray,
    is_category: np.ndarray,
    counts: Counts,
    log_ratios: np.ndarray,
    groups: np.ndarray,
    margin: float,
    n_trees: int,
    seed: int,
    n_threads: int,
) -> tuple[list[Correction], np.ndarray]:
    """Boost whole forests. Give them, and the log hazard ratios with their out-of-bag part added.

    With a `margin`, a forest is kept only if it gains that much.
    """
    spans, corrections = _spans(log_ratios.shape[1]), list[Correction]()
    in_span = spans[:, None] == np.arange(spans[-1] + 1)
    while len(corrections) < _MOST_FORESTS:
        table = counts.expected(log_ratios) @ in_span
        row, span = np.nonzero(table > 0)
        observed, expected = (counts.observed @ in_span)[row, span], table[row, span]
        n_events, n_features = len(np.unique(groups[row[observed > 0]])), len(columns) + 1
        forest, out_of_bag = grow_forest(
            _with_span(columns[:, row], span),
            np.append(is_category, False),
            _poisson_draw(observed, expected, groups[row]),
            n_trees=n_trees,
            max_features=max(int(np.sqrt(n_features)), min(n_features // 3, 30)) + 1,
            min_leaf=round(max(_EVENTS_A_LEAF, np.sqrt(n_events) / 4) * len(row) / n_events),
            seed=seed + len(corrections),
            n_threads=n_threads,
            out_of_bag=True,
        )
        table[row, span] = held_out = _as_log_ratio(np.nan_to_num(out_of_bag))
        weight, gain = _best_weight(observed, expected, held_out)
        if weight > 0 and (gain > margin or not margin):
            corrections.append(Correction(forest, weight, gain))
            log_ratios = log_ratios + weight * table[:, spans]
        if gain < _GAIN_FOR_ANOTHER:
            break
    return corrections, log_ratios


def _poisson_draw(observed: np.ndarray, expected: np.ndarray, groups: np.ndarray) -> Draw:
    """Give each row the target (O - E) / E and the weight E, so that a leaf gives ΣO / ΣE - 1."""
    scale = _PARTS / expected.sum()
    sizes = np.ceil(expected * scale).astype(np.int64)
    targets = ((observed - expected) * scale / sizes).round(7)
    return lambda rng: (bootstrap_counts(groups.max() + 1, rng)[groups] * sizes, targets)


def _best_weight(
    observed: np.ndarray, expected: np.ndarray, held_out: np.ndarray
) -> tuple[float, float]:
    """Give the likeliest weight for a forest's log ratios, and its gain in log likelihood."""
    growth = (
        np.array([expected @ np.exp(weight * held_out) for weight in _WEIGHTS]) / expected.sum()
    )
    gains = _WEIGHTS * (observed @ held_out) - observed.sum() * np.log(growth)
    best = np.argmax(gains - _WEIGHT_PRECISION * (_WEIGHTS - _USUAL_WEIGHT) ** 2 / 2)
    return float(_WEIGHTS[best]), float(gains[best])


def _spans(n_periods: int) -> np.ndarray:
    return np.arange(n_periods) * min(_N_SPANS, n_periods) // n_periods


def _with_span(columns: np.ndarray, span: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.vstack([columns, span]))


def _as_log_ratio(excess: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(1 + excess, 0.1))  # a leaf with no event does not rule one out
