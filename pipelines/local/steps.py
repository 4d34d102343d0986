"""The steps that a run in this process puts around the stream's graph. All are fused.

Beam's local engine holds everything before a shuffle and ignores watermarks, so there is neither.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import apache_beam as beam
from apache_beam.transforms.window import TimestampedValue

from pipelines.local.feed import FeedBatch
from pipelines.local.ledger import Ledger
from pipelines.local.routing import Router
from pipelines.monitoring.heartbeat import heartbeat
from pipelines.streaming.counts import RunCounts
from stateful.dofn import DetectInPartitions, addressed
from stateful.elements import PartitionOutput
from transforms.feedback import report_progress
from transforms.text.beam import Tokenized
from transforms.threads import ahead

if TYPE_CHECKING:
    from pipelines.monitoring.outbox import Outbox

_BATCHES_AHEAD = 2
_RUNS: "WeakValueDictionary[int, LocalSteps]" = WeakValueDictionary()


@dataclass(eq=False)
class LocalSteps:
    """Beam copies whatever a DoFn refers to. A copy of this object is the object itself."""

    batches: Iterator[FeedBatch]
    router: Router
    ledger: Ledger
    total_posts: int | None
    outbox: "Outbox | None"
    stop: Event
    posts_done: int = 0

    def __reduce__(self) -> tuple[Callable[[int], "LocalSteps"], tuple[int]]:
        _RUNS[id(self)] = self
        return _find_steps, (id(self),)

    def read(self) -> beam.PTransform:
        return "Start" >> beam.Impulse() | "Feed" >> beam.FlatMap(_read, self)

    def route(self) -> beam.PTransform:
        return beam.FlatMap(_route, self).with_input_types(Any, Any).with_output_types(Any)

    def regroup(self, routed: beam.PCollection) -> beam.PCollection:
        return routed

    def detect(self) -> beam.PTransform:
        return DetectInPartitions(self.router.plan)

    def write(self) -> beam.PTransform:
        return beam.Map(_write, self)

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as held:
            if outbox := self.outbox:
                held.callback(lambda: outbox.close(hurried=self.stop.is_set()))
            held.callback(self.ledger.close)
            if self.ledger.health:
                held.enter_context(heartbeat(self.ledger.folder, self.ledger.write_health))
            self.batches = held.enter_context(ahead(self.batches, _BATCHES_AHEAD))
            yield
            self.ledger.commit_provisional()  # what the timers gave at the end of the input

    def counts(self) -> RunCounts:
        return self.ledger.counts


def _find_steps(number: int) -> LocalSteps:
    return _RUNS[number]


def _read(_: bytes, steps: LocalSteps) -> Iterator[FeedBatch]:
    return steps.batches


def _route(tokenized: Tokenized[FeedBatch], steps: LocalSteps) -> Iterator[TimestampedValue]:
    batch = tokenized.batch
    for partition, delivery in steps.router.deliveries(batch, tokenized.tokens):
        yield addressed(partition, delivery)
    # Fused steps have finished with an element by the time that its `yield` returns.
    if batch.barrier:
        steps.ledger.commit(batch.barrier, steps.router.sent)
    steps.posts_done += len(batch.rows)
    report_progress("Clustering posts", steps.posts_done, steps.total_posts)


def _write(output: PartitionOutput, steps: LocalSteps) -> None:
    steps.ledger.receive(output)
