"""Keep reporting slots when a source's watermark has leapt far ahead of its posts.

A watermark never comes back. So while the posts go on behind it, a clock of our own tells the time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stateful.posts import Posts
from stateful.timing.clock import Clock
from transforms.sources import times_of


@dataclass
class SpareClock:
    clock: Clock
    is_in_use: bool = False

    def parts(self, posts: Posts, reached: int) -> Iterator[Posts | int]:
        """Some arrivals with their due times, and among them each time to turn back from.

        The detector has `reached` a time.
        """
        clock, dates = self.clock, times_of(posts.rows)
        if not self.is_in_use:
            clock.follow(reached, dates[dates >= reached])
            turns = (each for each in clock.observe(dates[dates < reached]) if each.turns_back)
            if not (turn := next(turns, None)):
                yield posts
                return
            self.is_in_use = True
            yield turn.watermark
        for stretch in clock.observe(dates):
            yield replace(posts.take(np.arange(len(posts))[stretch.places]), due=stretch.due)
            if stretch.turns_back:
                yield stretch.watermark

    def time(self, watermark: int) -> int:
        """The time to go by. Once the posts have caught up, that is the watermark again."""
        self.is_in_use &= self.clock.watermark < watermark
        return self.clock.watermark if self.is_in_use else watermark
