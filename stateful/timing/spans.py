"""Stretches of time, as sorted rows of (start, end) that do not touch."""

import numpy as np
from numpy.typing import NDArray

MOST_SPANS = 1_024  # beyond this, the oldest gaps between them are forgotten


def no_spans() -> NDArray[np.int64]:
    return np.empty((0, 2), np.int64)


def with_periods(
    spans: NDArray[np.int64], times: NDArray[np.int64], period: int
) -> NDArray[np.int64]:
    """The spans, and the whole periods in which some times fall."""
    numbers = times // period
    starts = numbers[np.diff(numbers, prepend=numbers[:1] - 1) != 0] * period
    return united(spans, np.column_stack([starts, starts + period]))


def united(first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
    if not len(second):
        return first
    starts, ends = np.sort(np.concatenate([first, second]), axis=0).T
    gaps = np.flatnonzero(starts[1:] > ends[:-1])[-MOST_SPANS:]
    return np.column_stack([starts[np.append(0, gaps + 1)], ends[np.append(gaps, -1)]])


def moved_past(spans: NDArray[np.int64], times: NDArray[np.int64]) -> NDArray[np.int64]:
    """The same times, with each that is inside a span moved to that span's end."""
    if not len(spans):
        return times
    ends = spans[np.searchsorted(spans[:, 0], times, "right") - 1, 1]
    return np.where(times >= spans[0, 0], np.maximum(times, ends), times)
