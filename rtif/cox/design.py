"""Turn encoded features into the complete, standardised matrix that a Cox model needs."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from rtif._support.blocks import row_blocks
from rtif.trees import MAX_RANK

RARE = 0  # stands for all of a category's rare levels; real ones are numbered from 1
_FEW_LEVELS, _EVENTS_A_LEVEL = 30, 3
_MOST_FLAG_CELLS = 100_000_000  # 800 MB


@dataclass(frozen=True)
class Design:
    """How each feature becomes columns of a regression. All of it is learned in training.

    A number's gaps take its median, and get a flag. A category gets a flag for each level but
    its commonest, which is the baseline. Levels too rare for a flag of their own share one.
    """

    numbers: np.ndarray  # which features
    medians: np.ndarray
    flagged: np.ndarray  # for each flag, its feature...
    flag_values: np.ndarray  # ...and the level that raises it; NaN for a gap, or RARE
    rare: dict[int, np.ndarray]  # by feature, the levels that share a flag
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(
        cls,
        columns: np.ndarray,
        is_category: np.ndarray,
        max_levels: int = MAX_RANK,
        flag_gaps: bool = True,
        event_share: float = 0.5,
        no_baseline_from: float = np.inf,
    ) -> "Design":
        """Learn from the output of :meth:`rtif.features.FeatureEncoding.encode`.

        Of a category's commonest `max_levels`, the first 30 are always told apart. The rest
        must be large enough to expect three events, when `event_share` of the rows have one.
        With `no_baseline_from` levels or more, the commonest gets a flag too: a penalty then
        shrinks every level towards the mean, and not towards that one.
        """
        numbers, medians, flags, rare, n_rows = [], [], [], {}, columns.shape[1]
        affordable = _MOST_FLAG_CELLS // (n_rows * max(is_category.sum(), 1))
        for feature, column in enumerate(columns):
            present = column[~np.isnan(column)]
            if flag_gaps and 0 < len(present) < len(column):
                flags.append((feature, np.nan))
            if len(present) == 0 or np.ptp(present) <= 1e-13 * np.abs(present[0]):
                continue
            if is_category[feature]:
                levels, counts = np.unique(present, return_counts=True)
                commonest = levels[np.argsort(-counts, kind="stable")]
                n_supported = min(np.sum(counts * event_share >= _EVENTS_A_LEVEL), affordable)
                n_kept = min(max(n_supported, _FEW_LEVELS), max_levels)
                first = int(len(levels) < no_baseline_from)
                flags += [(feature, level) for level in commonest[first:n_kept]]
                if n_kept < len(levels):
                    flags.append((feature, RARE))
                    rare[feature] = commonest[n_kept:]
            else:
                numbers.append(feature)
                medians.append(_median(present))
        flagged, values = np.array(flags).reshape(-1, 2).T
        parts = np.array(numbers, int), np.array(medians), flagged.astype(int), values, rare
        raw = cls(*parts, np.zeros(1), np.ones(1))
        slices = row_blocks(n_rows, len(numbers) + len(flags))
        blocks = [raw._unscaled(columns[:, rows]) for rows in slices]
        centre = np.asarray(sum(block.sum(axis=0) for block in blocks) / n_rows)
        squares = sum(((block - centre) ** 2).sum(axis=0) for block in blocks)
        return cls(*parts, centre, np.sqrt(squares / n_rows))

    @property
    def owners(self) -> np.ndarray:
        """The feature behind each column of the matrix."""
        return np.append(self.numbers, self.flagged)

    def term_names(self, names: list[Hashable], levels: Mapping[Hashable, dict[str, int]]) -> list:
        """Say what each column of the matrix is, given the features' names and levels."""
        terms = [names[feature] for feature in self.numbers]
        for feature, value in zip(self.flagged, self.flag_values, strict=True):
            words = {code: word for word, code in levels.get(names[feature], {}).items()}
            taken = [*self.flag_values[self.flagged == feature], *self.rare.get(feature, [])]
            reference = next((word for code, word in words.items() if code not in taken), "known")
            level = "missing" if np.isnan(value) else words.get(value, "rare levels")
            terms.append(f"{names[feature]}: {level} vs {reference}")
        return terms

    def matrix(self, columns: np.ndarray) -> np.ndarray:
        """Give one row a person: the numbers, then the flags."""
        Z = self._unscaled(columns)
        Z -= self.centre  # in place, since a large new array takes longer than the arithmetic
        Z /= self.scale
        return Z

    def _unscaled(self, columns: np.ndarray) -> np.ndarray:
        numbers, others = columns[self.numbers].T, columns[self.flagged].T
        np.copyto(numbers, self.medians, where=np.isnan(numbers))
        flags = np.where(np.isnan(self.flag_values), np.isnan(others), others == self.flag_values)
        for place in np.flatnonzero(self.flag_values == RARE):
            flags[:, place] = np.isin(others[:, place], self.rare[self.flagged[place]])
        return np.hstack([numbers, flags])


def _median(values: np.ndarray) -> float:
    """Give ``np.median``, which takes five times as long. The values are reordered."""
    half = len(values) // 2
    values.partition(half)
    return (values[: len(values) - half].max() + values[half]) / 2
