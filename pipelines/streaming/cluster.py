"""The graphs of a run on a distributed runner: one job sorts the files, and one clusters them.

Workers hand the launcher their summaries through the run's scratch folder.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import apache_beam as beam

from pipelines.runner import Runner
from pipelines.streaming.counts import RunCounts
from pipelines.streaming.sorting import SortedInput
from stateful import snapshot
from stateful.dates import believable, bulk_of
from stateful.detect_topics import Extent, RouteTables
from stateful.elements import PartitionOutput
from stateful.plan import Plan
from stateful.rows import DetectedRows
from transforms import files
from transforms.output.datasets import write_part
from transforms.output.folder import SCRATCH
from transforms.sources import ReadOptions, Split, times_of
from transforms.sources.ordering.external_sort import Staged, load_batch, stage_split
from transforms.sources.ordering.runs import SortedRun

_COUNTED = {"assignments": ["reason", "late"], "topics": ["slot_end", "slot_posts", "key"]}


def sort_on_cluster(
    splits: list[Split], reading: ReadOptions, scratch: str, runner: Runner
) -> SortedInput:
    with runner.pipeline() as pipeline:
        pipeline | "Splits" >> beam.Create(splits) | "Sort" >> beam.Map(_stage, reading, scratch)
    return SortedInput([_load_staged(scratch, split.number) for split in splits])


@dataclass(frozen=True)
class ClusterSteps:
    """The steps that a run on a cluster puts around the stream's graph."""

    posts: SortedInput
    plan: Plan
    folder: str

    def read(self) -> beam.PTransform:
        load = beam.Map(load_batch).with_output_types(Any)
        return "Batches" >> beam.Create(self.posts.batches()) | "Load" >> load

    def route(self) -> beam.PTransform:
        return RouteTables(self.plan, _extent_of(self.posts))

    def write(self) -> beam.PTransform:
        return beam.Map(_write, self.folder)

    @contextmanager
    def running(self) -> Iterator[None]:
        yield
        for number, rejected in enumerate(self.posts.rejected()):
            write_part(self.folder, "rejected", f"{number:06}", rejected)

    def counts(self) -> RunCounts:
        counts, summaries = RunCounts(), files.join(self.folder, SCRATCH, "summaries")
        for name in files.names_below(summaries):
            stored = files.read_bytes(files.join(summaries, name))
            counts.add_rows(DetectedRows(**snapshot.decode(stored)))
        counts.add_unused(sum(split.rejected for split in self.posts.staged), self.posts.skipped)
        return counts


def _extent_of(posts: SortedInput) -> Extent:
    earliest, latest = believable(*bulk_of(posts.times))
    batches = (times_of(load_batch(batch)) for batch in reversed(posts.batches()))
    last = next(times[times <= latest][-1] for times in batches if times[0] <= latest)
    return Extent(earliest, int(last) + 1)


def _stage(split: Split, reading: ReadOptions, scratch: str) -> None:
    staged = stage_split(split, reading, scratch)
    summary = vars(staged) | {"runs": [asdict(run) for run in staged.runs]}
    files.write_atomically(_summary_path(scratch, split.number), json.dumps(summary).encode())


def _load_staged(scratch: str, number: int) -> Staged:
    summary = json.loads(files.read_bytes(_summary_path(scratch, number)))
    for run in summary["runs"]:
        run.update(first_keys=list(map(tuple, run["first_keys"])), last_key=tuple(run["last_key"]))
    runs = [SortedRun(**run) for run in summary["runs"]]
    return Staged(**summary | {"runs": runs, "skipped": Counter(summary["skipped"])})


def _summary_path(scratch: str, number: int) -> str:
    return files.join(scratch, f"staged-{number}.json")


def _write(part: PartitionOutput, folder: str) -> None:
    """A retry gives the same outputs again, so their names make it harmless."""
    tables, name = part.rows.tables, f"{part.partition.first_topic:016x}-{part.number:06}"
    for dataset, table in tables.items():
        write_part(folder, dataset, name, table)
    counted = {name: tables[name].select(used) for name, used in _COUNTED.items() if name in tables}
    summary = replace(part.rows, tables=counted)
    path = files.join(folder, SCRATCH, "summaries", name)
    files.write_atomically(path, snapshot.encode(vars(summary)))
