import random

import numpy as np
import pytest

from stateful.memory.bags import make_bags
from stateful.memory.held import HeldPosts
from stateful.stories import mixture
from stateful.stories.mixture import Mixture
from stateful.stories.reviewing import LARGEST_STORY
from tests.stateful.stories import literal

TERMS = 3_000


def invented(seed, count=2_000):
    """(terms, agent): chatter, short subjects, and a large one in which things happen."""
    rng, posts = random.Random(seed), []
    for number in range(count):
        terms = [int(rng.paretovariate(0.4)) % 2_000 for _ in range(rng.choice([1, 3, 6, 25]))]
        subject = rng.choice([0, 0, 0, None, None, 1 + number // 100, 2 + number // 100])
        if subject is not None:
            terms += rng.sample(range(2_000 + 6 * subject, 2_008 + 6 * subject), rng.randint(2, 6))
        if subject == 0 and number // 100 % 3 == 1 and rng.random() < 0.8:
            terms += [2_900 + number // 100]
        terms += [2_999] * (seed % 3 == 0)
        posts.append((list(dict.fromkeys(terms)), rng.choice([subject or 0, rng.randrange(30)])))
    return posts


def fast(posts, lengths):
    """Each post's topic after its review, the merges, and the mixture."""
    held, stories, scratch = HeldPosts(), Mixture(), np.zeros(TERMS, np.float32)
    offsets = np.cumsum([0, *(len(terms) for terms, _ in posts)])
    words = np.concatenate([terms for terms, _ in posts]).astype(np.uint32)
    bags = make_bags(offsets, words, np.arange(TERMS, dtype=np.uint32), False, scratch)
    held.append(bags, agent_id=np.array([agent for _, agent in posts]))
    stories.make_room(TERMS)
    merges, start = [], 0
    for length in lengths:
        list(stories.place(held, start, start + length, 10))
        merges += map(tuple, stories.review(held, start, start + length, scratch, 10).tolist())
        start += length
    assert not scratch.any()
    return held.posts["topic"].tolist(), merges, stories


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_a_literal_version(seed, monkeypatch):
    most_stories = [60, 10_000][seed % 2]
    monkeypatch.setattr(mixture, "MOST_STORIES", most_stories)
    monkeypatch.setattr(mixture, "BACKGROUND_HALF_LIFE_POSTS", 500)
    monkeypatch.setattr(mixture, "UBIQUITOUS_POSTS", 1_500)
    posts, lengths = invented(seed), [1, 29, 70, *[100] * 19]
    slow, merges, start = literal.Mixture(most_stories, 500), [], 0
    placed = [literal.Post(*post) for post in posts]
    for length in lengths:
        for post in placed[start : start + length]:
            slow.place(post)
        merges += slow.review(placed[start : start + length])
        start += length
    topics, found_merges, stories = fast(posts, lengths)
    assert topics == [post.story.id for post in placed]
    assert found_merges == merges
    assert sorted(stories.living) == [story.id for story in slow.stories]
    assert merges
    assert slow.branches


def test_a_story_too_large_for_its_counts_stays_whole():
    posts = [
        ([0, 1, 2, 3] if n % 2 else [4 + n % 1_999], 0)
        for n in range(7 * LARGEST_STORY // 1_000 * 1_000)
    ]
    assert set(fast(posts, [1_000] * (len(posts) // 1_000))[0][1::2]) == {1}
