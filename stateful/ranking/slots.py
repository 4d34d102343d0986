"""One timeslot: which topic each of its posts ends in, and how many each topic has."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stateful.memory.held import HeldPosts
from transforms.output.merges import followed

# A slot is ranked on an even sample once this many of its posts have left the window.
SAMPLE_POSTS = 50_000

_NO_NUMBERS = np.empty(0, np.int64)
_NO_MERGES = np.empty((0, 2), np.int64)


@dataclass
class Slot:
    """Holds the posts from serial `first` on. Those before serial `settled` have their topics.

    Posts that came while it was open but are dated outside it are settled with it, and no more.
    """

    start: int
    end: int
    first: int
    settled: int
    stride: int = 1  # the sample is every post whose serial is a multiple of this
    posts: int = 0  # of its own, among the settled
    merges: NDArray[np.int64] = field(default_factory=lambda: _NO_MERGES)  # yet to be followed
    topics: NDArray[np.int64] = field(default_factory=lambda: _NO_NUMBERS)  # which may repeat
    sizes: NDArray[np.int64] = field(default_factory=lambda: _NO_NUMBERS)

    def settle(self, held: HeldPosts, end: int) -> NDArray[np.void]:
        """Fix the topics of the posts before position `end`, and return those not fixed before."""
        if len(self.merges):
            topics = held.posts["topic"][held.position(self.first) :]
            topics[:] = followed(topics, self.merges)
            self.follow_merges()
        fresh = held.posts[held.position(self.settled) : end]
        own = fresh["topic"][self._is_own(fresh)]
        self.settled += len(fresh)
        self.posts += len(own)
        self.topics = np.concatenate([self.topics, own])
        self.sizes = np.concatenate([self.sizes, np.ones(len(own), np.int64)])
        return fresh

    def follow_merges(self) -> None:
        self.topics, self.merges = followed(self.topics, self.merges), _NO_MERGES

    def keep_sizes(self, living: NDArray[np.int64]) -> None:
        """Add up the sizes by topic, and forget the topics that have ended."""
        self.follow_merges()
        kept = np.isin(self.topics, living)
        self.topics, place = np.unique(self.topics[kept], return_inverse=True)
        self.sizes = np.bincount(place, self.sizes[kept]).astype(np.int64)

    def sizes_of(self, topics: NDArray[np.int64]) -> NDArray[np.int64]:
        self.follow_merges()
        return np.array([self.sizes[self.topics == topic].sum() for topic in topics.tolist()])

    def sample(self, held: HeldPosts, end: int) -> NDArray[np.int64]:
        """The positions, before `end`, of the posts that the slot is ranked on."""
        first = held.position(self.first)
        posts = held.posts[first:end]
        return first + np.flatnonzero(self._is_own(posts) & (posts["serial"] % self.stride == 0))

    def _is_own(self, posts: NDArray[np.void]) -> NDArray[np.bool_]:
        return (posts["date"] >= self.start) & (posts["date"] < self.end)
