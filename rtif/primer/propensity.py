"""Each person's chance of each treatment, and the weights that undo confounding."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from rtif._support.messages import listing
from rtif.base import draw_seed
from rtif.breiman import as_shares
from rtif.censoring import summarize_weights
from rtif.features import FeatureEncoding
from rtif.outcome import check_numbers, check_same_rows
from rtif.primer.contrasts import choose_scale, contrasts, resample
from rtif.primer.inputs import (
    OverlapWarning,
    Task,
    check_cells,
    check_response,
    check_treatment,
    index_of,
    treatment_task,
)
from rtif.primer.learners import Learner, choose_learner
from rtif.primer.regression import Regression, logistic


def propensity_scores(
    X: Any,
    treatment: Any,
    *,
    model: str | Learner = "forest",
    random_state: int | None = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Give each person's chance of each arm, from trees and a logistic regression together.

    Trees find steps and interactions, but follow a slope poorly, and many slight slopes worse.
    So the chances come from a logistic regression of the arm on the features, on any clear bends
    and products, and on the trees' log-odds, which for each person are from trees that did not
    train on them. A ridge holds the regression back where the features are many and the people
    few. No chance is clipped.
    """
    (task, arms), learner = treatment_task(X, treatment), choose_learner(model, progress)
    return pd.DataFrame(
        estimate_chances(task, learner, draw_seed(random_state)), index_of(X, treatment), arms
    )


def estimate_chances(task: Task, learner: Learner, seed: int) -> np.ndarray:
    """Do the work of :func:`propensity_scores`."""
    arm = task.target.values.astype(int)
    # A forest's chance can be exactly 0, so mix in 1% of the arm's share of the people.
    logs = np.log(
        0.99 * as_shares(learner.held_out(task, seed)) + 0.01 * np.bincount(arm) / len(arm)
    )
    logs -= logs.mean(axis=1, keepdims=True)
    alone = Regression.fit(task)
    terms = alone.terms(task.columns)
    both = np.hstack([terms, logs])
    regression = logistic().fit(both, arm)
    # Holding someone out lowers their own arm's share among people like them. A regression
    # that reads the trees backwards has found that, and with it each person's arm.
    on_own_arm = np.diag(regression.coef_[:, -len(regression.coef_) :])
    if on_own_arm.sum() < 0:
        return alone.model.predict_proba(terms)
    return regression.predict_proba(both)


def warn_of_poor_overlap(
    chances: np.ndarray, arm: np.ndarray, arms: pd.Index, among: np.ndarray
) -> None:
    """Warn if over 5% of those in question have under a twentieth of an arm's usual chance."""
    shares = np.mean(chances[among] < np.bincount(arm) / len(arm) / 20, axis=0)
    if shares.max() > 0.05:
        warnings.warn(
            f"Overlap is poor: {shares.max():.0%} of these people had almost no chance of the arm "
            f"{listing([arms[shares.argmax()]])}. What it would do to them is a guess. "
            "Study only the people who could have had any arm (trim= in propensity_weights), or "
            "ask for the effect among one arm (among= in treatment_effects).",
            OverlapWarning,
            stacklevel=3,
        )


