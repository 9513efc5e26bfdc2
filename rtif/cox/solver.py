"""A small, fast Cox model with normal priors on its coefficients."""

from collections.abc import Callable
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array

from rtif.cox.design import row_blocks
from rtif.outcome import Outcome

_MAX_STEPS = 200
_LONGEST_STEP = 5.0  # in anyone's log hazard ratio
_NEARLY_ALL = 1 - 1e-12  # keeps H finite when the last person at risk has the event
_NOT_CONVERGED = "The Cox model did not converge. Look for features with extreme values."


class RiskSets:
    """Who is still being followed at each event time.

    Tied events are handled as Efron did: they came in some unknown order, so at the k-th of d,
    each of them is still at risk with chance 1 - k/d.
    """

    def __init__(self, outcome: Outcome) -> None:
        self.event = outcome.event
        self.times, self.n_events = np.unique(outcome.time[outcome.event], return_counts=True)
        #: How many of the event times each person reaches.
        self.reached = np.searchsorted(self.times, outcome.time, side="right")
        n = len(outcome)
        self._leaving = csr_array((np.ones(n), (self.reached, np.arange(n))))
        # The events in order of time: whose each is, at which time, and its k/d.
        self._cases = np.flatnonzero(self.event)[
            np.argsort(self.reached[self.event], kind="stable")
        ]
        self._step = self.reached[self._cases] - 1
        self._first = self.n_events.cumsum() - self.n_events
        self._gone = (np.arange(len(self._step)) - self._first[self._step]) / self.n_events[
            self._step
        ]

    def total(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Add up `values`, times any `weights`, over the people at risk at each event time."""
        by_exit = (self._leaving if weights is None else self._leaving * weights) @ values
        np.cumsum(by_exit[::-1], axis=0, out=by_exit[::-1])
        return by_exit[1:]

    def cumulative_hazard(self, score: np.ndarray) -> np.ndarray:
        r"""Give H for a score of 0: zero, then its value at each event time.

        An event with hazard ratio :math:`r`, among people whose ratios add up to :math:`R`, adds
        :math:`-\log(1 - r / R) / r`. That is Kalbfleisch and Prentice's product-limit step: close
        to Breslow's :math:`1 / R` while many are at risk, and exactly Kaplan-Meier's when the
        scores are equal. Tied events are taken one by one, each with their mean :math:`r`.
        """
        ratio = np.exp(score)
        own = (self._by_time(ratio[self._cases]) / self.n_events)[self._step]
        share = (own / self._denominators(ratio)).clip(max=_NEARLY_ALL)
        return np.append(0, self._by_time(-np.log1p(-share) / own).cumsum())

    def log_likelihood(self, score: np.ndarray) -> float:
        """Give Cox's partial log-likelihood of these log hazard ratios."""
        with np.errstate(all="ignore"):  # a step that is far too long gives NaN, and is halved
            value = score[self.event].sum() - np.log(self._denominators(np.exp(score))).sum()
        return float(value) if np.isfinite(value) else -np.inf

    def derivatives(self, Z: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, ...]:
        """Give the gradient, the information, and each person's expected number of events."""
        ratio, gone = np.exp(score), self._gone
        hazard = 1 / self._denominators(ratio)
        exposure = np.append(0, self._by_time(hazard).cumsum())[self.reached]
        exposure[self._cases] -= self._by_time(gone * hazard)[self._step]
        expected = ratio * exposure

        # Each event takes away the square of the mean Z at risk, (totals - gone * cases) * hazard.
        # Summed over a time's events, that is two squares; the second only where there are ties.
        totals, weight = self.total(Z, ratio), self._by_time(hazard**2)
        mean_gone = self._by_time(gone * hazard**2) / weight
        spread = self._by_time(((gone - mean_gone[self._step]) * hazard) ** 2)
        is_tied = self.n_events > 1
        cases = csr_array((ratio[self._cases], (self._step, self._cases)), (len(weight), len(Z)))
        cases = cases[is_tied] @ Z
        totals[is_tied] -= mean_gone[is_tied, None] * cases
        information = _weighted_squares(Z, np.sqrt(expected))
        information -= _weighted_squares(totals, np.sqrt(weight))
        information -= _weighted_squares(cases, np.sqrt(spread[is_tied]))
        return Z.T @ (self.event - expected), information, expected

    def _denominators(self, ratio: np.ndarray) -> np.ndarray:
        tied = self._by_time(ratio[self._cases])
        return self.total(ratio)[self._step] - self._gone * tied[self._step]

    def _by_time(self, by_event: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_event, self._first)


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
    groups: np.ndarray | None = None,
) -> CoxFit:
    """Maximise the partial likelihood less a ridge penalty, by Newton's method.

    `Z` should be centred. `precision` is one over the prior variance of a coefficient;
    or a function that chooses it at each step, from the information, the gradient
    and the coefficients so far. Rows with one number in `groups` are copies, and are held out
    together.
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
        if np.abs(step).max(initial=0) < (1e-3 if callable(precision) else 1e-5):
            break
    else:
        raise ValueError(_NOT_CONVERGED)

    # One Newton step back from the full fit removes a person's own influence.
    whitened = (solve_triangular(root, Z[rows].T, lower=True) for rows in row_blocks(*Z.shape))
    variance = np.concatenate([(block**2).sum(axis=0) for block in whitened])
    if groups is not None:
        variance *= np.bincount(groups)[groups]
    influence = variance * (risk_sets.event - expected) / np.maximum(1 - variance * expected, 0.2)
    score = offset + Z @ shift
    return CoxFit(prior_mean + shift, score, score - influence)
