"""How far each person moves an estimate: influence functions, which give every standard error.

A person's influence is the estimate's slope against the log of their weight. Its squares add up to
the variance. This is the infinitesimal jackknife, and it takes one pass where a bootstrap takes
hundreds.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rtif.censoring import RiskSets, product_limit, who_leaves_early
from rtif.metrics.weighting import Weighting
from rtif.outcome import Outcome


class Estimate(NamedTuple):
    """A value, and each person's influence on it."""

    value: float
    influence: np.ndarray


def up_to(outcome: Outcome, horizon: float) -> Outcome:
    """Forget what came after the horizon: all who got past it leave together, some time later."""
    is_past = outcome.time > horizon
    return replace(
        outcome,
        time=np.where(is_past, 2 * horizon, outcome.time),
        event=outcome.event & ~is_past,
        competing=None if outcome.competing is None else outcome.competing * ~is_past,
    )


class AtHorizon:
    """A cohort from :func:`up_to`, in which those whose state is known stand in for the rest."""

    def __init__(self, people: Outcome, horizon: float, modelled: Weighting | None = None) -> None:
        self.people, self.horizon = people, horizon
        self.ratios = modelled.ratios if modelled else None
        weights = np.add(*(modelled or Weighting.of(people)).known(people, np.array([horizon])))
        #: Each person's share of the cohort, after weighting for censoring. They add up to 1.
        self.shares = weights[:, 0] / weights.sum()
        self.unknown = Estimate(np.nan, np.zeros(len(people)))
        self._sets = RiskSets(people.of_any_cause(), np.unique(people.time[self.shares > 0]))
        self._table, self._sizes = _LifeTable(self._sets), people.weights / people.weights.sum()
        if modelled:
            self._leaving = RiskSets(who_leaves_early(people))

    def mean(self, values: np.ndarray) -> Estimate:
        """Average something that is known only for those whose state is."""
        mean = self.shares @ values
        return Estimate(mean, self.influence(self.shares * (values - mean)))

    def plain_mean(self, values: np.ndarray) -> Estimate:
        """Average something that is known for everyone, such as the predicted risk."""
        if self.people.entry is not None:  # not for everyone: some did not live to enter
            return self.mean(values)
        return Estimate(mean := self._sizes @ values, self._sizes * (values - mean))

    def risk_among(self, rows: np.ndarray) -> Estimate:
        """Give the observed risk of some rows: Aalen-Johansen's, unless censoring is modelled."""
        is_case, shares = self.people.event[rows], self.shares[rows]
        if not shares.any():
            return self.unknown
        table = _LifeTable(sets := self._sets.take(rows))
        free, is_seen = product_limit(table.hazard), table.at_risk > 0
        is_followed = self.people.time[rows].max() >= self.horizon or free[-1] == 0
        has_gap = (is_seen[1:] & ~(is_seen & (free > 0))[:-1]).any()  # it emptied, and filled again
        if has_gap or not is_followed:
            return self.unknown
        influence = np.zeros(len(self.people))
        if self.ratios is not None:
            risk = shares @ is_case / shares.sum()
            influence[rows] = shares * (is_case - risk) / shares.sum()
            return Estimate(risk, self.influence(influence))
        steps = _ratio(np.append(1, free[:-1]), table.at_risk)
        parts = is_case * sets.weights * steps[sets.reached - 1]
        influence[rows] = table.influence(parts)
        return Estimate(parts.sum(), influence)

    def influence(self, direct: np.ndarray) -> np.ndarray:
        """Add, to what each person does through their own share, what they do through others'."""
        if self.ratios is None:
            return self._table.influence(direct)
        # Each one who leaves raises the baseline hazard of censoring. The model's coefficients are
        # taken as known, which errs towards wider intervals.
        sets = self._leaving
        at_risk = sets.total(self.ratios)
        pull = sets.total(self.ratios * direct / sets.weights) / at_risk
        expected = self.ratios * sets.over_follow_up(pull * sets.ending(sets.event) / at_risk)
        return direct + sets.weights * (sets.event * pull[sets.reached - 1] - expected)


class _LifeTable:
    """Those at risk at each time, and their hazard of any ending."""

    def __init__(self, sets: RiskSets) -> None:
        self.sets, self.at_risk = sets, sets.total()
        self.at_risk[self.at_risk < 1e-6 * sets.weights.min()] = 0  # what a subtraction left
        self.hazard = _ratio(sets.ending(sets.event), self.at_risk)

    def influence(self, direct: np.ndarray) -> np.ndarray:
        """Follow a weight through the table, where a share is S(t-) over those at risk."""
        sets, at_risk, hazard = self.sets, self.at_risk, self.hazard
        now = np.bincount(sets.reached, direct, len(at_risk) + 1)[1:]
        pull = _ratio(now.sum() - now.cumsum(), at_risk * (1 - hazard) * (hazard < 1 - 1e-10))
        indirect = sets.over_follow_up(pull * hazard - _ratio(now, at_risk))
        return direct + sets.weights * (indirect - sets.event * pull[sets.reached - 1])


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.inf)
