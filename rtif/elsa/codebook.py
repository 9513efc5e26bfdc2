"""Load ``codebook.toml``, with a researcher's changes on top."""

import re
import tomllib
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from rtif._support.storage import SYNTHETIC_MARK

DEFAULT_CODEBOOK = Path(__file__).with_name("codebook.toml")

Pattern = Annotated[str, "a regular expression for a whole name"]

#: The simulator's own column in the nurse file: months from the visit to death. ELSA has none.
SYNTHETIC_DEATH = "synthetic_death"


@dataclass(frozen=True, kw_only=True)
class _Entry:
    attested: str = "unconfirmed"


@dataclass(frozen=True)
class Study(_Entry):
    """What holds for every file."""

    id: Pattern
    baseline_wave: int
    interview_years: tuple[int, int]


@dataclass(frozen=True)
class Visit(_Entry):
    """A file, and the columns that date each person's visit."""

    file: Pattern
    month: Pattern
    year: Pattern


@dataclass(frozen=True)
class Answers(_Entry):
    """The codes of the diagnosis questions."""

    mentioned: int
    confirms: int
    disputes: int
    no_longer_has: int
    has_it_now: int


@dataclass(frozen=True)
class Disease(_Entry):
    """How one disease appears in column names and values."""

    list: str
    code: int
    suffix: str
    letter: str

    def fill(self, pattern: str) -> str:
        """Put this disease's own parts into a column pattern."""
        return re.sub(r"\{(code|suffix|letter)\}", lambda m: str(getattr(self, m[1])), pattern)


@dataclass(frozen=True)
class Questions:
    """The columns of one list of diseases at one wave. An empty pattern matches none."""

    slots: Pattern = ""
    new: Pattern = ""
    fed_forward: Pattern = ""
    confirms: Pattern = ""
    why: Pattern = ""


@dataclass(frozen=True)
class Wave(Visit):
    """One round of interviews."""

    heart: Questions
    chronic: Questions
    diagnosis_month: Pattern = ""
    diagnosis_year: Pattern = ""


@dataclass(frozen=True)
class Feature(_Entry):
    """One measurement from the nurse visit."""

    valid: tuple[float, float]
    meaning: str = ""
    unit: str = ""
    columns: Pattern = ""
    recode: tuple[tuple[float, float], ...] = ()
    our_choice: bool = False
    use: bool = True


@dataclass(frozen=True)
class Codebook:
    """Every fact about ELSA's files that the harmonizer uses."""

    study: Study
    nurse: Visit
    answers: Answers
    diseases: dict[str, Disease]
    waves: dict[str, Wave]
    features: dict[str, Feature]


def load_codebook(changes: str | Path | None = None) -> Codebook:
    """Give the built-in codebook, with the entries of the TOML file `changes` on top."""
    entries = tomllib.loads(DEFAULT_CODEBOOK.read_text(encoding="utf-8"))
    try:
        if changes is not None:
            _merge(entries, tomllib.loads(Path(changes).read_text(encoding="utf-8-sig")))
        codebook = _build(Codebook, entries, "")
        _check_sense(codebook)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"In the codebook {changes}: {error}") from None
    return codebook


def _merge(entries: dict[str, Any], changes: dict[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(entries.get(key), dict):
            _merge(entries[key], value)
        else:
            entries[key] = value


def _build(kind: Any, value: Any, where: str) -> Any:
    """Make a `kind` from TOML's plain values, so that a misspelt entry cannot go unseen."""
    origin, parts = get_origin(kind), get_args(kind)
    if is_dataclass(kind) and isinstance(value, dict):
        hints = get_type_hints(kind, include_extras=True)
        if unknown := sorted(value.keys() - hints.keys()):
            raise ValueError(f"{where}{unknown[0]} is unknown. Choose from {', '.join(hints)}.")
        if lacking := [
            f.name for f in fields(kind) if f.default is MISSING and f.name not in value
        ]:
            raise ValueError(f"{where}{lacking[0]} is needed.")
        built = {k: _build(hints[k], v, f"{where}{k}.") for k, v in value.items()}
        return kind(**built)  # type: ignore[operator]
    if origin is dict and isinstance(value, dict):
        return {k: _build(parts[1], v, f"{where}{k}.") for k, v in value.items()}
    if origin is tuple and isinstance(value, list) and (... in parts or len(value) == len(parts)):
        return tuple(_build(parts[0], item, where) for item in value)
    if kind == Pattern and isinstance(value, str):
        try:
            re.compile(value)
            re.compile(f"(?:{value})|(?:{value})")  # as it is used: joined to others
        except (re.error, OverflowError) as error:
            raise ValueError(
                f"{where[:-1]}, {value!r}, is no regular expression: {error}."
            ) from None
        return value
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    raise ValueError(f"{where[:-1]} cannot be {value!r}. `rtif codebook` shows the right form.")


def _check_sense(codebook: Codebook) -> None:
    for name, disease in codebook.diseases.items():
        if not name.isidentifier() or name == "flow":
            raise ValueError(f"{name!r} cannot name a disease's file. Use letters and underscores.")
        if disease.list not in ("heart", "chronic"):
            raise ValueError(f"diseases.{name}.list must be 'heart' or 'chronic'.")
        if not re.fullmatch(r"\w*", disease.suffix + disease.letter):
            raise ValueError(f"diseases.{name}.suffix and .letter must be parts of a column name.")
    if not all(re.fullmatch("0|[1-9][0-9]*", number) for number in codebook.waves):
        raise ValueError("waves must be named by their numbers.")
    if str(codebook.study.baseline_wave + 1) not in codebook.waves:
        raise ValueError("study.baseline_wave must be a wave that has another after it.")
    for name, feature in codebook.features.items():
        if not feature.valid[0] <= feature.valid[1]:
            raise ValueError(f"features.{name}.valid must give the lower limit first.")
    reserved = {"idauniq", "time", "event", "upper", "competing", SYNTHETIC_MARK, SYNTHETIC_DEATH}
    if taken := reserved & codebook.features.keys():
        raise ValueError(f"a feature cannot be called {taken.pop()}.")
