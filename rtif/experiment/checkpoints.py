"""Keep each finished fold's summary, so that a stopped run can carry on."""

import hashlib
import inspect
import json
import marshal
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from rtif._support.storage import data_hash, versions, write_text
from rtif.experiment.plan import NestedPlan


def write_checkpoint(path: Path, json_text: str) -> None:
    """Store a summary under its checksum, since a changed digit is still valid JSON."""
    write_text(path, json.dumps({_digest(json_text): json_text}))


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """Give a summary; or None if it is absent or damaged, so that its fold is fitted again."""
    try:
        [(checksum, text)] = json.loads(path.read_bytes()).items()
        return json.loads(text) if checksum == _digest(text) else None
    except (FileNotFoundError, ValueError, AttributeError):
        return None


def fingerprint(plan: NestedPlan, *settings: object) -> str:
    """Give a name that changes with the data, any setting, or any code that a fold runs."""
    X, kind = pd.DataFrame(plan.X), type(plan.estimator)
    data = data_hash(X, plan.y, pd.DataFrame(plan.fold)), list(X.dtypes.astype(str))
    own_methods = [  # of a user's own estimator, which may be edited between runs
        marshal.dumps(method.__code__, 2)  # later formats vary with what else is in memory
        for base in kind.__mro__
        if base.__module__.partition(".")[0] not in ("rtif", "sklearn")
        for method in vars(base).values()
        if inspect.isfunction(method)
    ]
    model = kind, own_methods, plan.estimator.get_params(), plan.candidates
    return _digest(data, model, plan.inner_folds, plan.ties, plan.random_state, settings, _code())


@cache
def _code() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))  # the whole package
    return _digest(versions("scikit-survival"), [path.read_bytes() for path in sources])


def _digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:24]
