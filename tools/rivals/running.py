"""Run a rival in its own process, on a table of plain numbers."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd

from rtif.cox.design import Design
from rtif.features import FeatureEncoding
from rtif.outcome import check_outcome
from tools.bench.r_peers import r_version
from tools.stored import ROOT

HERE, ENVIRONMENT = Path(__file__).parent, ROOT / "_build" / "rivals"
PINS = HERE / "requirements.txt"
#: The package of each rival.
IN_R = {"Cox": "survival", "ridge": "glmnet", "randomForestSRC": "randomForestSRC"}
IN_PYTHON = {"SurvivalBoost": "hazardous", "comprisk": "comprisk", "rftvc": "rftvc"}


def rivals_python() -> Path:
    """Give the Python of the rivals' environment, which is made if need be."""
    python = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
    installed = ENVIRONMENT / PINS.name
    if not installed.exists() or installed.read_text() != PINS.read_text():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", PINS], check=True)
        installed.write_text(PINS.read_text())
    return python


def rival_versions() -> dict[str, str | None]:
    """Give each rival package's version."""
    in_python = dict(line.split("==") for line in PINS.read_text().splitlines() if "==" in line)
    return {name: r_version(name) for name in IN_R.values()} | in_python


def remembering() -> Callable[..., tuple[np.ndarray, float]]:
    """Give a `run_rival` that keeps its answers: they take hours, and do not change with rtif."""
    scripts = [path.read_text() for path in sorted(HERE.glob("outside.*"))]
    folder = ROOT / "_build" / "results" / "rivals" / joblib.hash([scripts, rival_versions()])
    return joblib.Memory(folder, verbose=0).cache(run_rival)


def as_numbers(X: pd.DataFrame) -> np.ndarray:
    """Give a flag to each level; fill each gap with the median, and flag it too."""
    encoding, columns = FeatureEncoding.learn_and_encode(X)
    return Design.learn(columns, encoding.is_category).matrix(columns).round(9)


def run_rival(
    name: str, Z: np.ndarray, y: pd.DataFrame, fold: np.ndarray, times: np.ndarray
) -> tuple[np.ndarray, float]:
    """Give the held-out risks, and a fit's seconds. Rows in fold -1 are only learned from."""
    outcome = check_outcome(y)
    tables = {
        "X": pd.DataFrame(Z).add_prefix("x"),
        # Some rivals refuse a time of 0.
        "y": pd.DataFrame({"time": outcome.time.clip(1e-6), "cause": outcome.cause, "fold": fold}),
        "times": pd.DataFrame({"time": times + 2e-6}),
    }
    command = (
        ["Rscript", HERE / "outside.R"] if name in IN_R else [rivals_python(), HERE / "outside.py"]
    )
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with TemporaryDirectory() as folder:
        for stem, table in tables.items():
            table.to_csv(Path(folder, f"{stem}.csv"), index=False)
        printed = subprocess.check_output([*map(str, command), name, folder], env=one_thread)
        return pd.read_csv(Path(folder, "risks.csv")).to_numpy().clip(0, 1), float(printed)
