"""From each cause's hazard to the chance of each state, once for every model."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rtif._support.blocks import row_blocks
from rtif._support.messages import listing
from rtif.base import SurvivalEstimator
from rtif.censoring import thin_start, thin_times, too_thin
from rtif.cox.solver import LARGEST_SCORE, PartialLikelihood, as_ratios
from rtif.outcome import Outcome, check_times

# Log hazard ratios at which the restricted mean is worked out; the rest are interpolated.
_SCORES = np.linspace(-LARGEST_SCORE, LARGEST_SCORE, 1281)
_STEPS_FOR_A_MEAN, _STEPS_FOR_A_RISK = 256, 2048


def risks_from_hazards(hazards: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
    r"""Turn each cause's cumulative hazard into its risk, by the product limit.

    Someone who is free of everything gets past a step with chance :math:`e^{-\sum_c h_c}`, where
    :math:`h_c` is the rise in cause c's hazard. If they do not, each cause takes its share
    :math:`h_c / \sum_c h_c`. So the risks, and the chance of being free, add up to 1.

    Both arrays have the shape (people, causes, times), with the times in order. If only
    some times are `wanted`, give their places, in order and ending with the last.
    """
    if hazards.shape[1] == 1:  # nothing is shared out, so the steps multiply to one exponential
        return 1 - np.exp(-(hazards if wanted is None else hazards[..., wanted]))
    steps, free = _rises(hazards, 0), np.exp(-hazards.sum(axis=1, keepdims=True))
    steps *= _rises(free, 1) / (-1e-300 - steps.sum(axis=1, keepdims=True))
    if wanted is not None:
        steps = np.add.reduceat(steps, np.append(0, wanted + 1)[:-1], axis=2)
    return steps.cumsum(axis=2).clip(max=1)


def _rises(curves: np.ndarray, start: float) -> np.ndarray:
    """Give ``np.diff(curves, prepend=start)``, without its copy."""
    rises = np.empty_like(curves)
    rises[..., :1] = curves[..., :1] - start
    np.subtract(curves[..., 1:], curves[..., :-1], out=rises[..., 1:])
    return rises


@dataclass(frozen=True)
class Timeline:
    """The times about which a model has learned."""

    times: np.ndarray  # at which any cause's hazard rises
    n_events: np.ndarray
    n_causes: int
    thin: np.ndarray  # no risk can be counted across these
    start: float  # from which a restricted mean counts
    horizon: float
    last_time: float

    @classmethod
    def of(cls, outcome: Outcome, horizon: float) -> "Timeline":
        """Read it from the training rows."""
        events = np.unique(outcome.time[outcome.cause > 0], return_counts=True)
        thin = thin_times(outcome), thin_start(outcome)
        return cls(*events, outcome.n_causes, *thin, horizon, outcome.time.max())

    def steps_to(self, last: float, most: int) -> np.ndarray:
        """Give the times up to `last` at which a product limit stops: all, or `most` of them."""
        times = self.times
        if len(times) > most:  # merge times, so that the steps hold about equal numbers of events
            so_far = self.n_events.cumsum()
            times = np.unique(times[so_far.searchsorted(np.linspace(1, so_far[-1], most))])
        return times[times <= last]


class RiskEstimator(SurvivalEstimator):
    """An estimator that gives each person a hazard for each cause, and so a risk.

    A subclass sets ``timeline_``, and writes ``_profiles`` and ``_cumulative_hazards``.

    Attributes
    ----------
    horizon_ : float
        The time up to which ``predict`` counts. By default it is the time that 5% of
        the training rows were followed beyond.
    """

    timeline_: Timeline
    horizon_: float

    def predict_risk(
        self, X: Any, times: ArrayLike, *, given: ArrayLike | None = None
    ) -> np.ndarray:
        r"""Give the chance of having had the event: its absolute risk, or cumulative incidence.

        .. math:: F(t \mid x) = \int_\text{given}^t S(u- \mid x) \, dH(u \mid x)

        :math:`H` is the event's own, *cause-specific*, cumulative hazard, and :math:`S` the chance
        of still being free of it and of every competing cause. The features are held as they are
        given. If the model learned from features that change, see :func:`rtif.landmark`.

        Parameters
        ----------
        times : array-like
            Beyond the longest follow-up in training the risk is NaN, with a warning.
        given : float or array-like, optional
            A time at which everyone, or each person, is known to be free of everything.
            ``times`` stay on the same clock, so the risk up to ``given`` is 0.

        Returns
        -------
        numpy.ndarray
            One row a person, and one column a time.
        """
        return self.risks_of_columns(self._checked_columns(X), times, given)[:, 0]

    def predict_survival(
        self, X: Any, times: ArrayLike, *, given: ArrayLike | None = None
    ) -> np.ndarray:
        """Give one less :meth:`predict_risk`. Those who had a competing event count as free."""
        return 1 - self.risks_of_columns(self._checked_columns(X), times, given)[:, 0]

    def predict_states(
        self, X: Any, times: ArrayLike, *, given: ArrayLike | None = None
    ) -> np.ndarray:
        """Give the chance of each state, in the shape (people, states, times). They add up to 1.

        The states are: free of everything, the event, and then competing causes 1, 2 and so on.
        """
        risks = self.risks_of_columns(self._checked_columns(X), times, given)
        return np.concatenate([(1 - risks.sum(axis=1, keepdims=True)).clip(min=0), risks], axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """Give the mean time without the event, up to ``horizon_``: the restricted mean."""
        profiles, timeline = self._profiles(self._checked_columns(X)), self.timeline_
        grid = timeline.steps_to(timeline.horizon, _STEPS_FOR_A_MEAN)
        widths, start = np.diff(grid, append=timeline.horizon), np.array([timeline.start])
        blocks = self._blocks(profiles, grid, start, None)
        lost = [(risks[:, 0] * widths).sum(axis=1) for risks in blocks]
        return timeline.horizon - np.concatenate(lost)

    def _profiles(self, columns: np.ndarray) -> np.ndarray:
        """Give one row a person, with whatever their hazards are worked out from."""
        raise NotImplementedError

    def _cumulative_hazards(self, profiles: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Give H, in the shape (people, causes, times)."""
        raise NotImplementedError

    def _checked_columns(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "timeline_")
        return self.encoding_.encode(X)

    def risks_of_columns(
        self, columns: np.ndarray, times: ArrayLike, given: ArrayLike | None
    ) -> np.ndarray:
        """Give each cause's risk from encoded features, in the shape (people, causes, times)."""
        profiles, timeline = self._profiles(columns), self.timeline_
        known = np.append(timeline.times, timeline.last_time)
        at = grid = check_times(times, known)
        starts = np.array([-np.inf]) if given is None else check_times(given, known, "given")
        if len(starts) not in (1, len(profiles)):
            raise ValueError(f"given must be one time, or one a row; not {len(starts):,}.")
        wanted: np.ndarray | None = None
        order: slice | np.ndarray = slice(None)
        if timeline.n_causes > 1:  # which cause comes first matters, so stop at every event
            grid = np.union1d(at, timeline.steps_to(at.max(initial=-np.inf), _STEPS_FOR_A_RISK))
            wanted, order = np.unique(grid.searchsorted(at), return_inverse=True)
        risks = np.concatenate([*self._blocks(profiles, grid, starts, wanted)])[..., order]

        if (is_late := at > timeline.last_time).any():
            warnings.warn(
                f"No one in training was followed beyond {timeline.last_time:g}, so there is no "
                f"risk to give at {listing(at[is_late])}. It is NaN.",
                stacklevel=3,
            )
            risks[..., is_late] = np.nan
        n_crossed = timeline.thin.searchsorted(at, "right")
        if (is_cut := n_crossed > timeline.thin.searchsorted(starts, "right")[:, None]).any():
            warnings.warn(
                f"{too_thin(timeline.thin[n_crossed.max() - 1])} It is NaN.", stacklevel=3
            )
            risks = np.where(is_cut[:, None], np.nan, risks)
        return risks

    def _blocks(
        self, profiles: np.ndarray, grid: np.ndarray, starts: np.ndarray, wanted: np.ndarray | None
    ) -> Iterator[np.ndarray]:
        """Give the risks from one start, or from one a person, for as many as fit the cache."""
        is_shared = len(starts) == 1
        for rows in row_blocks(len(profiles), 128 * (len(grid) + (0 if is_shared else 256))):
            hazards = self._cumulative_hazards(profiles[rows], grid)
            if starts[0] > -np.inf:
                so_far = self._cumulative_hazards(
                    profiles[rows], starts if is_shared else starts[rows]
                )
                if not is_shared:  # each person's hazard at their own start
                    so_far = np.einsum("pcp->pc", so_far)[..., None]
                hazards = (hazards - so_far).clip(min=0)
            yield risks_from_hazards(hazards, wanted)


