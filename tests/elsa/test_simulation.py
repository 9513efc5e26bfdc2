import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rtif import cumulative_incidence, elsa
from rtif.elsa.paper import paper_counts
from rtif.elsa.reading import data_files, read_columns
from rtif.elsa.targets import Fate


@pytest.fixture(scope="module")
def data():
    return elsa.harmonize(elsa.synthetic_download())


@pytest.fixture(scope="module")
def truth():
    return pd.read_csv(elsa.synthetic_download() / "synthetic_truth.csv", index_col="idauniq")


@pytest.mark.parametrize("disease", paper_counts().index)
def test_the_harmonizer_recovers_the_true_onsets(data, truth, disease):
    y = data.cohorts[disease].y
    onset, is_case = truth.loc[y.index, disease], y["event"] == 1
    assert (onset[~is_case] > y["time"][~is_case]).all()
    assert (y["time"] <= truth.loc[y.index, "death"]).all()
    assert (onset >= -1).all()  # -1 lies between the interview and the nurse visit
    error = (y["time"] - onset)[is_case]
    assert (error == 0).sum() >= data.flow.loc[Fate.DATED, disease] > 0.5 * is_case.sum()
    assert error.abs().quantile(0.95) < 18
    assert abs(error.mean()) < 2


@pytest.mark.parametrize(("youngest", "least_excess"), [(0, 1.03), (75, 1.15)])
def test_with_deaths_the_risk_is_near_the_true_incidence(data, truth, youngest, least_excess):
    risks = pd.DataFrame(columns=["true", "Aalen-Johansen", "1 - KM"], dtype=float)
    for disease, (X, y) in data.cohorts.items():
        y = y[X["confage"] >= youngest]
        onset, death = truth.loc[y.index, disease], truth.loc[y.index, "death"]
        risks.loc[disease] = [
            (onset <= death.clip(upper=120)).mean(),
            cumulative_incidence(y["time"], y["event"], 120, competing=y["competing"]).item(),
            cumulative_incidence(y["time"], y["event"], 120).item(),
        ]
    ratios, errors = risks.sum() / risks["true"].sum(), risks.sub(risks["true"], axis=0).abs()
    # It is a little low, since some fall ill and die between two interviews.
    assert 0.94 < ratios["Aalen-Johansen"] < 1
    assert errors["Aalen-Johansen"].mean() < 0.005
    assert ratios["1 - KM"] > least_excess
    assert errors["Aalen-Johansen"].mean() < errors["1 - KM"].mean() / 2


def test_a_death_competes_only_if_it_came_before_an_interview_that_was_due():
    people = pd.DataFrame(
        [
            (48, Fate.CENSORED, 50, 1),
            (48, Fate.CENSORED, 72, 1),
            (48, Fate.CENSORED, 73, 0),  # dropped out first
            (48, Fate.CENSORED, None, 0),
            (140, Fate.CENSORED, 145, 0),  # seen at the last wave
            (48, Fate.DATED, 60, 0),
            (48, Fate.CENSORED_UNDATED, 70, 0),  # diagnosed first, though the paper censors it
            (None, Fate.NO_FOLLOW_UP, 5, 0),
        ],
        columns=["time", "fate", "death", "competing"],
    ).assign(upper=150)
    found = elsa.died_first(people, people["death"].dropna())
    assert found.tolist() == people["competing"].tolist()


def test_sizes_land_near_the_papers(data, truth):
    assert len(truth) == 7666
    paper = paper_counts()
    assert (data.flow.loc["People analysed"] - paper["people"]).abs().max() < 100
    assert ((data.flow.loc["Events"] - paper["events"]).abs() < 3 * paper["events"] ** 0.5).all()
    assert (data.flow.loc[list(Fate)].sum() == data.flow.loc["In any file"]).all()


def test_measurements_are_correlated_and_go_missing_in_blocks(data):
    X, y = data.cohorts["alzheimer"]
    assert X.shape[1] == 44
    assert X["bmival"].corr(X["wstval"]) > 0.7
    assert X["chol"].isna().equals(X["hba1c"].isna())
    assert X[["chol", "fglu"]].isna().mean().tolist() == pytest.approx([0.23, 0.54], abs=0.04)
    assert X["confage"].max() == 90
    assert X["confage"].corr(y["time"]) < -0.2
    assert not [note for note in data.notes if "outside" in note]


@pytest.mark.parametrize("format", ["sav", "tab"])
def test_every_format_gives_the_same_tables(data, tmp_path, format):
    elsa.simulate(tmp_path, format=format)
    other = elsa.harmonize(tmp_path)
    assert other.synthetic
    for ours, theirs in zip(other.cohorts["stroke"], data.cohorts["stroke"], strict=True):
        assert_frame_equal(ours, theirs, check_exact=True)


def test_without_dates_the_cases_stay_unless_the_papers_rule_is_used(data):
    folder = elsa.synthetic_download(dates=False)
    assert "wave_5_elsa_data_eul.dta" in [path.name for path in data_files(folder)]
    kept, erased = (elsa.harmonize(folder, undated=rule) for rule in ("midpoint", "censor"))
    assert kept.flow.loc["Events"].equals(data.flow.loc["Events"])
    assert (erased.flow.loc["Events"] < 0.3 * kept.flow.loc["Events"]).all()
    assert "censored most cases" in erased.notes[-1]


def test_every_file_says_that_it_is_synthetic():
    files = data_files(elsa.synthetic_download())
    assert len(files) == 9
    assert all((read_columns(path, ["synthetic"])["synthetic"] == 1).all() for path in files)


def test_it_replaces_its_own_files_and_never_real_ones(tmp_path):
    elsa.simulate(tmp_path, format="tab")
    elsa.simulate(tmp_path, dates=False, seed=1)
    assert [path.suffix for path in data_files(tmp_path)] == [".dta"] * 9
    real = data_files(tmp_path)[0]
    pd.DataFrame({"idauniq": [1]}).to_stata(real)
    before = real.read_bytes()
    with pytest.raises(ValueError, match="is not synthetic"):
        elsa.simulate(tmp_path)
    assert real.read_bytes() == before
