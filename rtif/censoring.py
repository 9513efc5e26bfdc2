"""Risk sets, and all that is counted from them: Kaplan-Meier, Aalen-Johansen, and weights."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from rtif._support.messages import check_choice
from rtif.outcome import Outcome, check_numbers, check_time_and_event, check_times

_THIN = 5  # so few at risk, before most have entered, cannot speak for everyone


def _count_before(times: np.ndarray, t: ArrayLike, side: Literal["left", "right"]) -> np.ndarray:
    """Do as `numpy.searchsorted` does, but take `t` in order, which is far quicker."""
    moments = np.ravel(t)
    order, counts = np.argsort(moments), np.empty(len(moments), int)
    counts[order] = np.searchsorted(times, moments[order], side)
    return counts.reshape(np.shape(t))


class RiskSets:
    """Who is being followed at each of some times: by default, those of the events.

    A row is at risk on (entry, time]. Every total is weighted.
    """

    def __init__(self, outcome: Outcome, times: np.ndarray | None = None) -> None:
        self.event, self.weights = outcome.event, outcome.weights
        self.times = np.unique(outcome.time[outcome.event]) if times is None else times
        #: How many of the times each row reaches, and how many had passed when it entered.
        self.reached = _count_before(self.times, outcome.time, "right")
        entry = outcome.entry
        self.missed = None if entry is None else _count_before(self.times, entry, "right")

    def take(self, rows: np.ndarray) -> "RiskSets":
        """Give the sets of some rows, at only the last time before each change in them."""
        some, is_kept = RiskSets.__new__(RiskSets), np.full(len(self.times) + 1, False)
        reached, missed = self.reached[rows], None if self.missed is None else self.missed[rows]
        is_kept[reached] = is_kept[0 if missed is None else missed] = True
        is_kept[0] = False
        places, some.times = is_kept.cumsum(), self.times.compress(is_kept[1:])
        some.event, some.weights = self.event[rows], self.weights[rows]
        some.reached, some.missed = places[reached], None if missed is None else places[missed]
        return some

    def ending(self, is_marked: np.ndarray) -> np.ndarray:
        """Add up the marked rows by the time at which they end, which must be one of the times."""
        return np.bincount(self.reached, self.weights * is_marked, len(self.times) + 1)[1:]

    def total(self, ratio: np.ndarray | float = 1.0, Z: np.ndarray | None = None) -> np.ndarray:
        """Add up each row's `ratio`, or that times its row of `Z`, over those at risk."""
        sizes, n = self.weights * ratio, len(self.times) + 1
        if Z is not None:
            changes = self._changes(sizes) @ Z
        elif self.missed is None:
            changes = np.bincount(self.reached, sizes, n)
        else:
            changes = np.bincount(self.reached, sizes, n) - np.bincount(self.missed, sizes, n)
        np.cumsum(changes[::-1], axis=0, out=changes[::-1])  # going back in time, leavers join
        return changes[1:]

    def over_follow_up(self, steps: np.ndarray) -> np.ndarray:
        """Add up one step a time, for each row, over the times at which it was at risk."""
        so_far = np.concatenate([np.zeros((1, *steps.shape[1:])), steps.cumsum(axis=0)])
        totals = so_far[self.reached]
        return totals if self.missed is None else totals - so_far[self.missed]

    def _changes(self, sizes: np.ndarray) -> csc_array:
        """Give a column a row: its size where it leaves, and less that where it enters."""
        places, steps = self.reached[:, None], sizes[:, None]
        if self.missed is not None:
            places = np.column_stack([self.reached, self.missed])
            steps = np.outer(sizes * (self.reached > self.missed), [1, -1])
        starts = np.arange(len(places) + 1) * places.shape[1]
        shape = len(self.times) + 1, len(places)
        return csc_array((steps.ravel(), places.ravel(), starts), shape)


@dataclass(frozen=True)
class StepCurve:
    """A curve that starts at 1, steps to ``values`` at ``times``, and then stays level."""

    times: np.ndarray
    values: np.ndarray

    def __call__(self, t: ArrayLike) -> np.ndarray:
        """Give the curve at ``t``, after any step there."""
        return np.append(1.0, self.values)[_count_before(self.times, t, "right")]

    def just_before(self, t: ArrayLike) -> np.ndarray:
        """Give the curve's left limit at ``t``."""
        return np.append(1.0, self.values)[_count_before(self.times, t, "left")]


