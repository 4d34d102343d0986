"""Choose a timeslot from the times of a file's posts, or from a live feed's pace."""

import math

import numpy as np
from numpy.typing import NDArray

from stateful.settings import SECOND

MINUTE, HOUR, DAY = 60, 3_600, 86_400
ROUND_SLOTS = (MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY)
MOST_SLOTS = 150
LEAST_LIVE_POSTS = 10  # in a slot. Among fewer, two are seldom on one subject
_COVERED = 0.98


def choose_timeslot(sample: NDArray[np.int64], posts: int, dividing: float | None = None) -> float:
    """The shortest round slot, in seconds, that gives a readable timeline of well-filled slots.

    Only the slots needed to hold nearly all posts count, so gaps and stray dates change nothing.
    The slot divides `dividing`, if given.
    """
    allowed = min(MOST_SLOTS, math.isqrt(posts))
    choices = [slot for slot in ROUND_SLOTS if not dividing or dividing % slot == 0]
    for slot in choices:
        sizes = np.sort(np.unique(sample // (slot * SECOND), return_counts=True)[1])[::-1]
        if sizes[:allowed].sum() >= _COVERED * len(sample):
            return float(slot)
    return float(choices[-1] if choices else dividing or 0)


def choose_live_timeslot(gap: float, dividing: float | None = None) -> float:
    """The shortest round slot, up to a day, that fills with posts so many seconds apart."""
    choices = [slot for slot in ROUND_SLOTS if slot <= DAY and not (dividing or 0) % slot]
    filled = (slot for slot in choices if slot >= LEAST_LIVE_POSTS * gap)
    return float(next(filled, choices[-1] if choices else dividing or 0))


def describe_span(seconds: float) -> str:
    """As an option would give it: 90s, 5m, 1d."""
    for unit, length in (("d", DAY), ("h", HOUR), ("m", MINUTE)):
        if seconds >= length and seconds % length == 0:
            return f"{seconds / length:g}{unit}"
    return f"{seconds:g}s"
