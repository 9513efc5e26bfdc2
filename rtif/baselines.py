"""The models that a forest has to beat, behind one interface, so that all are judged alike."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import trapezoid
from scipy.stats import rankdata
from sklearn.utils.validation import check_is_fitted

from rtif._support.boosting import boost, boosting_matrix
from rtif._support.extras import import_extra
from rtif._support.messages import listing
from rtif.base import SurvivalEstimator, draw_seed
from rtif.cox.design import Design
from rtif.cox.solver import RiskSets, fit_cox
from rtif.curves import CurveEstimator, HazardCurves, check_followed, choose_horizon
from rtif.folds import assign_folds, find_copies


class CoxModel(CurveEstimator):
    """Cox's proportional hazards model, with Efron's rule for ties. Every effect is a line.

    Gaps take the median and get a flag, and a category's commonest level is the baseline for
    the others. Past the 30 commonest, levels too rare to expect three events share one flag.
    A fit that does not converge is an error, and is never scored.

    Parameters
    ----------
    ridge : float
        One over the prior variance of a coefficient, per standard deviation of its
        column. The default is mild, and keeps a rare flag's coefficient finite.
    horizon : float, optional
        See :class:`~rtif.curves.CurveEstimator`.
    """

    def __init__(self, ridge: float = 1.0, *, horizon: float | None = None) -> None:
        self.ridge = ridge
        self.horizon = horizon

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model."""
        outcome = self._begin_fit(X, y)
        if not self.ridge > 0:
            raise ValueError(f"ridge must be above 0, not {self.ridge!r}.")
        self.horizon_ = choose_horizon(self.horizon, outcome)
        columns = self._select(self._learn_columns(X))
        is_category = self._select(self.encoding_.is_category)
        self.design_ = Design.learn(columns, is_category, event_share=outcome.event.mean())
        fit = fit_cox(self.design_.matrix(columns), RiskSets(outcome), self.ridge)
        self.coefficients_ = fit.coefficients
        self.curves_ = HazardCurves.fit(outcome, fit.score, self.horizon_)
        return self

    def _select(self, by_feature: np.ndarray) -> np.ndarray:
        return by_feature

    def _risk_score(self, columns: np.ndarray) -> np.ndarray:
        # Rounded, so that people with equal features tie exactly.
        return (self.design_.matrix(self._select(columns)) @ self.coefficients_).round(10)


class SingleVariableModel(CoxModel):
    """A Cox model on one column. A model that cannot beat age alone has learned little."""

    def __init__(
        self, column: Hashable = "age", *, ridge: float = 1.0, horizon: float | None = None
    ) -> None:
        super().__init__(ridge, horizon=horizon)
        self.column = column

    def _select(self, by_feature: np.ndarray) -> np.ndarray:
        names = self.encoding_.names
        if self.column not in names:
            raise ValueError(f"X has no column {self.column!r}. Choose from {listing(names)}.")
        return by_feature[[names.index(self.column)]]


class BoostedCox(CurveEstimator):
    """XGBoost with its ``survival:cox`` objective. It needs the extra ``xgboost``.

    The number of rounds is the best on a quarter of the training rows, up to
    ``n_estimators``; the model is then refitted on all of them.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_depth: int = 3,
        learning_rate: float = 0.05,
        horizon: float | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.horizon = horizon
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model."""
        outcome = self._begin_fit(X, y)
        self.horizon_ = choose_horizon(self.horizon, outcome)
        columns, seed = self._learn_columns(X), draw_seed(self.random_state)
        # XGBoost marks a censored time by its sign, which a time of 0 lacks.
        # A censoring comes just after the events that it ties with.
        rank = rankdata(outcome.time, "dense")
        label = np.where(outcome.event, rank, -rank - 0.5)
        settings = {"objective": "survival:cox", "base_score": 1, "seed": seed}
        settings |= {"max_depth": self.max_depth, "eta": self.learning_rate}
        copies = find_copies(columns, outcome.time, outcome.event)
        is_held = assign_folds(outcome.event, 4, seed, groups=copies) == 0
        if outcome.event[is_held].sum() in (0, outcome.event.sum()):
            raise ValueError("XGBoost needs at least four events, to choose its number of rounds.")
        kinds = self.encoding_.is_category
        # Among tied times XGBoost takes earlier rows to be riskier, so a sorted file misleads it.
        order = np.random.default_rng(seed).permutation(len(label))
        shuffled = columns[:, order], kinds, label[order], is_held[order]
        self.booster_ = boost(*shuffled, settings, self.n_estimators)
        self.curves_ = HazardCurves.fit(outcome, self._risk_score(columns), self.horizon_)
        return self

    def _risk_score(self, columns: np.ndarray) -> np.ndarray:
        matrix = boosting_matrix(columns, self.encoding_.is_category)
        return self.booster_.predict(matrix, output_margin=True).astype(float)


class LogRankForest(SurvivalEstimator):
    """scikit-survival's random survival forest. It needs the extra ``sksurv``.

    That forest keeps a curve in every node and is slow on large cohorts. So times are
    rounded up to 50 quantiles of the event times, and a tree draws at most
    ``max_samples`` rows. ``predict`` gives the restricted mean time.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        min_samples_leaf: int = 15,
        max_samples: int = 4000,
        horizon: float | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_samples = max_samples
        self.horizon = horizon
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model."""
        ensemble = import_extra("sksurv.ensemble")
        outcome = self._begin_fit(X, y)
        self.horizon_, self.last_time_ = choose_horizon(self.horizon, outcome), outcome.time.max()
        columns = self._learn_columns(X)
        self.design_ = Design.learn(
            columns, self.encoding_.is_category, event_share=outcome.event.mean()
        )

        time, event = outcome.time, outcome.event
        grid = np.unique(np.quantile(time[event], np.linspace(0.02, 1, 50), method="higher"))
        # Someone censored within a step counts as at risk if they passed its middle.
        middles = (np.append(0, grid[:-1]) + grid) / 2
        step = np.where(
            event, np.searchsorted(grid, time) + 1, np.searchsorted(middles, time, "right")
        )
        self.forest_ = ensemble.RandomSurvivalForest(
            self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_samples=min(self.max_samples, len(time)),
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        ).fit(self._matrix(columns), import_extra("sksurv.util").Surv.from_arrays(event, step + 1))
        self.times_ = np.append(0, grid)[self.forest_.unique_times_.astype(int) - 1]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Give the mean time free of the event, counting up to ``horizon_``."""
        check_is_fitted(self, "times_")
        times = np.unique(np.append(0, np.append(self.times_, np.inf).clip(max=self.horizon_)))
        return trapezoid(self.predict_survival(X, times), times)

    def predict_survival(self, X: Any, times: ArrayLike) -> np.ndarray:
        """Give one row a person and one column a time, joining the steps by straight lines."""
        check_is_fitted(self, "times_")
        times = check_followed(times, np.append(self.times_, self.last_time_))
        matrix = self._matrix(self.encoding_.encode(X))
        curves = self.forest_.predict_survival_function(matrix, return_array=True)
        return np.array([np.interp(times, [0, *self.times_], [1, *curve]) for curve in curves])

    def _matrix(self, columns: np.ndarray) -> np.ndarray:
        """Keep numbers with their gaps, which the forest handles; give levels a flag each."""
        flags = self.design_.matrix(columns)[:, len(self.design_.numbers) :]
        is_level = ~np.isnan(self.design_.flag_values)
        return np.hstack([columns[~self.encoding_.is_category].T, flags[:, is_level]])
