import random

import numpy as np
import pytest

from pipelines.local import silence
from pipelines.streaming.pace import DAY, HOUR
from stateful.settings import SECOND
from stateful.timing import clock as clocks
from stateful.timing.clock import WITNESSES, Clock
from tests.stateful.streams import START

YEAR, SLOT = 365 * DAY, 60 * SECOND


def at(*seconds):
    return START + (np.array(seconds) * SECOND).astype(np.int64)


def new_clock(lateness=0):
    return Clock(lateness * SECOND, SLOT, SLOT)


def told(clock, times):
    """Each post's due time, and the watermarks at which the clock turned back, by place."""
    stretches = list(clock.observe(times))
    turns = {each.places.stop: each.watermark for each in stretches if each.turns_back}
    return np.concatenate([each.due for each in stretches]), turns


def untidy(rng):
    """Stretches of a feed, each with its own pace, skew and disorder."""
    times, now = list(range(WITNESSES)), WITNESSES
    for _ in range(12):
        pace, jitter = rng.choice([0, 0.2, 1, 30, -1]), rng.choice([0, 0, 20])
        skew, share = rng.choice([0, 0, 240, -HOUR, 30 * DAY]), rng.choice([0.05, 0.5, 1, 1])
        for _ in range(rng.choice([3, 40, 200])):
            now += pace
            times.append(now + rng.uniform(0, jitter) + skew * (rng.random() < share))
    return at(*times)


@pytest.mark.parametrize("seed", range(20))
def test_chunks_of_any_size_tell_the_same_time_and_no_slot_is_opened_twice(seed):
    times = untidy(random.Random(seed))
    whole, single = new_clock(5), new_clock(5)
    due, turns = told(whole, times)
    waiting, reported = set(), set()
    for n in range(len(times)):
        (stretch,) = single.observe(times[n : n + 1])
        assert (stretch.due[0], stretch.turns_back) == (due[n], n + 1 in turns)
        assert due[n] >= times[n]
        assert due[n] // SLOT not in reported
        waiting |= {due[n] // SLOT} & {times[n] // SLOT}
        reported |= {slot for slot in waiting if slot < stretch.watermark // SLOT}
    assert single.time == whole.time


@pytest.mark.parametrize("seed", range(5))
def test_the_ranked_date_is_that_of_a_sort(seed):
    dates = np.random.default_rng(seed).integers(0, 15, 60)
    for end in range(WITNESSES, 60):
        found = [clocks._ranked(dates, end, rank) for rank in range(WITNESSES)]
        assert found == sorted(dates[end - WITNESSES : end])


@pytest.mark.parametrize("ahead", [5, 240, HOUR, 30 * DAY, 75 * YEAR])
@pytest.mark.parametrize("place", [0, 3_000])
def test_a_few_posts_from_the_future_make_none_late(ahead, place):
    seconds = np.arange(6_000) / 50
    wrong = slice(place, place + (500 if place and ahead > 10 else 10))
    seconds[wrong] += ahead
    due, turns = told(new_clock(), at(*seconds))
    assert (np.delete(due, wrong) == np.delete(at(*seconds), wrong)).all()
    assert not turns


@pytest.mark.parametrize("place", [0, 3_000])
def test_a_mistaken_leap_is_undone(place):
    seconds = np.arange(15_000) / 50
    seconds[place : place + 1_500] += 30 * DAY
    clock, times = new_clock(10), at(*seconds)
    due, turns = told(clock, times)
    assert len(turns) == 1
    assert (due[place + 3_100 :] == times[place + 3_100 :]).all()
    assert clock.time == times[-16]


def test_a_real_gap_is_confirmed_by_the_posts_after_it():
    clock = new_clock()
    told(clock, at(*range(100), *range(90 * DAY, 90 * DAY + 50)))
    assert clock.time == at(90 * DAY + 34)[0]


def test_the_posts_of_a_source_that_is_ahead_wait_for_the_other():
    times = at(*(n / 50 + n % 2 * HOUR for n in range(9_000)))
    assert (told(new_clock(10), times)[0] == times).all()


@pytest.mark.parametrize(
    "seconds",
    [range(900, 0, -1), [*range(900), *range(300, 900)], [*range(900), *range(-200, 0)]],
    ids=["newest first", "sent again", "a short backfill"],
)
def test_late_posts_alone_do_not_turn_the_clock_back(seconds):
    assert not told(new_clock(10), at(*seconds))[1]


def test_a_stream_from_another_era_has_no_strays():
    for times in (np.arange(200) * SECOND, at(*range(200)) + 75 * YEAR * SECOND):
        assert not any(each.stray.any() for each in new_clock().observe(times))


def heard(monkeypatch, *events):
    """The watermark after each event: a wall time, and the dates that came then, or none."""
    clock, found = new_clock(10), []
    quiet = silence.Silence(clock)
    for now, *dates in events:
        monkeypatch.setattr(silence, "wall_time", lambda now=now: int(at(now)[0]))
        if dates:
            quiet.hear(at(*dates))
            told(clock, at(*dates))
        else:
            quiet.go_on()
        found.append(round((clock.watermark - START) / SECOND))
    return found


def test_silence_closes_the_last_slot_of_a_feed_dated_now_and_no_later_one(monkeypatch):
    events = (5, 2, 3), (10,), (30,), (71,), (72,), (HOUR,)
    assert heard(monkeypatch, *events)[1:] == [-2, 3, 3, 60, 60]


def test_a_pause_in_a_replay_moves_the_clock_only_to_its_last_post(monkeypatch):
    assert heard(monkeypatch, (HOUR, *range(50), 240), (2 * HOUR,))[-1] == 39


def test_the_clock_learns_to_wait_for_the_next_poll(monkeypatch):
    polls = [(now, *range(now - 45, now)) for now in (45, 90, 135)]
    events = polls[0], (89,), polls[1], (134,), polls[2]
    assert heard(monkeypatch, *events)[1::2] == [60, 79]
