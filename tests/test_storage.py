import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rtif.storage import (
    csv_text,
    data_hash,
    read_checkpoint,
    read_record,
    write_checkpoint,
    write_outputs,
)


def test_our_own_files_are_replaced_and_others_never(tmp_path):
    (tmp_path / "mine.csv").write_text("precious")
    for text in ("first", "second"):
        write_outputs(tmp_path, "study", {"results.csv": text}, {})
    with pytest.raises(ValueError, match=r"mine\.csv exists, and rtif study did not write it"):
        write_outputs(tmp_path, "study", {"results.csv": "third", "mine.csv": ""}, {})
    assert (tmp_path / "results.csv").read_text() == "second"
    assert (tmp_path / "mine.csv").read_text() == "precious"


def test_one_command_does_not_replace_anothers_results(tmp_path):
    write_outputs(tmp_path, "study", {"results.csv": "half an hour's work"}, {})
    with pytest.raises(ValueError, match="rtif compare did not write it"):
        write_outputs(tmp_path, "compare", {"results.csv": ""}, {})


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def run_writer(folder, before):
    script = f"""
import os, pathlib, resource, signal
from rtif.storage import write_outputs
{before}
write_outputs(pathlib.Path("."), "study", {{"a": "new", "b": "new" * 9000}}, {{}})
"""
    return subprocess.run([sys.executable, "-B", "-c", script], cwd=folder, capture_output=True)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits")
def test_a_full_disk_leaves_the_earlier_results(tmp_path):
    write_outputs(tmp_path, "study", {"a": "old", "b": "old"}, {})
    before = contents(tmp_path)
    ended = run_writer(tmp_path, "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))")
    assert b"File too large" in ended.stderr
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_kill_between_two_files_loses_nothing(tmp_path):
    write_outputs(tmp_path, "study", {"a": "old", "b": "old"}, {})
    dies_at_a = """
replace = pathlib.Path.replace
pathlib.Path.replace = lambda p, to: os.kill(os.getpid(), 9) if to.name == "a" else replace(p, to)
"""
    assert run_writer(tmp_path, dies_at_a).returncode == -9
    found = contents(tmp_path)
    assert found["b"] != found["a"] == found["earlier/1/a"] == found["earlier/1/b"] == "old"
    write_outputs(tmp_path, "study", {"a": "again", "b": "again"}, {})
    assert (tmp_path / "a").read_text() == "again"


def test_results_that_would_be_lost_are_set_aside(tmp_path):
    for text in ("first", "first", "second", "third"):
        write_outputs(tmp_path, "compare", {"results.csv": text}, {})
    kept = {name: text for name, text in contents(tmp_path).items() if name.endswith("csv")}
    assert kept == {
        "results.csv": "third",
        str(Path("earlier/1/results.csv")): "first",
        str(Path("earlier/2/results.csv")): "second",
    }


@pytest.mark.parametrize("record", ["", "[]", '{"format": 1}', '{"format": 99, "files": ["a"]}'])
def test_a_damaged_or_later_record_stops_the_run(tmp_path, record):
    (tmp_path / "rtif-study.json").write_text(record)
    with pytest.raises(ValueError, match="damaged, or is from a later rtif"):
        write_outputs(tmp_path, "study", {"a": ""}, {})
    assert contents(tmp_path) == {"rtif-study.json": record}


def test_a_folder_written_by_the_first_release_is_taken_over_whole(tmp_path):
    old = {"format": 1, "data": "a.csv", "trees": 100, "seed": 0, "files": ["results.csv"]}
    before = {"rtif-compare.json": json.dumps(old), "results.csv": "model,c_index\nCox,0.7\n"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    assert read_record(tmp_path, "compare") == old
    write_outputs(tmp_path, "compare", {"results.csv": "new"}, {})
    assert contents(tmp_path / "earlier" / "1") == before


@pytest.mark.parametrize("damage", [("0.71", "0.17"), ("{", ""), ('"summary"', '"other"')])
def test_a_damaged_checkpoint_is_not_believed(tmp_path, damage):
    write_checkpoint(path := tmp_path / "fold.json", '{"c_index": 0.71}')
    assert read_checkpoint(path) == {"c_index": 0.71}
    path.write_text(path.read_text().replace(*damage))
    assert read_checkpoint(path) is None


def test_the_hash_follows_the_values_and_names():
    table = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", None]})
    others = [table[::-1], table.rename(columns=str.upper), table.fillna("y"), table + table]
    assert data_hash(table) == data_hash(table.set_axis([7, 8]))
    assert len({data_hash(each) for each in [table, *others]}) == 5


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "fine"], "b": [-1, 2, 3]})
    assert csv_text(table) == "'=a,b\n'=1+1,-1\n'@x,2\nfine,3\n"
