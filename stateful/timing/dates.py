"""Which of a stream's dates can be believed."""

import time

import numpy as np
from numpy.typing import NDArray

from stateful.settings import SECOND

_DAY = 86_400 * SECOND
_YEAR = 365 * _DAY
_FIRST_LIKELY_DATE = 20 * _YEAR  # 1990: a date before it is usually a zero or a spreadsheet's


def wall_time() -> int:
    return time.time_ns() // 1_000


def believable(first: int, last: int) -> tuple[int, int]:
    """The range of dates that are not strays, in a stream whose bulk lies between two times."""
    return min(_FIRST_LIKELY_DATE, first - _YEAR), max(wall_time() + _DAY, last + _YEAR)


def is_likely(times: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which dates would be believed in any stream."""
    return (times >= _FIRST_LIKELY_DATE) & (times <= wall_time() + _DAY)


def bulk_of(times: NDArray[np.int64]) -> tuple[int, int]:
    """The first and last of some dates, leaving out the odd ones at either end."""
    likely = is_likely(times)
    ordered = np.sort(times[likely] if 2 * likely.sum() >= len(times) else times)
    margin = min((len(ordered) - 1) // 2, 1 + len(ordered) // 20)
    return int(ordered[margin]), int(ordered[-1 - margin])
