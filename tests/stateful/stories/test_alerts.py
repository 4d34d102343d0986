"""When alerts are raised, and what a watch counts."""

import random
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pytest

from stateful import snapshot
from stateful.detector import TopicDetector
from stateful.plan import Plan
from stateful.settings import SECOND, Settings
from stateful.state import PartitionState
from tests.stateful.stories.test_stories import FLOOD, about, chatter, final_ids, timed
from tests.stateful.streams import START, TEXT, WORDS, as_posts, collect
from transforms.errors import UserError


def alerted(posts, batch=10**9, authors=None, preset=None, **options):
    plan = Plan(Settings.of_preset(preset, timeslot=3_600), TEXT, **options)
    state, rows = PartitionState(TopicDetector.start(plan)), []
    for first in range(0, len(posts), batch):
        part = as_posts(posts[first : first + batch], first)
        if authors:
            part = replace(part, rows=part.rows.append_column("author", pa.array(authors)))
        state.waiting.add(part)
        rows += state.advance(posts[first : first + batch][-1][0])
        state = snapshot.decode(snapshot.encode(state))
    return collect([*rows, *state.finish()])


def mixed(first, second, seed=0):
    texts = [*first, *second]
    random.Random(seed).shuffle(texts)
    return texts


def breaking(seed=0):
    return mixed(about(FLOOD, 100, seed), chatter(400, seed + 1), seed)


def test_a_story_is_announced_once_and_early_without_waiting_for_its_slot():
    posts = timed([*chatter(1_000), *breaking(), *breaking(5)])
    state = PartitionState(TopicDetector.start(Plan(Settings(timeslot=86_400), TEXT)))
    state.waiting.add(as_posts(posts[:1_150]))
    early = collect(state.advance(posts[1_150][0]))
    found = alerted(posts)
    (alert,) = found["alerts"]
    assert (early["alerts"], early["assignments"]) == ([alert], [])
    assert set(alert["keywords"][:5]) == set(FLOOD.split())
    assert 10 <= alert["size"] <= 15
    (story,) = (story for story in found["stories"] if "flood" in story["keywords"])
    assert final_ids(found, "alerts") == [story["topic_id"]]


@pytest.mark.parametrize(("lull", "count"), [(500, 1), (5_000, 2)])
def test_a_story_is_announced_again_only_after_a_real_lull(lull, count):
    texts = [*chatter(1_000), *breaking(), *chatter(lull, 9), *breaking(5)]
    assert len(alerted(timed(texts))["alerts"]) == count


def test_an_everyday_subject_is_no_news():
    texts = mixed(about(FLOOD, 300), chatter(5_000))
    assert not alerted(timed(texts), watches=(("flood", "flood"),))["alerts"]


@pytest.mark.parametrize("seconds_apart", [0.01, 1, 3_600])
def test_any_pace_needs_no_options(seconds_apart):
    assert len(alerted(timed([*chatter(2_000), *breaking()], seconds_apart))["alerts"]) == 1


def test_the_threshold_sets_how_soon():
    posts = timed([*chatter(2_000), *breaking()])
    sizes = [
        [row["size"] for row in alerted(posts, alert_posts=n)["alerts"]] for n in (10, 40, 200)
    ]
    assert sizes[0][0] < 40 < sizes[1][0]
    assert not sizes[2]


def test_neither_one_text_nor_one_account_raises_an_alert():
    assert not alerted(timed([*chatter(1_000), *mixed([FLOOD] * 50, chatter(300, 1))]))["alerts"]
    texts = [*chatter(1_000), *breaking()]
    authors = [
        "bot" if set(FLOOD.split()) & set(t.split()) else str(n) for n, t in enumerate(texts)
    ]
    assert not alerted(timed(texts), authors=authors)["alerts"]


def test_a_backfill_raises_no_alert():
    state = PartitionState(TopicDetector.start(Plan(Settings(), TEXT, watches=(("f", "flood"),))))
    state.waiting.add(as_posts(timed(chatter(1_000))))
    rows = [*state.advance(START + 86_400 * SECOND)]
    state.waiting.add(as_posts(timed(breaking()), 1_000))
    assert not collect([*rows, *state.finish()])["alerts"]


@pytest.mark.parametrize("preset", [None, "paper-facup"])
@pytest.mark.parametrize("seed", range(2))
def test_watches_count_truly_and_alerts_ignore_batches(seed, preset):
    rng = random.Random(seed)
    texts = [*chatter(600, seed), *breaking(seed), *about("goal drogba wembley cup final", 60)]
    posts = timed(texts, 7)
    watches = (("water", "sandbags, river bridge"), ("common", f"{WORDS[0]} {WORDS[1]},{WORDS[9]}"))
    found = alerted(posts, preset=preset, watches=watches)
    expected = Counter(
        (name, time // SECOND // 3_600 * 3_600)
        for time, text in posts
        for name, words in watches
        if any(set(phrase.split()) <= set(text.split()) for phrase in words.split(","))
    )
    rows = found["watches"]
    assert {(row["watch"], row["slot_start"].timestamp()): row["posts"] for row in rows} == expected
    assert [row["watch"] for row in found["alerts"] if row["topic_id"] is None] == ["water"]
    assert len({row["id"] for row in found["alerts"]}) == (1 if preset else 3)
    in_batches = alerted(posts, rng.choice([37, 101]), preset=preset, watches=watches)
    assert (in_batches["alerts"], in_batches["watches"]) == (found["alerts"], rows)


def test_a_narrative_that_swells_slowly_raises_an_alert():
    rumour = [f"mast {text}" for text in chatter(80, 3)]
    texts = [*chatter(10_000), *mixed(rumour, chatter(9_000, 1))]
    (alert,) = alerted(timed(texts), watches=(("5g", "mast"),))["alerts"]
    assert (alert["watch"], alert["keywords"][0]) == ("5g", "mast")


def test_a_watch_of_stop_words_is_refused():
    with pytest.raises(UserError, match="'the' has no word"):
        Plan(watches=(("x", "mask, the"),))
