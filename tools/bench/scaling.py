"""How time and memory grow with ten times the rows."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import rtif
from rtif.primer import ForestLearner
from tools.bench.comparison import LIMIT, Comparison
from tools.bench.timing import best_times
from tools.bench.workloads import Shape, Workload

QUIET: dict[str, Any] = {"model": ForestLearner(50), "progress": False}


def _predicting(w: Workload) -> Callable:
    forest = rtif.ConditionalImputationForest(50).fit(w.X[:5_000], w.y[:5_000])
    return partial(forest.predict_survival, w.X, np.arange(12, 133, 12))


def _filling(w: Workload) -> Callable:
    gappy = w.X.mask(np.random.default_rng(0).random(w.X.shape) < 0.1)
    return partial(rtif.MissForest(10, 1, progress=False).fit_transform, gappy)


#: The smaller number of rows, and what gives the call for a table of any size.
JOBS: dict[str, tuple[int, Callable[[Workload], Callable]]] = {
    "Fit RTIF": (50_000, lambda w: partial(rtif.RandomTargetImputationForest(20).fit, w.X, w.y)),
    "Fit conditional forest": (
        50_000,
        lambda w: partial(rtif.ConditionalImputationForest(20).fit, w.X, w.y),
    ),
    "Predict curves": (50_000, _predicting),
    "Harrell's C": (
        50_000,
        lambda w: partial(rtif.concordance_index, w.y["time"], w.y["event"], risk=w.X["x1"]),
    ),
    "Nested CV": (
        5_000,
        lambda w: partial(
            rtif.nested_cv,
            rtif.RandomTargetImputationForest(5),
            w.X,
            w.y,
            outer_folds=2,
            inner_folds=2,
            progress=False,
        ),
    ),
    "MissForest": (5_000, _filling),
    "Selection": (5_000, lambda w: partial(rtif.select_variables, w.X, w.target, **QUIET)),
    "Treatment effects": (
        5_000,
        lambda w: partial(rtif.treatment_effects, w.X, w.y["event"], w.target, **QUIET),
    ),
}


def _peak_bytes(work: Callable) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth() -> Iterator[Comparison]:
    """Give the factors by which each job's time and peak allocation grow."""
    for name, (n_rows, prepare) in JOBS.items():
        small, large = (prepare(Shape(n, 12, "survey").simulate()) for n in (n_rows, 10 * n_rows))
        times, data = best_times(small, large), f"{n_rows:,} to {10 * n_rows:,} rows × 12"
        yield Comparison(name, f"time, {data}", LIMIT, "×", times[1] / times[0], 15)
        yield Comparison(name, "memory", LIMIT, "×", _peak_bytes(large) / _peak_bytes(small), 10)
