"""The steps that a run on a cluster puts around the stream's text steps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import apache_beam as beam
import pyarrow as pa

from pipelines.cluster.agent_sets import (
    AgentSetTask,
    StoredBatch,
    detected_rows,
    plan_tasks,
    store_shares,
)
from pipelines.cluster.hand_over import HandOver
from pipelines.cluster.jobs import Jobs
from pipelines.cluster.sorting import task_batches
from pipelines.streaming.counts import RunCounts
from pipelines.streaming.sorting import SortedInput
from stateful.detect_topics import Extent
from stateful.plan import Plan
from stateful.results.naming import named
from stateful.results.rows import DetectedRows
from stateful.timing.dates import believable, bulk_of
from transforms.beam_steps import unmeasured
from transforms.output.datasets import write_part
from transforms.sources import times_of
from transforms.sources.ordering import BatchPlan, load_batch
from transforms.text.beam import Tokenized

PART_BYTES = 16 << 20  # of a task's rows, in all datasets together


@unmeasured
@dataclass(frozen=True)
class NumberedBatch:
    number: int
    rows: pa.Table


@dataclass
class ClusterSteps:
    """Where the local graph keeps state, one job ends and the next begins."""

    jobs: Jobs
    posts: SortedInput
    plan: Plan
    folder: str

    def read(self) -> beam.PTransform:
        tasks = self.jobs.tasks(task_batches(self.posts))
        return "Batches" >> tasks | "Load" >> beam.Map(_load)

    def route(self) -> beam.PTransform:
        return self._step(_route)

    def regroup(self, routed: beam.PCollection) -> beam.PCollection:
        batches = cast(list[StoredBatch], self.jobs.gather(routed))
        return self.jobs.spread(plan_tasks(batches, self.plan))

    def detect(self) -> beam.PTransform:
        """It writes rows as they become final, since Dask would hold all that a step gives."""
        return self._step(_detect, self.folder)

    def write(self) -> beam.PTransform:
        return self.jobs.hand_over_results()

    @contextmanager
    def running(self) -> Iterator[None]:
        yield
        for number, rejected in enumerate(self.posts.rejected()):
            write_part(self.folder, "rejected", f"{number:06}", rejected)

    def counts(self) -> RunCounts:
        counts = RunCounts()
        for of_task in cast(list[RunCounts], self.jobs.results):
            counts.add(of_task)
        counts.add_unused(sum(split.rejected for split in self.posts.staged), self.posts.skipped)
        return counts

    @cached_property
    def _extent(self) -> Extent:
        earliest, latest = believable(*bulk_of(self.posts.times))
        batches = (times_of(load_batch(batch)) for batch in reversed(self.posts.batches()))
        last = next(times[times <= latest][-1] for times in batches if times[0] <= latest)
        return Extent(earliest, int(last) + 1)

    def _step(self, work: Callable[..., object], *more: object) -> beam.PTransform:
        arguments = self.plan, self._extent, self.jobs.hand_over, *more
        hints = [Any] * (1 + len(arguments))
        return beam.Map(work, *arguments).with_input_types(*hints).with_output_types(Any)


def _load(plan: BatchPlan) -> NumberedBatch:
    return NumberedBatch(plan.number, load_batch(plan))


def _route(
    tokenized: Tokenized[NumberedBatch], plan: Plan, extent: Extent, hand_over: HandOver
) -> tuple[int, StoredBatch]:
    batch = tokenized.batch
    return batch.number, store_shares(batch.rows, tokenized.tokens, plan, extent, hand_over)


def _detect(
    task: AgentSetTask, plan: Plan, extent: Extent, hand_over: HandOver, folder: str
) -> tuple[int, RunCounts]:
    """A retry gives the same parts under the same names, so it doubles no row."""
    counts = RunCounts(is_quiet=True)
    for number, part in enumerate(_parts(detected_rows(task, plan, extent, hand_over), counts)):
        hand_over.require_open()
        for dataset, tables in part.items():
            rows = pa.concat_tables(named(tables, plan.text))
            write_part(folder, dataset, f"{task.number:06}-{number:06}", rows)
    return task.number, counts


def _parts(steps: Iterable[DetectedRows], counts: RunCounts) -> Iterator[dict[str, list[pa.Table]]]:
    part, size = defaultdict(list), 0
    for rows in steps:
        counts.add_rows(rows)
        for dataset, table in rows.tables.items():
            part[dataset].append(table)
            size += table.nbytes
        if size >= PART_BYTES:
            yield part
            part, size = defaultdict(list), 0
    yield part
