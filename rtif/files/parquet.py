"""Read a Parquet file, with any columns that pandas stored as its index."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq

from rtif.files import limits
from rtif.files.table import Table, blaming_the_file, plain_name

_DAMAGED = "it is damaged, or not a .parquet file"


def read_parquet(path: Path, names: Sequence[str]) -> Table:
    """Read the table. An index is a column like any other, unless it only labels the rows."""
    with blaming_the_file(_DAMAGED):
        meta = pq.read_metadata(path)
    unpacked = sum(meta.row_group(n).total_byte_size for n in range(meta.num_row_groups))
    limits.check_size(rows=meta.num_rows, columns=meta.num_columns, n_bytes=unpacked)
    with blaming_the_file(_DAMAGED), pq.ParquetFile(path) as file:
        values = file.read().to_pandas()

    notes = []
    for place, name in enumerate(values.index.names):
        if name is None or name in values.columns:
            continue
        level = values.index.get_level_values(place)
        if level.is_unique and plain_name(name) not in map(plain_name, names):
            notes.append(f"The index {name!r} labels the rows, and is left out.")
        else:
            values[name] = level.array
    return Table(values.set_axis(range(1, len(values) + 1)), notes=notes)
