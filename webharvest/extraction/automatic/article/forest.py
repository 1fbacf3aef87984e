"""Gradient-boosted decision trees, evaluated in plain Python.

Walking each tree would be slow. Instead every leaf of every tree is one bit of a large integer. For each feature, a
table gives the leaves that a value does not rule out, and the AND of these leaves one bit in each tree.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, getitem, lshift
from typing import Any

# A tree is a leaf's value, or [feature, threshold, tree for values up to the threshold, tree for larger values].
Tree = int | list[Any]
# Leaves are whole numbers, in this unit of log odds.
UNIT = 1 / 64


class Forest:
    def __init__(self, trees: Sequence[Tree], features: int) -> None:
        self.features = features
        leaves: list[int] = []
        splits: list[dict[float, list[int]]] = [{} for _ in range(features)]

        def add(tree: Tree) -> int:
            if isinstance(tree, int):
                leaves.append(tree)
                return 1 << (len(leaves) - 1)
            feature, threshold, left, right = tree[0], tree[1], add(tree[2]), add(tree[3])
            sides = splits[feature].setdefault(threshold, [0, 0])
            sides[0] |= left
            sides[1] |= right
            return left | right

        self._lowest = 0
        for tree in trees:
            start = len(leaves)
            add(tree)
            lowest = min(leaves[start:])
            leaves[start:] = [leaf - lowest for leaf in leaves[start:]]
            self._lowest += lowest
        self._thresholds = [sorted(by_threshold) for by_threshold in splits]
        self._tables = [_table(by_threshold, (1 << len(leaves)) - 1) for by_threshold in splits]
        # The leaves whose value has each binary digit, so that counting bits adds the values up.
        self._digits = [
            sum(1 << place for place, leaf in enumerate(leaves) if leaf >> digit & 1)
            for digit in range(max(leaves).bit_length())
        ]

    def leaves(self, values: Iterable[float], first: int = 0, among: int = -1) -> int:
        """Those of the leaves `among` that fit the values, which belong to the features from number `first` on."""
        places = map(bisect_left, self._thresholds[first:], values)
        return reduce(and_, map(getitem, self._tables[first:], places), among)

    def log_odds(self, leaves: int) -> float:
        """The prediction, from the leaves that fit all the features."""
        counts = map(int.bit_count, map(leaves.__and__, self._digits))
        total: int = sum(map(lshift, counts, range(len(self._digits))), self._lowest)
        return total * UNIT


def _table(splits: dict[float, list[int]], every_leaf: int) -> list[int]:
    """For each interval between one feature's thresholds, the leaves that a value in it can reach."""
    sides = [splits[threshold] for threshold in sorted(splits)]
    above = accumulate((~left for left, _ in sides), and_, initial=every_leaf)
    below = [*accumulate((~right for _, right in reversed(sides)), and_, initial=every_leaf)]
    return [*map(and_, above, reversed(below))]
