"""The models that a forest has to beat, behind one interface, so that all are judged alike."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.integrate import trapezoid
from scipy.stats import rankdata
from sklearn.utils.validation import check_is_fitted

from rtif._support.boosting import boost, boosting_matrix
from rtif._support.extras import import_extra
from rtif._support.messages import check_choice, listing
from rtif.base import draw_seed
from rtif.cox.design import Design
from rtif.cox.guide import Guide
from rtif.cox.solver import fit_cox
from rtif.cox.summary import NO_RIDGE, Estimates
from rtif.curves import CurveEstimator, RiskEstimator, Timeline, choose_horizon
from rtif.folds import assign_folds, row_groups
from rtif.outcome import Outcome


class CoxModel(CurveEstimator):
    r"""Cox's proportional hazards model, with Efron's rule for ties. Every effect is a line.

    .. math:: h(t \mid x) = h_0(t) \, e^{\beta \cdot x}

    It takes every column of ``y``. Each ``competing`` cause gets a model of its own: these are
    *cause-specific* hazards. With ``entry`` a row is at risk only after it, which gives delayed
    entry (left truncation) and, with ``id``, features that change (time-varying covariates).

    Gaps take the median and get a flag, and a category's commonest level is the baseline for
    the others. Past the 30 commonest, levels too rare to expect three events share one flag.
    A fit that does not converge is an error, and is never scored.

    Parameters
    ----------
    ridge : float
        One over the prior variance of a coefficient, per standard deviation of its
        column. The default is mild, and keeps a rare flag's coefficient finite. With 0 the
        fit is that of R's ``coxph``.
    horizon : float, optional
        See :class:`~rtif.curves.RiskEstimator`.

    References
    ----------
    Therneau, *A package for survival analysis in R*, a vignette of R's survival package.
    """

    refuses = ()

    def __init__(self, ridge: float = 1.0, *, horizon: float | None = None) -> None:
        self.ridge = ridge
        self.horizon = horizon

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model."""
        outcome = self._begin_fit(X, y)
        if not self.ridge >= 0:
            raise ValueError(f"ridge must not be negative, but is {self.ridge!r}.")
        self.horizon_ = choose_horizon(self.horizon, outcome)
        columns = self._select(self._learn_cohort(X, outcome))
        is_category = self._select(self.encoding_.is_category)
        self.design_ = Design.learn(columns, is_category, event_share=outcome.event.mean())
        Z, ridge = np.ascontiguousarray(self.design_.matrix(columns)), max(self.ridge, NO_RIDGE)
        fits = [fit_cox(Z, outcome.of_cause(k + 1), ridge) for k in range(outcome.n_causes)]
        self.estimates_ = [Estimates.of(fit, outcome, ridge) for fit in fits]
        self._fit_curves(outcome, np.column_stack([fit.score for fit in fits]))
        return self

    def summary(self, cause: int = 0) -> pd.DataFrame:
        """Give the hazard ratios, for one unit of a number or for a level against its reference.

        If ``y`` had ``weight`` or ``id``, the standard errors are robust (sandwich) ones, with
        each ``id`` as a cluster.

        Parameters
        ----------
        cause : int
            0 for the event, or a competing cause's number.

        Returns
        -------
        DataFrame
            One row a term: ``coefficient``, ``se``, ``hazard_ratio``, and its 95% Wald interval
            from ``lower`` to ``upper``. Where the data alone give some term no finite estimate,
            a column ``note`` says so.
        """
        check_is_fitted(self, "timeline_")
        check_choice(cause, "cause", range(len(self.estimates_)))
        names = [self.encoding_.names[k] for k in self._select(np.arange(self.n_features_in_))]
        terms = self.design_.term_names(names, self.encoding_.levels)
        return self.estimates_[cause].table(terms, self.design_.scale)

    def _select(self, by_feature: np.ndarray) -> np.ndarray:
        return by_feature

    def _profiles(self, columns: np.ndarray) -> np.ndarray:
        Z = self.design_.matrix(self._select(columns))
        # Rounded, so that people with equal features tie exactly.
        return np.column_stack([Z @ each.coefficients for each in self.estimates_]).round(10)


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


