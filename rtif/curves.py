"""From one risk score a person to survival curves and restricted mean times."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rtif._support.messages import listing
from rtif.base import SurvivalEstimator
from rtif.cox.design import row_blocks
from rtif.cox.solver import RiskSets
from rtif.outcome import Outcome, check_times

# Log hazard ratios at which the restricted mean is worked out; the rest are interpolated.
_SCORES = np.linspace(-16, 16, 1281)


@dataclass(frozen=True)
class HazardCurves:
    r"""The family of curves :math:`S(t) = \exp(-H(t)\,e^{\text{score}})`."""

    times: np.ndarray
    hazard: np.ndarray  # H: zero, then its value at each of `times`
    horizon: float
    last_time: float
    means: np.ndarray  # the restricted mean at each of _SCORES

    @classmethod
    def fit(cls, outcome: Outcome, score: np.ndarray, horizon: float) -> "HazardCurves":
        """Find the H that suits people with these scores."""
        risk_sets = RiskSets(outcome)
        hazard = risk_sets.cumulative_hazard(_bounded(score))
        widths = np.diff(np.minimum(risk_sets.times, horizon), prepend=0, append=horizon)
        means = [
            (np.exp(-np.outer(np.exp(_SCORES[rows]), hazard)) * widths).sum(axis=1)
            for rows in row_blocks(len(_SCORES), 64 * len(hazard))  # small enough for the cache
        ]
        return cls(risk_sets.times, hazard, horizon, outcome.time.max(), np.concatenate(means))

    def survival(self, score: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Give one row a score and one column a time."""
        hazard = self.hazard[np.searchsorted(self.times, times, side="right")]
        hazard[np.isnan(times)] = np.nan
        return np.exp(-np.outer(np.exp(_bounded(score)), hazard))

    def restricted_mean(self, score: np.ndarray) -> np.ndarray:
        """Give the area under each curve, up to the horizon."""
        return np.interp(score, _SCORES, self.means)

    def score_of(self, restricted_mean: np.ndarray) -> np.ndarray:
        """Give the score whose curve has this area."""
        return np.interp(-restricted_mean, -self.means, _SCORES)


class CurveEstimator(SurvivalEstimator):
    """An estimator that gives each person a risk score, and so a survival curve.

    The curves have proportional hazards: no two of them cross.

    Attributes
    ----------
    horizon_ : float
        The time up to which ``predict`` counts. By default it is the time that 5% of
        the training rows were followed beyond.
    """

    curves_: HazardCurves
    horizon_: float

    def predict(self, X: Any) -> np.ndarray:
        """Give the mean time free of the event, counting up to ``horizon_``."""
        score = self.predict_risk_score(X)
        return self.curves_.restricted_mean(score)

    def predict_survival(self, X: Any, times: ArrayLike) -> np.ndarray:
        """Give the chance of being free of the event: one row a person, one column a time.

        Beyond the longest follow-up in training it is NaN, with a warning.
        """
        score, curves = self.predict_risk_score(X), self.curves_
        return curves.survival(
            score, check_followed(times, np.append(curves.times, curves.last_time))
        )

    def predict_risk_score(self, X: Any) -> np.ndarray:
        """Give the log of each person's hazard ratio against a typical person."""
        check_is_fitted(self, "curves_")
        return self._risk_score(self.encoding_.encode(X))

    def _risk_score(self, columns: np.ndarray) -> np.ndarray:
        raise NotImplementedError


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


def check_followed(times: ArrayLike, known: np.ndarray) -> np.ndarray:
    """Give the times at which a curve is wanted; NaN beyond the last of the `known` times."""
    checked, last = check_times(times, known), known.max()
    if (checked > last).any():
        warnings.warn(
            f"No one in training was followed beyond {last:g}, so there is no risk to give at "
            f"{listing(checked[checked > last])}. It is NaN.",
            stacklevel=3,
        )
    return np.where(checked > last, np.nan, checked)


def _bounded(score: np.ndarray) -> np.ndarray:
    return score.clip(_SCORES[0], _SCORES[-1])
