"""Checks of settings, and pieces of error messages, so that all read in the same way."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

import pandas as pd


def listing(values: Iterable[object], most: int = 5) -> str:
    """Show the first few values, and count the rest."""
    items = [repr(v) if isinstance(v, str) else str(v).removesuffix(".0") for v in values]
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def check_choice(value: object, name: str, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}; not {value!r}.")


def check_count(value: Any, name: str, least: int = 1) -> int:
    """Give a setting that must be a whole number."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def rows_where(is_bad: pd.Series) -> str:
    """Name the first rows where a check failed, by their index labels."""
    labels = is_bad.index[is_bad.to_numpy()]
    return f"{'row' if len(labels) == 1 else 'rows'} {listing(labels)}"


def cells_where(column: pd.Series, is_bad: pd.Series) -> str:
    """Name the first bad values of a column, and their rows."""
    return f"{listing(column[is_bad.to_numpy()].astype(object).unique())} in {rows_where(is_bad)}"
