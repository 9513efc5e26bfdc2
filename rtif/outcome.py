"""The one place where an outcome is checked and encoded."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_numeric_dtype

from rtif._support.messages import cells_where, listing, rows_where

MAX_CLASSES = 100
_COLUMNS = ("time", "event", "upper")
_ROUNDING = 1.5e-8  # times that differ by this share of a typical time are tied, as in R
_SINGLE_PRECISION = 1.2e-7  # Stata stores 5.1 as 5.0999999
_EVENT_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@dataclass(frozen=True)
class Outcome:
    """A checked, right-censored outcome.

    Attributes
    ----------
    time : numpy.ndarray
        When the event happened, or when the person was last known to be free of it.
    event : numpy.ndarray
        True for an event, False for a censored time.
    upper : numpy.ndarray or None
        The latest time that may be imputed to each person. For an event, its time.
    """

    time: np.ndarray
    event: np.ndarray
    upper: np.ndarray | None = None

    def __len__(self) -> int:
        """Give the number of people."""
        return len(self.time)

    def to_frame(self, index: pd.Index | None = None) -> pd.DataFrame:
        """Give the outcome in the form that estimators take as ``y``."""
        columns = {"time": self.time, "event": self.event, "upper": self.upper}
        return pd.DataFrame({k: v for k, v in columns.items() if v is not None}, index=index)


class Wording(NamedTuple):
    """What messages call an outcome's columns, and how they say to recode its events."""

    time: str = "time"
    event: str = "event"
    upper: str = "upper"
    how_to_recode: str = (
        "Name the event yourself: if 2 marks it, use y['event'] = y['event'] == 2, after "
        "dropping rows whose status is unknown."
    )


_IN_PYTHON = Wording()


def check_outcome(y: Any, *, needs_event: bool = True) -> Outcome:
    """Check ``y``, and give its columns as arrays.

    Parameters
    ----------
    y : DataFrame or structured array
        Columns ``time``, ``event`` and optionally ``upper``; or scikit-survival's
        array of (event, time) pairs.
    needs_event : bool
        Whether to refuse an outcome in which everyone is censored.
    """
    if y is None:
        raise ValueError(
            "A survival model requires y to be passed, but the target y is None. Give a "
            "DataFrame with columns 'time' and 'event'."
        )
    if isinstance(y, np.ndarray) and y.dtype.names:
        is_pairs = len(y.dtype) == 2 and y.dtype[0].kind == "b"
        y = pd.DataFrame(y).set_axis(["event", "time"], axis=1) if is_pairs else pd.DataFrame(y)
    if not isinstance(y, pd.DataFrame):
        raise ValueError(
            "y must be a DataFrame with columns 'time' and 'event', or a scikit-survival "
            f"structured array, not {type(y).__name__}. "
            "Use pd.DataFrame({'time': ..., 'event': ...})."
        )
    names = list(y.columns)
    if names.count("time") != 1 or names.count("event") != 1 or names.count("upper") > 1:
        raise ValueError(
            f"y needs one column 'time' and one column 'event', but has {listing(names)}. "
            "Name them with y.rename(columns=...)."
        )
    if unknown := [name for name in names if name not in _COLUMNS]:
        raise ValueError(
            f"y has {listing(unknown)}, which no model would use. Its columns may be "
            f"{listing(_COLUMNS, most=9)}: rename this one, move it to X, or drop it."
        )
    return check_time_and_event(y["time"], y["event"], y.get("upper"), needs_event=needs_event)


def check_time_and_event(
    time: ArrayLike,
    event: ArrayLike,
    upper: ArrayLike | None = None,
    *,
    needs_event: bool = True,
    words: Wording = _IN_PYTHON,
) -> Outcome:
    """Check an outcome that comes as separate columns."""
    column = check_numbers(time, words.time)
    times, events = column.to_numpy(), _check_events(_as_column(event, words.event), words)
    check_same_rows(time=time, event=event)
    if (times < 0).any():
        raise ValueError(
            f"{words.time!r} is negative: {cells_where(column, column < 0)}. Time counts from the "
            "start of follow-up; leave out people whose event came before it."
        )
    if needs_event and not events.any():
        raise ValueError(
            f"There are no events among these {len(events):,} rows, so there is nothing to "
            f"learn from. Check that {words.event!r} is 1 for an event and 0 for a censored time."
        )
    times = tie_near_times(times)
    if upper is None:
        return Outcome(times, events)

    # A known time needs no bound, so whatever stands there is not read.
    bounds = times.copy()
    bounds[~events] = check_numbers(_as_column(upper, words.upper)[~events], words.upper)
    bounds = np.where(np.isclose(bounds, times, rtol=_SINGLE_PRECISION, atol=0), times, bounds)
    if (times > bounds).any():
        raise ValueError(
            f"{words.upper!r} is below {words.time!r} in censored {rows_where(column > bounds)}. "
            f"It is the latest time that may be imputed: make it at least {words.time!r}, or leave "
            "the column out."
        )
    return Outcome(times, events, bounds)


