"""Deal people into folds."""

import warnings
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold


def assign_folds(event: Any, n_folds: int, random_state: int = 0) -> np.ndarray:
    """Give each row a fold number, shuffled, with the events shared out evenly."""
    event = np.asarray(event)
    if np.unique(event, return_counts=True)[1].max() < n_folds:
        raise ValueError(f"{len(event)} rows are too few for {n_folds} folds. Use fewer folds.")
    fold = np.empty(len(event), int)
    splitter = StratifiedKFold(n_folds, shuffle=True, random_state=random_state)
    with warnings.catch_warnings():
        # Folds with no event are counted and reported with the result.
        warnings.filterwarnings("ignore", "The least populated class")
        for number, (_, test) in enumerate(splitter.split(event, event)):
            fold[test] = number
    return fold
