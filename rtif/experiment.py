"""Run several models on several outcomes, on the same folds, and resume if stopped."""

import hashlib
import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rtif.assessment import assess
from rtif.baselines import BoostedCox, CoxModel, LogRankForest, SingleVariableModel
from rtif.conditional import ConditionalImputationForest
from rtif.evaluation import PAPER_GRID, Grid, InnerFolds, NestedPlan
from rtif.forests import IPCWeightedForest, RandomTargetImputationForest
from rtif.metrics import Ties
from rtif.parallel import run_tasks
from rtif.storage import write_text

_NUMERICAL = ("lifelines", "numba", "numpy", "pandas", "scikit", "scipy", "xgboost")


class Model(NamedTuple):
    """An estimator, the grid on which it is tuned, and whether to find its importances."""

    estimator: Any
    grid: Grid = {}  # noqa: RUF012 (a named tuple's default, never changed)
    importance: bool = False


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
    """Give every model at its defaults; with `age`, also that column alone."""
    alone = {} if age is None else {"Age alone": Model(SingleVariableModel(age))}
    return alone | {
        **paper_models(n_trees, {}),
        "Cox": Model(CoxModel()),
        "Survival forest": Model(LogRankForest(min(n_trees, 100))),
        "XGBoost": Model(BoostedCox(n_trees)),
        "Conditional forest": Model(ConditionalImputationForest(n_trees)),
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
    checkpoints: Path | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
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
    checkpoints : Path, optional
        A folder for each finished fold's score and settings. A fold is read back only
        if its data, settings, code and libraries are all unchanged.

    Returns
    -------
    DataFrame
        One row an outer fold: ``outcome``, ``model``, ``fold``, its ``people`` and
        ``events``, ``c_index``, and the settings that it chose.
    """
    plans, folds = {}, (protocol.outer_folds, protocol.inner_folds)
    for outcome, (X, y) in cohorts.items():
        try:
            for name, (estimator, grid, _) in models.items():
                plans[outcome, name] = NestedPlan.make(
                    estimator, X, y, grid, *folds, protocol.ties, protocol.seed
                )
        except ValueError as error:
            raise ValueError(f"{outcome}: {error}") from None
    extras = {(o, name): ((horizons or {}).get(o), models[name].importance) for o, name in plans}
    keys = [(*pair, fold) for pair in plans for fold in range(protocol.outer_folds)]
    files = {}
    if checkpoints is not None:
        prints = {pair: _fingerprint(plan, extras[pair]) for pair, plan in plans.items()}
        files = {key: checkpoints / f"{prints[key[:2]]}-{key[2]}.json" for key in keys}
    rows = {key: row for key, path in files.items() if (row := _read_checkpoint(path))}

    # Fold by fold, so that quick and slow models alternate and the time left is fair.
    waiting = sorted((key for key in keys if key not in rows), key=lambda key: key[2])
    tasks = {key: (plans[key[:2]], key[2], *extras[key[:2]]) for key in waiting}
    title = f"Outer folds ({len(rows)} done earlier)" if rows else "Outer folds"
    for key, text in run_tasks(_score_fold, tasks, n_jobs, title if progress else None):
        rows[key] = json.loads(text)
        if files:
            write_text(files[key], text)
    names = pd.DataFrame(keys, columns=["outcome", "model", "fold"])
    return names.join(pd.DataFrame([rows[key] for key in keys]))


def _score_fold(plan: NestedPlan, number: int, horizon: float | None, importance: bool) -> str:
    """Give a fold's summary as JSON. Predictions are about individuals, and stay behind."""
    fold, model = plan.fit_fold(number)
    X, y = plan.rows(np.flatnonzero(plan.fold == number))
    row = {"people": len(y), "events": int(y["event"].sum()), "c_index": fold.score}
    if horizon is not None and model is not None:
        y_train = plan.y[plan.fold != number]
        row |= assess(model, y_train, X, y, fold.predictions, horizon, importance)
    return json.dumps(row | fold.params, default=str)


def _read_checkpoint(path: Path) -> dict[str, Any] | None:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # not reached yet, or damaged: fit it again
        return None


def _fingerprint(plan: NestedPlan, extras: tuple) -> str:
    X = pd.DataFrame(plan.X)
    digest = hashlib.sha256(_code_fingerprint())
    for table in (X, plan.y, pd.DataFrame(plan.fold)):
        digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
    settings = (
        list(X.dtypes.astype(str).items()),
        type(plan.estimator),
        plan.estimator.get_params(),
        plan.candidates,
        (plan.inner_folds, plan.ties, plan.random_state, *extras),
    )
    digest.update(repr(settings).encode())
    return digest.hexdigest()[:24]


@cache
def _code_fingerprint() -> bytes:
    found = {f"{package.name} {package.version}".lower() for package in distributions()}
    installed = sorted(name for name in found if name.startswith(_NUMERICAL))
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return repr(installed).encode() + b"".join(path.read_bytes() for path in sources)
