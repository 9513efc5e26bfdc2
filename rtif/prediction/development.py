"""Fit the model that will be used, and find out what its report must say."""

import warnings
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from rtif.baselines import CoxModel
from rtif.cox.design import Design
from rtif.cox.solver import fit_cox
from rtif.experiment.assessment import Yardstick, usual_horizon
from rtif.experiment.inspection import partial_dependence
from rtif.features import UnfamiliarDataWarning
from rtif.features.leaks import refuse_leaks
from rtif.features.ranges import FEWEST_BEHIND
from rtif.folds import assign_folds, row_groups
from rtif.landmarks import one_row_each
from rtif.outcome import Outcome, check_outcome
from rtif.prediction.eligibility import usual_given
from rtif.prediction.explaining import explain
from rtif.prediction.judging import Validation
from rtif.prediction.validation import validate_risks

_FEWEST_EVENTS, _LARGE, _MOST_TERMS, _MOST_EXPLAINED = 10, 20_000, 200, 100
_SAMPLE, _MOST_SHAPES, _STRONG = 300, 6, 0.2  # strong beside the strongest


class Sufficiency(NamedTuple):
    r"""Whether there were enough events for a plain Cox model with so many terms.

    Its likelihood ratio statistic :math:`\chi^2` would be about the number of terms, :math:`p`,
    by luck alone. So new people should see about :math:`1 - p / \chi^2` of its effects: the
    *heuristic shrinkage factor*. The usual aim is 0.9. What exceeds luck grows with the events.
    """

    events: int
    terms: int
    shrinkage: float
    needed: float  # events, for a shrinkage of 0.9; infinite if the features show nothing

    @classmethod
    def of(cls, columns: np.ndarray, is_category: np.ndarray, outcome: Outcome) -> "Sufficiency":
        """Work it out. With more terms than events, no such model is worth fitting."""
        design = Design.learn(columns, is_category, event_share=outcome.event.mean())
        events, terms = int(outcome.event.sum()), len(design.centre)
        if not 0 < terms < events:
            return cls(events, terms, 0, np.inf)
        fit = fit_cox(design.matrix(columns), outcome.of_cause(1), 0.01)
        gain = fit.likelihood.log_likelihood(fit.score) - fit.likelihood.log_likelihood(
            0 * fit.score
        )
        weights = outcome.weights[outcome.event]  # unequal weights add to what luck can do
        luck = terms * (weights @ weights) / weights.sum()
        if 2 * gain <= luck:
            return cls(events, terms, 0, np.inf)
        return cls(events, terms, 1 - luck / (2 * gain), events * 9 * luck / (2 * gain - luck))


@dataclass(frozen=True, repr=False)
class Development:
    """A fitted model, and summaries of how it does."""

    model: Any
    n_folds: int
    held_out: Validation
    cox_held_out: Validation | None  # on the same folds, if the model is another
    hazard_ratios: pd.DataFrame | None  # None if there are too many terms
    sufficiency: Sufficiency
    strength: pd.Series | None  # each feature's mean part in a risk; None if they are many
    shapes: dict[Hashable, pd.Series]


