"""Turn encoded features into the complete, standardised matrix that a Cox model needs."""

from dataclasses import dataclass

import numpy as np

MAX_LEVELS = 30
_BLOCK_CELLS = 4_000_000


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Divide a matrix's rows, so that no step copies more than about 30 MB, or outlasts Ctrl-C."""
    size = _BLOCK_CELLS // max(n_columns, 1) + 1
    return [slice(first, first + size) for first in range(0, max(n_rows, 1), size)]


@dataclass(frozen=True)
class Design:
    """How each feature becomes columns of a regression. All of it is learned in training.

    A number's gaps take its median, and get a flag. A category gets a flag a level.
    """

    numbers: np.ndarray  # which features
    medians: np.ndarray
    flagged: np.ndarray  # for each flag, its feature...
    flag_values: np.ndarray  # ...and the level that raises it; NaN for a gap
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(
        cls,
        columns: np.ndarray,
        is_category: np.ndarray,
        max_levels: int = MAX_LEVELS,
        flag_gaps: bool = True,
    ) -> "Design":
        """Learn from the output of :meth:`rtif.features.FeatureEncoding.encode`.

        A category's levels beyond its commonest `max_levels` share its baseline.
        """
        numbers, medians, flags = [], [], []
        for feature, column in enumerate(columns):
            present = column[~np.isnan(column)]
            if flag_gaps and 0 < len(present) < len(column):
                flags.append((feature, np.nan))
            if len(present) == 0 or present.min() == present.max():
                continue
            if is_category[feature]:
                levels, counts = np.unique(present, return_counts=True)
                commonest = levels[np.argsort(-counts, kind="stable")]
                flags += [(feature, level) for level in commonest[1:max_levels]]
            else:
                numbers.append(feature)
                medians.append(np.median(present))
        flagged, values = np.array(flags).reshape(-1, 2).T
        parts = np.array(numbers, int), np.array(medians), flagged.astype(int), values
        raw = cls(*parts, np.zeros(1), np.ones(1))
        blocks = row_blocks(columns.shape[1], len(numbers) + len(flags))
        centre = sum(raw.matrix(columns[:, rows]).sum(axis=0) for rows in blocks) / columns.shape[1]
        squares = sum(((raw.matrix(columns[:, rows]) - centre) ** 2).sum(axis=0) for rows in blocks)
        return cls(*parts, np.asarray(centre), np.sqrt(squares / columns.shape[1]))

    def matrix(self, columns: np.ndarray) -> np.ndarray:
        """Give one row a person: the numbers, then the flags."""
        numbers, others = columns[self.numbers].T, columns[self.flagged].T
        filled = np.where(np.isnan(numbers), self.medians, numbers)
        flags = np.where(np.isnan(self.flag_values), np.isnan(others), others == self.flag_values)
        Z = np.hstack([filled, flags])
        Z -= self.centre  # in place, since a large new array takes longer than the arithmetic
        Z /= self.scale
        return Z
