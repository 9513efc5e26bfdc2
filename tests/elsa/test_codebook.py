import re

import pytest

from rtif.elsa import harmonize, load_codebook
from tests.elsa.tiny_download import (
    DISEASES,
    MEASUREMENTS,
    OLD_NAMES,
    SPARE,
    Person,
    reports,
    tables,
    write,
)


@pytest.fixture
def changes(tmp_path):
    def save(text):
        (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
        return tmp_path / "mine.toml"

    return save


def test_42_features_are_identified_and_2_are_our_choice():
    features = load_codebook().features
    ours = {name for name, feature in features.items() if feature.our_choice}
    assert features.keys() - ours == {*MEASUREMENTS, "mmgsd_me", "mmgsn_me"}
    assert (len(features), len(ours)) == (44, 2)
    assert ours <= set(SPARE)


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("confage", 17, 89),
        ("sysval", 62, 256),
        ("diaval", 31, 129),
        ("cfib", 1, 8.9),
        ("chol", 2, 12.3),
        ("hdl", 0.5, 3.9),
        ("ldl", 0.4, 9.2),
        ("trig", 0.4, 18.7),
        ("fglu", 2.2, 20.1),
        ("hscrp", 0.2, 210),
        ("htval", 119.8, 201.4),
        ("wtval", 34.5, 130),
        ("bmival", 14.9, 56.2),
        ("wstval", 61.3, 171.6),
        ("hipval", 80.3, 170),
        ("mmgsd_me", 0, 72),
        ("mmgsn_me", 0, 69),
    ],
)
def test_valid_ranges_hold_the_published_extremes(name, least, most):
    low, high = load_codebook().features[name].valid
    assert low <= least
    assert most <= high


def test_the_eight_diseases():
    found = {
        name: (disease.list == "heart", disease.code, disease.suffix, disease.letter)
        for name, disease in load_codebook().diseases.items()
    }
    assert found == DISEASES


def test_a_change_leaves_every_other_entry_alone(changes):
    default = load_codebook()
    changed = load_codebook(changes("\ufeff[waves.8.heart]\nnew = 'new{suffix}'"))
    assert changed.waves["8"].heart.new == "new{suffix}"
    assert changed.waves["8"].heart.confirms == "hedac{suffix}"
    assert changed.waves["8"].chronic == default.waves["8"].chronic
    assert changed.waves["7"] == default.waves["7"]
    assert changed.features == default.features
    assert load_codebook() == default


def test_changes_reach_the_result(changes, tmp_path):
    rows = tables(
        {
            1: Person({8: reports(2016, 2)}),
            2: Person({4: reports(2007, 12)}, "dementia", {"nurse": {"chol": 7}}),
        }
    )
    rows[8] = rows[8].rename(columns={"hedibca": "newca", "iintdatm": "IntMonth"})
    download = write(tmp_path / "download", rows, names=OLD_NAMES | {8: "eighth"})
    codebook = changes(
        """
        [waves.8]
        file = 'eighth'
        month = 'intmonth'
        chronic.new = '(hedib|new){suffix}'

        [diseases]
        dementia = { list = "chronic", code = 9, suffix = "de", letter = "j" }

        [features]
        apoe.use = false
        chol.valid = [2, 6.5]
        mmrrfti.valid = [0, 60]
        """
    )
    cohorts = harmonize(download, codebook=codebook).cohorts

    X, y = cohorts["cancer"]
    assert y["time"].to_dict() == {1: 135, 2: 142}  # February 2016 is 142 - 7
    assert cohorts["dementia"][1]["time"].to_dict() == {
        1: 142,
        2: 37,
    }  # December 2007 is 3 * 12 + 1
    assert "apoe" not in X
    assert X["chol"].dropna().to_dict() == {1: 5.9}
    assert X["mmrrfti"].tolist() == [11, 11]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        # Misspelt.
        ("wave.8.file = 'x'", "wave is unknown"),
        ("waves.8.fiel = 'x'", "waves.8.fiel"),
        ("waves.8.heart.nwe = 'x'", "waves.8.heart.nwe"),
        ("waves.eight.file = 'x'", "waves.eight"),
        ("features.chol.vaild = [1, 2]", "features.chol.vaild"),
        ("features.cholesterol.use = false", "features.cholesterol"),
        ("diseases.strok.code = 8", "diseases.strok"),
        ("diseases.stroke.list = 'hart'", "diseases.stroke.list"),
        # Of the wrong type.
        ("waves = 8", "waves"),
        ("waves.8 = 'wave_8'", "waves.8"),
        ("waves.8.file = 8", "waves.8.file"),
        ("diseases.stroke.code = '8'", "diseases.stroke.code"),
        ("diseases.stroke.code = true", "diseases.stroke.code"),
        ("diseases.stroke.code = 8.5", "diseases.stroke.code"),
        ("features.chol.use = 'no'", "features.chol.use"),
        ("features.chol.valid = 5", "features.chol.valid"),
        ("features.chol.valid = [1, 2, 3]", "features.chol.valid"),
        ("features.chol.valid = ['1', '2']", "features.chol.valid"),
        ("features.confage.recode = [99, 90]", "features.confage.recode"),
        # Well typed, and still unusable.
        ("features.time.valid = [0, 1]", "time"),
        ("features.chol.valid = [25, 0.5]", "features.chol.valid"),
        ("features.chol.valid = [nan, 9]", "features.chol.valid"),
        ("nurse.month = '(?i)vismon'", "nurse.month"),
        ("nurse.month = 'v{99999999999}'", "nurse.month"),
        ("diseases.stroke.suffix = 's('", "diseases.stroke.suffix"),
        ("study.baseline_wave = 12", "baseline_wave"),
        ("[waves.8\n", "line 1"),
    ],
)
def test_a_bad_entry_is_refused_by_name(changes, text, named):
    with pytest.raises(ValueError, match=rf"mine\.toml.*{re.escape(named)}"):
        load_codebook(changes(text))


def test_a_bad_pattern_is_not_blamed_on_the_download(changes, tmp_path):
    download = write(tmp_path / "download", tables({1: Person()}))
    with pytest.raises(ValueError, match=r"vis\(mon") as caught:
        harmonize(download, codebook=changes("nurse.month = 'vis(mon'"))
    assert "cannot be read" not in str(caught.value)
