"""Check and encode what the primer's methods are given, before anything is fitted."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rtif._support.messages import listing
from rtif.features import FeatureEncoding
from rtif.folds import find_copies
from rtif.outcome import check_labels, check_numbers, check_same_rows

SMALLEST_GROUP = 10
_MOST_ARMS = 20


class OverlapWarning(UserWarning):
    """Some people had almost no chance of one of the treatments, or of being followed."""


class Target(NamedTuple):
    """What a learner predicts: numbers if ``n_classes`` is 0, or else class numbers from 0."""

    values: np.ndarray
    n_classes: int

    def as_columns(self, rows: np.ndarray) -> np.ndarray:
        """Give some rows' numbers as one column, or a column of flags for each of their classes."""
        values = self.values[rows, None]
        return 1.0 * (values == np.unique(values)) if self.n_classes else values


class Predicted(NamedTuple):
    """Each person's outcome, and what models that did not train on them expected."""

    values: np.ndarray
    by_arm: np.ndarray  # one row an arm
    limits: tuple[float, float]  # of a prediction


@dataclass(frozen=True)
class Task:
    """Encoded features and a target, and the rows and features that a learner may train on."""

    names: list[Hashable]
    columns: np.ndarray  # one row a feature
    is_category: np.ndarray
    target: Target
    counts: np.ndarray  # how often each row is in training: 0, 1, or more in a bootstrap
    features: np.ndarray
    copies: np.ndarray  # rows with one number are never on both sides of a fold

    @classmethod
    def make(cls, X: Any, target: Target, times: np.ndarray | None = None) -> "Task":
        """Use every row and feature of `X`. Rows are copies only if any `times` match too."""
        encoding, columns = FeatureEncoding.learn_and_encode(X)
        everyone, every_feature = np.ones(columns.shape[1], np.int64), np.arange(len(columns))
        copies = find_copies(columns, target.values if times is None else times, everyone > 0)
        return cls(
            encoding.names, columns, encoding.is_category, target, everyone, every_feature, copies
        )

    def among(self, rows: np.ndarray) -> "Task":
        """Train only on the rows that are flagged."""
        return replace(self, counts=self.counts * rows)

    def features_of(self, columns: np.ndarray) -> np.ndarray:
        """Give the features in use, from new columns that are laid out like the task's."""
        if len(columns) != len(self.columns):
            raise ValueError(f"Give one row a feature: {len(self.columns)}, not {len(columns)}.")
        return columns[self.features]

    def refuse_copies(self, values: np.ndarray, name: str) -> None:
        """Refuse a feature that is only another coding of `values`."""
        groups = pd.factorize(values)[0]
        for feature, column in zip(self.names, self.columns, strict=True):
            is_same_grouping = np.array_equal(pd.factorize(column)[0], groups)
            if np.array_equal(column, values) or (is_same_grouping and groups.max() < _MOST_ARMS):
                raise ValueError(f"Column {feature!r} of X is the {name} itself. Drop it from X.")


def check_response(values: Any, name: str) -> Target:
    """Read an outcome: yes or no if it has two values, and otherwise a number."""
    if np.ndim(values) == 1 and pd.Series(values).dtype.kind == "O":
        words = pd.Series(values).astype(object)
        plain = words.astype(str).str.strip().str.lower()
        values = words.mask(plain.isin(["yes", "true"]), 1).mask(plain.isin(["no", "false"]), 0)
    numbers = np.array(check_numbers(values, name))
    distinct, counts = np.unique(numbers, return_counts=True)
    is_code = (distinct < 0) | np.isin(distinct, [8, 9, 98, 99, 999])
    if 0 < is_code.sum() <= 3 and list(distinct[~is_code]) in ([0, 1], [1, 2]):
        raise ValueError(
            f"{name!r} holds {listing(distinct)}, which looks like yes, no and a code for unknown. "
            "Leave out the people whose outcome is unknown, and code the rest as 0 and 1."
        )
    if len(distinct) > 2:
        return Target(numbers, 0)
    if list(distinct) != [0, 1]:
        raise ValueError(
            f"{name!r} holds only {listing(distinct)}. A yes-or-no outcome must hold both 0 and 1: "
            f"if 2 means yes, use {name} == 2."
        )
    if counts.min() < SMALLEST_GROUP:
        raise ValueError(
            f"Only {counts.min()} people have {name} = {counts.argmin()}, which is too few to "
            f"learn from; it takes {SMALLEST_GROUP}."
        )
    return Target(numbers, 2)


def check_treatment(treatment: Any) -> tuple[np.ndarray, pd.Index]:
    """Give each row's arm number, and the arms."""
    arm, arms = check_labels(treatment, "treatment")
    if len(arms) > _MOST_ARMS:
        raise ValueError(
            f"'treatment' has {len(arms)} levels. Group it into {_MOST_ARMS} or fewer."
        )
    sizes = np.bincount(arm)
    if sizes.min() < SMALLEST_GROUP:
        raise ValueError(
            f"The arm {listing([arms[sizes.argmin()]])} has only {sizes.min()} people; it takes "
            f"{SMALLEST_GROUP}. Merge it with another arm, or leave its people out."
        )
    return arm, arms


def check_cells(target: Target, arm: np.ndarray, arms: pd.Index, where: str = "") -> None:
    """Refuse an arm, perhaps within a subgroup, that is too small to have an interval."""
    for number, name in enumerate(arms):
        values = target.values[arm == number]
        if len(values) < SMALLEST_GROUP or (target.n_classes and not values.any()):
            lack = f"only {len(values)} people" if len(values) < SMALLEST_GROUP else "no events"
            raise ValueError(
                f"The arm {listing([name])} has {lack}{where}, so its effect has no interval. "
                "Merge it with another, or leave its people out."
            )


def treatment_task(X: Any, treatment: Any) -> tuple[Task, pd.Index]:
    """Give the task of predicting each person's arm, and the arms."""
    arm, arms = check_treatment(treatment)
    check_same_rows(X=X, treatment=treatment)
    task = Task.make(X, Target(arm.astype(float), len(arms)))
    task.refuse_copies(arm, "treatment")
    return task, arms


def response_task(X: Any, values: Any, name: str) -> Task:
    """Give the task of predicting an outcome."""
    target = check_response(values, name)
    check_same_rows(X=X, **{name: values})
    task = Task.make(X, target)
    task.refuse_copies(target.values, "outcome")
    return task


def index_of(*tables: Any) -> pd.Index | None:
    """Give the row labels of the first argument that has any."""
    return next((t.index for t in tables if isinstance(t, pd.DataFrame | pd.Series)), None)
