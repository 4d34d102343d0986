"""The stream's time, told from the posts' own dates in their order of arrival."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stateful.dates import believable, bulk_of, wall_time
from stateful.posts import BEGINNING
from stateful.settings import SECOND
from transforms.compiled import kernel

# A post further ahead than this moves the clock only once most of the last few agree.
LEAP = 300 * SECOND
WITNESSES = 9
ABOUT_NOW = 60 * SECOND


@dataclass
class Clock:
    """The watermark trails the clock by the allowed lateness. No post is clustered before it."""

    lateness: int
    time: int = BEGINNING
    recent: list[int] = field(default_factory=list)
    lag: int | None = None  # behind the wall clock, while posts are dated about now

    @property
    def watermark(self) -> int:
        return max(BEGINNING, self.time - self.lateness)

    def observe(
        self, times: NDArray[np.int64], bulk: tuple[int, int] | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Take in the dates of arriving posts. Return when each is due, and which are strays."""
        if bulk is None:
            bulk = bulk_of(times) if self.time == BEGINNING else (self.time, self.time)
        earliest, latest = believable(*bulk)
        stray = (times < earliest) | (times > latest)
        # A stray takes its place in the output from where the clock stood.
        clocks = self._tick(times[~stray])[np.cumsum(~stray) - ~stray]
        due = np.maximum(times, clocks - self.lateness)
        due[stray] = np.where(clocks == BEGINNING, bulk[0], clocks)[stray]
        return due, stray

    def hear_posts(self) -> None:
        """Note whether the posts that have just come from a live feed are dated about now."""
        now = wall_time()
        current = [date for date in (self.time, *self.recent[-1:]) if abs(now - date) <= ABOUT_NOW]
        self.lag = max(0, now - current[0]) if current else None

    def hear_silence(self) -> None:
        """Follow the wall clock through a quiet spell, unless the feed is a replay of old posts."""
        if self.lag is not None:
            self.time = max(self.time, wall_time() - self.lag)

    def _tick(self, times: NDArray[np.int64]) -> NDArray[np.int64]:
        """The clock before each post, and after the last."""
        dates = np.concatenate((np.array(self.recent, np.int64), times))
        clocks = np.empty(len(times) + 1, np.int64)
        clocks[0] = self.time
        _follow(dates, clocks)
        self.time, self.recent = int(clocks[-1]), dates[-WITNESSES:].tolist()
        return clocks


@kernel
def _follow(dates: NDArray[np.int64], clocks: NDArray[np.int64]) -> None:
    """Fill in the clock after each of the last dates. `clocks[0]` is the clock before them."""
    for step in range(1, len(clocks)):
        clock, end = clocks[step - 1], len(dates) - len(clocks) + step + 1
        recent = dates[max(0, end - WITNESSES) : end]
        if recent[-1] <= clock + LEAP:
            clock = max(clock, recent[-1])
        elif len(recent) > 1:
            for date in recent:  # leap to the latest date that most of them have reached
                reached = 0
                for other in recent:
                    reached += other >= date
                if 2 * reached > len(recent):
                    clock = max(clock, date)
            near = clock + LEAP
            for date in recent:
                if date <= near:
                    clock = max(clock, date)
        clocks[step] = clock
