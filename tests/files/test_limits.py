import struct
import tracemalloc
from itertools import count

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rtif.elsa.reading import read_columns
from rtif.files import limits
from rtif.files.cells import gather
from tests.files.reading import TABLE, WRITERS, assert_clean, read


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    ("limit", "size"), [("MAX_ROWS", 4), ("MAX_COLUMNS", 4), ("MAX_CELLS", 16)]
)
def test_a_table_may_reach_a_limit_and_not_pass_it(tmp_path, monkeypatch, suffix, limit, size):
    path = tmp_path / f"a.{suffix}"
    WRITERS[suffix](TABLE, path)
    monkeypatch.setattr(limits, limit, size)
    assert_clean(read(path))
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(ValueError, match=f"{size - 1} {limit[4:].lower()}"):
        read(path)


@pytest.mark.parametrize("suffix", ["xlsx", "zsav", "parquet"])
def test_a_compressed_file_is_judged_by_its_unpacked_size(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"a.{suffix}"
    table = pd.DataFrame(
        {"time": 1, "event": 1, "remark": [f"{n:x<500}" + str(n) for n in range(300)]}
    )
    if suffix == "zsav":
        pyreadstat.write_sav(table, path, compress=True)
    else:
        WRITERS[suffix](table, path)
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert path.stat().st_size < limits.MAX_BYTES
    with pytest.raises(ValueError, match="more than 100,000 bytes"):
        read(path)


@pytest.mark.parametrize("cell", ["x" * 500, b"x" * 500, ["x" * 500], [0] * 500], ids=type)
def test_what_parquet_stores_once_counts_each_time_it_is_used(tmp_path, monkeypatch, cell):
    pd.DataFrame({"time": 1, "event": 1, "remark": [cell] * 1000}).to_parquet(
        tmp_path / "a.parquet"
    )
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="more than 100,000 bytes"):
        read(tmp_path / "a.parquet")


def test_a_parquet_category_stays_small(tmp_path, monkeypatch):
    table = pd.DataFrame({"time": 1, "event": 1, "remark": pd.Categorical(["x" * 500] * 1000)})
    table.to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert len(read(tmp_path / "a.parquet").X) == 1000


def test_text_is_also_counted_as_it_is_gathered(monkeypatch):
    # Excel stores a repeated text once, so a workbook's stated size can be far too small.
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="more than 100,000 bytes"):
        gather((1, ["remark"]), ((number, ["x" * 500]) for number in count(2)))


def test_the_claimed_number_of_rows_is_checked_before_any_is_read(tmp_path):
    TABLE.to_stata(tmp_path / "a.dta", version=117)
    claim = (
        (tmp_path / "a.dta").read_bytes().replace(b"<N>\4\0\0\0", b"<N>" + struct.pack("<I", 10**7))
    )
    with pytest.raises(ValueError, match="more than 5,000,000 rows"):
        read(tmp_path / "a.dta", claim)


def test_an_endless_line(tmp_path):
    with pytest.raises(ValueError, match="2,000,000 characters"):
        read(tmp_path / "a.csv", "x" * 3_000_000)


def test_only_the_columns_that_are_read_from_elsa_count(tmp_path, monkeypatch):
    TABLE.to_csv(tmp_path / "a.tab", sep="\t")
    monkeypatch.setattr(limits, "MAX_CELLS", 4)
    assert read_columns(tmp_path / "a.tab", ["time"]).shape == (4, 1)
    with pytest.raises(ValueError, match="more than 4 cells"):
        read_columns(tmp_path / "a.tab", ["time", "event"])


def test_cells_are_not_all_held_as_python_strings(tmp_path):
    values = np.random.default_rng(0).random((5_000, 30))
    table = pd.DataFrame(values).add_prefix("x").assign(time=1, event=1)
    table.to_csv(tmp_path / "a.csv", index=False)
    tracemalloc.start()
    try:
        X = read(tmp_path / "a.csv").X
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.array_equal(X, values)
    assert peak < 40 * values.size  # a string of these digits takes about 70 bytes
