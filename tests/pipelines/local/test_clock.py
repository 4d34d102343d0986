import random

import numpy as np
import pytest

from pipelines.local import clock as clock_module
from pipelines.local.clock import Clock
from pipelines.streaming.pace import DAY, HOUR, MINUTE, choose_timeslot
from stateful.settings import SECOND
from tests.stateful.streams import START

YEAR = 365 * DAY


def at(*seconds):
    return START + np.array(seconds, np.int64) * SECOND


@pytest.mark.parametrize("seed", range(10))
def test_chunks_of_any_size_tell_the_same_time(seed):
    rng = random.Random(seed)
    steps = rng.choices([1, 20, 2_000, -30], [50, 20, 2, 10], k=400)
    times = at(*np.cumsum(steps)) + [
        rng.choice([0] * 30 + [DAY, 80 * YEAR]) * SECOND for _ in steps
    ]
    times[0] = START
    whole, single = Clock(5 * SECOND), Clock(5 * SECOND)
    due, stray = whole.observe(times)
    parts = [single.observe(times[n : n + 1]) for n in range(len(times))]
    assert np.concatenate([part[1] for part in parts]).tolist() == stray.tolist()
    assert np.concatenate([part[0] for part in parts])[~stray].tolist() == due[~stray].tolist()
    assert single == whole


@pytest.mark.parametrize("ahead", [HOUR, 30 * DAY, 75 * YEAR])
def test_posts_from_the_future_do_not_move_the_clock(ahead):
    clock = Clock(0)
    _, stray = clock.observe(at(*range(10), ahead, ahead, 10, ahead))
    assert clock.watermark == at(10)[0]
    assert stray.sum() == (3 if ahead > YEAR else 0)


def test_a_real_gap_is_confirmed_by_the_posts_after_it():
    clock = Clock(0)
    clock.observe(at(*range(10), *range(90 * DAY, 90 * DAY + 6)))
    assert clock.watermark == at(90 * DAY + 5)[0]


def test_a_stream_from_another_era_has_no_strays():
    assert not Clock(0).observe(np.arange(200) * SECOND)[1].any()
    assert not Clock(0).observe(at(*range(200)) + 75 * YEAR * SECOND)[1].any()


@pytest.mark.parametrize(("age", "moves"), [(2, True), (HOUR, False)])
def test_silence_moves_the_clock_only_for_posts_dated_about_now(age, moves, monkeypatch):
    clock = Clock(0)
    monkeypatch.setattr(clock_module, "wall_time", lambda: at(1 + age)[0])
    clock.observe(at(0, 1))
    clock.hear_posts()
    monkeypatch.setattr(clock_module, "wall_time", lambda: at(101 + age)[0])
    clock.hear_silence()
    assert clock.watermark == at(101 if moves else 1)[0]


@pytest.mark.parametrize(
    ("span", "posts", "slot"),
    [
        (2 * HOUR, 100_000, MINUTE),
        (2 * HOUR, 3_000, 5 * MINUTE),
        (92 * DAY, 500_000, DAY),
        (3 * YEAR, 50_000, 30 * DAY),
        (0, 1, MINUTE),
    ],
)
def test_the_timeslot_follows_the_pace_whatever_a_few_strays_say(span, posts, slot):
    sample = at(*np.linspace(0, span, min(posts, 10_000)))
    assert choose_timeslot(sample, posts) == slot
    sample[:3] = at(-54 * YEAR, 20 * YEAR, 75 * YEAR)[: len(sample)]
    assert choose_timeslot(np.sort(sample), posts) == slot


def test_the_timeslot_divides_a_reset_interval():
    assert choose_timeslot(at(*range(0, 92 * DAY, 900)), 500_000, dividing=2 * HOUR) == HOUR
