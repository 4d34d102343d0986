"""Write a local run's output so that it always agrees with the checkpoint.

A commit writes the rows first and the checkpoint last. Whatever a crash leaves beyond the
checkpoint, resuming takes back before it writes the same rows again.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.local.checkpoint import Checkpoint, save_checkpoint
from pipelines.local.feed import Barrier
from pipelines.local.growing import FinalExtent, GrowingDataset
from pipelines.streaming.counts import RunCounts
from stateful.elements import PartitionOutput
from transforms.output.folder import RunFolder
from transforms.output.manifest import Manifest, write_manifest


class Ledger:
    """Commits run on a thread of their own, one at a time. `on_topics` sees each one's topics."""

    def __init__(
        self,
        folder: RunFolder,
        checkpoint: Checkpoint,
        manifest: Manifest,
        schemas: Mapping[str, pa.Schema],
        on_topics: Callable[[pa.Table], None] | None,
        is_live: bool,
    ) -> None:
        self._folder, self._checkpoint, self._manifest = folder, checkpoint, manifest
        self._on_topics, self._is_live = on_topics, is_live
        self._datasets = {
            name: GrowingDataset(folder, name, schema, checkpoint.extents.get(name, FinalExtent()))
            for name, schema in schemas.items()
        }
        self._open_stories: list[pa.Table] = []
        self._outputs: list[PartitionOutput] = []
        self._answers = 0
        self._thread = ThreadPoolExecutor(1, "ledger")
        self._writing: Future[None] | None = None
        self.counts = RunCounts(
            Counter(checkpoint.counts),
            Counter(checkpoint.skipped),
            list(checkpoint.warnings),
            checkpoint.late,
        )

    def saved(self) -> Checkpoint:
        return self._checkpoint

    def create_datasets(self) -> None:
        for dataset in self._datasets.values():
            dataset.add([])

    def receive(self, output: PartitionOutput) -> None:
        self._outputs.append(output)
        self._answers += output.answers

    def commit(self, barrier: Barrier, ticks: int) -> None:
        """Write all that has been received, which must answer so many ticks."""
        if ticks != self._answers:
            raise RuntimeError(f"The runner gave {self._answers} of {ticks} results.")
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

    def close(self) -> None:
        self._thread.shutdown()
        self.wait()

    def _write(self, barrier: Barrier | None, outputs: list[PartitionOutput]) -> None:
        new: dict[str, list[pa.Table]] = {name: [] for name in self._datasets}
        for output in outputs:
            self.counts.add_rows(output.rows)
            for name, table in output.rows.tables.items():
                new[name].append(table)
        if barrier:
            new["rejected"] = barrier.rejected
            self.counts.add_unused(sum(map(len, barrier.rejected)), barrier.skipped)
            self._update_open_stories(outputs, new)
        assignments = self._datasets["assignments"]
        part = assignments.extent.part
        for name, dataset in self._datasets.items():
            if not barrier:
                dataset.add([], new[name])
            elif name == "stories":
                dataset.add(new[name], self._open_stories)
            else:  # the smaller ones keep step, and so are not written again and again
                dataset.add(new[name], ends_part=assignments.extent.part > part)
        if self._on_topics and new["topics"]:
            self._on_topics(pa.concat_tables(new["topics"]))
        if barrier and barrier.saves:
            self._save(barrier, outputs)
        elif not self._checkpoint.counts:  # the report needs the settings
            write_manifest(self._folder.path, self._manifest)

    def _update_open_stories(
        self, outputs: list[PartitionOutput], new: dict[str, list[pa.Table]]
    ) -> None:
        """Take the new list, or else strike from the old one those that have ended or merged."""
        lists = [output.open_stories for output in outputs if output.open_stories is not None]
        if lists:
            self._open_stories = [table for tables in lists for table in tables]
            return
        for gone in (*new["stories"], *new["merges"]):
            self._open_stories = [
                table.filter(pc.invert(pc.is_in(table["topic_id"], gone["topic_id"])))
                for table in self._open_stories
            ]

    def _save(self, barrier: Barrier, outputs: list[PartitionOutput]) -> None:
        checkpoint = replace(
            self._checkpoint,
            clock=barrier.clock,
            position=barrier.position,
            detectors={each.partition: each.saved for each in outputs if each.saved},
            extents={name: dataset.extent for name, dataset in self._datasets.items()},
            counts=dict(self.counts.outcomes),
            late=self.counts.late,
            skipped=dict(self.counts.skipped),
            warnings=list(self.counts.warnings),
        )
        save_checkpoint(self._folder.path, checkpoint)
        write_manifest(self._folder.path, self.counts.fill(self._manifest))
        self._checkpoint = replace(checkpoint, detectors={})
        if self._is_live and any(checkpoint.extents["assignments"]):
            self._folder.take_over()  # a feed may never end, so its first slot replaces an old run
