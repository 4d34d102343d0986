"""The mixture's arrays and constants. docs/defaults.md gives the reasons for the constants.

A story is its `signature`: its strongest terms, with their counts. `postings` is the same the
other way round, so that a post meets only the stories that share a term with it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms.compiled import inner_kernel

OWN_SHARE = 0.2  # of a post's terms come from its story, and the rest from the background
JOINING_ODDS = 3_000.0  # against a post belonging to a story of one recent post
SAME_AGENT_ODDS = 10.0
LEAST_LIKENESS = 0.3  # of a post to its story's signature, where an average post has 1
# Stories are twins at this cosine. One that is half as large or less is a strand of the other at a
# lower cosine, if its average post has this likeness to the other.
MERGE_COSINE = 0.5
STRAND_COSINE, STRAND_LIKENESS = 0.35, 0.6
HALF_LIFE_POSTS = 1_000
# Before the stream has shown what is common, every term is as rare as 1 in this many.
BACKGROUND_PRIOR = 20_000.0
STORY_PRIOR = 5.0  # terms imagined in every story, so that a short post claims little
LEAST_RATIO = 3.0  # a term that is not this much commoner in a story says nothing about it

SIGNATURE_TERMS = 16
STORIES_A_TERM = 8
SETTLED_POSTS = 4  # a story of fewer has no signature worth holding a post to

STORY = np.dtype(
    [("id", np.int64), ("rate", np.float64), ("heat", np.float64)]
    + [(name, np.int32) for name in ("size", "terms", "signed_terms", "signed_size")]
    + [("alert_size", np.int64)]  # the size from which it may raise an alert
)
# What a post reads of each story that it meets, kept apart so that all fit the processor's cache.
APPEAL = np.dtype(
    [(name, np.float64) for name in ("odds", "per_term", "pull")]
    + [("agent", np.int64)]  # that of its latest post
)
# The weights of a signature have a norm of 1. A term that a story has from the one that it
# branched from has the weight 0: it helps to attract a post, but is not what the story is about.
SIGNATURE = np.dtype([("term", np.uint32), ("count", np.float32), ("weight", np.float64)])
# A term's postings are in order of count, highest first. A count of 0 is an unused place.
STORY_POSTING = np.dtype([("story", np.uint16), ("count", np.uint16)])
MOST_COUNT = np.iinfo(np.uint16).max
MODEL_TOTALS = np.dtype(
    [(name, np.int64) for name in ("next_id", "unused", "last_time")]
    + [(name, np.float64) for name in ("mass", "background_posts", "heat", "post_heat")]
)
# `heat` counts recent posts, as in surges.py. In place of all fading at each post, a new post's
# `post_heat` grows, until a review brings it back to 1.
ANNOUNCED = 2**62  # as an `alert_size`


class StoryModel(NamedTuple):
    """A story keeps its row for life. A row of size 0 is unused."""

    stories: NDArray[np.void]
    appeals: NDArray[np.void]  # of each story
    signatures: NDArray[np.void]  # a row for each story
    postings: NDArray[np.void]  # a row for each term
    background: NDArray[np.float64]  # each term's count, which `totals.mass` adds up
    unused: NDArray[np.int64]  # a stack of `totals.unused` rows
    totals: NDArray[np.void]


@inner_kernel
def rarity(model: StoryModel, term: int) -> float:
    """One over the term's share of the background."""
    return (model.totals[0].mass + BACKGROUND_PRIOR) / (model.background[term] + 1)


@inner_kernel
def found_story(model: StoryModel) -> int:
    """The row of a new, empty story."""
    totals = model.totals[0]
    totals.unused -= 1
    story = model.stories[model.unused[totals.unused]]
    story.id, story.rate, model.appeals[model.unused[totals.unused]].odds = totals.next_id, 0, 1
    story.heat = story.terms = story.signed_terms = story.signed_size = story.alert_size = 0
    totals.next_id += 1
    return model.unused[totals.unused]


@inner_kernel
def refresh(model: StoryModel, row: int) -> None:
    """Derive what scoring reads."""
    story, appeal = model.stories[row], model.appeals[row]
    appeal.per_term = OWN_SHARE / (1 - OWN_SHARE) / (story.terms + STORY_PRIOR)
    appeal.pull = pull_of(story.rate)


@inner_kernel
def pull_of(rate: float) -> float:
    """A story's pull grows a little faster than its rate."""
    return rate * np.sqrt(np.sqrt(rate))


@inner_kernel
def ratio(model: StoryModel, term: int, row: int, count: float) -> float:
    """How much commoner a term of this count is in a story than in the background."""
    return count * rarity(model, term) / (model.stories[row].terms + STORY_PRIOR)


@inner_kernel
def find_posting(model: StoryModel, term: int, row: int) -> int:
    """The place of a story among a term's postings, or -1."""
    for place in range(STORIES_A_TERM):
        posting = model.postings[term, place]
        if posting.story == row and posting.count:
            return place
    return -1


@inner_kernel
def set_posting(model: StoryModel, term: int, row: int, count: int, place: int) -> None:
    """Give a story's posting, which is at `place` or -1, its count. It goes before its equals.

    A term with no room drops its last: of the stories that have it least, the longest unchanged.
    """
    postings = model.postings
    if place < 0:
        place = STORIES_A_TERM - 1
        if postings[term, place].count > count:
            return
    while place + 1 < STORIES_A_TERM and postings[term, place + 1].count > count:
        postings[term, place] = postings[term, place + 1]
        place += 1
    while place and postings[term, place - 1].count <= count:
        postings[term, place] = postings[term, place - 1]
        place -= 1
    postings[term, place].story, postings[term, place].count = row, count


@inner_kernel
def remove_posting(model: StoryModel, term: int, row: int) -> None:
    place, postings = find_posting(model, term, row), model.postings
    if place >= 0:
        for later in range(place + 1, STORIES_A_TERM):
            postings[term, later - 1] = postings[term, later]
        postings[term, STORIES_A_TERM - 1].count = 0
