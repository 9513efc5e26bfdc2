"""Turn a censored outcome into a number a person, whose mean is what it would be uncensored."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rtif._support.blocks import row_blocks
from rtif._support.messages import listing
from rtif.censoring import is_followed
from rtif.curves import choose_horizon
from rtif.features import UnfamiliarDataWarning
from rtif.features.leaks import refuse_outcome_in_features
from rtif.hazards.ensemble import HazardEnsemble
from rtif.outcome import Outcome, check_outcome, check_same_rows
from rtif.primer.inputs import (
    SMALLEST_GROUP,
    OverlapWarning,
    Predicted,
    Target,
    Task,
    response_task,
)
from rtif.primer.learners import N_FOLDS, deal_folds

_MOST_STEPS = 100
_RARELY = 0.05  # a smaller chance of being followed counts as this


def read_outcome(
    X: Any, y: Any, name: str, horizon: float | None
) -> tuple[Task, "FollowUp | None"]:
    """Give the task of predicting `y`; and its follow-up, if it is a table of times and events."""
    if isinstance(y, pd.DataFrame) or (isinstance(y, np.ndarray) and y.dtype.names):
        return FollowUp.read(X, y, horizon)
    if horizon is not None:
        raise ValueError(f"With horizon=, {name} must be a DataFrame of 'time' and 'event'.")
    return response_task(X, y, name), None


@dataclass(frozen=True)
class FollowUp:
    """A censored outcome up to a horizon, on a clock that takes one step at each event time."""

    outcome: Outcome
    horizon: float
    times: np.ndarray  # of the steps
    n_steps: np.ndarray  # at how many of them each person was at risk
    ending: np.ndarray  # at the last of those: 0 for none, 1 the event, 2 a competing one

    @classmethod
    def read(cls, X: Any, y: Any, horizon: float | None) -> tuple[Task, "FollowUp"]:
        """Check `y`. Give also the task of predicting who is seen to have the event in time."""
        outcome = check_outcome(y)
        check_same_rows(X=X, y=y)
        refuse_outcome_in_features(X, outcome)
        has_repeats = outcome.id is not None and not pd.Index(outcome.id).is_unique
        if has_repeats or outcome.entry is not None or outcome.weight is not None:
            raise ValueError(
                "This method cannot use 'entry', 'weight' or a repeated 'id' in y: it needs one "
                "row a person, each followed from time 0. For 'entry', see rtif.landmark."
            )
        horizon = choose_horizon(horizon, outcome)
        ending = outcome.cause.clip(max=2) * (outcome.time <= horizon)
        if (n_events := np.sum(ending == 1)) < SMALLEST_GROUP:
            raise ValueError(
                f"Only {n_events} people have the event by {horizon:g}, which is too few to learn "
                f"from; it takes {SMALLEST_GROUP}. Choose a later horizon."
            )
        time = outcome.time.copy()
        time[ending > 0] = _merge_neighbours(time[ending > 0])
        times = np.unique(time[ending > 0])
        task = Task.make(X, Target(1.0 * (ending == 1), 2), outcome.time)
        task.refuse_copies(outcome.event, "outcome")
        task.refuse_copies(outcome.time, "outcome")
        return task, cls(outcome, horizon, times, times.searchsorted(time, "right"), ending)

    def check_arms(
        self, rows: np.ndarray, arm: np.ndarray, arms: pd.Index, where: str = ""
    ) -> None:
        """Refuse an arm, perhaps within a subgroup, whose follow-up stops short of the horizon."""
        for number, name in enumerate(arms):
            some = self.outcome.take(rows & (arm == number))
            if not is_followed(some, np.array([self.horizon])).item():
                raise ValueError(
                    f"No one in the arm {listing([name])}{where} was followed beyond "
                    f"{some.time.max():g}, so choose an earlier horizon than {self.horizon:g}."
                )

    def warn_if_short(self, followed: np.ndarray) -> None:
        """Warn if over 5% of people had under a twentieth of a chance of being followed."""
        if (share := np.mean(followed < _RARELY)) > 0.05:
            warnings.warn(
                f"Follow-up is too short: {share:.0%} of these people had almost no chance of "
                f"being followed to {self.horizon:g}, so their risk is a guess. Choose an earlier "
                "horizon.",
                OverlapWarning,
                stacklevel=4,
            )

    def complete(
        self, task: Task, arm: np.ndarray, seed: int
    ) -> tuple[Predicted, Predicted, np.ndarray]:
        """Give pseudo-outcomes for the event by the horizon, and for the time without it.

        Give also each person's chance of being followed to the last step. All of this comes from
        models that were fitted to other people.
        """
        # What an event at each step counts for: as an event, and as time lost.
        worth = np.array([np.ones(len(self.times)), self.horizon - self.times])
        values, followed = np.empty((2, len(arm))), np.empty(len(arm))
        by_arm = np.empty((2, arm.max() + 1, len(arm)))
        for rows, states, G in self._held_out_curves(task, arm, seed):
            own, followed[rows] = states[arm[rows], np.arange(len(rows))], G[:, -1]
            for kind, each in enumerate(worth):
                by_arm[kind][:, rows] = np.diff(states[:, :, 1]) @ each
                values[kind, rows] = pseudo_outcomes(
                    self.n_steps[rows], self.ending[rows], each, own, G.clip(min=_RARELY)
                )
        time = Predicted(self.horizon - values[1], self.horizon - by_arm[1], (0, self.horizon))
        return Predicted(values[0], by_arm[0], (0, 1)), time, followed

    def _held_out_curves(
        self, task: Task, arm: np.ndarray, seed: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield some rows, their states under each arm from step 0 on, and G before each step."""
        features = zip(task.columns, task.is_category, strict=True)
        columns = [pd.Categorical(x) if is_category else x for x, is_category in features]
        X = pd.DataFrame(dict(enumerate(columns)) | {"arm": pd.Categorical(arm)})
        steps = np.arange(len(self.times) + 1)
        # Half a step puts each censoring after the events that it ties with.
        y = pd.DataFrame({"time": self.n_steps + 0.5 * (self.ending == 0)})
        leaving = y.assign(event=(self.ending == 0) & (self.n_steps < steps[-1]))
        y["event"] = self.ending == 1
        if (self.ending == 2).any():
            y["competing"] = 1 * (self.ending == 2)

        fold = deal_folds(task, N_FOLDS, seed)
        for k in range(N_FOLDS):
            train, held = (fold != k) & (task.counts > 0), np.flatnonzero(fold == k)
            of_events, of_leaving = (_fit_states(X[train], each[train]) for each in (y, leaving))
            for block in row_blocks(len(held), 8 * len(steps) * (arm.max() + 1)):
                some = X.iloc[held[block]].copy()
                G, states = of_leaving(some, steps[1:])[:, 0], []
                for number in range(arm.max() + 1):
                    some.loc[:, "arm"] = number
                    states.append(of_events(some, steps))
                yield held[block], np.array(states), G


