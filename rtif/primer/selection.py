"""Choose the variables that predict an outcome."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from tqdm import tqdm

from rtif.base import draw_seed
from rtif.messages import check_count
from rtif.primer.inputs import Target, Task, response_task
from rtif.primer.learners import BartLearner, Learner, choose_learner, deal_folds

_SHARE_DROPPED = 0.2
_REAL_FITS = 10
#: Few trees must compete for splits, so useless variables get fewer of them.
SELECTION_BART = BartLearner(n_estimators=20, n_burn=250, n_draws=350, thin=1)


@dataclass(frozen=True)
class Selection:
    """The result of :func:`rtif.select_variables`.

    Attributes
    ----------
    selected : list
        The chosen columns, the most important first. It may be empty.
    evidence : DataFrame
        By column: its ``importance`` with all the others present, whether it is
        ``selected``, and for BART the ``threshold`` that it had to pass.
    path : DataFrame or None
        For elimination, by the number of columns left: the held-out squared ``error``,
        its ``sem``, and the ``columns``.
    """

    selected: list[Hashable]
    evidence: pd.DataFrame
    path: pd.DataFrame | None


def select_variables(
    X: Any,
    y: Any,
    *,
    model: str | Learner = "forest",
    random_state: int | None = 0,
    alpha: float = 0.05,
    n_permutations: int = 100,
    progress: bool = True,
) -> Selection:
    """Choose the columns of ``X`` that predict ``y``, which is 0/1 or a number.

    A forest or XGBoost drops the least important fifth of the columns again and again,
    and keeps the smallest set whose error is within one standard error of the best. The
    error is squared, which for a 0/1 outcome is the Brier score. A forest measures it out
    of bag. XGBoost uses a held-out half or, up to 1,000 rows, five folds.

    BART keeps each column whose share of the splits, over ten fits, is above the
    ``1 - alpha`` quantile of its shares in fits to shuffled outcomes. Shares add up to
    1, so this can pick out only the stronger columns, and never all of them.

    Parameters
    ----------
    model : {"forest", "xgboost", "bart"} or Learner
        Here ``"bart"`` has 20 trees, so that features compete. A learner is used as it is.
    alpha, n_permutations : float, int
        For BART.
    """
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha!r}.")
    check_count(n_permutations, "n_permutations", least=int(np.ceil(1 / alpha)) - 1)
    task, learner = response_task(X, y, "y"), _learner(model)
    return _select(task, learner, draw_seed(random_state), alpha, n_permutations, progress)


def score_selection(
    X: Any,
    y: Any,
    *,
    model: str | Learner = "forest",
    random_state: int | None = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Select and refit inside each of five folds, and score on the fifth that was left out.

    Returns
    -------
    DataFrame
        By fold: the ``score``, which is the AUC or for a number R², and the ``selected`` columns.
    """
    task, learner, seed = response_task(X, y, "y"), _learner(model), draw_seed(random_state)
    predictor = choose_learner(model, progress=False)  # BART predicts with more trees
    fold, (values, n_classes), rows = deal_folds(task, 5, seed), task.target, []
    for k in tqdm(range(5), "Folds", disable=not progress):
        train = task.among(fold != k)
        selected = _select(train, learner, seed, 0.05, 100, progress=False).selected
        predictions = np.full(len(values), values[fold != k].mean())
        if selected:
            chosen = np.array(sorted(map(task.names.index, selected)))
            fit = predictor.fit(replace(train, features=chosen), seed)
            predictions = fit.predict(task.columns)
        metric = roc_auc_score if n_classes else r2_score
        score = metric(values[fold == k], predictions[fold == k])
        rows.append({"score": score, "selected": selected})
    return pd.DataFrame(rows).rename_axis("fold")


def _learner(model: str | Learner) -> Learner:
    return choose_learner(SELECTION_BART if model == "bart" else model, progress=False)


def _select(
    task: Task, learner: Learner, seed: int, alpha: float, n_permutations: int, progress: bool
) -> Selection:
    if isinstance(learner, BartLearner):
        evidence = _against_shuffles(task, learner, seed, alpha, n_permutations, progress)
        path = None
    else:
        evidence, path = _eliminate(task, learner, seed, progress)
    evidence = evidence.sort_values("importance", ascending=False, kind="stable")
    return Selection(list(evidence.index[evidence["selected"]]), evidence, path)


def _eliminate(
    task: Task, learner: Learner, seed: int, progress: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    sizes = [len(task.features)]
    while sizes[-1] > 0:
        sizes.append(sizes[-1] - max(int(_SHARE_DROPPED * sizes[-1]), 1))
    values, features, steps, importances = task.target.values, task.features, {}, []
    for size in tqdm(sizes, "Eliminating", disable=not progress):
        if size:
            predictions, importance = learner.assess(replace(task, features=features), seed)
            is_scored = (task.counts > 0) & np.isfinite(predictions)
            importances.append(importance)
        else:  # with no columns left, everyone gets the mean
            predictions = np.full(len(values), np.average(values, weights=task.counts))
        errors = pd.Series((predictions - values)[is_scored] ** 2)
        steps[size] = errors.mean(), errors.sem(), [task.names[f] for f in features]
        n_kept = sizes[sizes.index(size) + 1] if size else 0
        features = np.sort(features[np.argsort(-importance, kind="stable")[:n_kept]])

    path = pd.DataFrame.from_dict(steps, "index", columns=["error", "sem", "columns"])
    best = path.loc[path["error"].idxmin()]
    kept = path["columns"][path["error"] <= best["error"] + best["sem"]].iloc[-1]
    evidence = pd.DataFrame({"importance": importances[0]}, task.names)
    return evidence.assign(selected=evidence.index.isin(kept)), path.rename_axis("n_columns")


def _against_shuffles(
    task: Task, learner: Learner, seed: int, alpha: float, n_permutations: int, progress: bool
) -> pd.DataFrame:
    if len(task.features) < 3:
        raise ValueError("BART selects by shares of the splits, so it needs three columns or more.")
    rng, in_use, shares = np.random.default_rng(seed), task.counts > 0, []
    for number in tqdm(range(_REAL_FITS + n_permutations), "BART fits", disable=not progress):
        values = task.target.values.copy()
        if number >= _REAL_FITS:
            values[in_use] = rng.permutation(values[in_use])
        fit = learner.fit(
            replace(task, target=Target(values, task.target.n_classes)), int(rng.integers(2**31))
        )
        shares.append(fit.importance())
    importance = np.mean(shares[:_REAL_FITS], axis=0)
    threshold = np.quantile(shares[_REAL_FITS:], 1 - alpha, axis=0)
    evidence = {
        "importance": importance,
        "threshold": threshold,
        "selected": importance > threshold,
    }
    return pd.DataFrame(evidence, task.names)
