"""The Beam step that turns dicts or Arrow tables into shards."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from transforms.corpus.pieces import (
    SHARD_BYTES,
    carried_columns,
    cut_rows,
    require_fields,
    shard_pieces,
)
from transforms.corpus.shards import Shard, write_shard
from transforms.sources.records.batches import carried_as_text
from transforms.strings import as_text
from transforms.text import TextOptions
from transforms.threads import core_count

_OFFSET_BYTES = 8  # what Arrow adds to a row's id and text, so that empty rows count too


class StageDocuments(beam.PTransform):
    """Tokenize documents, as dicts or Arrow tables, into scratch files. Gives their `Shard`s.

    `kept` has the column for each further field that is to stay with its document. An element
    that is a `Shard` already passes through.
    """

    def __init__(self, text: TextOptions, scratch: str, kept: Mapping[str, str]) -> None:
        super().__init__()
        self._text, self._scratch, self._kept = text, scratch, kept

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        if not documents.windowing.is_default():
            documents |= "One window" >> beam.WindowInto(GlobalWindows())
        return documents | "Tokenize" >> beam.ParDo(_Stage(self._text, self._scratch, self._kept))


class _Stage(beam.DoFn):
    """Threads tokenize while the step before this one reads on."""

    def __init__(self, text: TextOptions, scratch: str, kept: Mapping[str, str]) -> None:
        self._text, self._scratch, self._kept = text, scratch, kept
        self._carried = carried_columns(kept)

    def start_bundle(self) -> None:
        self._pool = ThreadPoolExecutor(core_count())
        self._working: deque[Future[Shard]] = deque()
        self._loose: list[dict[str, str | None]] = []
        self._loose_bytes = 0

    def process(
        self, element: Mapping[str, object] | pa.Table | pa.RecordBatch | Shard
    ) -> Iterator[Shard]:
        if isinstance(element, Shard):
            yield element
        elif isinstance(element, pa.Table | pa.RecordBatch):
            self._start(shard_pieces(element, self._kept))
        else:
            require_fields(list(element) if isinstance(element, Mapping) else [], ["id", "text"])
            row = {c: carried_as_text(element.get(n), n) or None for n, c in self._carried.items()}
            row |= {name: as_text(element[name]) for name in ("id", "text")}
            self._loose.append(row)
            self._loose_bytes += sum(map(len, filter(None, row.values()))) + _OFFSET_BYTES
            if self._loose_bytes >= SHARD_BYTES:
                self._start_loose()
        while len(self._working) > core_count():
            yield self._working.popleft().result()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        with self._pool:
            if self._loose:
                self._start_loose()
            for working in self._working:
                yield GlobalWindows.windowed_value(working.result())

    def teardown(self) -> None:
        """After a failure, no thread may still be writing while the run's folder is tidied."""
        if pool := getattr(self, "_pool", None):
            pool.shutdown(cancel_futures=True)

    def _start_loose(self) -> None:
        schema = pa.schema(dict.fromkeys(self._loose[0], pa.string()))
        self._start(cut_rows(pa.Table.from_pylist(self._loose, schema), ""))
        self._loose, self._loose_bytes = [], 0

    def _start(self, pieces: Iterator[tuple[pa.Table, str]]) -> None:
        for rows, position in pieces:
            self._working.append(
                self._pool.submit(write_shard, rows, position, self._text, self._scratch)
            )
