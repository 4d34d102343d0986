"""Learn a live feed's pace from its first posts, without holding up its first slot."""

import time
from collections.abc import Iterator
from itertools import chain
from threading import Event

import numpy as np
from numpy.typing import NDArray

from pipelines.streaming.pace import MINUTE
from stateful.settings import SECOND
from stateful.timing.dates import bulk_of
from transforms.sources import Chunk, times_of

ENOUGH_POSTS = 200
PAUSE_SECONDS = 1.0
LONGEST_WAIT_SECONDS = MINUTE  # by which the shortest slot would have closed


def pace_of(chunks: Iterator[Chunk], stop: Event) -> tuple[float, Iterator[Chunk]]:
    """The usual seconds from one post to the next, and the same records.

    Those that it has read come as one chunk, since the input's position is past them all.
    """
    held: Chunk | None = None
    began = time.monotonic()
    first = last = waited = 0.0
    dates = np.empty(0, np.int64)
    for chunk in chunks:
        held, now = held.joined(chunk) if held else chunk, time.monotonic()
        if chunk.rows:
            first, last, dates = first or now, now, np.sort(times_of(held.rows)[:ENOUGH_POSTS])
        if stop.is_set() or len(dates) == ENOUGH_POSTS:
            break
        if len(dates) and now - last >= PAUSE_SECONDS and _seconds_of(dates) >= MINUTE:
            break
        if len(dates) and now - first >= LONGEST_WAIT_SECONDS:
            waited = now - began
            break
    if len(dates) >= ENOUGH_POSTS // 10:  # the middle half, whatever odd dates say
        dates = dates[len(dates) // 4 : -(len(dates) // 4)]
        waited /= 2
    gap = max(_seconds_of(dates), waited) / len(dates) if len(dates) else 0
    return gap, chain([held] if held else [], chunks)


def _seconds_of(dates: NDArray[np.int64]) -> float:
    first, last = bulk_of(dates)
    return (last - first) / SECOND
