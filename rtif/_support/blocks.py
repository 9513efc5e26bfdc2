"""Work through a large matrix a part at a time."""

_BLOCK_CELLS = 4_000_000


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Divide a matrix's rows, so that no step copies more than about 30 MB, or outlasts Ctrl-C."""
    size = _BLOCK_CELLS // max(n_columns, 1) + 1
    return [slice(first, first + size) for first in range(0, max(n_rows, 1), size)]
