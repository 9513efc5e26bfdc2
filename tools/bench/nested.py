"""The paper's nested cross-validation: one of its ten outer folds, which is 61 forests."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor

from rtif import PAPER_GRID, RandomTargetImputationForest, assign_folds, elsa
from rtif.experiment.plan import InnerFolds, NestedPlan
from tools.bench.comparison import Comparison
from tools.bench.r_peers import r_version, run_r
from tools.bench.timing import best_times, seconds
from tools.bench.workloads import CONTINUOUS, SURVEY


def _imputed(y: pd.DataFrame) -> np.ndarray:
    """Impute once. No peer can do so for each tree, as we do, and that saves them work."""
    return np.where(y["event"], y["time"], np.random.default_rng(0).uniform(y["time"], y["upper"]))


class OnScikitLearn(BaseEstimator):
    """scikit-learn's forest on imputed times."""

    def __init__(self, n_estimators: int, max_features: int = 7, min_samples_leaf: int = 5) -> None:
        self.n_estimators = n_estimators
        self.max_features, self.min_samples_leaf = max_features, min_samples_leaf

    def fit(self, X: pd.DataFrame, y: pd.DataFrame) -> Self:
        """Grow the forest."""
        forest = RandomForestRegressor(**self.get_params(), random_state=0)
        self.forest_ = forest.fit(X, _imputed(y))
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Average its trees."""
        return self.forest_.predict(X)


def _race(name: str, X: pd.DataFrame, y: pd.DataFrame, n_trees: int) -> Iterator[Comparison]:
    def plan(estimator: Any, inner_folds: InnerFolds = 5) -> NestedPlan:
        return NestedPlan.make(estimator, X, y, PAPER_GRID, inner_folds=inner_folds)

    def row(peer: str, their_seconds: float, their_c: float, goal: float) -> Comparison:
        [our_seconds] = best_times(lambda: ours.run_fold(0))  # again, beside this peer
        likeness = f"C {our_c:.3f} against {their_c:.3f}"
        return Comparison("Nested CV", data, peer, "s", our_seconds, their_seconds, goal, likeness)

    data = f"{name}, {n_trees} trees"
    ours, folds = plan(RandomTargetImputationForest(n_trees)), []
    our_c = ours.run_fold(0).inner_scores.mean()
    if r_version("ranger"):
        inner, is_train = np.full(len(y), -1), ours.fold != 0
        inner[is_train] = assign_folds(y["event"][is_train], 5)
        grid = pd.DataFrame(ours.candidates)[["max_features", "min_samples_leaf"]]
        arrays = {"X": X, "y": y[["time", "event"]], "target": _imputed(y), "inner": inner}
        found = run_r("nested", **arrays, grid=grid, trees=n_trees)
        yield row("ranger", found["seconds"], found["c_index"], 15)
    their_seconds = seconds(lambda: folds.append(plan(OnScikitLearn(n_trees)).run_fold(0)))
    yield row("scikit-learn", their_seconds, folds[0].inner_scores.mean(), 20)

    if name == str(SURVEY):
        cheap = plan(RandomTargetImputationForest(n_trees), "oob")
        times = best_times(lambda: cheap.run_fold(0), lambda: ours.run_fold(0))
        yield Comparison("Tuning out of bag", data, "our inner folds", "s", times[0], times[1])


def against_peers() -> Iterator[Comparison]:
    """Race on the two usual tables, and on one of the study's own, which has gaps."""
    for shape, n_trees in {SURVEY: 50, CONTINUOUS: 20}.items():
        X, y, _ = shape.simulate()
        yield from _race(str(shape), X, y, n_trees)
    X, y = elsa.harmonize(elsa.synthetic_download()).cohorts["diabetes"].without_competing()
    yield from _race("synthetic ELSA", X, y, 20)
