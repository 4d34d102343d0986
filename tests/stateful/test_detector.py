import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from stateful import books, snapshot, sweeping
from stateful.agents import assigning, index, tuning
from stateful.memory import past, repeats
from stateful.ranking import slots
from stateful.settings import SECOND, Settings
from stateful.stories import chronicle, mixture
from stateful.timing import waiting
from tests.stateful.streams import START, WORDS, as_posts, collect, detect, generated, start

SETTINGS = [
    Settings(timeslot=600),
    Settings(timeslot=30, rank_by="size"),
    Settings(timeslot=86_400),
    Settings(timeslot=300, window=100),
    Settings(timeslot=300, comm_int=70),
    Settings.of_preset("paper-facup"),
    Settings.of_preset("paper-facup", rank_by="burst"),
]


@pytest.fixture
def small_limits(monkeypatch):
    """So that a short stream fills the window, thins a slot and sweeps the vocabulary."""
    monkeypatch.setattr(tuning, "WINDOW_POSTS", 120)
    monkeypatch.setattr(tuning, "FIRST_EXCHANGE_POSTS", 5)
    monkeypatch.setattr(slots, "SAMPLE_POSTS", 100)
    monkeypatch.setattr(sweeping, "SPARE_WORDS", 0)
    monkeypatch.setattr(sweeping, "SPARE_TEXTS", 0)
    monkeypatch.setattr(books, "ARCHIVE_POSTS", 150)
    monkeypatch.setattr(mixture, "REVIEW_POSTS", 60)
    monkeypatch.setattr(mixture, "FIRST_REVIEW_POSTS", 15)
    monkeypatch.setattr(mixture, "MOST_STORIES", 24)
    monkeypatch.setattr(mixture, "BACKGROUND_HALF_LIFE_POSTS", 200)
    monkeypatch.setattr(chronicle, "MOST_DATES", 40)
    monkeypatch.setattr(chronicle, "MOST_SLOTS", 5)
    monkeypatch.setattr(past, "PAST_POSTS", 500)
    monkeypatch.setattr(past, "STEP_POSTS", 20)
    monkeypatch.setattr(repeats, "REMEMBERED_POSTS", 150)


@pytest.mark.parametrize("settings", SETTINGS)
def test_any_batch_size_and_any_snapshot_give_the_same_output(settings, small_limits):
    posts = generated(1, 900, subjects=40)
    whole = detect(posts, settings)
    assert len(whole["assignments"]) == len(posts)
    assert detect(posts, settings, batch=3) == whole
    restored = detect(posts, settings, 53, lambda state: snapshot.decode(snapshot.encode(state)))
    assert restored == whole


def test_a_restored_detector_needs_no_other_machine_code():
    detect(generated(1), Settings(), 53, lambda state: snapshot.decode(snapshot.encode(state)))
    assert len(assigning.assign.signatures) == len(index.rebuild.signatures) == 1


def test_posts_may_be_added_in_any_order():
    posts = as_posts(generated(2))
    state = start(Settings())
    for part in np.array_split(np.random.default_rng(0).permutation(len(posts.rows)), 5):
        state.waiting.add(posts.take(part))
    assert collect(state.finish()) == detect(generated(2), Settings())


def test_stretching_time_changes_nothing_but_the_times():
    posts = generated(3, 1500)
    slow = detect([(10 * t, text) for t, text in posts], Settings(timeslot=6000))
    usual = detect(posts, Settings(timeslot=600))
    for name, column in [("assignments", "topic_id"), ("topics", "keywords")]:
        assert [row[column] for row in slow[name]] == [row[column] for row in usual[name]]


def test_advancing_twice_does_nothing_the_second_time():
    state = start(Settings())
    state.waiting.add(as_posts([(START, "river flood")] * 2))
    assert len(collect(state.advance(START + 60 * SECOND))["topics"]) == 1
    assert collect(state.advance(START + 60 * SECOND)) == collect([])


