"""The RTIF paper's third step: months from the nurse visit, an event flag and a bound."""

from enum import StrEnum
from typing import Literal

import numpy as np
import pandas as pd

from rtif.elsa.diagnoses import (
    diagnosed_by_wave,
    diagnosed_no_later_than,
    first_report,
    last_known_free,
    month_number,
)

Undated = Literal["midpoint", "censor"]

_MONTHS_BETWEEN_WAVES = 24


class Fate(StrEnum):
    """What became of a person. Each has exactly one: the first of these that applies."""

    JOINED_LATER = "Left out: joined after baseline"
    NO_NURSE = "Left out: no nurse visit"
    NO_NURSE_DATE = "Left out: nurse visit has no date"
    PREVALENT = "Left out: diagnosed by baseline"
    DATED_BEFORE = "Left out: dated before the visit"
    MAYBE_BEFORE = "Left out: may predate the visit"
    NO_FOLLOW_UP = "Left out: no follow-up"
    CENSORED = "Censored: never diagnosed"
    CENSORED_UNDATED = "Censored: diagnosed, no full date"
    DATED = "Event: month and year"
    YEAR_ONLY = "Event: year only"
    UNDATED = "Event: no usable date"


def derive_targets(
    answers: pd.DataFrame,
    nurse_visit: pd.Series,
    *,
    undated: Undated = "midpoint",
    baseline_wave: int = 2,
) -> pd.DataFrame:
    """Step 3: give each person's target for one disease, or the reason that they have none.

    Parameters
    ----------
    answers : DataFrame
        As for :func:`diagnosed_by_wave`. The last wave's last interview closes the study.
    nurse_visit : Series
        The month number of each person's nurse visit.
    undated : {"midpoint", "censor"}
        A diagnosis with no full date is an event in the middle of the months in which
        it can lie; or, as in the paper, is censored when the person was last known free.
    baseline_wave : int
        The wave whose interview comes just before the nurse visit.

    Returns
    -------
    DataFrame
        One row for everyone in either input: their ``fate`` and, unless they are left
        out, ``time``, ``event`` and ``upper``. Times are months from the nurse visit.
    """
    if undated not in ("midpoint", "censor"):
        raise ValueError(f"undated must be 'midpoint' or 'censor', not {undated!r}.")
    status = diagnosed_by_wave(answers)
    close = answers["interview"].xs(status.columns.max(), level="wave").max()
    answers = answers.assign(interview=answers["interview"].clip(upper=close))
    people = status.index.union(nurse_visit.index)
    visit = nurse_visit.reindex(people)
    report = first_report(status, answers).reindex(people)
    first_wave = answers.reset_index("wave")["wave"].groupby(level=0).min().reindex(people)
    last_free_wave = ((status == 0) * status.columns).max(axis=1).reindex(people)

    # From here on, every date is in months from the person's own visit.
    free = (last_known_free(status, answers).reindex(people) - visit).clip(lower=0).fillna(0)
    reported = report["interview"] - visit
    stated = month_number(report["year"], report["month"]) - visit
    january = month_number(report["year"], 1) - visit

    # A date after the interview at which it was given cannot be right, and is not used.
    has_date = stated <= reported
    has_year = stated.isna() & (january <= reported)
    diagnosed = reported.notna()
    december = np.minimum(january + 11, reported)
    # A year narrows the interval. If it contradicts the last "no", believe the year.
    earliest = np.maximum(january, free.where(free <= december, 0))
    onset = np.select(
        [has_date, has_year], [stated, (earliest + december) / 2], (free + reported) / 2
    )

    surely_after = (last_free_wave >= baseline_wave) | has_date | (has_year & (january >= 0))
    no_nurse = ~people.isin(nurse_visit.index)
    left_out = {
        Fate.JOINED_LATER: no_nurse & (first_wave > baseline_wave),
        Fate.NO_NURSE: no_nurse,
        Fate.NO_NURSE_DATE: visit.isna(),
        Fate.PREVALENT: (report["wave"] <= baseline_wave) | (reported < 0),
        Fate.DATED_BEFORE: diagnosed_no_later_than(status, answers).reindex(people) < visit,
        Fate.MAYBE_BEFORE: diagnosed & ~surely_after,
        Fate.NO_FOLLOW_UP: ~diagnosed & ~((last_free_wave > baseline_wave) & (free > 0)),
    }
    event = diagnosed if undated == "midpoint" else has_date
    rules = left_out | {
        Fate.CENSORED: ~diagnosed,
        Fate.CENSORED_UNDATED: ~event,
        Fate.DATED: has_date,
        Fate.YEAR_ONLY: has_year,
    }
    fate = np.select(list(rules.values()), [str(fate) for fate in rules], str(Fate.UNDATED))
    targets = pd.DataFrame(
        {
            "time": free.mask(event, onset),
            "event": event.astype(float),
            "upper": close - visit,
        }
    )
    targets.loc[np.any(list(left_out.values()), axis=0)] = np.nan
    return targets.assign(fate=pd.Categorical(fate, [str(fate) for fate in Fate]))


def died_first(targets: pd.DataFrame, death: pd.Series) -> pd.Series:
    """Give 1 for those whose follow-up was ended by death: the column ``competing``.

    They were last seen free of the disease, and died within the 24 months before their next
    interview was due. Anyone who died later had already dropped out, or had no interview left,
    and stays censored. A diagnosis between the last interview and death is never heard of, so
    the cumulative incidence that follows is a little too low.

    Parameters
    ----------
    targets : DataFrame
        From :func:`derive_targets`.
    death : Series
        Months from each person's nurse visit to their death, or NaN.
    """
    due = targets["time"] + _MONTHS_BETWEEN_WAVES
    was_expected = (targets["fate"] == Fate.CENSORED) & (due <= targets["upper"])
    return (was_expected & (death.reindex(targets.index) <= due)).astype(int)
