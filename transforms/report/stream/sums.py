"""Add up counts by cell, where few of the possible cells have any."""

import numpy as np
from numpy.typing import NDArray

_COUNT_BITS = 30
_COUNT_MASK = (1 << _COUNT_BITS) - 1
_MOST_PENDING = 1_000_000


class CellSums:
    """Cells are numbers below 2^33. A cell and its count share one integer, which sorts quickly.

    >>> sums = CellSums()
    >>> sums.add(np.array([7, 2, 7]), np.array([1, 5, 3]))
    >>> [column.tolist() for column in sums.totals()]
    [[2, 7], [5, 4]]
    """

    def __init__(self) -> None:
        self._packed = [np.empty(0, np.int64)]
        self._pending = 0

    def add(self, cells: NDArray[np.integer], counts: NDArray[np.integer]) -> None:
        packed = np.left_shift(cells, _COUNT_BITS, dtype=np.int64)
        packed |= counts
        self._packed.append(packed)
        self._pending += len(cells)
        if self._pending > _MOST_PENDING:
            self._add_up()

    def totals(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The cells in order, and their sums. Call it once, at the end."""
        self._add_up()
        counts = self._packed.pop()
        cells = counts >> _COUNT_BITS
        counts &= _COUNT_MASK
        return cells, counts

    def _add_up(self) -> None:
        packed = np.concatenate(self._packed)
        self._packed, self._pending = [], 0
        packed.sort()
        repeats = np.flatnonzero((packed[1:] ^ packed[:-1]) <= _COUNT_MASK) + 1
        counts = packed[repeats] & _COUNT_MASK
        packed = np.delete(packed, repeats)
        np.add.at(packed, repeats - np.arange(1, len(repeats) + 1), counts)
        self._packed = [packed]
