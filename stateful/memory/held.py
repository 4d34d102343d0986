"""The posts that clustering and ranking still need: those of the window and of the open slot."""

from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stateful.memory.arrays import extended
from stateful.memory.bags import ENTRY, Bags

NO_AGENT = NO_STORY = -1
POST = np.dtype(
    [
        ("serial", np.int64),  # counts from the first post ever
        ("time", np.int64),  # when it was clustered: its date, unless it came late or early
        ("date", np.int64),
        ("author", np.int64),  # a hash, or 0
        ("watched", np.int64),  # a bit for each watch whose words it has
        ("agent", np.int64),  # the row of the agent that holds it
        ("agent_id", np.int64),  # this and `born` are of the last agent that held it
        ("born", np.int64),
        ("score", np.float64),  # its cosine with that agent
        ("story", np.int64),  # the row of its story, until its review
        ("topic", np.int64),
        ("fit", np.float64),  # how well it fits its topic, from 0 to 1
    ]
)


@dataclass
class HeldPosts:
    """The same posts as records and as bags of terms, in the order of their serials."""

    posts: NDArray[np.void] = field(default_factory=lambda: np.empty(0, POST))
    bags: Bags = field(default_factory=lambda: Bags(np.zeros(1, np.int64), np.empty(0, ENTRY)))
    total: int = 0

    def position(self, serial: int) -> int:
        """Where the post with this serial is, or else the next one held."""
        # This is right unless a later one has been dropped.
        place = len(self.posts) - (self.total - serial)
        if place == len(self.posts) or (place >= 0 and self.posts["serial"][place] == serial):
            return place
        return bisect_left(self.posts["serial"], serial)

    def append(self, bags: Bags, **columns: NDArray[np.int64]) -> NDArray[np.int64]:
        """Take posts with some of their fields, and return their serials."""
        posts = np.zeros(len(bags.offsets) - 1, POST)
        posts["serial"] = serials = self.total + np.arange(len(posts))
        posts["agent"], posts["story"] = NO_AGENT, NO_STORY
        for name, values in columns.items():
            posts[name] = values
        self.total += len(posts)
        self.posts = extended(self.posts, posts)
        self.bags = Bags(
            extended(self.bags.offsets, self.bags.offsets[-1] + bags.offsets[1:]),
            extended(self.bags.entries, bags.entries),
        )
        return serials

    def drop_first(self, count: int) -> None:
        offsets, entries = self.bags
        self.posts = self.posts[count:]
        self.bags = Bags(offsets[count:] - offsets[count], entries[offsets[count] :])

    def keep(self, chosen: NDArray[np.int64]) -> None:
        self.posts = self.posts.take(chosen)
        self.bags = self.bags.take(chosen)
