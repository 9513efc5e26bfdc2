"""Work that is measured in a process of its own. Name a job, and it prints its figures."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tools.bench.timing import seconds


def run_fresh(job: str, environment: dict[str, str] | None = None) -> dict[str, float]:
    """Run a job in a new process, and give its figures and its peak ``megabytes``."""
    command = [sys.executable, "-m", __name__, job]
    return json.loads(subprocess.check_output(command, env=environment))


def peak_megabytes() -> float:
    """Give this process's peak memory, on Linux. getrusage would give its parent's."""
    status = Path("/proc/self/status")
    return (
        float(status.read_text().split("VmHWM:")[1].split()[0] if status.exists() else "nan") / 1024
    )


def longest_pause(work: Callable[[], Any]) -> float:
    """Do the work, and give the longest time for which Ctrl-C would have gone unheard."""
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return max(b - a for a, b in zip(heard, [*heard[1:], time.perf_counter()], strict=True))


def _first_fit(library: str) -> dict[str, float]:
    start = time.perf_counter()
    from tools.bench.workloads import SURVEY  # which loads pandas, for both

    if library == "rtif":
        from rtif import RegressionForest as Forest
    else:
        from sklearn.ensemble import RandomForestRegressor as Forest  # type: ignore[no-redef]
    importing, (X, _, target) = time.perf_counter() - start, SURVEY.simulate()
    forest = Forest(100, max_features=7, min_samples_leaf=5)
    return {"import": importing, "fit": seconds(lambda: forest.fit(X, target))}


def _biobank(events: float) -> dict[str, float]:
    from rtif import ConditionalImputationForest
    from tools.bench.workloads import Shape

    X, y, _ = Shape(500_000, 50, "continuous", events).simulate()
    start = time.perf_counter()
    pause = longest_pause(lambda: ConditionalImputationForest().fit(X, y))
    return {"fit": time.perf_counter() - start, "pause": pause}


if __name__ == "__main__":
    job, _, events = sys.argv[1].partition("=")
    figures = _biobank(float(events)) if job == "biobank" else _first_fit(job)
    print(json.dumps(figures | {"megabytes": peak_megabytes()}))
