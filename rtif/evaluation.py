"""Nested cross-validation: tune on inner folds, and judge on outer ones."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from rtif.base import check_count, resolve_max_features
from rtif.features import UnseenLevelWarning, as_table
from rtif.folds import assign_folds
from rtif.forests import TREE_SETTINGS, IPCWeightedForest, SurvivalForest
from rtif.metrics import NoUsablePairsWarning, PairCounts, Ties, count_pairs
from rtif.outcome import check_outcome, check_same_rows
from rtif.parallel import run_tasks

Grid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]
InnerFolds = int | Literal["oob"]

#: The RTIF paper's twelve settings: node size by mtry.
PAPER_GRID = {"min_samples_leaf": [5, 7, 10], "max_features": [4, 7, 10, 13]}


class FoldResult(NamedTuple):
    """What one outer fold found."""

    score: float
    params: dict[str, Any]
    inner_scores: np.ndarray  # the mean inner C of each candidate
    predictions: np.ndarray  # for the fold's test rows


@dataclass(frozen=True, repr=False)
class NestedCVResult:
    """The result of :func:`nested_cv`.

    Attributes
    ----------
    scores : numpy.ndarray
        Harrell's C on each outer fold; NaN where the fold has no usable pair.
    best_params : list of dict
        The settings that each outer fold chose.
    inner_scores : DataFrame
        The mean inner C: one row a candidate, one column an outer fold.
    predictions : Series
        Each row's predicted time, from the model that did not train on it.
    fold : Series
        The outer fold in which each row was tested, from 0.
    """

    scores: np.ndarray
    best_params: list[dict[str, Any]]
    inner_scores: pd.DataFrame
    predictions: pd.Series
    fold: pd.Series

    @property
    def n_folds_counted(self) -> int:
        """The number of outer folds that have a score."""
        return int(np.isfinite(self.scores).sum())

    @property
    def mean(self) -> float:
        """The mean C of the folds that count."""
        return float(pd.Series(self.scores).mean())

    @property
    def sem(self) -> float:
        """The paper's standard error, which is the folds' standard deviation over root k.

        The folds share most of their training rows, so it is only a rough guide.
        """
        return float(pd.Series(self.scores).sem())

    def to_frame(self) -> pd.DataFrame:
        """Give each outer fold's score beside the settings that it chose."""
        table = pd.DataFrame(self.best_params, index=range(len(self.scores)))
        return table.assign(c_index=self.scores).rename_axis("fold")

    def __repr__(self) -> str:
        """Show the summary, and no one's prediction."""
        return (
            f"NestedCVResult(mean={self.mean:.3f}, sem={self.sem:.3f}, "
            f"folds counted={self.n_folds_counted} of {len(self.scores)})"
        )


