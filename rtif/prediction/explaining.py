"""Share out each person's risk among their features."""

from typing import Any

import numpy as np
import pandas as pd

from rtif._support.blocks import row_blocks
from rtif.curves import RiskEstimator
from rtif.experiment.inspection import final_step
from rtif.features import as_table
from rtif.metrics.intervals import cloglog

_N_ORDERS = 2  # each is also taken backwards


def explain(model: Any, X: Any, horizon: float, *, given: Any = None) -> pd.DataFrame:
    r"""Say which features raise or lower each person's risk by ``horizon``, and by how much.

    Start from an *average person*, who has the training cohort's mean of each number and its
    commonest level of each category. Change one feature at a time to this person's value, and
    credit it with the change in :math:`g = \log(-\log(1 - \text{risk}))`. Its mean credit
    :math:`\phi_j` over the orders of change is its *Shapley value*. One factor then turns all the
    credits into risk:

    .. math:: \text{value}_j = \phi_j \; \frac{\text{risk} - \text{base}}{\sum_k \phi_k}

    In a Cox model :math:`\phi_j` is the feature's own log hazard ratio. Two fixed orders and their
    reverses are used, which is exact unless three or more features act together.

    It describes the model. It does not say what changing a feature would do to a person.

    Parameters
    ----------
    given : float or array-like, optional
        As in ``predict_risk``.

    Returns
    -------
    DataFrame
        One row a person: ``base``, the average person's risk, and then a value for each of the
        model's columns. A row adds up to that person's risk, and does not depend on the other rows.
    """
    index = as_table(X).index
    model, X = final_step(model, X)
    if not isinstance(model, RiskEstimator):
        raise ValueError(f"{type(model).__name__} is not one of rtif's models that give a risk.")
    if np.ndim(horizon):
        raise ValueError(f"horizon must be one time, not {horizon!r}.")
    risk = model.predict_risk(X, [horizon], given=given)[:, 0]
    if not (is_known := ~np.isnan(risk)).any():
        raise ValueError(f"The model gives no risk by {horizon:g}, so there is none to explain.")
    columns, average = model.encoding_.encode(X)[:, is_known], _average_person(model)[:, None]
    n_features, n_people = columns.shape
    starts = None if given is None else np.broadcast_to(given, risk.shape)[is_known]

    def risks_with(ranks: np.ndarray, people: np.ndarray, n_changed: np.ndarray) -> np.ndarray:
        mixed = np.where(ranks[:, None] < n_changed, columns[:, people], average)
        since = starts[people] if starts is not None and np.ndim(given) else given
        return model.risks_of_columns(np.ascontiguousarray(mixed), [horizon], since)[:, 0, 0]

    credits, rng = np.zeros((n_people, n_features)), np.random.RandomState(0)  # a stream for ever
    orders = [rng.permutation(n_features) for _ in range(_N_ORDERS)]
    for ranks in [*orders, *(n_features - 1 - each for each in orders)]:
        steps = range(n_people * (n_features + 1))
        path = [
            risks_with(ranks, *np.divmod(steps[block], n_features + 1))
            for block in row_blocks(len(steps), n_features)
        ]
        along = np.concatenate(path).reshape(n_people, -1)
        credits += np.diff(cloglog(along))[:, ranks]
    credits, base = credits / (2 * _N_ORDERS), along[:, 0]

    total, slope = credits.sum(axis=1), -(1 - base) * np.log1p(-base.clip(max=1 - 1e-15))
    factor = np.divide(risk[is_known] - base, total, slope, where=np.abs(total) > 1e-9)
    values = np.full((len(risk), 1 + n_features), np.nan)
    values[is_known] = np.column_stack([base, credits * factor[:, None]])
    names = ["base (feature)" if name == "base" else name for name in model.encoding_.names]
    return pd.DataFrame(values, index, ["base", *names])


def _average_person(model: Any) -> np.ndarray:
    """Give encoded features, with a gap where most people had one."""
    cohort = model.cohort_
    average = cohort.mean[:-1].copy()
    average[model.encoding_.is_category] = [1 + np.argmax(shares) for shares in cohort.shares]
    return np.where(cohort.missing[:-1] > 0.5, np.nan, average)
