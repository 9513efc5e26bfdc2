"""From start/stop rows to one row a person, as things stood at one time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rtif.features import as_table
from rtif.outcome import Outcome, check_outcome, check_same_rows, check_times, successive_rows


def landmark(X: Any, y: Any, at: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give a row for each person who is being followed at a *landmark* time.

    The features are those of the row in force just after ``at``, so nothing later is in them.
    The outcome is how that person's follow-up ended, with its time counted from ``at``. Any model
    can be fitted to the result, and predicts for those who have got that far.

    Parameters
    ----------
    X, y : DataFrame
        With ``entry`` and ``id`` in ``y``, the rows of one person are joined; a gap between two
        of them censors. Without both, each row is a person.
    at : float
        The landmark, on the clock of ``y``.

    Returns
    -------
    X, y : DataFrame
        With the index of the rows that were in force. ``y`` has no ``entry``.
    """
    outcome, table = check_outcome(y, needs_event=False), as_table(X)
    check_same_rows(X=X, y=y)
    at = check_times(
        at, outcome.time if outcome.entry is None else np.append(outcome.time, outcome.entry), "at"
    ).item()
    is_in_force = outcome.time > at
    if outcome.entry is not None:
        is_in_force &= outcome.entry <= at
    if not is_in_force.any():
        raise ValueError(f"No one is being followed at {at:g}.")
    ends = with_final_outcome(outcome).take(is_in_force)
    upper = None if ends.upper is None else ends.upper - at
    table = table[is_in_force]
    return table, replace(ends, time=ends.time - at, upper=upper, entry=None).to_frame(table.index)


def one_row_each(outcome: Outcome) -> tuple[np.ndarray, Outcome]:
    """Join start/stop rows. Give each person's first row, and their follow-up from it on."""
    rows = np.setdiff1d(np.arange(len(outcome)), joined_rows(outcome)[1])
    people = with_final_outcome(outcome).take(rows)
    return rows, people if np.any(people.entry) else replace(people, entry=None)


def with_final_outcome(outcome: Outcome) -> Outcome:
    """Give each row the ending of the last row that follows on from it without a gap."""
    row, next_row = joined_rows(outcome)
    last = np.arange(len(outcome))
    last[row] = next_row
    while (last != last[last]).any():  # each round doubles the length of the jump
        last = last[last]
    return replace(outcome.take(last), entry=outcome.entry, weight=outcome.weight)


def joined_rows(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """Give each row that stops just where its person's next one starts, and that next row."""
    row, next_row = successive_rows(outcome)
    if outcome.entry is None:
        return row, next_row
    is_joined = outcome.time[row] == outcome.entry[next_row]
    return row[is_joined], next_row[is_joined]
