"""The model file: a zip of one JSON document and the bytes of its arrays. It holds no code."""

import io
import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from rtif import __version__
from rtif._support.messages import listing
from rtif._support.storage import write_text
from rtif.trees import Forest
from rtif.trees.nodes import NODE

#: Raise it, and convert older files in `load`, when a field below changes its name or meaning.
MODEL_FORMAT = 1
_MOST_BYTES, _MOST_JSON_BYTES = 2 * 2**30, 50 * 2**20
# All that a file can ask for. The names on the left are for ever; a class may move.
_MODELS = {
    "HazardEnsemble": "hazards.ensemble:HazardEnsemble",
    "CoxModel": "baselines:CoxModel",
    "SplineCox": "baselines:SplineCox",
    "SingleVariableModel": "baselines:SingleVariableModel",
    "ConditionalImputationForest": "conditional:ConditionalImputationForest",
    "RandomTargetImputationForest": "forests:RandomTargetImputationForest",
    "IPCWeightedForest": "forests:IPCWeightedForest",
}
_PARTS = {
    "encoding": "features.encoding:FeatureEncoding",
    "ranges": "features.ranges:Ranges",
    "cohort": "features.summary:CohortSummary",
    "timeline": "curves:Timeline",
    "curves": "curves:HazardCurves",
    "design": "cox.design:Design",
    "estimates": "cox.summary:Estimates",
    "guide": "cox.guide:Guide",
    "bend": "cox.guide:_Bend",
    "cause": "hazards.ensemble:_Cause",
    "factor": "hazards.terms:Factor",
    "term": "hazards.terms:Term",
    "weighted forest": "hazards.trees:WeightedForest",
    "forest": "trees.forest:Forest",
}
_DTYPES = {name: np.dtype(name) for name in ("float64", "int64", "uint64", "bool")} | {"node": NODE}
_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "dict": dict}
_BY_PERSON = ("oob_prediction_",)  # never saved


def save(model: Any, path: str | Path) -> None:
    """Write a fitted survival model to a file that every later release of rtif can open.

    The file holds no one's row. It does hold the features' names, levels, means, quantiles and cut
    points; the coefficients and trees; and the times at which events happened.
    """
    write_text(Path(path), model_bytes(model))


def model_bytes(model: Any) -> bytes:
    """Give the file's contents, which are the same whenever the model is."""
    if _name_of(model) not in _MODELS:
        raise ValueError(
            f"A {type(model).__name__} cannot be saved. These can: {listing(_MODELS, most=9)}."
        )
    check_is_fitted(model, "encoding_")
    arrays, file = bytearray(), io.BytesIO()
    document = {"format": MODEL_FORMAT, "rtif": __version__, "model": _as_data(model, arrays)}
    members = {"model.json": json.dumps(document).encode(), "arrays.bin": bytes(arrays)}
    _check_size("The model", *map(len, members.values()))
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return file.getvalue()


def load(path: str | Path) -> Any:
    """Read a model that :func:`save` or ``rtif fit`` wrote. Unlike a pickle, it runs no code."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = [archive.getinfo(name) for name in ("model.json", "arrays.bin")]
                _check_size(str(path), *(member.file_size for member in members))
                text, arrays = (archive.open(each).read(each.file_size) for each in members)
            document = json.loads(text)
            if document["format"] > MODEL_FORMAT:
                raise _UnreadableError(
                    f"{path} is from a newer rtif, {document.get('rtif')}, and has format "
                    f"{document['format']}. This one reads format {MODEL_FORMAT}: upgrade rtif."
                )
            forests: list[Forest] = []
            model = _from_data(document["model"], io.BytesIO(arrays), forests)
            levels = model.encoding_.levels
            most = [max(levels.get(name, {0: -1}).values()) for name in model.encoding_.names]
            for forest in forests:
                forest.check(np.array(most))
        except _UnreadableError:
            raise
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is damaged, or is not a model from rtif fit or rtif.save ({error})."
            ) from error
    return model


class _UnreadableError(ValueError):
    """A file that may be whole, and still cannot be opened."""


_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
)


def _check_size(name: str, n_text: int, n_arrays: int) -> None:
    if n_text > _MOST_JSON_BYTES or n_arrays > _MOST_BYTES:
        raise _UnreadableError(
            f"{name} is too large: unpacked, it is {(n_text + n_arrays) >> 20:,} MB. The limit is "
            f"{_MOST_BYTES >> 20:,} MB of arrays, and {_MOST_JSON_BYTES >> 20} MB of text."
        )


def _name_of(value: Any) -> str:
    place = f"{type(value).__module__}:{type(value).__name__}"
    return next((name for name, at in (_MODELS | _PARTS).items() if f"rtif.{at}" == place), "")


def _as_data(value: Any, arrays: bytearray) -> Any:
    """Give a plain value, or a pair of a kind and its contents. Numeric arrays go to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, np.random.RandomState):  # the seed that it gave is kept
        return None
    if isinstance(value, float) and not np.isfinite(value):  # JSON has no word for these
        return ["float", str(value)]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return ["words", value.tolist()]
        dtype = next(name for name, each in _DTYPES.items() if each.kind == value.dtype.kind)
        arrays += value.astype(_DTYPES[dtype].newbyteorder("<")).tobytes()
        return ["array", [dtype, *value.shape]]
    if name := _name_of(value):
        return [name, {key: _as_data(part, arrays) for key, part in _fields(value).items()}]
    if (name := type(value).__name__) not in _CONTAINERS:
        raise ValueError(f"A {name} cannot be saved: {value!r}. Name the columns with text.")
    items = value.items() if name == "dict" else sorted(value, key=str) if name == "set" else value
    return [name, [_as_data(item, arrays) for item in items]]


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseEstimator):
        return {key: part for key, part in vars(value).items() if key not in _BY_PERSON}
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._asdict()


def _from_data(data: Any, arrays: io.BytesIO, forests: list[Forest]) -> Any:
    """Undo `_as_data`, and list the forests, which must be checked before compiled code runs."""
    if not isinstance(data, list):
        return data
    kind, content = data
    if kind == "float":
        return float(content)
    if kind == "words":
        return np.array(content, object)
    if kind == "array":
        dtype, shape = _DTYPES[content[0]], content[1:]
        found = arrays.read(dtype.itemsize * int(np.prod(shape)))
        return np.frombuffer(found, dtype.newbyteorder("<")).astype(dtype).reshape(shape)
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](_from_data(item, arrays, forests) for item in content)
    parts = {key: _from_data(part, arrays, forests) for key, part in content.items()}
    learned = {key: parts.pop(key) for key in list(parts) if key.endswith("_") and key[0] != "_"}
    made = resolve_name(f"rtif.{(_MODELS | _PARTS)[kind]}")(**parts)
    if kind in _MODELS:
        vars(made).update(learned)
    if isinstance(made, Forest):
        forests.append(made)
    return made
