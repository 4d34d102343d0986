"""From single posts, as a Beam source gives them, to Arrow tables."""

import json
from collections.abc import Iterator, Mapping

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import TaggedOutput
from apache_beam.transforms import window
from apache_beam.utils.timestamp import Timestamp
from apache_beam.utils.windowed_value import WindowedValue

from stateful.settings import MILLISECOND
from transforms.errors import UserError
from transforms.output import schemas
from transforms.sources import times_of
from transforms.sources.records.batches import carried_as_text
from transforms.strings import as_text

BATCH_POSTS, BATCH_CHARACTERS = 16_384, 4 << 20
_POST = pa.schema(
    {"id": pa.string(), "text": pa.string(), "created_at": schemas.TIME, "key": pa.string()}
)


class GatherPosts(beam.DoFn):
    """Gather a bundle's posts into tables. `BatchElements` would lose their event times.

    One bad message must not stop an endless job, so it goes to an output of its own.
    """

    def __init__(
        self, id_field: str, text_fields: list[str], key_field: str | None, carried: dict[str, str]
    ) -> None:
        """`carried` has the field for `author`, `link` and each kept column."""
        self._id_field, self._text_fields, self._key_field = id_field, text_fields, key_field
        self._carried = carried

    def start_bundle(self) -> None:
        self._rows: list[dict[str, str | int | None]] = []
        self._characters = 0

    def process(
        self, post: object, timestamp: Timestamp = beam.DoFn.TimestampParam
    ) -> Iterator[WindowedValue | TaggedOutput]:
        if timestamp.micros <= window.MIN_TIMESTAMP.micros + MILLISECOND:
            raise UserError("A post has no event time. Wrap each in a TimestampedValue.")
        try:
            fields = _fields_of(post)
        except (ValueError, RecursionError):
            yield _rejection(post, "not a JSON object")
            return
        for names in ([self._id_field], self._text_fields):
            if fields.keys().isdisjoint(names):
                yield _rejection(post, f"no field {names[0]}")
                return
        key, texts = fields.get(self._key_field), map(fields.get, self._text_fields)
        text = "\n".join(filter(None, map(as_text, texts)))
        self._rows.append(
            {
                "id": as_text(fields[self._id_field]),
                "text": text,
                "created_at": timestamp.micros,
                "key": None if key is None else as_text(key),
                **{c: carried_as_text(fields.get(f), c) or None for c, f in self._carried.items()},
            }
        )
        self._characters += len(text)
        if len(self._rows) == BATCH_POSTS or self._characters >= BATCH_CHARACTERS:
            yield self._table()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if self._rows:
            yield self._table()

    def _table(self) -> WindowedValue:
        rows = pa.Table.from_pylist(self._rows, schemas.with_carried(_POST, self._carried))
        self.start_bundle()
        earliest = Timestamp(micros=int(times_of(rows).min()))
        return window.GlobalWindows.windowed_value(rows, earliest)


def _fields_of(post: object) -> Mapping[str | None, object]:
    if isinstance(post, Mapping):
        return post
    if hasattr(post, "_asdict"):
        return post._asdict()
    if not isinstance(post, bytes | str | None):
        raise UserError(
            f"A post is a {type(post).__name__}. Give dicts, Beam rows or JSON. "
            "After Kafka, beam.Values() takes the JSON out of its pairs."
        )
    fields = json.loads(post or "")
    if not isinstance(fields, dict):
        raise ValueError(post)
    return fields


def _rejection(post: object, reason: str) -> TaggedOutput:
    raw = post.decode(errors="replace") if isinstance(post, bytes) else as_text(post)
    row = {"reason": reason, "raw": raw}
    return TaggedOutput("rejected", pa.Table.from_pylist([row], schemas.REJECTED))
