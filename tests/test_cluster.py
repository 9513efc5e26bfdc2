"""A real Dask scheduler and two workers, each a process on this machine's loopback."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

import rtif
from rtif import cli, elsa, study
from rtif.datasets import simulate_cohort

ROOT = Path(__file__).parent.parent
GRID = {"min_samples_leaf": [5, 20]}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("cluster"), []
    file = folder / "scheduler.json"

    def start(*arguments):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", file]
        processes.append(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@dataclass
class Witness:
    """Travels with the data, and notes each time that it is sent, and each fit."""

    folder: Path
    is_fatal: bool = False

    def __deepcopy__(self, memo):
        return self

    def __reduce__(self):
        self.note("sent")
        return Witness, (self.folder, self.is_fatal)

    def note(self, what):
        with (self.folder / what).open("a") as file:
            print(os.getpid(), file=file)

    def noted(self, what):
        return list(map(int, (self.folder / what).read_text().split()))


class WatchedForest(rtif.RandomTargetImputationForest):
    def __init__(self, witness, min_samples_leaf=5, random_state=None):
        super().__init__(5, min_samples_leaf=min_samples_leaf, random_state=random_state)
        self.witness = witness

    def fit(self, X, y):
        self.witness.note("fits")
        if self.witness.is_fatal and self.witness.noted("fits")[0] == os.getpid():
            os.kill(os.getpid(), 9)  # the first worker to get the data, and so their only holder
        time.sleep(0.05)  # or one worker would finish before the other woke
        return super().fit(X, y)


def cross_validate(estimator, **options):
    X, y, _ = simulate_cohort(1200)
    return rtif.nested_cv(estimator, X, y, GRID, outer_folds=12, inner_folds=2, **options)


def assert_as_local(found):
    local = cross_validate(rtif.RandomTargetImputationForest(5))
    pd.testing.assert_series_equal(found.predictions, local.predictions, check_exact=True)
    pd.testing.assert_frame_equal(found.to_frame(), local.to_frame(), check_exact=True)


def test_nested_cv_uses_both_workers_and_sends_the_data_once(cluster, tmp_path):
    (address, workers), witness = cluster, Witness(tmp_path)
    assert_as_local(cross_validate(WatchedForest(witness), scheduler=address))
    assert set(witness.noted("fits")) == {worker.pid for worker in workers}
    assert witness.noted("sent").count(os.getpid()) == 1


def test_the_commands_write_what_they_do_locally(cluster, tmp_path, monkeypatch):
    data = elsa.harmonize(elsa.synthetic_download())
    for name in list(data.cohorts)[2:]:
        del data.cohorts[name]
    monkeypatch.setattr(elsa, "harmonize", lambda *arguments, **options: data)
    monkeypatch.setattr(study, "_QUICK", (3, *study._QUICK[1:]))
    X, y, _ = simulate_cohort(900)
    X.join(y).to_csv(tmp_path / "cohort.csv", index=False)

    compare = ["compare", str(tmp_path / "cohort.csv"), "--time", "time", "--event", "event"]
    for command in (["study"], compare):
        here, there = (tmp_path / f"{command[0]}-{place}" for place in ("here", "there"))
        for out, option in {here: ["--jobs", "1"], there: ["--scheduler", cluster[0]]}.items():
            cli.app([*command, "--quick", "--out", str(out), *option], standalone_mode=False)
        for name in ("results.csv", "folds.csv", "report.html"):
            assert (here / name).read_bytes() == (there / name).read_bytes()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    address, workers = cluster
    assert_as_local(cross_validate(WatchedForest(Witness(tmp_path, True)), scheduler=address))
    assert {worker.poll() for worker in workers} == {None, -9}
