"""Run several models on several outcomes, on the same folds, and resume if stopped."""

import json
import warnings
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rtif._support.parallel import run_tasks
from rtif.baselines import BoostedCox, CoxModel, LogRankForest, SingleVariableModel, SplineCox
from rtif.conditional import ConditionalImputationForest
from rtif.experiment.assessment import Yardstick
from rtif.experiment.checkpoints import fingerprint, read_checkpoint, write_checkpoint
from rtif.experiment.inspection import permutation_importance
from rtif.experiment.nested import PAPER_GRID
from rtif.experiment.plan import Grid, InnerFolds, NestedPlan
from rtif.features import UnfamiliarDataWarning
from rtif.features.leaks import refuse_leaks
from rtif.forests import IPCWeightedForest, RandomTargetImputationForest
from rtif.hazards.ensemble import HazardEnsemble
from rtif.landmarks import one_row_each
from rtif.metrics.concordance import NoUsablePairsWarning, Ties
from rtif.metrics.weighting import Weighting
from rtif.outcome import check_outcome


class Model(NamedTuple):
    """An estimator, the grid on which it is tuned, and whether to find its importances.

    With ``of_censoring``, it is asked who is censored, and not who has the event.
    """

    estimator: Any
    grid: Grid = {}  # noqa: RUF012 (a named tuple's default, never changed)
    importance: bool = False
    of_censoring: bool = False


@dataclass(frozen=True)
class Protocol:
    """How every model is judged. The default folds are the RTIF paper's."""

    outer_folds: int = 10
    inner_folds: InnerFolds = 5
    seed: int = 0
    ties: Ties = "half"


PAPER_PROTOCOL = Protocol()


def paper_models(n_trees: int = 500, grid: Grid = PAPER_GRID) -> dict[str, Model]:
    """Give the two forests of the RTIF paper."""
    return {
        "IPC forest": Model(IPCWeightedForest(n_trees), grid),
        "RTIF": Model(RandomTargetImputationForest(n_trees), grid),
    }


def untuned_models(n_trees: int = 500, age: Hashable | None = "age") -> dict[str, Model]:
    """Give the stored comparison's models at their defaults; with `age`, also that column alone."""
    alone = {} if age is None else {"Age alone": Model(SingleVariableModel(age))}
    return alone | {
        **paper_models(n_trees, {}),
        "Cox": Model(CoxModel()),
        "Survival forest": Model(LogRankForest(min(n_trees, 100))),
        "XGBoost": Model(BoostedCox(n_trees)),
        "Conditional forest": Model(ConditionalImputationForest(n_trees)),
    }


