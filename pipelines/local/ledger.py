"""Write a local run's output so that it always agrees with the checkpoint.

A commit writes the rows first and the checkpoint last. Whatever a crash leaves beyond the
checkpoint, resuming takes back before it writes the same rows again.
"""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from threading import Event, Lock

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.local.checkpoint import Checkpoint, save_checkpoint
from pipelines.local.feed import Barrier
from pipelines.local.growing import FinalExtent, GrowingDataset
from pipelines.local.part_dates import dates_of_parts
from pipelines.local.retention import REMOVAL_NOTE, Retention, remove_posts
from pipelines.monitoring.health import Health
from pipelines.monitoring.news import Listener, News
from pipelines.streaming.counts import RunCounts
from stateful.elements import PartitionOutput
from stateful.results.naming import named
from transforms.output.folder import RunFolder
from transforms.output.manifest import Manifest, write_manifest
from transforms.sources import times_of
from transforms.text import TextOptions
from transforms.threads import give_way


class Ledger:
    """Commits run on a thread of their own, one at a time. The `listeners` hear each one's news.

    Only a live run has `health`, and commits that must be prompt. Another thread holds `moving`
    while it uses the run's folder.
    """

    def __init__(
        self,
        folder: RunFolder,
        checkpoint: Checkpoint,
        manifest: Manifest,
        schemas: Mapping[str, pa.Schema],
        retention: Retention,
        health: Health | None,
        text: TextOptions,
    ) -> None:
        self.folder, self._checkpoint, self._manifest = folder, checkpoint, manifest
        self._schemas, self._retention, self.health = schemas, retention, health
        self._text = text
        self.listeners: list[Listener] = []
        self.moving = Lock()
        self.has_alert = Event()  # one that awaits a commit
        self._datasets = {
            name: GrowingDataset(folder, name, schema, checkpoint.extents.get(name, FinalExtent()))
            for name, schema in schemas.items()
        }
        self._open_stories: list[pa.Table] = []
        self._outputs: list[PartitionOutput] = []
        self._answers = 0
        self._thread = ThreadPoolExecutor(1, "ledger", None if health else give_way)
        self._writing: Future[None] | None = None
        self.counts = RunCounts(
            Counter(checkpoint.counts),
            Counter(checkpoint.skipped),
            list(checkpoint.warnings),
            checkpoint.late,
        )

    def saved(self) -> Checkpoint:
        """The last checkpoint, with the extents of all that has been committed since."""
        return self._checkpoint

    def create_datasets(self) -> None:
        for dataset in self._datasets.values():
            dataset.add([])

    def receive(self, output: PartitionOutput) -> None:
        self._outputs.append(output)
        self._answers += output.answers
        if "alerts" in output.rows.tables:
            self.has_alert.set()

    def commit(self, barrier: Barrier, ticks: int) -> None:
        """Write all that has been received, which must answer so many ticks."""
        if ticks != self._answers:
            raise RuntimeError(f"The runner gave {self._answers} of {ticks} results.")
        self.has_alert.clear()
        self._start_writing(barrier)

    def commit_provisional(self) -> None:
        """Write the unfinished slots after the last checkpoint, so that resuming replaces them."""
        self._start_writing(None)

    def _start_writing(self, barrier: Barrier | None) -> None:
        self.wait()
        outputs, self._outputs = self._outputs, []
        self._writing = self._thread.submit(self._write, barrier, outputs)

    def wait(self) -> None:
        """Let the last commit finish, and raise what went wrong in it."""
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def write_health(self) -> None:
        """Write run.json again, between two commits. Any thread may ask."""
        self._thread.submit(self._write_manifest).result()

    def close(self) -> None:
        self._thread.shutdown()
        self.wait()

    def _write_manifest(self) -> None:
        health = self.health.figures(self.counts) if self.health else {}
        write_manifest(self.folder.path, replace(self._manifest, health=health))

    def _write(self, barrier: Barrier | None, outputs: list[PartitionOutput]) -> None:
        new: dict[str, list[pa.Table]] = {name: [] for name in self._datasets}
        for output in outputs:
            self.counts.add_rows(output.rows)
            for name, table in output.rows.tables.items():
                new[name].append(table)
        new = {name: named(tables, self._text) for name, tables in new.items()}
        if barrier:
            new["rejected"] = barrier.rejected
            self.counts.add_unused(sum(map(len, barrier.rejected)), barrier.skipped)
            self._update_open_stories(outputs, new)
        assignments = self._datasets["assignments"]
        part = assignments.extent.part
        horizon = self._retention.advance(barrier.clock) if barrier and barrier.saves else None
        # Posts are removed only from closed parts, whose rows no checkpoint counts.
        has_old = horizon is not None and any(
            (times_of(rows) < horizon).any()
            for rows in (*assignments.open_rows, *new["assignments"])
        )
        for name, dataset in self._datasets.items():
            if not barrier:
                dataset.add([], new[name])
            elif name == "stories":
                dataset.add(new[name], self._open_stories)
            else:  # the smaller ones keep step, and so are not written again and again
                dataset.add(new[name], ends_part=has_old or assignments.extent.part > part)
        if barrier:
            extents = {name: dataset.extent for name, dataset in self._datasets.items()}
            self._checkpoint = replace(self._checkpoint, extents=extents)
        self._tell(new, is_provisional=not barrier)
        if barrier and barrier.saves:
            self._save(barrier, outputs)
            if horizon is not None:
                self._remove_before(horizon)
        elif self.health or not self._checkpoint.counts:  # the report needs the settings
            self._write_manifest()

    def _tell(self, new: dict[str, list[pa.Table]], is_provisional: bool) -> None:
        if self.listeners and (new["alerts"] or new["topics"]):
            alerts, topics = (
                pa.concat_tables(new[name] or [self._schemas[name].empty_table()])
                for name in ("alerts", "topics")
            )
            for listener in self.listeners:
                listener(News(alerts, topics, is_provisional))

    def _remove_before(self, horizon: int) -> None:
        part_dates = remove_posts(self.folder.path, self._checkpoint.part_dates, horizon)
        self._checkpoint = replace(self._checkpoint, part_dates=part_dates)

    def _update_open_stories(
        self, outputs: list[PartitionOutput], new: dict[str, list[pa.Table]]
    ) -> None:
        """Take the new list, or else strike from the old one those that have ended or merged."""
        lists = [output.open_stories for output in outputs if output.open_stories is not None]
        if lists:
            self._open_stories = named([table for each in lists for table in each], self._text)
            return
        for gone in (*new["stories"], *new["merges"]):
            self._open_stories = [
                table.filter(pc.invert(pc.is_in(table["topic_id"], gone["topic_id"])))
                for table in self._open_stories
            ]

    def _save(self, barrier: Barrier, outputs: list[PartitionOutput]) -> None:
        if len(self._retention.expired):
            self.counts.warn(REMOVAL_NOTE)
        closed = self._datasets["assignments"].extent.part
        checkpoint = replace(
            self._checkpoint,
            clock=barrier.clock,
            position=barrier.position,
            detectors={each.partition: each.saved for each in outputs if each.saved},
            counts=dict(self.counts.outcomes),
            late=self.counts.late,
            skipped=dict(self.counts.skipped),
            warnings=list(self.counts.warnings),
            part_dates=dates_of_parts(self.folder.path, closed, self._checkpoint.part_dates),
            expired=self._retention.expired,
        )
        save_checkpoint(self.folder.path, checkpoint)
        self._manifest = self.counts.fill(self._manifest)
        self._write_manifest()
        self._checkpoint = replace(checkpoint, detectors={})
        if self.health and any(checkpoint.extents["assignments"]):
            with self.moving:  # a feed may never end, so its first slot replaces an old run
                self.folder.take_over()
