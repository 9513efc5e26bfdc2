"""The effects of treatments, by predicting what each person's outcome would be under each."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from tqdm import tqdm

from rtif._support.messages import check_choice, check_count
from rtif.base import draw_seed
from rtif.outcome import check_labels, check_same_rows
from rtif.primer.contrasts import choose_scale, contrasts, resample
from rtif.primer.inputs import (
    Task,
    check_cells,
    index_of,
    response_task,
    treatment_task,
)
from rtif.primer.learners import BartLearner, ForestLearner, Learner, choose_learner
from rtif.primer.propensity import estimate_chances, warn_of_poor_overlap

# Mean outcomes by group and arm; and the same with a first axis of draws.
Means = tuple[np.ndarray, np.ndarray]


def treatment_effects(
    X: Any,
    treatment: Any,
    outcome: Any,
    *,
    model: str | Learner = "forest",
    scale: str | None = None,
    random_state: int | None = 0,
    method: str | None = None,
    among: Any = None,
    by: Any = None,
    n_bootstrap: int = 200,
    progress: bool = True,
) -> pd.DataFrame:
    """Estimate the effect of each arm against each earlier one, adjusting for ``X``.

    The effects are causal only if ``X`` holds every confounder, measured before treatment.
    It warns if overlap is poor.

    Parameters
    ----------
    treatment : array-like
        Two arms or more. They are sorted, or keep a category's own order.
    outcome : array-like
        0/1, or a number.
    model : {"forest", "xgboost", "bart"} or Learner
    scale : {"ratio", "difference"}, optional
        By default a ratio for a 0/1 outcome, and otherwise a difference.
    method : {"doubly_robust", "separate", "single"}, optional
        ``"single"`` is the primer's: one model with the treatment as a feature. It is the
        default for BART, with posterior intervals. A forest or XGBoost that seldom splits on
        the treatment shrinks the effect, so their default is ``"doubly_robust"``: held-out
        predictions from one model an arm, corrected by their weighted errors, with a
        bootstrap of the corrected values. ``"separate"`` is one model an arm, uncorrected.
    among : arm, optional
        Give the effects among the people who had this arm: the effect on the treated.
    by : array-like, optional
        Give the effects in each of these groups, with a column ``group``.
    n_bootstrap : int
        The number of refits behind a forest's or XGBoost's ``"single"`` or ``"separate"`` interval.

    Returns
    -------
    DataFrame
        ``treatment``, ``reference``, ``estimate``, and a 95% interval from ``lower`` to ``upper``.
    """
    task, assignment, arms, learner = _prepare(X, treatment, outcome, model, progress)
    is_bart, seed = isinstance(learner, BartLearner), draw_seed(random_state)
    scale = choose_scale(scale, task.target)
    method = method or ("single" if is_bart else "doubly_robust")
    check_choice(method, "method", ("doubly_robust", "separate", "single"))
    check_choice(among, "among", (None, *arms))
    check_count(n_bootstrap, "n_bootstrap", least=20)

    arm = assignment.target.values.astype(int)
    group, groups = (0 * arm, pd.Index([0])) if by is None else check_labels(by, "by")
    if by is not None:
        check_same_rows(X=X, treatment=treatment, by=by)
    in_group = group == np.arange(len(groups))[:, None]
    for name, rows in zip(groups, in_group, strict=True):
        where = "" if by is None else f" in the group {name}"
        check_cells(task.target._replace(values=task.target.values[rows]), arm[rows], arms, where)
    is_asked = np.full(len(arm), True) if among is None else arm == list(arms).index(among)

    # The other methods need the chances only to check overlap, for which a small forest will do.
    chances = estimate_chances(
        assignment, learner if method == "doubly_robust" else ForestLearner(50), seed
    )
    warn_of_poor_overlap(chances, arm, arms, is_asked)
    if method == "doubly_robust":
        tilt = 1 if among is None else chances[:, list(arms).index(among)]
        weights = tilt / chances[np.arange(len(arm)), arm]
        means, draws = _doubly_robust(task, arm, learner, weights, in_group, is_asked, seed)
    elif isinstance(learner, BartLearner):
        means, draws = _posterior(task, arm, learner, method, in_group & is_asked, seed)
    else:
        rounds = tqdm(range(n_bootstrap), "Bootstrap", disable=not progress)
        means, draws = _refitted(task, arm, learner, method, in_group & is_asked, rounds, seed)

    tables = [contrasts(means[g], draws[:, g], arms, scale) for g in range(len(groups))]
    if by is None:
        return tables[0]
    return (
        pd.concat(tables, keys=groups, names=["group"]).reset_index("group").reset_index(drop=True)
    )


def individual_effects(
    X: Any,
    treatment: Any,
    outcome: Any,
    *,
    model: str | Learner = "forest",
    random_state: int | None = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Predict each person's outcome under each arm, with models that did not train on them.

    There is one column an arm, so a person's effect is the difference of two columns. It is
    far noisier than an average effect.
    """
    task, assignment, arms, learner = _prepare(X, treatment, outcome, model, progress)
    predictions = _held_out_by_arm(
        task, assignment.target.values.astype(int), learner, draw_seed(random_state)
    )
    return pd.DataFrame(predictions.T, index_of(X, treatment, outcome), arms)


