"""Add up counts by cell, where few of the possible cells have any."""

import numpy as np
from numpy.typing import NDArray

_COUNT_BITS = 30
_MOST_PENDING = 2_000_000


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
            cells, counts = self.totals()
            self._packed, self._pending = [cells << _COUNT_BITS | counts], 0

    def totals(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The cells in order, and their sums."""
        packed = np.concatenate(self._packed)
        packed.sort()
        cells, is_last = packed >> _COUNT_BITS, np.ones(len(packed), np.bool_)
        np.not_equal(cells[:-1], cells[1:], out=is_last[:-1])
        packed &= (1 << _COUNT_BITS) - 1
        lasts = np.flatnonzero(is_last)
        return cells.take(lasts), np.diff(np.cumsum(packed, out=packed).take(lasts), prepend=0)
