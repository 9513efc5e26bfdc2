import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from rtif._support import storage
from rtif._support.storage import (
    csv_text,
    data_hash,
    read_record,
    write_outputs,
)
from rtif.experiment.checkpoints import read_checkpoint, write_checkpoint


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
    paths = (p for p in folder.rglob("*") if p.is_file() and p.name != ".rtif.lock")
    return {str(p.relative_to(folder)): p.read_text() for p in paths}


def run_writer(folder, before):
    script = f"""
import os, pathlib, resource, signal
from rtif._support.storage import write_outputs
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
    dies_at_b = """
replace = pathlib.Path.replace
pathlib.Path.replace = lambda p, to: os.kill(os.getpid(), 9) if to.name == "b" else replace(p, to)
"""
    assert run_writer(tmp_path, dies_at_b).returncode == -9
    found = contents(tmp_path)
    assert found["a"] != found["b"] == found["earlier/1/a"] == found["earlier/1/b"] == "old"
    write_outputs(tmp_path, "study", {"a": "again", "b": "again"}, {})  # it died holding the lock
    assert (tmp_path / "a").read_text() == "again"


def fail_on(monkeypatch, method, locked, error):
    """Make one method of paths fail for one file, as Windows does while Excel has it open."""
    works = getattr(Path, method)

    def fails(*arguments, **options):
        if locked in arguments:
            raise error
        return works(*arguments, **options)

    monkeypatch.setattr(Path, method, fails)


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("replace", "a"),
        ("replace", "b"),
        ("replace", "rtif-study.json"),
        ("open", "b"),
        ("unlink", "gone"),
    ],
)
def test_a_locked_file_leaves_the_earlier_run_whole(tmp_path, monkeypatch, method, name):
    write_outputs(tmp_path, "study", {"a": "old", "b": "old", "gone": "old", "too": "old"}, {})
    before, new = contents(tmp_path), {"a": "new", "added": "new", "b": "new"}
    with monkeypatch.context() as patch:
        fail_on(patch, method, tmp_path / name, PermissionError(13, "Access is denied"))
        with pytest.raises(PermissionError, match=f"{name}, so .* close it.* same command"):
            write_outputs(tmp_path, "study", new, {})
    assert contents(tmp_path) == before
    write_outputs(tmp_path, "study", new, {})
    assert contents(tmp_path / "earlier" / "1") == before
    assert {path.name for path in tmp_path.glob("[!.]*")} == {*new, "earlier", "rtif-study.json"}


@pytest.mark.parametrize("earlier", [None, "old", "new"])
def test_ctrl_c_between_two_files_leaves_the_folder_as_it_was(tmp_path, monkeypatch, earlier):
    if earlier:
        write_outputs(tmp_path, "study", {"a": earlier, "b": earlier}, {})
    before = contents(tmp_path)
    fail_on(monkeypatch, "replace", tmp_path / "b", KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        write_outputs(tmp_path, "study", {"a": "new", "b": "new"}, {})
    assert contents(tmp_path) == before


def test_processes_that_write_at_once_lose_no_run(tmp_path):
    script = """
import pathlib, sys, time
from rtif._support.storage import write_outputs
replace = pathlib.Path.replace
pathlib.Path.replace = lambda path, to: time.sleep(0.1) or replace(path, to)
print(flush=True)
run = sys.stdin.read()
write_outputs(pathlib.Path("."), "study", {"a": run, "b": run}, {"run": run})
"""
    options = {"cwd": tmp_path, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = {run: subprocess.Popen([sys.executable, "-c", script], **options) for run in "xyz"}
    for writer in writers.values():
        writer.stdout.readline()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda run: writers[run].communicate(run), writers))
    runs = [
        (at / "a").read_text() + (at / "b").read_text() + read_record(at, "study")["run"]
        for at in [tmp_path, *tmp_path.glob("earlier/*")]
    ]
    assert sorted(runs) == ["xxx", "yyy", "zzz"]


def test_of_two_commands_that_write_at_once_the_second_is_refused(tmp_path, monkeypatch):
    write = storage._write_to_disk
    monkeypatch.setattr(storage, "_write_to_disk", lambda *what: time.sleep(0.1) or write(*what))
    with ThreadPoolExecutor(2) as pool:
        calls = {
            command: pool.submit(write_outputs, tmp_path, command, {"results.csv": command}, {})
            for command in ("study", "compare")
        }
    [winner] = [command for command, call in calls.items() if not call.exception()]
    assert (tmp_path / "results.csv").read_text() == winner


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


@pytest.mark.parametrize("damage", [("0.71", "0.17"), ("{", ""), ('{"', '{"0')])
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
