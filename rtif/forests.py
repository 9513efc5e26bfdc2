"""The survival forests. Each says only how one tree's rows and targets are drawn."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from rtif._support.messages import check_choice, check_count
from rtif.base import BaseForest, SurvivalEstimator, count_threads, draw_seed, tree_setting
from rtif.censoring import event_weights, summarize_weights
from rtif.features.leaks import refuse_leaks
from rtif.folds import drawn_together, row_groups, same_values
from rtif.metrics.concordance import c_index_or_warn, pairs_of
from rtif.outcome import Outcome
from rtif.trees import Draw, bootstrap_counts, try_settings

#: The settings that :meth:`SurvivalForest.predict_candidates` can vary.
TREE_SETTINGS = {"max_features", "min_samples_leaf"}


class SurvivalForest(BaseForest, SurvivalEstimator):
    """A regression forest on censored times. Subclasses write :meth:`make_draw`.

    ``predict`` gives a time: larger is later. These forests give no risks, and take a competing
    event as a censored time, as the RTIF paper does. ``id`` and ``weight`` shape the bootstrap.
    """

    def make_draw(self, outcome: Outcome) -> Draw:
        """Give a function from a random generator to one tree's counts and targets.

        It must not depend on mtry or the node size, since tuning tries them all on one draw.
        """
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : DataFrame or array
            One row a person.
        y : DataFrame or structured array
            Columns ``time``, ``event`` and any others of :class:`~rtif.outcome.Outcome` but
            ``entry``; or scikit-survival's array of (event, time) pairs.
        """
        outcome = self._begin_fit(X, y)
        columns = self._learn_columns(X)
        if self.oob_score:
            refuse_leaks(X, outcome)
        scored = self._fit_plainly(columns, self._draw(columns, outcome, self.oob_score))
        if scored is not None:
            self.oob_score_ = c_index_or_warn(
                pairs_of(outcome.take(scored), self.oob_prediction_[scored])
            )
        return self

    def predict_candidates(
        self, X: Any, y: Any, candidates: Sequence[Mapping[str, Any]], X_new: Any = None
    ) -> np.ndarray:
        """Give what the forest would predict with each candidate's settings: one row each.

        It is exactly what a ``fit`` and a ``predict`` for each would give, but the table is
        encoded once, trees share what they have in common, and none is kept.

        Parameters
        ----------
        candidates : list of dict
            Values for ``max_features``, ``min_samples_leaf`` or both.
        X_new : DataFrame or array, optional
            Without it, the rows of ``X`` are predicted out of bag.
        """
        forest = clone(self)
        outcome = forest._begin_fit(X, y)
        columns, settings = forest._learn_columns(X), []
        for candidate in candidates:
            for name in candidate:
                check_choice(name, "A candidate's setting", sorted(TREE_SETTINGS))
            chosen = self.get_params() | dict(candidate)
            settings.append(
                tree_setting(chosen["max_features"], chosen["min_samples_leaf"], columns)
            )
        return try_settings(
            columns,
            forest.encoding_.is_category,
            forest._draw(columns, outcome, out_of_bag=X_new is None),
            settings,
            None if X_new is None else forest.encoding_.encode(X_new),
            n_trees=check_count(self.n_estimators, "n_estimators"),
            seed=draw_seed(forest.random_state),
            n_threads=count_threads(self.n_jobs),
        )

    def _draw(self, columns: np.ndarray, outcome: Outcome, out_of_bag: bool) -> Draw:
        # A row is not out of a bag that holds its copy. Otherwise copies are drawn as any rows are.
        is_grouped = out_of_bag or outcome.id is not None
        groups = row_groups(columns, outcome) if is_grouped else np.arange(len(outcome))
        return drawn_together(self.make_draw(outcome.of_cause(1)), groups, outcome.weight)


class IPCWeightedForest(SurvivalForest):
    """The survival ensemble of Hothorn and others, as the RTIF paper describes it.

    Each tree draws as many rows as there are people, each with probability
    proportional to its :func:`~rtif.ipc_weights`. No censored person is ever drawn.
    Under heavy censoring nearly every event is drawn for every tree, so judge this
    forest by cross-validation and not out of bag.

    The settings are those of :class:`~rtif.base.BaseForest`.

    Attributes
    ----------
    largest_weight_ : float
        The largest IPC weight in training.
    effective_sample_size_ : float
        See :func:`~rtif.summarize_weights`.
    """

    def make_draw(self, outcome: Outcome) -> Draw:
        """Draw events by their weights, and keep their times as targets."""
        weights = event_weights(outcome)
        _, self.largest_weight_, self.effective_sample_size_ = summarize_weights(weights)
        events = np.flatnonzero(outcome.event)
        chances = weights[events] / weights.sum()

        def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            counts = np.zeros(len(outcome), np.int64)
            counts[events] = rng.multinomial(len(outcome), chances)
            return counts, outcome.time

        return draw

    def _draw(self, columns: np.ndarray, outcome: Outcome, out_of_bag: bool) -> Draw:
        outcome = outcome.of_cause(1)
        draw = self.make_draw(outcome)  # which already has the sampling weights in it
        if outcome.id is None:
            return draw

        def draw_evenly(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            return bootstrap_counts(len(events), rng), outcome.time[events]

        # Rows with different weights cannot be drawn as one, so the weights count them instead.
        events = np.flatnonzero(outcome.event)
        groups = same_values([outcome.id[events]])
        if groups.max() == len(events) - 1:
            return draw
        draw_events = drawn_together(draw_evenly, groups, event_weights(outcome)[events])
        return lambda rng: (
            np.bincount(events, draw_events(rng)[0], len(outcome)).astype(int),
            outcome.time,
        )


class RandomTargetImputationForest(SurvivalForest):
    """Pomsuwan and Freitas's Random Target-Imputation Forest (RTIF).

    Each tree gets an ordinary bootstrap sample, and for each censored person a fresh
    target, uniform between their ``time`` and their ``upper``. If ``y`` has no
    ``upper``, it is the longest time in training.

    No target lies beyond ``upper``, although most censored people's events do. So
    use the predicted times to put people in order, and not as dates.

    The settings are those of :class:`~rtif.base.BaseForest`.
    """

    def make_draw(self, outcome: Outcome) -> Draw:
        """Draw everyone alike, and impute each censored time between its bounds."""
        lower = outcome.time
        upper = lower.max() if outcome.upper is None else outcome.upper
        width = np.where(outcome.event, 0.0, upper - lower)

        def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            return bootstrap_counts(len(lower), rng), lower + width * rng.random(len(lower))

        return draw
