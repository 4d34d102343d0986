"""How a live feed is doing, for `health` in run.json."""

import time
from collections import deque
from collections.abc import Generator, Iterable, Mapping
from datetime import UTC, datetime
from threading import Lock

import numpy as np

from pipelines.streaming.counts import RunCounts
from stateful.settings import SECOND
from stateful.timing.dates import is_likely, wall_time
from transforms.sources import Chunk, times_of
from transforms.sources.live.messages import Outages

RATE_SECONDS = 60
RATE_POSTS = 20  # a slow feed's rate goes back as far as it takes to have so many

Figures = dict[str, float | str | None]


class Health:
    """`earlier` has the figures of the run that is being resumed."""

    def __init__(self, earlier: Mapping[str, float | str | None]) -> None:
        self.outages = Outages(reconnects=int(earlier.get("reconnects") or 0))
        self._last_post = earlier.get("last_post")
        self._lag: float | None = None
        self._totals = deque([(time.monotonic(), 0)])  # of the posts that had come by each time
        self._lock = Lock()

    def watching(self, chunks: Iterable[Chunk]) -> Generator[Chunk]:
        for chunk in chunks:
            if chunk.rows:
                with self._lock:
                    self._hear(chunk)
            yield chunk

    def figures(self, counts: RunCounts) -> Figures:
        now, clustered = time.monotonic(), counts.outcomes["clustered"]
        with self._lock:
            self._forget(now)
            (then, before), (_, posts) = self._totals[0], self._totals[-1]
        return {
            "posts_per_second": float(f"{(posts - before) / max(now - then, 1):.3g}"),
            "lag_seconds": self._lag,
            "last_post": self._last_post,
            "late_share": round(counts.late / clustered, 4) if clustered else None,
            "reconnects": self.outages.reconnects,
            "updated": _written(wall_time()),
        }

    def _hear(self, chunk: Chunk) -> None:
        now, dates = time.monotonic(), times_of(chunk.rows)
        self._totals.append((now, self._totals[-1][1] + len(dates)))
        self._forget(now)
        if len(dates := dates[is_likely(dates)]):
            self._last_post = _written(int(dates[-1]))
            lag = (wall_time() - np.median(dates[-RATE_POSTS:])) / SECOND
            self._lag = round(max(0.0, float(lag)), 1)

    def _forget(self, now: float) -> None:
        totals = self._totals
        while len(totals) > 1 and (
            now - totals[1][0] >= RATE_SECONDS and totals[-1][1] - totals[1][1] >= RATE_POSTS
        ):
            totals.popleft()


def _written(microseconds: int) -> str:
    return datetime.fromtimestamp(microseconds // SECOND, UTC).isoformat()
