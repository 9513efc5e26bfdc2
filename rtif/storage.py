"""Write files whole or not at all, and record how a result was made."""

import hashlib
import json
import os
import platform
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from rtif import __version__
from rtif.extras import PACKAGES

#: Increase it when a stored table or record changes its meaning.
FORMAT_VERSION = 1
#: Every file of synthetic people has a column of this name, which survives copying.
SYNTHETIC_MARK = "synthetic"
_LIBRARIES = ("lifelines", "numba", "numpy", "pandas", "scikit-learn", "scipy", PACKAGES["xgboost"])


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path, which takes the place of `path` only if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        if path.exists():  # a file that was made private stays so
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write text so that a kill or a full disk leaves any earlier file as it was."""
    with replacing(path) as partial:
        _write_to_disk(partial, text)


def _write_to_disk(path: Path, text: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())  # some disks say that they are full only now


def write_checkpoint(path: Path, json_text: str) -> None:
    """Store a fold's summary with a checksum, since a changed digit is still valid JSON."""
    write_text(path, json.dumps({"summary": json_text, "sha256": _sha256(json_text)}))


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """Give a fold's summary; or None if it is absent or damaged, so that it is fitted again."""
    try:
        stored = json.loads(path.read_bytes())
        is_whole = stored["sha256"] == _sha256(stored["summary"])
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return json.loads(stored["summary"]) if is_whole else None


def write_outputs(
    out: Path, command: str, files: Mapping[str, str], about: Mapping[str, object]
) -> None:
    """Write a command's files, and a record of how they were made.

    No earlier file is touched until every new one is safely on disk. If the earlier ones differ,
    they are first copied to a numbered folder under ``earlier``.
    """
    refuse_to_overwrite(out, command, files)
    record = {"format": FORMAT_VERSION, **about, "files": list(files), "versions": versions()}
    texts = {**files, f"rtif-{command}.json": json.dumps(record, indent=2) + "\n"}
    with ExitStack() as stack:  # the record goes into place first, to vouch for the rest
        for name, text in texts.items():
            _write_to_disk(stack.enter_context(replacing(out / name)), text)
        _keep_earlier(out, texts)


def _keep_earlier(out: Path, texts: Mapping[str, str]) -> None:
    there = [out / name for name in texts if (out / name).exists()]
    if any(path.read_bytes() != texts[path.name].encode() for path in there):
        folders = (out / "earlier" / str(number) for number in count(1))
        folder = next(folder for folder in folders if not folder.exists())
        folder.mkdir(parents=True)
        for path in there:
            shutil.copy2(path, folder)
        print(f"The earlier files differ, so copies of them are in {folder}.")


def read_record(out: Path, command: str) -> dict[str, Any]:
    """Give the record of the command's last run in `out`, which is empty if it has had none."""
    path = out / f"rtif-{command}.json"
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        is_known = record["format"] <= FORMAT_VERSION and isinstance(record["files"], list)
    except (ValueError, LookupError, TypeError):
        is_known = False
    if not is_known:
        raise ValueError(f"{path} is damaged, or is from a later rtif. Use another folder.")
    return record


def refuse_to_overwrite(out: Path, command: str, names: Iterable[str]) -> None:
    """Stop if `out` has a file of one of these names that `command` did not write."""
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file. Name a folder for the results.")
    listed = read_record(out, command).get("files", [])
    for name in names:
        if (out / name).exists() and name not in listed:
            raise ValueError(
                f"{out / name} exists, and rtif {command} did not write it. "
                "Move it, or use another folder."
            )


def data_hash(*tables: pd.DataFrame) -> str:
    """Give a SHA-256 of the tables' column names and values. No row can be read from it."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update(repr(list(map(str, table.columns))).encode())
        digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def csv_text(table: pd.DataFrame) -> str:
    """Give a table as CSV in which no text can run as a formula in a spreadsheet."""

    def defuse(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if is_formula else cell

    safe = table.apply(lambda column: column.map(defuse) if column.dtype.kind == "O" else column)
    return safe.rename(columns=defuse).to_csv(index=False, lineterminator="\n")


def versions(*others: str) -> dict[str, str]:
    """Give the versions of Python and of the libraries that a result depends on."""
    found = {"python": platform.python_version(), "rtif": __version__}
    for name in _LIBRARIES + others:
        with suppress(PackageNotFoundError):  # an extra that is not installed
            found[name] = version(name)
    return found
