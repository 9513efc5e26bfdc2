"""A small, fast Cox model with normal priors on its coefficients."""

from collections.abc import Callable
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array

from rtif.design import row_blocks
from rtif.outcome import Outcome

_MAX_STEPS = 200
_LONGEST_STEP = 5.0  # in anyone's log hazard ratio
_NOT_CONVERGED = "The Cox model did not converge. Look for features with extreme values."


class RiskSets:
    """Who is still being followed at each event time. Ties are handled as Breslow did."""

    def __init__(self, outcome: Outcome) -> None:
        self.event = outcome.event
        self.times, self.n_events = np.unique(outcome.time[outcome.event], return_counts=True)
        #: How many of the event times each person reaches.
        self.reached = np.searchsorted(self.times, outcome.time, side="right")
        n = len(outcome)
        self._leaving = csr_array((np.ones(n), (self.reached, np.arange(n))))

    def total(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Add up `values`, times any `weights`, over the people at risk at each event time."""
        by_exit = (self._leaving if weights is None else self._leaving * weights) @ values
        np.cumsum(by_exit[::-1], axis=0, out=by_exit[::-1])
        return by_exit[1:]

    def cumulative_hazard(self, score: np.ndarray) -> np.ndarray:
        """Give Breslow's H for a score of 0: zero, then its value at each event time."""
        return np.append(0, np.cumsum(self.n_events / self.total(np.exp(score))))

    def log_likelihood(self, score: np.ndarray) -> float:
        """Give Cox's partial log-likelihood of these log hazard ratios."""
        with np.errstate(all="ignore"):  # a step that is far too long gives NaN, and is halved
            at_risk = self.total(np.exp(score))
            value = score[self.event].sum() - self.n_events @ np.log(at_risk)
        return float(value) if np.isfinite(value) else -np.inf

    def derivatives(self, Z: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, ...]:
        """Give the gradient, the information, and each person's expected number of events."""
        ratio = np.exp(score)
        expected = ratio * self.cumulative_hazard(score)[self.reached]
        totals, scale = self.total(Z, ratio), np.sqrt(self.n_events) / self.total(ratio)
        information = _weighted_squares(Z, np.sqrt(expected))
        information -= _weighted_squares(totals, scale)
        return Z.T @ (self.event - expected), information, expected


def _weighted_squares(matrix: np.ndarray, scale: np.ndarray) -> np.ndarray:
    blocks = (matrix[rows] * scale[rows, None] for rows in row_blocks(*matrix.shape))
    return reduce(iadd, (block.T @ block for block in blocks))


class CoxFit(NamedTuple):
    """The coefficients; each person's score; and that score had they been left out of the fit."""

    coefficients: np.ndarray
    score: np.ndarray
    held_out_score: np.ndarray


def fit_cox(
    Z: np.ndarray,
    risk_sets: RiskSets,
    precision: float | Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    prior_mean: float = 0.0,
) -> CoxFit:
    """Maximise the partial likelihood less a ridge penalty, by Newton's method.

    `Z` should be centred. `precision` is one over the prior variance of a coefficient;
    or a function that chooses it at each step, from the information, the gradient
    and the coefficients so far.
    """
    offset = prior_mean * Z.sum(axis=1)
    shift = np.zeros(Z.shape[1])  # the coefficients less their prior mean

    def objective(shift: np.ndarray) -> float:
        return risk_sets.log_likelihood(offset + Z @ shift) - penalty @ shift**2 / 2

    for _ in range(_MAX_STEPS):
        gradient, information, expected = risk_sets.derivatives(Z, offset + Z @ shift)
        if callable(precision):
            penalty = precision(information, gradient, shift)
        else:
            penalty = np.full(len(shift), precision)
        information[np.diag_indices_from(information)] += penalty
        try:  # the transpose is the same matrix, in the order that LAPACK need not copy
            root = cholesky(information.T, lower=True, overwrite_a=True)
            step, before = cho_solve((root, True), gradient - penalty * shift), objective(shift)
        except ValueError:  # the curvature is singular, or has overflowed
            raise ValueError(_NOT_CONVERGED) from None
        # Far from the optimum, a rare flag's step can be huge and still raise the objective.
        step /= max(np.abs(Z @ step).max() / _LONGEST_STEP, 1)
        while objective(shift + step) < before - 1e-9 and np.abs(step).max() > 1e-12:
            step /= 2
        shift += step
        if np.abs(step).max(initial=0) < 1e-3:
            break
    else:
        raise ValueError(_NOT_CONVERGED)

    # One Newton step back from the full fit removes a person's own influence.
    whitened = (solve_triangular(root, Z[rows].T, lower=True) for rows in row_blocks(*Z.shape))
    variance = np.concatenate([(block**2).sum(axis=0) for block in whitened])
    influence = variance * (risk_sets.event - expected) / np.maximum(1 - variance * expected, 0.2)
    score = offset + Z @ shift
    return CoxFit(prior_mean + shift, score, score - influence)
