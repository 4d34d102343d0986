"""Turn arriving chunks into the batches of a local run, each with its watermark.

Every so often a batch carries a `Barrier`: all output up to that batch is then written, and if it
`saves`, so is a checkpoint with the agent sets' state.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from threading import Event

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipelines.local.position import InputPosition
from pipelines.local.silence import Silence
from stateful.plan import Plan
from stateful.posts import BEGINNING, SEEN_BEFORE
from stateful.settings import microseconds
from stateful.timing.clock import Clock, Stretch
from stateful.timing.spans import moved_past
from transforms.beam_steps import unmeasured
from transforms.sources import Chunk, times_of
from transforms.sources.live.messages import Outages

COMMIT_RECORDS = 80_000
COMMIT_SECONDS = 30
BACKLOG_CHECKPOINT_SECONDS = 10  # while a file or a feed is ahead of us, checkpoints cost it time
_REDONE_SHARE = 0.25  # of a long run on files may have to be done again after a crash
# A quick live feed may close many slots a second. They are committed together.
LEAST_COMMIT_SECONDS = 0.4
_BUSY_POSTS = 2_000  # a live feed that brings fewer at a time is not ahead of us,
_CALM_CHUNKS = 5  # once it has done so this often
_OLD_POSTS = 100  # so many at a time may be a stretch that is being sent again
_NO_POSTS = np.empty(0, np.int64), np.empty(0, np.bool_)


@dataclass(frozen=True)
class Barrier:
    """The reader's state at a batch, and the records since the last barrier that gave no post."""

    position: InputPosition
    clock: Clock
    rejected: list[pa.Table]
    skipped: Counter[str]
    saves: bool


@unmeasured
@dataclass(frozen=True)
class FeedBatch:
    """Posts, when each is due, and the watermark after them. Only the last has an `input_end`."""

    rows: pa.Table
    due: NDArray[np.int64]
    stray: NDArray[np.bool_]
    watermark: int
    barrier: Barrier | None = None
    input_end: int | None = None
    in_order: bool = False
    pauses: bool = False  # a live feed has nothing more for now
    turns_back: bool = False  # after the watermark, time starts anew


@dataclass
class Feed:
    """`bulk` is the span of most of a file's dates. A live feed has none."""

    plan: Plan
    position: InputPosition
    clock: Clock
    bulk: tuple[int, int] | None
    stop: Event
    is_stored: Callable[[pa.Table], NDArray[np.bool_]]  # whether the output has each post
    has_alert: Event = field(default_factory=Event)  # set while one awaits a commit
    outages: Outages = field(default_factory=Outages)
    _rejected: list[pa.Table] = field(default_factory=list)
    _skipped: Counter[str] = field(default_factory=Counter)
    _records: int = 0  # since the last barrier
    _committed: tuple[float, int] = (0, BEGINNING)  # when that was, and the watermark then

    def batches(self, chunks: Iterable[Chunk]) -> Iterator[FeedBatch]:
        """`chunks` keeps `position` up to date as it goes."""
        saved, is_live, paused = time.monotonic(), self.bulk is None, True
        self._committed, silence = (time.monotonic(), self.clock.watermark), Silence(self.clock)
        dated_before, told = self.clock.dated, self.clock.watermark
        calm, is_saved, began = _CALM_CHUNKS, True, saved
        for chunk in chunks:
            calm = calm + 1 if is_live and len(chunk.rows) < _BUSY_POSTS else 0
            for places, due, stray, watermark, turns_back in self._take(chunk, silence):
                if turns_back:  # which closes a slot
                    self._committed = self._committed[0], self.clock.watermark - self.clock.slot
                elif len(due) and self._committed[1] == BEGINNING:
                    self._committed = self._committed[0], int(due.min())
                barrier = None
                # The position is that of the whole chunk.
                is_calm = calm >= _CALM_CHUNKS
                if places.stop == len(chunk.rows) and (
                    self._commit_is_due(is_quiet=not len(due)) or (is_calm and not is_saved)
                ):
                    worked = 0 if is_live else saved - began
                    wait = max(BACKLOG_CHECKPOINT_SECONDS, _REDONE_SHARE * worked)
                    is_saved = is_calm or time.monotonic() - saved >= wait
                    barrier = self._barrier(is_saved)
                    saved = time.monotonic() if is_saved else saved
                # In a silence the clock may pass posts that are waiting, and raise an alert.
                frees_posts = told < watermark and told <= self.clock.newest
                if len(due) or barrier or (is_live and (frees_posts or not paused)):
                    told = watermark
                    paused = is_live and len(due) < _BUSY_POSTS
                    posts = self._marked(chunk.rows[places], due, dated_before), due, stray
                    yield FeedBatch(
                        *posts, watermark, barrier, None, not is_live, paused, turns_back
                    )
            if self.stop.is_set():
                break
        rows = pa.table({"text": pa.array([], pa.string())})
        end = max(self.clock.newest, self.clock.time) + 1
        yield FeedBatch(rows, *_NO_POSTS, self.clock.watermark, self._barrier(True), end)

    def _marked(
        self, rows: pa.Table, due: NDArray[np.int64], dated_before: NDArray[np.int64]
    ) -> pa.Table:
        """The detector remembers recent posts. Older ones are looked up if they may be repeats."""
        if not len(rows):
            return rows
        times = times_of(rows)
        is_old, is_late = moved_past(dated_before, times) > times, times < due
        if not is_old.any() and is_late.sum() < _OLD_POSTS:
            return rows
        is_old |= is_late
        is_old[is_old] = self.is_stored(rows.filter(is_old))
        return rows.append_column(SEEN_BEFORE, [is_old])

    def _commit_is_due(self, is_quiet: bool) -> bool:
        settings, (then, earlier) = self.plan.settings, self._committed
        waited, watermark = time.monotonic() - then, self.clock.watermark
        slot = microseconds(settings.timeslot)
        has_closed, moved = watermark // slot > earlier // slot, max(0, watermark - earlier)
        has_news = has_closed or self.has_alert.is_set()
        if self.bulk is None and has_news and (is_quiet or waited >= LEAST_COMMIT_SECONDS):
            return True
        if self._records and waited >= COMMIT_SECONDS:
            return True
        # While a set window is still filling there is nothing to write, and ever more to save.
        is_filling = moved < microseconds(settings.window or 0) and not has_closed
        return self._records >= COMMIT_RECORDS and (bool(self._rejected) or not is_filling)

    def _take(self, chunk: Chunk, silence: Silence) -> Iterator[Stretch]:
        if len(chunk.rejected):
            self._rejected.append(chunk.rejected)
        self._skipped.update(chunk.skipped)
        self._records += len(chunk.rows) + len(chunk.rejected)
        if len(chunk.rows):
            if self.bulk is None:
                silence.hear(times_of(chunk.rows))
            yield from self.clock.observe(times_of(chunk.rows), self.bulk)
        else:
            if self.bulk is None and not self.outages.is_away:  # its backlog will be in time
                silence.go_on()
            yield Stretch(slice(0, 0), *_NO_POSTS, self.clock.watermark)

    def _barrier(self, saves: bool) -> Barrier:
        position, clock = deepcopy((self.position, self.clock))
        barrier = Barrier(position, clock, self._rejected, self._skipped, saves)
        self._rejected, self._skipped, self._records = [], Counter(), 0
        self._committed = time.monotonic(), self.clock.watermark
        return barrier
