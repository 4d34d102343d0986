"""The timers, under a watermark that the test moves."""

from typing import NamedTuple

import pytest
from apache_beam.testing import test_stream

from stateful import dofn
from stateful.detect_topics import DetectTopics
from stateful.state import PartitionState
from stateful.timing import backlog
from tests.runners.helper import START, Collected, date, post, stamped, streaming_pipeline

YEAR = 365 * 86_400


class Firing(NamedTuple):
    second: float
    in_window: int
    waiting: int


@pytest.fixture
def firings(monkeypatch):
    """What the agent set held after each advance."""
    seen, advance = [], PartitionState.advance

    def recorded(state, time):
        yield from advance(state, time)
        agents = state.detector.engine.agents
        seen.append(Firing(time / 1e6 - START, agents.end - agents.start, len(state.waiting)))

    monkeypatch.setattr(PartitionState, "advance", recorded)
    return seen


def play(folder, *events, **options):
    """A list is posts that arrive together, and a number moves the watermark."""
    source = test_stream.TestStream()
    for event in events:
        if isinstance(event, list):
            source.add_elements([stamped(row) for row in event])
        else:
            source.advance_watermark_to(START + event)
    with streaming_pipeline() as pipeline:
        stream = pipeline | source.advance_watermark_to_infinity()
        return Collected(stream | DetectTopics(timeslot=60, **options), folder)


def slots(found):
    """When each slot was closed, which its posts' rows show, and its start."""
    return sorted({(time, date(time // 60 * 60)) for time, _ in found.timed("assignments")})


def column(found, name):
    return {row["id"]: row[name] for row in found["assignments"]}


def test_a_timer_closes_the_slot_when_the_watermark_passes(tmp_path):
    # Post 2 is in time. Post 3 has the same date, but finds the slot closed.
    found = play(tmp_path, [post(1, 5)], 59, [post(2, 59)], 61, [post(3, 59)])
    closed = sorted((time, row["slot_end"], row["size"]) for time, row in found.timed("topics"))
    assert closed == [(59.999, date(60), 2)]
    assert column(found, "late") == {"1": False, "2": False, "3": True}


def test_the_eviction_timer_empties_the_window_with_no_post_arriving(tmp_path, firings):
    play(tmp_path, [post(1, 0), post(2, 0)], 100, 1_000, window=120)
    assert firings == [Firing(60, 2, 0), Firing(180, 0, 0)]


def test_the_exchange_timer_skips_only_the_comm_ints_that_would_change_nothing(tmp_path, firings):
    play(
        tmp_path,
        [post(1, 0), post(2, 1)],
        *range(10, 200, 20),
        comm_int=20,
        window=70,
        fading_rate=0,
    )
    assert {firing.second: firing.in_window for firing in firings} == {20: 2, 60: 2, 80: 0}


@pytest.mark.parametrize("options", [{}, {"comm_int": 30}, {"reset_every": 600}])
def test_no_timer_loops_through_an_empty_span(tmp_path, firings, options):
    found = play(tmp_path, [post(1, 0), post(2, YEAR)], 2 * YEAR, window=60, **options)
    assert all(firing.second % YEAR <= 120 for firing in firings)
    assert 4 <= len(firings) <= 12
    assert [start for _, start in slots(found)] == [date(0), date(YEAR)]
    assert len(set(column(found, "agent_id").values())) == 2


def test_a_quick_partition_does_not_make_the_others_late(tmp_path):
    events = [[post("quick", 86_400)], [post("slow", 0)], 60, [post("slower", 61)]]
    found = play(tmp_path, *events, window=60)
    assert column(found, "reason") == {"quick": None, "slow": None, "slower": None}
    assert [start for _, start in slots(found)] == list(map(date, (0, 60, 86_400)))


def test_a_backlog_stays_out_of_the_agent_set_and_is_seldom_read(tmp_path, firings, monkeypatch):
    monkeypatch.setattr(backlog, "_SHARE", 1 / 4)
    reads, take_due = [], dofn.take_due

    def counted(arrived, later, backlog_due, time):
        reads.append(backlog_due < time)
        return take_due(arrived, later, backlog_due, time)

    monkeypatch.setattr(dofn, "take_due", counted)
    found = play(tmp_path, *([post(slot, 60 * slot)] for slot in range(20)), window=6_000)
    assert len(slots(found)) == 20
    assert max(firing.waiting for firing in firings) <= 5
    assert sum(reads) <= 9


def test_a_late_post_joins_its_story_however_late(tmp_path):
    events = [[post(1, 590), post(2, 591)], 601, [post("recent", 580), post("old", 10)]]
    found = play(tmp_path, *events, window=120)
    assert set(column(found, "topic_id").values()) == {0}
    assert column(found, "late") == {"1": False, "2": False, "recent": True, "old": True}
    assert max(story["size"] for story in found["stories"]) == 4


@pytest.mark.parametrize("wrong", [5, 400])
def test_slots_are_still_reported_after_the_watermark_has_leapt_by_mistake(wrong, tmp_path):
    month = 30 * 86_400
    before = [post(f"a{n}", n / 2) for n in range(150)]
    future = [post(f"b{n}", month + n / 2) for n in range(wrong)]
    after = [post(f"c{n}", 75 + n / 2) for n in range(1_650)]
    arrivals = [after[n : n + 50] for n in range(0, len(after), 50)]
    found = play(tmp_path, before, future, month + wrong / 2, *arrivals, window=120)
    rows = found["assignments"]
    assert len({row["id"] for row in rows if row["topic_id"] is not None}) == len(rows)
    assert len(rows) == 1_800 + wrong
    reported = [row["slot_start"] for row in found["topics"] if row["rank"] == 1]
    assert len(set(reported)) == len(reported)
    assert set(map(date, range(0, 900, 60))) <= set(reported)
    assert sum(row["late"] for row in rows) < 150


def test_posts_for_a_window_that_has_ended_are_clustered_under_new_ids(tmp_path):
    events = [[post(1, 10)], 130, [post(2, 119), post(3, 131)], YEAR, [post(4, 20)]]
    found = play(tmp_path, *events, reset_every=120, key_field="lang")
    assert column(found, "late") == {"1": False, "2": True, "3": False, "4": True}
    assert len(set(column(found, "topic_id").values()) - {None}) == 4
    assert set(column(found, "key").values()) == {"en"}


def test_the_end_of_a_window_closes_its_last_slot_and_stops_its_timers(tmp_path, firings):
    found = play(tmp_path, [post(1, 10), post(2, 119.999)], 61, 500, reset_every=120, comm_int=50)
    assert slots(found) == [(59.999, date(0)), (119.999, date(60))]
    assert max(firing.second for firing in firings) < 120
