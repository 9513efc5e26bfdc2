"""Keep codes as the file spells them, so that 042 and 42, or 250.1 and 250.10, stay apart."""

import re

import pandas as pd

from rtif._support.messages import listing
from rtif.features.levels import as_text, find_levels, has_leading_zero
from rtif.files.table import Table, distinct_cells

_WHOLE = re.compile(r"-?(0|[1-9]\d{0,14})([.,]0)?")
LABEL_MARK = " = "


def with_label(code: object, labels: dict) -> str:
    """Name a level "2 = Female", so that another file can meet it by its code or by its label."""
    return as_text(code) + (f"{LABEL_MARK}{labels[code].strip()}" if code in labels else "")


def as_spelled(table: Table, name: str, is_declared: bool) -> pd.Series:
    """Give a column's own text, if that was kept and says more than its numbers do."""
    column = table.values[name]
    if name not in table.text:
        return column
    text = table.text[name].where(column.notna())
    if not is_declared:  # its only leading zeros may have been a code for a gap
        return text if first_padded_code(distinct_cells(text)) else column
    spellings = distinct_cells(text)
    if all(map(_WHOLE.fullmatch, spellings)) and len(spellings) == column.nunique():
        return column
    return text


def first_padded_code(distinct: pd.Series) -> str | None:
    """Give a value with a leading zero, if there is one."""
    return next(iter(distinct[has_leading_zero(distinct)]), None)


def note_spellings(table: Table, distinct: pd.Series, levels: dict[str, int]) -> None:
    """Say which spellings are one level, and which stay apart though only their case differs."""
    numbers = pd.Series(find_levels(distinct, levels)).dropna()
    if not numbers.is_unique:
        merged = [listing(same) for _, same in distinct.groupby(numbers) if len(same) > 1]
        table.notes.append(f"{distinct.name!r}: read as one level: {'; '.join(merged[:5])}.")
    names = pd.Series(list(levels), dtype=object)
    if len(apart := names[names.map(str.casefold).duplicated(keep=False)]):
        table.notes.append(
            f"{distinct.name!r}: kept apart, though only case differs: {listing(apart)}."
        )