def kaplan_meier(outcome: Outcome) -> StepCurve:
    """Give the chance of being free of the event, if every other ending only censors."""
    sets = RiskSets(outcome)
    return StepCurve(sets.times, product_limit(sets.ending(outcome.event) / sets.total()))


def product_limit(hazard: np.ndarray) -> np.ndarray:
    """Multiply the chances of getting past each time. Weights must not round a 0 away."""
    return np.cumprod(np.where(hazard > 1 - 1e-10, 0, 1 - hazard), axis=-1)


def aalen_johansen(events: np.ndarray, endings: np.ndarray, at_risk: np.ndarray) -> np.ndarray:
    """Give the risk before the first time, and after each. The counts' last axis is time."""
    at_risk, start = np.where(endings > 0, at_risk, 1), np.ones((*events.shape[:-1], 1))
    free = np.concatenate([start, product_limit(endings / at_risk)], axis=-1)
    return np.concatenate([0 * start, free[..., :-1] * events / at_risk], axis=-1).cumsum(axis=-1)


def cumulative_incidence(
    time: ArrayLike,
    event: ArrayLike,
    times: ArrayLike,
    *,
    competing: ArrayLike | None = None,
    entry: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    given: float | None = None,
) -> np.ndarray:
    r"""Give the share who have the event by each of ``times``: the Aalen-Johansen estimate.

    .. math:: F(t) = \sum_{j \le t} S(j-) \, \frac{d_j}{n_j}

    Of the :math:`n_j` at risk at time :math:`j`, :math:`d_j` have the event. :math:`S` is the
    Kaplan-Meier chance of being free of *everything*, so with no competing events this is
    :math:`1 - S(t)`. Tied times need no jitter.

    Parameters
    ----------
    time, event, competing, entry, weight : array-like
        One value a row, as in the columns of ``y``: see :class:`~rtif.outcome.Outcome`.
    given : float, optional
        Start from those who are free of everything at this time.

    Returns
    -------
    numpy.ndarray
        One risk for each of ``times``; NaN after the last person is censored.

    References
    ----------
    Therneau, Crowson and Atkinson, *Multi-state models and competing risks*, a vignette of R's
    survival package.

    Examples
    --------
    >>> cumulative_incidence([1, 2, 3, 4], [1, 0, 1, 0], [2, 3], competing=[0, 1, 0, 0])
    array([0.25, 0.5 ])
    """
    outcome = check_time_and_event(
        time, event, competing=competing, entry=entry, weight=weight, needs_event=False
    )
    if given is not None:
        outcome = since(outcome, check_times(given, outcome.time, "given").item())
    at = check_times(times, outcome.time)
    if (thin := thin_times(outcome)).min(initial=np.inf) <= at.max():
        raise ValueError(too_thin(thin[thin <= at.max()].max()))
    return observed_risk(outcome, at)


def observed_risk(outcome: Outcome, times: np.ndarray) -> np.ndarray:
    """Do the work of :func:`cumulative_incidence`, with NaN wherever it has no answer."""
    sets = RiskSets(outcome.of_any_cause())
    risk = aalen_johansen(sets.ending(outcome.event), sets.ending(sets.event), sets.total())
    is_known = is_followed(outcome, times) & (times < thin_times(outcome).min(initial=np.inf))
    return np.where(is_known, risk[sets.times.searchsorted(times, "right")], np.nan)


def is_followed(outcome: Outcome, times: np.ndarray) -> np.ndarray:
    """Say whether someone was followed to each time, or else no one was left to follow."""
    last = outcome.time.max()
    return (times <= last) | outcome.cause[outcome.time == last].all()


def since(outcome: Outcome, start: float) -> Outcome:
    """Keep the follow-up that comes after `start`, on the same clock."""
    if start >= outcome.time.max():
        raise ValueError(f"No one was followed beyond {start:g}.")
    later = outcome.take(outcome.time > start)
    return later if later.entry is None else replace(later, entry=np.maximum(later.entry, start))


def thin_times(outcome: Outcome) -> np.ndarray:
    """Give the times that no curve can be carried across: events among a few, and empty spells.

    If the only person at risk has the event, a curve falls to 0, for all who enter later too.
    """
    if outcome.entry is None:
        return np.zeros(0)
    entries, exits = np.sort(outcome.entry), np.sort(outcome.time)
    times, n_ended = np.unique(outcome.time[outcome.cause > 0], return_counts=True)
    n_entered = entries.searchsorted(times)
    at_risk = n_entered - exits.searchsorted(times)
    is_emptied = (n_ended == at_risk) & (n_entered < len(outcome))
    is_few = (at_risk < _THIN) & (n_entered < len(outcome) - 10 * _THIN)
    grid = np.linspace(entries[0], exits[-1], 101)[1:]
    is_empty = entries.searchsorted(grid) == exits.searchsorted(grid)
    return np.union1d(times[is_emptied | is_few], grid[1:][is_empty[1:] & is_empty[:-1]])


