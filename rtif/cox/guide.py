"""The guide of the conditional forest: a Cox model that may bend, and tunes itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri
from scipy.special import ndtri

from rtif._support.blocks import row_blocks
from rtif.cox.design import Design
from rtif.cox.solver import CoxFit, fit_cox
from rtif.cox.wide import clear_columns, principal_directions
from rtif.outcome import Outcome

_TAIL = 0.005  # values beyond this share of either end count as being at it
_MAX_BENT = 100  # with more features than this, all are lines, with no flag for gaps
_MAX_FLAGS = 2000  # among all the categories
_MAX_JOINT = 500  # with more coefficients than this, each one's penalty is chosen on its own
_MANY_LEVELS = 12  # a category with so many is a random effect: its levels share one variance
_STRAIGHT, _GAP, _BEND = range(3)


class _Bend(NamedTuple):
    """Three smooth functions of one number's rank, less what a straight line explains."""

    column: int
    quantiles: np.ndarray
    shares: np.ndarray
    limits: np.ndarray
    line: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, column: int, filled: np.ndarray, present: np.ndarray) -> "_Bend":
        """Learn from everyone's values, and from those that were `present`, in order."""
        *quantiles, low, high = np.quantile(present, [*np.linspace(0, 1, 41), _TAIL, 1 - _TAIL])
        knots = np.unique(quantiles)
        ranks = (present.searchsorted(knots) + present.searchsorted(knots, "right")) / 2
        limits = np.array([low, high])
        raw = cls(column, knots, ranks / len(present), limits, np.zeros((2, 3)), np.ones(3))
        powers = raw.terms(filled)
        line = np.linalg.lstsq(raw._straight(filled).T, powers.T, rcond=None)[0]
        # The first power mostly undoes skew, the commonest bend, so it is penalised less.
        return raw._replace(line=line, scale=np.maximum(powers.std(axis=1), 0.1) * [0.5, 1, 1])

    def terms(self, x: np.ndarray) -> np.ndarray:
        """Give one row a function, and one column a person."""
        x, which = np.unique(x, return_inverse=True)  # far quicker in order, and with no repeats
        z = ndtri(np.interp(x, self.quantiles, self.shares).clip(_TAIL, 1 - _TAIL))
        terms = np.array([z, z * z, z * z * z]) - self.line.T @ self._straight(x)
        return (terms / self.scale[:, None]).take(which, axis=1)

    def _straight(self, x: np.ndarray) -> np.ndarray:
        return np.array([np.ones(len(x)), x.clip(*self.limits)])


