"""Decide when two spellings are one level of a category."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from rtif.outcome import as_floats

#: A code such as 007 or 042.1. No one writes an amount so.
LEADING_ZERO = r"^\s*0\d+(?:[.,]\d+)?\s*$"

_LETTERS = re.compile(r"[^\W\d_]+")
_SHORT_ANSWERS = {"y", "n", "no", "ja", "si", "sí", "m", "f"}
_GENOTYPE = re.compile(r"(?i)(?:([^i])\1)+")  # Aa or AaBb, but not stage II


def number_levels(distinct: pd.Series, counts: np.ndarray) -> dict[str, int]:
    """Give each level, in its commonest spelling, a number from 1."""
    spellings: Counter[str] = Counter()
    for value, count in zip(distinct, counts, strict=True):
        spellings[_name(value)] += count
    shown: dict[str, str] = {}
    for name in sorted(spellings, key=lambda name: (-spellings[name], name)):
        shown.setdefault(_key(name), name)
    return {name: k for k, name in enumerate(sorted(shown.values()), start=1)}


def find_levels(distinct: pd.Series, levels: dict[str, int]) -> np.ndarray:
    """Give each value's level number, or NaN if it has none."""
    found = np.array([levels.get(_name(value), np.nan) for value in distinct], float)
    if not np.isnan(found).any():
        return found

    # Unless two levels differ only by case, nothing is lost by ignoring it altogether.
    key = _caseless if len(set(map(_caseless, levels))) == len(levels) else _key
    by_key = {key(name): number for name, number in levels.items()}
    # A spreadsheet turns the code 007 into the number 7.
    amounts = as_floats(pd.Series(list(levels), list(levels.values()), object))
    by_amount = {amount: number for number, amount in amounts.drop_duplicates(keep=False).items()}
    for place in np.flatnonzero(np.isnan(found)):
        value = distinct.iloc[place]
        found[place] = by_key.get(key(_name(value)), by_amount.get(value, np.nan))
    return found


def has_leading_zero(values: pd.Series) -> np.ndarray:
    """Flag the values that are text such as "007"."""
    matches = re.compile(LEADING_ZERO).match
    return np.array([isinstance(value, str) and bool(matches(value)) for value in values], bool)


def as_text(value: object) -> str:
    """Write a value so that 2, 2.0 and "2" are one: a gap turns integers into floats."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _name(value: object) -> str:
    return as_text(value).strip()


def _evenly_spaced(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _caseless(name: str) -> str:
    return _evenly_spaced(name).casefold()


def _key(name: str) -> str:
    """Ignore case in words, as in Yes and yes. In a code, as in Aa or G30z, it may be the point."""
    words = _LETTERS.findall(_evenly_spaced(name))
    is_prose = any(len(word) > 2 for word in words) and all(map(_is_ordinary, words))
    return (
        _caseless(name) if is_prose or name.casefold() in _SHORT_ANSWERS else _evenly_spaced(name)
    )


def _is_ordinary(word: str) -> bool:
    return word[1:] in (word[1:].lower(), word[1:].upper()) and not _GENOTYPE.fullmatch(word)
