"""Topic detection as a step of a Beam pipeline."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import AsIter, AsSingleton, TaggedOutput
from apache_beam.transforms import window
from apache_beam.typehints.decorators import IOTypeHints
from apache_beam.utils.timestamp import Duration, Timestamp
from numpy.typing import NDArray

from stateful.dates import believable, bulk_of
from stateful.dofn import DATASETS, Arrival, DetectInPartition
from stateful.elements import Outcome
from stateful.partitions import Partition, partition_posts
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.settings import Settings
from transforms.errors import UserError
from transforms.output import schemas
from transforms.sources import times_of
from transforms.strings import as_text
from transforms.text import TextOptions
from transforms.text.beam import TokenizeTexts

BATCH_POSTS, BATCH_CHARACTERS = 16_384, 4 << 20
_POST = pa.schema(
    {"id": pa.string(), "text": pa.string(), "created_at": schemas.TIME, "key": pa.string()}
)


class Detected(NamedTuple):
    """PCollections of Arrow tables, with the columns of the datasets of the same names."""

    topics: beam.PCollection
    assignments: beam.PCollection
    merges: beam.PCollection
    rejected: beam.PCollection


class Extent(NamedTuple):
    """The dates of a bounded input. A post before `start`, or from `end` on, is a stray."""

    start: int
    end: int


class DetectTopics(beam.PTransform):
    """Find the topics of each timeslot in posts, bounded or not, by ComStreamClust.

    A post is a dict, a Beam row, or a JSON object as bytes or a string, and its time is the
    element's timestamp. A slot is reported when the watermark passes its end. Durations are in
    seconds, and the further `settings` are the fields of `Settings`:

        found = posts | DetectTopics(timeslot=300, key_field="lang")
        found.topics | beam.FlatMap(lambda table: table.to_pylist()) | beam.Map(print)
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        id_field: str = "id",
        text_field: str = "text",
        key_field: str | None = None,
        reset_every: float | None = None,
        language: str | None = None,
        stopwords: Iterable[str] = (),
        with_terms: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__()
        method = Settings.of_preset(preset, **settings)
        text = TextOptions(language, frozenset(stopwords), **method.text_settings)
        self._plan = Plan(method, text, key_field, reset_every, with_terms)
        self._fields = id_field, text_field, key_field

    def default_type_hints(self) -> IOTypeHints:
        return IOTypeHints.empty()  # Beam would warn that `Detected` is no PCollection

    def expand(self, posts: beam.PCollection) -> Detected:
        tables, rejected = (
            posts
            | "Leave any windows" >> beam.WindowInto(window.GlobalWindows())
            | "Batch" >> beam.ParDo(_Batch(*self._fields)).with_outputs("rejected", main="tables")
        )
        extent = None
        if posts.is_bounded:
            times = AsIter(tables | "Take times" >> beam.Map(times_of).with_output_types(Any))
            start = posts.pipeline | "Start" >> beam.Impulse()
            extent = AsSingleton(start | "Find the extent" >> beam.Map(_extent_of, times))
        outcomes = (
            tables
            | "Detect" >> DetectInTables(self._plan, extent)
            | "Leave the reset windows" >> beam.WindowInto(window.GlobalWindows())
        )
        found = {
            name: outcomes | f"Take {name}" >> beam.FlatMap(_table_of, name) for name in DATASETS
        }
        return Detected(**found, rejected=rejected)


class DetectInTables(beam.PTransform):
    """Tables of posts in any order to `Outcome`s. Cleaning is parallel even with one key.

    `extent` is an `Extent` or a side input of one, and None for an unbounded input.
    """

    def __init__(self, plan: Plan, extent: Extent | AsSingleton | None) -> None:
        super().__init__()
        self._plan, self._extent = plan, extent

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        return (
            tables
            | "Clean" >> TokenizeTexts(self._plan.text)
            | "Partition" >> beam.FlatMap(_partition, self._plan, self._extent)
            | "Cluster" >> Cluster(self._plan, may_be_late=self._extent is None)
        )


