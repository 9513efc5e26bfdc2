"""Scores for predictions: of their order in ``concordance``, and of their size in ``risks``."""

from rtif.metrics.concordance import (
    NoUsablePairsWarning,
    PairCounts,
    concordance_index,
    count_pairs,
    uno_concordance,
)

__all__ = [
    "NoUsablePairsWarning",
    "PairCounts",
    "concordance_index",
    "count_pairs",
    "uno_concordance",
]
