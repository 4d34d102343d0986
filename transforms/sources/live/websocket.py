"""Posts from a WebSocket that sends a JSON record in each message, as Bluesky's Jetstream does."""

import logging
import random
import ssl
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from math import inf
from time import monotonic, sleep
from typing import TypedDict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from websockets import exceptions
from websockets.sync.client import ClientConnection, connect

from transforms.errors import UserError
from transforms.sources.chunks import BLOCK_BYTES, MAX_RECORD_BYTES, Chunk, ReadOptions
from transforms.sources.live import messages
from transforms.sources.live.addresses import public_name
from transforms.sources.live.jetstream import REWIND, Cursor, event_time, is_never_quiet
from transforms.sources.live.messages import Outages, read_messages
from transforms.sources.live.opening import OpeningCheck
from transforms.sources.live.pipe import TICK_SECONDS
from transforms.sources.records.batches import Origin

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.5, 60
STALL_SECONDS = 60  # a server may go on answering pings after it has stopped sending
_OPEN_SECONDS = 5  # nothing else is done meanwhile, so a stop may take this long
_QUEUED_MESSAGES = 1_024
_LEAST_GAP = 12 * REWIND
_NO_LOG = logging.Logger("websocket", logging.CRITICAL + 1)  # the library's lines quote the URL
_FAILURES = (OSError, exceptions.WebSocketException)


class SocketPlace(TypedDict):
    messages: int
    cursor: dict[str, int | NDArray[np.int64] | None]


def read_websocket(
    address: str, origin: Origin, options: ReadOptions, start: SocketPlace | None, outages: Outages
) -> Generator[tuple[Chunk, SocketPlace]]:
    """Yield an empty chunk on connecting, and then one at least every tick, for ever."""
    reader, name = _SocketReader(origin, options, start, outages), public_name(address)
    empty, wait, address = Chunk.empty(options), FIRST_WAIT_SECONDS, address.strip()
    deadline: float | None = monotonic() + messages.FIRST_CONTACT_SECONDS
    while True:
        began = monotonic()
        try:
            with _connect(address, reader.cursor) as connection:
                outages.regained(name)
                reader.begin(address)
                deadline = None
                yield empty, reader.place()
                for arrived in _arrivals(
                    connection, STALL_SECONDS if is_never_quiet(address) else inf
                ):
                    yield reader.read(arrived) if arrived else empty, reader.place()
        except _FAILURES as error:
            if deadline is None:
                outages.lost(name, _reason(error))
            elif _is_lasting(error) or monotonic() + wait > deadline:
                raise UserError(f"Cannot read {name}: {_reason(error)}. Check --input.") from None
        # A server that accepts and at once hangs up is not called any faster for that.
        wait = FIRST_WAIT_SECONDS if monotonic() - began > LONGEST_WAIT_SECONDS else wait
        again = monotonic() + wait * random.uniform(0.5, 1)
        wait = min(2 * wait, LONGEST_WAIT_SECONDS)
        while (left := again - monotonic()) > 0:
            sleep(min(left, TICK_SECONDS))
            if deadline is None:
                yield empty, reader.place()


class _SocketReader:
    def __init__(
        self, origin: Origin, options: ReadOptions, start: SocketPlace | None, outages: Outages
    ) -> None:
        self._origin, self._options, self._outages = origin, options, outages
        self._count = start["messages"] if start else 0
        self.cursor = Cursor(**start["cursor"]) if start else Cursor()  # type: ignore[arg-type]
        self._opening = OpeningCheck(options, has_passed=bool(self._count))
        self._replayed: range | None = None  # the times of the events that are coming again
        self._is_first = True

    def place(self) -> SocketPlace:
        return SocketPlace(messages=self._count, cursor=asdict(self.cursor))

    def begin(self, address: str) -> None:
        asked, last = self.cursor.asked, self.cursor.time
        self._replayed = None if asked is None or last is None else range(asked, last + 1)
        self._is_first = True
        self.cursor.begin(address)

    def read(self, arrived: list[bytes]) -> Chunk:
        if (replayed := self._replayed) is None:
            return self._read_new(arrived)
        times = list(map(event_time, arrived))
        known = [time for time in times if time is not None]
        if known and self._is_first:
            self._is_first = False
            self._note_gap(replayed.stop, known[0])
        if known and known[-1] > replayed.stop + REWIND:
            self._replayed = None
        is_again = [time is not None and time in replayed for time in times]
        again, new = (
            [each for each, flag in zip(arrived, is_again, strict=True) if flag == wanted]
            for wanted in (True, False)
        )
        # Of an event that may have been counted, only a post can be known again.
        missed = self.cursor.unseen(read_messages(again, self._origin, self._options)[1].rows)
        self.cursor.remember(missed)
        seen, chunk = replace(self.cursor), self._read_new(new)
        return replace(chunk, rows=pa.concat_tables([missed, seen.unseen(chunk.rows)]))

    def _read_new(self, arrived: list[bytes]) -> Chunk:
        batch, chunk = read_messages(arrived, self._origin, self._options, self._count)
        self._opening.see(batch, chunk)
        self._count += len(arrived)
        self.cursor.move(arrived, chunk.rows)
        return chunk

    def _note_gap(self, last: int, first: int) -> None:
        """The server should have begun with events that have been read."""
        if first - last > _LEAST_GAP:
            start, end = (datetime.fromtimestamp(each / 1e6, UTC) for each in (last, first))
            self._outages.warn(
                f"From {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC, posts may be missing: "
                f"{self._origin.source} no longer had that time."
            )


def _connect(address: str, cursor: Cursor) -> ClientConnection:
    try:
        return connect(
            cursor.address(address),
            open_timeout=_OPEN_SECONDS,
            close_timeout=TICK_SECONDS,
            max_size=MAX_RECORD_BYTES,
            max_queue=_QUEUED_MESSAGES,
            logger=_NO_LOG,
        )
    except ssl.SSLError:  # a refused certificate is also a ValueError
        raise
    except (ValueError, exceptions.InvalidURI):  # whose messages quote the URL
        raise UserError("--input is no WebSocket URL. Write it as wss://HOST/PATH.") from None


def _arrivals(connection: ClientConnection, patience: float) -> Iterator[list[bytes]]:
    """The messages of each tick. It ends only by raising, as when none come in time."""
    heard = monotonic()
    while True:
        arrived: list[bytes] = []
        size, deadline = 0, monotonic() + TICK_SECONDS
        try:
            with suppress(TimeoutError):
                while size < BLOCK_BYTES and (left := deadline - monotonic()) > 0:
                    arrived.append(connection.recv(left, decode=False))
                    size += len(arrived[-1])
        except _FAILURES:
            yield arrived
            raise
        if not arrived and monotonic() - heard > patience:
            raise TimeoutError
        yield arrived
        heard = monotonic() if arrived else heard


def _is_lasting(error: Exception) -> bool:
    if isinstance(error, exceptions.InvalidStatus):
        return error.response.status_code < 500 and error.response.status_code not in (408, 429)
    return isinstance(error, ssl.SSLError)


def _reason(error: Exception) -> str:
    """Never the server's own words, which may repeat the URL."""
    if isinstance(error, exceptions.InvalidStatus):
        return f"it answered with HTTP {error.response.status_code}"
    if isinstance(error, exceptions.ConnectionClosed):
        return "the connection was closed"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.partition(" (_ssl")[0].rstrip(".")
    return "it did not answer as a WebSocket does"
