"""Put a local run together, from a checkpoint or from nothing."""

from collections.abc import Callable, Generator, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING

from pipelines.local.checkpoint import Checkpoint
from pipelines.local.feed import Feed, FeedBatch
from pipelines.local.first_posts import pace_of
from pipelines.local.ledger import Ledger
from pipelines.local.position import InputPosition
from pipelines.local.resuming import Resumer
from pipelines.local.retention import Retention
from pipelines.local.routing import Router
from pipelines.local.served import served_chunks
from pipelines.local.steps import LocalSteps
from pipelines.local.stored import StoredRecords
from pipelines.local.upgrading import upgraded_states
from pipelines.monitoring.health import Health
from pipelines.streaming.choices import is_pipe
from pipelines.streaming.sorting import SortedInput
from stateful.settings import microseconds
from stateful.timing.clock import Clock
from stateful.timing.dates import bulk_of
from transforms.feedback import log
from transforms.output.schemas import stream_schemas
from transforms.sources import Chunk
from transforms.sources.live.addresses import is_served

if TYPE_CHECKING:
    from pipelines.monitoring.outbox import Outbox
    from pipelines.streaming.run import StreamRun


class LocalStart:
    """Opens the input. `posts` are those of the unread files, or None for a live input."""

    def __init__(
        self, run: "StreamRun", posts: SortedInput | None, position: InputPosition
    ) -> None:
        self._run, self._posts, self._position = run, posts, position
        self._start = start = run.checkpoint or Checkpoint({}, Clock(0, 1, 1))
        self._states = upgraded_states(run.folder.path, start, run.plan)
        span = microseconds(run.choices.given.get("retain", 0))
        self._retention = Retention(span, start.expired)
        self._health = Health(run.manifest.health) if posts is None else None
        self._source = self._chunks = self._open()

    def pace(self) -> float:
        """A live feed's usual seconds between posts. This waits for the first of them."""
        gap, self._chunks = pace_of(self._chunks, self._run.stop)
        return gap

    def steps(self) -> LocalSteps:
        """For once the run's choices are settled."""
        run, posts, position, health = self._run, self._posts, self._position, self._health
        plan, lateness, is_first = run.plan, run.choices.lateness, run.checkpoint is None
        start = replace(self._start, options=run.choices.given)
        slot = microseconds(plan.settings.timeslot)
        period = plan.reset_span or slot
        clock = replace(deepcopy(start.clock), lateness=lateness, slot=slot, period=period)

        schemas = stream_schemas(plan.with_terms, plan.kept)
        ledger = Ledger(
            run.folder, start, run.manifest, schemas, self._retention, health, plan.text
        )
        if health and is_first:
            ledger.create_datasets()
        outbox = self._outbox(ledger) if run.choices.given.get("has_webhook") else None
        ledger.listeners += filter(None, [run.listener])

        bulk = None if posts is None else bulk_of(posts.times) if posts.count else (0, 0)
        is_stored = self._stored(ledger.saved).has_posts
        feed = Feed(plan, position, clock, bulk, run.stop, is_stored, ledger.has_alert)
        if health:
            feed.outages, health.outages.warn = health.outages, ledger.counts.note_loss
        may_refuse = is_first and posts is not None
        router = Router(plan, self._states, lateness, may_refuse, ledger.counts.warn)
        total = posts.count - position.rows if posts and not position.bytes_again else None
        return LocalSteps(self._batches(feed), router, ledger, total, outbox, run.stop)

    def _batches(self, feed: Feed) -> Iterator[FeedBatch]:
        try:
            yield from feed.batches(self._chunks)
        finally:
            if isinstance(self._source, Generator):
                self._source.close()  # a stopped run hangs up

    def _stored(self, saved: Callable[[], Checkpoint]) -> StoredRecords:
        return StoredRecords(self._run.folder, saved, dict(self._states), self._retention)

    def _open(self) -> Iterator[Chunk]:
        run, posts, at_start = self._run, self._posts, replace(self._start, detectors={})
        resumer = Resumer(self._position, self._stored(lambda: at_start), run.checkpoint is None)
        reading, path = run.choices.reading, run.options.input[0]
        if posts:
            return resumer.of_files(posts.chunks(reading), posts.skipped_by_path)
        assert self._health
        if is_served(path):
            properties, outages = run.choices.given.get("kafka_properties"), self._health.outages
            chunks = served_chunks(path, properties, reading, self._position, outages)
        else:
            chunks = (resumer.of_pipe if is_pipe(path) else resumer.of_followed)(path, reading)
        return self._health.watching(chunks)

    def _outbox(self, ledger: Ledger) -> "Outbox":
        from pipelines.monitoring.outbox import Outbox

        if not self._run.webhook:
            log.warning(
                "The run had a --webhook, which is never stored. Alerts wait until it is given."
            )
        outbox = Outbox(self._run.folder, ledger.moving, self._run.webhook)
        ledger.listeners.append(lambda news: outbox.add(news.alerts))
        return outbox
