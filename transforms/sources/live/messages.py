"""What the readers of Kafka and WebSockets share: a message is a record, and a server may go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from transforms.feedback import log
from transforms.sources.chunks import Chunk, ReadOptions
from transforms.sources.files.content import Lines, is_utf8
from transforms.sources.files.json_lines import JsonLinesReader
from transforms.sources.records.batches import Origin, RawRecords
from transforms.sources.records.finishing import finish

FIRST_CONTACT_SECONDS = 10  # a server that has not answered by then was probably mistyped


@dataclass
class Outages:
    """Hears of a feed's troubles. `warn` is for a loss, which the run should put on record."""

    warn: Callable[[str], None] = log.warning
    reconnects: int = 0
    is_away: bool = False

    def lost(self, name: str, reason: str) -> None:
        if not self.is_away:
            log.warning(f"Lost {name}: {reason}. Trying again until it is back.")
        self.is_away = True

    def regained(self, name: str) -> None:
        if self.is_away:
            log.info(f"Reading {name} again.")
            self.is_away, self.reconnects = False, self.reconnects + 1


def read_messages(
    messages: Sequence[bytes], origin: Origin, options: ReadOptions, before: int = 0
) -> tuple[RawRecords, Chunk]:
    """Read each message as one line of JSON. Their positions go on from `before`."""
    if not is_utf8(options.encoding):
        messages = [each.decode(str(options.encoding), "replace").encode() for each in messages]
    data = b"\n".join([*messages, b""])
    if data.count(b"\n") > len(messages):
        data = b"\n".join([*(each.strip().replace(b"\n", b" ") for each in messages), b""])
    batch = JsonLinesReader(origin, options, before).read(Lines(data, False, len(data)))
    batch.stored_bytes = len(data)
    return batch, finish(batch, options, lambda: options.date_order)
