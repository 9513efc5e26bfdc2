"""For tuning, grow the trees of several settings as one. With one setting, none of this applies.

A node's features depend only on its seed, and its seed only on the way down to it. So trees
that differ in mtry or node size are the same until one must split differently, and that part is
grown once. A FORK node marks where they part. A node's *sharers* are a word with one bit for each
setting whose tree it is in.
"""

from collections.abc import Iterator

import numpy as np
from numba import int64, uint64

from rtif.trees.compiling import ONE, inlined, trailing_zeros
from rtif.trees.nodes import LEAF, MOST_SETTINGS
from rtif.trees.sampling import Group, rows_in
from rtif.trees.splitting import Split

_MOST_WORK = 15_000_000  # rows times features; Ctrl-C must wait for a whole family


def families(settings: np.ndarray, n_rows: int) -> Iterator[list[int]]:
    """Divide the rows of `settings`, each (max_features, min_leaf), into those to grow together."""
    family: list[int] = []
    # A setting can stand in only for stricter ones, so the freest go first.
    for number in np.lexsort([settings[:, 1], -settings[:, 0]]):
        work = n_rows * settings[[*family, number], 0].sum()
        if family and (len(family) == MOST_SETTINGS or work > _MOST_WORK):
            yield family
            family = []
        family.append(number)
    yield family


@inlined
def who_agrees(settings: np.ndarray, sharers: int, split: Split, group: Group) -> int:
    """Give the settings that are sure to split this node as the first of them has.

    They are those with no choice that it lacked, and for which its choice is allowed.
    """
    max_features, min_leaf = settings[trailing_zeros(sharers)]
    smaller_side = rows_in(min(split.left_tally, group.tally - split.left_tally))
    agreeing, others = sharers, sharers & (sharers - ONE)
    while others:
        other = trailing_zeros(others)
        others &= others - ONE
        their_features, their_leaf = settings[other]
        has_no_more = (their_features <= max_features) & (their_leaf >= min_leaf)
        is_allowed = (int64(split.turn) < their_features) & (their_leaf <= smaller_side)
        agreeing ^= uint64(not (has_no_more & (is_allowed | (split.rule == LEAF)))) << other
    return agreeing
