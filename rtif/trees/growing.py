"""Grow one tree."""

import numpy as np
from numba import int64, uint64

from rtif.trees.classes import (
    ClassCounts,
    accumulate_classes,
    fill_classes,
    new_class_counts,
    write_shares,
)
from rtif.trees.compiling import ONE, ZERO, compiled, inlined, trailing_zeros
from rtif.trees.histogram import (
    ENOUGH_BINS,
    MAX_SLOTS,
    Histogram,
    accumulate,
    clear,
    fill,
    new_histogram,
    order_by_mean,
    words_for,
)
from rtif.trees.nodes import CLASS_LEAF, FORK, LEAF, LEVELS, NODE, Tree, pack
from rtif.trees.ranks import RankedColumns
from rtif.trees.sampling import (
    Group,
    Sample,
    draw_feature,
    draws_in,
    restore_deck,
    rows_in,
    scramble,
    take_sample,
)
from rtif.trees.screening import is_screened, screen
from rtif.trees.sharing import who_agrees
from rtif.trees.splitting import NO_GAIN, Split, improve_split, partition, threshold

_LEFT_SEED, _RIGHT_SEED = -2, -3  # which of a node's random words seed its children

# A node that is yet to be grown: its place in the tree, its Group, its seed, and one bit
# for each setting whose tree it is in.
_WAITING = np.dtype(
    {
        "names": ["number", "start", "end", "sum", "tally", "seed", "sharers"],
        "formats": ["i8", "u8", "u8", "i8", "i8", "u8", "u8"],
    },
    align=True,
)


