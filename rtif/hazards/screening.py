"""Find the most promising term of each kind, from the observed and expected events alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from rtif._support.blocks import row_blocks
from rtif.hazards.terms import N_BINS, Factor, Term

_MOST_SIDES, _N_SEEDS, _MOST_DRIFTS = 4, 3, 12
# Each row is one side of a pocket: the bins up to an edge, or those above it. Gaps are in neither.
_BELOW = np.tri(N_BINS - 2, N_BINS, dtype=bool)
_SIDES = np.vstack([_BELOW, ~_BELOW & (np.arange(N_BINS) < N_BINS - 1)])

Box = dict[int, np.ndarray]  # a side, by its factor


class Candidate(NamedTuple):
    """A term, with two gains in log likelihood."""

    term: Term
    rough_gain: float  # with everything else held still
    by_chance: float  # of the best of its kind, in noise: about the log of the number tried


class Screen:
    """Score very many terms at once, mostly by matrix products."""

    def __init__(self, factors: list[Factor], columns: np.ndarray, observed: np.ndarray) -> None:
        self.bins = np.array([factor.bins(columns) for factor in factors])
        self.scores = np.array([factor.scores for factor in factors])
        self.normal = np.take_along_axis(self.scores, self.bins, axis=1)
        self.observed, self.always = observed, np.ones(observed.shape[1])
        # The guide's score, the last column, has seen the outcomes, and makes false pockets.
        self.is_score = np.array([factor.feature == len(columns) - 1 for factor in factors])
        self.side_cost = np.log(20 * len(factors))  # neighbouring edges count as one choice

    def candidates(self, expected: np.ndarray) -> Iterator[Candidate]:
        """Give the best product, the best change with time and the best pocket."""
        surprise, n = self.observed - expected, len(self.bins)
        by_person = surprise.sum(axis=1), expected.sum(axis=1)
        shares = by_person[1] / expected.sum()
        centres = (self.normal @ shares)[:, None]
        centred, tables = self.normal - centres, self.scores - centres

        gains = _pair_gains(centred, *by_person)
        [(a, b)] = _largest(gains, 1)
        term = Term("product", (a, b), (tables[a], tables[b]), self.always)
        yield Candidate(term, gains[a, b], np.log(n * n / 2 + 1))

        if (k := len(self.always)) > 1:  # a steady drift, or a step after one of the periods
            shapes = np.vstack([np.linspace(-1, 1, k), np.tri(k - 1, k)])
            shapes -= (shapes @ expected.sum(axis=0) / expected.sum())[:, None]
            gains = (centred @ surprise @ shapes.T) ** 2 / (
                2 * centred**2 @ expected @ shapes.T**2 + 2
            )
            gains[:, 1:] -= 1  # a step had more to choose from
            [(a, shape)] = _largest(gains, 1)
            yield Candidate(
                Term("time", (a,), (tables[a],), shapes[shape]), gains[a, shape], np.log(3 * n)
            )

        # A pocket grows from two tails that go together more than the guide expects.
        sides = np.vstack([self.scores > 0.4, self.scores < -0.4])
        tails = np.vstack([self.normal > 0.4, self.normal < -0.4])
        seeds = _largest(_pair_gains(tails - (tails @ shares)[:, None], *by_person), _N_SEEDS)
        boxes = [{a % n: sides[a], b % n: sides[b]} for a, b in seeds]
        pockets = [self.pocket(box, by_person[1], _MOST_SIDES) for box in boxes]
        yield max(pockets, key=lambda pocket: pocket.rough_gain - pocket.by_chance)

    def drifts(self, expected: np.ndarray) -> list[Term]:
        """Give a steady change with time for each of the first features, if there is time."""
        if len(self.always) == 1:
            return []
        shape, shares = np.linspace(-1, 1, len(self.always)), expected / expected.sum()
        shape -= shape @ shares.sum(axis=0)
        terms, shares = [], shares.sum(axis=1)
        for a in np.flatnonzero(~self.is_score)[:_MOST_DRIFTS].tolist():
            centre = self.normal[a] @ shares
            spread = max(np.sqrt((self.normal[a] - centre) ** 2 @ shares), 0.5)
            terms.append(Term("drift", (a,), ((self.scores[a] - centre) / spread,), shape))
        return terms

    def pocket(self, box: Box, expected: np.ndarray, most_sides: int) -> Candidate:
        """Move each side of a box to its best place, and add sides while they pay."""
        observed, gain = self.observed.sum(axis=1), 0.0
        while True:
            for old in list(box):
                others = {factor: side for factor, side in box.items() if factor != old}
                box, gain = self._with_best_side(others, observed, expected)
            smaller, more = self._with_best_side(box, observed, expected)
            if len(box) >= most_sides or more <= gain + self.side_cost / 2:
                term = Term("pocket", tuple(box), tuple(box.values()), self.always)
                return Candidate(term, gain, len(box) * self.side_cost)
            box = smaller

    def _with_best_side(
        self, box: Box, observed: np.ndarray, expected: np.ndarray
    ) -> tuple[Box, float]:
        """Add the side that most sets the box's rate apart from everyone else's. Give its gain."""
        rows, n = np.arange(len(observed)), len(self.bins)
        for factor, side in box.items():
            rows = rows[side[self.bins[factor, rows]]]
        cells = (self.bins[:, rows] + N_BINS * np.arange(n)[:, None]).ravel()
        events, due = (
            np.bincount(cells, np.tile(counts[rows], n), n * N_BINS).reshape(n, -1) @ _SIDES.T
            for counts in (observed, expected)
        )
        all_events, all_due = observed.sum(), expected.sum()
        gains = _rate_gain(events, due) + _rate_gain(all_events - events, all_due - due)
        gains -= _rate_gain(all_events, all_due)
        gains[list(box)] = gains[self.is_score] = -np.inf
        [(factor, best)] = _largest(gains, 1)
        return box | {factor: _SIDES[best]}, gains[factor, best]


def _pair_gains(centred: np.ndarray, surprise: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Give half the score statistic for the product of each two rows."""
    scores, variances = np.zeros((2, len(centred), len(centred)))
    for people in row_blocks(*centred.T.shape):
        part = centred[:, people]
        squares = part**2 * np.sqrt(expected[people])
        scores += (part * surprise[people]) @ part.T
        variances += squares @ squares.T
    return np.triu(scores**2 / (2 * variances + 2), 1)


def _rate_gain(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Give the gain from fitting a group's own rate. One made-up event steadies a tiny group."""
    observed, expected = np.maximum(observed, 0) + 1, np.maximum(expected, 0) + 1
    return xlogy(observed, observed / expected) - observed + expected


def _largest(gains: np.ndarray, n: int) -> list[tuple[int, int]]:
    """Give the places of the largest gains. Rounding keeps a processor from settling a tie."""
    flat = gains.round(6).ravel()
    places = [flat.argmax()] if n == 1 else np.argsort(-flat, kind="stable")[:n]
    return [divmod(int(place), gains.shape[1]) for place in places]
