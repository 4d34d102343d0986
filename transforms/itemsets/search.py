"""The miner's kernels: a depth-first search that meets each closed itemset once.

Items are numbered from the rarest. A closed itemset is reached only from its first item, by adding
later ones, so a branch ends as soon as an earlier item turns out to be in all its transactions.
Each first item gets bitsets over its own transactions alone, which keeps them a few words long.
"""

from typing import NamedTuple

import numpy as np
from numba import uint32
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, kernel, lean_kernel

Int32s = NDArray[np.int32]
Bits = NDArray[np.uint64]

_MOST_CELLS = 1 << 24  # in the bitsets of one first item, and in its stack of candidates
_COUNT, _WORK = 0, 1


class TransactionIndex(NamedTuple):
    """The items of each transaction, and the transactions of each item."""

    row_offsets: Int32s
    row_items: Int32s
    item_offsets: Int32s
    item_rows: Int32s


class MiningGoal(NamedTuple):
    min_support: int
    maximal: bool
    budget: int


class ItemsetBuffer(NamedTuple):
    """Room for the itemsets. `counters` holds their count and the steps taken."""

    offsets: Int32s
    items: Int32s
    supports: Int32s
    counters: NDArray[np.int64]


class _Branch(NamedTuple):
    """The search below one first item. Level d of the stack is a closed itemset, `path[:length]`.

    Its transactions are `covers[d]`. The other items that are frequent among those are
    `candidates[start:end]`, as rows of `bits`; the ones before `turn` have had their turn.
    """

    items: Int32s
    bits: Bits
    covers: Bits
    candidates: Int32s
    path: Int32s
    levels: NDArray[np.int64]


_LEVEL_FIELDS = 4
_START, _TURN, _END, _LENGTH = range(_LEVEL_FIELDS)