@compiled
def grow_tree(
    columns: RankedColumns,
    counts: np.ndarray,
    targets: np.ndarray,
    settings: np.ndarray,
    root_seed: int,
    n_classes: int,
) -> np.ndarray:
    """Grow a tree on the rows whose count is positive, weighting each by its count.

    `settings` has a row (max_features, min_leaf) for each tree wanted: see `sharing`.
    A node is a leaf when its targets are all equal, or when none of the features drawn for it
    can leave `min_leaf` distinct rows on both sides. With `n_classes` above 0, the targets are
    class numbers. The tree is given packed: see `nodes.unpack`.
    """
    sample, root, unit = take_sample(counts, targets)
    histogram, classes = new_histogram(), new_class_counts(targets, n_classes)
    deck = np.empty(len(columns.ranks), np.uint64)
    max_leaves = longest_set = 0
    for feature in range(len(deck)):
        deck[feature] = feature
        n_words = columns.is_category[feature] * int64(words_for(columns.n_ranks[feature]))
        longest_set = max(longest_set, n_words)
    for _, min_leaf in settings:
        max_leaves += max(rows_in(root.tally) // min_leaf, 1)
    # Forks and splits together number one fewer than the leaves.
    nodes = np.empty((2 + n_classes) * max_leaves, NODE)
    level_sets = np.empty(max_leaves * longest_set, np.uint64)
    room = Tree(nodes, level_sets), np.empty(max_leaves + 1, _WAITING), histogram, classes, deck
    n_nodes, n_words = _grow_nodes(columns, sample, root, root_seed, settings, unit, *room)
    return pack(Tree(nodes[:n_nodes], level_sets[:n_words]))


@inlined
def _grow_nodes(
    columns: RankedColumns,
    sample: Sample,
    root: Group,
    root_seed: int,
    settings: np.ndarray,
    unit: float,
    tree: Tree,
    waiting: np.ndarray,
    histogram: Histogram,
    classes: ClassCounts,
    deck: np.ndarray,
) -> tuple[int, int]:
    """Write the nodes, depth first. Give the lengths of the tree's two arrays that are used."""

    def wait(place: int, number: int, group: Group, seed: int, sharers: int) -> int:
        """Push a node, and give the stack's new height."""
        new = waiting[place]
        new.number, new.seed, new.sharers = number, seed, sharers
        new.start, new.end, new.sum, new.tally = group
        return place + 1

    (nodes, level_sets), n_classes = tree, classes.bins.shape[1]
    n_nodes, free_word = 1, ZERO
    n_waiting = wait(0, 0, root, root_seed, (ONE << uint64(len(settings))) - ONE)
    while n_waiting:
        n_waiting -= 1
        top = waiting[n_waiting]
        number, seed, sharers = top.number, top.seed, top.sharers
        group = Group(top.start, top.end, top.sum, top.tally)
        max_features, min_leaf = settings[trailing_zeros(sharers)]
        level_set = level_sets[free_word:]
        best = Split(NO_GAIN, ZERO, ZERO, LEAF, ZERO, ZERO, 0, 0)
        if rows_in(group.tally) >= 2 * min_leaf and not _is_pure(sample, group):
            best = _search(
                best,
                columns,
                sample,
                group,
                histogram,
                classes,
                deck,
                seed,
                max_features,
                min_leaf,
                level_set,
            )

        agreeing = who_agrees(settings, sharers, best, group)
        if agreeing != sharers:  # only in tuning: the others come back to this node later
            fork = nodes[number]
            fork.rule, fork.feature, fork.left, fork.value = FORK, 0, n_nodes, 0
            n_waiting = wait(n_waiting, n_nodes + 1, group, seed, sharers ^ agreeing)
            number, n_nodes = n_nodes, n_nodes + 2

        node = nodes[number]
        node.rule, node.feature, node.left = best.rule, best.feature, n_nodes
        if best.rule == LEAF and n_classes:
            node.rule, node.value = CLASS_LEAF, 0
            write_shares(classes, sample, group, nodes[n_nodes : n_nodes + n_classes])
            n_nodes += n_classes
        elif best.rule == LEAF:
            node.value, node.feature = group.sum / draws_in(group.tally) * unit, agreeing
        else:
            left, right = partition(sample, group, columns.ranks[best.feature], best, level_set)
            if best.rule == LEVELS:
                node.value = free_word
                free_word += words_for(columns.n_ranks[best.feature])
            else:
                node.value = threshold(best, columns)
            n_waiting = wait(n_waiting, n_nodes + 1, right, scramble(seed, _RIGHT_SEED), agreeing)
            n_waiting = wait(n_waiting, n_nodes, left, scramble(seed, _LEFT_SEED), agreeing)
            n_nodes += 2
    return n_nodes, free_word


@inlined
def _search(
    best: Split,
    columns: RankedColumns,
    sample: Sample,
    group: Group,
    histogram: Histogram,
    classes: ClassCounts,
    deck: np.ndarray,
    seed: int,
    max_features: int,
    min_leaf: int,
    level_set: np.ndarray,
) -> Split:
    """Draw a node's features, and give the best split that they offer."""
    # As in scikit-learn, go on drawing while no feature has a cut to offer.
    first = 0
    while first < len(deck) and _has_no_cut(
        draw_feature(deck, first, seed), columns, sample, group, histogram, classes
    ):
        first += 1
    n_drawn = min(max(max_features, first + 1), len(deck))
    for turn in range(first + 1, n_drawn):
        draw_feature(deck, turn, seed)

    n_slots = ZERO
    for turn in range(first, n_drawn):
        feature, begin = deck[turn], histogram.begins[n_slots]
        n_bins = fill(histogram, n_slots, columns, feature, sample, group)
        if len(classes.labels):
            fill_classes(classes, histogram, n_slots, n_bins, columns, feature, sample, group)
        if is_screened(columns, feature):
            n_bins = screen(histogram.bins[begin : begin + n_bins], classes, sample, group)
        if columns.is_category[feature]:
            n_bins = order_by_mean(histogram, begin, n_bins)
        accumulate_classes(classes, histogram, begin, n_bins, columns.is_category[feature])
        n_slots += ONE
        histogram.begins[n_slots] = begin + n_bins
        if turn + 1 == n_drawn or n_slots == MAX_SLOTS or begin + n_bins > ENOUGH_BINS:
            accumulate(histogram, n_slots, group)
            first_turn = uint64(turn + 1) - n_slots
            best = improve_split(
                best,
                histogram,
                classes,
                columns,
                deck,
                first_turn,
                n_slots,
                group,
                min_leaf,
                level_set,
            )
            clear(histogram, n_slots)
            n_slots = ZERO
    restore_deck(deck, n_drawn)
    return best


@inlined
def _is_pure(sample: Sample, group: Group) -> bool:
    totals, i = sample.totals, group.start
    first_target = totals[i].sum // draws_in(totals[i].tally)
    while i < group.end and totals[i].sum == first_target * draws_in(totals[i].tally):
        i += ONE
    return i == group.end


@inlined
def _has_no_cut(
    feature: int,
    columns: RankedColumns,
    sample: Sample,
    group: Group,
    histogram: Histogram,
    classes: ClassCounts,
) -> bool:
    """Say whether a feature is constant in a node, or fails its screen there."""
    if is_screened(columns, feature):
        n_bins = fill(histogram, ZERO, columns, feature, sample, group)
        if len(classes.labels):
            fill_classes(classes, histogram, ZERO, n_bins, columns, feature, sample, group)
        histogram.begins[1] = screen(histogram.bins[:n_bins], classes, sample, group)
        accumulate_classes(classes, histogram, ZERO, histogram.begins[1], False)  # to empty them
        clear(histogram, ONE)
        return histogram.begins[1] == ONE
    ranks, i = columns.ranks[feature], group.start + ONE
    while i < group.end and ranks[sample.rows[i]] == ranks[sample.rows[group.start]]:
        i += ONE
    return i == group.end
