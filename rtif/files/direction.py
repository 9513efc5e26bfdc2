"""Notice an event column that runs the other way, with 1 for a censored time."""

import re

from rtif.files.codes import values_found
from rtif.files.table import Table

_CENSORED = r"(?:cnsr|(?<!li)[cz]ens(?!us)|alive|living|surviv(?:ed|or|ing|es?\b)|event free)"
_NEGATED = rf"(?:un|not ?|non ?){_CENSORED}"
_NO_EVENT = r"(?:no|not|none|lost|withdr[ae]wn?)\b"
_EVENT = r"(?:yes|event|dead|died|death|deceased|fail(?:ed|ure))$"


def refuse_censoring_flag(table: Table, name: str) -> None:
    """Stop if a column's labels or name suggest that 1 is not the event.

    It is never turned round unasked: in some classic files, ``cens`` is 1 for the event.
    """
    is_binary = table.values[name].dropna().isin([0, 1]).all()
    labels = table.labels.get(name, {}) if is_binary else {}
    zero, one = (_words(labels.get(code, labels.get(str(code), ""))) for code in (0, 1))
    description = table.descriptions.get(name, "")
    if _says_censored(one) or _says_no_event(one) or re.match(f"{_EVENT}|{_NEGATED}", zero):
        clue = "its value labels suggest"
    elif _says_censored(zero) or _ties_censoring_to_zero(f"{name} {description}"):
        return
    elif _says_censored(_words(name)) or _words(name) in ("survival", "no event"):
        clue = "its name suggests"
    elif _says_censored(_words(description)):
        clue = f"its label, {description!r}, suggests"
    else:
        return
    raise ValueError(
        f"{name!r} may mark who is censored, as {clue}. It holds {values_found(table, name)}. "
        "Name the event with --event-value: for example, --event-value 0 if 1 is censored, "
        "or --event-value 1 if 1 is the event."
    )


def _words(text: str) -> str:
    return text.strip().casefold().replace("_", " ").replace("-", " ")


def _says_censored(words: str) -> bool:
    return bool(re.search(_CENSORED, re.sub(_NEGATED, "", words)))


def _says_no_event(words: str) -> bool:
    return bool(re.match(_NO_EVENT, words)) and not re.match(_NEGATED, words)


def _ties_censoring_to_zero(text: str) -> bool:
    """Know a legend such as "0 = censored, 1 = dead"."""

    def is_tied_to(code: int) -> bool:
        legend = rf"\b{code}[ =:]+(?:if )?{_CENSORED}|{_CENSORED}\w* ?[=:(] ?{code}\b"
        return bool(re.search(legend, _words(text)))

    return is_tied_to(0) and not is_tied_to(1)
