"""Store a long run's table in ``book/results``, beside a record of how it was made."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from rtif._support.storage import versions, write_text

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "book" / "results"


def store(name: str, table: pd.DataFrame, libraries: tuple[str, ...], **about: Any) -> None:
    """Write ``NAME.csv`` and ``NAME.json``."""
    text = table.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    write_text(RESULTS / f"{name}.csv", text)
    record = about | {"versions": versions(*libraries)}
    write_text(RESULTS / f"{name}.json", json.dumps(record, indent=2) + "\n")
