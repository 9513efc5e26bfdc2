"""Signs that the same people have several rows, under whatever identifier."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rtif.features.leaked_times import Sign
from rtif.folds import count_matches, same_values
from rtif.outcome import Outcome


def repeat_signs(codes: np.ndarray, numbers: np.ndarray, outcome: Outcome) -> Iterator[Sign]:
    """Find a column whose rows of one value share an outcome or other features, or follow on."""
    time, event = outcome.time, outcome.event
    ending, is_whole = pd.factorize(time)[0], ~(numbers > np.floor(numbers)).any(axis=1)
    n_values, sign = (
        codes.max(axis=1) + 1,
        "shows that people repeat: rows that share its value share",
    )
    # The likeliest identifier first: a label or a whole number, with many values.
    for place in np.lexsort([-n_values, ~is_whole])[:200]:
        code, cases = codes[place], event & (codes[place] >= 0)
        both, chance, most = count_matches(code[cases], ending[cases])
        is_beyond_chance = both >= max(4 * chance, (most + chance) / 2, 8)
        if (
            is_beyond_chance
            and np.sum(np.bincount(same_values([code[cases], ending[cases]])) > 1) >= 8
        ):
            yield [place], f"{sign} their outcome"
        if outcome.entry is not None and _follows_on(code, outcome.entry, time, outcome.cause == 0):
            yield (
                [place],
                "shows that people repeat: one row starts where another of its value stops",
            )
        has_small_groups = np.sum(code >= 0) <= 10 * n_values[place]
        if is_whole[place] and has_small_groups and _fixes_others(codes, numbers[place], place):
            yield [place], f"{sign} other features"


def _follows_on(code: np.ndarray, entry: np.ndarray, time: np.ndarray, goes_on: np.ndarray) -> bool:
    """Say whether rows start just where another with their value stops, as start/stop rows do."""

    def n_joins(values: np.ndarray) -> int:
        ends = same_values([np.tile(values, 2), np.append(entry, time)])
        return np.isin(ends[: len(time)], ends[len(time) :][goes_on]).sum()

    by_chance = n_joins(np.random.default_rng(0).permutation(code))
    return n_joins(code) >= max(20, 0.05 * len(time), 4 * by_chance)


def _fixes_others(codes: np.ndarray, number: np.ndarray, place: int) -> bool:
    """Say whether a column's small groups each have one age, one sex and so on, as people do."""
    rows = np.flatnonzero(codes[place] >= 0)
    rows = rows[np.lexsort([codes[place, rows], number[rows]])]
    is_repeat = np.diff(codes[place, rows]) == 0
    if is_repeat.sum() < 20:
        return False
    others = np.delete(codes[:50], place, axis=0) if place < 50 else codes[:50]
    agrees = np.diff(others[:, rows]) == 0
    within, between = agrees[:, is_repeat].mean(axis=1), agrees[:, ~is_repeat].mean(axis=1)
    # A column that is only another coding of this one is fixed too, and proves nothing.
    is_coarser = others.max(axis=1) < codes[place].max()
    n_fixed = np.sum((within > 0.98) & (between < 0.7) & is_coarser)
    return n_fixed >= max(2, np.sum(between < 0.7) / 3)
