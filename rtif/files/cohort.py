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
from rtif.files.codes import Codes, blank_codes, in_words, read_status, values_found
from rtif.files.direction import refuse_censoring_flag
from rtif.files.formats import read_table
from rtif.files.spelling import as_spelled, first_padded_code, note_spellings
from rtif.files.table import Table, find_column, plain_name
from rtif.outcome import COLUMNS, Wording, as_floats, check_time_and_event

# Our own tables' ids, and the row numbers that R and pandas write with no name.
_ROW_LABELS = ("idauniq", "unnamed: 0")
# A spreadsheet writes these in its own language.
_TRUTHS = dict.fromkeys(["true", "wahr", "vrai", "waar", "vero", "verdadero", "verdadeiro"], 1.0)
_TRUTHS |= dict.fromkeys(["false", "falsch", "faux", "onwaar", "falso"], 0.0)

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
    competing: str | None = None,
    entry: str | None = None,
    id: str | None = None,
    weight: str | None = None,
    event_value: Values = None,
    competing_value: Values = None,
    censored_value: Values = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> CohortFile:
    """Read a csv, tsv, xlsx, dta, sav or parquet file.

    Parameters
    ----------
    time, event, upper, competing, entry, id, weight : str
        The columns of ``y``. Names match in any case. All others are features, but a column
        called ``competing`` is taken for that.
    event_value : str, number or a list of them, optional
        Each value, or its label, that marks the event.
        Needed too where the column's name or labels suggest that 1 is censored.
    competing_value, censored_value : str, number or a list of them, optional
        The event column's other values. Each competing one is a cause, numbered in the order
        given. If only one value is left unnamed, it is censored.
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
    given = [time, event, upper, competing, entry, id, weight]
    roles = {role: name for role, name in zip(COLUMNS, given, strict=True) if name is not None}
    if len(set(map(plain_name, roles.values()))) < len(roles):
        raise ValueError(f"{', '.join(roles)} must be different columns.")
    numbers = [plain_name(name) for role, name in roles.items() if role != "id"]
    labels = [
        name for name in _as_list(categorical) + _as_list(id) if plain_name(name) not in numbers
    ]
    table = read_table(
        path, [time, event], categorical=labels, decimal=decimal, encoding=encoding, sheet=sheet
    )
    roles = {role: find_column(name, table.values) for role, name in roles.items()}
    dropped, declared = (
        [find_column(name, table.values) for name in _as_list(names)]
        for names in (drop, categorical)
    )
    for name in table.values.columns.difference([*roles.values(), *dropped]):
        if plain_name(name) == "competing" and not (competing or _as_list(competing_value)):
            roles["competing"] = name
            table.notes.append(
                f"{name!r} is read as the competing events. To censor them, drop it."
            )
    marks = [name for name, column in table.values.items() if _is_synthetic_mark(column)]
    features = _choose_features(
        table, [*roles.values(), *dropped, *marks], has_upper=upper is not None
    )
    blank_codes(table, _as_list(missing), features)
    y = _outcome(
        table, roles, Codes(*map(_as_list, (event_value, competing_value, censored_value)))
    )
    return CohortFile(_features(table, features, declared), y, path.name, table.notes, bool(marks))


def _as_list(option: object) -> list[str]:
    """Let one name or code stand for a list of one."""
    return [] if option is None else [str(item) for item in np.atleast_1d(np.array(option, object))]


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


def _outcome(table: Table, roles: dict[str, str], codes: Codes) -> pd.DataFrame:
    columns = {role: _labelled_numbers(table, table.values[name]) for role, name in roles.items()}
    name = roles["event"]
    if codes.competing and "competing" in roles:
        raise ValueError("Give --competing or --competing-value, and not both.")
    if not codes.event:
        refuse_censoring_flag(table, name)
    if any(codes):
        if not codes.event and (name in table.labels or not table.values[name].isin([0]).any()):
            raise ValueError(
                f"Name the event with --event-value: {name!r} holds {values_found(table, name)}."
            )
        columns["event"], causes = read_status(
            table, name, codes._replace(event=codes.event or ["1"])
        )
        columns["competing"] = columns.get("competing", causes)
    elif name in table.labels and not table.values[name].dropna().isin([0, 1]).all():
        columns["event"] = _read_truths(in_words(table, name))  # R stores no and yes as 1 and 2
    else:
        columns["event"] = _read_truths(table.values[name])
    if "id" in roles:  # as written, since 007 and 7 may be two people
        columns["id"] = as_spelled(table, roles["id"], True)
    if "competing" in roles:
        columns["competing"] = _read_truths(columns["competing"])
    words = Wording(**roles, how_to_recode="Name the event with --event-value.")
    return check_time_and_event(**columns, words=words).to_frame(table.values.index)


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
