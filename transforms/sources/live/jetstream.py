"""Jetstream's cursor: how to ask for posts from a time, and how to know those that come again.

Both versions take a cursor in microseconds, which is good on any instance. Their instances date an
event a little differently, so the cursor is set back, as Jetstream's documentation advises.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from transforms.sources.chunks import times_of
from transforms.strings import hash_strings

REWIND = 5_000_000
_MOST_REMEMBERED = 50_000  # posts. Bluesky has about a hundredth of that in twice the rewind
_FILTERS = {
    "/subscribe": "wantedCollections",
    "/xrpc/network.bsky.jetstream.subscribeEvents": "collections",
}
_NOT_SPOKEN = ("compress", "zstdDictionary", "requireHello")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def event_time(message: bytes) -> int | None:
    """When the server saw an event, in microseconds, if the message is one of Jetstream's."""
    with suppress(ValueError, LookupError, TypeError):
        event = orjson.loads(message)
        if "time_us" in event:
            return int(event["time_us"])
        event = event["payload"] if "payload" in event else event  # noqa: SIM401 (may be no dict)
        if "seq" in event and "did" in event:
            return (datetime.fromisoformat(event["time"]) - _EPOCH) // timedelta(microseconds=1)
    return None


def is_never_quiet(address: str) -> bool:
    """Whether it asks Jetstream for the events of every account."""
    url = urlsplit(address)
    return url.path in _FILTERS and "dids=" not in url.query.lower()


def _no_numbers() -> NDArray[np.int64]:
    return np.empty(0, np.int64)


@dataclass
class Cursor:
    """`time` is that of the last event. `ids` are hashes of the last posts, with their `dates`."""

    time: int | None = None
    since: int | None = None  # nothing before this is wanted: the first event, or the connection
    ids: NDArray[np.int64] = field(default_factory=_no_numbers)
    dates: NDArray[np.int64] = field(default_factory=_no_numbers)

    @property
    def asked(self) -> int | None:
        if self.time is None or self.since is None:
            return self.since
        return max(self.time - REWIND, min(self.since, self.time))

    def begin(self, address: str) -> None:
        """So that even a feed that has yet to bring an event loses none to an outage."""
        url = urlsplit(address)
        if self.since is None and url.path in _FILTERS and "cursor=" not in url.query:
            self.since = time.time_ns() // 1_000

    def address(self, given: str) -> str:
        """The URL to connect to now: of posts alone unless it says otherwise, and as plain JSON."""
        url = urlsplit(given)
        query = [part for part in url.query.split("&") if part]
        names = [part.partition("=")[0] for part in query]
        dropped: tuple[str, ...] = ()
        if collections := _FILTERS.get(url.path):
            dropped = _NOT_SPOKEN
            query += [] if collections in names else [f"{collections}=app.bsky.feed.post"]
        dropped += () if self.asked is None else ("cursor",)
        query = [part for part in query if part.partition("=")[0] not in dropped]
        query += [] if self.asked is None else [f"cursor={self.asked}"]
        return url._replace(query="&".join(query), fragment="").geturl()

    def unseen(self, rows: pa.Table) -> pa.Table:
        return rows.filter(~np.isin(hash_strings(rows["id"]), self.ids)) if rows else rows

    def move(self, messages: Sequence[bytes], rows: pa.Table) -> None:
        """Go past some messages, and the posts in them."""
        times = (found for each in reversed(messages) if (found := event_time(each)) is not None)
        if (last := next(times, None)) is None:
            return
        if self.time is None:
            self.since = next(filter(None, map(event_time, messages)), last)
        self.time = last
        self.remember(rows)

    def remember(self, rows: pa.Table) -> None:
        ids, dates = (
            np.append(self.ids, hash_strings(rows["id"])),
            np.append(self.dates, times_of(rows)),
        )
        kept = np.flatnonzero(dates >= (self.time or 0) - 2 * REWIND)[-_MOST_REMEMBERED:]
        self.ids, self.dates = ids[kept], dates[kept]
