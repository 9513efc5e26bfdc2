"""The estimator: the guide, then terms, then trees, for each cause."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from rtif._support.blocks import row_blocks
from rtif._support.messages import check_choice, check_count
from rtif.base import count_threads, draw_seed
from rtif.cox.guide import Guide
from rtif.cox.solver import PartialLikelihood, as_ratios
from rtif.curves import RiskEstimator, Timeline, choose_horizon
from rtif.folds import row_groups
from rtif.hazards.periods import Counts, Periods, period_ends
from rtif.hazards.regression import Regression, add_drifts, add_terms
from rtif.hazards.screening import Screen
from rtif.hazards.terms import Factor, Term, describe, learn_factors
from rtif.hazards.trees import SECOND_OPINION, Grower, WeightedForest
from rtif.outcome import Outcome

_CLEAR_GAIN = 3.0  # in log likelihood
_GUIDES_LUCK = 6.0  # its penalties are chosen on everyone, so it can gain this much in noise
_FEWEST_EVENTS = 30  # a cause with fewer gets the guide alone


class _Cause(NamedTuple):
    """One cause's model, and the gain in log likelihood from each of its parts."""

    guide: Guide
    factors: list[Factor]
    terms: tuple[Term, ...]
    change: np.ndarray  # in the guide's coefficients, once the terms were fitted beside them
    coefficients: np.ndarray  # of the terms
    forests: list[WeightedForest]
    gains: list[float]  # the guide's, each term's with the drifts as one, and each forest's

    def log_ratios(
        self, columns: np.ndarray, Z: np.ndarray, n_periods: int, n_threads: int
    ) -> np.ndarray:
        """Give one row a person and one column a period. `Z` is the guide's matrix."""
        score, change = ((Z @ each).round(7) for each in (self.guide.coefficients, self.change))
        both, found = np.vstack([columns, score]), np.outer(score + change, np.ones(n_periods))
        bins = {f: self.factors[f].bins(both) for f in {f for t in self.terms for f in t.factors}}
        for term, coefficient in zip(self.terms, self.coefficients, strict=True):
            found += coefficient * np.outer(term.by_person(bins), term.by_period)
        for forest in self.forests:
            found = forest.update(found, both, n_threads)
        return found


