"""Posts from a Kafka topic, in the order of their dates, with the offsets to go on from."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import compress
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from confluent_kafka import OFFSET_BEGINNING, KafkaError, Message
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.sources.chunks import BLOCK_BYTES, Chunk, ReadOptions
from transforms.sources.live.kafka_client import TopicClient
from transforms.sources.live.kafka_settings import KafkaSettings
from transforms.sources.live.merging import Lane, take_due
from transforms.sources.live.messages import Outages, read_messages
from transforms.sources.live.opening import OpeningCheck
from transforms.sources.records.batches import Origin

BATCH_MESSAGES = 16_384
MOST_HELD = 200_000  # posts that await their turn. A partition with more than its share is paused
SURVEY_SECONDS = 2  # well within the allowed lateness, so a new partition's posts are in time
_LEAST_SHARE = 1_000
_UNNAMED = "\0"  # starts the ids that are made for posts, until their offsets are put in
_TO_GO_ON = "To go on without them, put auto.offset.reset=earliest in --kafka-properties."


class TopicPlace(TypedDict):
    """Offsets are by partition, whose number is a string as JSON needs it."""

    identity: str
    name: str
    offsets: dict[str, int]  # of the first message whose posts have not been handed on
    counted: dict[str, int]  # the messages before this that gave no post have been handed on


def read_kafka(
    settings: KafkaSettings,
    origin: Origin,
    options: ReadOptions,
    start: TopicPlace | None,
    outages: Outages,
) -> Generator[tuple[Chunk, TopicPlace]]:
    """Yield an empty chunk on connecting, and then one at least every tick, for ever."""
    with closing(TopicClient(settings, outages)) as client:
        if start and start["identity"] != client.identity:
            is_namesake = start["identity"].endswith(f"/{settings.topic}")
            raise UserError(
                f"The run has its place in {start['name']}, and {client.name} is another topic"
                f"{' of that name' * is_namesake}. Resume with the run's own, or start a new run."
            )
        reader = _TopicReader(client, settings, origin, options, start, outages)
        yield Chunk.empty(options), reader.place()
        while True:
            yield reader.next_chunk(), reader.place()


class _TopicReader:
    def __init__(
        self,
        client: TopicClient,
        settings: KafkaSettings,
        origin: Origin,
        options: ReadOptions,
        start: TopicPlace | None,
        outages: Outages,
    ) -> None:
        self._client, self._settings, self._outages = client, settings, outages
        self._origin, self._options = origin, options
        self._next = client.edges(client.partitions, last=settings.starts_at_end and not start)
        self._counted: dict[int, int] = {}
        if start:
            self._next |= {int(number): offset for number, offset in start["offsets"].items()}
            self._counted = {int(number): offset for number, offset in start["counted"].items()}
        self._lanes = {number: Lane() for number in self._next}
        self._paused: set[int] = set()
        self._opening = OpeningCheck(options, has_passed=start is not None)
        self._batch, self._surveyed = _LEAST_SHARE, time.monotonic()
        self._empty = Chunk.empty(options)
        client.read_from(self._next)

    def place(self) -> TopicPlace:
        lanes = self._lanes.items()
        return TopicPlace(
            identity=self._client.identity,
            name=self._client.name,
            offsets={
                str(n): int(lane.offsets[0]) if len(lane) else self._next[n] for n, lane in lanes
            },
            counted={str(n): max(self._next[n], self._counted.get(n, 0)) for n in self._lanes},
        )

    def next_chunk(self) -> Chunk:
        chunk = self._empty
        if not (rows := take_due(self._lanes.values(), BATCH_MESSAGES)):
            self._pause_those_ahead()
            self._survey()
            chunk = self._take(self._client.consume(self._batch))
            rows = take_due(self._lanes.values(), 2 * BATCH_MESSAGES)
        return replace(chunk, rows=rows or self._empty.rows)

    def _pause_those_ahead(self) -> None:
        share = max(_LEAST_SHARE, MOST_HELD // len(self._lanes))
        held = {number: len(lane) for number, lane in self._lanes.items()}
        if ahead := [n for n, posts in held.items() if posts > share and n not in self._paused]:
            self._client.leave(ahead)
        if wanted := {n: self._next[n] for n in self._paused if held[n] <= share // 2}:
            self._client.read_from(wanted)
        self._paused = self._paused.union(ahead).difference(wanted)
        for number in ahead:  # it may grow unseen
            self._lanes[number].is_at_end = False

    def _survey(self) -> None:
        """Take up new partitions. One whose broker has gone while others serve holds none back."""
        if time.monotonic() - self._surveyed < SURVEY_SECONDS:
            return
        leaders, self._surveyed = self._client.leaders(), time.monotonic()
        if new := dict.fromkeys(leaders.keys() - self._lanes.keys(), OFFSET_BEGINNING):
            self._client.read_from(new)
            self._next |= new
            self._lanes |= {number: Lane() for number in new}
        for number, has_leader in leaders.items():
            self._lanes[number].is_at_end |= not has_leader and any(leaders.values())

    def _take(self, messages: list[Message]) -> Chunk:
        """Put the messages' posts in their lanes, and return the records that gave none."""
        events = list(compress(messages, map(Message.error, messages)))
        if events:
            messages = [message for message in messages if not message.error()]
        chunk = self._take_records(messages) if messages else self._empty
        for event in events:
            self._heed(event)
        return chunk

    def _take_records(self, messages: list[Message]) -> Chunk:
        partitions = np.fromiter(map(Message.partition, messages), np.int64, len(messages))
        offsets = np.fromiter(map(Message.offset, messages), np.int64, len(messages))
        values = [value or b"" for value in map(Message.value, messages)]
        is_counted = np.zeros(len(messages), np.bool_)
        for number in np.unique(partitions).tolist():
            own = np.flatnonzero(partitions == number)
            is_counted[own] = offsets[own] < self._counted.get(number, 0)
            self._next[number] = int(offsets[own[-1]]) + 1
            end = self._client.known_end(number)
            self._lanes[number].is_at_end = 0 <= end <= self._next[number]
        if is_counted.any():
            self._read(
                list(compress(values, is_counted)), partitions[is_counted], offsets[is_counted]
            )
            values = list(compress(values, ~is_counted))
        chunk = self._read(values, partitions[~is_counted], offsets[~is_counted])
        if values:
            fitting = BLOCK_BYTES * len(values) // chunk.stored_bytes
            self._batch = max(1, min(fitting, BATCH_MESSAGES))
        return chunk

    def _read(
        self, values: Sequence[bytes], partitions: NDArray[np.int64], offsets: NDArray[np.int64]
    ) -> Chunk:
        if not values:
            return self._empty
        unnamed = Origin(self._origin.source, _UNNAMED, alone=False)
        batch, chunk = read_messages(values, unnamed, self._options)
        refused = chunk.rejected["position"].to_numpy() - 1
        sources = [f"{self._origin.source}, partition {number}" for number in partitions[refused]]
        rejected = chunk.rejected.set_column(0, "source", pa.array(sources, pa.string()))
        rejected = rejected.set_column(1, "position", pa.array(offsets[refused]))
        self._opening.see(batch, chunk := replace(chunk, rejected=rejected))
        if batch.cells and chunk.rows:
            places = batch.cells["position"].to_numpy() - 1
            places = places if batch.usable is None else places[batch.usable]
            rows = self._with_ids(chunk.rows, partitions[places], offsets[places])
            for number in np.unique(partitions[places]).tolist():
                own = np.flatnonzero(partitions[places] == number)
                is_one_run = own[-1] - own[0] < len(own)
                share = rows[own[0] : own[-1] + 1] if is_one_run else rows.take(own)
                self._lanes[number].add(share, offsets[places[own]])
        return chunk

    def _with_ids(
        self, rows: pa.Table, partitions: NDArray[np.int64], offsets: NDArray[np.int64]
    ) -> pa.Table:
        """A post with no id gets its partition and offset, such as 2-1045."""
        is_made = pc.starts_with(rows["id"], f"{_UNNAMED}:")
        if not pc.any(is_made).as_py():
            return rows
        parts = pc.replace_substring_regex(rows["id"], r"^.:\d+", "")  # of a message with several
        partition, offset = (pa.array(each).cast(pa.string()) for each in (partitions, offsets))
        made = pc.binary_join_element_wise(
            self._origin.id_prefix, partition, "-", offset, parts, ""
        )
        return rows.set_column(0, "id", pc.if_else(is_made, made, rows["id"]))

    def _heed(self, event: Message) -> None:
        error, number = event.error(), event.partition()
        assert error is not None
        if error.code() == KafkaError._PARTITION_EOF and number is not None:
            if (end := event.offset() or 0) >= self._next[number]:
                self._next[number], self._lanes[number].is_at_end = end, True
        elif error.code() == KafkaError._AUTO_OFFSET_RESET and number is not None:
            self._pass_gap(number)
        elif error.code() in (KafkaError._UNKNOWN_PARTITION, KafkaError.UNKNOWN_TOPIC_ID):
            raise UserError(f"{self._client.name} has been deleted. Start a new run.")
        elif error.fatal() or error.code() in _LASTING_ERRORS:
            raise UserError(f"Cannot read {self._client.name}: {self._client.reason(error)}.")

    def _pass_gap(self, number: int) -> None:
        wanted, oldest = self._next[number], self._client.edges([number])[number]
        loss = f"Partition {number} of {self._client.name} " + (
            f"has expired {oldest - wanted:,} messages that the run had not read, from offset "
            f"{wanted:,}."
            if 0 <= wanted < oldest
            else f"has lost its messages up to offset {wanted:,}, where the run was."
        )
        if not self._settings.allows_gaps:
            raise UserError(f"{loss} {_TO_GO_ON}")
        self._outages.warn(loss)
        self._next[number] = oldest
        if wanted > oldest:
            self._counted.pop(number, None)
        self._client.leave([number])
        self._client.read_from({number: oldest})


_LASTING_ERRORS = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError._BAD_COMPRESSION,
    KafkaError._NOT_IMPLEMENTED,
)