def all_models(n_trees: int = 500, age: Hashable | None = "age") -> dict[str, Model]:
    """Give every model at its defaults. These are the ones that ``rtif compare`` tries."""
    return untuned_models(n_trees, age) | {
        "Spline Cox": Model(SplineCox()),
        "Hazard ensemble": Model(HazardEnsemble(n_trees // 5)),
    }


def newer_models(age: Hashable) -> dict[str, Model]:
    """Give the quick models that the RTIF paper did not try."""
    models = untuned_models(age=age)
    return {name: models[name] for name in ("Age alone", "Cox", "XGBoost", "Conditional forest")}


def run_experiment(
    cohorts: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]],
    models: Mapping[str, Model],
    protocol: Protocol = PAPER_PROTOCOL,
    *,
    horizons: Mapping[str, float] | None = None,
    weightings: Mapping[str, Weighting | None] | None = None,
    trusted: Collection[Hashable] = (),
    keep_going: bool = False,
    checkpoints: Path | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run :func:`~rtif.nested_cv` for every model on every outcome.

    Parameters
    ----------
    cohorts : dict
        ``(X, y)`` by the outcome's name.
    models : dict
        A :class:`Model` by its name.
    horizons : dict, optional
        A time by the outcome's name. It adds ``uno_c`` up to that time and, for models with
        curves, the integrated ``brier`` score and a ``calibration`` table.
    weightings : dict, optional
        By the outcome's name, a model of censoring for those scores, in place of one curve.
    keep_going : bool
        If a model fails in a fold, put the reason in a column ``error``, and go on.
    checkpoints : Path, optional
        A folder for each finished fold's score and settings. A fold is read back only
        if its data and settings, rtif, the estimator's own methods and the numerical
        libraries are all unchanged.
    trusted, n_jobs, progress, scheduler
        As in :func:`~rtif.nested_cv`.

    Returns
    -------
    DataFrame
        One row an outer fold: ``outcome``, ``model``, ``fold``, its ``people`` and
        ``events``, ``c_index``, and the settings that it chose.
    """
    trials = {}
    for outcome, (X, y) in cohorts.items():
        try:
            judging = (horizons or {}).get(outcome), (weightings or {}).get(outcome)
            trials[outcome] = {
                name: _Trial.make(model, X, y, protocol, *judging) for name, model in models.items()
            }
            refuse_leaks(X, check_outcome(y), trusted)
        except ValueError as error:
            raise ValueError(f"{outcome}: {error}" if outcome else str(error)) from None
    keys = list(product(cohorts, models, range(protocol.outer_folds)))
    files = {}
    if checkpoints is not None:
        prints = {(o, name): _fingerprint(trials[o][name]) for o, name in product(cohorts, models)}
        files = {key: checkpoints / f"{prints[key[:2]]}-{key[2]}.json" for key in keys}
    rows = {key: row for key, path in files.items() if (row := read_checkpoint(path))}

    # Fold by fold, so that quick and slow models alternate and the time left is fair.
    waiting = sorted((key for key in keys if key not in rows), key=lambda key: key[2])
    tasks = {key: (trials[key[0]], *key[1:], keep_going) for key in waiting}
    title = f"Outer folds ({len(rows)} done earlier)" if rows else "Outer folds"
    for key, text in run_tasks(_score_fold, tasks, n_jobs, title if progress else None, scheduler):
        rows[key] = json.loads(text)
        if files and "error" not in rows[key]:
            write_checkpoint(files[key], text)
    names = pd.DataFrame(keys, columns=["outcome", "model", "fold"])
    return names.join(pd.DataFrame([rows[key] for key in keys]))


class _Trial(NamedTuple):
    """One model on one outcome, and what to measure beyond Harrell's C."""

    plan: NestedPlan
    yardstick: Yardstick | None
    importance: bool

    @classmethod
    def make(
        cls,
        model: Model,
        X: Any,
        y: pd.DataFrame,
        protocol: Protocol,
        horizon: float | None,
        weighting: Weighting | None,
    ) -> "_Trial":
        if model.of_censoring:
            outcome = check_outcome(y)
            leaving = replace(outcome.of_cause(0), upper=None)
            y, horizon = leaving.to_frame(getattr(y, "index", None)), None
        plan = NestedPlan.make(
            model.estimator,
            X,
            y,
            model.grid,
            outer_folds=protocol.outer_folds,
            inner_folds=protocol.inner_folds,
            ties=protocol.ties,
            random_state=protocol.seed,
        )
        yardstick = (
            None if horizon is None else Yardstick.make(plan.outcome, plan.fold, horizon, weighting)
        )
        return cls(plan, yardstick, model.importance)


def _score_fold(trials: dict[str, _Trial], name: str, number: int, keep_going: bool) -> str:
    """Give a fold's summary as JSON. Predictions are about individuals, and stay behind."""
    plan, yardstick, with_importance = trials[name]
    X, y = plan.rows(tested := np.flatnonzero(plan.fold == number))
    row: dict[str, Any] = {
        "people": len(one_row_each(plan.outcome.take(tested))[0]),
        "events": y["event"].sum(),
    }
    try:
        fold, model = plan.fit_fold(number)
        row["c_index"] = fold.score
        with warnings.catch_warnings():
            # Both are normal in a fold, and the number of folds that count is reported.
            warnings.simplefilter("ignore", NoUsablePairsWarning)
            warnings.simplefilter("ignore", UnfamiliarDataWarning)
            if model is not None and with_importance:
                importance = permutation_importance(model, X, y, n_repeats=1)["importance"]
                row["importance"] = importance.rename(str).to_dict()
            if model is not None and yardstick:
                row |= yardstick.assess(model, X, tested, fold.predictions)
        row |= fold.params
    except Exception as error:
        if not keep_going:
            raise
        row["error"] = str(error).partition("\n")[0] or type(error).__name__
    return json.dumps(row, default=_as_json)


def _as_json(setting: object) -> object:
    return setting.item() if isinstance(setting, np.generic) else str(setting)


def _fingerprint(trial: _Trial) -> str:
    stick = trial.yardstick
    scoring = stick and (stick.horizon, stick.weighting.ratios is None)
    return fingerprint(trial.plan, scoring, trial.importance)
