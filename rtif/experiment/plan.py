"""One outer fold of nested cross-validation: tune, refit and score."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from rtif._support.messages import check_count
from rtif.base import resolve_max_features
from rtif.features import UnfamiliarDataWarning, as_table
from rtif.features.leaks import hashable_columns
from rtif.folds import assign_folds, row_groups
from rtif.forests import TREE_SETTINGS, IPCWeightedForest, SurvivalForest
from rtif.metrics.concordance import Ties, check_ties, pairs_of
from rtif.outcome import Outcome, check_numbers, check_outcome, check_same_rows

Grid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]
InnerFolds = int | Literal["oob"]


class FoldResult(NamedTuple):
    """What one outer fold found."""

    score: float
    params: dict[str, Any]
    inner_scores: np.ndarray  # the mean inner C of each candidate
    predictions: np.ndarray  # for the fold's test rows


@dataclass(frozen=True)
class NestedPlan:
    """Everything that is settled before fitting, so that outer folds can run apart."""

    estimator: Any
    X: pd.DataFrame | np.ndarray
    y: pd.DataFrame
    outcome: Outcome
    candidates: list[dict[str, Any]]
    groups: np.ndarray  # rows with one number are never split
    fold: np.ndarray
    inner_folds: InnerFolds
    ties: Ties
    random_state: int

    @classmethod
    def make(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        param_grid: Grid,
        *,
        outer_folds: int = 10,
        inner_folds: InnerFolds = 5,
        ties: Ties = "half",
        random_state: int = 0,
    ) -> "NestedPlan":
        """Check the arguments of `nested_cv`, and draw the outer folds."""
        outcome, table = check_outcome(y), as_table(X)
        check_same_rows(X=X, y=y)
        check_count(outer_folds, "outer_folds", least=2)
        candidates = _distinct_candidates(estimator, param_grid, table.shape[1])
        if inner_folds != "oob":
            check_count(inner_folds, "inner_folds", least=2)
        elif len(candidates) > 1:
            _check_out_of_bag(estimator, candidates)
        check_count(random_state, "random_state", least=0)
        check_ties(ties)

        unseeded = {
            name: random_state
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        }
        groups = row_groups(hashable_columns(table), outcome)
        has_labels = isinstance(X, pd.DataFrame)
        frame = outcome.to_frame(table.index if has_labels else getattr(y, "index", None))
        if outcome.n_causes > 2:  # so that a fold which lacks the last cause still knows of it
            frame["competing"] = pd.Categorical(outcome.competing, range(outcome.n_causes))
        return cls(
            clone(estimator).set_params(**unseeded),
            table if has_labels else table.to_numpy(),
            frame,
            outcome,
            candidates,
            groups,
            assign_folds(outcome.event, outer_folds, random_state, groups=groups),
            inner_folds,
            ties,
            random_state,
        )

    def run_fold(self, number: int) -> FoldResult:
        """Tune and refit without outer fold `number`, then score on it."""
        return self.fit_fold(number)[0]

    def fit_fold(self, number: int) -> tuple[FoldResult, Any]:
        """Give the fold's result, and its model: None if it had no event to train on."""
        train, test = np.flatnonzero(self.fold != number), np.flatnonzero(self.fold == number)
        inner_scores = np.full(len(self.candidates), np.nan)
        if not self._has_events(train):
            nothing = np.full(len(test), np.nan)
            return FoldResult(np.nan, self.candidates[0], inner_scores, nothing), None
        with warnings.catch_warnings():
            # A rare level is bound to fall in a test fold alone.
            warnings.simplefilter("ignore", UnfamiliarDataWarning)
            if len(self.candidates) > 1:
                inner_scores = self._tune(train)
            best = self.candidates[np.nan_to_num(inner_scores, nan=-1).argmax()]
            model = self._fit(best, train)
            predictions = np.asarray(model.predict(self.rows(test)[0]))
        return FoldResult(self._score(test, predictions), best, inner_scores, predictions), model

    def _tune(self, train: np.ndarray) -> np.ndarray:
        """Give each candidate's C, from the training rows alone."""
        if self.inner_folds == "oob":
            out_of_bag = self.estimator.predict_candidates(*self.rows(train), self.candidates)
            is_scored = np.isfinite(out_of_bag[0])
            return np.array([self._score(train[is_scored], row[is_scored]) for row in out_of_bag])
        event, groups = self.outcome.event[train], self.groups[train]
        inner = assign_folds(event, self.inner_folds, self.random_state, groups=groups)
        scores = [self._try(train[inner != k], train[inner == k]) for k in range(self.inner_folds)]
        return pd.DataFrame(scores).mean().to_numpy()

    def _try(self, train: np.ndarray, test: np.ndarray) -> list[float]:
        """Give each candidate's C on `test`."""
        if not self._has_events(train):
            return [np.nan] * len(self.candidates)
        X_test = self.rows(test)[0]
        if _can_share_trees(self.estimator, self.candidates):
            found = self.estimator.predict_candidates(*self.rows(train), self.candidates, X_test)
        else:
            found = (self._fit(params, train).predict(X_test) for params in self.candidates)
        return [self._score(test, predictions) for predictions in found]

    def _fit(self, params: dict[str, Any], train: np.ndarray) -> Any:
        model = clone(self.estimator).set_params(**clone(params, safe=False))
        model.fit(*self.rows(train))
        return model

    def _score(self, rows: np.ndarray, predictions: np.ndarray) -> float:
        lateness = check_numbers(predictions, "predicted_time")
        return pairs_of(self.outcome.take(rows), lateness, self.ties).c_index(self.ties)

    def _has_events(self, rows: np.ndarray) -> bool:
        return self.outcome.event[rows].any()

    def rows(self, rows: np.ndarray) -> tuple[Any, pd.DataFrame]:
        """Give `X` and `y` at these positions."""
        return self.X.take(rows, axis=0), self.y.take(rows)


def _can_share_trees(estimator: Any, candidates: list[dict[str, Any]]) -> bool:
    kind = type(estimator)
    # A subclass with a fit or a predict of its own must have them called.
    is_plain = kind.fit is SurvivalForest.fit and kind.predict is SurvivalForest.predict
    return is_plain and all(set(params) <= TREE_SETTINGS for params in candidates)


def _check_out_of_bag(estimator: Any, candidates: list[dict[str, Any]]) -> None:
    if isinstance(estimator, IPCWeightedForest):
        raise ValueError(
            "The IPC forest draws nearly every event for every tree, so it cannot be tuned out "
            "of bag. Give a number of inner_folds."
        )
    if not _can_share_trees(estimator, candidates):
        raise ValueError(
            "inner_folds='oob' tunes max_features and min_samples_leaf of a "
            "RandomTargetImputationForest. For anything else, give a number of inner_folds."
        )


def _distinct_candidates(estimator: Any, grid: Grid, n_features: int) -> list[dict[str, Any]]:
    candidates = []
    for params in ParameterGrid(grid):
        clone(estimator).set_params(**params)  # refuse an unknown setting before any fitting
        setting = params.get("max_features")
        # The share 1.0 is every column, and must not pass for a repeat of the count 1.
        if isinstance(setting, int | np.integer) or setting == 1.0:
            params["max_features"] = resolve_max_features(setting, n_features)
        if params not in candidates:
            candidates.append(params)
    return candidates
