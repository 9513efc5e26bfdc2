"""From a file and the names of its outcome columns to ``X`` and ``y``."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from rtif._support.messages import listing
from rtif._support.storage import SYNTHETIC_MARK
from rtif.features import FeatureEncoding, identifier_error
from rtif.files.codes import blank_codes, flag_events, in_words
from rtif.files.direction import refuse_censoring_flag
from rtif.files.formats import read_table
from rtif.files.spelling import as_spelled, first_padded_code, note_spellings
from rtif.files.table import Table, find_column, plain_name
from rtif.outcome import Wording, as_floats, check_time_and_event

# Our own tables' ids, and the row numbers that R and pandas write with no name.
_ROW_LABELS = ("idauniq", "unnamed: 0")
# A spreadsheet writes these in its own language.
_TRUTHS = dict.fromkeys(["true", "wahr", "vrai", "waar", "vero", "verdadero", "verdadeiro"], 1.0)
_TRUTHS |= dict.fromkeys(["false", "falsch", "faux", "onwaar", "falso"], 0.0)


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
    """

    X: pd.DataFrame
    y: pd.DataFrame
    name: str
    notes: list[str]
    synthetic: bool


def read_cohort(
    path: str | Path,
    *,
    time: str,
    event: str,
    upper: str | None = None,
    event_value: str | float | Sequence[str | float] | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> CohortFile:
    """Read a csv, tsv, xlsx, dta, sav or parquet file with one row a person.

    Parameters
    ----------
    time, event, upper : str
        The outcome's columns. Names match in any case. All others are features.
    event_value : str, number or a list of them, optional
        Each value, or its label, that marks the event. Other values are then censored.
        Needed too where the column's name or labels suggest that 1 is censored.
    drop, categorical : list of str
        Columns to leave out; columns whose numbers are only labels, to be kept as written.
    missing : list
        Codes for a gap: ``-9`` in every feature, or ``"bmi=99"`` in one column.
    decimal : {".", ","}, optional
        Needed only where the file leaves it in doubt.
    encoding : str, optional
        By default UTF-8 for a text file, and what a Stata or SPSS file says of itself.
    sheet : str, optional
        Needed only where a workbook has more than one table.
    """
    path = Path(path)
    outcome_names = [time, event] if upper is None else [time, event, upper]
    if len(set(map(plain_name, outcome_names))) < len(outcome_names):
        raise ValueError("time, event and upper must be different columns.")
    codes = [
        n for n in _as_list(categorical) if plain_name(n) not in map(plain_name, outcome_names)
    ]
    table = read_table(
        path, [time, event], categorical=codes, decimal=decimal, encoding=encoding, sheet=sheet
    )
    outcome_names, dropped, declared = (
        [find_column(name, table.values) for name in _as_list(names)]
        for names in (outcome_names, drop, categorical)
    )
    marks = [name for name, column in table.values.items() if _is_synthetic_mark(column)]
    features = _choose_features(table, outcome_names + dropped + marks, has_upper=upper is not None)
    blank_codes(table, _as_list(missing), features)
    y = _outcome(table, outcome_names, [] if event_value is None else _as_list(event_value))
    return CohortFile(_features(table, features, declared), y, path.name, table.notes, bool(marks))


def _as_list(option: object) -> list[str]:
    """Let one name or code stand for a list of one."""
    return [str(item) for item in np.atleast_1d(np.array(option, object))]


def _is_synthetic_mark(column: pd.Series) -> bool:
    return plain_name(column.name) == SYNTHETIC_MARK and column.isin([1]).all()


def _choose_features(table: Table, taken: list[str], *, has_upper: bool) -> list[str]:
    features = []
    for name, column in table.values.items():
        if name in taken:
            continue
        if plain_name(name) in _ROW_LABELS and column.is_unique:
            table.notes.append(f"{name!r} numbers the rows, and is left out.")
        elif plain_name(name) == "upper" and not has_upper:
            table.notes.append(
                f"{name!r} is left out. To give RTIF these bounds, use --upper {name}."
            )
        else:
            features.append(name)
    if blank := [name for name in features if table.values[name].isna().all()]:
        table.notes.append(
            f"No values in {listing(blank)}. If these are formulas, open the workbook in a "
            "spreadsheet and save it."
        )
    return features


def _outcome(table: Table, names: list[str], event_values: list[str]) -> pd.DataFrame:
    time, event, *upper = (table.values[name] for name in names)
    time, *upper = (_labelled_numbers(table, column) for column in (time, *upper))
    if event_values:
        event = flag_events(table, names[1], event_values)
    else:
        refuse_censoring_flag(table, names[1])
        if names[1] in table.labels and not event.dropna().isin([0, 1]).all():
            event = in_words(table, names[1])  # R stores a factor of no and yes as 1 and 2
    event = _read_truths(event)
    words = Wording(*names)._replace(how_to_recode="Name the event with --event-value.")
    return check_time_and_event(time, event, *upper, words=words).to_frame(table.values.index)


def _labelled_numbers(table: Table, column: pd.Series) -> pd.Series:
    """Undo Stata's ``encode`` or R's ``factor``, which number the values and label the codes."""
    if labels := table.labels.get(column.name):
        numbers = as_floats(column.map(labels))
        if numbers.count() == column.count():
            return numbers
    return column


def _read_truths(column: pd.Series) -> pd.Series:
    """Give 1 and 0 for a column that holds only true and false."""
    if column.dtype == object and infer_dtype(column) in ("string", "boolean"):
        truths = {word: _TRUTHS.get(plain_name(word)) for word in column.dropna().unique()}
        if None not in truths.values():
            return column.map(truths)
    return column


def _features(table: Table, names: list[str], declared: list[str]) -> pd.DataFrame:
    """Give ``X``, having tried it as a model would, so that any fault is found now."""
    if not names:
        raise ValueError("No column is left to be a feature.")
    try:  # one by one, since encoding makes copies
        columns = {name: _settled(table, _feature(table, name, name in declared)) for name in names}
    except ValueError as error:
        options = "--drop COLUMN, --missing CODE and --categorical COLUMN"
        raise ValueError(f"{error}\nFor a file, see the options {options}.") from None
    return pd.DataFrame(columns)


def _feature(table: Table, name: str, is_declared: bool) -> pd.Series:
    """Make a category of a column that is declared one, or whose every value has a label."""
    column, labels = as_spelled(table, name, is_declared), table.labels.get(name, {})
    if labels and column.dropna().isin(list(labels)).all():
        return column.astype("category")
    column = _read_truths(column)
    return column.astype("category") if is_declared else column


def _settled(table: Table, column: pd.Series) -> pd.Series:
    """Check a column, and fix its type where a part of its rows might be read another way."""
    levels = FeatureEncoding.learn(column.to_frame()).levels.get(column.name)
    _refuse_row_numbers(column)
    if levels is None:
        return as_floats(column) if column.dtype == object else column
    note_spellings(table, column, levels)
    if code := first_padded_code(column):
        table.notes.append(
            f"{column.name!r} has leading zeros, as in {code}, so it is a category. "
            "If it holds amounts, save them without the zeros."
        )
        return column.astype("category")
    return column


def _refuse_row_numbers(column: pd.Series) -> None:
    """Refuse an id by its values, whatever its name: in a sorted file it gives away the order."""
    if len(column) < 50 or column.dtype.kind not in "iuf" or not column.head(50).is_unique:
        return
    if (column == column.round()).all() and column.is_unique:
        is_a_run = column.max() - column.min() == len(column) - 1
        if is_a_run or column.is_monotonic_increasing:
            raise identifier_error(column)
