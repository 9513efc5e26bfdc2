"""Which value is the event, and which digits are codes."""

import openpyxl
import pytest

from rtif.features import FeatureEncoding
from tests.files.reading import TABLE, WRITERS, assert_clean, read

REVERSED = TABLE.assign(event=1 - TABLE["event"])


def saved(tmp_path, table, suffix="csv", **options):
    WRITERS[suffix](table, tmp_path / f"a.{suffix}", **options)
    return tmp_path / f"a.{suffix}"


@pytest.mark.parametrize(
    "name",
    [
        *("CNSR", "censored", "cens", "is_censored", "osCensor", "Alive", "survived", "event_free"),
        *("status (1=censored, 0=dead)", "dead=0 alive=1"),
    ],
)
def test_a_name_that_says_censored_is_not_read_as_the_event(tmp_path, name):
    path = saved(tmp_path, REVERSED.rename(columns={"event": name}))
    with pytest.raises(ValueError, match=r"may mark who is censored.*--event-value 0"):
        read(path, event=name)
    assert_clean(read(path, event=name, event_value=0))
    assert read(path, event=name, event_value=1).y["event"].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "name", ["uncensored", "not_censored", "licensed", "survival_status", "s (0=censored, 1=dead)"]
)
def test_other_names_are_read_as_the_event(tmp_path, name):
    assert_clean(read(saved(tmp_path, TABLE.rename(columns={"event": name})), event=name))


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize(
    "labels",
    [
        {"variable_value_labels": {"event": {0: "Relapse", 1: "Censored"}}},
        {"variable_value_labels": {"event": {1: "Alive"}}},
        {"variable_value_labels": {"event": {0: "Dead"}}},
        {"variable_value_labels": {"event": {0: "Relapse", 1: "No relapse"}}},
        {"column_labels": {"event": "Censoring indicator"}},
        {"column_labels": {"event": "Status: 0 = dead, 1 = alive"}},
    ],
)
def test_labels_that_say_censored(tmp_path, suffix, labels):
    path = saved(tmp_path, REVERSED, suffix, **labels)
    with pytest.raises(ValueError, match=r"label.*--event-value"):
        read(path)
    assert_clean(read(path, event_value=0))


@pytest.mark.parametrize(
    "labels",
    [
        {"variable_value_labels": {"cens": {0: "Censored", 1: "Not censored"}}},
        {"column_labels": {"cens": "1 if died, 0 if censored"}},
    ],
)
def test_labels_can_clear_a_doubtful_name(tmp_path, labels):
    path = saved(tmp_path, TABLE.rename(columns={"event": "cens"}), "dta", **labels)
    assert_clean(read(path, event="cens"))


def test_several_kinds_of_censoring(tmp_path):
    path = saved(tmp_path, TABLE.assign(event=[0, 1, 0, 2]).rename(columns={"event": "CNSR"}))
    with pytest.raises(ValueError, match=r"holds 0, 1, 2.*--event-value 0"):
        read(path, event="CNSR")
    assert_clean(read(path, event="CNSR", event_value=0, censored_value=[1, 2]))


def test_several_values_may_mark_the_event_and_each_must_occur(tmp_path):
    path = saved(tmp_path, TABLE.assign(event=[1, 0, 2, 3]))
    assert_clean(read(path, event_value=[1, "2"], censored_value=[0, 3]))
    with pytest.raises(ValueError, match="No row has 4 in 'event', which holds 0, 1, 2, 3"):
        read(path, event_value=[1, 4])


@pytest.mark.parametrize("suffix", WRITERS)
def test_leading_zeros_make_a_category(tmp_path, suffix):
    data = read(saved(tmp_path, TABLE.assign(site=["007", "7", "120", None]), suffix))
    assert list(data.X["site"].cat.categories) == ["007", "120", "7"]
    assert data.X["site"].isna().sum() == 1
    assert "'site' has leading zeros" in data.notes[0]


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_declared_column_keeps_its_text(tmp_path, suffix):
    codes = ["250.1", "250.10", "1E3", "1000"]
    path = saved(tmp_path, TABLE.assign(dx=codes), suffix)
    assert read(path, categorical="DX").X["dx"].tolist() == codes


def test_a_code_for_a_gap_is_matched_as_it_is_spelled(tmp_path):
    path = saved(tmp_path, TABLE.assign(dx=["250.1", "250.10", "NA", "9"]))
    found = read(path, categorical="dx", missing="dx=250.10").X["dx"]
    assert found.dropna().tolist() == ["250.1", "9"]


def test_true_numbers_in_a_declared_column_of_a_sheet(tmp_path):
    path = saved(tmp_path, TABLE.assign(dx=[250.1, "250.10", 0.05, 42]), "xlsx")
    assert read(path, categorical="dx").X["dx"].tolist() == ["250.1", "250.10", "0.05", "42"]


def test_zeros_that_a_sheets_format_shows(tmp_path):
    path = saved(tmp_path, TABLE.assign(site=[None, 7, 120, 7]), "xlsx")
    book = openpyxl.load_workbook(path)
    for cell in book.active["E"]:
        cell.number_format = "000"
    book.save(path)
    assert list(read(path).X["site"].cat.categories) == ["007", "120"]


@pytest.mark.parametrize("suffix", ["dta", "sav", "parquet"])
def test_digits_that_are_stored_as_text_must_be_declared(tmp_path, suffix):
    path = saved(tmp_path, TABLE.assign(site=["12", "340", "5", "5"]), suffix)
    with pytest.raises(ValueError, match=r"(?s)'site' has digits as text.*--categorical"):
        read(path)
    assert list(read(path, categorical="site").X["site"].cat.categories) == ["12", "340", "5"]


def test_an_outcome_with_leading_zeros_is_numbers_and_so_is_a_column_with_a_padded_gap(tmp_path):
    text = "time;event;dose;n\n007,5;01;00;12\n012;00;1,5;340\n100;01;2;5\n"
    data = read(tmp_path / "a.csv", text, missing="00")
    assert data.y.to_numpy(float).tolist() == [[7.5, 1], [12, 0], [100, 1]]
    assert data.X.sum().tolist() == [3.5, 357]


def test_the_point_in_a_declared_code_is_no_decimal_mark(tmp_path):
    text = "time;event;dx\n1,200;1;250.1\n0,5;0;250.10\n"
    assert read(tmp_path / "a.csv", text, categorical="dx").y["time"].tolist() == [1.2, 0.5]


@pytest.mark.parametrize("options", [{}, {"categorical": "site"}])
def test_codes_still_match_after_a_spreadsheet_drops_their_zeros(tmp_path, options):
    first = read(tmp_path / "a.csv", "time,event,site\n1,1,007\n2,0,120\n", **options)
    second = read(tmp_path / "b.csv", "time,event,site\n1,1,120\n2,0,7\n", **options)
    assert FeatureEncoding.learn(first.X).encode(second.X).tolist() == [[2, 1]]


def test_what_case_did_is_noted(tmp_path):
    table = TABLE.assign(smokes=["Yes", "yes", "No", "No"], gene=["AA", "Aa", "aa", "AA"])
    assert read(saved(tmp_path, table)).notes == [
        "'smokes': read as one level: 'Yes', 'yes'.",
        "'gene': kept apart, though only case differs: 'AA', 'Aa', 'aa'.",
    ]
