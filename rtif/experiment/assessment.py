"""Judge one fold's model beyond Harrell's C. Only summaries leave the fold."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.integrate import trapezoid

from rtif.censoring import StepCurve, scoring_curve
from rtif.experiment.inspection import final_step
from rtif.metrics.concordance import weighted_pairs
from rtif.metrics.risks import mean_squared_errors, risk_groups
from rtif.outcome import Outcome, check_outcome, check_times

_SMALLEST_GROUP = 5
_N_STEPS = 100


def usual_horizon(y: pd.DataFrame) -> float:
    """Give a time at which plenty of people are still followed.

    It is the 80th percentile of the times, leaving out those at the very end; or else the first
    event, if that is later.
    """
    before_the_end = y["time"][(y["time"] > 0) & (y["time"] < y["time"].max())]
    if before_the_end.empty:
        raise ValueError("Everyone has the same time, so there is no order to predict.")
    usual = before_the_end.quantile(0.8, interpolation="lower")
    return float(max(usual, y["time"][y["event"] == 1].min()))


@dataclass(frozen=True)
class Yardstick:
    """What every fold is measured by. It comes from the whole cohort, which is the one scored.

    So each fold's Brier score is its share of the cohort's, even if no one in that fold reaches
    the horizon, and no fold has to be dropped.
    """

    horizon: float
    G: StepCurve
    step_ends: np.ndarray  # of the life tables: the event times, or 100 quantiles of them
    step_middles: np.ndarray

    @classmethod
    def make(cls, outcome: Outcome, fold: np.ndarray, horizon: float) -> "Yardstick":
        """Check that every fold's model can give a risk by `horizon`."""
        horizon = check_times(horizon, outcome.time, "horizon").item()
        if horizon == 0 or horizon < outcome.time[outcome.event].min():
            raise ValueError(
                f"The horizon, {horizon:g}, must be above 0 and reach the first event."
            )
        latest = np.sort(pd.Series(outcome.time).groupby(fold).max())[-2]
        if horizon > latest:
            raise ValueError(
                f"Too few people were followed to {horizon:g} both to learn risks there and to "
                f"judge them. Use a horizon of {latest:g} at most."
            )
        events = np.sort(outcome.time[outcome.event & (outcome.time <= horizon)])
        ends = np.unique(events)
        if len(ends) > _N_STEPS:
            ends = np.unique(np.quantile(events, np.linspace(0, 1, _N_STEPS), method="higher"))
        firsts = np.append(0, events.searchsorted(ends, "right"))
        middles = events[(firsts[:-1] + firsts[1:]) // 2]
        return cls(horizon, scoring_curve(outcome, None), ends, middles)

    def assess(self, model: Any, X: Any, y: pd.DataFrame, predicted_time: np.ndarray) -> dict:
        """Give Uno's C and, for a model with curves, its Brier score and its life tables."""
        outcome = check_outcome(y, needs_event=False)
        pairs = weighted_pairs(outcome, predicted_time, self.horizon, self.G)
        found: dict[str, Any] = {"uno_c": pairs.c_index()}
        model, X = final_step(model, X)
        if hasattr(model, "predict_survival"):
            times = np.linspace(0, self.horizon, 51)
            survival = model.predict_survival(X, times)
            errors = mean_squared_errors(
                outcome, survival, check_times(times, outcome.time), self.G
            )
            found["brier"] = trapezoid(errors, times) / self.horizon
            if n_groups := min(5, len(y) // _SMALLEST_GROUP):
                found["calibration"] = self._life_tables(outcome, 1 - survival[:, -1], n_groups)
        return found

    def _life_tables(self, outcome: Outcome, risk: np.ndarray, n_groups: int) -> dict[int, list]:
        """By risk group: size, total risk, number at the horizon; events, then at risk, by step."""
        time, n_steps = outcome.time, len(self.step_ends)
        is_case = outcome.event & (time <= self.horizon)
        # Someone who leaves within a step counts as at risk if they outlast half of its events.
        reached = np.where(
            is_case,
            self.step_ends.searchsorted(time) + 1,
            self.step_middles.searchsorted(time, "right"),
        )
        tables, groups = {}, risk_groups(risk, n_groups)
        for group in np.flatnonzero(
            np.bincount(groups) >= _SMALLEST_GROUP
        ):  # none shows one person
            rows = groups == group
            events, gone = (
                np.bincount(reached[r], minlength=n_steps + 1) for r in (rows & is_case, rows)
            )
            sizes = [rows.sum(), risk[rows].sum(), np.sum(time[rows] >= self.horizon)]
            tables[int(group)] = [*sizes, *events[1:], *(rows.sum() - gone.cumsum()[:-1])]
        return tables


def pooled_calibration(folds: Iterable[dict[str, list]]) -> pd.DataFrame:
    """Add up the folds' life tables, and give each group's predicted and Kaplan-Meier risk.

    One fold's groups are too small for an estimate of their own.
    """
    counts = (
        pd.concat(pd.DataFrame.from_dict(fold, "index") for fold in folds).groupby(level=0).sum()
    )
    people, total_risk, followed = counts.to_numpy().T[:3]
    events, at_risk = np.split(counts.to_numpy()[:, 3:], 2, axis=1)
    free = np.prod(1 - events / np.maximum(at_risk, 1), axis=1)
    table = {
        "people": people.astype(int),
        "predicted": total_risk / people,
        "observed": np.where((followed > 0) | (free == 0), 1 - free, np.nan),
    }
    return pd.DataFrame(table, counts.index.astype(int)).rename_axis("group")