class Cluster(beam.PTransform):
    """Elements made by `addressed` to `Outcome`s.

    Once a fixed window is over, a runner drops its posts or forgets that it had any, and Prism
    does so whatever lateness is allowed. So posts that `may_be_late` stay in the global window,
    where their partition's name alone keeps the reset windows apart.
    """

    def __init__(self, plan: Plan, content: type = Arrival, *, may_be_late: bool = False) -> None:
        super().__init__()
        self._plan, self._content, self._may_be_late = plan, content, may_be_late

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        if self._plan.reset_span and not self._may_be_late:
            windows = window.FixedWindows(Duration(micros=self._plan.reset_span))
            elements |= "Window" >> beam.WindowInto(windows)
        # A runner finds state by the encoded key, so that needs a coder that the runner knows.
        elements.element_type = beam.typehints.KV[str, self._content]
        detect = beam.ParDo(DetectInPartition(self._plan))
        return elements | "Agents" >> detect.with_input_types(elements.element_type)


def addressed(partition: Partition, content: object, time: int) -> window.TimestampedValue:
    """An element for `Cluster`. Its `time` must lie in the partition's window."""
    return window.TimestampedValue((partition.name, content), Timestamp(micros=time))


def _extent_of(_: bytes, batches: Iterable[NDArray[np.int64]]) -> Any:
    times = np.concatenate([np.empty(0, np.int64), *batches])
    if not len(times):
        return Extent(0, 0)
    earliest, latest = believable(*bulk_of(times))
    return Extent(earliest, int(times[times <= latest].max()) + 1)


def _partition(batch: Any, plan: Plan, extent: Any) -> Any:
    rows, tokens = batch
    times = times_of(rows)
    due = np.clip(times, extent.start, extent.end - 1) if extent else times
    for partition, posts in partition_posts(Posts(rows, tokens, due, due != times), plan):
        arrival = Arrival(posts, extent.end if extent else None)
        yield addressed(partition, arrival, arrival.first)


def _table_of(outcome: Outcome, name: str) -> Iterator[pa.Table]:
    if table := getattr(outcome.findings, name):
        yield table


class _Batch(beam.DoFn):
    """Gather a bundle's posts into tables. `BatchElements` would lose their event times.

    One bad message must not stop an endless job, so it goes to an output of its own.
    """

    def __init__(self, id_field: str, text_field: str, key_field: str | None) -> None:
        self._id_field, self._text_field, self._key_field = id_field, text_field, key_field

    def start_bundle(self) -> None:
        self._rows: list[dict[str, Any]] = []
        self._characters = 0

    def process(self, post: Any, timestamp: Any = beam.DoFn.TimestampParam) -> Iterator[Any]:
        if timestamp.micros <= window.MIN_TIMESTAMP.micros + 1_000:
            raise UserError("A post has no event time. Wrap each in a TimestampedValue.")
        try:
            fields = _fields_of(post)
        except (ValueError, RecursionError):
            yield _rejection(post, "not a JSON object")
            return
        for name in (self._id_field, self._text_field):
            if name not in fields:
                yield _rejection(post, f"no field {name}")
                return
        key, text = fields.get(self._key_field), as_text(fields[self._text_field])
        self._rows.append(
            {
                "id": as_text(fields[self._id_field]),
                "text": text,
                "created_at": timestamp.micros,
                "key": None if key is None else as_text(key),
            }
        )
        self._characters += len(text)
        if len(self._rows) == BATCH_POSTS or self._characters >= BATCH_CHARACTERS:
            yield self._table()

    def finish_bundle(self) -> Iterator[Any]:
        if self._rows:
            yield self._table()

    def _table(self) -> Any:
        rows = pa.Table.from_pylist(self._rows, _POST)
        self.start_bundle()
        earliest = Timestamp(micros=int(times_of(rows).min()))
        return window.GlobalWindows.windowed_value(rows, earliest)


def _fields_of(post: Any) -> Mapping[Any, Any]:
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


def _rejection(post: Any, reason: str) -> TaggedOutput:
    raw = post.decode(errors="replace") if isinstance(post, bytes) else as_text(post)
    row = {"reason": reason, "raw": raw}
    return TaggedOutput("rejected", pa.Table.from_pylist([row], schemas.REJECTED))
