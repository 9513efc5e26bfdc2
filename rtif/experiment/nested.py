"""Nested cross-validation: tune on inner folds, and judge on outer ones."""

import warnings
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rtif._support.parallel import run_tasks
from rtif.experiment.plan import Grid, InnerFolds, NestedPlan
from rtif.features.leaks import refuse_leaks
from rtif.forests import SurvivalForest
from rtif.metrics.concordance import NoUsablePairsWarning, Ties
from rtif.outcome import check_outcome

#: The RTIF paper's twelve settings: node size by mtry.
PAPER_GRID = {"min_samples_leaf": [5, 7, 10], "max_features": [4, 7, 10, 13]}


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
    trusted: Collection[Hashable] = (),
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool = True,
    scheduler: str | None = None,
) -> NestedCVResult:
    """Estimate Harrell's C for a model *and* the tuning that goes with it.

    Each outer fold is set aside in turn. The rest is split into inner folds; the
    settings with the best mean inner C are refitted on all of it, and scored once on
    the fold that was set aside. The default folds and grid are the RTIF paper's.

    Copies of a row stay in one fold. A table is refused if a column gives the outcome away, or
    if people repeat in it: see :ref:`leaks`.

    Parameters
    ----------
    estimator : estimator
        Anything that scikit-learn can clone, a ``Pipeline`` included, whose ``fit``
        takes ``y`` as a DataFrame and whose ``predict`` gives a time.
    X, y : DataFrame or array
        As for :meth:`rtif.forests.SurvivalForest.fit`.
    param_grid : dict or list of dict
        The values to try for each setting, as in ``GridSearchCV``. ``{}`` tunes
        nothing. The default is ``PAPER_GRID`` for a :class:`~rtif.forests.SurvivalForest`, such
        as the paper's two, and ``{}`` for any other model. ``max_features`` is cut to
        the number of columns, and candidates that then coincide are fitted once.
    outer_folds, inner_folds : int
        Folds are shuffled, and share out the events evenly. With ``inner_folds="oob"``, RTIF
        is tuned on its out-of-bag predictions, which takes about a quarter of the time.
    ties : {"half", "paper"}
        As in :func:`concordance_index`.
    trusted : list
        Columns that look like leaks, but that you know to be harmless.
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
        estimator,
        X,
        y,
        param_grid,
        outer_folds=outer_folds,
        inner_folds=inner_folds,
        ties=ties,
        random_state=random_state,
    )
    refuse_leaks(X, check_outcome(y), trusted)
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


def _as_index(candidates: pd.DataFrame) -> pd.Index:
    """Label rows by their settings; by the text of any that is not a number."""
    labels = candidates.apply(lambda c: c.astype(str) if c.dtype == object else c)
    return labels.set_index(list(labels.columns)).index
