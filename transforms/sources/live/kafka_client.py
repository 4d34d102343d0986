"""The messages of a Kafka topic's partitions, from given offsets. No consumer group is joined."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, TopicMetadata

from transforms.errors import UserError
from transforms.sources.live import messages
from transforms.sources.live.kafka_settings import KafkaSettings
from transforms.sources.live.messages import Outages
from transforms.sources.live.pipe import TICK_SECONDS

_ASKING_SECONDS = 1
_NO_LOG = logging.Logger("kafka", logging.CRITICAL + 1)  # the library's lines may quote a login
_REFUSALS = (KafkaError._AUTHENTICATION, KafkaError._SSL)
_NO_TOPIC = (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC)


class TopicClient:
    """Connects at once, or raises a `UserError`. Later on it waits for a broker that has gone."""

    def __init__(self, settings: KafkaSettings, outages: Outages) -> None:
        self._settings, self._outages, self._topic = settings, outages, settings.topic
        self.name = f"kafka://{settings.brokers}/{settings.topic}"
        self._trouble: KafkaError | None = None
        self._is_reading = False
        hooks: dict[str, Any] = {"error_cb": self._hear, "logger": _NO_LOG}
        try:
            admin = AdminClient({**settings.for_admin, **hooks})
            self._consumer = Consumer({**settings.for_consumer, **hooks})
        except KafkaException as error:
            reason = self.reason(error.args[0])
            raise UserError(f"Kafka's client refuses --kafka-properties: {reason}.") from None
        try:
            with self._asking():
                self.identity, self.partitions = self._describe(admin)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._consumer.close()

    def reason(self, error: KafkaError) -> str:
        return self._settings.without_secrets(error.str()).partition(" (after ")[0].rstrip(".")

    def edges(self, partitions: Iterable[int], *, last: bool = False) -> dict[int, int]:
        """The offset of each partition's oldest message, or the one after its `last`."""
        edge = OFFSET_END if last else OFFSET_BEGINNING
        with self._asking():
            found = self._consumer.offsets_for_times(
                self._places(dict.fromkeys(partitions, edge)), messages.FIRST_CONTACT_SECONDS
            )
            for place in found:
                if place.error:
                    raise KafkaException(place.error)
        return {place.partition: place.offset for place in found}

    def read_from(self, offsets: Mapping[int, int]) -> None:
        self._is_reading = True
        self._consumer.incremental_assign(self._places(offsets))

    def leave(self, partitions: Iterable[int]) -> None:
        self._consumer.incremental_unassign(self._places(dict.fromkeys(partitions, 0)))

    def consume(self, most: int) -> list[Message]:
        return self._consumer.consume(most, TICK_SECONDS)

    def known_end(self, partition: int) -> int:
        """The offset after a partition's last message, as of the last fetch."""
        place = TopicPartition(self._topic, partition)
        return self._consumer.get_watermark_offsets(place, cached=True)[1]

    def leaders(self) -> dict[int, bool]:
        """Whether each partition has a broker to serve it. Empty while none answers."""
        with suppress(KafkaException):
            topic = self._consumer.list_topics(self._topic, _ASKING_SECONDS).topics[self._topic]
            self._outages.regained(self.name)
            return _leaders(topic)
        return {}

    def _places(self, offsets: Mapping[int, int]) -> list[TopicPartition]:
        return [TopicPartition(self._topic, number, offset) for number, offset in offsets.items()]

    def _describe(self, admin: AdminClient) -> tuple[str, list[int]]:
        """What tells this topic from any other of its name, and its partitions."""
        seconds = messages.FIRST_CONTACT_SECONDS
        asked = admin.describe_topics(TopicCollection([self._topic]), request_timeout=seconds)
        answer = asked[self._topic]
        while not answer.done():
            admin.poll(0)
            if self._trouble and self._trouble.code() in _REFUSALS:
                raise KafkaException(self._trouble)
            time.sleep(0.01)
        topic, cluster = answer.result(), self._consumer.list_topics(self._topic, seconds)
        identity = f"{cluster.cluster_id}/{topic.topic_id}/{self._topic}"
        return identity, sorted(partition.id for partition in topic.partitions)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            cause: KafkaError = error.args[0]
            if cause.code() in _NO_TOPIC:
                raise UserError(f"There is no topic {self.name}. Check its name.") from None
            cause = self._trouble or cause if cause.code() == KafkaError._TIMED_OUT else cause
            raise UserError(
                f"Cannot read {self.name}: {self.reason(cause)}. Check the address, and the "
                "login and encryption in --kafka-properties."
            ) from None

    def _hear(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._trouble = error
        elif self._is_reading:
            self._outages.lost(self.name, self.reason(self._trouble or error))


def _leaders(topic: TopicMetadata) -> dict[int, bool]:
    return {number: partition.leader >= 0 for number, partition in topic.partitions.items()}
