"""From a file and the names of its outcome columns to ``X`` and ``y``."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from rtif._support.messages import check_choice, listing
from rtif._support.storage import SYNTHETIC_MARK
from rtif.features.encoding import FeatureEncoding, is_blank
from rtif.features.levels import as_text
from rtif.files.clock import DAYS_IN, ORDERS
from rtif.files.codes import Codes, blank_codes, in_words
from rtif.files.columns import learn_features
from rtif.files.faults import Faults, note_leaks
from rtif.files.formats import read_table
from rtif.files.labelled import blank_labelled_negatives
from rtif.files.matching import find_features, match_features
from rtif.files.outcomes import (
    Clock,
    possible_outcomes,
    read_outcome,
    read_times,
    rows_with_outcome,
)
from rtif.files.table import Table, find_column, plain_name
from rtif.outcome import COLUMNS

# Our own tables' ids, and the row numbers that R and pandas write.
_ROW_LABELS = ("idauniq", "unnamed: 0", "rownames")

Values = str | float | Sequence[str | float] | None


@dataclass(frozen=True, repr=False)
class CohortFile:
    """A cohort as it was understood. Rows are labelled by their place in the file.

    Attributes
    ----------
    X, y : DataFrame
        Ready for any estimator.
    name : str
        The file's name.
    notes : list of str
        What was left out or blanked.
    synthetic : bool
        Whether the file says that it is synthetic, as ``rtif harmonize`` marks it.
    outcome : dict
        The file's column for each role: ``time``, ``event``, and any others, such as ``since``.
    codes : dict
        The event column's values, or their labels, that were read as ``event``, ``competing``
        (in the order of the causes) and ``censored``.
    unit : str or None
        The unit of a time that was made from dates.
    dropped : dict
        Each column that is neither a feature nor in `outcome`, and why.
    trusted : list of str
        The features that the guard against leaks is to pass over.
    gap_codes : list of str
        The numbers that the file itself marks as gaps in a measurement, as `missing` takes them.
    units : dict
        The unit of each feature that was written with one, such as ``70 kg``.
    n_read, n_left_out : int
        The rows in the file, and those of them that were left out for having no outcome.
    """

    X: pd.DataFrame
    y: pd.DataFrame
    name: str
    notes: list[str]
    synthetic: bool
    outcome: dict[str, str]
    codes: dict[str, list[str]]
    unit: str | None
    dropped: dict[str, str]
    trusted: list[str]
    gap_codes: list[str]
    units: dict[str, str]
    n_read: int
    n_left_out: int

    @property
    def title(self) -> str:
        """What a report calls the data."""
        return f"{self.name} (synthetic data)" if self.synthetic else self.name

    @property
    def selection(self) -> dict:
        """What was taken from the file and what was not, as :func:`rtif.compare` takes it."""
        outcome: dict[str, dict] = {role: {"column": name} for role, name in self.outcome.items()}
        outcome["event"]["codes"] = self.codes
        left_out = {"no outcome": self.n_left_out} if self.n_left_out else {}
        rows = {"rows_read": self.n_read, "rows_left_out": left_out}
        return {"outcome": outcome, "dropped": self.dropped} | rows


@dataclass(frozen=True, repr=False)
class FeatureFile:
    """People to predict for: a row for each row of data, labelled by its place in the file.

    Attributes
    ----------
    X : DataFrame
        The model's features.
    id : Series or None
        The id column, as text.
    name, notes, synthetic, units
        As in :class:`CohortFile`.
    """

    X: pd.DataFrame
    id: pd.Series | None
    name: str
    notes: list[str]
    synthetic: bool
    units: dict[str, str]


def read_cohort(
    path: str | Path,
    *,
    time: str,
    event: str,
    upper: str | None = None,
    competing: str | None = None,
    entry: str | None = None,
    id: str | None = None,
    weight: str | None = None,
    since: str | None = None,
    unit: str | None = None,
    date_order: str | None = None,
    drop_missing_outcome: bool = False,
    event_value: Values = None,
    competing_value: Values = None,
    censored_value: Values = None,
    keep: Sequence[str] | None = (),
    drop: Sequence[str] | None = (),
    categorical: Sequence[str] | None = (),
    like: FeatureEncoding | None = None,
    check_leaks: bool = False,
    trust: Sequence[str] | None = (),
    missing: Values = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> CohortFile:
    """Read a csv, tsv, xlsx, dta, sav, sas7bdat, xpt or parquet file.

    One error names every column that cannot be used, and ends with the options that mend them.

    Parameters
    ----------
    time, event, upper, competing, entry, id, weight : str
        The columns of ``y``. Names match in any case. All others are features, but a column
        called ``competing`` is taken for that.
    since : str, optional
        A column of dates or ages from which `time`, `entry` and `upper` are counted.
    unit : {"days", "weeks", "months", "years"}, optional
        For a time that is made from dates; by default, days. Numbers keep their own unit.
    date_order : {"dmy", "mdy", "ymd"}, optional
        Needed only where the dates leave it in doubt.
    drop_missing_outcome : bool
        Leave out and count the rows that have a gap in the outcome, or no time after their entry.
    event_value : str, number or a list of them, optional
        Each value, or its label, that marks the event.
        Needed too where the column's name or labels suggest that 1 is censored.
    competing_value, censored_value : str, number or a list of them, optional
        The event column's other values. Each competing one is a cause, numbered in the order
        given. If only one value is left unnamed, it is censored.
    keep, drop, categorical : list of str
        The only features to use; columns to leave out; columns whose numbers are only labels.
    like : FeatureEncoding, optional
        A fitted model's encoding. Its features are read as in :func:`read_features`.
    check_leaks, trust : bool, list of str
        Whether to run the guard against leaks now, as the commands do; and what it passes over.
    missing : list
        Codes for a gap: ``-9`` in every feature, or ``"bmi=99"`` in one column.
    decimal : {".", ","}, optional
        Needed only where the file leaves it in doubt.
    encoding : str, optional
        By default UTF-8 for a text file, and what a Stata, SPSS or SAS file says of itself.
    sheet : str, optional
        Needed only where a workbook has more than one table.
    """
    path = Path(path)
    given = zip(
        [*COLUMNS, "since"], [time, event, upper, competing, entry, id, weight, since], strict=True
    )
    roles = {role: name for role, name in given if name is not None}
    codes = Codes(*map(_as_list, (event_value, competing_value, censored_value)))
    keep, drop, categorical, trust = map(_as_list, (keep, drop, categorical, trust))
    if len(set(map(plain_name, roles.values()))) < len(roles):
        raise ValueError(f"{', '.join(roles)} must be different columns.")
    if codes.competing and competing:
        raise ValueError("Give --competing or --competing-value, and not both.")
    if like and (keep or categorical):
        raise ValueError("A model's features are fixed, so keep and categorical do not apply.")
    check_choice(unit or "days", "unit", DAYS_IN)
    check_choice(date_order or "dmy", "date_order", ORDERS)

    numbers = [plain_name(name) for role, name in roles.items() if role != "id"]
    labels = [*categorical, *_as_list(id), *map(str, like.levels if like else ())]
    wanted = list(map(str, like.names)) if like else keep
    table = read_table(
        path,
        [time, event],
        categorical=[name for name in labels if plain_name(name) not in numbers],
        only=wanted and [*wanted, *roles.values(), "competing", SYNTHETIC_MARK],
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    faults, is_synthetic = Faults(), _take_synthetic_mark(table)
    keep, drop, categorical, trust, _ = _find_names(
        table, [keep, drop, categorical, trust, list(roles.values())], path.name
    )
    roles = {role: find_column(name, table.values) for role, name in roles.items()}
    table.dropped |= {name: "asked to be dropped" for name in drop if name not in roles.values()}
    for name in table.values.columns.difference([*roles.values(), *drop, *wanted]):
        if plain_name(name) == "competing" and not (competing or codes.competing):
            roles["competing"] = name
            table.notes.append(
                f"{name!r} is read as the competing events. To censor them, drop it."
            )

    known_as = find_features(table, like, faults) if like else {}
    features = list(known_as) if like else _choose_features(table, roles, keep)
    _blank_gaps(table, _as_list(missing), features, like, known_as)
    times, unit = read_times(table, roles, Clock(unit, date_order), faults)
    if (start := roles.get("since")) in features and not like:
        if unit:
            features.remove(start)
        else:  # the age at the start is often the strongest feature
            table.notes.append(f"{start!r} is a feature too. To leave it out, drop it.")
    is_kept = rows_with_outcome(table, roles, times, drop_missing_outcome, faults)
    table.keep_rows(is_kept)
    times = times[is_kept]
    if not is_kept.any():
        faults.add("No row has an outcome.")
        faults.refuse(path.name)

    y = read_outcome(table, roles, times, codes, faults)
    if like:
        X = match_features(table, known_as, like, faults)
    else:
        X = learn_features(table, features, categorical, "id" in roles, faults)
    if not (like or features):
        faults.add("No column is left to be a feature.")
    if check_leaks:
        rows, outcomes = possible_outcomes(y)
        note_leaks(X[rows], outcomes, trust, faults, can_drop=not like)
    if faults.person:  # as the id, it may show that these are start/stop rows
        read_outcome(table, roles | {"id": faults.person}, times, codes, faults)
    faults.refuse(path.name)

    unused = table.values.columns.difference([*roles.values(), *features, *table.dropped])
    return CohortFile(
        X,
        y,
        path.name,
        table.notes,
        is_synthetic,
        outcome=roles,
        codes=_codes_used(table, roles, y),
        unit=unit,
        dropped=table.dropped | dict.fromkeys(unused, "not asked for"),
        trusted=[name for name in trust if name in X],
        gap_codes=[
            f"{name}={code:.15g}"
            for name in X.select_dtypes("number")
            for code in sorted(c for c in table.gap_codes.get(name, ()) if not isinstance(c, str))
        ],
        units=table.units,
        n_read=table.n_read,
        n_left_out=table.n_read - len(y),
    )


def read_features(
    path: str | Path,
    like: FeatureEncoding,
    *,
    id: str | None = None,
    missing: Values = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> FeatureFile:
    """Read a fitted model's features, with no outcome, and ignore every other column.

    A column is read as numbers or as a category because it was one in training, so a single row
    gets what it would get among many.

    Parameters
    ----------
    like : FeatureEncoding
        The model's ``encoding_``.
    id : str, optional
        A column to give back as it is written, so that 007 stays 007.
    missing, decimal, encoding, sheet
        As in :func:`read_cohort`. Give the codes for a gap that were given in training.
    """
    path, faults = Path(path), Faults()
    names = [*(str(name) for name in like.names if name not in like.blank), *_as_list(id)]
    is_number = {plain_name(name) for name in like.names if name not in like.levels}
    labels = [name for name in names if plain_name(name) not in is_number]
    options = {"decimal": decimal, "encoding": encoding, "sheet": sheet}
    table = read_table(path, names, categorical=labels, only=[*names, SYNTHETIC_MARK], **options)
    ids, is_synthetic = None, _take_synthetic_mark(table)
    if id is not None:
        id = find_column(id, [*table.values, *table.dropped])
        ids = table.text.get(id, table.values[id]).astype(object).map(as_text, na_action="ignore")
    known_as = find_features(table, like, faults)
    _blank_gaps(table, _as_list(missing), list(known_as), like, known_as)
    X = match_features(table, known_as, like, faults)
    faults.refuse(path.name)
    return FeatureFile(X, ids, path.name, table.notes, is_synthetic, table.units)


def _as_list(option: object) -> list[str]:
    """Let one name or code stand for a list of one."""
    return [] if option is None else [str(item) for item in np.atleast_1d(np.array(option, object))]


def _find_names(table: Table, typed: list[list[str]], file_name: str) -> list[list[str]]:
    """Give the file's own spelling of each name in each list, or refuse all that it lacks."""
    faults, header = Faults(), [*table.values, *table.dropped]
    for name in chain(*typed):
        with faults.noting():
            find_column(name, header)
    faults.refuse(file_name)
    return [[find_column(name, header) for name in names] for names in typed]


