"""Remember roughly what each column held in training, to notice new data that are unlike it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_ENOUGH_TO_LEARN = 30  # values in training
_SEVERAL = 5  # different values
_BY_CHANCE = 1e-6
_LEAST_GAP_SHARE = 0.05  # so that a few rows may always have the same gap


@dataclass(frozen=True)
class Ranges:
    """Rounded summaries, one a column. Each pair is (lower, upper), and NaN if it is not known.

    Attributes
    ----------
    seen : numpy.ndarray
        The range in training.
    for_a_group, for_one : numpy.ndarray
        What most of a group should lie within, and the wider bounds for a single value.
    gap_share : numpy.ndarray
        At most this share of the rows had a gap.
    """

    seen: np.ndarray
    for_a_group: np.ndarray
    for_one: np.ndarray
    gap_share: np.ndarray

    @classmethod
    def learn(cls, columns: np.ndarray, is_category: np.ndarray) -> "Ranges":
        """Learn from floats, one row a feature."""
        is_present = ~np.isnan(columns)
        n_present = is_present.sum(axis=1)
        low, high = np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)
        has_range = ~is_category & (n_present >= _ENOUGH_TO_LEARN) & (low < high)
        with np.errstate(all="ignore"):
            low, high = seen = _round_outward(np.where(has_range, [low, high], np.nan))
            mean, span = columns.sum(axis=1, where=is_present) / n_present, high - low
            # Smaller units squeeze positive values towards 0, so there a ratio sets the bound.
            group_low = np.maximum(low - span / 4, np.where(low > 0, 0.75 * low, -np.inf))
            # One person can lie far out in a long tail, so a skewed column gets more room there.
            skew = (high - mean) / (mean - low)
            below, above = np.maximum(1 / skew, 1), np.maximum(skew, 1)
            is_clear_of_zero = low > mean / 3
            one_low = np.where(is_clear_of_zero, low / (5 * below), low - 3 * span * below)
            for_a_group = _round_outward(np.array([group_low, high + span / 4]))
            for_one = _round_outward(np.array([one_low, high + 3 * span * above]))
        # Adding 3 gives about the upper confidence limit where no gap was seen.
        gap_share = np.ceil(100 * (1 - (n_present - 3) / columns.shape[1])) / 100
        return cls(seen, for_a_group, for_one, gap_share.clip(_LEAST_GAP_SHARE, 1))

    def surprises(self, columns: np.ndarray) -> Iterator[tuple[int, str]]:
        """Give the place of each column that is unlike its training values, and say how."""
        n_rows = columns.shape[1]
        n_present = n_rows - np.isnan(columns).sum(axis=1)
        for place in np.flatnonzero(n_present == 0):
            if self.gap_share[place] ** n_rows < _BY_CHANCE:
                yield place, f"is blank in all {n_rows:,} rows, but had values in training"

        is_outside = _outside(columns, self.for_a_group[:, :, None])
        for place in np.flatnonzero(2 * is_outside.sum(axis=1) > n_present):
            values = columns[place, is_outside[place]]
            is_far = 2 * _outside(values, self.for_one[:, place]).sum() > n_present[place]
            if is_far or len(np.unique(values)) >= _SEVERAL:
                low, high = self.seen[:, place]
                typical = np.quantile(values, 0.5, method="lower")
                yield place, f"is about {typical:g}, but ran from {low:g} to {high:g} in training"


def _outside(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return (values < bounds[0]) | (values > bounds[1])


def _round_outward(bounds: np.ndarray) -> np.ndarray:
    """Keep two digits, since an exact minimum or maximum is some participant's own value."""
    step = 10 ** (np.floor(np.log10(np.where(bounds == 0, 1, np.abs(bounds)))) - 1)
    return np.array([np.floor(bounds[0] / step[0]), np.ceil(bounds[1] / step[1])]) * step
