"""Read a Kafka topic or a WebSocket from the place that the run has in it."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec

from pipelines.local.position import InputPosition, seen_feed
from pipelines.local.resuming import opened
from pipelines.local.unread import refuse_if_unfinished
from transforms.errors import UserError
from transforms.feedback import log
from transforms.sources import Chunk, ReadOptions
from transforms.sources.live.addresses import KAFKA, public_name, scheme_of
from transforms.sources.live.kafka_settings import KafkaSettings
from transforms.sources.live.messages import Outages
from transforms.sources.records.batches import Origin


def served_chunks(
    address: str,
    kafka_properties: str | None,
    options: ReadOptions,
    position: InputPosition,
    outages: Outages,
) -> Iterator[Chunk]:
    """Connects at once, so that a wrong address changes nothing in the run."""
    refuse_if_unfinished(position)
    kind = KAFKA if scheme_of(address) == KAFKA else "websocket"
    origin, start = _origin(kind, public_name(address), position), position.served.get(kind)
    arrivals: Generator[tuple[Chunk, Mapping[str, object]]]
    if kind == KAFKA:
        settings = KafkaSettings.of(address, kafka_properties)
        if not find_spec("confluent_kafka"):
            raise UserError("kafka:// needs confluent-kafka. Install topictide's extra [kafka].")
        from transforms.sources.live.kafka import read_kafka

        arrivals = read_kafka(settings, origin, options, start, outages)
    else:
        from transforms.sources.live.websocket import read_websocket

        arrivals = read_websocket(address, origin, options, start, outages)
    position.served[kind] = next(arrivals)[1]
    log.info(f"Reading {origin.source}. Ctrl-C stops.")

    def chunks() -> Iterator[Chunk]:
        with closing(arrivals):
            for chunk, place in opened(arrivals):
                if place:
                    position.served[kind] = place
                yield chunk

    return chunks()


def _origin(kind: str, name: str, position: InputPosition) -> Origin:
    """The same on every resume, since posts with no id get theirs from it."""
    origin, key = Origin(name, kind), f"{kind}://"
    if key not in position.seen:
        origin = position.named(origin, is_first=not (position.names or position.source))
        position.seen[key] = seen_feed(origin)
    return replace(origin, name=position.seen[key]["name"], alone=position.seen[key]["alone"])