class SplineCox(CurveEstimator):
    r"""A Cox model whose effects may bend: a generalized additive model that tunes itself.

    .. math:: h(t \mid x) = h_0(t) \exp\left(\sum_j f_j(x_j)\right)

    This is the *guide* of the conditional forest and of :class:`~rtif.HazardEnsemble`, alone. What
    they gain over it is owed to more than bends. It takes every column of ``y``.
    """

    refuses = ()

    def __init__(self, *, horizon: float | None = None) -> None:
        self.horizon = horizon

    def fit(self, X: Any, y: Any) -> Self:
        """Fit one guide for each cause."""
        outcome = self._begin_fit(X, y)
        self.horizon_ = choose_horizon(self.horizon, outcome)
        columns = self._learn_cohort(X, outcome)
        is_category, groups = self.encoding_.is_category, row_groups(columns, outcome)
        self.guides_, scores = [], []
        for number in range(1, outcome.n_causes + 1):
            guide, score, held_out = Guide.fit(
                columns, is_category, outcome.of_cause(number), groups
            )
            self.guides_.append(guide)
            # A score that remembers its own rows would bend the baseline.
            scores.append(held_out if guide.is_wide else score)
        self._fit_curves(outcome, np.column_stack(scores))
        return self

    def _profiles(self, columns: np.ndarray) -> np.ndarray:
        return np.column_stack([guide.score(columns) for guide in self.guides_])


class BoostedCox(CurveEstimator):
    """XGBoost with its ``survival:cox`` objective. It needs the extra ``xgboost``.

    The number of rounds is the best on a quarter of the training rows, up to
    ``n_estimators``; the model is then refitted on all of them. Each ``competing`` cause gets
    its own trees. ``entry`` and ``weight`` are refused: XGBoost's risk sets know of neither.
    """

    refuses, needs = ("entry", "weight"), "xgboost"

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
        columns, seed = self._learn_cohort(X, outcome), draw_seed(self.random_state)
        groups = row_groups(columns, outcome)
        self.boosters_ = [
            self._boost(columns, outcome.of_cause(k + 1), groups, seed)
            for k in range(outcome.n_causes)
        ]
        if self.boosters_[0] is None:
            raise ValueError("XGBoost needs at least four events, to choose its number of rounds.")
        self._fit_curves(outcome, self._profiles(columns))
        return self

    def _boost(self, columns: np.ndarray, outcome: Outcome, groups: np.ndarray, seed: int) -> Any:
        """Give one cause's trees, or None if it has too few events for any."""
        is_held = assign_folds(outcome.event, 4, seed, groups=groups) == 0
        if outcome.event[is_held].sum() in (0, outcome.event.sum()):
            return None
        # XGBoost marks a censored time by its sign, which a time of 0 lacks.
        # A censoring comes just after the events that it ties with.
        rank = rankdata(outcome.time, "dense")
        label = np.where(outcome.event, rank, -rank - 0.5)
        settings = {"objective": "survival:cox", "base_score": 1, "seed": seed}
        settings |= {"max_depth": self.max_depth, "eta": self.learning_rate}
        # Among tied times XGBoost takes earlier rows to be riskier, so a sorted file misleads it.
        order = np.random.default_rng(seed).permutation(len(label))
        shuffled = columns[:, order], self.encoding_.is_category, label[order], is_held[order]
        return boost(*shuffled, settings, self.n_estimators)

    def _profiles(self, columns: np.ndarray) -> np.ndarray:
        matrix = boosting_matrix(columns, self.encoding_.is_category)
        scores = np.zeros((columns.shape[1], len(self.boosters_)))
        for cause, booster in enumerate(self.boosters_):
            if booster is not None:
                scores[:, cause] = booster.predict(matrix, output_margin=True)
        return scores


