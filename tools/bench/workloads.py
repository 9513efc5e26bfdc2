"""Simulated inputs for the benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Workload(NamedTuple):
    """Features, a censored outcome in whole months, and one imputation of it as a target."""

    X: pd.DataFrame
    y: pd.DataFrame
    target: np.ndarray


class Shape(NamedTuple):
    """A kind of table.

    ``continuous``
        Every value is distinct.
    ``survey``
        Measurements are rounded, and a third of the columns have four values or fewer.
    ``genotypes``
        Every value is 0, 1 or 2.
    ``gaps``
        A survey in which two cells in five are missing.
    ``categories``
        A survey in which the first half of the columns are categories of 200 levels.
    """

    n_rows: int
    n_columns: int
    kind: str
    events: float = 0.06

    def __str__(self) -> str:
        """Describe it in a table's cell."""
        events = "" if self.events == 0.06 else f", {100 * self.events:g}% events"
        return f"{self.n_rows:,} × {self.n_columns:,}, {self.kind}{events}"

    def new_people(self, n_rows: int = 20_000) -> Workload:
        """Simulate other people of the same kind."""
        return self._replace(n_rows=n_rows).simulate(seed=1)

    def simulate(self, seed: int = 0) -> Workload:
        """Simulate the table."""
        rng, (n, p, kind, events) = np.random.default_rng(seed), self
        values = rng.normal(size=(n, p))
        risk = 0.7 * values[:, 0] + 0.5 * values[:, 1] + 0.4 * values[:, p * 10 // 11]
        onset = rng.exponential(np.exp(-risk))
        exit_ = np.minimum(rng.exponential(220 * np.exp(-0.5 * values[:, 0])), 144)
        onset *= np.quantile(exit_ / onset, 1 - events)
        y = pd.DataFrame({"time": np.minimum(onset, exit_), "event": onset < exit_, "upper": 150.0})
        target = np.where(y["event"], y["time"], rng.uniform(y["time"], y["upper"]))

        measured, few_valued = p * 28 // 44, p * 35 // 44
        if kind == "genotypes":
            values = np.digitize(values, [0, 1.3]).astype(float)
        elif kind != "continuous":
            values[:, :measured] = np.round(values[:, :measured] * np.geomspace(4, 150, measured))
            values[:, measured:few_valued] = np.round(values[:, measured:few_valued]).clip(-1, 2)
            values[:, few_valued:] = values[:, few_valued:] > np.linspace(0, 1.6, p - few_valued)
        if kind == "gaps":
            values[rng.random(values.shape) < 0.4] = np.nan
        X = pd.DataFrame(values, columns=["age", *(f"x{j}" for j in range(1, p))], copy=False)
        for name in X.columns[2 : 2 + p // 2] if kind == "categories" else ():
            X[name] = pd.Categorical(rng.integers(200, size=n))
        return Workload(X, y.assign(time=np.ceil(y["time"])), target)


#: The size of the RTIF paper's tables. The engine was tuned on these, and on synthetic ELSA.
SURVEY, CONTINUOUS = Shape(6_500, 44, "survey"), Shape(6_500, 44, "continuous")
