"""Run a peer that is written in R."""

import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import ArrayLike


@cache
def r_version(package: str) -> str | None:
    """Give the package's version. If R lacks it, say how to get it, and give None."""
    probe = ["Rscript", "-e", f"cat(format(packageVersion('{package}')))"]
    if shutil.which("Rscript") and (found := subprocess.run(probe, capture_output=True).stdout):
        return found.decode()
    print(
        f"Skipping {package}. Install r-{package.lower()} from conda-forge, with Rscript on PATH."
    )
    return None


def run_r(job: str, **arrays: ArrayLike) -> dict[str, float]:
    """Run a job of ``peers.R`` on the arrays, and give its figures."""
    with TemporaryDirectory() as folder:
        for name, values in arrays.items():
            matrix = np.atleast_1d(np.asarray(values, float))
            matrix = matrix.reshape(len(matrix), -1)
            np.append(matrix.shape, matrix.T).tofile(Path(folder, name))
        command = ["Rscript", str(Path(__file__).with_name("peers.R")), job, folder]
        pairs = (word.split("=") for word in subprocess.check_output(command, text=True).split())
        return {name: float(value) for name, value in pairs}