@dataclass(frozen=True)
class HazardCurves:
    r"""Proportional hazards: each cause's is :math:`H(t)\,e^{\text{score}}`."""

    times: np.ndarray
    hazard: np.ndarray  # H by cause: zero, then its value at each of `times`
    horizon: float
    means: np.ndarray  # with one cause, the restricted mean at each of _SCORES

    @classmethod
    def fit(cls, outcome: Outcome, scores: np.ndarray, horizon: float) -> "HazardCurves":
        """Find the H that suits people with these scores, which have one column a cause."""
        ratios = as_ratios(scores).reshape(len(outcome), -1).T
        sets = PartialLikelihood(outcome.of_any_cause())
        steps = sets.hazard_steps(ratios, outcome.cause)
        hazard = np.insert(steps.cumsum(axis=1), 0, 0, axis=1)
        means = _areas(sets.times, steps, thin_start(outcome), horizon)
        return cls(sets.times, hazard, horizon, means)

    def cumulative_hazards(self, scores: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Give H, in the shape (people, causes, times)."""
        ratios = as_ratios(scores).reshape(len(scores), len(self.hazard), 1)
        return ratios * self.hazard.take(self.times.searchsorted(times, "right"), axis=1)

    def restricted_mean(self, score: np.ndarray) -> np.ndarray:
        """Give the area under each survival curve, up to the horizon. It is for one cause."""
        return np.interp(score, _SCORES, self.means)

    def score_of(self, restricted_mean: np.ndarray) -> np.ndarray:
        """Give the score whose curve has this area."""
        return np.interp(-restricted_mean, -self.means, _SCORES)


def _areas(times: np.ndarray, steps: np.ndarray, start: float, horizon: float) -> np.ndarray:
    if len(steps) > 1:
        return np.zeros(0)
    hazard = np.append(0, np.cumsum(steps[0] * (times > start)))
    widths = np.diff(np.minimum(times, horizon), prepend=0, append=horizon)
    areas = [
        (np.exp(-np.outer(np.exp(_SCORES[rows]), hazard)) * widths).sum(axis=1)
        for rows in row_blocks(len(_SCORES), 64 * len(hazard))  # small enough for the cache
    ]
    return np.concatenate(areas)


class CurveEstimator(RiskEstimator):
    """A :class:`RiskEstimator` with proportional hazards: one risk score a person and cause."""

    curves_: HazardCurves

    def predict(self, X: Any) -> np.ndarray:
        """Give the mean time without the event, up to ``horizon_``: the restricted mean."""
        check_is_fitted(self, "timeline_")
        if self.timeline_.n_causes > 1:
            return super().predict(X)
        return self.curves_.restricted_mean(self.predict_risk_score(X))

    def predict_risk_score(self, X: Any) -> np.ndarray:
        """Give the log of each person's hazard ratio for the event, against a typical person."""
        return self._profiles(self._checked_columns(X))[:, 0]

    def _fit_curves(self, outcome: Outcome, scores: np.ndarray) -> None:
        self.curves_ = HazardCurves.fit(outcome, scores, self.horizon_)
        self.timeline_ = Timeline.of(outcome, self.horizon_)

    def _cumulative_hazards(self, profiles: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.curves_.cumulative_hazards(profiles, times)


def choose_horizon(setting: Any, outcome: Outcome) -> float:
    """Give the horizon that was asked for, or one that the data support."""
    first_event, last = outcome.time[outcome.event].min(), outcome.time.max()
    if setting is None:
        usual = np.quantile(outcome.time, 0.95)
        return float(usual if usual > first_event else last)
    if isinstance(setting, Real) and 0 < float(setting) < np.inf:
        setting = check_times(float(setting), outcome.time, "horizon").item()
    if not isinstance(setting, Real) or not first_event < float(setting) <= last:
        raise ValueError(
            f"horizon must come after the first event, at {first_event:g}, and not after the "
            f"longest follow-up, {last:g}; it is {setting!r}."
        )
    return float(setting)
