"""The Beam step that writes what was found in a corpus to a run's folder."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import apache_beam as beam
import pyarrow as pa

from transforms.corpus.beam import DATASET, DESCRIBED, Found
from transforms.corpus.plan import write_summary
from transforms.corpus.shards import POSITION
from transforms.output.datasets import write_part

_WRITERS = 2  # long texts take longer to compress than to assign


class WriteFound(beam.PTransform):
    """Write each dataset as Parquet, and the summary for `read_summary`."""

    def __init__(self, folder: str, scratch: str) -> None:
        super().__init__()
        self._folder, self._scratch = folder, scratch

    def expand(self, found: Found) -> beam.pvalue.PDone:
        # One step writes them all, as Beam takes longer to set up a step than this to write.
        described = [getattr(found, dataset) for dataset in DESCRIBED] | beam.Flatten()
        described | "Described" >> beam.Map(_write_described, self._folder)
        found.assignments | "Assignments" >> beam.ParDo(_WriteAssignments(self._folder))
        found.summary | "Summary" >> beam.Map(write_summary, self._scratch)
        return beam.pvalue.PDone(found.summary.pipeline)


class _WriteAssignments(beam.DoFn):
    """Threads compress and write the tables while the step before this one makes the next."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def start_bundle(self) -> None:
        self._threads = ThreadPoolExecutor(_WRITERS)
        self._writing: deque[Future[None]] = deque()

    def process(self, table: pa.Table) -> None:
        if len(self._writing) == _WRITERS:
            self._writing.popleft().result()
        self._writing.append(self._threads.submit(write_table, table, self._folder, "assignments"))

    def finish_bundle(self) -> None:
        with self._threads:
            while self._writing:
                self._writing.popleft().result()

    def teardown(self) -> None:
        """After a failure, no thread may still be writing while the run's folder is tidied."""
        if threads := getattr(self, "_threads", None):
            threads.shutdown()


def _write_described(table: pa.Table, folder: str) -> None:
    write_table(table, folder, table.schema.metadata[DATASET].decode())


def write_table(table: pa.Table, folder: str, dataset: str) -> None:
    write_part(folder, dataset, (table.schema.metadata or {}).get(POSITION, b"0").decode(), table)
