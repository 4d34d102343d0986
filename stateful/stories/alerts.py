"""An alert's numbers, from the posts that raised it. `Tables` puts them into words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Groups
from stateful.memory.held import HeldPosts
from stateful.ranking.describing import quote
from stateful.ranking.scores import Ranking
from stateful.ranking.votes import Votes
from stateful.ranking.wording import divergences, strongest_terms

MOST_POSTS = 64  # the latest so many are read
LEAST_VOICES = 0.7  # of the posts that an alert needs. One account or one text makes no news


class Alert(NamedTuple):
    """Of a story or of a watch, and so with a `topic` or with the number of a `watch`."""

    serial: int  # of the post that raised it
    time: int
    topic: int | None
    watch: int | None
    size: int
    weights: NDArray[np.float64]  # these are as in `RankedTopics`, with one row
    words: NDArray[np.int64]
    examples: NDArray[np.int64]
    quoted: list[NDArray[np.int64]]


def latest(is_own: NDArray[np.bool_], first: int) -> Groups:
    """The last few of some marked posts, which begin at position `first`, as one group."""
    members = first + np.flatnonzero(is_own)[-MOST_POSTS:]
    return Groups(np.array([0, len(members)]), members)


def described(
    held: HeldPosts,
    posts: Groups,
    votes: Votes,
    log_rarities: NDArray[np.float64],
    keywords: int,
    scratch: NDArray[np.float32],
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64], list[NDArray[np.int64]]]:
    """The last four fields of an `Alert`."""
    weights = divergences(votes.vectors, votes.groups, log_rarities)
    best = strongest_terms(votes.vectors, weights, keywords)
    ranking = Ranking(np.zeros(1, np.int64), votes.groups, best)
    return best.weights, *quote(held, posts, ranking, scratch)
