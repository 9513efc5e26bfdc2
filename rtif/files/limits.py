"""How large a table may be. Each reader asks before it spends the memory."""

MAX_BYTES = 2 * 10**9
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
MAX_LINE = 2_000_000  # characters


def check_size(*, rows: int = 0, columns: int = 0, n_bytes: int = 0) -> None:
    """Refuse a table that is beyond any limit. A compressed one gives its unpacked bytes."""
    for found, most, unit in [
        (n_bytes, MAX_BYTES, "bytes of data"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if found > most:
            raise ValueError(
                f"it has more than {most:,} {unit}, which is the limit. "
                "Save a copy with only the rows and columns that you need."
            )


def most_rows(columns: int) -> int:
    """Give the number of rows that a table of this width may have."""
    return min(MAX_ROWS, MAX_CELLS // max(columns, 1))