def develop(
    model: Any,
    X: pd.DataFrame,
    y: pd.DataFrame,
    horizon: float | None = None,
    *,
    trusted: Collection[Hashable] = (),
    seed: int = 0,
    progress: bool = True,
) -> Development:
    """Fit a copy of `model` to everyone, and judge its recipe by cross-validation."""
    outcome = check_outcome(y)
    if (n_events := outcome.event.sum()) < _FEWEST_EVENTS:
        raise ValueError(f"{n_events} events are too few for a model; it takes {_FEWEST_EVENTS}.")
    refuse_leaks(X, outcome, trusted)
    fitted = clone(model).fit(X, y)
    columns, n_folds = fitted.encoding_.encode(X), 5 if len(X) > _LARGE else 10
    groups = row_groups(columns, outcome)
    n_folds = min(n_folds, max(len(np.unique(groups[outcome.event])), 2))
    fold = assign_folds(outcome.event, n_folds, seed, groups=groups)
    yardstick = Yardstick.make(
        outcome, fold, _usual_horizon(outcome) if horizon is None else horizon
    )
    horizon, given = yardstick.horizon, None
    if yardstick.start > -np.inf:
        given = max(yardstick.start, usual_given(one_row_each(outcome)[1], horizon))

    def cross_validate(model: Any) -> Validation:
        risk = np.empty(len(X))
        for k in tqdm(range(n_folds), type(model).__name__, unit="fold", disable=not progress):
            with warnings.catch_warnings(action="ignore", category=UnfamiliarDataWarning):
                trained = clone(model).fit(X[fold != k], y[fold != k])
                risk[fold == k] = trained.predict_risk(X[fold == k], [horizon], given=given)[:, 0]
        return validate_risks(y, risk, horizon, X=X, given=given, trusted=trusted)

    enough = Sufficiency.of(columns, fitted.encoding_.is_category, outcome)
    is_narrow = enough.terms < min(enough.events, _MOST_TERMS)
    chances = outcome.weights[yardstick.rows] / outcome.weights[yardstick.rows].sum()
    some = X.iloc[np.random.default_rng(seed).choice(yardstick.rows, _SAMPLE, p=chances)]
    return Development(
        fitted,
        n_folds,
        cross_validate(model),
        cross_validate(CoxModel()) if is_narrow and not isinstance(model, CoxModel) else None,
        _hazard_ratios(X, y, columns) if is_narrow else None,
        enough,
        *_strong_effects(fitted, X, some, horizon, given),
    )


def _hazard_ratios(X: pd.DataFrame, y: pd.DataFrame, columns: np.ndarray) -> pd.DataFrame:
    """Leave out a term that sets only a few people apart: its ratio would tell how they fared."""
    cox = CoxModel(ridge=0).fit(X, y)
    Z = cox.design_.matrix(columns)
    return cox.summary()[(np.median(Z, axis=0) != Z).sum(axis=0) >= FEWEST_BEHIND]


def _usual_horizon(outcome: Outcome) -> float:
    """With delayed entry, go by those who were being followed when half had entered."""
    people = one_row_each(outcome)[1]
    if people.entry is not None:
        middle = np.median(people.entry)
        people = people.take((people.entry <= middle) & (people.time > middle))
    return usual_horizon(people.to_frame())


def _strong_effects(
    model: Any, X: pd.DataFrame, some: pd.DataFrame, horizon: float, given: float | None
) -> tuple[pd.Series | None, dict[Hashable, pd.Series]]:
    """Give each feature's strength, and the mean risk at each value of the strongest."""
    if is_few := X.shape[1] <= _MOST_EXPLAINED:
        sizes = explain(model, some, horizon, given=given).abs().mean().to_numpy()[1:]
    else:  # explaining costs the square of the number of features
        risk = model.predict_risk(some, [horizon], given=given)[:, 0]
        with np.errstate(all="ignore"):
            sizes = pd.DataFrame(model.encoding_.encode(some).T).corrwith(pd.Series(risk)).abs()
    strength = pd.Series(np.nan_to_num(sizes), X.columns).sort_values(ascending=False)
    with warnings.catch_warnings(action="ignore", category=UnfamiliarDataWarning):
        shapes = {
            name: partial_dependence(model, some, name, values, horizon=horizon, given=given)
            for name in strength.index[strength > _STRONG * strength.max()][:_MOST_SHAPES]
            if (values := _common_values(X[name]))
        }
    return strength if is_few else None, shapes


def _common_values(column: pd.Series) -> list:
    """Give the commonest levels, or even steps over the middle 90%: no one's own extreme."""
    if column.dtype.kind in "iuf" and column.nunique() > 10:
        low, high = column.quantile([0.05, 0.95])
        if low < high:
            return list(np.linspace(low, high, 15))
    counts = column.value_counts().head(10)
    return sorted(counts.index[counts >= FEWEST_BEHIND])
