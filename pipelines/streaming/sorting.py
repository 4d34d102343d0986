"""The first pass over files: sort them, and learn their pace."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.feedback import report_progress
from transforms.output import schemas
from transforms.sources import Chunk, ReadOptions, Split, nothing_usable
from transforms.sources.ordering.external_sort import (
    BatchPlan,
    Staged,
    load_batch,
    plan_batches,
    read_rejected,
    stage_split,
    time_sample,
)
from transforms.threads import core_count

BATCH_POSTS = 16_384
_MOST_THREADS = 4  # each holds a run in memory


@dataclass(frozen=True)
class SortedInput:
    staged: Sequence[Staged]

    @classmethod
    def of(cls, splits: list[Split], reading: ReadOptions, scratch: str, stop: Event) -> Self:
        total, read = sum(split.size for split in splits), [0]

        def count(stored_bytes: int) -> None:
            if stop.is_set():
                raise KeyboardInterrupt
            read.append(stored_bytes)
            report_progress("Reading MB", sum(read) / 1e6, total / 1e6)

        with ThreadPoolExecutor(min(core_count(), _MOST_THREADS)) as pool:
            return cls(list(pool.map(lambda s: stage_split(s, reading, scratch, count), splits)))

    @property
    def count(self) -> int:
        return sum(split.rows for split in self.staged)

    @property
    def skipped(self) -> Counter[str]:
        return sum(self.skipped_by_path.values(), Counter())

    @property
    def skipped_by_path(self) -> dict[str, Counter[str]]:
        found = defaultdict[str, Counter[str]](Counter)
        for split in self.staged:
            for path, skipped in split.skipped.items():
                found[path] += skipped
        return found

    @cached_property
    def times(self) -> NDArray[np.int64]:
        return time_sample(self.staged)

    def batches(self) -> list[BatchPlan]:
        return plan_batches(self.staged, BATCH_POSTS) if self.count else []

    def rejected(self) -> Iterator[pa.Table]:
        for split in self.staged:
            yield from read_rejected(split)

    def require_posts(self) -> None:
        if not self.count:
            raise nothing_usable(
                next(self.rejected(), schemas.REJECTED.empty_table()), self.skipped
            )

    def chunks(self, reading: ReadOptions) -> Iterator[Chunk]:
        """Every record: first those that gave no post, then the posts in order."""
        empty = Chunk.empty(reading)
        yield Chunk(empty.rows, empty.rejected, dict(self.skipped), 0)
        for rejected in self.rejected():
            yield Chunk(empty.rows, rejected, {}, 0)
        for batch in self.batches():
            yield Chunk(load_batch(batch), empty.rejected, {}, 0)
