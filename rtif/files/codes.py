"""Apply the codes that a user names: those for a gap, and those for the event."""

import numpy as np
import pandas as pd

from rtif._support.messages import cells_where, listing
from rtif.files.table import Table, find_column, plain_name
from rtif.outcome import as_floats


def blank_codes(table: Table, entries: list[str], features: list[str]) -> None:
    """Blank each ``CODE`` in every feature and each ``COL=CODE`` in its column, and note it."""
    for entry in entries:
        name, _, code = entry.rpartition("=")
        if name in ("", "<", ">"):  # as in the detection limit <=0.5
            names, code = features, entry
        else:
            names = [find_column(name, table.values)]
        n_before = table.blanked.total()
        for name in names:
            if (is_code := _holds_code(table, name, code)).any():
                table.values[name] = table.values[name].mask(is_code).infer_objects()
                table.blanked[name] += int(is_code.sum())
        if table.blanked.total() == n_before:
            table.notes.append(f"--missing {entry} matches no cell.")
    table.notes += [f"{name!r}: {n:,} codes blanked." for name, n in table.blanked.items() if n]


def _holds_code(table: Table, name: str, code: str) -> pd.Series:
    """Prefer the cells that are spelled as typed: among codes, 250.10 is not 250.1."""
    if name in table.text and (is_same := table.text[name] == code.strip()).any():
        return is_same & table.values[name].notna()
    return _equals(table.values[name], code)


def values_found(table: Table, name: str) -> str:
    """List a column's values, each with its label."""
    labels, values = table.labels.get(name, {}), table.values[name].dropna().astype(object).unique()
    shown = (f"{listing([v])} ({labels[v]})" if v in labels else v for v in sorted(values, key=str))
    return listing(shown)


def in_words(table: Table, name: str) -> pd.Series:
    """Give a column with each code that has a label replaced by it."""
    column, labels = table.values[name].astype(object), table.labels.get(name, {})
    return column.map(lambda value: labels.get(value, value)) if labels else column


def flag_events(table: Table, name: str, event_values: list[str]) -> pd.Series:
    """Give 1 where a column has one of these values or labels, and 0 elsewhere. Gaps stay gaps."""
    status, words = table.values[name].astype(object), in_words(table, name)
    is_event = pd.Series(False, status.index)
    for value in event_values:
        # The label comes first: R stores a factor of 0 and 1 as the codes 1 and 2.
        if not (matches := _equals(words, value)).any():
            matches = _equals(status, value)
        if not matches.any():
            found = values_found(table, name)
            raise ValueError(f"No row has {value} in {name!r}, which holds {found}.")
        is_event |= matches
    if (is_code := ~is_event & (as_floats(status) < 0)).any():
        raise ValueError(
            f"{name!r} has {cells_where(status, is_code)}, which may mean unknown. "
            "Remove those rows, or recode them as censored."
        )
    others = words[~is_event].value_counts()
    kinds = ", ".join(f"{listing([value])} ({n:,})" for value, n in others.items())
    table.notes.append(f"Counted as censored: {kinds or 'no one'}.")
    return is_event.astype(float).where(status.notna())


def _equals(column: pd.Series, typed: str) -> pd.Series:
    """Compare with a value that was typed: as a number if it is one, or else as text."""
    try:
        number = float(typed)
    except ValueError:
        words = [] if column.dtype.kind in "iuf" else column.dropna().drop_duplicates()
        return column.isin([word for word in words if plain_name(word) == plain_name(typed)])
    numbers = as_floats(column).to_numpy()
    # Stata's usual type has single precision, in which 99.9 is 99.9000015.
    with np.errstate(over="ignore"):
        singles = numbers.astype(np.float32)
        if np.array_equal(singles, numbers, equal_nan=True):
            number = float(np.float32(number))
    return pd.Series(numbers == number, column.index)
