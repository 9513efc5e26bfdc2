"""Choose the reader for a file, and give every format's table the same form."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from rtif.files import limits
from rtif.files.delimited import read_delimited
from rtif.files.labelled import read_labelled
from rtif.files.parquet import read_parquet
from rtif.files.table import Table, column_name, plain_name
from rtif.files.workbook import read_workbook

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat")
_WORKBOOKS = (".xlsx", ".xlsm")
_LABELLED = (".dta", ".sav", ".zsav")
_FORMATS = (*_TEXT, *_WORKBOOKS, *_LABELLED, ".parquet")
_FIXED_SPACES = str.maketrans("\u00a0\u202f", "  ")  # as in a German or French "12 %"


def read_table(
    path: Path,
    names: Sequence[str],
    *,
    categorical: Sequence[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read the table that has the columns `names`, or say why it cannot be read."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if not all(map(plain_name, names)):
        raise ValueError("A column's name cannot be blank.")
    try:
        table = _read(path, names, categorical, decimal, encoding, sheet)
        if table.values.empty:
            raise ValueError("it has no rows.")
        table.values = _tidy(table.values)
        table.text = {name: _tidy_text(text) for name, text in table.text.items()}
    except ValueError as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from None
    except MemoryError:
        raise ValueError(f"{path.name} cannot be read: there is not enough memory.") from None
    return table


def _read(
    path: Path,
    names: Sequence[str],
    categorical: Sequence[str],
    decimal: str | None,
    encoding: str | None,
    sheet: str | None,
) -> Table:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise ValueError("it is a folder." if path.is_dir() else "there is no such file.")
    if suffix not in _FORMATS:
        raise ValueError(f"it must be saved as one of {', '.join(_FORMATS)}.")
    limits.check_size(n_bytes=path.stat().st_size)
    if suffix in _TEXT:
        return read_delimited(path, names, categorical, decimal, encoding)
    if suffix in _WORKBOOKS:
        return read_workbook(path, names, categorical, decimal, sheet)
    if decimal == ",":
        raise ValueError("--decimal is for text files and workbooks. Store these cells as numbers.")
    return read_labelled(path, encoding) if suffix in _LABELLED else read_parquet(path, names)


def _tidy(values: pd.DataFrame) -> pd.DataFrame:
    """Name the unnamed columns as pandas does, drop the empty ones of them, and refuse twins."""
    columns, seen = {}, set()
    for place, (stored, column) in enumerate(values.items()):
        if not str(stored).strip() and column.isna().all():
            continue
        name = column_name(stored, place)
        if plain_name(name) in seen:
            raise ValueError(f"more than one column is called {name!r}. Rename or remove one.")
        seen.add(plain_name(name))
        is_text = column.dtype == object or isinstance(column.dtype, pd.StringDtype)
        columns[name] = _tidy_text(column.astype(object)) if is_text else column
    return pd.DataFrame(columns, copy=False)


def _tidy_text(column: pd.Series) -> pd.Series:
    """Make a gap of blank text, and write each accent and each space in one way."""
    if infer_dtype(column) == "string":  # text repeats, so each distinct cell is tidied once
        return column.map({cell: _tidy_cell(cell) for cell in set(column.dropna())})
    return column.map(_tidy_cell)


def _tidy_cell(cell: object) -> object:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip()).translate(_FIXED_SPACES) or np.nan
    return cell