def pseudo_outcomes(
    n_steps: np.ndarray, ending: np.ndarray, worth: np.ndarray, states: np.ndarray, G: np.ndarray
) -> np.ndarray:
    r"""Give a prediction plus each surprise, weighted for those who left before giving one.

    .. math:: y^* = Q_0 + \sum_j \frac{Q_j - Q_{j-1}}{G(j-)}

    :math:`Q_j` is the outcome to be expected, given what was known of the person after step
    :math:`j`, and the sum is over the steps at which they were at risk. The mean is right if
    either :math:`Q` or :math:`G` is. This is the *augmented IPC weighted* outcome.

    The outcome is the `worth` of the step at which the event comes, or else 0. `states` has the
    shape (people, states, steps + 1), and `G` the shape (people, steps).
    """
    gains = np.pad(np.diff(states[:, 1]) * worth, [(0, 0), (0, 1)])
    to_come = gains[:, ::-1].cumsum(axis=1)[:, ::-1]
    Q = (to_come / np.maximum(states[:, 0], 1e-9)).clip(0, worth.max())  # for those still free
    steps = np.arange(1, len(worth) + 1)
    now = ending[:, None] * (steps == n_steps[:, None])
    surprises = np.where(now > 0, worth * (now == 1), Q[:, 1:]) - Q[:, :-1]
    return Q[:, 0] + np.sum((steps <= n_steps[:, None]) * surprises / G, axis=1)


def _fit_states(X: pd.DataFrame, y: pd.DataFrame) -> Callable[[Any, np.ndarray], np.ndarray]:
    """Fit the hazard ensemble without its trees, and give a function that predicts states."""
    if not y["event"].any():  # no one is censored
        return lambda new, steps: np.ones((len(new), 1, len(steps)))
    model, last = HazardEnsemble(0, random_state=0).fit(X, y), y["time"].max()

    def predict(new: pd.DataFrame, steps: np.ndarray) -> np.ndarray:
        # A fold may lack a rare level, which is no news to whoever gave the whole table.
        with warnings.catch_warnings(action="ignore", category=UnfamiliarDataWarning):
            return model.predict_states(new, np.minimum(steps, last))

    return predict


def _merge_neighbours(times: np.ndarray) -> np.ndarray:
    """Leave at most a hundred times, by moving each hundredth of the events to its median."""
    if len(np.unique(times)) <= _MOST_STEPS:
        return times
    part = np.sort(times).searchsorted(times) * _MOST_STEPS // len(times)
    return pd.Series(times).groupby(part).transform("quantile", 0.5, "lower").to_numpy()
