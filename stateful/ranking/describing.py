"""A closed slot's top topics, as numbers. `Tables` puts them into words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Groups
from stateful.memory.held import HeldPosts
from stateful.ranking.scores import Ranking
from stateful.ranking.slots import Slot
from stateful.ranking.wording import NONE, words_and_examples

QUOTED_POSTS = 12  # of a topic are read for its label and headline, beside its examples
_TREND_FACTOR = 1.25
_NEW_SHARE = 0.1  # a story with no more of its posts before a slot began in that slot


class RankedTopics(NamedTuple):
    """A row for each topic, best first. Posts are named by their serials."""

    slot: Slot
    ids: NDArray[np.int64]
    sizes: NDArray[np.int64]
    scores: NDArray[np.float64]
    first_seen: NDArray[np.int64]
    trends: list[str]
    weights: NDArray[np.float64]  # of the keywords
    words: NDArray[np.int64]  # padded with `NONE`, as the next is
    examples: NDArray[np.int64]
    quoted: list[NDArray[np.int64]]


def quote(
    held: HeldPosts, groups: Groups, ranking: Ranking, scratch: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.int64], list[NDArray[np.int64]]]:
    """The `words`, `examples` and `quoted` of `RankedTopics`."""
    ranked, serials = groups.take(ranking.groups), held.posts["serial"]
    words, examples = words_and_examples(held.bags, ranked, ranking.keywords, scratch)
    quoted = []
    for number, best in enumerate(examples):
        members = ranked.of(number)
        spread = members[:: -(-len(members) // QUOTED_POSTS)]
        quoted.append(serials[sorted({*spread.tolist(), *best.tolist()} - {NONE})])
    return words, np.where(examples == NONE, NONE, serials[examples]), quoted


def has_just_begun(sizes: NDArray[np.int64], totals: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which stories had next to nothing before a slot. A lone post was no topic yet."""
    return totals - sizes <= np.maximum(1, _NEW_SHARE * totals)


def trend(size: int, expected: float) -> str:
    """A change counts if it is large, and also more than small counts vary by chance."""
    if (size - expected) ** 2 > 2 * (size + expected):
        if size > _TREND_FACTOR * expected:
            return "rising"
        if expected > _TREND_FACTOR * size:
            return "fading"
    return "steady"
