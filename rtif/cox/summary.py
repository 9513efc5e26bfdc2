"""The table of a Cox model's hazard ratios."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rtif.cox.solver import CoxFit
from rtif.folds import same_values
from rtif.outcome import Outcome

#: Stands for a ridge of 0. It moves no coefficient, but lets columns that repeat be fitted.
NO_RIDGE = 1e-9
_INFINITE = "infinite: this term separates the events from the rest"
_HELD = "held only by the ridge: without it, this may be infinite"
_REPEATS = "cannot be told apart from other terms"


class Estimates(NamedTuple):
    """One cause's coefficients and their errors, for standardised columns."""

    coefficients: np.ndarray
    errors: np.ndarray
    notes: np.ndarray

    @classmethod
    def of(cls, fit: CoxFit, outcome: Outcome, ridge: float) -> "Estimates":
        """Work out the errors, and find the terms that the data alone do not settle."""
        inverse = covariance = fit.covariance()
        if outcome.id is not None or outcome.weight is not None:
            people = np.arange(len(outcome)) if outcome.id is None else same_values([outcome.id])
            covariance = fit.covariance(people)

        # Take the ridge away, and try a Newton step. Near a real optimum it is short. Where the
        # likelihood rises for ever, it adds about 1 to a log hazard ratio, however large that is.
        eye = np.eye(len(inverse))
        information = fit.root @ fit.root.T - (ridge - NO_RIDGE / 1000) * eye
        step = np.linalg.solve(information, ridge * fit.coefficients)
        is_runaway = np.abs(step) * np.ptp(fit.Z, axis=0) > 0.7
        is_runaway &= np.ptp(fit.Z @ step) > 0.7  # the steps of correlated terms may cancel
        is_repeat = np.linalg.inv(information).diagonal() * NO_RIDGE > 10
        is_runaway &= ~is_repeat | (np.abs(fit.coefficients) > 5)
        notes = np.select(
            [is_runaway, is_repeat], [_HELD if ridge > NO_RIDGE else _INFINITE, _REPEATS], ""
        )
        return cls(fit.coefficients, np.sqrt(covariance.diagonal()), notes)

    def table(self, terms: list, scale: np.ndarray) -> pd.DataFrame:
        """Give the table, in the columns' own units."""
        is_infinite = self.notes == _INFINITE
        beta, se = self.coefficients / scale, np.where(is_infinite, np.inf, self.errors / scale)
        shown, margin = np.where(is_infinite, np.copysign(np.inf, beta), beta), ndtri(0.975) * se
        with np.errstate(over="ignore"):
            ratios = np.exp([shown, beta - margin, beta + margin])
        columns = ["coefficient", "se", "hazard_ratio", "lower", "upper"]
        table = pd.DataFrame(
            np.transpose([shown, se, *ratios]), pd.Index(terms, name="term"), columns
        )
        return table.assign(note=self.notes) if any(self.notes) else table
