"""Stories as the components of a mixture, whose other component is the stream's background.

Agents have a short memory and a wide radius: they find what is breaking, but take in chatter and
drift. A story takes a post only if it explains the post far better than the background does.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stateful.memory.arrays import grown
from stateful.memory.bags import Bags, Groups, group_by_id, sum_bags, term_totals
from stateful.memory.held import HeldPosts
from stateful.stories import model as constants
from stateful.stories.branching import BURST_POSTS, branch, keep_bursts
from stateful.stories.model import (
    APPEAL,
    MODEL_TOTALS,
    SIGNATURE,
    SIGNATURE_TERMS,
    STORIES_A_TERM,
    STORY,
    STORY_POSTING,
    StoryModel,
)
from stateful.stories.placing import place
from stateful.stories.reviewing import Workspace, age, learn, merge_twins
from stateful.stories.surges import LULL_SHARE

REVIEW_POSTS = 1_000
FIRST_REVIEW_POSTS = 100  # from here reviews come as the stream doubles, since it teaches most then
MOST_STORIES = 10_000  # lone posts included. Beyond this, the weakest quarter go
BACKGROUND_HALF_LIFE_POSTS = 100_000
UBIQUITOUS_SHARE = 0.8
UBIQUITOUS_POSTS = 2_000


def _empty_model() -> StoryModel:
    return StoryModel(
        np.zeros(0, STORY),
        np.zeros(0, APPEAL),
        np.zeros((0, SIGNATURE_TERMS), SIGNATURE),
        np.zeros((0, STORIES_A_TERM), STORY_POSTING),
        np.zeros(0),
        np.zeros(0, np.int64),
        np.zeros(1, MODEL_TOTALS),
    )


@dataclass
class Mixture:
    """Posts are placed as they come. Those from serial `unreviewed` on await the next review.

    Reviews are counted in posts, so the stories hardly depend on the timeslot.
    """

    model: StoryModel = field(default_factory=_empty_model)
    unreviewed: int = 0
    reviewed_posts: int = 0
    # A ubiquitous term, and its posts in a row.
    streaks: list[list[int]] = field(default_factory=list)

    @classmethod
    def start(cls, first_id: int, first_serial: int = 0) -> Self:
        mixture = cls(unreviewed=first_serial)
        mixture.model.totals["next_id"], mixture.model.totals["post_heat"] = first_id, 1
        return mixture

    @property
    def review_posts(self) -> int:
        return min(REVIEW_POSTS, max(FIRST_REVIEW_POSTS, self.reviewed_posts))

    @property
    def living(self) -> NDArray[np.int64]:
        """The ids of the stories that may yet get posts."""
        return self.model.stories["id"][self.model.stories["size"] > 0]

    def log_rarities(self, terms: NDArray[np.uint32] | None = None) -> NDArray[np.float64]:
        """ln(1 / its share of the background) for some terms, or for all and then any other."""
        background = self.model.background
        total = self.model.totals[0]["mass"] + constants.BACKGROUND_PRIOR
        return np.log(
            total / ((np.append(background, 0) if terms is None else background[terms]) + 1)
        )

    def make_room(self, terms: int) -> None:
        self.model = self.model._replace(
            postings=grown(self.model.postings, terms),
            background=grown(self.model.background, terms),
        )

    def place(self, held: HeldPosts, start: int, end: int, alert_posts: int) -> Iterator[int]:
        """Give the posts of a span, which their agents already hold, their stories.

        Yield the position of each with which its story breaks.
        """
        self._add_rows(end - start)
        while (start := self._place(held, start, end, alert_posts)) < end:
            yield start
            start += 1

    def review(
        self,
        held: HeldPosts,
        settled: int,
        end: int,
        scratch: NDArray[np.float32],
        alert_posts: int,
    ) -> NDArray[np.int64]:
        """Learn from the unreviewed posts before position `end`. Return (id, merged into) in order.

        The topic of a post before position `settled` can change only by a merge.
        """
        start = held.position(self.unreviewed)
        posts = held.posts[start:end]
        # The first posts of a story came before there was a story to join.
        alone = posts["topic"].copy()
        self._place(held, start, end, alert_posts)
        moves = np.column_stack([alone, posts["topic"]])[alone != posts["topic"]]

        rows, groups, news = self._by_story(held, start, end, scratch)
        if keep_bursts(self.model, rows, groups, news, scratch):
            self._add_rows(len(posts))
            branch(self.model, held.bags, held.posts, groups, news, scratch)
            unsettled = held.posts[max(start, settled) : end]
            unsettled["topic"] = self.model.stories["id"][unsettled["story"]]
            rows, _, news = self._by_story(held, start, end, scratch)
        self._discount_ubiquitous(news, len(posts), scratch)
        model, room = self.model, len(news.entries) + 2 * SIGNATURE_TERMS + 1
        work = Workspace(scratch, np.empty(room, np.uint32), np.empty(room, np.uint32))
        learn(model, rows, news, work)
        merged = np.empty((len(rows), 2), np.int64)
        merged = merged[: merge_twins(model, rows, len(posts), work, merged)]

        kept_rate = 0.5 ** (len(posts) / constants.HALF_LIFE_POSTS)
        age(model, kept_rate, self._weakest(), LULL_SHARE * alert_posts)
        self._count_reviewed(len(posts))
        return np.concatenate([moves, merged])

    def has_burst(self, held: HeldPosts, end: int, scratch: NDArray[np.float32]) -> bool:
        """Whether something new has burst out in the unreviewed posts before `end`."""
        start = held.position(self.unreviewed)
        if end - start < BURST_POSTS:
            return False
        return keep_bursts(self.model, *self._by_story(held, start, end, scratch), scratch)

    def terms_in_use(self, count: int) -> NDArray[np.bool_]:
        """Of the first so many terms, those that the mixture must not lose."""
        self.make_room(count)
        used = self.model.background[:count] > 0
        used[[term for term, _ in self.streaks]] = True
        used[self.model.signatures["term"][self._signed()]] = True
        return used

    def keep_terms(self, kept: NDArray[np.bool_], numbers: NDArray[np.uint32]) -> None:
        model, signed, rows = self.model, self._signed(), np.flatnonzero(kept)
        model.signatures["term"][signed] = numbers[model.signatures["term"][signed]]
        postings = model.postings.view(np.uint32)[rows].view(STORY_POSTING)  # faster than records
        self.streaks = [[int(numbers[term]), posts] for term, posts in self.streaks]
        self.model = model._replace(postings=postings, background=model.background[rows])

    def _by_story(
        self, held: HeldPosts, start: int, end: int, scratch: NDArray[np.float32]
    ) -> tuple[NDArray[np.int64], Groups, Bags]:
        """The rows of some posts' stories, oldest first, with their posts and those posts' sums."""
        own = held.posts["story"][start:end]
        groups = group_by_id(self.model.stories["id"][own], np.arange(start, end))
        sums = sum_bags(held.bags, groups, np.ones(len(own), np.float32), scratch)
        return held.posts["story"][groups.members[groups.offsets[:-1]]], groups, sums

    def _discount_ubiquitous(self, news: Bags, posts: int, scratch: NDArray[np.float32]) -> None:
        """Put a word of nearly every post in the background, once it has been so for long.

        It is what the posts were collected by, and its story would swallow all others.
        """
        repeated = news.entries.take(np.flatnonzero(news.entries["count"] > 1))
        is_ubiquitous = (
            term_totals(news.entries, repeated, True, scratch) >= UBIQUITOUS_SHARE * posts
        )
        before = {term: streak for term, streak in self.streaks}  # noqa: C416 (lists, not pairs)
        terms = dict.fromkeys(repeated["term"][is_ubiquitous].tolist())
        self.streaks = [[term, before.get(term, 0) + posts] for term in terms]
        for term, streak in self.streaks:
            if streak >= UBIQUITOUS_POSTS:
                count = posts if streak - posts >= UBIQUITOUS_POSTS else streak
                self.model.background[term] += count
                self.model.totals["mass"] += count

    def _signed(self) -> NDArray[np.bool_]:
        stories = self.model.stories
        lengths = stories["signed_terms"] * (stories["size"] > 0)
        return np.arange(SIGNATURE_TERMS) < lengths[:, None]

    def _place(self, held: HeldPosts, start: int, end: int, alert_posts: int) -> int:
        met = np.empty(len(self.model.stories) + 1, np.int64)
        return place(self.model, held.bags, held.posts, (start, end), met, alert_posts)

    def _add_rows(self, count: int) -> None:
        """Make sure that so many are unused."""
        model, rows = self.model, len(self.model.stories)
        if model.totals[0]["unused"] >= count:
            return
        unused = model.unused[: model.totals[0]["unused"]]
        stories = grown(model.stories, rows + count)
        unused = np.concatenate([np.arange(len(stories) - 1, rows - 1, -1), unused])
        model.totals["unused"] = len(unused)
        self.model = model._replace(
            stories=stories,
            appeals=grown(model.appeals, rows + count),
            signatures=grown(model.signatures, rows + count),
            unused=np.resize(unused, len(stories)),
        )

    def _weakest(self) -> NDArray[np.int64]:
        """The rows to give up: of the lowest rate × size, and of equals the oldest."""
        stories = self.model.stories
        taken = len(stories) - self.model.totals[0]["unused"]
        if taken <= MOST_STORIES or np.count_nonzero(stories["size"]) <= MOST_STORIES:
            return np.empty(0, np.int64)
        rows = np.flatnonzero(stories["size"])
        excess = len(rows) - MOST_STORIES * 3 // 4
        strengths = stories["rate"][rows] * stories["size"][rows]
        is_weak = strengths <= np.partition(strengths, excess - 1)[excess - 1]
        rows = rows[is_weak]
        return rows[np.lexsort((stories["id"][rows], strengths[is_weak]))[:excess]]

    def _count_reviewed(self, count: int) -> None:
        halvings = self.reviewed_posts // BACKGROUND_HALF_LIFE_POSTS
        self.unreviewed += count
        self.reviewed_posts += count
        self.model.totals["background_posts"] += count
        if self.reviewed_posts // BACKGROUND_HALF_LIFE_POSTS > halvings:
            self.model.totals["background_posts"] /= 2
            background = self.model.background
            background /= 2
            background[background < 1] = 0  # which bounds the vocabulary
            # Summed in order of size, since the order of the terms must not show.
            self.model.totals["mass"] = np.sort(background[background > 0]).sum()
