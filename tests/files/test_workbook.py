import datetime as dt
import zipfile

import openpyxl
import pytest

from tests.files.reading import TABLE, assert_clean, read


@pytest.fixture
def read_edited(tmp_path):
    """Save the table with some cells changed, and read it."""

    def save_and_read(cells, formats=(), **options):
        TABLE.to_excel(tmp_path / "a.xlsx", index=False)
        book = openpyxl.load_workbook(tmp_path / "a.xlsx")
        for address, value in cells.items():
            book.active[address] = value
        for address in formats:
            book.active[address].number_format = "0%"
        book.save(tmp_path / "a.xlsx")
        return read(tmp_path / "a.xlsx", **options)

    return save_and_read


def test_a_merged_title_and_a_table_away_from_the_corner(tmp_path):
    TABLE.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book.active["A1"] = "Time to event"
    book.active.merge_cells("A1:H2")
    book.save(tmp_path / "a.xlsx")
    data = read(tmp_path / "a.xlsx")
    assert_clean(data)
    assert list(data.X.index) == [4, 5, 6, 7]


def test_percentages_and_a_formatted_cell_far_away_change_nothing(read_edited):
    assert_clean(read_edited({}, formats=["C2", "XFD100000"]))


def test_errors_and_formulas_with_no_stored_value_are_noted(read_edited):
    data = read_edited({"C3": "#REF!", "E1": "double", "E2": "=2*A2"})
    assert data.X["marker"].isna().sum() == 1
    assert data.notes[0].startswith("'marker': 1 spreadsheet errors")
    assert data.notes[1].startswith("No values in 'double'")


@pytest.mark.parametrize(
    "value", [dt.date(2020, 1, 5), dt.time(8, 30), dt.timedelta(hours=30, minutes=30)]
)
def test_dates_and_times_are_refused(read_edited, value):
    with pytest.raises(ValueError, match="'seen' holds dates"):
        read_edited({"E1": "seen", "E2": value, "E3": value})


def test_true_numbers_do_not_settle_a_number_typed_as_text(read_edited):
    with pytest.raises(ValueError, match=r"'1\.234' in row 5.*--decimal"):
        read_edited({"C5": "1.234"})
    assert_clean(read_edited({"C5": "1.234"}, decimal=","))


def test_a_remark_beside_the_table_is_refused(read_edited):
    with pytest.raises(ValueError, match="line 3 has 7 cells"):
        read_edited({"G3": "check this"})


@pytest.mark.parametrize("part", ["xl/worksheets/sheet1.xml", "xl/workbook.xml"])
def test_broken_xml(tmp_path, part):
    TABLE.to_excel(tmp_path / "a.xlsx", index=False)
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name)[: -200 if name == part else None])
    with pytest.raises(ValueError, match="damaged"):
        read(tmp_path / "b.xlsx")
