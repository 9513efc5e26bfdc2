"""Breiman's ordinary forests, for a number or a class."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import column_or_1d

from rtif.base import BaseForest, count_threads
from rtif.folds import drawn_together, find_copies
from rtif.outcome import check_labels, check_numbers, check_same_rows
from rtif.trees import Draw, bootstrap_counts, out_of_bag_importance


class _BootstrapForest(BaseForest):
    def _fit_targets(self, X: Any, targets: np.ndarray, n_classes: int = 0) -> np.ndarray | None:
        def draw_rows(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            return bootstrap_counts(len(targets), rng), targets

        columns, everyone = self._learn_columns(X), np.ones(len(targets), bool)
        draw: Draw = draw_rows
        if self.oob_score:
            draw = drawn_together(draw, find_copies(columns, targets, everyone))
        scored = self._fit_plainly(columns, draw, n_classes)
        if scored is not None:
            rise = out_of_bag_importance(
                self.forest_, columns, draw, self.seed_, everyone, count_threads(self.n_jobs)
            )
            self.oob_importance_ = pd.Series(rise, self.encoding_.names)
        return scored


class RegressionForest(RegressorMixin, _BootstrapForest):
    """Breiman's forest, for a target with no censoring.

    Each tree gets an ordinary bootstrap sample. The settings are those of
    :class:`~rtif.base.BaseForest`, and ``score`` gives R².

    Attributes
    ----------
    oob_importance_ : Series
        With ``oob_score``: the mean rise in a tree's out-of-bag squared error when each
        feature is shuffled.
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Grow the forest on one number a row."""
        y = _as_one_column(y)
        targets = check_numbers(y, "y").copy()
        check_same_rows(X=X, y=y)
        self._forget()
        if (scored := self._fit_targets(X, targets)) is not None:
            from sklearn.metrics import r2_score  # slow to load, and seldom needed

            self.oob_score_ = r2_score(targets[scored], self.oob_prediction_[scored])
        return self


class ClassificationForest(ClassifierMixin, _BootstrapForest):
    """Breiman's forest for classes, split by the Gini index.

    The settings are those of :class:`~rtif.base.BaseForest`. ``score`` and ``oob_score_``
    give the share classified rightly, so the out-of-bag error is one less that.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The classes, in the order of the columns of probabilities.
    oob_importance_ : Series
        As in :class:`RegressionForest`, with the squared error of the probabilities.
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Grow the forest on one label a row."""
        y = _as_one_column(y)
        labels, classes = check_labels(y, "y")
        check_same_rows(X=X, y=y)
        self._forget()
        self.classes_ = np.asarray(classes)
        scored = self._fit_targets(X, labels.astype(float), engine_classes(len(classes)))
        if scored is not None:
            self.oob_prediction_ = as_shares(self.oob_prediction_)
            self.oob_score_ = np.mean((self.oob_prediction_.argmax(axis=1) == labels)[scored])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give one row a person and one column a class."""
        return as_shares(super().predict(X))

    def predict(self, X: Any) -> np.ndarray:
        """Give the likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _as_one_column(y: Any) -> Any:
    """Take a column vector with a warning, and refuse None, as scikit-learn does."""
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        return y.iloc[:, 0]
    return y if isinstance(y, pd.Series | pd.Categorical | list) else column_or_1d(y, warn=True)


def engine_classes(n_classes: int) -> int:
    """Give the engine's ``n_classes``: it treats two classes as the numbers 0 and 1."""
    return n_classes if n_classes > 2 else 0


def as_shares(predictions: np.ndarray) -> np.ndarray:
    """Give one column a class, also when there are two and only the second's share is known."""
    return np.column_stack([1 - predictions, predictions]) if predictions.ndim == 1 else predictions
