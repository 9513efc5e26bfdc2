"""Call XGBoost on encoded columns, with its number of rounds chosen on held-out rows."""

from typing import Any

import numpy as np

from rtif._support.extras import import_extra

_SETTINGS = {"nthread": 1, "subsample": 0.7, "colsample_bynode": 0.5, "min_child_weight": 3}


def boosting_matrix(
    columns: np.ndarray, is_category: np.ndarray, label: np.ndarray | None = None
) -> Any:
    """Give XGBoost's form of a table that has one row a feature."""
    kinds = ["c" if flag else "q" for flag in is_category]
    return import_extra("xgboost").DMatrix(
        columns.T, label, feature_types=kinds, enable_categorical=True, nthread=1
    )


def boost(
    columns: np.ndarray,
    is_category: np.ndarray,
    label: np.ndarray,
    is_held: np.ndarray,
    settings: dict[str, Any],
    most_rounds: int,
) -> Any:
    """Find the number of rounds that is best for the held-out rows, then refit on all."""
    train, settings = import_extra("xgboost").train, _SETTINGS | settings
    rest, held = (
        boosting_matrix(columns[:, rows], is_category, label[rows]) for rows in (~is_held, is_held)
    )
    trial = train(
        settings,
        rest,
        most_rounds,
        evals=[(held, "held")],
        early_stopping_rounds=30,
        verbose_eval=False,
    )
    return train(settings, boosting_matrix(columns, is_category, label), trial.best_iteration + 1)