class HazardEnsemble(RiskEstimator):
    r"""A smooth Cox model, with whatever interactions, changes over time and trees earn a place.

    Follow-up is cut into up to twelve periods :math:`k`, and each cause's hazard is

    .. math:: h(t \mid x) = h_0(t) \exp\left(g(x) + \sum_m \beta_m\, u_m(x, k) + f(x, k)\right)

    1. :math:`g` is the *guide*, an additive Cox model whose effects may bend.
    2. Each term :math:`u_m` is a product of two features, an effect that changes with time, or a
       *pocket*: a box in up to four features. One is added if it gains about what the best of so
       many would by chance, or more, and is shrunk by more the nearer it is to that bar. The bar
       is set for prediction, not for testing: a term with a small gain is often luck.
       The strongest twelve effects may also each *drift* a little with time.
    3. :math:`f` comes from forests that learn the observed less the expected events. Each counts
       only as far as it holds out of bag.

    Last, a forest that has seen none of this gives a *second opinion*. The log hazard ratio is a
    weighted mean of the two, with about a quarter for the forest, or less if it does badly.

    So curves may cross, and where there is nothing more to find the model is close to its guide.
    It needs no tuning. It takes ``X`` as it comes, and every column of ``y``.

    Parameters
    ----------
    n_estimators : int
        The number of trees in the second opinion. Each other forest has two fifths as many.
    horizon : float, optional
        See :class:`~rtif.curves.RiskEstimator`.
    random_state, n_jobs
        As in :class:`~rtif.base.BaseForest`. The result does not depend on ``n_jobs``.

    Attributes
    ----------
    period_ends_ : numpy.ndarray
        When each period ends. The last never does.
    """

    refuses = ()

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        horizon: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.horizon = horizon
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the three steps for each cause, and then the baseline hazards."""
        outcome = self._begin_fit(X, y)
        check_count(self.n_estimators, "n_estimators", least=0)
        self.horizon_ = choose_horizon(self.horizon, outcome)
        self.period_ends_ = period_ends(outcome)
        columns, self.seed_ = self._learn_cohort(X, outcome), draw_seed(self.random_state)
        periods, groups = Periods(outcome, self.period_ends_), row_groups(columns, outcome)
        self.causes_, ratios = [], []
        for number in range(1, outcome.n_causes + 1):
            cause, log_ratios = self._fit_cause(
                columns, outcome.of_cause(number), periods.counts(number), groups
            )
            self.causes_.append(cause)
            ratios.append(as_ratios(log_ratios[periods.is_at_risk]))
        likelihood = PartialLikelihood(periods.outcome.of_any_cause())
        steps = likelihood.hazard_steps(np.array(ratios), periods.outcome.cause)
        self.baseline_ = np.insert(steps.cumsum(axis=1), 0, 0, axis=1)
        self.timeline_ = Timeline.of(outcome, self.horizon_)
        return self

    def summary(self, cause: int = 0) -> pd.DataFrame:
        """Say what each step added. ``cause`` is 0 for the event, or a competing cause's number.

        Returns
        -------
        DataFrame
            One row a part: its ``step`` (guide, product, time, pocket, drift or trees), ``what`` it
            is, and its ``gain`` in log likelihood. The guide's and the trees' gains are on held-out
            people, and can be negative; so can the drifts', which is a log Bayes factor. A term's
            is less what the best of so many gains by chance.
        """
        check_is_fitted(self, "timeline_")
        check_choice(cause, "cause", range(len(self.causes_)))
        model, encoding = self.causes_[cause], self.encoding_
        rows = [("guide", "a line or a bend for each feature")]
        rows += [
            (term.kind, describe(term, coefficient, model.factors, encoding, self.period_ends_))
            for term, coefficient in zip(model.terms, model.coefficients, strict=True)
            if term.kind != "drift"
        ]
        if n_drifts := sum(term.kind == "drift" for term in model.terms):
            rows.append(("drift", f"{n_drifts} effects may each change a little with time"))
        for each in model.forests:
            job = "a second opinion" if each.starts_afresh else "a correction"
            rows.append(("trees", f"{job}, with a weight of {each.weight:.2f}"))
        return pd.DataFrame(rows, columns=["step", "what"]).assign(gain=model.gains)

    def _fit_cause(
        self, columns: np.ndarray, outcome: Outcome, counts: Counts, groups: np.ndarray
    ) -> tuple[_Cause, np.ndarray]:
        """Give the model, and the training rows' log hazard ratios, held out where that matters."""
        is_category = self.encoding_.is_category
        guide, score, held_out = Guide.fit(columns, is_category, outcome, groups)
        likelihood = PartialLikelihood(outcome)
        gain = likelihood.log_likelihood(held_out) - likelihood.log_likelihood(0 * held_out)
        is_wide = guide.is_wide  # then nothing may be built on its score
        both = np.vstack([columns, score * (not is_wide)])
        is_category = np.append(is_category, False)

        Z, penalty = np.zeros((len(score), 0)), np.zeros(0)
        if guide.penalty is not None:
            Z, penalty = guide.matrix(columns), guide.penalty
        before = guide.coefficients[: len(penalty)]
        log_ratios = np.outer(held_out if is_wide else score, np.ones(len(self.period_ends_)))
        fit, gains = Regression(Z, penalty, before, log_ratios, counts.expected(log_ratios)), [gain]

        factors = learn_factors(both, is_category, guide.interest(len(columns)))
        # On a wide table, or one in which the guide finds nothing, anything more must be clear.
        is_blank, forests = gain < _GUIDES_LUCK, list[WeightedForest]()
        margin = _CLEAR_GAIN * (is_blank or is_wide)
        has_enough = bool(factors) and outcome.event.sum() >= _FEWEST_EVENTS
        if has_enough:
            screen = Screen(factors, both, counts.observed)
            fit, more = add_terms(fit, screen, counts, groups, margin)
            fit, last = (fit, []) if margin else add_drifts(fit, screen, counts, groups)
            log_ratios, gains = fit.log_ratios, gains + more + last
            del screen
        terms, (after, coefficients) = fit.terms, np.split(fit.coefficients, [len(before)])
        del Z, fit  # in a large cohort, the trees need the room
        if has_enough and self.n_estimators:
            how = self.n_estimators, self.seed_, count_threads(self.n_jobs)
            grower = Grower(both, is_category, counts, groups, *how)
            forests, log_ratios = grower.correct(log_ratios, 0 if terms else margin)
            optimism = 0 if is_wide else (score - held_out)[:, None]
            second, log_ratios = grower.add(
                SECOND_OPINION, log_ratios, _CLEAR_GAIN * is_blank, len(forests) + 1, optimism
            )
            forests += second
        gains += [each.gain for each in forests]
        change = np.pad(after - before, (0, len(guide.coefficients) - len(before)))
        cause = _Cause(guide, factors, terms, change, coefficients, forests, gains)
        return cause, log_ratios

    def _profiles(self, columns: np.ndarray) -> np.ndarray:
        """Give the hazard ratios, in the shape (people, causes, periods)."""
        how = len(self.period_ends_), count_threads(self.n_jobs)
        # A commoner cause only gives more levels a flag, so guides of one width have one matrix.
        guides = {len(cause.change): cause.guide for cause in self.causes_}
        blocks = []
        for rows in row_blocks(columns.shape[1], max(len(columns), *guides)):
            block = columns[:, rows]
            Z = {width: guide.matrix(block) for width, guide in guides.items()}
            by_cause = [each.log_ratios(block, Z[len(each.change)], *how) for each in self.causes_]
            blocks.append(np.stack(by_cause, axis=1))
        return as_ratios(np.concatenate(blocks))

    def _cumulative_hazards(self, profiles: np.ndarray, times: np.ndarray) -> np.ndarray:
        def baseline(at: np.ndarray) -> np.ndarray:
            return self.baseline_.take(self.timeline_.times.searchsorted(at, "right"), axis=1)

        starts = baseline(np.append(-np.inf, self.period_ends_[:-1]))
        finished = np.zeros(profiles.shape)
        np.cumsum(profiles[..., :-1] * np.diff(starts), axis=2, out=finished[..., 1:])
        period = self.period_ends_.searchsorted(times)
        hazards = profiles.take(period, axis=2) * (baseline(times) - starts.take(period, axis=1))
        return hazards + finished.take(period, axis=2)