def nested_cv(
    estimator: Any,
    X: Any,
    y: Any,
    param_grid: Grid | None = None,
    *,
    outer_folds: int = 10,
    inner_folds: InnerFolds = 5,
    ties: Ties = "half",
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool = True,
    scheduler: str | None = None,
) -> NestedCVResult:
    """Estimate Harrell's C for a model *and* the tuning that goes with it.

    Each outer fold is set aside in turn. The rest is split into inner folds; the
    settings with the best mean inner C are refitted on all of it, and scored once on
    the fold that was set aside. The default folds and grid are the RTIF paper's.

    Parameters
    ----------
    estimator : estimator
        Anything that scikit-learn can clone, a ``Pipeline`` included, whose ``fit``
        takes ``y`` as a DataFrame and whose ``predict`` gives a time.
    X, y : DataFrame or array
        As for :meth:`rtif.forests.SurvivalForest.fit`.
    param_grid : dict or list of dict
        The values to try for each setting, as in ``GridSearchCV``. ``{}`` tunes
        nothing. The default is ``PAPER_GRID`` for the paper's two forests, in place of their
        own node size and mtry, and ``{}`` for any other model. ``max_features`` is cut to
        the number of columns, and candidates that then coincide are fitted once.
    outer_folds, inner_folds : int
        Folds are shuffled, and share out the events evenly. With ``inner_folds="oob"``, RTIF
        is tuned on its out-of-bag predictions, which takes about a quarter of the time.
    ties : {"half", "paper"}
        As in :func:`concordance_index`.
    random_state : int
        Fixes the folds, so that models are compared on the same ones. It also seeds
        an estimator that has no seed of its own.
    n_jobs : int or None
        How many outer folds run at once, through joblib. The result does not depend on it.
    progress : bool
        Whether to show a progress bar.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the outer folds.
    """
    if param_grid is None:
        param_grid = PAPER_GRID if isinstance(estimator, SurvivalForest) else {}
    plan = NestedPlan.make(
        estimator, X, y, param_grid, outer_folds, inner_folds, ties, random_state
    )
    tasks = {number: (plan, number) for number in range(outer_folds)}
    title = "Outer folds" if progress else None
    found = dict(run_tasks(NestedPlan.run_fold, tasks, n_jobs, title, scheduler))
    folds = [found[number] for number in tasks]

    predictions = np.empty(len(plan.y))
    for number, fold in enumerate(folds):
        predictions[plan.fold == number] = fold.predictions
    candidates = pd.DataFrame(plan.candidates)
    result = NestedCVResult(
        scores=np.array([fold.score for fold in folds]),
        best_params=[fold.params for fold in folds],
        inner_scores=pd.DataFrame(
            np.column_stack([fold.inner_scores for fold in folds]),
            index=None if candidates.empty else _as_index(candidates),
        ).rename_axis(columns="fold"),
        predictions=pd.Series(predictions, plan.y.index, name="predicted_time"),
        fold=pd.Series(plan.fold, plan.y.index, name="fold"),
    )
    if result.n_folds_counted < outer_folds:
        warnings.warn(
            f"Only {result.n_folds_counted} of {outer_folds} folds count: the others have no "
            "usable pair to test, or no event to train on. Use fewer folds.",
            NoUsablePairsWarning,
            stacklevel=2,
        )
    return result


@dataclass(frozen=True)
class NestedPlan:
    """Everything that is settled before fitting, so that outer folds can run apart."""

    estimator: Any
    X: pd.DataFrame | np.ndarray
    y: pd.DataFrame
    candidates: list[dict[str, Any]]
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
        outer_folds: int,
        inner_folds: InnerFolds,
        ties: Ties,
        random_state: int,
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
        PairCounts(0, 0, 0).c_index(ties)  # refuse a misspelt rule before any fitting

        unseeded = {
            name: random_state
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        }
        has_labels = isinstance(X, pd.DataFrame)
        return cls(
            clone(estimator).set_params(**unseeded),
            table if has_labels else table.to_numpy(),
            outcome.to_frame(table.index if has_labels else getattr(y, "index", None)),
            candidates,
            assign_folds(outcome.event, outer_folds, random_state),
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
            warnings.simplefilter("ignore", UnseenLevelWarning)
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
        inner = assign_folds(self.y["event"].iloc[train], self.inner_folds, self.random_state)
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
        y = self.y.take(rows)
        pairs = count_pairs(y["time"], y["event"], predicted_time=predictions, ties=self.ties)
        return pairs.c_index(self.ties)

    def _has_events(self, rows: np.ndarray) -> bool:
        return self.y["event"].iloc[rows].any()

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
        if isinstance(setting, int | np.integer):
            params["max_features"] = resolve_max_features(setting, n_features)
        if params not in candidates:
            candidates.append(params)
    return candidates


def _as_index(candidates: pd.DataFrame) -> pd.Index:
    """Label rows by their settings; by the text of any that is not a number."""
    labels = candidates.apply(lambda c: c.astype(str) if c.dtype == object else c)
    return labels.set_index(list(labels.columns)).index
