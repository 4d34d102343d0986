"""Put a local run together, from a checkpoint or from nothing."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

from pipelines.local.checkpoint import Checkpoint
from pipelines.local.feed import Feed
from pipelines.local.ledger import Ledger
from pipelines.local.position import InputPosition
from pipelines.local.resuming import Resumer
from pipelines.local.routing import Router
from pipelines.local.steps import LocalSteps
from pipelines.local.stored import StoredRecords
from pipelines.local.upgrading import upgraded_states
from pipelines.streaming.choices import is_pipe
from pipelines.streaming.counts import stream_schemas
from pipelines.streaming.sorting import SortedInput
from stateful.clock import Clock
from stateful.dates import bulk_of
from stateful.settings import microseconds
from transforms.sources import Chunk

if TYPE_CHECKING:
    from pipelines.streaming.run import StreamRun


def local_steps(run: "StreamRun", posts: SortedInput | None, position: InputPosition) -> LocalSteps:
    """`posts` are those of the unread files, or None for a live input."""
    plan, lateness, is_first = run.plan, run.choices.lateness, run.checkpoint is None
    start = replace(run.checkpoint or Checkpoint({}, Clock(0, 1, 1)), options=run.choices.given)
    slot = microseconds(plan.settings.timeslot)
    period = plan.reset_span or slot
    clock = replace(deepcopy(start.clock), lateness=lateness, slot=slot, period=period)

    schemas = stream_schemas(plan.with_terms, plan.kept)
    ledger = Ledger(run.folder, start, run.manifest, schemas, run.on_topics, posts is None)
    if posts is None and is_first:
        ledger.create_datasets()
    states = upgraded_states(run.folder.path, start, plan)
    at_start = replace(start, detectors={})
    resumer = Resumer(position, StoredRecords(run.folder, lambda: at_start, dict(states)), is_first)
    stored = StoredRecords(run.folder, ledger.saved, dict(states))

    bulk = None if posts is None else bulk_of(posts.times) if posts.count else (0, 0)
    feed = Feed(plan, position, clock, bulk, run.stop, stored.has_posts)
    router = Router(plan, states, lateness, is_first and posts is not None, ledger.counts.warn)
    total = posts.count - position.rows if posts and not position.bytes_again else None
    return LocalSteps(feed.batches(_chunks(run, posts, resumer)), router, ledger, total)


def _chunks(run: "StreamRun", posts: SortedInput | None, resumer: Resumer) -> Iterator[Chunk]:
    reading, path = run.choices.reading, run.options.input[0]
    if posts:
        return resumer.of_files(posts.chunks(reading), posts.skipped_by_path)
    return resumer.of_pipe(path, reading) if is_pipe(path) else resumer.of_followed(path, reading)