@kernel
def search(index: TransactionIndex, goal: MiningGoal, found: ItemsetBuffer) -> bool:
    """Fill `found`, or return False once the budget or the room is used up."""
    item_count = len(index.item_offsets) - 1
    counts, met = np.zeros(item_count, np.int32), np.zeros(item_count, np.int32)
    path, is_twin = np.zeros(item_count, np.int32), np.zeros(item_count, np.int32)
    for first in range(item_count):
        if is_twin[first]:
            continue
        rows = index.item_rows[index.item_offsets[first] : index.item_offsets[first + 1]]
        length, width, is_first = 0, 0, True
        for item in met[: _count_items(index, rows, goal, counts, met, found)]:
            count = counts[item]
            if count == len(rows):
                path[length] = item
                length += 1
                is_first &= item >= first
                # An item with the very same transactions has nothing of its own to find.
                if index.item_offsets[item + 1] - index.item_offsets[item] == count:
                    is_twin[item] = 1
            else:
                met[width] = item
                width += 1
        counts[:] = 0
        if found.counters[_WORK] > goal.budget or width * (len(rows) // 64 + 1) > _MOST_CELLS:
            return False
        if not is_first:
            continue
        if not (goal.maximal and width) and not _record(found, path[:length], len(rows)):
            return False
        items = met[:width]
        branch = _branch(index, rows, items, counts, path)
        branch.levels[0, _END], branch.levels[0, _LENGTH] = width, length
        for item in items:
            branch.levels[0, _TURN] += item < first
        if not _explore(branch, goal, found):
            return False
    return True


@lean_kernel
def _count_items(
    index: TransactionIndex,
    rows: Int32s,
    goal: MiningGoal,
    counts: Int32s,
    met: Int32s,
    found: ItemsetBuffer,
) -> int:
    """Count the items of some transactions, and list the frequent ones, ascending, in `met`."""
    for row in rows:
        items = index.row_items[index.row_offsets[row] : index.row_offsets[row + 1]]
        found.counters[_WORK] += len(items)
        for item in items:
            counts[uint32(item)] += 1
    distinct = 0
    for item in range(len(counts)):
        met[uint32(distinct)] = item
        distinct += counts[item] >= goal.min_support
    found.counters[_WORK] += len(counts)
    return distinct


@kernel
def _branch(
    index: TransactionIndex, rows: Int32s, items: Int32s, places: Int32s, path: Int32s
) -> _Branch:
    """Give each of `items` a bitset over `rows`. `places` is all zeros, before and after."""
    width, words = len(items), (len(rows) + 63) // 64
    depth = min(width, len(rows)) + 2
    bits, covers = np.zeros((width + 1, words), np.uint64), np.zeros((depth, words), np.uint64)
    for place in range(width):
        places[items[place]] = place + 1
    for at in range(len(rows)):
        row, bit = rows[at], np.uint64(1) << np.uint64(at & 63)
        covers[0, at >> 6] |= bit
        for item in index.row_items[index.row_offsets[row] : index.row_offsets[row + 1]]:
            # Row 0 takes the items that are not wanted.
            bits[uint32(places[uint32(item)]), at >> 6] |= bit
    candidates = np.empty(min(width * depth, 2 * _MOST_CELLS), np.int32)
    for place in range(width):
        places[items[place]] = 0
        candidates[place] = place
    return _Branch(
        items, bits[1:], covers, candidates, path, np.zeros((depth, _LEVEL_FIELDS), np.int64)
    )


@lean_kernel
def _explore(branch: _Branch, goal: MiningGoal, found: ItemsetBuffer) -> bool:
    """Record the itemsets that extend level 0, or return False at a limit."""
    bits, covers, levels = branch.bits, branch.covers, branch.levels
    depth = np.int64(0)  # a bare 0 would compile `_narrow` a second time
    while depth >= 0:
        start, turn, end = levels[depth, _START], levels[depth, _TURN], levels[depth, _END]
        if turn == end:
            depth -= 1
            continue
        found.counters[_WORK] += (end - start) * (bits.shape[1] + 1)
        if found.counters[_WORK] > goal.budget or 2 * end - start > len(branch.candidates):
            return False
        child = depth + 1
        # If all the candidates left are frequent together, no smaller choice of them is maximal.
        takes_all = goal.maximal and _narrow(branch, depth, end) >= goal.min_support
        stop = end if takes_all else turn + 1
        support = _narrow(branch, depth, stop)
        levels[depth, _TURN] = stop
        length, kept, earlier, is_new = levels[depth, _LENGTH], end, end, True
        for at in range(start, end):
            candidate, count = branch.candidates[at], 0
            for word in range(bits.shape[1]):
                count += _ones(covers[child, word] & bits[candidate, word])
            if count == support:
                if at < turn:
                    is_new = False
                    break
                branch.path[length] = branch.items[candidate]
                length += 1
            elif count >= goal.min_support:
                branch.candidates[kept] = candidate
                kept += 1
                earlier += at < turn
        if not is_new:
            continue
        if not (goal.maximal and kept > end) and not _record(found, branch.path[:length], support):
            return False
        levels[child, _START], levels[child, _TURN] = end, earlier
        levels[child, _END], levels[child, _LENGTH] = kept, length
        depth = child
    return True


@inner_kernel
def _narrow(branch: _Branch, depth: np.int64, stop: int) -> int:
    """Cover the next level with the transactions that hold the candidates from `turn` to `stop`."""
    support = 0
    for word in range(branch.bits.shape[1]):
        shared = branch.covers[depth, word]
        for at in range(branch.levels[depth, _TURN], stop):
            shared &= branch.bits[branch.candidates[at], word]
            if not shared:
                break
        branch.covers[depth + 1, word] = shared
        support += _ones(shared)
    return support


@inner_kernel
def _record(found: ItemsetBuffer, items: Int32s, support: int) -> bool:
    count = found.counters[_COUNT]
    start = found.offsets[count]
    if count == len(found.supports) or start + len(items) > len(found.items):
        return False
    for at in range(len(items)):
        found.items[start + at] = items[at]
    found.offsets[count + 1], found.supports[count] = start + len(items), support
    found.counters[_COUNT] += 1
    return True


@inner_kernel
def _ones(word: np.uint64) -> int:
    """Count set bits, in the form that LLVM turns into one instruction."""
    pairs, nibbles = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    word -= (word >> np.uint64(1)) & pairs
    word = (word & nibbles) + ((word >> np.uint64(2)) & nibbles)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]
