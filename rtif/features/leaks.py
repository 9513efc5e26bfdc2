"""The one guard against leaks: columns that give the outcome away, and people who repeat.

A leak makes a useless model score well. Each sign of one here is far beyond what a real risk
factor shows, so a column that gives away only a little of the outcome gets through.
"""

from collections.abc import Collection, Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from rtif._support.messages import listing
from rtif.features.encoding import as_table
from rtif.folds import count_matches, same_values
from rtif.outcome import Outcome, as_floats

_FEWEST_ROWS = 40  # among fewer, a column can follow the time by luck
_ENOUGH_CELLS = 1_000_000  # a larger table is sampled
_LEFT_OVER = 0.4  # of the time's standard deviation, once a column has "nearly given" it
_NEVER_BELOW = "gives away the time: like another endpoint's time, it is never below it"
_NEVER_ABOVE = (
    "gives away the time: like another endpoint's time, or the age at entry when the time is the "
    "age at exit, it is never above it. For ages, make their difference the time"
)


def refuse_leaks(
    X: Any, outcome: Outcome, trusted: Collection[Hashable] = (), *, will_split: bool = True
) -> None:
    """Refuse a table on which a score would be too good to be true.

    Columns that are `trusted` are not examined. People may repeat unless the caller `will_split`
    the rows into some to train on and some to test on.
    """
    table = as_table(X)
    if absent := [name for name in trusted if name not in table]:
        raise ValueError(f"X has no column {listing(absent)} to trust.")
    table = table.drop(columns=list(trusted))
    refuse_outcome_in_features(table, outcome)
    if table.empty:
        return

    # Copies would count as fresh evidence, and folds keep them together anyway.
    distinct = same_values([outcome.time, outcome.event, *hashable_columns(table)])
    rows = np.random.default_rng(0).permutation(np.unique(distinct, return_index=True)[1])
    rows = rows[: max(_ENOUGH_CELLS // table.shape[1], 2000)]
    table, outcome = table.take(rows), outcome.take(rows)
    time, event, cause = outcome.time, outcome.event, outcome.cause
    codes = np.array([pd.factorize(column)[0] for column in hashable_columns(table)])
    numbers = np.array([as_floats(column) for _, column in table.items()])
    numbers[~np.isfinite(numbers)] = np.nan

    def refuse(signs: Iterator[tuple[list[int], str]], cure: str) -> None:
        for places, sign in signs:
            names = " less ".join(repr(table.columns[place]) for place in places)
            raise ValueError(
                f"Column {names} {sign}. {cure} If you are sure that it is harmless, list it in "
                "trusted= (--trust) when you cross-validate."
            )

    with np.errstate(all="ignore"):  # a blank or constant column gives NaN, which shows no sign
        too_late = "Use only what was known at the start of follow-up, and drop the rest (--drop)."
        refuse(_event_signs(codes, numbers, event), too_late)
        if outcome.competing is not None:
            for ending in (cause > 1, cause > 0):
                refuse(_event_signs(codes, numbers, ending), too_late)
        if outcome.entry is None:
            refuse(_time_signs(numbers, time, cause > 0), too_late)
        else:
            refuse(_exit_signs(numbers, outcome.entry, time, cause > 0), too_late)
        if will_split and outcome.id is None:
            if not table.index.is_unique:
                codes = np.vstack([codes, pd.factorize(table.index)[0]])
                numbers = np.vstack([numbers, np.full(len(table), np.nan)])
                table = table.assign(**{"(the index)": 0})
            one_row = (
                "Keep one row a person, or give each row's person as the column 'id' of y (--id)."
            )
            refuse(_repeat_signs(codes, numbers, time, event), one_row)


def refuse_outcome_in_features(X: Any, outcome: Outcome) -> None:
    """Refuse an ``X`` that still has the columns of ``y`` in it. Every fit checks this much."""
    for name in ("time", "event", "upper", "competing"):
        if name in getattr(X, "columns", ()) and (truth := getattr(outcome, name)) is not None:
            rows = ~outcome.event if name == "upper" else np.full(len(outcome), True)
            if np.allclose(as_floats(as_table(X)[name])[rows], truth[rows], rtol=1e-6, atol=0):
                raise ValueError(
                    f"Column {name!r} of X is the outcome itself. Use X.drop(columns={name!r})."
                )


def hashable_columns(table: pd.DataFrame) -> Iterator[pd.Series]:
    """Give each column in a form whose cells can be compared, with blank text as a gap."""
    for _, column in table.items():
        if column.dtype.kind == "O":
            text = column.astype(str).str.strip()
            column = text.where(column.notna().to_numpy() & (text != "").to_numpy())
        yield column


def _event_signs(
    codes: np.ndarray, numbers: np.ndarray, event: np.ndarray
) -> Iterator[tuple[list[int], str]]:
    for place, (code, number) in enumerate(zip(codes, numbers, strict=True)):
        is_known, sizes = code >= 0, np.bincount(code + 1)
        # The events may be told from the rest by a gap, by a usual value such as 0, or by a level.
        patterns = [(~is_known, event), (code + 1 == sizes.argmax(), event)]
        if len(sizes) <= min(20, is_known.sum() / 5) + 1 and is_known.mean() > 0.5:
            patterns.append((code[is_known], event[is_known]))
        elif np.isfinite(number).mean() > 0.5:
            patterns.append((number > np.nanmax(number[~event], initial=-np.inf), event))
        for pattern, truth in patterns:
            events, others = np.bincount(pattern, truth), np.bincount(pattern, ~truth)
            fewer = min(events.sum(), others.sum())
            if fewer >= 8 and np.minimum(events, others).sum() <= 0.05 * fewer:
                yield [place], "gives away the event"


def _time_signs(
    numbers: np.ndarray, time: np.ndarray, event: np.ndarray
) -> Iterator[tuple[list[int], str]]:
    known = np.isfinite(numbers).sum(axis=1)
    shuffled, slope, correlation = np.roll(time, 1), *_line(numbers, time)[:2]

    # Age at entry is never above age at exit, nor the time to death below the time to relapse.
    is_in_step = (known >= _FEWEST_ROWS) & (correlation > 0.5) & (np.abs(slope - 1) < 0.5)
    for crosses, sign in [(np.greater, _NEVER_ABOVE), (np.less, _NEVER_BELOW)]:
        found, by_chance = (crosses(numbers, t).sum(axis=1) for t in (time, shuffled))
        is_bound = is_in_step & (by_chance >= np.maximum(0.05 * known, 10) + 50 * found)
        yield from (([place], sign) for place in np.flatnonzero(is_bound).tolist())

    # Two endpoints' times are equal, in some unit, for everyone who had neither.
    for place in np.flatnonzero(correlation > 0.1).tolist():
        column = numbers[place]
        ratios = (column / time)[~event & (time > 0) & np.isfinite(column)]
        for unit in (1, np.median(ratios) if len(ratios) else 1):
            equal, by_luck = (
                np.abs(column / unit - t) < 0.02 * time.std() for t in (time, shuffled)
            )
            n, chance = equal.sum(), by_luck.sum()
            is_many = n >= max(0.15 * known[place], 5 * chance) or n - chance >= 0.6 * (
                known[place] - chance
            )
            if is_many and n >= 20 and len(np.unique(time[equal])) > 2:
                share = f"{n / known[place]:.0%}"
                yield [place], f"gives away the time, which it equals for {share} of the people"

    ranks = pd.DataFrame(np.vstack([numbers, time])).rank(axis=1).to_numpy()
    if len(np.unique(time)) >= 10:
        for place in np.flatnonzero((ranks[:-1] == ranks[-1]).all(axis=1)).tolist():
            yield [place], "gives away the time exactly"
    for columns, target in [(numbers, time), (ranks[:-1], ranks[-1])]:
        yield from (([place], "gives away the time") for place in _nearly(columns, target, event))

    # Such as the age when last seen, less the age at the start. One of the two will show a link.
    some = np.append(np.flatnonzero(event)[:200], np.flatnonzero(~event)[:200])
    few, n_tried = numbers[:, some], max(10_000 // len(numbers), 5)
    for first in np.argsort(-np.abs(correlation))[:n_tried]:
        for second in _nearly(few[first] - few, time[some], event[some]):
            yield [first, second], "gives away the time"


def _exit_signs(
    numbers: np.ndarray, entry: np.ndarray, time: np.ndarray, event: np.ndarray
) -> Iterator[tuple[list[int], str]]:
    """Judge by the time since entry. A column may follow the entry itself, as the age then does."""
    for columns in (numbers, numbers - entry):
        yield from _time_signs(columns, time - entry, event)
    to_exit, to_entry = (np.abs(_line(numbers, clock)[1]) for clock in (time, entry))
    for places, sign in _time_signs(numbers, time, event):
        if len(places) == 1 and not to_exit[places[0]] < to_entry[places[0]] + 0.01:
            yield places, sign


def _line(columns: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regress the target on each column. Give the slopes, correlations and residuals."""
    is_known = np.isfinite(columns)

    def centred(values: np.ndarray) -> np.ndarray:
        values = np.where(is_known, values, 0)
        return (values - (values.sum(axis=1) / is_known.sum(axis=1))[:, None]) * is_known

    x, t = centred(columns), centred(target)
    xt, xx, tt = (np.einsum("ij,ij->i", a, b) for a, b in [(x, t), (x, x), (t, t)])
    return xt / xx, xt / np.sqrt(xx * tt), np.where(is_known, t - (xt / xx)[:, None] * x, np.nan)


def _nearly(columns: np.ndarray, target: np.ndarray, event: np.ndarray) -> Iterator[int]:
    """Find columns that leave little of the target over, for events and censored people alike.

    A risk factor cannot foretell when people leave, nor a date of entry when they fall ill.
    """
    _, correlation, residuals = _line(columns, target)
    for place in np.flatnonzero(1 - correlation**2 < _LEFT_OVER**2).tolist():
        is_known = np.isfinite(residuals[place])
        groups = [residuals[place, rows & is_known] for rows in (event, ~event)]
        worst = max(np.sqrt(np.mean(group**2)) for group in groups if len(group))
        is_enough = is_known.sum() >= _FEWEST_ROWS and len(groups[0]) >= 5
        if is_enough and worst < _LEFT_OVER * target[is_known].std():
            yield place


def _repeat_signs(
    codes: np.ndarray, numbers: np.ndarray, time: np.ndarray, event: np.ndarray
) -> Iterator[tuple[list[int], str]]:
    ending, is_whole = pd.factorize(time)[0], ~(numbers % 1 > 0).any(axis=1)
    n_values = codes.max(axis=1) + 1
    # The likeliest identifier first: a label or a whole number, with many values.
    order = np.lexsort([-n_values, ~is_whole])
    for place in order[:200]:
        code, cases = codes[place], event & (codes[place] >= 0)
        both, chance, most = count_matches(code[cases], ending[cases])
        n_people = np.sum(np.bincount(same_values([code[cases], ending[cases]])) > 1)
        if n_people >= 8 and both >= 4 * chance and both - chance >= (most - chance) / 2:
            yield [place], "shows that people repeat: rows that share its value share their outcome"
        elif is_whole[place] and _fixes_others(codes, numbers[place], place):
            yield (
                [place],
                "shows that people repeat: rows that share its value share other features",
            )


def _fixes_others(codes: np.ndarray, number: np.ndarray, place: int) -> bool:
    """Say whether a column's small groups each have one age, one sex and so on, as people do."""
    rows = np.flatnonzero(codes[place] >= 0)
    rows = rows[np.lexsort([codes[place, rows], number[rows]])]
    is_repeat = np.diff(codes[place, rows]) == 0
    if is_repeat.sum() < 20 or len(rows) > 10 * np.sum(~is_repeat):
        return False
    others = np.delete(codes[:50], place, axis=0) if place < 50 else codes[:50]
    agrees = np.diff(others[:, rows]) == 0
    within, between = agrees[:, is_repeat].mean(axis=1), agrees[:, ~is_repeat].mean(axis=1)
    # A column that is only another coding of this one is fixed too, and proves nothing.
    is_coarser = others.max(axis=1) < codes[place].max()
    n_fixed = np.sum((within > 0.98) & (between < 0.7) & is_coarser)
    return n_fixed >= max(2, np.sum(between < 0.7) / 3)