class LogRankForest(RiskEstimator):
    """scikit-survival's random survival forest. It needs the extra ``sksurv``.

    That forest keeps a curve in every node and is slow on large cohorts. So times are
    rounded up to 50 quantiles of the event times, and a tree draws at most
    ``max_samples`` rows. ``predict`` gives the restricted mean time. Each ``competing`` cause
    gets a forest of its own. ``entry``, ``id`` and ``weight`` are refused.
    """

    refuses, needs = ("entry", "id", "weight"), "sksurv.ensemble"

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
        import_extra("sksurv.ensemble")
        outcome = self._begin_fit(X, y)
        self.horizon_ = choose_horizon(self.horizon, outcome)
        columns = self._learn_cohort(X, outcome)
        is_category, event_share = self.encoding_.is_category, outcome.event.mean()
        self.design_ = Design.learn(columns, is_category, event_share=event_share)
        causes = [outcome.of_cause(k + 1) for k in range(outcome.n_causes)]
        self.forests_ = [self._grow(self._matrix(columns), cause) for cause in causes]
        # The curves are straight between their steps, so the product limit stops often.
        steps = np.linspace(0, outcome.time.max(), 250)
        self.timeline_ = replace(
            Timeline.of(outcome, self.horizon_), times=steps, n_events=np.ones(250)
        )
        return self

    def _grow(self, matrix: np.ndarray, outcome: Outcome) -> tuple[Any, np.ndarray]:
        """Give one cause's forest, and the times of its steps. With no events there are none."""
        time, event = outcome.time, outcome.event
        if not event.any():
            return None, np.zeros(0)
        grid = np.unique(np.quantile(time[event], np.linspace(0.02, 1, 50), method="higher"))
        # Someone censored within a step counts as at risk if they passed its middle.
        middles = (np.append(0, grid[:-1]) + grid) / 2
        step = np.where(
            event, np.searchsorted(grid, time) + 1, np.searchsorted(middles, time, "right")
        )
        forest = import_extra("sksurv.ensemble").RandomSurvivalForest(
            self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_samples=min(self.max_samples, len(time)),
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        forest.fit(matrix, import_extra("sksurv.util").Surv.from_arrays(event, step + 1))
        return forest, np.append(0, grid)[forest.unique_times_.astype(int) - 1]

    def predict(self, X: Any) -> np.ndarray:
        """Give the mean time without the event, up to ``horizon_``: the restricted mean."""
        check_is_fitted(self, "timeline_")
        times = np.unique(np.array([0, *self.forests_[0][1], np.inf]).clip(max=self.horizon_))
        return trapezoid(self.predict_survival(X, times), times)

    def _profiles(self, columns: np.ndarray) -> np.ndarray:
        """Give each person's survival curves, one cause after another."""
        matrix = self._matrix(columns)
        curves = [
            f.predict_survival_function(matrix, return_array=True) for f, _ in self.forests_ if f
        ]
        return np.hstack(curves)

    def _cumulative_hazards(self, profiles: np.ndarray, times: np.ndarray) -> np.ndarray:
        knots = [steps for _, steps in self.forests_]
        by_cause = np.split(
            profiles, np.cumsum([len(steps) for steps in knots[:-1]], dtype=int), axis=1
        )
        survival = [
            [np.interp(times, [0, *steps], [1, *curve]) for curve in curves]
            for steps, curves in zip(knots, by_cause, strict=True)
        ]
        return -np.log(np.maximum(survival, 1e-300)).swapaxes(0, 1)

    def _matrix(self, columns: np.ndarray) -> np.ndarray:
        """Keep numbers with their gaps, which the forest handles; give levels a flag each."""
        flags = self.design_.matrix(columns)[:, len(self.design_.numbers) :]
        is_level = ~np.isnan(self.design_.flag_values)
        return np.hstack([columns[~self.encoding_.is_category].T, flags[:, is_level]])
