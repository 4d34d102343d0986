"""The Beam step that turns dicts or Arrow tables into shards."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from transforms.corpus.shards import Shard, write_shard
from transforms.errors import UserError
from transforms.strings import as_text
from transforms.text import TextOptions
from transforms.threads import core_count

POSITION = b"topictide.position"  # in a table's metadata: sorts as the table stood in the input
SHARD_BYTES, SHARD_ROWS = 2 << 20, 16_384
_OFFSET_BYTES = 8  # what Arrow adds to a row's id and text, so that empty rows count too


class StageDocuments(beam.PTransform):
    """Tokenize documents, as dicts or Arrow tables, into scratch files. Gives their `Shard`s."""

    def __init__(self, text: TextOptions, scratch: str) -> None:
        super().__init__()
        self._text, self._scratch = text, scratch

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        if not documents.windowing.is_default():
            documents |= "One window" >> beam.WindowInto(GlobalWindows())
        return documents | "Tokenize" >> beam.ParDo(_Stage(self._text, self._scratch))


class _Stage(beam.DoFn):
    """Threads tokenize while the step before this one reads on."""

    def __init__(self, text: TextOptions, scratch: str) -> None:
        self._text, self._scratch = text, scratch

    def start_bundle(self) -> None:
        self._pool = ThreadPoolExecutor(core_count())
        self._working: deque[Future[Shard]] = deque()
        self._loose: list[tuple[str, str]] = []
        self._loose_bytes = 0

    def process(self, element: Mapping[str, object] | pa.Table | pa.RecordBatch) -> Iterator[Shard]:
        if isinstance(element, pa.Table | pa.RecordBatch):
            _require_fields(element.schema.names)
            position = (element.schema.metadata or {}).get(POSITION, b"").decode()
            strings = {name: element[name].cast(pa.string()) for name in ("id", "text")}
            self._start(pa.table({k: v.fill_null("") for k, v in strings.items()}), position)
        else:
            _require_fields(list(element) if isinstance(element, Mapping) else [])
            self._loose.append((as_text(element["id"]), as_text(element["text"])))
            self._loose_bytes += sum(map(len, self._loose[-1])) + _OFFSET_BYTES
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
        ids, texts = zip(*self._loose, strict=True)
        self._start(pa.table({"id": ids, "text": texts}), "")
        self._loose, self._loose_bytes = [], 0

    def _start(self, rows: pa.Table, position: str) -> None:
        step = min(SHARD_ROWS, len(rows) // (1 + rows.nbytes // SHARD_BYTES) + 1)
        for start in range(0, len(rows), step):
            piece, place = rows.slice(start, step), f"{position}-{start:010}"
            self._working.append(
                self._pool.submit(write_shard, piece, place, self._text, self._scratch)
            )


def _require_fields(names: Sequence[str]) -> None:
    if not {"id", "text"} <= set(names):
        raise UserError(
            f"A document has the fields {list(names)}. Give dicts or Arrow tables with id and text."
        )
