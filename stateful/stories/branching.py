"""Let something new that has burst out inside a story become a story of its own.

Posts about a goal carry the words of the match, so they join the match's story, and none would
ever found the goal's.
"""

import numpy as np
from numpy.typing import NDArray

from stateful.memory.bags import Bags, Groups
from stateful.memory.held import NO_STORY
from stateful.stories.model import (
    SIGNATURE_TERMS,
    StoryModel,
    find_posting,
    found_story,
    refresh,
    remove_posting,
    set_posting,
)
from transforms.compiled import inner_kernel, lean_kernel

# A term has burst if so many of a story's new posts have it, and this share of all the review's,
# and if its share of the story's posts has grown so many times.
BURST_POSTS = 20
BURST_SHARE = 0.1
BURST_RISE = 6.0
# While a story unfolds, its new words are its own. That lasts until it has so many posts.
UNFOLDED_POSTS = 500
TOGETHER_SHARE = 1 / 3  # of a burst term's posts have the leading one, if both are one burst
_ADD_UP, _LOOK, _STRIKE_OFF = range(3)


@lean_kernel
def least_burst(review_posts: int) -> float:
    return max(BURST_POSTS, BURST_SHARE * review_posts)


@lean_kernel
def keep_bursts(
    model: StoryModel,
    rows: NDArray[np.int64],
    groups: Groups,
    news: Bags,
    totals: NDArray[np.float32],
) -> bool:
    """Say whether any term has burst. If so, set all other counts of `news` to 0.

    Each group is the new posts of the story in that place of `rows`, and `news` has their sums.
    `totals` has a place for every term, and is all zero before and after.
    """
    least, has_burst = least_burst(len(groups.members)), False
    for step in (_ADD_UP, _LOOK, _STRIKE_OFF):
        if step == _STRIKE_OFF and not has_burst:
            break
        for group, row in enumerate(rows):
            posts, story = groups.offsets[group + 1] - groups.offsets[group], model.stories[row]
            if posts < BURST_POSTS and step != _STRIKE_OFF:
                continue
            is_settled = story.signed_size >= UNFOLDED_POSTS
            for entry in news.entries[news.offsets[group] : news.offsets[group + 1]]:
                is_new = min(entry.count, story.signed_size) >= BURST_POSTS and (
                    np.float64(entry.count) / posts
                    >= BURST_RISE * _share_before(model, row, entry.term)
                )
                if step == _ADD_UP:
                    totals[entry.term] += is_new * entry.count
                    continue
                # What comes to several stories at once is the unfolding of none.
                total = totals[entry.term]
                is_burst = is_new and total >= least and (is_settled or total > entry.count)
                has_burst |= is_burst
                entry.count *= is_burst or step == _LOOK
    for entry in news.entries:
        totals[entry.term] = 0
    return has_burst


@lean_kernel
def branch(
    model: StoryModel,
    bags: Bags,
    posts: NDArray[np.void],
    groups: Groups,
    bursts: Bags,
    marks: NDArray[np.float32],
) -> None:
    """Give a new row to the posts of each burst. `marks` is all zero before and after."""
    for group in range(len(groups.offsets) - 1):
        members = groups.members[groups.offsets[group] : groups.offsets[group + 1]]
        entries = bursts.entries[bursts.offsets[group] : bursts.offsets[group + 1]]
        row = posts[members[0]].story
        while _mark_next_burst(bags, members, entries, marks):
            _break_away(model, bags, posts, members, row, marks)
            for entry in entries:
                marks[entry.term] = 0


@inner_kernel
def stays_apart(model: StoryModel, small: int, large: int, least: float) -> bool:
    """Whether a story would be a burst inside its twin. If so it becomes a branch of that one.

    `least` is how many of a story's recent posts must have a term for it to have burst.
    """
    story, signature, has_burst = model.stories[small], model.signatures[small], False
    if model.stories[large].signed_size < UNFOLDED_POSTS:
        return False
    for signed in signature[: story.signed_terms]:
        share = signed.count / story.signed_size
        is_new = share >= BURST_RISE * _share_before(model, large, signed.term)
        has_burst |= is_new and signed.weight > 0 and share * story.rate >= least
    if not has_burst:
        return False
    squares = 0.0
    for signed in signature[: story.signed_terms]:
        share = signed.count / story.signed_size
        signed.weight *= share >= BURST_RISE * _share_before(model, large, signed.term)
        squares += signed.weight**2
    for signed in signature[: story.signed_terms]:
        signed.weight /= np.sqrt(squares)
    return True


@inner_kernel
def _mark_next_burst(
    bags: Bags, members: NDArray[np.int64], entries: NDArray[np.void], marks: NDArray[np.float32]
) -> bool:
    """Mark the commonest burst term that is left, and those that go with it. Strike them off."""
    leader = entries[0]
    for entry in entries:
        leader = entry if entry.count > leader.count else leader
    if leader.count == 0:
        return False
    for number in members:
        own, has_leader = bags.entries[bags.offsets[number] : bags.offsets[number + 1]], False
        for entry in own:
            has_leader |= entry.term == leader.term
        for entry in own:
            marks[entry.term] += has_leader
    for entry in entries:
        marks[entry.term] = 0 < entry.count <= marks[entry.term] / TOGETHER_SHARE
        entry.count *= 1 - marks[entry.term]
    return True


@inner_kernel
def _break_away(
    model: StoryModel,
    bags: Bags,
    posts: NDArray[np.void],
    members: NDArray[np.int64],
    row: int,
    marks: NDArray[np.float32],
) -> None:
    """Move a story's posts that have a marked term to a new story, which inherits its others."""
    child = NO_STORY
    for number in members:
        own, moves = bags.entries[bags.offsets[number] : bags.offsets[number + 1]], False
        for entry in own:
            moves |= marks[entry.term] > 0
        if moves and posts[number].story == row:
            child = found_story(model) if child == NO_STORY else child
            _move(model, own, posts[number], child)
    if child == NO_STORY:
        return
    for signed in model.signatures[row, : model.stories[row].signed_terms]:
        if not marks[signed.term]:
            heirloom = model.signatures[child, model.stories[child].signed_terms]
            heirloom.term, heirloom.count, heirloom.weight = signed.term, 0, 0
            model.stories[child].signed_terms += 1
    refresh(model, row)


@inner_kernel
def _share_before(model: StoryModel, row: int, term: int) -> float:
    """The share of a story's earlier posts that had a term, or the most that it can have been."""
    story, least = model.stories[row], np.inf
    for signed in model.signatures[row, : story.signed_terms]:
        if signed.term == term:
            return signed.count / story.signed_size
        least = min(least, signed.count)
    # The background has the sum of the roots of the term's counts.
    least = min(least, model.background[term] ** 2)
    return least / story.signed_size if story.signed_terms == SIGNATURE_TERMS else 0.0


@inner_kernel
def _move(model: StoryModel, entries: NDArray[np.void], post: np.record, row: int) -> None:
    parent, child = model.stories[post.story], model.stories[row]
    for entry in entries:
        place = find_posting(model, entry.term, post.story)
        if place >= 0 and model.postings[entry.term, place].count > 1:
            count = model.postings[entry.term, place].count - 1
            set_posting(model, entry.term, post.story, count, place)
        else:
            remove_posting(model, entry.term, post.story)
    parent.size -= 1
    parent.rate -= 1
    parent.terms -= len(entries)
    heat = min(parent.heat, model.totals[0].post_heat)
    parent.heat -= heat
    child.heat += heat
    child.size += 1
    child.rate += 1
    child.terms += len(entries)
    post.story, model.appeals[row].agent = row, post.agent_id