def _take_synthetic_mark(table: Table) -> bool:
    for name in table.values:
        if plain_name(name) == SYNTHETIC_MARK and table.values[name].isin([1]).all():
            table.dropped[name] = "marks the data as synthetic"
            return True
    return False


def _choose_features(table: Table, roles: dict[str, str], keep: list[str]) -> list[str]:
    taken = [name for role, name in roles.items() if role != "since"]
    if both := [name for name in keep if name in taken]:
        raise ValueError(f"{listing(both)} is part of the outcome, so it cannot be a feature.")
    features = []
    for name, column in table.values.items():
        if name in taken or name in table.dropped or (keep and name not in keep):
            continue
        if plain_name(name) in _ROW_LABELS and column.is_unique:
            table.dropped[name] = "numbers the rows"
            table.notes.append(f"{name!r} numbers the rows, and is left out.")
        elif plain_name(name) == "upper" and "upper" not in roles and not keep:
            table.dropped[name] = "may be RTIF's upper bound"
            table.notes.append(
                f"{name!r} is left out. To give RTIF these bounds, use --upper {name}."
            )
        else:
            features.append(name)
    return features


def _blank_gaps(
    table: Table,
    missing: list[str],
    features: list[str],
    like: FeatureEncoding | None,
    known_as: dict[str, Hashable],
) -> None:
    """Blank the codes for a gap: those that the labels show, and those that were named."""
    if blank := [name for name in features if is_blank(table.values[name]) and not like]:
        table.notes.append(
            f"No values in {listing(blank)}. If these are formulas, open the workbook in a "
            "spreadsheet and save it."
        )
    for name in table.values.columns.intersection(list(table.labels)):
        if not like or name not in known_as:
            blank_labelled_negatives(table, name)
        elif known_as[name] not in like.levels:
            place = like.names.index(known_as[name])
            blank_labelled_negatives(
                table, name, like.ranges.usual[0, place] if like.ranges else np.nan
            )
    levels = {name: like.levels.get(known, {}) for name, known in known_as.items() if like}
    blank_codes(table, missing, features, levels if like else None)


def _codes_used(table: Table, roles: dict[str, str], y: pd.DataFrame) -> dict[str, list[str]]:
    has_causes = "competing" in y and "competing" not in roles
    cause = y["event"] + 2 * y["competing"] if has_causes else y["event"] * 1
    firsts = ~table.values[roles["event"]].duplicated()
    found = sorted(
        zip(cause[firsts], map(as_text, in_words(table, roles["event"])[firsts]), strict=True)
    )
    kinds = {"event": 1, "competing": 2, "censored": 0}
    return {kind: [code for n, code in found if min(n, 2) == k] for kind, k in kinds.items()}
