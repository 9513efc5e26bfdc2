"""The chance of staying under observation, G(t), and the weights that undo it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rtif._support.messages import check_choice
from rtif.outcome import Outcome, check_numbers, check_time_and_event


@dataclass(frozen=True)
class StepCurve:
    """A curve that starts at 1, steps to ``values`` at ``times``, and then stays level."""

    times: np.ndarray
    values: np.ndarray

    def __call__(self, t: ArrayLike) -> np.ndarray:
        """Give the curve at ``t``, after any step there."""
        return np.append(1.0, self.values)[np.searchsorted(self.times, t, side="right")]

    def just_before(self, t: ArrayLike) -> np.ndarray:
        """Give the curve's left limit at ``t``."""
        return np.append(1.0, self.values)[np.searchsorted(self.times, t, side="left")]


class WeightSummary(NamedTuple):
    """How much of a sample is left once it is weighted."""

    n_weighted: int
    largest: float
    effective_sample_size: float


def censoring_survival(
    time: ArrayLike, event: ArrayLike, *, events_first: bool = False
) -> StepCurve:
    r"""Estimate G(t), the chance of still being uncensored after time t.

    This is equation 1 of the RTIF paper, a Kaplan-Meier curve with the roles swapped:

    .. math:: G(t) = \prod_{j \le t} \left(1 - \frac{c_j}{n_j}\right)

    where :math:`c_j` people are censored at time :math:`j`, of the :math:`n_j` who
    are followed for at least that long.

    Parameters
    ----------
    time, event : array-like
        Follow-up times, and 1 for an event or 0 for a censored time.
    events_first : bool
        Take people whose event is at :math:`j` out of :math:`n_j`, as R and
        scikit-survival do. The paper leaves them in.

    Returns
    -------
    StepCurve
        Call it with one time or several.
    """
    outcome = check_time_and_event(time, event, needs_event=False)
    return kaplan_meier(outcome.time, ~outcome.event, events_first)


def kaplan_meier(time: np.ndarray, marked: np.ndarray, others_first: bool = False) -> StepCurve:
    """Give the Kaplan-Meier curve of the times that are `marked`. The others only leave."""
    times, n_marked = np.unique(time[marked], return_counts=True)
    others = np.sort(time[~marked])
    n_others_gone = others.searchsorted(times, "right" if others_first else "left")
    n_at_risk = n_marked[::-1].cumsum()[::-1] + len(others) - n_others_gone
    return StepCurve(times, np.cumprod(1 - n_marked / n_at_risk))


def ipc_weights(
    time: ArrayLike, event: ArrayLike, *, ties: Literal["paper", "left_limit"] = "paper"
) -> np.ndarray:
    r"""Give inverse probability of censoring weights.

    This is equation 2 of the RTIF paper: :math:`w_i = 1 / G(t_i)` for an event, and 0
    for a censored time.

    Parameters
    ----------
    time, event : array-like
        Follow-up times, and 1 for an event or 0 for a censored time.
    ties : {"paper", "left_limit"}
        Matters only where an event and a censoring share a time. ``"paper"`` counts
        that censoring against the event. ``"left_limit"`` puts the event first and
        uses G just before it, as R's survival package does. Both are always finite,
        because the person with the event was still being followed.

    Examples
    --------
    >>> ipc_weights([1, 2, 3, 4, 5], [1, 0, 1, 0, 1]).round(2)
    array([1.  , 0.  , 1.33, 0.  , 2.67])
    """
    check_choice(ties, "ties", ("paper", "left_limit"))
    outcome = check_time_and_event(time, event)
    curve = kaplan_meier(outcome.time, ~outcome.event, others_first=ties == "left_limit")
    G = curve if ties == "paper" else curve.just_before
    weights = np.zeros(len(outcome))
    weights[outcome.event] = 1 / G(outcome.time[outcome.event])
    return weights


def scoring_curve(outcome: Outcome, given: StepCurve | None) -> StepCurve:
    """Give the G by which these people are scored: their own, or one that is shown to suit them.

    Weights from a cohort that was followed for longer stand in for too few of those who left.
    """
    own = kaplan_meier(outcome.time, ~outcome.event, others_first=True)
    if given is None:
        return own
    # Set those who have left by each time beside those who would have left under the given G.
    times = np.union1d(own.times, given.times)
    times = times[(times < outcome.time.max()) & (given.just_before(times) > 0)]
    left = np.sort(outcome.time[~outcome.event]).searchsorted(times, "right")
    followed = len(outcome) - np.sort(outcome.time).searchsorted(times, "right")
    at_risk = followed + np.diff(left, prepend=0)
    expected = np.cumsum(at_risk * (1 - given(times) / given.just_before(times)))
    is_unlike = np.abs(left - expected) > 5 * np.sqrt(np.maximum(left, expected)) + 5
    if is_unlike.any():
        t = times[is_unlike][np.abs(own(times) - given(times))[is_unlike].argmax()]
        raise ValueError(
            f"The curve given as censoring= does not suit these people: by time {t:g} it has "
            f"{1 - given(t):.0%} censored, and they have {1 - own(t):.0%}. Leave it out, and G is "
            "estimated from those who are scored."
        )
    return given


def inverse_chance(chances: np.ndarray) -> np.ndarray:
    """Give 1 / G, where G may come from other people and so may have reached zero."""
    if (chances == 0).any():
        raise ValueError(
            "No one in the data behind G was followed this long, so the weights would be "
            "infinite. Use an earlier horizon."
        )
    return 1 / chances


def summarize_weights(weights: ArrayLike) -> WeightSummary:
    r"""Give the number of positive weights, the largest, and the effective sample size.

    The last is :math:`(\sum w)^2 / \sum w^2`: the number of equally weighted people
    whose mean would be as precise.
    """
    w = check_numbers(weights, "weights").to_numpy()
    if (w < 0).any() or not w.any():
        raise ValueError("weights must not be negative, and at least one must be positive.")
    return WeightSummary(int((w > 0).sum()), float(w.max()), float(w.sum() ** 2 / (w**2).sum()))
