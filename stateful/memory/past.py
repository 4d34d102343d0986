"""What is usual in a stream, against which a burst stands out."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

PAST_SLOTS, PAST_POSTS = 20, 5_000  # it reaches back about as far as the longer of these
STEP_POSTS = 200  # smaller slots join the past several at a time
# A term is forgotten once it adds less than this to the usual count of a slot.
_FORGOTTEN_POSTS = 0.002


@dataclass
class Past:
    """The share of posts that usually hold each term, older slots counting for less.

    The mean is taken over the shares' roots. So a word of every slot is usual, and a word that
    filled one slot can be news again.
    """

    roots: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    posts: float = 0.0

    def shares(self, terms: NDArray[np.integer]) -> NDArray[np.float64]:
        if not len(self.roots):
            return np.zeros(len(terms))
        return self.roots.take(terms, mode="clip") ** 2 * (terms < len(self.roots))

    def add_slot(self, counts: NDArray[np.float64], posts: float) -> None:
        self.posts = self.posts * max(1 - 1 / PAST_SLOTS, 1 - posts / PAST_POSTS) + posts
        weight = posts / self.posts
        roots = np.zeros(max(len(counts), len(self.roots)))
        roots[: len(self.roots)] = self.roots * (1 - weight)
        roots[roots * roots * (self.posts / PAST_SLOTS) < _FORGOTTEN_POSTS] = 0
        used = np.flatnonzero(counts > 0)
        roots[used] += weight * np.sqrt(counts[used] / posts)
        self.roots = roots
