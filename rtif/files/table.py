"""What every reader gives, and how its columns are found by name."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from rtif._support.messages import listing


@dataclass(repr=False)
class Table:
    """A file's values, and what else the file says about them.

    Attributes
    ----------
    values : DataFrame
        Rows are labelled by their place in the file.
    labels : dict
        The labels of each column's codes.
    descriptions : dict
        Each column's own label, as Stata and SPSS keep it.
    text : dict
        The cells as they were written, for the columns of a text file or sheet that may be codes.
    blanked : Counter
        How many codes in each column were turned into gaps.
    notes : list of str
        Whatever else the user should know.
    """

    values: pd.DataFrame
    labels: dict[str, dict] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    text: dict[str, pd.Series] = field(default_factory=dict)
    blanked: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def plain_name(name: object) -> str:
    """Give the form in which names are compared: no padding, no case, one way to write é."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split()).casefold()


def column_name(stored: object, place: int) -> str:
    """Name a column without padding or, if it has no name, as pandas does."""
    return str(stored).strip() or f"Unnamed: {place}"


def find_column(name: str, table: pd.DataFrame) -> str:
    """Give the table's own spelling of a name that was typed."""
    for column in table:
        if plain_name(column) == plain_name(name):
            return column
    raise ValueError(f"There is no column {name!r}. There are {listing(table.columns, most=40)}.")


@contextmanager
def blaming_the_file(complaint: str) -> Iterator[None]:
    """Turn a library's failure into a message: on a damaged file it may raise anything."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{complaint} ({error}).") from None
