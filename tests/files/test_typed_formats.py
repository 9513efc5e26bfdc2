"""Stata, SPSS and Parquet files, whose columns have types."""

import pandas as pd
import pyreadstat
import pytest

from tests.files.reading import TABLE, assert_clean, read

WRITERS = {
    "dta": lambda table, path: table.to_stata(path, write_index=False),
    "sav": pyreadstat.write_sav,
    "parquet": pd.DataFrame.to_parquet,
}


@pytest.mark.parametrize(
    ("suffix", "display"),
    [("dta", display) for display in ("%td", "%tdDD/NN/CCYY", "%tm", "%tc", "%-td", "%d")]
    + [("sav", display) for display in ("DATE11", "MOYR8", "QYR8", "WKYR10", "TIME8")],
)
def test_a_date_in_any_format_is_refused_and_can_be_dropped(tmp_path, suffix, display):
    path, table = tmp_path / f"a.{suffix}", TABLE.assign(seen=[21915, 22000, None, 99999999])
    getattr(pyreadstat, f"write_{suffix}")(table, path, variable_format={"seen": display})
    with pytest.raises(ValueError, match="'seen' holds dates"):
        read(path)
    assert_clean(read(path, drop="seen"))


@pytest.mark.parametrize("suffix", ["dta", "parquet"])
def test_a_typed_code_matches_in_single_precision(tmp_path, suffix):
    table = TABLE.fillna({"marker": 99.9}).astype({"marker": "float32"})
    WRITERS[suffix](table, tmp_path / f"a.{suffix}")
    assert_clean(read(tmp_path / f"a.{suffix}", missing="marker=99.9"))


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_blank_status_is_not_counted_as_censored(tmp_path, suffix):
    WRITERS[suffix](TABLE.assign(event=["dead", "alive", "dead", ""]), tmp_path / f"a.{suffix}")
    with pytest.raises(ValueError, match="'event' is missing in row 4"):
        read(tmp_path / f"a.{suffix}", event_value="dead")


def test_an_old_stata_file_takes_the_encoding_that_is_named(tmp_path):
    stored = "чай".encode("cp1251").decode("latin-1")
    TABLE.assign(region=stored).to_stata(tmp_path / "a.dta", write_index=False, version=117)
    assert set(read(tmp_path / "a.dta", encoding="cp1251").X["region"]) == {"чай"}


def test_a_parquet_index_is_kept_unless_it_only_labels_the_rows(tmp_path):
    path = tmp_path / "a.parquet"
    TABLE.assign(name=list("abcd")).set_index(["name", "time", "region"]).to_parquet(path)
    data = read(path)
    assert_clean(data)
    assert data.notes == ["The index 'name' labels the rows, and is left out."]

    pd.concat([TABLE] * 6).set_axis(pd.Index([*range(12)] * 2, name="id")).to_parquet(path)
    with pytest.raises(ValueError, match="'id' looks like an identifier, and it repeats"):
        read(path)
