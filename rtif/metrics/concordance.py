"""How well predictions put people in order."""

import warnings
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from rtif._support.messages import check_choice
from rtif.censoring import StepCurve, inverse_chance, scoring_curve
from rtif.outcome import Outcome, check_numbers, check_same_rows, check_time_and_event, check_times
from rtif.trees.compiling import compiled, inlined

Ties = Literal["half", "paper"]


def check_ties(ties: Ties) -> None:
    """Refuse an unknown rule for ties."""
    check_choice(ties, "ties", get_args(Ties))


class NoUsablePairsWarning(UserWarning):
    """No two people can be put in order, so there is no C-index."""


class PairCounts(NamedTuple):
    """The usable pairs, by whether the predictions order them rightly, wrongly or not."""

    concordant: int
    discordant: int
    tied: int

    @property
    def usable(self) -> int:
        """The number of pairs whose true order is known."""
        return self.concordant + self.discordant + self.tied

    def c_index(self, ties: Ties = "half") -> float:
        """Give equation 3 of the RTIF paper, or NaN if no pair is usable."""
        check_ties(ties)
        credit = self.concordant + (self.tied / 2 if ties == "half" else 0)
        return credit / self.usable if self.usable else np.nan


def concordance_index(
    time: ArrayLike,
    event: ArrayLike,
    *,
    predicted_time: ArrayLike | None = None,
    risk: ArrayLike | None = None,
    ties: Ties = "half",
) -> float:
    r"""Give Harrell's C: the share of usable pairs that are predicted in the right order.

    These are equations 3 and 4 of the RTIF paper:

    .. math::
        C = \frac{\#\{(i, j) \text{ usable}: \hat T_i < \hat T_j\}}
                 {\#\{(i, j) \text{ usable}\}}

    A pair is usable when :math:`i` had the event while :math:`j` was known to be free
    of it: :math:`T_i < T_j`, or the times are equal and :math:`j` is censored.

    Parameters
    ----------
    time, event : array-like
        Follow-up times, and 1 for an event or 0 for a censored time.
    predicted_time, risk : array-like
        Give exactly one: larger means later, or larger means sooner.
    ties : {"half", "paper"}
        A pair with equal predictions earns half a point, as in R, lifelines and
        scikit-survival. In the paper it earns nothing, and no pair with equal times is usable.

    Returns
    -------
    float
        NaN, with a warning, if no pair is usable.

    Examples
    --------
    >>> concordance_index([1, 2, 2, 2, 3], [1, 1, 1, 0, 0], risk=[5, 4, 1, 3, 2])
    0.75
    """
    pairs = count_pairs(time, event, predicted_time=predicted_time, risk=risk, ties=ties)
    return _c_index_or_warn(pairs, ties)


def count_pairs(
    time: ArrayLike,
    event: ArrayLike,
    *,
    predicted_time: ArrayLike | None = None,
    risk: ArrayLike | None = None,
    ties: Ties = "half",
) -> PairCounts:
    """Count the pairs behind :func:`concordance_index`, in O(n log n) time."""
    outcome, lateness = _check_order(time, event, predicted_time, risk)
    return PairCounts(*_pairs_by_event(outcome, lateness, ties)[1].sum(axis=1).tolist())


def uno_concordance(
    time: ArrayLike,
    event: ArrayLike,
    *,
    predicted_time: ArrayLike | None = None,
    risk: ArrayLike | None = None,
    horizon: float = np.inf,
    censoring: StepCurve | None = None,
) -> float:
    r"""Give Uno's C: Harrell's, with each pair weighted by :math:`1 / G(T_i-)^2`.

    Censoring hides late pairs more often than early ones, so Harrell's C depends on how
    long a study followed people. The weights undo that.

    Parameters
    ----------
    time, event, predicted_time, risk : array-like
        As in :func:`concordance_index`.
    horizon : float
        Count only events up to this time. It keeps the weights from growing huge.
    censoring : StepCurve, optional
        G, from :func:`censoring_survival` with ``events_first=True``. By default it is
        estimated from these rows, which is right. For a few rows of a large cohort you may
        pass the whole cohort's. One that these rows contradict is refused.
    """
    outcome, lateness = _check_order(time, event, predicted_time, risk)
    if horizon != np.inf:
        horizon = check_times(horizon, outcome.time, "horizon").item()
    pairs = weighted_pairs(outcome, lateness, horizon, scoring_curve(outcome, censoring))
    return _c_index_or_warn(pairs, "half")


