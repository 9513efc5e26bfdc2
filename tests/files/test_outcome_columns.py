import sys

import numpy as np
import pandas as pd
import pytest

from rtif import cli
from rtif.files import read_cohort

STATUS = pd.DataFrame({"days": range(1, 9), "status": [0, 1, 2, 3] * 2, "age": [50, 60] * 4})


def read(tmp_path, table=STATUS, **options):
    table.to_csv(tmp_path / "a.csv", index=False)
    return read_cohort(tmp_path / "a.csv", time="days", event="status", **options)


@pytest.mark.parametrize(
    ("options", "event", "competing"),
    [
        ({"event_value": 2, "competing_value": [3, 1]}, [0, 0, 1, 0], [0, 2, 0, 1]),
        ({"competing_value": [2, 3]}, [0, 1, 0, 0], [0, 0, 1, 2]),
        ({"event_value": [1, 2], "censored_value": [0, 3]}, [0, 1, 1, 0], None),
    ],
)
def test_each_code_gets_its_meaning(tmp_path, options, event, competing):
    y = read(tmp_path, **options).y[:4].to_dict("list")
    assert (y["event"], y.get("competing")) == (event, competing)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"event_value": 1},
            r"also holds 0 \(2\), 2 \(2\), 3 \(2\).*--competing-value.*--censored-value",
        ),
        ({"event_value": 1, "competing_value": 2}, r"also holds 0 \(2\), 3"),
        ({"event_value": [1, 2], "censored_value": 0}, "also holds 3"),
        ({"event_value": 1, "competing_value": [1, 2, 3]}, "1 has been given two meanings"),
        ({"competing_value": 9}, "No row has 9"),
        ({"competing_value": 2, "competing": "age"}, "not both"),
        ({"entry": "Days"}, "must be different columns"),
        ({"event_value": [1, 2, 3], "entry": "age"}, "'age' is not before 'days' in rows 2, 3"),
    ],
)
def test_a_doubt_is_named(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, **options)


def test_a_column_called_competing_is_used_unless_it_is_dropped(tmp_path):
    table = STATUS.assign(status=[0, 1] * 4, Competing=[1, 0, 0, 0] * 2)
    assert read(tmp_path, table).y["competing"].sum() == 2
    assert list(read(tmp_path, table, drop=["competing"]).y) == ["time", "event"]


def test_ids_are_kept_as_written(tmp_path):
    table = STATUS.assign(
        status=1, who=["7", "007", "7.0", "12345678901234567", "12345678901234568", "8", "9", "9"]
    )
    assert read(tmp_path, table, id="who").y["id"].nunique() == 7


def test_the_command_takes_every_column(tmp_path, monkeypatch, capsys, r_table):
    heart = r_table("heart").drop(columns="rownames")
    heart["event"] *= np.where(heart["id"] % 4, 1, 2)
    heart.assign(w=1 + heart["id"] % 3).to_csv(tmp_path / "a.csv", index=False)
    options = "--time stop --event event --competing-value 2 --entry start --id id --weight w"
    options += " --quick --jobs 1"
    monkeypatch.setattr(
        sys,
        "argv",
        ["rtif", "compare", str(tmp_path / "a.csv"), "--out", str(tmp_path), *options.split()],
    )
    with pytest.raises(SystemExit) as stopped:
        cli.main()
    assert not stopped.value.code
    n_events, n_competing = (np.sum(heart["event"] == code) for code in (1, 2))
    counts = (
        f"172 rows, with 103 ids: {n_events} events, {n_competing} competing events and 28 censored"
    )
    assert counts in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "results.csv")["brier"].between(0.05, 0.3).all()
    assert "allow for the competing events" in (tmp_path / "report.html").read_text("utf-8")
