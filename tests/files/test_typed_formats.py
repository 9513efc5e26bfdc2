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


def write_as_factor(path, name, levels, codes):
    """Store a column as haven stores an R factor: codes from 1, with the levels as labels."""
    write = getattr(pyreadstat, f"write_{path.suffix[1:]}")
    write(
        TABLE.assign(**{name: codes}),
        path,
        variable_value_labels={name: dict(enumerate(levels, 1))},
    )
    return path


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize(
    ("levels", "event_value"),
    [(["0", "1"], None), (["0", "1"], 1), (["0", "1"], 2), (["No", "Yes"], None), (["a", "b"], 2)],
)
def test_an_event_that_was_a_factor(tmp_path, suffix, levels, event_value):
    path = write_as_factor(tmp_path / f"a.{suffix}", "event", levels, [2, 1, 2, 1])
    assert_clean(read(path, event_value=event_value))


def test_a_status_in_other_words_is_shown_by_its_labels(tmp_path):
    path = write_as_factor(tmp_path / "a.dta", "event", ["alive", "dead"], [2, 1, 2, 1])
    with pytest.raises(ValueError, match=r"holds 'alive', 'dead'.*--event-value"):
        read(path)


def test_a_time_that_was_a_factor(tmp_path):
    levels = ["0", "1200.5", "30", "7"]
    assert_clean(read(write_as_factor(tmp_path / "a.dta", "time", levels, [2, 3, 1, 4])))


def test_na_in_text_is_a_gap_only_if_r_wrote_the_file(tmp_path):
    path, table = tmp_path / "a.dta", TABLE.fillna({"region": "NA"})
    table.to_stata(path, write_index=False, data_label="Written by R.              ")
    assert_clean(read(path))
    table.to_stata(path, write_index=False)
    assert "NA" in set(read(path).X["region"])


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