@dataclass(frozen=True)
class Guide:
    """An additive Cox model: a line, and a bend where the data ask for one, a feature."""

    design: Design
    bends: list[_Bend]
    coefficients: np.ndarray
    penalty: np.ndarray | None  # each coefficient's; a wide table's are not kept

    @classmethod
    def fit(
        cls, columns: np.ndarray, is_category: np.ndarray, outcome: Outcome, groups: np.ndarray
    ) -> tuple["Guide", np.ndarray, np.ndarray]:
        """Give the guide, each training row's score, and its score as if it had been held out."""
        is_wide = len(columns) > _MAX_BENT
        max_levels, bends = max(_MAX_FLAGS // max(is_category.sum(), 1), 2), []
        design = Design.learn(
            columns, is_category, max_levels, not is_wide, outcome.event.mean(), _MANY_LEVELS
        )
        for place, feature in enumerate([] if is_wide else design.numbers):
            gaps = np.isnan(columns[feature])
            filled = np.where(gaps, design.medians[place], columns[feature])
            filled = (filled - design.centre[place]) / design.scale[place]
            if np.count_nonzero(np.diff(present := np.sort(filled[~gaps]))) >= 4:
                bends.append(_Bend.learn(place, filled, present))

        kinds = np.concatenate(
            [
                np.full(len(design.numbers), _STRAIGHT),
                np.where(np.isnan(design.flag_values), _GAP, _STRAIGHT),
                np.full(3 * len(bends), _BEND),
            ]
        )
        n_straight = len(design.centre)
        owners = np.append(np.arange(n_straight), n_straight + np.arange(3 * len(bends)) // 3)
        for feature in np.flatnonzero(np.bincount(design.flagged) >= _MANY_LEVELS):
            levels = len(design.numbers) + np.flatnonzero(design.flagged == feature)
            kinds[levels], owners[levels] = kinds.max(initial=_BEND) + 1, levels[0]
        Z = cls(design, bends, np.zeros(len(kinds)), None).matrix(columns)
        if is_wide and Z.shape[1] > max(outcome.event.sum() / 2, 1):
            fit, coefficients = _fit_wide(Z, outcome, groups)
        else:
            fit = fit_cox(Z, outcome, prior := _LearnedPrior(kinds, owners))
            coefficients = fit.coefficients
        guide = cls(design, bends, coefficients, None if is_wide else prior.own)
        return guide, _rounded(fit.score), _rounded(fit.held_out_score(groups))

    @property
    def is_wide(self) -> bool:
        """Whether the features are so many that its score remembers its own training rows."""
        return self.penalty is None

    def matrix(self, columns: np.ndarray) -> np.ndarray:
        """Give the lines, flags and bends, with one row a person."""
        Z = np.empty((columns.shape[1], len(self.coefficients)))
        for rows in row_blocks(len(Z), 4 * Z.shape[1]):
            straight = np.ascontiguousarray(self.design.matrix(columns[:, rows]).T)
            bent = [bend.terms(straight[bend.column]) for bend in self.bends]
            for bend in self.bends:
                straight[bend.column] = straight[bend.column].clip(*bend.limits)
            Z[rows] = np.vstack([straight, *bent]).T
        return Z

    def interest(self, n_features: int) -> np.ndarray:
        """Give the size of each feature's straight effect; and last infinity, for the score."""
        owners = self.design.owners
        sizes = np.bincount(owners, np.abs(self.coefficients[: len(owners)]), n_features)
        return np.append(sizes, np.inf).round(7)

    def score(self, columns: np.ndarray) -> np.ndarray:
        """Give each person's log hazard ratio."""
        blocks = row_blocks(columns.shape[1], len(self.coefficients))
        scores = [self.matrix(columns[:, rows]) @ self.coefficients for rows in blocks]
        return _rounded(np.concatenate(scores))


def _fit_wide(Z: np.ndarray, outcome: Outcome, groups: np.ndarray) -> tuple[CoxFit, np.ndarray]:
    """Fit a ridge, and then add any clear columns. Give the fit, and a coefficient a column."""
    directions = principal_directions(Z)
    components, owners = Z @ directions, np.zeros(directions.shape[1], int)
    fit = fit_cox(components, outcome, _LearnedPrior(owners, owners))
    if len(singles := clear_columns(Z, outcome, fit.held_out_score(groups))):
        owners = np.append(owners, 1 + np.arange(len(singles)))
        prior = _LearnedPrior(np.minimum(owners, 1), owners)
        fit = fit_cox(np.hstack([components, Z[:, singles]]), outcome, prior)
    coefficients = directions @ fit.coefficients[owners == 0]
    coefficients[singles] += fit.coefficients[owners > 0]
    return fit, coefficients


class _LearnedPrior:
    """Choose each coefficient's penalty from the data, by empirical Bayes.

    A variance is estimated as a sum of squared coefficients over their effective number.
    Lines, gaps and bends each share one. Each `owner` (a line, or one feature's bend)
    then gets its own, which starts with three coefficients' worth of the shared one.
    That is a Student t prior: noise is shrunk hard, and a strong feature is not.
    """

    def __init__(self, kinds: np.ndarray, owners: np.ndarray) -> None:
        self.kinds, self.owners = kinds, owners
        self.shared = self.own = np.full(len(kinds), 10.0)
        self.rounds_left = 60  # then it stays put, so that Newton's method can settle

    def __call__(
        self, information: np.ndarray, gradient: np.ndarray, coefficients: np.ndarray
    ) -> np.ndarray:
        def pooled(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
            return np.bincount(groups, values)[groups]

        for _ in range(min(6, self.rounds_left)):
            self.rounds_left -= 1
            if 0 < len(gradient) <= _MAX_JOINT:
                root = cholesky(information + np.diag(self.own), lower=True)
                half = dtrtri(root, lower=True)[0]  # the covariance is half.T @ half
                estimates = half.T @ (half @ (gradient + information @ coefficients))
                variances = np.einsum("ij,ij->j", half, half)
            else:  # hold the other coefficients still, which needs no inverse
                variances = 1 / (information.diagonal() + self.own)
                estimates = variances * (gradient + information.diagonal() * coefficients)
            squares, effective = estimates**2, 1 - self.own * variances
            # With no evidence at all, a coefficient's standard deviation is 0.02.
            spread = pooled(squares * self.own / self.shared, self.kinds) + 0.1 * 0.02**2
            self.shared = ((pooled(effective, self.kinds) + 0.1) / spread).clip(1, 1e5)
            own_spread = pooled(squares, self.owners) + 3 / self.shared
            self.own = ((pooled(effective, self.owners) + 3) / own_spread).clip(min=1)
        return self.own


def _rounded(score: np.ndarray) -> np.ndarray:
    """Drop the last digits, in which linear algebra differs between processors and batches."""
    return score.round(7)
