"""Read Stata and SPSS files, whose columns carry labels and declared gaps."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from rtif.files import limits
from rtif.files.table import Table, blaming_the_file
from rtif.outcome import as_floats

# A whole label, since "refused surgery" is an answer. "No response" is one too, in a trial.
_NON_RESPONSE = re.compile(
    r"(refus(ed|al)( to answer)?|do ?n.?t know|(item )?not (applicable|asked|answered|known|stated)"
    r"|inapplicable|no answer|missing|unknown|n/a|dk)",
    re.IGNORECASE,
)
# Only its display format tells a date from a number: first Stata's formats, then SPSS's.
_DATE_FORMAT = re.compile(r"%-?(t[bcCdhmqw]|d)|[AEJS]?DATE|[DM]?TIME|YMDHMS|MOYR|QYR|WKYR")


def read_labelled(path: Path, encoding: str | None) -> Table:
    """Read a table and its value labels, and blank the codes that stand for no answer."""
    n_declared = _count_declared_gaps(path, encoding)
    values, meta = read_statistical(path, encoding=encoding)
    table = Table(values.infer_objects(), meta.variable_value_labels)
    table.descriptions = {name: text for name, text in meta.column_names_to_labels.items() if text}
    # R's foreign::write.dta signs its files, and writes a gap in text as NA.
    gaps = ["NA"] if (meta.file_label or "").startswith("Written by R.") else []
    for name, column in table.values.items():
        is_code = column.isin(gaps + _non_response_codes(column, table.labels.get(name, {})))
        table.blanked[name] = n_declared[name] + int(is_code.sum())
        if _DATE_FORMAT.match(meta.original_variable_types[name] or ""):
            # Dates are refused or dropped, so the type matters and the unit does not.
            table.values[name] = pd.to_timedelta(as_floats(column).clip(-1e18, 1e18))
        elif is_code.any():
            table.values[name] = column.mask(is_code)
    return table


def read_statistical(
    path: Path, columns: list[str] | None = None, **options: Any
) -> tuple[pd.DataFrame, Any]:
    """Give pyreadstat's table and metadata, if the columns that are wanted are not too large."""
    meta = read_metadata(path, options.get("encoding"))
    widths = [meta.variable_storage_width[name] for name in columns or meta.column_names]
    n_rows = meta.number_rows or 0
    limits.check_size(rows=n_rows, columns=len(widths), n_bytes=n_rows * sum(widths))
    # A few programs do not record the number of rows. To pyreadstat, 0 is no limit.
    row_limit = limits.most_rows(len(widths)) + 1 if meta.number_rows is None else 0
    values, meta = _read(path, usecols=columns, row_limit=row_limit, **options)
    limits.check_size(rows=len(values), columns=len(widths))
    return values.set_axis(range(1, len(values) + 1)), meta


def read_metadata(path: Path, encoding: str | None = None) -> Any:
    """Give the names, types and labels, without reading any row."""
    return _read(path, metadataonly=True, encoding=encoding)[1]


def _read(path: Path, **options: Any) -> tuple[Any, Any]:
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    with blaming_the_file(f"it is damaged, not a {path.suffix} file, or in another encoding"):
        # pyreadstat knows only some date formats, and overflows on a code such as 99999999.
        return read(path, disable_datetime_conversion=True, **options)


def _count_declared_gaps(path: Path, encoding: str | None) -> Counter[str]:
    # This takes a reading of its own: asked to keep these codes, pyreadstat reads a plain
    # Stata gap in a column of whole numbers as 0.
    coded, meta = read_statistical(path, encoding=encoding, user_missing=True)
    counts: Counter[str] = Counter()
    for name, column in coded.items():
        is_code = column.isin(meta.missing_user_values.get(name, []))  # Stata's .a to .z
        for span in meta.missing_ranges.get(name, []):
            is_code |= column.between(span["lo"], span["hi"])
        counts[name] = int(is_code.sum())
    return counts


def _non_response_codes(column: pd.Series, labels: dict) -> list:
    codes = [
        code
        for code, label in labels.items()
        if _NON_RESPONSE.fullmatch(label.strip())
        or (
            str(code).startswith("-")
            and (_NON_RESPONSE.search(label) or "response" in label.lower())
        )
    ]
    if labels and column.dtype.kind in "if":
        # In a measurement, whose values mostly have no label, labelled negatives are reasons
        # for a gap ("no sample taken"). In a scale that runs below zero, they are answers.
        values = pd.Series(column.dropna().unique())
        below, labelled = values < 0, values.isin(list(labels))
        if labelled[below].all() and labelled[~below].mean() < 0.5:
            codes += list(values[below])
    return codes