def tie_near_times(times: np.ndarray) -> np.ndarray:
    """Give times that differ only by rounding error one value, the least of them.

    62.3 - 60.1 is not quite 57.6 - 55.4, and which is smaller must not decide who was at risk.
    """
    distinct = np.unique(times)
    if len(distinct) < 2:
        return times
    is_new = np.diff(distinct, prepend=-np.inf) > _ROUNDING * distinct[len(distinct) // 2]
    if is_new.all():
        return times
    return distinct[is_new][distinct[is_new].searchsorted(times, "right") - 1]


def check_times(times: ArrayLike, known: np.ndarray, name: str = "times") -> np.ndarray:
    """Check times that are asked about. One within rounding error of a `known` time becomes it."""
    asked = check_numbers(np.atleast_1d(times), name).to_numpy()
    if (asked < 0).any():
        raise ValueError(f"{name} must not be negative, but one is {asked.min():g}.")
    known = np.sort(known)
    below = known[known.searchsorted(asked * (1 + _SINGLE_PRECISION), "right") - 1]
    return np.where(np.abs(below - asked) <= _SINGLE_PRECISION * asked, below, asked)


def check_numbers(values: ArrayLike, name: str) -> pd.Series:
    """Give one finite number a row, or say which rows have none."""
    column = _as_column(values, name)
    if column.dtype.kind in "mMc":
        raise ValueError(
            f"{name!r} must hold plain numbers, not {column.dtype}. For dates or durations "
            "use, say, (end - start).dt.days."
        )
    numbers = as_floats(column)
    if not np.isfinite(numbers.to_numpy()).all():
        cells = cells_where(column, ~np.isfinite(numbers))
        raise ValueError(
            f"{name!r} must be a finite number, but is {cells}. "
            "Correct these rows or leave them out."
        )
    return numbers


def check_labels(values: ArrayLike, name: str) -> tuple[np.ndarray, pd.Index]:
    """Give each row's class number, and the classes: sorted, or in a category's own order."""
    column = _as_column(values, name)
    if (is_blank := column.isna() | (column.astype(str).str.strip() == "")).any():
        raise ValueError(f"{name!r} is missing in {rows_where(is_blank)}. Leave these rows out.")
    numbers, classes = pd.factorize(column, sort=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise ValueError(
            f"{name!r} must have from 2 to {MAX_CLASSES} levels, but has {len(classes):,} class"
            f"{'' if len(classes) == 1 else 'es'}: {listing(classes)}."
            + (" Group it first, if it is continuous." if len(classes) > 1 else "")
        )
    return numbers, pd.Index(list(classes))


def check_same_rows(**tables: Any) -> None:
    """Refuse tables or columns whose rows could be paired only by luck."""
    lengths = {name: _length(table) for name, table in tables.items()}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise ValueError(f"The lengths differ: {found}. Select the same rows from each.")

    indexed = [(k, v.index) for k, v in tables.items() if isinstance(v, pd.DataFrame | pd.Series)]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if index.equals(first):
            continue
        for place, (one, other) in enumerate(zip(first, index, strict=True)):
            if one != other:
                raise ValueError(
                    f"{first_name} and {name} have different indexes: at position {place} they "
                    f"have {listing([one])} and {listing([other])}. Align them with "
                    f"{name}.loc[{first_name}.index] or, if the order is right, reset both indexes."
                )


def _length(table: Any) -> int:
    if hasattr(table, "shape"):
        return table.shape[0]
    return len(table if isinstance(table, Sized) else np.asarray(table))


def as_floats(column: pd.Series) -> pd.Series:
    """Read a column's values (never its category codes) as numbers; NaN for the rest."""
    if column.dtype == np.float64:
        return column
    if not is_numeric_dtype(column.dtype):
        column = pd.to_numeric(column.astype(object), errors="coerce")
    return pd.Series(column.to_numpy(dtype=float, na_value=np.nan), column.index, copy=False)


def _as_column(values: ArrayLike, name: str) -> pd.Series:
    if np.ndim(values) != 1:
        raise ValueError(f"{name!r} must be one value a row, but has shape {np.shape(values)}.")
    return values if isinstance(values, pd.Series) else pd.Series(values)


def _check_events(column: pd.Series, words: Wording) -> np.ndarray:
    if column.dtype == np.bool_:
        return column.to_numpy(copy=True)
    if column.isna().any():
        raise ValueError(
            f"{words.event!r} is missing in {rows_where(column.isna())}. Give 1 for an event and "
            "0 for a censored time, or leave these rows out."
        )
    if is_numeric_dtype(column.dtype):
        flags = as_floats(column)
    else:
        flags = as_floats(column.astype(str).str.strip().str.lower().replace(_EVENT_WORDS))
    is_event = flags.to_numpy() == 1
    if (flags.to_numpy() != is_event).any():
        found, is_bad = sorted(column.astype(object).unique(), key=str), flags != is_event
        raise ValueError(
            f"{words.event!r} must be 1 for an event and 0 for a censored time, but holds "
            f"{listing(found)} (see {rows_where(is_bad)}). {words.how_to_recode}"
        )
    return is_event
