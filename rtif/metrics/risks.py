"""Whether predicted risks are the right size, and not only in the right order."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.integrate import trapezoid

from rtif._support.messages import check_count, listing
from rtif.censoring import StepCurve, inverse_chance, kaplan_meier, scoring_curve
from rtif.outcome import Outcome, check_same_rows, check_time_and_event, check_times


def brier_score(
    time: ArrayLike,
    event: ArrayLike,
    survival: ArrayLike,
    times: ArrayLike,
    *,
    censoring: StepCurve | None = None,
) -> np.ndarray:
    r"""Give the mean squared error of predicted survival at each of ``times``.

    .. math::
        \text{BS}(t) = \frac1n \sum_i \left[
            \frac{\hat S_i(t)^2 \; 1(T_i \le t, \text{event})}{G(T_i-)}
            + \frac{(1 - \hat S_i(t))^2 \; 1(T_i > t)}{G(t)} \right]

    People censored before :math:`t` drop out of the sum, and the weights stand in for them.
    So G must describe the people who are scored, and not those on whom the model was trained.
    Beyond their longest follow-up the score is NaN, with a warning.

    Parameters
    ----------
    time, event : array-like
        Follow-up times, and 1 for an event or 0 for a censored time.
    survival : array-like
        From ``predict_survival``: one row a person, one column for each of ``times``.
    censoring : StepCurve, optional
        As in :func:`uno_concordance`.
    """
    outcome, predicted = _check_chances(time, event, survival, np.size(times))
    at, last = check_times(times, outcome.time), outcome.time.max()
    is_known = (at <= last) | outcome.event[outcome.time == last].all()
    if not is_known.all():
        warnings.warn(
            f"None of these people was followed beyond {last:g}, so there is no Brier score at "
            f"{listing(at[~is_known])}. It is NaN.",
            stacklevel=2,
        )
    scores, G = np.full(len(at), np.nan), scoring_curve(outcome, censoring)
    scores[is_known] = mean_squared_errors(outcome, predicted[:, is_known], at[is_known], G)
    return scores


def mean_squared_errors(
    outcome: Outcome, survival: np.ndarray, at: np.ndarray, G: StepCurve
) -> np.ndarray:
    """Do the sum in :func:`brier_score`. The rows may be any part of the cohort that gave G."""
    has_had_it = outcome.event[:, None] & (outcome.time[:, None] <= at)
    # When a study closes at t, G(t) is 0. Those who were censored then are known to be free.
    closes = G(at) == 0
    is_free = (
        np.where(closes, outcome.time[:, None] >= at, outcome.time[:, None] > at) & ~has_had_it
    )
    case_weight = np.zeros(len(outcome))
    is_case = has_had_it.any(axis=1)
    case_weight[is_case] = inverse_chance(G.just_before(outcome.time[is_case]))
    errors = has_had_it * survival**2 * case_weight[:, None]
    errors += (
        is_free * (1 - survival) ** 2 * inverse_chance(np.where(closes, G.just_before(at), G(at)))
    )
    return errors.mean(axis=0)


def integrated_brier_score(
    time: ArrayLike,
    event: ArrayLike,
    survival: ArrayLike,
    times: ArrayLike,
    *,
    censoring: StepCurve | None = None,
) -> float:
    """Give the average of :func:`brier_score` from the first of ``times`` to the last."""
    scores = brier_score(time, event, survival, times, censoring=censoring)
    times = np.atleast_1d(np.asarray(times, float))
    if len(times) < 2 or (np.diff(times) <= 0).any():
        raise ValueError("times must be two or more, in increasing order.")
    return float(trapezoid(scores, times) / (times[-1] - times[0]))


def calibration_table(
    time: ArrayLike, event: ArrayLike, survival: ArrayLike, horizon: float, *, n_groups: int = 5
) -> pd.DataFrame:
    """Set predicted risk by ``horizon`` beside observed risk, in groups of rising risk.

    ``survival`` is each person's predicted chance of being free of the event then.

    Returns
    -------
    DataFrame
        By group: ``people``, the mean ``predicted`` risk, and the ``observed`` risk, which
        is one less the Kaplan-Meier estimate. It is NaN if the group's last member was
        censored before the horizon. Equal predictions stay in one group.
    """
    outcome, predicted = _check_chances(time, event, survival, 1)
    horizon = check_times(horizon, outcome.time, "horizon").item()
    risk, rows = 1 - predicted[:, 0], {}
    groups = risk_groups(risk, check_count(n_groups, "n_groups"))
    for number in np.flatnonzero(np.bincount(groups)):
        members = np.flatnonzero(groups == number)
        times = outcome.time[members]
        free = float(kaplan_meier(times, outcome.event[members])(horizon))
        is_known = free == 0 or times.max() >= horizon
        rows[number] = len(members), risk[members].mean(), 1 - free if is_known else np.nan
    table = pd.DataFrame.from_dict(rows, "index", columns=["people", "predicted", "observed"])
    return table.rename_axis("group")


def risk_groups(risk: np.ndarray, n_groups: int) -> np.ndarray:
    """Give each person a group, from 1 for the lowest risks. Equal risks share one."""
    highest_places = (np.arange(1, n_groups) * len(risk) - 1) // n_groups
    return np.sort(risk)[highest_places].searchsorted(risk) + 1


def _check_chances(
    time: ArrayLike, event: ArrayLike, survival: ArrayLike, n_times: int
) -> tuple[Outcome, np.ndarray]:
    outcome = check_time_and_event(time, event, needs_event=False)
    check_same_rows(time=time, event=event, survival=survival)
    chances = np.asarray(survival, float).reshape(len(outcome), -1)
    if chances.shape[1] != n_times:
        raise ValueError(f"survival has {chances.shape[1]} columns, for {n_times} times.")
    if (is_bad := ~((chances >= 0) & (chances <= 1)).all(axis=1)).any():
        raise ValueError(f"survival must be from 0 to 1, but is not at position {is_bad.argmax()}.")
    return outcome, chances
