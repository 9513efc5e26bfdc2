"""Whose risks can be judged, and from what time, when people enter late."""

from dataclasses import replace

import numpy as np

from rtif.censoring import since, thin_times, too_thin
from rtif.experiment.assessment import usual_start
from rtif.experiment.dropout import who_leaves
from rtif.landmarks import one_row_each
from rtif.metrics.influence import up_to
from rtif.outcome import Outcome


def late_entrants(outcome: Outcome) -> Outcome | None:
    """Give a row a person if entry is delayed. Start/stop rows that all begin at 0 are not."""
    people = outcome if outcome.entry is None else one_row_each(outcome)[1]
    return None if people.entry is None else people


def usual_given(people: Outcome, horizon: float) -> float:
    """Give the first start from which about as many can be judged at `horizon` as from any.

    On the age scale, those who were followed at 50 are seldom followed to 80.
    """
    entry, first = np.asarray(people.entry), usual_start(people)
    if first >= horizon:
        raise ValueError(f"Too few people had entered by {horizon:g}. Use a later horizon.")
    starts = np.quantile(entry, np.linspace(0, 1, 21), method="higher")
    starts = np.append(first, starts[(starts > first) & (starts < horizon)])
    is_there = (entry <= starts[:, None]) & (people.time > starts[:, None])
    cases, controls = people.event & (people.time <= horizon), people.time >= horizon
    sizes = np.minimum((is_there & cases).sum(axis=1), (is_there & controls).sum(axis=1))
    return float(starts[np.argmax(sizes >= sizes.max() / 2)])


def who_is_judged(
    outcome: Outcome, horizon: float, given: float | None, columns: np.ndarray, flags: np.ndarray
) -> tuple[np.ndarray, Outcome, list[str]]:
    """Give each person's row, their follow-up from `given` to the horizon, and any notes."""
    rows = np.arange(len(outcome))
    notes: list[str] = []
    if given is not None:
        rows, outcome = rows[outcome.time > given], since(outcome, given)
    if outcome.entry is None:
        return rows, up_to(outcome, horizon), notes
    firsts, people = one_row_each(outcome)
    if len(firsts) < len(rows):
        notes.append("Each person is judged by their first row: the later ones were not yet known.")
    if people.entry is None or given is None:
        return rows[firsts], up_to(people, horizon), notes

    entry = people.entry[has_entered := people.entry <= horizon]
    rows, people = rows[firsts[has_entered]], up_to(people.take(has_entered), horizon)
    refuse_unscorable(people, horizon, given)
    if not (is_there := entry <= given).all():
        notes.append(f"Entry is delayed, so the risks that are judged count from {given:g}.")
        if not _is_predictable(people, entry, columns[:, rows], flags):
            return rows, people, notes
        notes.append(
            f"The features predict who enters or leaves when, so only the {is_there.sum():,} of "
            f"{len(rows):,} who were being followed then are judged. Another given= may keep more."
        )
        if people.time[is_there].max() < horizon:
            raise ValueError(f"{' '.join(notes)} None of these was followed to {horizon:g}.")
    return rows[is_there], replace(people.take(is_there), entry=None), notes


def _is_predictable(
    people: Outcome, entry: np.ndarray, columns: np.ndarray, is_category: np.ndarray
) -> bool:
    """Say whether the features predict who leaves; or who enters, which is leaving in reverse."""
    last, middle = people.time.max(), np.median(entry[entry > entry.min()])
    tests = [(people, np.arange(len(people)))]
    # Whoever is more likely to enter late is less likely to enter early, so try each half alone.
    for first, final in (entry.min(), middle), (middle, last):
        rows = np.flatnonzero((entry <= final) & (people.time > first))
        some, joins, no_one = people.take(rows), entry[rows].clip(min=first), rows < 0
        back = replace(some, time=last - joins, entry=last - some.time)
        tests.append((replace(back, event=no_one, competing=None), rows))
    return any(who_leaves(columns[:, k], is_category, each)[1] is not None for each, k in tests)


def refuse_unscorable(people: Outcome, horizon: float, given: float | None) -> None:
    """Refuse people among whom the risk by `horizon` cannot be counted."""
    if people.entry is not None and not np.isclose(people.entry.min(initial=np.inf), given or 0):
        raise ValueError(f"No one had entered by {given:g}. Start later, with given=.")
    if not people.event.any():
        raise ValueError(f"No one had the event by {horizon:g}. Use a later horizon.")
    if not ((people.time >= horizon) & (people.cause == 0)).any():
        raise ValueError(f"No one was followed beyond {horizon:g}. Use an earlier horizon.")
    if len(thin := thin_times(people)):
        raise ValueError(too_thin(thin.max()))