def _prepare(
    X: Any, treatment: Any, outcome: Any, model: str | Learner, progress: bool
) -> tuple[Task, Task, pd.Index, Learner]:
    (assignment, arms), task = treatment_task(X, treatment), response_task(X, outcome, "outcome")
    check_same_rows(treatment=treatment, outcome=outcome)
    return task, assignment, arms, choose_learner(model, progress)


def _held_out_by_arm(task: Task, arm: np.ndarray, learner: Learner, seed: int) -> np.ndarray:
    """Give everyone's held-out prediction under each arm, from one model an arm.

    Trees pull predictions toward their arm's mean, which leaves confounding in. So each arm's
    outcome is then regressed on its own prediction and on the other arms', which know much
    the same things. A small ridge keeps a small arm near its own.
    """
    own = np.array([learner.held_out(task.among(arm == k), seed + k) for k in np.unique(arm)])
    others, values, stretched = (own.sum(axis=0) - own) / (len(own) - 1), task.target.values, []
    for k, predictions in enumerate(np.stack([own, others], axis=2)):
        errors = (values - own[k])[arm == k]
        line = Ridge(2 * values.var()).fit(predictions[arm == k], errors)
        stretched.append(own[k] + line.predict(predictions))
    return np.clip(stretched, values.min(), values.max())


def _doubly_robust(
    task: Task,
    arm: np.ndarray,
    learner: Learner,
    weights: np.ndarray,
    in_group: np.ndarray,
    is_asked: np.ndarray,
    seed: int,
) -> Means:
    """Add to each arm's mean prediction the weighted mean error among those who had that arm."""
    predictions = _held_out_by_arm(task, arm, learner, seed)
    weights = weights * (arm == np.unique(arm)[:, None])
    errors = weights * (task.target.values - predictions)

    def means(counts: np.ndarray) -> np.ndarray:
        members = in_group * counts
        correction = (members @ errors.T) / (members @ weights.T)
        return _average(predictions, members * is_asked) + correction

    return means(np.ones(len(arm))), resample(means, len(arm), seed)


def _refitted(
    task: Task,
    arm: np.ndarray,
    learner: Learner,
    method: str,
    members: np.ndarray,
    rounds: Any,
    seed: int,
) -> Means:
    """Refit on bootstrap samples, which keep each arm's size in each group."""
    rng = np.random.default_rng(seed)
    cells = pd.Series(arm).groupby([arm, members.argmax(axis=0)]).indices.values()

    def means(counts: np.ndarray, seed: int) -> np.ndarray:
        sample = replace(task, counts=counts)
        predictions = _counterfactuals(sample, arm, method, lambda t: learner.fit(t, seed).predict)
        return _average(predictions, members * counts)

    def bootstrap() -> np.ndarray:
        rows = np.concatenate([rng.choice(cell, len(cell)) for cell in cells])
        return means(np.bincount(rows, minlength=len(arm)), int(rng.integers(2**31)))

    return means(task.counts, seed), np.array([bootstrap() for _ in rounds])


def _posterior(
    task: Task, arm: np.ndarray, learner: BartLearner, method: str, members: np.ndarray, seed: int
) -> Means:
    """Average each posterior draw over people, with random weights for the luck of the sample."""
    seeds, rng = iter(range(seed, seed + len(arm))), np.random.default_rng(seed)
    by_arm = _counterfactuals(task, arm, method, lambda t: learner.posterior(t, next(seeds)).draws)
    draws = [
        _average(draw, members * rng.standard_exponential(len(arm)))
        for draw in by_arm.swapaxes(0, 1)
    ]
    return _average(by_arm.mean(axis=1), members), np.array(draws)


def _counterfactuals(
    task: Task, arm: np.ndarray, method: str, fit: Callable[[Task], Callable]
) -> np.ndarray:
    """Give everyone's predictions under each arm. `fit` gives a function that predicts."""
    if method == "separate":
        return np.array([fit(task.among(arm == k))(task.columns) for k in np.unique(arm)])
    with_arm = replace(
        task,
        columns=np.vstack([task.columns, arm + 1]),
        is_category=np.append(task.is_category, True),
        features=np.arange(len(task.columns) + 1),
    )
    predict = fit(with_arm)
    return np.array([predict(np.vstack([task.columns, 0 * arm + k + 1])) for k in np.unique(arm)])


def _average(predictions: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Give one row a group and one column an arm."""
    return members @ predictions.T / members.sum(axis=1, keepdims=True)
