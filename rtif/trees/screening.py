"""Keep a category with many levels from winning a split by chance.

A node orders a category's levels by their mean targets before it cuts them. With hundreds of
levels, that finds a fine cut even in pure noise, which then beats every honest feature. So such
a category must first pass an analysis of variance. Trees for three classes or more skip this.
"""

import math

import numpy as np
from numba import uint64

from rtif.trees.compiling import ONE, inlined
from rtif.trees.ranks import RankedColumns
from rtif.trees.sampling import Group, Sample, draws_in, rows_in

MANY_LEVELS = 32  # a category with more is screened
# Small nodes can tie exactly. Rounding must not decide, since it depends on the rows' order.
_CLEAR_OF_A_TIE = 1 + 1e-9


@inlined
def is_screened(columns: RankedColumns, feature: int) -> bool:
    """Say whether a feature is a category with many levels."""
    return columns.is_category[feature] and columns.n_ranks[feature] > MANY_LEVELS + 1


@inlined
def screen(bins: np.ndarray, sample: Sample, group: Group) -> int:
    """Merge a category's bins into one, which has no cut, if it fails. Say how many are left."""
    if levels_differ(bins, sample, group):
        return uint64(len(bins))
    for place in range(len(bins)):
        bins[place].sum = bins[place].tally = 0
    bins[0].sum, bins[0].tally = group.sum, group.tally
    return ONE


@inlined
def levels_differ(bins: np.ndarray, sample: Sample, group: Group) -> bool:
    """Say whether the mean targets of a node's levels differ by more than chance explains.

    In noise, the sum of squares between levels is about `unit` times a chi-squared variable.
    To pass, it must be one standard deviation above that variable's mean. A stricter test
    would throw away more real effects, and the few false ones that get by do little harm.
    """
    n = draws_in(group.tally)
    mean, unit, between, freedom = group.sum / n, 0.0, 0.0, -1
    for i in range(group.start, group.end):  # a row that was drawn twice adds four times as much
        unit += (sample.totals[i].sum - mean * draws_in(sample.totals[i].tally)) ** 2 / n
    for place in range(len(bins)):
        draws = draws_in(bins[place].tally)
        between += (bins[place].sum - mean * draws) ** 2 / max(draws, 1)
        freedom += draws > 0
    variance = 2 * freedom * (1 - freedom / rows_in(group.tally))  # given the total
    return freedom > 0 and between > _CLEAR_OF_A_TIE * unit * (freedom + math.sqrt(variance))