def propensity_weights(
    X: Any,
    treatment: Any,
    *,
    model: str | Learner = "forest",
    random_state: int | None = 0,
    stabilize: bool = False,
    trim: float = 0.0,
    progress: bool = True,
) -> pd.Series:
    """Give each person one over their :func:`~rtif.primer.propensity_scores` for their own arm.

    It warns if overlap is poor. :func:`rtif.summarize_weights` gives the effective sample size.

    Parameters
    ----------
    model : {"forest", "xgboost", "bart"} or Learner
    stabilize : bool
        Multiply by the arm's share of the people, so that the weights average about 1.
    trim : float
        Give a weight of 0 to anyone whose chance of some arm is below this. Effects are then
        about the people who are left.
    progress : bool
        Whether BART shows a progress bar.
    """
    (task, arms), learner = treatment_task(X, treatment), choose_learner(model, progress)
    if not 0 <= trim < 1 / len(arms):
        raise ValueError(f"trim must be at least 0 and below {1 / len(arms):.2f}, not {trim!r}.")
    chances = estimate_chances(task, learner, draw_seed(random_state))
    arm = task.target.values.astype(int)
    is_kept = chances.min(axis=1) >= trim
    if len(np.unique(arm[is_kept])) < len(arms):
        raise ValueError(f"trim={trim} leaves an arm with no one in it. Use a smaller value.")
    warn_of_poor_overlap(chances, arm, arms, is_kept)
    shares = np.bincount(arm)[arm] / len(arm) if stabilize else 1
    weights = is_kept * shares / chances[np.arange(len(arm)), arm]
    return pd.Series(weights, index_of(X, treatment), name="weight")


def balance(X: Any, treatment: Any, weights: Any) -> pd.DataFrame:
    """Give each feature's largest standardised difference between arms, ``before`` and ``after``.

    It is the gap between the highest and lowest arm's mean, over the pooled standard
    deviation before weighting. A category gives its worst level, and having a gap counts
    as one more. Under 0.1 is the usual mark of balance.
    """
    arm, _, w = _arms_and_weights(treatment, weights, X=X)
    encoding, columns = FeatureEncoding.learn_and_encode(X)
    in_arm, rows = arm == np.unique(arm)[:, None], {}
    for name, column in zip(encoding.names, columns, strict=True):
        gaps = np.isnan(column)
        parts = [column]
        if name in encoding.levels:
            parts = [1.0 * (column == level) for level in np.unique(column[~gaps])]
        found = [
            [_difference(x, in_arm, each) for each in (np.ones(len(w)), w)]
            for x in [*parts, 1.0 * gaps]
        ]
        rows[name] = np.max(found, axis=0)
    table = pd.DataFrame.from_dict(rows, "index", columns=["before", "after"])
    return table.sort_values("before", ascending=False, kind="stable")


def weighted_effects(
    treatment: Any,
    outcome: Any,
    weights: Any,
    *,
    scale: str | None = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Compare the arms' weighted means, in the form of :func:`rtif.treatment_effects`.

    The intervals take the weights as known, which tends to make them a little wide.
    """
    target = check_response(outcome, "outcome")
    arm, arms, w = _arms_and_weights(treatment, weights, outcome=outcome)
    scale = choose_scale(scale, target)
    check_cells(target._replace(values=target.values[w > 0]), arm[w > 0], arms)
    sizes = (summarize_weights(w[arm == k]).effective_sample_size for k in range(len(arms)))
    if (size := min(sizes)) < 10:
        message = f"One arm's effective size is {size:.0f}, so the intervals are far too narrow."
        warnings.warn(message, OverlapWarning, stacklevel=2)

    def means(counts: np.ndarray) -> np.ndarray:
        return np.bincount(arm, counts * w * target.values) / np.bincount(arm, counts * w)

    return contrasts(
        means(np.ones(len(arm))), resample(means, len(arm), draw_seed(random_state)), arms, scale
    )


def _arms_and_weights(
    treatment: Any, weights: Any, **others: Any
) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    (arm, arms), w = check_treatment(treatment), check_numbers(weights, "weights")
    check_same_rows(**others, treatment=treatment, weights=weights)
    if (w < 0).any() or not np.bincount(arm, w).all():
        raise ValueError("weights must not be negative, and every arm must have some weight.")
    return arm, arms, w


def _difference(x: np.ndarray, in_arm: np.ndarray, weights: np.ndarray) -> float:
    groups = [rows for rows in in_arm & ~np.isnan(x) if weights[rows].any()]
    if not groups or np.nanmin(x) == np.nanmax(x):
        return 0.0
    gap = np.ptp([np.average(x[rows], weights=weights[rows]) for rows in groups])
    return gap / (np.sqrt(np.mean([x[rows].var() for rows in groups])) or np.nanstd(x))
