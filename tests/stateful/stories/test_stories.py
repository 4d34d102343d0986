"""What a story is, seen from the detector's rows."""

import random
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from stateful import books
from stateful.settings import SECOND, Settings
from stateful.stories import chronicle, mixture
from tests.stateful.streams import (
    START,
    WORDS,
    as_posts,
    as_rows,
    collect,
    detect,
    generated,
    start,
)
from transforms.output.merges import followed

FLOOD = "river flood bridge sandbags warning"


def final_ids(found, dataset):
    merges = np.array([(row["topic_id"], row["merged_into"]) for row in found["merges"]])
    return followed(np.array([row["topic_id"] for row in found[dataset]]), merges).tolist()


def chatter(count, seed=0):
    """Everyday posts, whose words are the rarer the later they stand in `WORDS`."""
    rng, weights = random.Random(seed), np.cumsum(1 / np.arange(5, 5 + len(WORDS))).tolist()
    return [" ".join(rng.choices(WORDS, cum_weights=weights, k=6)) for _ in range(count)]


def about(words, count, seed=0):
    rng = random.Random(seed)
    return [" ".join([*rng.sample(words.split(), 4), *rng.sample(WORDS, 2)]) for _ in range(count)]


def timed(texts, seconds_apart=1.0):
    return [(START + int(n * seconds_apart * SECOND), text) for n, text in enumerate(texts)]


def with_authors(posts, authors, settings):
    batch, state = as_posts(posts), start(settings)
    state.waiting.add(replace(batch, rows=batch.rows.append_column("author", pa.array(authors))))
    return collect(state.finish())


@pytest.mark.parametrize("seed", range(6))
def test_every_figure_of_a_story_is_that_of_its_posts(seed, monkeypatch):
    monkeypatch.setattr(books, "ARCHIVE_POSTS", 200)
    monkeypatch.setattr(chronicle, "MOST_DATES", 2_000)
    monkeypatch.setattr(mixture, "MOST_STORIES", 60)
    monkeypatch.setattr(mixture, "REVIEW_POSTS", 100)
    rng, posts = random.Random(seed), generated(seed, 1_500, subjects=25)
    slot = rng.choice([10, 120, 1_800])
    preset = "paper-facup" if seed % 3 == 0 else None
    authors = [rng.choice([None, *"abcdefghijklmnop"]) for _ in posts]
    found = with_authors(posts, authors, Settings.of_preset(preset, timeslot=slot))

    members, cells = defaultdict(list), defaultdict(Counter)
    for topic, row in zip(final_ids(found, "assignments"), found["assignments"], strict=True):
        members[topic].append(row)
    for topic, row in zip(final_ids(found, "timeline"), found["timeline"], strict=True):
        cells[topic][row["slot_start"].timestamp()] += row["posts"]
    stories = {row["topic_id"]: row for row in found["stories"]}
    assert len(stories) == len(found["stories"]) > 5
    assert set(stories) == set(cells)
    assert set(stories) >= {topic for topic, own in members.items() if len(own) >= 10}
    assert set(stories) >= set(final_ids(found, "topics")) & set(members)
    for topic, story in stories.items():
        own = members[topic]
        dates = sorted(row["created_at"] for row in own)
        assert story["size"] == len(own)
        assert cells[topic] == Counter(date.timestamp() // slot * slot for date in dates)
        assert cells[topic][story["peak"].timestamp() // slot * slot] == max(cells[topic].values())
        assert dates[0] <= story["began"] <= story["peak"] <= story["ended"] <= dates[-1]
        assert story["began"] <= dates[len(dates) // 20]
        assert story["ended"] >= dates[-1 - len(dates) // 20]
        assert story["authors"] == (len({row["author"] for row in own} - {None}) or None)
        assert {row["topic_id"] for row in own} <= {topic, *story["merged_ids"]}
        by_id = {row["id"]: row["text"] for row in own}
        assert [by_id[source["id"]] for source in story["example_sources"]] == story["examples"]


def test_authors_beyond_the_limit_are_estimated(monkeypatch):
    monkeypatch.setattr(chronicle, "MOST_AUTHORS", 400)
    authors = [f"user{number % 2_000}" for number in range(3_000)]
    (story,) = with_authors(timed([FLOOD] * 3_000), authors, Settings())["stories"]
    assert 1_750 < story["authors"] < 2_250


def test_a_slow_story_keeps_one_id_among_chatter():
    texts = chatter(24_000)
    texts[::2_000] = about("heron nesting quarry warden reedbed", 12)
    found = detect(timed(texts), Settings(timeslot=3_600))
    topics = final_ids(found, "assignments")
    assert len(set(topics[::2_000])) == 1
    assert topics.count(topics[0]) == 12
    assert len({row["agent_id"] for row in found["assignments"][::2_000]}) > 6


def test_what_bursts_out_inside_a_story_is_a_new_one():
    match = "rovers united cup final wembley"
    goals = [f"{text} goal {name}" for name in ("okafor", "silva") for text in about(match, 200)]
    texts = [*about(match, 1_000), *goals[:200], *about(match, 800, 1), *goals[200:]]
    found = detect(timed(texts, 60 / 200), Settings())
    topics = final_ids(found, "assignments")
    parts = (topics[:1_000], topics[1_000:1_200], topics[1_200:2_000], topics[2_000:])
    before, first, between, second = (Counter(part).most_common(1)[0][0] for part in parts)
    assert before == between
    assert len({before, first, second}) == 3
    leaders = [row for row in found["topics"] if row["rank"] == 1]
    assert [leaders[minute]["trend"] for minute in (4, 5, 10)] == ["steady", "new", "new"]


def test_a_lone_post_is_no_topic_and_no_story():
    found = detect(timed(["river flood", "mill fire", "cup final"]), Settings())
    assert [row["topic_id"] for row in found["assignments"]] == [0, 1, 2]
    assert found["topics"] == found["stories"] == found["timeline"] == []


@pytest.mark.parametrize("named", [True, False])
def test_one_accounts_reworded_adverts_rank_below_a_smaller_event(named):
    rng, advert = random.Random(0), "miracle tonic shields whole household order crate quillby"
    adverts = [f"{advert} {' '.join(rng.sample(WORDS, 2))}" for _ in range(100)]
    texts = [*chatter(3_000), *rng.sample([*adverts, *about(FLOOD, 30), *chatter(870, 1)], 1_000)]
    authors = [("bot" if advert in t else str(n)) if named else None for n, t in enumerate(texts)]
    found = with_authors(timed(texts, 0.06), authors, Settings())
    best = [row for row in found["topics"] if row["rank"] == 1][-1]
    assert set(best["keywords"][:3]) <= set(FLOOD.split())
    scores = {word: row["score"] for row in found["stories"] for word in row["keywords"][:5]}
    assert scores["flood"] > max(scores.get(word, 0) for word in advert.split()) > 0


def test_open_stories_are_what_finishing_would_give():
    state, posts = start(Settings()), timed(about(FLOOD, 120))
    state.waiting.add(as_posts(posts))
    assert not collect(state.advance(START + 120 * SECOND))["stories"]
    assert state.detector.open_stories(since=START + 121 * SECOND) is None
    assert as_rows([state.detector.open_stories()]) == collect(state.finish())["stories"]
