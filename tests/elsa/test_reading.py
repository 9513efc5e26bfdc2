"""The same people give the same result however they are stored, or a clear refusal."""

import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from rtif.elsa import harmonize
from rtif.elsa.reading import data_files, read_columns
from tests.elsa.tiny_download import (
    ABSENT,
    NEW_NAMES,
    OLD_NAMES,
    REFUSES,
    Person,
    disputes,
    reports,
    tables,
    write,
    write_table,
)

TABLES = tables(
    {
        1: Person(cells={"nurse": {"confage": -7, "sysval": 120}}),
        2: Person({3: reports(2005, 6)}, cells={"nurse": {"sysval": -9}}),
        3: Person({4: ABSENT, 5: reports(2009)}, cells={"nurse": {"sysval": -1}}),
        4: Person({8: REFUSES}, cells={"nurse": {"sysval": np.nan}, 7: {"hedibca": np.nan}}),
        5: Person({4: reports(), 5: disputes(1)}, cells={"nurse": {"sysval": 140}}),
        6: Person({1: reports()}, "stroke", cells={"nurse": {"sysval": np.nan}}),
    }
)
FORMATS = [".dta", ".sav", ".tab"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write(tmp_path_factory.mktemp("original"), TABLES)


@pytest.fixture(scope="module")
def plain(original):
    return harmonize(original)


@pytest.fixture
def download(original, tmp_path):
    """A copy that a test may spoil."""
    return shutil.copytree(original, tmp_path / "download")


def replace(download, key, table, suffix=".tab"):
    (download / f"{OLD_NAMES[key]}.tab").unlink()
    path = download / f"{OLD_NAMES[key]}{suffix}"
    write_table(table, path)
    return path


def assert_same(result, expected):
    assert_frame_equal(result.flow, expected.flow)
    for disease, (X, y) in expected.cohorts.items():
        assert_frame_equal(result.cohorts[disease][0], X, check_exact=True)
        assert_frame_equal(result.cohorts[disease][1], y, check_exact=True)
    assert [note for note in result.notes if "negative codes" not in note] == expected.notes[1:]


def refusal(download):
    with pytest.raises(ValueError, match=r"\w") as caught:
        harmonize(download)
    return str(caught.value)


def test_the_plain_download(plain):
    X, y = plain.cohorts["cancer"]
    # June 2005 is month 7, 2009 is months 50 to 61, and wave 6 is month 94.
    assert y["time"].to_dict() == {1: 142, 2: 7, 3: 55.5, 4: 94, 5: 142, 6: 142}
    assert y["event"].tolist() == [0, 1, 1, 0, 0, 0]
    assert X["sysval"].dropna().to_dict() == {1: 120, 5: 140}
    assert X.loc[1, "confage"] == 90
    codes, deaths = plain.notes
    assert codes == (
        "wave_2_nurse_data_v2.tab: 2 feature values are negative codes, and count as missing."
    )
    assert "the dead are censored" in deaths
    assert "too high" in deaths
    assert "simulate" not in deaths
    assert "competing" not in y
    assert not plain.synthetic


@pytest.mark.parametrize(
    ("suffix", "folders", "names"),
    [
        (".dta", "5050stata_0A1B_V1/UKDA-5050-stata/stata/stata13_se", OLD_NAMES),
        (".sav", "UKDA-5050-spss/spss/spss25", NEW_NAMES),
        (".tab", "my data [2026]/UKDA-5050-tab/tab", NEW_NAMES),
    ],
)
def test_formats_folders_and_generations_agree(plain, tmp_path, suffix, folders, names):
    # Age -7 lies in the range that the .sav files declare missing, and must still become 90.
    write(tmp_path / folders, TABLES, suffix, names)
    assert_same(harmonize(str(tmp_path)), plain)


def test_names_in_any_case_and_unused_columns(plain, tmp_path):
    for place, (key, table) in enumerate(TABLES.items()):
        unused = table.assign(remark="some text", intdatm=1, intdaty=2003, hedimbp=1)
        cases = [str.upper, str.title, str.lower]
        mixed = unused.set_axis([cases[n % 3](name) for n, name in enumerate(unused)], axis=1)
        write_table(mixed.iloc[:, ::-1], tmp_path / f"{OLD_NAMES[key].title()}{FORMATS[place % 3]}")
    assert_same(harmonize(tmp_path), plain)


def test_look_alike_files_are_ignored(plain, download):
    for name in [
        "mrdoc/wave_1_core_data_v3_ukda_data_dictionary.rtf",
        "mrdoc/wave_3_elsa_data_v4_ukda_data_dictionary.tab",
        "code/wave_4_elsa_data_v3.do",
        "__MACOSX/._wave_5_elsa_data_v4.tab",
        "wave_2_derived_variables.tab",
        "wave_2_ifs_derived_variables.tab",
        "wave_4_nurse_data.tab",
        "wave_6_elsa_nurse_data_v2.tab",
        "wave_8_elsa_nurse_data_eul_v1.tab",
        "wave_8_elsa_ifs_dvs_eul_v1.tab",
        "wave_9_elsa_data_eul_v2.tab",
        "wave_11_elsa_data_eul.tab",
        "index_file_wave_0-wave_5_v2.tab",
        "h_elsa_g3.dta",
        "wave_7_elsa_data.sav/a folder.txt",
    ]:
        (download / name).parent.mkdir(exist_ok=True)
        (download / name).write_text("not data")
    assert_same(harmonize(download), plain)


def test_special_licence_and_unversioned_names(plain, tmp_path):
    names = OLD_NAMES | {
        2: "wave_2_core_data",
        4: "wave_4_elsa_data_sl_protect",
        5: "wave_5_elsa_data_v3",
        8: "wave_8_elsa_data_sl_v3_protect",
    }
    assert_same(harmonize(write(tmp_path, TABLES, names=names)), plain)


def crlf_and_bom(lines):
    return ("\ufeff" + "\r\n".join(lines) + "\r\n\r\n").encode()


def short_rows(lines):
    header, first, *rest = lines
    return "\n".join([f"{header}\tone\ttwo", first, *(f"{row}\t1" for row in rest), ""]).encode()


def stray_quotes(lines):
    # The text is not UTF-8, and the last line has no line ending.
    remarks = ["remark", '"unclosed', "5'9\"", " ", '£5 "or so', '"', "it's"]
    return "\n".join(map("\t".join, zip(remarks, lines, strict=False))).encode("cp1252")


def old_mac(lines):
    return "\r".join(lines).encode()


def stata_export(lines):
    return "\n".join(lines).replace("\t ", "\t.").encode()


@pytest.mark.parametrize("spoil", [old_mac, stata_export, crlf_and_bom, short_rows, stray_quotes])
def test_untidy_tab_files(plain, download, spoil):
    # A needed column comes last, and in the nurse file it has single-space cells.
    for key, last in {"nurse": "sysval", 3: "dhedibca"}.items():
        replace(download, key, TABLES[key][[*TABLES[key].columns.drop(last), last]])
    assert "\t \n" in (download / f"{OLD_NAMES['nurse']}.tab").read_text()
    for path in download.iterdir():
        path.write_bytes(spoil(path.read_text().splitlines()))
    assert_same(harmonize(download), plain)


def test_stata_labels_and_lettered_gaps(plain, download):
    for key, name, cells in [
        ("nurse", "sysval", [120, -9, "a", "z", 140, np.nan]),
        (7, "hedibca", [0, 0, 0, "r", 0, 0]),
    ]:
        (download / f"{OLD_NAMES[key]}.tab").unlink()
        pyreadstat.write_dta(
            TABLES[key].assign(**{name: pd.Series(cells, dtype=object)}),
            str(download / f"{OLD_NAMES[key]}.dta"),
            missing_user_values={name: [cell for cell in cells if isinstance(cell, str)]},
            variable_value_labels={name: {-9: "Refusal", 0: "Not mentioned"}},
        )
    assert_same(harmonize(download), plain)


def test_stata_single_precision(plain, download):
    replace(download, "nurse", TABLES["nurse"].astype("float32"), ".dta")
    assert_same(harmonize(download), plain)


def test_one_marked_file_makes_the_result_synthetic(download, tmp_path):
    replace(download, 5, TABLES[5].assign(synthetic=1))
    result = harmonize(download)
    assert result.synthetic
    result.save(tmp_path / "out")
    silent = [p.name for p in (tmp_path / "out").glob("[!.]*") if "synthetic" not in p.read_text()]
    assert silent == []


def test_deaths_are_read_only_from_a_synthetic_download_that_has_them(plain, download):
    # Person 4 is last seen free at month 94, and 2 and 3 are diagnosed.
    with_deaths = TABLES["nurse"].assign(synthetic_death=[150, 20, 70, 100, 300, np.nan])
    replace(download, "nurse", with_deaths)
    assert_same(harmonize(download), plain)

    replace(download, "nurse", with_deaths.assign(synthetic=1))
    result = harmonize(download)
    assert result.cohorts["cancer"].y["competing"].tolist() == [0, 0, 0, 1, 0, 0]
    assert_frame_equal(result.cohorts["cancer"].without_competing().y, plain.cohorts["cancer"].y)
    assert result.flow.equals(plain.flow)
    assert result.notes == plain.notes[:1]

    replace(download, "nurse", TABLES["nurse"].assign(synthetic=1))  # as 0.3.0 wrote it
    result = harmonize(download)
    assert_frame_equal(result.cohorts["cancer"].y, plain.cohorts["cancer"].y)
    assert "run `rtif simulate` again" in result.notes[-1]


def test_absent_optional_columns_are_noted(download):
    for wave in range(4, 9):
        replace(download, wave, TABLES[wave].filter(regex="^(?!heag)"))
    replace(download, 3, TABLES[3].filter(regex="^(?!hedan|hedbm)"))
    replace(download, "nurse", TABLES["nurse"].drop(columns=["apoe", "mmgsd3"]))
    result = harmonize(download)

    X, y = result.cohorts["cancer"]
    # Wave 3 keeps its dates. The report at wave 5 loses its year: (22 + 70) / 2.
    assert y["time"].to_dict() == {1: 142, 2: 7, 3: 46, 4: 94, 5: 142, 6: 142}
    assert X["apoe"].isna().all()
    assert set(X["mmgsd_me"]) == {27.5}  # (27 + 28) / 2
    for key, word in {"nurse": "apoe", 3: "hedbmca", 4: "dates", 8: "dates"}.items():
        assert any(OLD_NAMES[key] in note and word in note for note in result.notes)


def test_unused_columns_are_not_required(plain, tmp_path):
    unused = r"^(?!hedia(\d\d|w\d|an|mi|di|st|ar)$|hedibw\d$|mmrr(re|fti)$)"
    bare = {key: table.filter(regex=unused) for key, table in TABLES.items()}
    bare[3] = bare[3].filter(regex="^(?!hedim|hedib)")
    assert_same(harmonize(write(tmp_path, bare)), plain)


@pytest.mark.parametrize(
    ("key", "name"), [(1, "wave_1_core_data"), (6, "wave_6_elsa_data"), ("nurse", "wave_2_nurse")]
)
def test_a_missing_file(download, key, name):
    (download / f"{OLD_NAMES[key]}.tab").unlink()
    assert name in refusal(download)


def test_a_zip_in_place_of_a_folder(tmp_path):
    (tmp_path / "5050tab.zip").touch()
    assert "5050tab.zip is not a folder" in refusal(tmp_path / "5050tab.zip")


@pytest.mark.parametrize(
    "twin", ["wave_4_elsa_data_eul.tab", "wave_4_elsa_data_v3.dta", "old/wave_4_elsa_data_v3.tab"]
)
def test_two_candidates(download, twin):
    (download / twin).parent.mkdir(exist_ok=True)
    write_table(TABLES[4], download / twin)
    message = refusal(download).replace("\\", "/")
    assert "wave_4_elsa_data_v3.tab" in message
    assert twin in message


@pytest.mark.parametrize(
    ("key", "column"),
    [
        ("nurse", "idauniq"),
        ("nurse", "vismon"),
        (1, "iintdty"),
        (1, "hedib"),  # every slot
        (3, "dhedimst"),  # hedimst is there, and is no substitute
        (4, "hedibar"),  # nor is hedimar
    ],
)
def test_a_missing_essential_column(download, key, column):
    path = replace(download, key, TABLES[key].filter(regex=f"^(?!{column})"))
    message = refusal(download)
    assert path.name in message
    assert column in message


@pytest.mark.parametrize(
    ("key", "changes", "word"),
    [
        ("nurse", {"idauniq": [1, 2, 3, 4, 5, 2]}, "duplicate"),
        (2, {"idauniq": [1, 1, 3, 4, 5, 6]}, "duplicate"),
        ("nurse", {"idauniq": [1, 2, 3, 4, 5, np.nan]}, "idauniq"),
        ("nurse", {"hscrp": [2, 2, "<0.5", 2, 2, 2]}, "<0.5"),
        ("nurse", {"hscrp": [2, 2, "1,234", 2, 2, 2]}, "1,234"),
        ("nurse", {"hscrp": [2, 2, "#REF!", 2, 2, 2]}, "#REF!"),
        ("nurse", {"idauniq": [1, 2, 3, 4, 5, 1e30]}, "idauniq"),
        ("nurse", {"visyear": -1}, "visyear"),
        ("nurse", {"CHOL": 4}, "chol"),
    ],
)
def test_unusable_cells(download, key, changes, word):
    path = replace(download, key, TABLES[key].assign(**changes))
    message = refusal(download)
    assert path.name in message
    assert word in message


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("damage", ["empty", "noise", "cut in the header", "cut in the data"])
def test_a_damaged_file(download, suffix, damage):
    path = replace(download, "nurse", TABLES["nurse"], suffix)
    whole = path.read_bytes()
    spoilt = {
        "empty": b"",
        "noise": np.random.default_rng(0).bytes(5000),
        "cut in the header": whole[:150],
        "cut in the data": whole[:-100],
    }
    path.write_bytes(spoilt[damage])
    assert path.name in refusal(download)


def test_a_tab_inside_a_cell(download):
    path = download / f"{OLD_NAMES['nurse']}.tab"
    path.write_text(path.read_text().replace("\n3\t", "\n3\t\t"))
    message = refusal(download)
    assert path.name in message
    assert "line 4 has" in message


@pytest.mark.parametrize(
    "content", [b"idauniq;sex\n1;2\n", b"Wave 2\t\nidauniq\tsex\n", "idauniq\tsex".encode("utf-16")]
)
def test_a_tab_file_that_was_saved_as_something_else(tmp_path, content):
    (tmp_path / "a.tab").write_bytes(content)
    with pytest.raises(ValueError, match="UTF-8 text that starts with column names between tabs"):
        read_columns(tmp_path / "a.tab", ["idauniq"])


def test_hidden_files_are_not_data(tmp_path):
    for name in ("a.zsav", "._a.zsav", ".DS_Store"):
        (tmp_path / name).touch()
    assert data_files(tmp_path) == [tmp_path / "a.zsav"]


def test_a_stray_interview_date_is_noted(download):
    path = replace(download, 8, TABLES[8].assign(iintdaty=[2016] * 5 + [2026]))
    assert f"{path.name}: 1 visits are dated more than" in " ".join(harmonize(download).notes)
