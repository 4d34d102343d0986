from threading import Event

import pytest

from pipelines.local import feed
from pipelines.local.position import InputPosition
from stateful.plan import Plan
from stateful.settings import SECOND, Settings
from stateful.timing.clock import Clock
from tests.stateful.streams import START, as_posts
from transforms.output.schemas import REJECTED
from transforms.sources import Chunk


@pytest.mark.parametrize(
    ("settings", "seconds_apart", "commits"),
    [
        (Settings(), 0, 5),
        (Settings(), 1, 5),
        (Settings(window=3_600), 1, 5),
        (Settings(timeslot=3_600, window=3_600), 1, 0),  # nothing leaves the window
    ],
)
def test_a_file_is_committed_whenever_there_may_be_rows_to_write(
    settings, seconds_apart, commits, monkeypatch
):
    monkeypatch.setattr(feed, "COMMIT_RECORDS", 200)
    rows = as_posts([(START + n * seconds_apart * SECOND, "river") for n in range(1_000)]).rows
    chunks = [
        Chunk(rows.slice(n, 100), REJECTED.empty_table(), {}, 0) for n in range(0, 1_000, 100)
    ]
    reader = feed.Feed(
        Plan(settings),
        InputPosition(),
        Clock(10 * SECOND, 60 * SECOND, 60 * SECOND),
        (START, START),
        Event(),
        lambda rows: False,
    )
    *batches, last = reader.batches(chunks)
    assert sum(batch.barrier is not None for batch in batches) == commits
    assert last.barrier.saves
    assert last.input_end > START + 999 * seconds_apart * SECOND
