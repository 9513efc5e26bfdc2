"""Read a table's columns as a fitted model knows them. Each cell is judged alone."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from rtif._support.messages import cells_where, listing
from rtif.features.encoding import FeatureEncoding, UnusableColumnError
from rtif.features.levels import as_text, find_levels, has_leading_zero
from rtif.files.codes import TRUTHS
from rtif.files.columns import gap_options
from rtif.files.faults import Faults
from rtif.files.spelling import LABEL_MARK, with_label
from rtif.files.table import Table, plain_name
from rtif.files.units import read_amounts
from rtif.outcome import as_floats


def find_features(table: Table, like: FeatureEncoding, faults: Faults) -> dict[str, Hashable]:
    """Give the model's name for each column of the table that it uses."""
    stored = {plain_name(name): name for name in table.values}
    used = [name for name in like.names if name not in like.blank]
    if absent := [name for name in used if plain_name(name) not in stored]:
        faults.add(
            f"The model needs {listing(absent, most=40)}, which the file lacks. "
            "Add each column, and leave it blank if it was not measured."
        )
    return {stored[plain_name(name)]: name for name in used if name not in absent}


def match_features(
    table: Table, names: dict[str, Hashable], like: FeatureEncoding, faults: Faults
) -> pd.DataFrame:
    """Give ``X`` with the model's names, order and levels."""
    columns = {}
    for name, known_as in names.items():
        try:
            levels = like.levels.get(known_as)
            columns[known_as] = (
                _as_levels(table, name, levels) if levels is not None else _as_numbers(table, name)
            )
        except UnusableColumnError as error:
            advice = "Correct these, or blank them with --missing."
            faults.add(f"{error.fault} {advice}", *gap_options(table.values[name]))
        except ValueError as error:
            faults.add(str(error))
    return pd.DataFrame(
        {name: columns.get(name, np.nan) for name in like.names}, table.values.index
    )


def _as_numbers(table: Table, name: str) -> pd.Series:
    column, labels = table.values[name], table.labels.get(name, {})
    if column.dtype.kind in "mM" and column.notna().any():
        raise ValueError(f"Column {name!r} holds dates or durations, but the model takes numbers.")
    if labels or column.dtype.kind not in "biuf":
        cells = column.astype(object).dropna().unique()
        meant = {cell: _number_meant(cell, labels.get(cell)) for cell in cells}
        column = read_amounts(table, column.astype(object).map(meant))
    numbers = as_floats(column)
    if (is_bad := column.notna() & ~np.isfinite(numbers)).any():
        fault = f"Column {name!r} was a number in training, but has {cells_where(column, is_bad)}."
        raise UnusableColumnError(fault, "", "text")
    return numbers


def _number_meant(cell: object, label: str | None) -> object:
    """Read true as 1; and an R factor's code by its label, if that is a number."""
    if label and (label := label.strip()).lstrip("-").replace(".", "", 1).isdecimal():
        return float(label)
    return TRUTHS.get(plain_name(label or cell), cell)


def _as_levels(table: Table, name: str, levels: dict[str, int]) -> pd.Series:
    """Spell each cell as its level was in training. A new level stays, for the model to warn of."""
    column, labels = table.values[name], table.labels.get(name, {})
    which, cells = pd.factorize(table.text.get(name, column).where(column.notna()).astype(object))
    has_labels = any(LABEL_MARK in level for level in levels)
    tries = pd.Series([list(_spellings(cell, labels, has_labels)) for cell in cells], dtype=object)
    tries = tries.explode()
    numbers = pd.Series(find_levels(tries, _aliases(levels)), tries.index).groupby(level=0).first()
    names = {number: level for level, number in levels.items()}
    spelled = [
        names.get(n, with_label(cell, labels)) for n, cell in zip(numbers, cells, strict=True)
    ]
    kinds = pd.Categorical(spelled)
    found = pd.Categorical.from_codes(np.append(kinds.codes, -1)[which], dtype=kinds.dtype)
    return pd.Series(found, column.index)


def _aliases(levels: dict[str, int]) -> dict[str, int]:
    """Let the level "2 = Female" be met by its label or its code, unless labels look like codes."""
    pairs = pd.DataFrame(
        [(*level.split(LABEL_MARK, 1), n) for level, n in levels.items() if LABEL_MARK in level],
        columns=["code", "label", "number"],
    )
    aliases: dict[str, int] = {}
    for part in ["label"] if as_floats(pairs["label"]).notna().all() else ["code", "label"]:
        aliases |= pairs.drop_duplicates(part, keep=False).set_index(part)["number"].to_dict()
    return aliases | levels


def _spellings(cell: object, labels: dict, has_labels: bool) -> Iterator[object]:
    """Give what a cell might have been in training, the likeliest first."""
    if cell in labels:
        yield with_label(cell, labels)
        yield labels[cell]
        if has_labels or isinstance(_number_meant(None, labels[cell]), float):
            return  # two files may give one code to different labels
    yield (text := as_text(cell))
    if (truth := TRUTHS.get(plain_name(text))) is not None:
        yield from (truth, bool(truth))
    whole, _, fraction = text.replace(",", ".").partition(".")
    if whole.removeprefix("-").isdecimal() and not has_leading_zero(pd.Series([text]))[0]:
        yield from (f"{whole}{mark}{fraction}" for mark in ".,")
        if not fraction.strip("0") and len(whole) < 16:
            yield float(whole)
