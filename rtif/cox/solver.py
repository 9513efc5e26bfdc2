"""A small, fast Cox model with normal priors on its coefficients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.sparse import csr_array

from rtif._support.blocks import row_blocks
from rtif.censoring import RiskSets
from rtif.outcome import Outcome

LARGEST_SCORE = 16
_MAX_STEPS, _ROWS_AT_ONCE = 200, 1024
_LONGEST_STEP = 5.0  # in anyone's log hazard ratio
_NEARLY_ALL = 1 - 1e-12  # keeps H finite when the last person at risk has the event
_NOT_CONVERGED = "The Cox model did not converge. Look for features with extreme values."


class PartialLikelihood(RiskSets):
    """Cox's partial likelihood, and what follows from it.

    Tied events are handled as Efron did: they came in some unknown order, so at the k-th of d,
    each of them is still at risk with chance 1 - k/d.
    """

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        # The events in order of time: whose each is, at which time, its k/d and its mean weight.
        self._cases = np.flatnonzero(self.event)[self.reached[self.event].argsort(kind="stable")]
        self._step = self.reached[self._cases] - 1
        self._n_tied = np.bincount(self._step)
        self._first = self._n_tied.cumsum() - self._n_tied
        place = np.arange(len(self._step)) - self._first[self._step]
        self._gone = place / self._n_tied[self._step]
        self._size = (self.ending(self.event) / self._n_tied)[self._step]

    def hazard_steps(self, ratios: np.ndarray, cause: np.ndarray) -> np.ndarray:
        r"""Give the rise in each cause's H at each event time, for a hazard ratio of 1.

        `ratios` and the result have one row a cause. Breslow's step is the events over the total
        ratio at risk, and it gives someone a hazard :math:`u`, all causes together. But
        :math:`1 - e^{-u}` is less than :math:`u`, by much where many events tie. So each event
        stretches it by :math:`-\log(1 - u) / u`, as Kalbfleisch and Prentice's product limit
        does, with tied events taken one by one. With equal ratios the result is exactly
        Kaplan-Meier, or Aalen-Johansen.
        """
        endings = np.array([self.ending(cause == number + 1) for number in range(len(ratios))])
        steps = np.divide(
            endings, [self.total(ratio) for ratio in ratios], where=endings > 0, out=0 * endings
        )
        everyone = endings.sum(axis=0)[self._step]  # what the hazards of all at risk add up to
        tied = np.sum(steps * [self._tied(ratio) for ratio in ratios], axis=0)[self._step]
        own = tied / self._n_tied[self._step]
        share = (own / np.maximum(everyone - self._gone * tied, own)).clip(max=_NEARLY_ALL)
        return steps * self._by_time(-np.log1p(-share) * self._size / own)

    def log_likelihood(self, score: np.ndarray) -> float:
        """Give the partial log-likelihood of these log hazard ratios."""
        with np.errstate(all="ignore"):  # a step that is far too long gives NaN, and is halved
            own = self.weights[self._cases] @ score[self._cases]
            value = own - self._size @ np.log(self._denominators(np.exp(score)))
        return float(value) if np.isfinite(value) else -np.inf

    def expected_events(self, ratio: np.ndarray) -> np.ndarray:
        """Give each row's expected number of events, under the baseline that suits these ratios."""
        hazard = self._size / self._denominators(ratio)
        exposure = self.over_follow_up(self._by_time(hazard))
        exposure[self._cases] -= self._by_time(self._gone * hazard)[self._step]
        return ratio * exposure.clip(min=0)

    def derivatives(self, Z: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, ...]:
        """Give the gradient, the information, and each row's expected number of events."""
        ratio, gone = np.exp(score), self._gone
        expected, denominators = self.expected_events(ratio), self._denominators(ratio)

        # Each event takes away the square of the mean Z at risk, (totals - gone * cases) / its
        # denominator. Over one time's events that is two squares; the second only with ties.
        share = self._size / denominators / denominators
        totals, total_share = self.total(ratio, Z), self._by_time(share)
        mean_gone = self._by_time(gone * share) / total_share
        spread = self._by_time((gone - mean_gone[self._step]) ** 2 * share)
        is_tied = self._n_tied > 1
        cases = self._case_totals(ratio)[is_tied] @ Z
        totals[is_tied] -= mean_gone[is_tied, None] * cases
        information = weighted_squares(Z, self.weights * expected)
        information -= weighted_squares(totals, total_share)
        information -= weighted_squares(cases, spread[is_tied])
        return Z.T @ (self.weights * (self.event - expected)), information, expected

    def score_residuals(self, Z: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Give each row's share of the gradient, counting its place in others' risk sets."""
        ratio, gone, cases = np.exp(score), self._gone, self._cases
        totals, tied = self.total(ratio, Z), self._case_totals(ratio) @ Z
        hazard = self._size / (denominators := self._denominators(ratio))

        def means(sizes: np.ndarray) -> np.ndarray:
            """Add up, over each time's events, their `sizes` times the mean Z at risk."""
            whole, part = (self._by_time(sizes / denominators * x)[:, None] for x in (1, gone))
            return whole * totals - part * tied

        residuals = self.over_follow_up(means(hazard))
        residuals[cases] -= means(gone * hazard)[self._step]
        residuals *= ratio[:, None]
        residuals += Z * (self.event - self.expected_events(ratio))[:, None]
        residuals[cases] -= means(1 / self._n_tied[self._step])[self._step]
        residuals *= self.weights[:, None]
        return residuals

    def _denominators(self, ratio: np.ndarray) -> np.ndarray:
        tied = self._tied(ratio)
        at_risk = np.maximum(self.total(ratio), tied)  # entry is a subtraction, which can round
        return at_risk[self._step] - self._gone * tied[self._step]

    def _tied(self, ratio: np.ndarray) -> np.ndarray:
        return self._by_time(self.weights[self._cases] * ratio[self._cases])

    def _case_totals(self, ratio: np.ndarray) -> csr_array:
        """Give the matrix that adds up each time's events."""
        sizes, ends = (self.weights * ratio)[self._cases], np.append(self._first, len(self._step))
        return csr_array((sizes, self._cases, ends), (len(self.times), len(ratio)))

    def _by_time(self, by_event: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_event, self._first)


def as_ratios(score: np.ndarray) -> np.ndarray:
    """Give the hazard ratios of these log hazard ratios, within bounds that cannot overflow."""
    return np.exp(score.clip(-LARGEST_SCORE, LARGEST_SCORE))


def weighted_squares(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give ``matrix.T @ diag(weights) @ matrix``, a few rows at a time, which stay in the cache."""
    squares, roots = np.zeros((matrix.shape[1],) * 2), np.sqrt(weights)[:, None]
    for first in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        block = matrix[rows] * roots[rows]
        squares += block.T @ block
    return squares


class CoxFit(NamedTuple):
    """A fitted model, with its training rows."""

    coefficients: np.ndarray
    score: np.ndarray
    Z: np.ndarray
    likelihood: PartialLikelihood
    root: np.ndarray  # the Cholesky factor of the information plus the penalty
    expected: np.ndarray

    def held_out_score(self, groups: np.ndarray) -> np.ndarray:
        """Give each row's score had its group been left out, by one Newton step back."""
        Z, weights = self.Z, self.likelihood.weights
        surprise = weights * (self.likelihood.event - self.expected)
        is_alone, inverse, pull = groups.max() == len(Z) - 1, self.covariance(), np.empty(len(Z))
        pulls = None if is_alone else _by_group(groups, surprise) @ Z
        for rows in row_blocks(*Z.shape):
            theirs = Z[rows] * surprise[rows, None] if pulls is None else pulls[groups[rows]]
            pull[rows] = np.einsum("ij,ij->i", Z[rows] @ inverse, theirs)
        # The step is longer by the group's share of the information in that direction.
        own, everyones = (
            np.bincount(groups, pull * x) for x in (pull * weights * self.expected, surprise)
        )
        leverage = own / np.maximum(everyones, 1e-300)
        return self.score - pull / np.maximum(1 - leverage, 0.2)[groups]

    def covariance(self, groups: np.ndarray | None = None) -> np.ndarray:
        """Give the coefficients' covariance; with `groups`, the robust sandwich estimate."""
        inverse = cho_solve((self.root, True), np.eye(len(self.root)))
        if groups is None:
            return inverse
        residuals = self.likelihood.score_residuals(self.Z, self.score)
        influence = _by_group(groups, np.ones(len(groups))) @ residuals @ inverse
        return influence.T @ influence


def _by_group(groups: np.ndarray, sizes: np.ndarray) -> csr_array:
    return csr_array((sizes, (groups, np.arange(len(groups)))))


def fit_cox(
    Z: np.ndarray,
    outcome: Outcome,
    precision: float | Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    prior_mean: float = 0.0,
) -> CoxFit:
    """Maximise the partial likelihood less a ridge penalty, by Newton's method.

    `Z` should be centred. `precision` is one over the prior variance of a coefficient;
    or a function that chooses it at each step, from the information, the gradient
    and the coefficients so far.
    """
    likelihood = PartialLikelihood(outcome)
    shift = np.zeros(Z.shape[1])  # the coefficients less their prior mean
    score = Z @ (prior_mean + shift)
    value = likelihood.log_likelihood(score)
    for _ in range(_MAX_STEPS):
        gradient, information, expected = likelihood.derivatives(Z, score)
        try:
            if callable(precision):
                penalty = precision(information, gradient, shift)
            else:
                penalty = np.full(len(shift), precision)
            information[np.diag_indices_from(information)] += penalty
            gradient -= penalty * shift
            # The transpose is the same matrix, in the order that LAPACK need not copy.
            root = cholesky(information.T, lower=True, overwrite_a=True)
            step = cho_solve((root, True), gradient)
        except ValueError:  # the curvature is singular, or has overflowed
            raise ValueError(_NOT_CONVERGED) from None
        gain, move, before = gradient @ step, Z @ step, value - penalty @ shift**2 / 2
        # Far from the optimum, a rare flag's step can be huge and still raise the objective.
        too_long = max(np.abs(move).max() / _LONGEST_STEP, 1)
        step, move = step / too_long, move / too_long
        while True:
            value, size = likelihood.log_likelihood(score + move), np.abs(step).max(initial=0)
            if value - penalty @ (shift + step) ** 2 / 2 >= before - 1e-9 or not size > 1e-12:
                break
            step, move = step / 2, move / 2
        shift, score = shift + step, score + move
        # A penalty that is being learned moves the optimum, which need not be found exactly.
        if gain < 1e-11 or size < (1e-3 if callable(precision) else 1e-9):
            return CoxFit(prior_mean + shift, score, Z, likelihood, root, expected)
    raise ValueError(_NOT_CONVERGED)
