"""Move the clock while a live feed is silent, so that its last slot still closes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stateful.settings import SECOND, next_boundary
from stateful.timing.clock import Clock
from stateful.timing.dates import wall_time

ABOUT_NOW = 60 * SECOND
PAUSE = SECOND  # a shorter silence is only a producer taking breath


@dataclass
class Silence:
    """Follows the wall clock if posts are dated about now, but only to the end of the last slot.

    So the backlog of a stalled producer is late only as far as it belongs to that slot.
    """

    clock: Clock
    _heard: int = 0  # the wall time of the last posts
    _newest: int | None = None  # the last date, while posts are dated about now
    _lag: int = 0  # how old fresh posts have lately been when they came, as with a poll
    _lag_noted: int = 0

    def hear(self, times: NDArray[np.int64]) -> None:
        self._heard = now = wall_time()
        fresh = times[(times >= (self._newest or now - ABOUT_NOW)) & (times <= now + ABOUT_NOW)]
        if not len(fresh):
            return
        newest = int(fresh.max())
        lag = max(0, now - (int(fresh.min()) if self._newest else newest))
        if lag > self._lag or now - self._lag_noted > ABOUT_NOW:
            self._lag, self._lag_noted = lag, now
        self._newest = min(newest, now)

    def go_on(self) -> None:
        clock, now = self.clock, wall_time()
        if now - self._heard >= PAUSE:
            clock.catch_up()
        if self._newest:
            reached, slot_end = now - self._lag, next_boundary(self._newest, clock.slot)
            last = slot_end if reached - clock.lateness >= slot_end else self._newest + 1
            clock.move_to(min(reached, last + clock.lateness))
