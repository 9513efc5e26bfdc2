"""Cut follow-up into periods, and count each row's observed and expected events in each."""

import numpy as np

from rtif.cox.solver import PartialLikelihood, as_ratios
from rtif.outcome import Outcome

_MOST_PERIODS, _EVENTS_A_PERIOD = 12, 15


def period_ends(outcome: Outcome) -> np.ndarray:
    """Give ends that share out the events evenly. The last is infinite."""
    times = outcome.time[outcome.event]
    n_periods = int(np.clip(len(times) // _EVENTS_A_PERIOD, 1, _MOST_PERIODS))
    ends = np.unique(np.quantile(times, np.arange(1, n_periods) / n_periods, method="lower"))
    return np.append(ends[ends < times.max()], np.inf)


class Periods:
    """One row for each period that a row of the cohort was at risk in: its *person-periods*.

    Delayed entry, weights and the cause change only what is counted here.
    """

    def __init__(self, outcome: Outcome, ends: np.ndarray) -> None:
        starts = np.append(-np.inf, ends[:-1])
        entry = np.full(len(outcome), -np.inf) if outcome.entry is None else outcome.entry
        self.is_at_risk = (outcome.time[:, None] > starts) & (entry[:, None] < ends)
        row, period = np.nonzero(self.is_at_risk)
        is_last = outcome.time[row] <= ends[period]
        #: The person-periods as start/stop rows.
        self.outcome = Outcome(
            np.minimum(outcome.time[row], ends[period]),
            outcome.event[row] & is_last,
            competing=None if outcome.competing is None else outcome.competing[row] * is_last,
            entry=np.maximum(entry[row], starts[period]),
            weight=None if outcome.weight is None else outcome.weight[row],
            n_causes=outcome.n_causes,
        )
        self._weights = outcome.weights[:, None]

    def counts(self, cause: int) -> "Counts":
        """Give the counts of one cause: 1 for the event, and from 2 for a competing one."""
        return Counts(self.outcome.of_cause(cause), self.is_at_risk, self._weights)


class Counts:
    """One cause's events, as tables with one row a person and one column a period."""

    def __init__(self, split: Outcome, is_at_risk: np.ndarray, weights: np.ndarray) -> None:
        self._likelihood = PartialLikelihood(split)
        self._is_at_risk, self._weights = is_at_risk, weights
        self.observed = self._as_table(split.event)

    def expected(self, log_ratios: np.ndarray) -> np.ndarray:
        """Give the expected events, under the baseline that suits these log hazard ratios."""
        scores = np.broadcast_to(log_ratios, self._is_at_risk.shape)[self._is_at_risk]
        return self._as_table(self._likelihood.expected_events(as_ratios(scores)))

    def _as_table(self, values: np.ndarray) -> np.ndarray:
        table = np.zeros(self._is_at_risk.shape)
        table[self._is_at_risk] = values
        return table * self._weights