def thin_start(outcome: Outcome) -> float:
    """Give the last of the thin times before half have entered, where curves start; or -inf."""
    if outcome.entry is None:
        return -np.inf
    times = thin_times(outcome)
    return float(times[times <= np.median(outcome.entry)].max(initial=-np.inf))


def too_thin(time: float) -> str:
    """Say why there is no risk past one of the thin times."""
    return (
        f"Almost no one was at risk at {time:g}, and others entered later, so no risk can be "
        "counted across that time. Start there or later, with given=."
    )


class WeightSummary(NamedTuple):
    """How much of a sample is left once it is weighted."""

    n_weighted: int
    largest: float
    effective_sample_size: float


def censoring_survival(
    time: ArrayLike,
    event: ArrayLike,
    *,
    competing: ArrayLike | None = None,
    events_first: bool = False,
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
    competing : array-like, optional
        Above 0 where a competing event ended follow-up, which is then not a censored time.
    events_first : bool
        Take people whose event is at :math:`j` out of :math:`n_j`, as R and
        scikit-survival do. The paper leaves them in.

    Returns
    -------
    StepCurve
        Call it with one time or several.
    """
    return censoring_curve(
        check_time_and_event(time, event, competing=competing, needs_event=False), events_first
    )


def censoring_curve(outcome: Outcome, events_first: bool = True) -> StepCurve:
    """Give G. With delayed entry it is the chance of being *in* the study, so it rises too."""
    if outcome.entry is None:
        return kaplan_meier(who_is_censored(outcome, events_first))
    if (start := thin_start(outcome)) > -np.inf:
        raise ValueError(
            f"Almost no one had entered by {start:g}, so there are no weights to "
            "score by. Keep only the follow-up after it, and predict with given=."
        )
    # Of those who are free of everything at t, the share who are at risk just after it.
    times = np.union1d(outcome.entry, outcome.time[outcome.cause == 0])
    sets, free = (
        RiskSets(outcome, np.nextafter(times, np.inf)),
        kaplan_meier(outcome.of_any_cause()),
    )
    at_risk = np.where(
        RiskSets(replace(outcome, weight=None), sets.times).total() > 0, sets.total(), 0
    )
    everyone = sets.weights.sum() * free(times)
    return StepCurve(times, np.divide(at_risk, everyone, np.zeros(len(times)), where=everyone > 0))


def who_is_censored(outcome: Outcome, events_first: bool = True) -> Outcome:
    """Swap the roles, so that censoring is the event."""
    swapped = replace(outcome.of_cause(0), upper=None)
    if events_first:  # an event then takes its person away just before any censoring at that time
        return replace(
            swapped, time=np.where(swapped.event, outcome.time, np.nextafter(outcome.time, -1))
        )
    return swapped


def who_leaves_early(outcome: Outcome) -> Outcome:
    """Do the same, but for those who stay to the close: they leave together, whoever they are."""
    leaving = who_is_censored(outcome)
    return replace(leaving, event=leaving.event & (outcome.time < outcome.time.max()))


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
    return event_weights(outcome, events_first=ties == "left_limit")


def event_weights(outcome: Outcome, events_first: bool = False) -> np.ndarray:
    """Do the work of :func:`ipc_weights`, times any sampling weights."""
    curve = censoring_curve(outcome, events_first)
    G = curve.just_before if events_first else curve
    weights = np.zeros(len(outcome))
    weights[outcome.event] = 1 / G(outcome.time[outcome.event])
    return weights * outcome.weights


def summarize_weights(weights: ArrayLike) -> WeightSummary:
    r"""Give the number of positive weights, the largest, and the effective sample size.

    The last is :math:`(\sum w)^2 / \sum w^2`: the number of equally weighted people
    whose mean would be as precise.
    """
    w = check_numbers(weights, "weights")
    if (w < 0).any() or not w.any():
        raise ValueError("weights must not be negative, and at least one must be positive.")
    return WeightSummary(int((w > 0).sum()), float(w.max()), float(w.sum() ** 2 / (w**2).sum()))
