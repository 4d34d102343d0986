"""Kernels that put each post in the story that explains it best, or in one of its own."""

import numpy as np
from numba import int64
from numpy.typing import NDArray

from stateful.memory.bags import Bags
from stateful.memory.held import NO_STORY
from stateful.stories.model import (
    ANNOUNCED,
    JOINING_ODDS,
    LEAST_LIKENESS,
    LEAST_RATIO,
    OWN_SHARE,
    SAME_AGENT_ODDS,
    SETTLED_POSTS,
    SIGNATURE_TERMS,
    STORIES_A_TERM,
    StoryModel,
    find_posting,
    found_story,
    rarity,
    ratio,
    refresh,
    remove_posting,
    set_posting,
)
from stateful.stories.surges import RECENT_SPAN, fading, is_surge, least_posts
from transforms.compiled import inner_kernel, lean_kernel

# A signature can explain only so much of a long text, whose other terms must not count against it.
_MOST_TERMS = 2 * SIGNATURE_TERMS
_OWN_WORD_SHARE = 0.5


@lean_kernel
def place(
    model: StoryModel,
    bags: Bags,
    posts: NDArray[np.void],
    span: tuple[int, int],
    met: NDArray[np.int64],
    alert_posts: int,
) -> int:
    """Place the posts of a span in turn. One that was placed before moves only if it is alone.

    Stop at a new post with which its story breaks, and return its position, or else the span's end.
    Every story's `odds` is 1 before and after. `met` has room for every story.
    """
    stories, totals = model.stories, model.totals[0]
    for number in range(*span):
        post, entries = posts[number], bags.entries[bags.offsets[number] : bags.offsets[number + 1]]
        own = post.story
        if own != NO_STORY and stories[own].size > 1:
            continue
        row, post.fit = _best_story(model, entries, post, met)
        if own != NO_STORY:
            if row == NO_STORY:
                continue
            stories[own].size = 0
            for entry in entries:
                remove_posting(model, entry.term, own)
        elif row == NO_STORY:
            row = found_story(model)
        _join(model, entries, post, row)
        if abs(post.time - post.date) > RECENT_SPAN:
            continue
        if own != NO_STORY:
            stories[row].heat += stories[own].heat
            continue
        totals.post_heat /= fading(post.time - totals.last_time)
        totals.last_time = post.time
        totals.heat += totals.post_heat
        stories[row].heat += totals.post_heat
        if stories[row].size >= stories[row].alert_size and _breaks(
            model, entries, post, alert_posts
        ):
            return number
    return span[1]


@inner_kernel
def _breaks(
    model: StoryModel, entries: NDArray[np.void], post: np.record, alert_posts: int
) -> bool:
    """Whether a story has many recent posts, and a word of most that used to be far rarer."""
    row = post.story
    story, totals = model.stories[row], model.totals[0]
    posts, recent = story.heat / totals.post_heat, totals.heat / totals.post_heat
    if posts < alert_posts:
        return False
    # A subject that has had a story from the start has left little in the background.
    own_share = (story.size - posts) / max(post.serial - recent, 1)
    breaks, is_reviewed = False, 2 * story.signed_size >= story.size
    for entry in entries:
        place = find_posting(model, entry.term, row)
        if place < 0 or model.postings[entry.term, place].count < _OWN_WORD_SHARE * story.size:
            continue
        # If a story that is in the news has the same word, a review may yet find the two one.
        first = model.postings[entry.term, 0]
        other = model.stories[first.story]
        is_news = other.alert_size == ANNOUNCED and other.heat >= story.heat
        if is_news and not is_reviewed and first.count >= _OWN_WORD_SHARE * other.size:
            return False
        share = (model.background[entry.term] + 1) / (totals.background_posts + 1)
        breaks |= is_surge(posts, recent * max(share, own_share), least_posts(alert_posts, recent))
    return breaks


@inner_kernel
def _best_story(
    model: StoryModel, entries: NDArray[np.void], post: np.record, met: NDArray[np.int64]
) -> tuple[int, float]:
    """The likeliest story but the post's own, if it beats the background, and its probability."""
    stories, count = model.stories, 0
    # A second look is for the stories that have formed since: those that repeat the post's terms.
    least = 1 if post.story == NO_STORY else 2
    for entry in entries:
        term_rarity = rarity(model, entry.term)
        for place in range(STORIES_A_TERM):
            posting = model.postings[entry.term, place]
            if posting.count < least:
                break
            story = model.appeals[posting.story]
            met[count] = posting.story  # always written and only sometimes kept, with no branch
            count += story.odds == 1
            story.odds *= 1 + posting.count * story.per_term * term_rarity

    needed = JOINING_ODDS / (1 - OWN_SHARE) ** min(len(entries), _MOST_TERMS)
    best, best_odds, best_merit = NO_STORY, needed, 0.0
    for at in range(count):
        row = met[at]
        story = model.appeals[row]
        odds = story.odds * story.pull * (SAME_AGENT_ODDS if story.agent == post.agent_id else 1)
        story.odds = 1
        # The words of a phrase are not independent. So once the background is beaten, a story's
        # pull and what it is about count for more, lest a turn of phrase split it.
        merit = odds * story.pull**2
        if odds <= needed or merit < best_merit or row == post.story:
            continue
        likeness = _likeness(model, entries, row)
        merit *= likeness**4
        is_better = merit > best_merit or (
            merit == best_merit and stories[row].id < stories[best].id
        )
        if is_better and likeness >= LEAST_LIKENESS:
            best, best_odds, best_merit = row, odds, merit
    return best, 1.0 if best == NO_STORY else 1 / (1 + needed / best_odds)


@inner_kernel
def _likeness(model: StoryModel, entries: NDArray[np.void], row: int) -> float:
    """How much a post has of what the story is about, up to 1. Without this, stories drift."""
    story, likeness = model.stories[row], 0.0
    if story.signed_size < SETTLED_POSTS:
        return 1.0
    for place in range(story.signed_terms):
        signed = model.signatures[row, place]
        for entry in entries:
            if entry.term == signed.term:
                likeness += signed.weight**2 * story.signed_size / signed.count
        if likeness >= 1:
            return 1.0
    return likeness


@inner_kernel
def _join(model: StoryModel, entries: NDArray[np.void], post: np.record, row: int) -> None:
    story = model.stories[row]
    post.story, post.topic, model.appeals[row].agent = row, story.id, post.agent_id
    story.size += 1
    story.rate += 1
    story.terms += len(entries)
    refresh(model, row)
    for entry in entries:
        place = find_posting(model, entry.term, row) if story.size > 1 else -1
        if place >= 0:
            set_posting(model, entry.term, row, model.postings[entry.term, place].count + 1, place)
        elif ratio(model, entry.term, row, 1.0) >= LEAST_RATIO:
            set_posting(model, entry.term, row, int64(1), place)