def weighted_pairs(
    outcome: Outcome, lateness: np.ndarray, horizon: float, G: StepCurve
) -> PairCounts:
    """Do the sums in :func:`uno_concordance`. The rows may be part of the cohort that gave G."""
    time, counts = _pairs_by_event(outcome, lateness, "half")
    counted = counts.any(axis=0) & (time <= horizon)
    weights = inverse_chance(G.just_before(time[counted])) ** 2
    return PairCounts(*(counts[:, counted] * weights).sum(axis=1))


def _c_index_or_warn(pairs: PairCounts, ties: Ties) -> float:
    if not pairs.usable:
        warnings.warn(
            "The C-index is undefined: there are no events, or none while someone else was "
            "still being followed.",
            NoUsablePairsWarning,
            stacklevel=3,
        )
    return float(pairs.c_index(ties))


def _check_order(
    time: ArrayLike, event: ArrayLike, predicted_time: ArrayLike | None, risk: ArrayLike | None
) -> tuple[Outcome, np.ndarray]:
    """Give the outcome, and the predictions in the form where larger is later."""
    given = {"predicted_time": predicted_time, "risk": risk}
    scores = {name: values for name, values in given.items() if values is not None}
    if len(scores) != 1:
        raise ValueError(
            "Give exactly one of predicted_time= (larger is later) and risk= (larger is sooner)."
        )
    [(name, values)] = scores.items()
    outcome = check_time_and_event(time, event, needs_event=False)
    score = check_numbers(values, name).to_numpy()
    check_same_rows(time=time, event=event, **scores)
    return outcome, score if name == "predicted_time" else -score


def _pairs_by_event(
    outcome: Outcome, lateness: np.ndarray, ties: Ties
) -> tuple[np.ndarray, np.ndarray]:
    """Give the times in order, and the three counts of pairs that each row leads."""
    check_ties(ties)
    order = np.argsort(outcome.time)
    time, rank = outcome.time[order], _dense_ranks(lateness, np.argsort(lateness))
    return time, _count_pairs(time, outcome.event[order], rank[order], ties == "half")


@compiled
def _dense_ranks(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Rank the distinct values from 1."""
    ranks = np.ones(len(values), np.int32)
    for i in range(1, len(order)):
        ranks[order[i]] = ranks[order[i - 1]] + (values[order[i]] > values[order[i - 1]])
    return ranks


@compiled
def _count_pairs(
    time: np.ndarray, event: np.ndarray, rank: np.ndarray, events_first: bool
) -> np.ndarray:
    """Walk back through time, comparing each event with everyone who outlasted it.

    Those people are held in a Fenwick tree, which counts the ranks below a given one
    in O(log n) steps.
    """
    fenwick = np.zeros(len(time) + 1, np.int32)
    n_with_rank = np.zeros(len(time) + 1, np.int32)
    counts = np.zeros((3, len(time)), np.int64)
    end = len(time)
    while end > 0:
        start, n_outlasting = end, len(time) - end
        while start > 0 and time[start - 1] == time[end - 1]:
            start -= 1
            if events_first and not event[start]:  # censored at this time, so outlasting its events
                _insert(fenwick, n_with_rank, rank[start])
                n_outlasting += 1
        for i in range(start, end):
            if event[i]:
                tied, discordant, below = n_with_rank[rank[i]], 0, rank[i] - 1
                while below > 0:
                    discordant += fenwick[below]
                    below &= below - 1
                counts[0, i] = n_outlasting - discordant - tied
                counts[1, i], counts[2, i] = discordant, tied
        for i in range(start, end):
            if event[i] or not events_first:
                _insert(fenwick, n_with_rank, rank[i])
        end = start
    return counts


@inlined
def _insert(fenwick: np.ndarray, n_with_rank: np.ndarray, rank: int) -> None:
    n_with_rank[rank] += 1
    while rank < len(fenwick):
        fenwick[rank] += 1
        rank += rank & -rank
