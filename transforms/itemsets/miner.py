"""Mine transactions exactly, at the lowest support that a fixed amount of work allows.

Transaction i is `items[offsets[i]:offsets[i + 1]]`: integers from 0, in any order, where a repeat
counts once. A CSR matrix's `indptr` and `indices` will do. Supports are counts of transactions.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from transforms.itemsets.search import ItemsetBuffer, MiningGoal, TransactionIndex, search

# Steps for one attempt, where a step reads one item or intersects 64 transactions. Counting steps
# and not seconds makes the result the same on every machine.
WORK_BUDGET = 400_000_000
MOST_ITEMSETS = 250_000
_MOST_ITEMS_IN_ALL = 8_000_000


@dataclass(frozen=True)
class Itemsets:
    """Itemset i is `items[offsets[i]:offsets[i + 1]]`, ascending, in `supports[i]` transactions.

    Every itemset of the kind asked for is here, down to `min_support`. That is above the support
    asked for if the work budget ran out, and the caller should then say so. The order does not
    depend on the order of the transactions.
    """

    offsets: NDArray[np.int32]
    items: NDArray[np.int32]
    supports: NDArray[np.int32]
    min_support: int

    def __len__(self) -> int:
        return len(self.supports)

    def as_dict(self) -> dict[tuple[int, ...], int]:
        """The support of each itemset."""
        items = self.items.tolist()
        itemsets = (tuple(items[start:end]) for start, end in pairwise(self.offsets.tolist()))
        return dict(zip(itemsets, self.supports.tolist(), strict=True))

    def as_matrix(self, item_count: int) -> sparse.csr_array:
        """A row of ones and zeros for each itemset."""
        ones = np.ones(len(self.items), np.int32)
        return sparse.csr_array((ones, self.items, self.offsets), shape=(len(self), item_count))


def closed_itemsets(
    offsets: ArrayLike,
    items: ArrayLike,
    min_support: int,
    *,
    budget: int = WORK_BUDGET,
    most: int = MOST_ITEMSETS,
) -> Itemsets:
    """The frequent itemsets that no item can join without lowering their support.

    While mining takes over `budget` steps or finds over `most` itemsets, support rises by half.
    """
    return _mine(_as_matrix(offsets, items), MiningGoal(min_support, False, budget), most)


def maximal_itemsets(
    offsets: ArrayLike,
    items: ArrayLike,
    min_support: int,
    *,
    budget: int = WORK_BUDGET,
    most: int = MOST_ITEMSETS,
) -> Itemsets:
    """The frequent itemsets that are part of no other, within the limits of `closed_itemsets`."""
    return _mine(_as_matrix(offsets, items), MiningGoal(min_support, True, budget), most)


def _as_matrix(offsets: ArrayLike, items: ArrayLike) -> sparse.csc_array:
    starts, columns = np.array(offsets, np.int32), np.array(items, np.int32)
    shape = (len(starts) - 1, int(columns.max(initial=0)) + 1)
    matrix = sparse.csr_array((np.ones(len(columns), bool), columns, starts), shape=shape).tocsc()
    matrix.sum_duplicates()
    return matrix


def _mine(matrix: sparse.csc_array, goal: MiningGoal, most: int) -> Itemsets:
    if goal.min_support < 1:
        raise ValueError(f"min_support is a count of 1 or more, not {goal.min_support}")
    highest = int(np.diff(matrix.indptr).max())
    support = int(goal.min_support)
    while True:
        # At the highest support no two itemsets overlap, so that attempt needs no limit.
        budget = int(goal.budget) if support < highest else np.iinfo(np.int64).max
        itemsets = _attempt(matrix, MiningGoal(support, goal.maximal, budget), most)
        if itemsets is not None:
            return itemsets
        support = min(highest, support + (support + 1) // 2)


def _attempt(matrix: sparse.csc_array, goal: MiningGoal, most: int) -> Itemsets | None:
    supports = np.diff(matrix.indptr)
    frequent = np.flatnonzero(supports >= goal.min_support)
    rarest_first = frequent[np.argsort(supports[frequent], kind="stable")].astype(np.int32)
    by_item = matrix[:, rarest_first]
    by_row = by_item.tocsr()
    arrays = (by_row.indptr, by_row.indices, by_item.indptr, by_item.indices)
    index = TransactionIndex(*(array.astype(np.int32, copy=False) for array in arrays))
    room = max(most, len(frequent))
    found = ItemsetBuffer(
        offsets=np.zeros(room + 1, np.int32),
        items=np.empty(max(_MOST_ITEMS_IN_ALL, len(frequent)), np.int32),
        supports=np.empty(room, np.int32),
        counters=np.zeros(2, np.int64),
    )
    if not search(index, goal, found):
        return None
    count = found.counters[0]
    offsets = found.offsets[: count + 1].copy()
    items = rarest_first[found.items[: offsets[-1]]]
    owners = np.repeat(np.arange(count), np.diff(offsets))
    ascending = items[np.lexsort((items, owners))]
    return Itemsets(offsets, ascending, found.supports[:count].copy(), goal.min_support)
