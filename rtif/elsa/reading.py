"""Find ELSA's files in a download, and read the few columns that are needed."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rtif._support.messages import cells_where, listing, rows_where
from rtif.files import limits
from rtif.files.cells import gather
from rtif.files.delimited import read_lines
from rtif.files.labelled import read_metadata, read_statistical
from rtif.files.numbers import parse_plain
from rtif.outcome import as_floats

FORMATS = ("dta", "sav", "tab")

_PADDING = ' "\n'


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """Give the names that a codebook pattern matches, whole and in any case."""
    expression = re.compile(pattern, re.IGNORECASE)
    return [name for name in names if name and expression.fullmatch(name)]


def data_files(download: Path) -> list[Path]:
    """List the Stata, SPSS and tab files at any depth of a folder."""
    # macOS keeps a file's icon and tags in a hidden twin, whose name starts with "._".
    visible = (path for path in download.rglob("[!.]*") if path.is_file())
    return sorted(path for path in visible if path.suffix[1:].lower() in (*FORMATS, "zsav"))


def find_files(download: Path, patterns: Mapping[str, str]) -> dict[str, Path]:
    """Give the one file that each codebook entry's pattern matches."""
    if not download.is_dir():
        raise ValueError(f"{download} is not a folder. Unzip the download, and name its folder.")
    files = data_files(download)
    found = {
        entry: [path for path in files if matching(pattern, [path.stem])]
        for entry, pattern in patterns.items()
    }
    if absent := [f"{entry} ({patterns[entry]})" for entry, paths in found.items() if not paths]:
        raise ValueError(
            f"Under {download} there is no .dta, .sav or .tab file for {', '.join(absent)}. "
            "Unzip the whole of study 5050 there or, if a file has a new name, give it with "
            "--codebook."
        )
    for entry, paths in found.items():
        if len(paths) > 1:
            names = " and ".join(str(path.relative_to(download)) for path in paths)
            raise ValueError(
                f"More than one file could be {entry}: {names}. Name a folder that holds one "
                "edition in one format, or move the others away."
            )
    return {entry: paths[0] for entry, paths in found.items()}


def read_columns(path: Path, patterns: Iterable[str]) -> pd.DataFrame:
    """Read the columns that match any pattern, as numbers, with lower-case names.

    ELSA's negative codes are kept, even where SPSS declares them missing: what they
    mean depends on the column.
    """
    try:
        limits.check_size(n_bytes=path.stat().st_size)
        read = _read_tab if path.suffix.lower() == ".tab" else _read_statistical
        table = read(path, patterns)
        return pd.DataFrame({name: _numbers(column) for name, column in table.items()})
    except ValueError as error:
        raise ValueError(
            f"{path.name} cannot be read: {str(error).rstrip('.')}. "
            "Use the file as it came in the download."
        ) from None


def index_by_person(table: pd.DataFrame, id_column: str, path: Path) -> pd.DataFrame:
    """Label rows by the person's id, which must be there and must not repeat."""
    ids = table[id_column]
    if (is_bad := ~ids.between(1, 2**53) | (ids % 1 != 0)).any():
        raise ValueError(
            f"{path.name} has no valid {id_column} in {rows_where(is_bad)}. "
            "Use the file as it came in the download."
        )
    if (is_repeat := ids.duplicated(keep=False)).any():
        raise ValueError(
            f"{path.name} has duplicate values of {id_column}, in {rows_where(is_repeat)}. "
            "Each person must have one row: use the file as it came in the download."
        )
    return table.set_axis(pd.Index(ids, dtype="int64", name="idauniq"))


def _choose(stored: list[str], patterns: Iterable[str]) -> dict[str, str]:
    """Give the lower-case name of each stored column that is wanted."""
    plain = [name.strip(_PADDING).lower() for name in stored]
    wanted = matching("|".join(f"(?:{pattern})" for pattern in patterns), plain)
    if twins := [name for name, n in Counter(wanted).items() if n > 1]:
        raise ValueError(f"it has more than one column called {listing(twins)}")
    return {stored[plain.index(name)]: name for name in wanted}


def _read_statistical(path: Path, patterns: Iterable[str]) -> pd.DataFrame:
    if not (names := _choose(read_metadata(path).column_names, patterns)):
        return pd.DataFrame()
    # SPSS may declare age -7 missing. Stata's lettered gaps can simply be blank.
    table, _ = read_statistical(path, list(names), user_missing=path.suffix.lower() != ".dta")
    return table.rename(columns=names)


def _read_tab(path: Path, patterns: Iterable[str]) -> pd.DataFrame:
    # Only numbers are kept, so the encoding of text answers does not matter. Nor do quotation
    # marks: a stray one in a text answer must not swallow the next rows.
    lines = enumerate(read_lines(path, None, errors="replace"), start=1)
    start, first_line = next(((n, line) for n, line in lines if line.strip()), (1, ""))
    header = first_line.split("\t")
    if "\0" in first_line or sum(bool(name.strip()) for name in header) < 2:
        raise ValueError(
            f"it should be UTF-8 text that starts with column names between tabs, but starts "
            f"{first_line[:40]!r}"
        )
    names = _choose(header, patterns)
    # Blanks at the end of a row may be left off, but a row with no line ending was cut short.
    split = ((number, line.split("\t")) for number, line in lines)
    rows = ((n, row + [""] * (len(header) - len(row)) * row[-1].endswith("\n")) for n, row in split)
    cells = gather((start, header), rows, [header.index(name) for name in names], advice="")
    texts = (pc.utf8_trim(cells.columns.pop(0), _PADDING) for _ in names)  # freed as we go
    columns = {name: np.array(parse_plain(next(texts), ".")) for name in names.values()}
    return pd.DataFrame(columns, np.subtract(cells.row_numbers, start)).dropna(how="all")


def _numbers(column: pd.Series) -> pd.Series:
    numbers = as_floats(column)
    if (is_text := ~np.isfinite(numbers) & column.notna()).any():
        raise ValueError(
            f"{column.name} should hold numbers, but has {cells_where(column, is_text)}"
        )
    return numbers
