"""Read and tokenize a corpus while Beam is imported and builds its graph, which takes a second."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import TYPE_CHECKING

import pyarrow as pa

from pipelines.corpus_job import CorpusJob
from transforms.corpus.method import Method
from transforms.corpus.model_files import load_model
from transforms.corpus.pieces import shard_pieces
from transforms.corpus.shards import Shard, write_shard
from transforms.output.schemas import further_fields, kept_columns
from transforms.text import TextOptions, tokenize
from transforms.threads import core_count

if TYPE_CHECKING:
    import apache_beam as beam

_WAITING_SHARDS = 8  # about what is read while the kernels load

# By scratch folder, because Beam copies whatever a step refers to.
_started: dict[str, tuple[Future[list[Shard]], Event]] = {}


@contextmanager
def head_start(job: CorpusJob, method: Method) -> Iterator[None]:
    """Start on a local job's documents. When the block ends, no thread is still writing."""
    if not job.runner.is_local:
        yield
        return
    text, graph_waits = _text_options(job, method), Event()
    with ThreadPoolExecutor(1, "reader") as reader, ThreadPoolExecutor(core_count()) as pool:
        try:
            kernels = pool.submit(tokenize, pa.array(["word"]), text)
            pool.submit(graph_waits.wait)  # until then, one core is left to Beam
            _started[job.scratch] = reader.submit(_stage, job, method, text, pool), graph_waits
            # Loading kernels and importing Beam both hold the GIL. With the kernels first, the
            # other cores can tokenize for the whole of the import.
            kernels.result()
            yield
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # which ends the reader too
            graph_waits.set()
            _started.pop(job.scratch, None)


def staged_documents(job: CorpusJob) -> "beam.PTransform":
    """The first step of a graph inside `head_start`. It gives the shards once they are all made."""
    import apache_beam as beam

    return "Start" >> beam.Impulse() | "Wait" >> beam.FlatMap(_finished, job.scratch)


def _finished(_: bytes, scratch: str) -> list[Shard]:
    shards, graph_waits = _started[scratch]
    graph_waits.set()
    return shards.result()


def _text_options(job: CorpusJob, method: Method) -> TextOptions:
    if job.text:
        return method.text_to_train_on(job.text)
    return load_model(str(job.saved_model), method).text


def _stage(job: CorpusJob, method: Method, text: TextOptions, pool: Executor) -> list[Shard]:
    kept = kept_columns(further_fields(job.reading.kept.values()), method.assignment_schema)
    tables = (table for split in job.splits for table in job.reader.tables(split))
    shards: list[Shard] = []
    working: deque[Future[Shard]] = deque()
    for rows, position in (piece for table in tables for piece in shard_pieces(table, kept)):
        working.append(pool.submit(write_shard, rows, position, text, job.scratch))
        if len(working) > core_count() + _WAITING_SHARDS:
            shards.append(working.popleft().result())
    return [*shards, *(future.result() for future in working)]
