"""An external sort of posts, in steps that a distributed runner can spread.

`stage_split` leaves sorted runs on disk. `plan_batches` cuts the whole order into ranges from the
runs' indexes alone, and `load_batch` reads one range. No step holds more than a run or a batch.
"""

import uuid
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms import files
from transforms.sources.chunks import BLOCK_BYTES, Chunk, ReadOptions
from transforms.sources.files.splits import Split, read_split
from transforms.sources.ordering.runs import (
    PostKey,
    SortedRun,
    in_post_order,
    key_at,
    read_pages,
    write_run,
)
from transforms.threads import ahead

RUN_BYTES = 20 << 20
BATCH_BYTES = 16 << 20
SAMPLE_SIZE = 10_000
_PAGES_PER_SAMPLE_STEP = 1024
_END_OF_TIME = 2**63 - 1


@dataclass
class Staged:
    """What became of a split."""

    number: int
    rows: int = 0
    rejected: int = 0
    skipped: dict[str, Counter[str]] = field(default_factory=dict)  # in each file
    runs: list[SortedRun] = field(default_factory=list)
    rejected_paths: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BatchPlan:
    """The rows from key `start` up to key `end`, and the pages that may hold some of them."""

    number: int
    start: PostKey
    end: PostKey | None
    pages: list[tuple[str, int, int]]


def stage_split(
    split: Split,
    options: ReadOptions,
    scratch: str,
    on_progress: Callable[[int], object] | None = None,
) -> Staged:
    """Read a split into sorted runs. `on_progress` gets the stored bytes of each chunk read."""
    staged = Staged(split.number)
    # Two attempts at one split must not write the same files.
    stem = files.join(scratch, f"{split.number:05}-{uuid.uuid4().hex[:12]}")
    rows, rejected = _TablePile(), _TablePile()

    def store(run_bytes: int, rejected_bytes: int) -> None:
        if rows.size > run_bytes:
            staged.runs.append(write_run(rows.take_all(), f"{stem}-{len(staged.runs)}.arrow"))
        if rejected.size > rejected_bytes:
            table, path = rejected.take_all(), f"{stem}-{len(staged.rejected_paths)}.rejected"
            with (
                files.creating(path, durable=False) as file,
                pa.ipc.new_file(file, table.schema) as writer,
            ):
                writer.write_table(table)
            staged.rejected_paths.append(path)

    with ahead(_chunks_by_path(split, options), 1) as chunks:
        for path, chunk in chunks:
            staged.rows += rows.add(chunk.rows)
            staged.rejected += rejected.add(chunk.rejected)
            if chunk.skipped:
                staged.skipped.setdefault(path, Counter()).update(chunk.skipped)
            store(RUN_BYTES, BLOCK_BYTES)
            if on_progress:
                on_progress(chunk.stored_bytes)
    store(0, 0)
    return staged


def _chunks_by_path(split: Split, options: ReadOptions) -> Iterator[tuple[str, Chunk]]:
    for section in split.sections:
        for chunk in read_split(Split(split.number, section.size, (section,)), options):
            yield section.file.path, chunk


def read_rejected(staged: Staged) -> Iterator[pa.Table]:
    for path in staged.rejected_paths:
        yield pa.Table.from_batches(read_pages(path))


def plan_batches(staged: Sequence[Staged], batch_rows: int) -> list[BatchPlan]:
    """Consecutive ranges of the whole order, of about `batch_rows` rows, or fewer long ones."""
    runs = [run for split in staged for run in split.runs]
    pages = sorted(
        (key, rows * max(1, batch_rows * run.size / run.rows / BATCH_BYTES))
        for run in runs
        for page, key in enumerate(run.first_keys)
        for rows in [min(run.page_rows, run.rows - page * run.page_rows)]
    )
    starts: list[PostKey] = []
    filled = float(batch_rows)
    for key, weight in pages:
        if filled >= batch_rows and starts[-1:] != [key]:
            starts.append(key)
            filled = 0
        filled += weight
    ends = [*starts[1:], None]
    plans = [BatchPlan(number, start, ends[number], []) for number, start in enumerate(starts)]
    for run in runs:
        first = bisect_right(starts, run.first_keys[0]) - 1
        for plan in plans[first : bisect_right(starts, run.last_key)]:
            plan.pages.append((run.path, *_pages_between(run, plan.start, plan.end)))
    return plans


def load_batch(plan: BatchPlan) -> pa.Table:
    """The rows of a range, in order and in one piece. There is at least one."""
    pages = [page for pages in plan.pages for page in read_pages(*pages)]
    rows = pa.Table.from_batches(pages).combine_chunks()
    if len(plan.pages) > 1:
        rows = in_post_order(rows)
    start, end = (
        bisect_left(range(len(rows)), key, key=lambda row: key_at(rows, row)) if key else len(rows)
        for key in (plan.start, plan.end)
    )
    return rows.slice(start, end - start)


def time_sample(staged: Sequence[Staged]) -> NDArray[np.int64]:
    """The times of posts evenly spaced in the order, from the first to the last."""
    runs = [run for split in staged for run in split.runs]
    total = sum(run.rows for run in runs)
    ranks = np.linspace(0, total - 1, min(total, SAMPLE_SIZE)).round().astype(np.int64)
    page_times = sorted(key[0] for run in runs for key in run.first_keys)
    edges = sorted(set(page_times[::_PAGES_PER_SAMPLE_STEP]))
    sample, passed = [np.empty(0, np.int64)], 0
    for start, end in pairwise([*edges, _END_OF_TIME]):
        parts = []
        for run in runs:
            if run.first_keys[0][0] < end and run.last_key[0] >= start:
                times = run.read_times(*_pages_between(run, _before(start), _before(end)))
                # Counted, since millions of posts may share one date.
                parts.append(np.unique(times[(times >= start) & (times < end)], return_counts=True))
        times, counts = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(times, kind="stable")
        totals = passed + np.cumsum(counts[order])
        wanted = ranks[(ranks >= passed) & (ranks < totals[-1])]
        sample.append(times[order[np.searchsorted(totals, wanted, side="right")]])
        passed = int(totals[-1])
    return np.concatenate(sample)


def _before(time: int) -> PostKey:
    return time, -1, "", "", ""


def _pages_between(run: SortedRun, start: PostKey, end: PostKey | None) -> tuple[int, int]:
    first = max(0, bisect_left(run.first_keys, start) - 1)
    return first, bisect_left(run.first_keys, end) if end else len(run.first_keys)


class _TablePile:
    def __init__(self) -> None:
        self.tables: list[pa.Table] = []
        self.size = 0

    def add(self, table: pa.Table) -> int:
        if table.num_rows:
            self.tables.append(table)
            self.size += table.nbytes
        return table.num_rows

    def take_all(self) -> pa.Table:
        tables, self.tables, self.size = self.tables, [], 0
        return pa.concat_tables(tables).combine_chunks()
