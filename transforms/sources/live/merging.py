"""Merge the partitions of a topic by their posts' own dates, keeping each one's order.

A broker hands out a backlog a partition at a time, which would make most of its posts late.
"""

import time
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from transforms.sources.chunks import times_of

NEIGHBOURS = 16  # a post's turn is told from so many dates, so a few wrong ones change nothing
_EARLIEST, _LATEST = -(2**62), 2**62
_DAY = 86_400_000_000
_NOTHING = np.empty(0, np.int64)


class Lane:
    """The posts of a partition that have been read and await their turn.

    One that `is_at_end` of its partition holds no other back.
    """

    def __init__(self) -> None:
        self.is_at_end = False
        self.offsets = self.turns = self._dates = self._last_dates = _NOTHING
        self._rows: list[pa.Table] = []

    def __len__(self) -> int:
        return len(self.offsets)

    @property
    def horizon(self) -> int:
        """No post that is still to be read has its turn before this."""
        if self.is_at_end:
            return _LATEST
        return int(self.turns[-NEIGHBOURS]) if len(self) >= NEIGHBOURS else _EARLIEST - 1

    def add(self, rows: pa.Table, offsets: NDArray[np.int64]) -> None:
        dates = times_of(rows)
        dates = np.where(dates > time.time_ns() // 1_000 + _DAY, _EARLIEST, dates)
        padding = np.full(NEIGHBOURS - 1 - len(self._last_dates), _EARLIEST)
        known = np.concatenate([padding, self._last_dates, dates])
        self._last_dates = known[1 - NEIGHBOURS :]
        # An old date would hurry the posts before it, so it is raised to the median of theirs.
        if (np.diff(known) < 0).any():
            dates = np.maximum(
                dates, np.sort(sliding_window_view(known, NEIGHBOURS))[:, NEIGHBOURS // 2 - 1]
            )
        self._rows.append(rows)
        self.offsets = np.concatenate([self.offsets, offsets])
        self._dates = np.concatenate([self._dates, dates])
        # A post that is dated ahead would delay those after it, so it goes when they are due.
        least, reach = self._dates.copy(), 1
        while reach < NEIGHBOURS:
            least[:-reach], reach = np.minimum(least[:-reach], least[reach:]), 2 * reach
        self.turns = np.maximum.accumulate(least)

    def take(self, count: int) -> pa.Table:
        rows = pa.concat_tables(self._rows)
        self._rows = [rows[count:]] if count < len(rows) else []
        self.offsets, self.turns = self.offsets[count:], self.turns[count:]
        self._dates = self._dates[count:]
        return rows[:count]


def take_due(lanes: Iterable[Lane], most: int) -> pa.Table | None:
    """About `most` of the posts whose turn has come, in order. A message's posts stay together."""
    lanes = list(lanes)
    horizon = min(lane.horizon for lane in lanes)
    lanes = [lane for lane in lanes if len(lane) and lane.turns[0] <= horizon]
    if not lanes:
        return None
    due = [lane.turns[: lane.turns.searchsorted(horizon, "right")] for lane in lanes]
    owners = np.repeat(np.arange(len(lanes)), list(map(len, due)))
    counts = np.bincount(owners[np.argsort(np.concatenate(due), kind="stable")[:most]])
    turns, tables = [], []
    for lane, count in zip(lanes, counts, strict=False):
        if count:
            whole = int(lane.offsets.searchsorted(lane.offsets[count - 1], "right"))
            turns.append(lane.turns[:whole])
            tables.append(lane.take(whole))
    rows = pa.concat_tables(tables).combine_chunks()
    return rows.take(np.argsort(np.concatenate(turns), kind="stable")) if len(tables) > 1 else rows
