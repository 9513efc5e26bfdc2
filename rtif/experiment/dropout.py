"""Whether the features predict who is censored, and the weights to use if they do."""

import numpy as np

from rtif.censoring import censoring_curve, who_leaves_early
from rtif.cox.guide import Guide
from rtif.cox.solver import PartialLikelihood, as_ratios
from rtif.folds import row_groups
from rtif.metrics.concordance import pairs_of
from rtif.metrics.weighting import Weighting
from rtif.outcome import Outcome

#: Above this C for who is censored, one censoring curve will not do for all.
CENSORING_C_LIMIT = 0.55
_FEWEST_CENSORED = 30


def who_leaves(
    columns: np.ndarray, is_category: np.ndarray, outcome: Outcome
) -> tuple[float, np.ndarray | None]:
    """Fit a smooth Cox model of censoring. Give its held-out C, and its scores if they matter.

    The C is NaN if few people are censored before the study's close.
    """
    leaving = who_leaves_early(outcome)
    n_censored = leaving.event.sum()
    if n_censored < max(0.1 * len(outcome), _FEWEST_CENSORED):
        return np.nan, None
    _, score, held_out = Guide.fit(columns, is_category, leaving, row_groups(columns, outcome))
    c = pairs_of(leaving, -held_out).c_index()
    # By chance alone, C has a standard error of about a third over the root of the count.
    return c, score if c > max(CENSORING_C_LIMIT, 0.5 + 0.7 / np.sqrt(n_censored)) else None


def model_censoring(
    columns: np.ndarray, is_category: np.ndarray, outcome: Outcome
) -> tuple[float, Weighting | None]:
    """Give the C of :func:`who_leaves`, and that model's weights if they matter."""
    c, score = who_leaves(columns, is_category, outcome)
    if score is None:
        return c, None
    leaving, ratios = who_leaves_early(outcome), as_ratios(score)
    sets, G = PartialLikelihood(leaving), censoring_curve(outcome)
    steps = np.zeros(len(G.times) + 1)
    steps[G.times.searchsorted(sets.times) + 1] = sets.hazard_steps(ratios[None], leaving.cause)[0]
    return c, Weighting(G, ratios, steps.cumsum())
