import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import rankdata

from rtif.trees.ranks import GAP, MAX_RANK, rank_columns


@pytest.mark.parametrize("n_distinct", [1, 2, 3, 4, 5, 63, 64, 65, 2048, 2049, 4095, 4096, 9000])
def test_ranks_are_dense_ranks_shared_evenly(n_distinct):
    rng = np.random.default_rng(n_distinct)
    column = rng.permutation([*np.repeat(rng.normal(size=n_distinct), 2), np.nan, np.nan])
    ranked, gaps = rank_columns(column[None], np.array([False])), np.isnan(column)
    ranks, values, last = ranked.ranks[0][~gaps], column[~gaps], min(n_distinct, MAX_RANK)
    assert_array_equal(ranks, (rankdata(values, "dense") - 1) * last // n_distinct + 1)
    assert_array_equal(ranked.ranks[0][gaps], GAP)
    assert ranked.n_ranks[0] == last + 1
    assert ((ranked.lowest[0, ranks] <= values) & (values <= ranked.highest[0, ranks])).all()


def test_blank_columns_and_signed_zeros():
    columns = np.array([[np.nan, np.nan, np.nan], [0.0, -1.0, -0.0]])
    ranked = rank_columns(columns, np.zeros(2, bool))
    assert_array_equal(ranked.ranks, [[GAP, GAP, GAP], [2, 1, 2]])
    assert_array_equal(ranked.n_ranks, [1, 3])
