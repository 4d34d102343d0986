import numpy as np
import pytest

from pipelines.streaming.pace import DAY, HOUR, MINUTE, choose_timeslot
from tests.stateful.test_clock import YEAR, at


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
