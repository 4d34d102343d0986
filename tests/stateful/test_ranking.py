import random
from collections import Counter

from stateful.settings import SECOND, Settings
from tests.stateful.streams import START, WORDS, detect


def stream(*slots, tag=""):
    """A minute for each list of texts, among invented chatter that is always the larger part."""
    rng, posts = random.Random(0), []
    for minute, texts in enumerate(slots):
        chatter = [about(rng, WORDS[:12]) for _ in range(150)]
        chatter += [about(rng, WORDS[20 + 8 * (n % 30) :][:8]) for n in range(150)]
        mixed = rng.sample([*texts, *chatter], len(texts) + len(chatter))
        step = 60 * SECOND // len(mixed)
        posts += [
            (START + minute * 60 * SECOND + n * step, f"{t} {tag}") for n, t in enumerate(mixed)
        ]
    return posts


def about(rng, words):
    return " ".join(rng.sample(words, 4))


def event(words, count):
    rng = random.Random(count)
    return [f"{about(rng, words.split())} {rng.choice(WORDS[400:])}" for _ in range(count)]


FLOOD, FIRE = "river flood bridge sandbags warning", "mill fire smoke blaze crews"


def last_slot(posts, **settings):
    topics = detect(posts, Settings(**settings))["topics"]
    return [row for row in topics if row["slot_start"] == topics[-1]["slot_start"]]


def test_a_small_new_event_outranks_what_is_always_large():
    posts = stream([], [], [], event(FLOOD, 20))
    top = last_slot(posts)[0]
    assert (set(top["keywords"][:5]), top["trend"]) == (set(FLOOD.split()), "new")
    assert set(last_slot(posts, rank_by="size")[0]["keywords"]) <= set(WORDS[:12])


def test_one_text_posted_a_thousand_times_does_not_outrank_an_event():
    topics = last_slot(stream([], [], event(FLOOD, 30) + ["cheap watches sale discount"] * 1000))
    assert set(topics[0]["keywords"][:5]) == set(FLOOD.split())
    assert (topics[1]["size"], len(topics[1]["examples"])) == (1000, 1)


def test_a_word_of_every_post_names_nothing_and_swallows_nothing():
    posts = stream(*[[]] * 9, event(FLOOD, 30) + event(FIRE, 30), tag="derby")
    topics = last_slot(posts)
    assert {frozenset(row["keywords"][:5]) for row in topics[:2]} == {
        frozenset(FLOOD.split()),
        frozenset(FIRE.split()),
    }
    assert max(row["size"] for row in topics) < 0.6 * topics[0]["slot_posts"]


def test_a_topic_is_new_then_rising_then_steady_then_fading():
    posts = stream([], *(event(FLOOD, count) for count in (15, 80, 81, 20)), [])
    topics = detect(posts, Settings(topics=40))["topics"]
    life = [row for row in topics if "flood" in row["keywords"]]
    assert [row["trend"] for row in life] == ["new", "rising", "steady", "fading"]
    assert len({(row["topic_id"], row["first_seen"]) for row in life}) == 1


def test_keywords_name_what_happened_in_this_slot():
    later = [f"{text} evacuated" for text in event(FLOOD, 40)]
    topics = last_slot(stream([], *[event(FLOOD, 40)] * 4, later))
    assert topics[0]["keywords"][0] == "evacuated"


def test_keywords_and_examples_are_distinct():
    for row in detect(stream([], event(FLOOD, 30) * 3), Settings())["topics"]:
        assert max(Counter(row["keywords"] + row["examples"]).values()) == 1
        assert 1 <= len(row["examples"]) <= 3
