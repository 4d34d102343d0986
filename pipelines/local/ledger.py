"""Write a local run's output so that it always agrees with the checkpoint.

A commit writes the rows first and the checkpoint last. Whatever a crash leaves beyond the
checkpoint, resuming takes back before it writes the same rows again.
"""

import re
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa

from pipelines.local.checkpoint import Checkpoint, save_checkpoint
from pipelines.local.feed import Barrier
from pipelines.streaming.counts import RunCounts, stream_schemas
from stateful.detector import DATASETS
from stateful.elements import PartitionOutput
from transforms import files
from transforms.errors import UserError
from transforms.output.datasets import part_path, part_paths, read_part, write_part
from transforms.output.manifest import Manifest, write_manifest

# A part is written again with each commit until it has this many rows, so files stay few.
PART_ROWS = 50_000


class Ledger:
    """Commits run on a thread of their own, one at a time. `on_topics` sees each one's topics."""

    def __init__(
        self,
        folder: str,
        checkpoint: Checkpoint,
        manifest: Manifest,
        with_terms: bool,
        on_topics: Callable[[pa.Table], None] | None = None,
    ) -> None:
        self._folder, self._checkpoint, self._manifest = folder, checkpoint, manifest
        self._on_topics = on_topics
        self._datasets = list(stream_schemas(with_terms))
        self._part, self._part_rows = checkpoint.part, checkpoint.part_rows
        self._open_part = self._final_rows_of_open_part()
        self._taken_back = False
        self._outputs: list[PartitionOutput] = []
        self._answers = 0
        self._thread = ThreadPoolExecutor(1, "ledger")
        self._writing: Future[None] | None = None
        self.counts = RunCounts(
            Counter(checkpoint.counts), Counter(checkpoint.skipped), list(checkpoint.warnings)
        )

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
        new = {"rejected": barrier.rejected if barrier else []}
        for name in reversed(DATASETS):
            found = (getattr(output.rows, name) for output in outputs)
            new[name] = [table for table in found if table]
        for output in outputs:
            self.counts.add_rows(output.rows)
        if barrier:
            self.counts.add_unused(sum(map(len, barrier.rejected)), barrier.skipped)

        if not self._taken_back:
            self._take_back()
        if barrier is None or self._part_is_full:
            self._part, self._open_part = self._part + 1, {}
        for name, tables in new.items():
            if tables:
                earlier = [self._open_part[name]] if name in self._open_part else []
                rows = pa.concat_tables([*earlier, *tables])
                self._open_part[name] = rows.combine_chunks() if len(rows) < PART_ROWS else rows
                write_part(self._folder, name, _name(self._part), self._open_part[name])
        self._part_rows = {name: len(table) for name, table in self._open_part.items()}
        if self._part_is_full:
            self._open_part = {}
        if self._on_topics and new["topics"]:
            self._on_topics(pa.concat_tables(new["topics"]))
        if barrier and barrier.saves:
            self._save(barrier, outputs)
        elif not self._checkpoint.counts:  # the report needs the settings
            write_manifest(self._folder, self._manifest)

    @property
    def _part_is_full(self) -> bool:
        return max(self._part_rows.values(), default=0) >= PART_ROWS

    def _save(self, barrier: Barrier, outputs: list[PartitionOutput]) -> None:
        checkpoint = replace(
            self._checkpoint,
            clock=barrier.clock,
            position=barrier.position,
            detectors={each.partition: each.saved for each in outputs if each.saved},
            part=self._part,
            part_rows=self._part_rows,
            counts=dict(self.counts.outcomes),
            skipped=dict(self.counts.skipped),
            warnings=list(self.counts.warnings),
        )
        save_checkpoint(self._folder, checkpoint)
        write_manifest(self._folder, self.counts.fill(self._manifest))
        self._checkpoint = replace(checkpoint, detectors={})

    def _final_rows_of_open_part(self) -> dict[str, pa.Table]:
        tables = {}
        for name, rows in self._checkpoint.part_rows.items():
            path = part_path(self._folder, name, _name(self._checkpoint.part))
            try:
                tables[name] = read_part(path).slice(0, rows)
            except (FileNotFoundError, pa.ArrowInvalid):
                tables[name] = pa.table({})
            if len(tables[name]) < rows:
                raise UserError(f"{path} is missing or damaged. Restore it, or start a new run.")
        return tables

    def _take_back(self) -> None:
        """Remove the provisional rows, and any that a crash left uncommitted."""
        self._taken_back, last = True, self._checkpoint.part
        for name in self._datasets:
            for path in part_paths(self._folder, name):
                number = re.search(r"part-(\d+)\.parquet$", path)
                if number and int(number[1]) == last and name in self._open_part:
                    write_part(self._folder, name, _name(last), self._open_part[name])
                elif not number or int(number[1]) >= last:
                    files.delete(path)


def _name(part: int) -> str:
    return f"{part:06}"