def test_sizes_count_the_slots_assignments():
    found = detect(generated(4, 2000, pace=1), Settings(timeslot=300))
    sizes = Counter(
        (row["created_at"].timestamp() // 300, row["topic_id"]) for row in found["assignments"]
    )
    assert found["merges"]
    for row in found["topics"]:
        assert row["size"] == sizes[row["slot_start"].timestamp() // 300, row["topic_id"]]


def test_a_merged_topic_never_returns():
    found = detect(generated(5, 2000, pace=1), Settings(timeslot=120))
    assert found["merges"]
    for merge in found["merges"]:
        later = (row for row in found["assignments"] if row["created_at"] > merge["time"])
        assert merge["topic_id"] not in {row["topic_id"] for row in later}


@pytest.mark.parametrize("timeslot", [60, 10**7])
def test_memory_follows_the_window_not_the_stream(timeslot, small_limits):
    rng, sizes = random.Random(0), []
    posts = [
        (
            START + number * SECOND,
            " ".join(WORDS[number // 20] + word for word in rng.sample(WORDS[:9], 3)),
        )
        for number in range(12_000)
    ]

    def measure(detector):
        sizes.append(len(snapshot.encode(detector)))
        return detector

    found = detect(posts, Settings(timeslot=timeslot), 200, measure)
    assert max(sizes[40:]) < 1.3 * max(sizes[:20])
    assert len(found["assignments"]) == len(posts)
    assert sum(row["posts"] for row in found["timeline"]) == sum(
        row["size"] for row in found["stories"]
    )
    assert sum(row["size"] for row in found["stories"]) > 0.9 * len(posts)


def test_posts_in_order_with_one_date_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(waiting, "MOST_WAITING", 60)
    posts = [
        (START + number // 400 * 86_400 * SECOND, text)
        for number, (_, text) in enumerate(generated(7, 900))
    ]
    state, findings = start(Settings()), []
    for first in range(0, len(posts), 35):
        state.waiting.add(as_posts(posts[first : first + 35], first))
        findings += state.advance(posts[first][0] - SECOND, in_order=True)
        assert len(state.waiting) <= 60
    assert collect([*findings, *state.finish()]) == detect(posts, Settings())


def test_an_empty_span_of_any_length_is_skipped():
    posts = [(START, "river flood"), (START + 10**9 * SECOND, "river flood")]
    found = detect(posts, Settings.of_preset("paper-facup", timeslot=1, comm_int=1))
    assert [row["topic_id"] for row in found["topics"]] == [0, 1]


def test_the_last_slot_is_not_faded_away_before_it_is_reported():
    found = detect([(START, "river flood")], Settings.of_preset("paper-covid"))
    assert found["topics"][0]["keywords"] == ["river", "flood"]


def test_duplicates_and_empty_posts_keep_their_rows_and_change_no_topic():
    posts = generated(6)
    state = start(Settings())
    for batch in (as_posts(posts), as_posts(posts[100:200], 100), as_posts([(START, "@a")], 900)):
        state.waiting.add(batch)
    found, clean = collect(state.finish()), detect(posts, Settings())
    assert Counter(row["reason"] for row in found["assignments"]) == {
        None: 400,
        "duplicate": 100,
        "empty": 1,
    }
    assert [row for row in found["assignments"] if not row["reason"]] == clean["assignments"]
    assert found["topics"] == clean["topics"]


@pytest.mark.parametrize("settings", [Settings(window=100), Settings.of_preset("paper-facup")])
@pytest.mark.parametrize("seconds_late", [5, 290])
def test_a_late_post_joins_its_topic_and_is_counted_in_its_own_slot(settings, seconds_late):
    state, now = start(replace(settings, init_agents=0)), START + 300 * SECOND
    state.waiting.add(as_posts([(START + second * SECOND, "river flood") for second in range(310)]))
    rows = list(state.advance(now))
    state.waiting.add(as_posts([(now - seconds_late * SECOND, "river flood")], 900))
    found = collect([*rows, *state.finish()])
    (late,) = (row for row in found["assignments"] if row["late"])
    assert (late["id"], late["reason"], late["topic_id"]) == ("900", None, 0)
    assert [row["size"] for row in found["topics"]] == [60] * 5 + [10]
    counts = Counter()
    for row in found["timeline"]:
        counts[row["slot_start"]] += row["posts"]
    assert counts[late["created_at"].replace(second=0)] == 61
    assert found["stories"][0]["size"] == counts.total() == 311


def test_an_explicit_radius_wins():
    posts = [(START, "river flood warning"), (START + 1, "river festival tickets")]
    for radius, agents in [(None, [0, 0]), (0.5, [0, 1])]:
        found = detect(posts, Settings(assign_radius=radius))
        assert [row["agent_id"] for row in found["assignments"]] == agents
