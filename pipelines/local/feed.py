"""Turn arriving chunks into the numbered, tokenized batches of a local run.

Every so often a step carries a `Barrier`: all output up to that step is then written, and if it
`saves`, so is a checkpoint with the agent sets' state.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from threading import Event

import pyarrow as pa

from pipelines.local.checkpoint import Checkpoint, Position
from pipelines.local.clock import Clock
from stateful.plan import Plan
from stateful.posts import BEGINNING, Posts
from stateful.settings import microseconds
from transforms.sources import Chunk, times_of
from transforms.text import tokenize

COMMIT_RECORDS = 80_000
COMMIT_SECONDS = 30
FILE_CHECKPOINT_SECONDS = 5  # a file can be read again, so a crash loses only this much work
# A quick live feed may close many slots a second. They are committed together.
LEAST_COMMIT_SECONDS = 0.4


@dataclass(frozen=True)
class Barrier:
    """The reader's state at a step, and the records since the last barrier that gave no post."""

    position: Position
    clock: Clock
    rejected: list[pa.Table]
    skipped: Counter[str]
    saves: bool


@dataclass(frozen=True)
class Step:
    """The `last` step flushes the unfinished slots. Its watermark is where the input ended."""

    watermark: int
    posts: Posts | None = None
    barrier: Barrier | None = None
    last: bool = False
    in_order: bool = False


@dataclass
class Feed:
    """`bulk` is the span of most of a file's dates. A live feed has none."""

    plan: Plan
    position: Position
    clock: Clock
    bulk: tuple[int, int] | None
    stop: Event
    _rejected: list[pa.Table] = field(default_factory=list)
    _skipped: Counter[str] = field(default_factory=Counter)
    _records: int = 0  # since the last barrier
    _committed: tuple[float, int] = (0, BEGINNING)  # when that was, and the watermark then

    @classmethod
    def after(
        cls, checkpoint: Checkpoint, plan: Plan, bulk: tuple[int, int] | None, stop: Event
    ) -> "Feed":
        return cls(plan, deepcopy(checkpoint.position), deepcopy(checkpoint.clock), bulk, stop)

    def steps(self, chunks: Iterable[Chunk]) -> Iterator[Step]:
        """`chunks` keeps `position` up to date as it goes."""
        newest, saved = BEGINNING, time.monotonic()
        self._committed = time.monotonic(), self.clock.watermark
        for chunk in chunks:
            posts = self._take(chunk)
            if posts:
                newest = max(newest, int(posts.due.max()))
                if self._committed[1] == BEGINNING:
                    self._committed = self._committed[0], int(posts.due.min())
            barrier = None
            if self._commit_is_due(is_quiet=not posts):
                saves = self.bulk is None or time.monotonic() - saved >= FILE_CHECKPOINT_SECONDS
                barrier, saved = self._barrier(saves), time.monotonic() if saves else saved
            if posts or barrier:
                yield Step(self.clock.watermark, posts, barrier, in_order=self.bulk is not None)
            if self.stop.is_set():
                break
        yield Step(self.clock.watermark, barrier=self._barrier(True))
        yield Step(max(newest + 1, self.clock.time + 1), barrier=self._barrier(False), last=True)

    def _commit_is_due(self, is_quiet: bool) -> bool:
        settings, (then, earlier) = self.plan.settings, self._committed
        waited, watermark = time.monotonic() - then, self.clock.watermark
        slot = microseconds(settings.timeslot)
        has_closed, moved = watermark // slot > earlier // slot, max(0, watermark - earlier)
        if self.bulk is None and has_closed and (is_quiet or waited >= LEAST_COMMIT_SECONDS):
            return True
        if self._records and waited >= COMMIT_SECONDS:
            return True
        # While a set window is still filling there is nothing to write, and ever more to save.
        is_filling = moved < microseconds(settings.window or 0) and not has_closed
        return self._records >= COMMIT_RECORDS and (bool(self._rejected) or not is_filling)

    def _take(self, chunk: Chunk) -> Posts | None:
        if len(chunk.rejected):
            self._rejected.append(chunk.rejected)
        self._skipped.update(chunk.skipped)
        self._records += len(chunk.rows) + len(chunk.rejected)
        if not len(chunk.rows):
            self.clock.hear_silence()
            return None
        due, stray = self.clock.observe(times_of(chunk.rows), self.bulk)
        if self.bulk is None:
            self.clock.hear_posts()
        return Posts(chunk.rows, tokenize(chunk.rows["text"], self.plan.text), due, stray)

    def _barrier(self, saves: bool) -> Barrier:
        clock = replace(self.clock, recent=list(self.clock.recent))
        barrier = Barrier(deepcopy(self.position), clock, self._rejected, self._skipped, saves)
        self._rejected, self._skipped, self._records = [], Counter(), 0
        self._committed = time.monotonic(), self.clock.watermark
        return barrier
