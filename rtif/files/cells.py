"""Gather the rows of a text file or a sheet into columns of text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rtif._support.messages import listing
from rtif.files import limits
from rtif.files.table import plain_name

HEADER_WITHIN = 50  # rows
_BATCH = 400  # rows

#: A row's number in the file, and its cells.
Row = tuple[int, list[str]]


class Cells(NamedTuple):
    """A table of text. Arrow holds it in a third of the memory that Python's strings take."""

    names: list[str]
    row_numbers: list[int]
    columns: list[pa.ChunkedArray]


def is_header(cells: Iterable[object], names: Sequence[str]) -> bool:
    """Say whether a row holds all of `names`."""
    return set(map(plain_name, names)) <= set(map(plain_name, set(cells)))


def no_header_error(rows: Iterable[list[str]], names: Sequence[str]) -> ValueError:
    """Show the likeliest header: of the rows with most cells, the first."""
    likeliest = max(rows, key=lambda row: sum(map(bool, row)), default=[])
    shown = listing((cell[:60] for cell in likeliest), most=40)
    return ValueError(
        f"none of its first {HEADER_WITHIN} rows names the columns {listing(names)}. "
        f"The header seems to be {shown or 'missing'}."
    )


def named_width(header: list[str]) -> int:
    """Count the columns up to the last one that has a name."""
    return max((place for place, name in enumerate(header, 1) if name.strip()), default=0)


def gather(header: Row, body: Iterable[Row]) -> Cells:
    """Turn rows into columns, a batch at a time, so that few Python strings exist at once."""
    width = named_width(header[1])
    rows = _fitted(body, width, header[0])
    row_numbers: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    n_bytes = 0
    while batch := dict(islice(rows, _BATCH)):
        row_numbers += batch
        cells = pa.array(batch.values(), pa.list_(pa.string())).flatten()
        n_bytes += cells.buffers()[-1].size  # a workbook states repeated text only once
        limits.check_size(n_bytes=n_bytes)
        starts = np.arange(len(batch)) * width
        for place, column in enumerate(chunks):
            column.append(cells.take(starts + place))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return Cells(header[1][:width], row_numbers, columns)


def _fitted(body: Iterable[Row], width: int, header_number: int) -> Iterator[Row]:
    """Skip empty rows, and refuse any whose cells might land in the wrong columns."""
    for number, row in body:
        if not any(map(str.strip, row)):
            continue
        if len(row) < width or any(map(str.strip, row[width:])):
            raise ValueError(
                f"line {number} has {len(row)} cells, but the header in line {header_number} "
                f"names {width}. Name every column, remove any notes around the table and, in a "
                "text file, put quotes round cells that hold the separator. Between spaces, "
                "write a gap as NA."
            )
        del row[width:]
        yield number, row
