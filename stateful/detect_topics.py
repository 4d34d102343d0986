"""Topic detection as a step of a Beam pipeline."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import AsIter, AsSingleton
from apache_beam.transforms.window import GlobalWindows, TimestampedValue
from apache_beam.typehints.decorators import IOTypeHints
from apache_beam.utils.timestamp import Timestamp
from numpy.typing import NDArray

from stateful.dofn import DetectInPartitions, addressed
from stateful.elements import Delivery, PartitionOutput
from stateful.messages import GatherPosts
from stateful.partitions import partition_posts
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.results.naming import named
from stateful.results.rows import DATASETS
from stateful.settings import ALERT_POSTS, MILLISECOND, Settings, as_watches, microseconds
from stateful.timing.dates import believable, bulk_of
from transforms.output.schemas import STREAM_ASSIGNMENTS, TIME_COLUMNS, further_fields, kept_columns
from transforms.sources import times_of
from transforms.text import TextOptions
from transforms.text.beam import CleanTexts, SplitHashtags, Tokenize, Tokenized


class Detected(NamedTuple):
    """PCollections of Arrow tables, with the columns of the datasets of the same names.

    The rows of a table belong to one slot, and its timestamp is that slot's last millisecond.
    On an unbounded input a story comes again whenever it has changed.
    """

    topics: beam.PCollection
    assignments: beam.PCollection
    merges: beam.PCollection
    rejected: beam.PCollection
    stories: beam.PCollection
    timeline: beam.PCollection
    slots: beam.PCollection
    words: beam.PCollection
    alerts: beam.PCollection
    watches: beam.PCollection


class Extent(NamedTuple):
    """The dates of a bounded input. A post before `start`, or from `end` on, is a stray."""

    start: int
    end: int


class DetectTopics(beam.PTransform):
    """Find the topics of each timeslot in posts, bounded or not.

    The method is ComStreamClust (Najafi et al. 2020): each post joins the nearest of some agents,
    which hold recent posts and exchange those that no longer fit. A post is a dict, a Beam row, or
    a JSON object as bytes or a string, and its time is the element's timestamp. A slot is reported
    when the watermark reaches its end.

    Args:
        preset: "paper-covid" or "paper-facup", for the paper's own method and values.
        id_field, text_field: the fields of a post's id and text. Several texts are joined.
        author_field: the field of its author, which like `link` goes into the assignments.
        keep: further fields to carry there, as strings. One that has the name of an output column
            becomes `input_NAME`.
        key_field: keep separate topics for each value of this field.
        reset_every: start afresh at this interval, in seconds.
        language: such as "en". The default is to find each text's own.
        stopwords: further words to ignore.
        arabic_stemmer: as in `TextOptions`.
        watch: narratives to count and raise alerts for, such as {"masks": "mask, face covering"}.
        alert_posts: how many of about the last 500 posts an alert needs.
        with_terms: add each post's terms to the assignments.
        **settings: the fields of `Settings`, such as `timeslot` in seconds.

    >>> posts = [{"id": n, "text": "River flood closes bridge"} for n in range(3)]
    >>> with beam.Pipeline("FnApiRunner") as pipeline:
    ...     stamped = pipeline | beam.Create(posts) | beam.Map(TimestampedValue, 1_700_000_000)
    ...     found = stamped | DetectTopics(timeslot=300)
    ...     _ = found.topics | beam.Map(lambda table: print(table["size"].to_pylist()))
    [3]
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        id_field: str = "id",
        text_field: str | Iterable[str] = "text",
        author_field: str = "author",
        keep: Iterable[str] = (),
        key_field: str | None = None,
        reset_every: float | None = None,
        language: str | None = None,
        stopwords: Iterable[str] = (),
        arabic_stemmer: str = TextOptions.arabic_stemmer,
        with_terms: bool = False,
        watch: Mapping[str, str | Iterable[str]] | None = None,
        alert_posts: int = ALERT_POSTS,
        **settings: Any,
    ) -> None:
        super().__init__()
        method = Settings.of_preset(preset, **settings)
        text = TextOptions(
            language, frozenset(stopwords), arabic_stemmer=arabic_stemmer, **method.text_settings
        )
        kept = kept_columns(further_fields(keep), STREAM_ASSIGNMENTS)
        alerts = as_watches(watch), alert_posts
        columns = with_terms, tuple(kept.values())
        self._plan = Plan(method, text, key_field, reset_every, *columns, *alerts)
        texts = text_field.split(",") if isinstance(text_field, str) else list(text_field)
        carried = {"author": author_field, "link": "link"} | {c: f for f, c in kept.items()}
        self._fields = id_field, texts, key_field, carried

    def default_type_hints(self) -> IOTypeHints:
        return IOTypeHints.empty()  # Beam would warn that `Detected` is no PCollection

    def expand(self, posts: beam.PCollection) -> Detected:
        gather = beam.ParDo(GatherPosts(*self._fields)).with_output_types(Any)
        tables, rejected = (
            posts
            | "Leave any windows" >> beam.WindowInto(GlobalWindows())
            | "Batch" >> gather.with_outputs("rejected", main="tables")
        )
        extent = None
        if posts.is_bounded:
            start = posts.pipeline | "Start" >> beam.Impulse()
            times = AsIter(tables | "Take times" >> beam.Map(times_of).with_output_types(Any))
            find = beam.Map(_extent_of, times).with_input_types(Any, Any).with_output_types(Any)
            extent = AsSingleton(start | "Find the extent" >> find)
        outputs = (
            tables
            | "Clean" >> CleanTexts(self._plan.text)
            | "Split hashtags" >> SplitHashtags(self._plan.text)
            | "Tokenize" >> Tokenize(self._plan.text)
            | "Route" >> RouteTables(self._plan, extent)
            | "Detect" >> DetectInPartitions(self._plan, may_be_late=extent is None)
            | "Leave the reset windows" >> beam.WindowInto(GlobalWindows())
        )
        found = {}
        for name in DATASETS:
            by_slot = beam.FlatMap(_by_slot, name, self._plan).with_output_types(Any)
            found[name] = outputs | f"Take {name}" >> by_slot
            if posts.is_bounded:
                found[name] |= f"Keep {name} in time" >> _HoldWatermark()
        return Detected(**found, rejected=rejected)


@dataclass
class RouteTables(beam.PTransform):
    """`Tokenized` tables of posts, in any order, to a `Delivery` for each of their partitions.

    `extent` is an `Extent` or a side input of one, and None for an unbounded input.
    """

    plan: Plan
    extent: Extent | AsSingleton | None

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        route = beam.FlatMap(_deliveries, self.plan, self.extent)
        return tables | "Partition" >> route.with_input_types(Any, Any, Any).with_output_types(Any)


class _HoldWatermark(beam.PTransform):
    """A bounded input's rows come at the end of time, but are stamped with their slots.

    An empty branch that waits for them all keeps a later step's windows from closing without them.
    """

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        sizes = AsIter(tables | "Count" >> beam.Map(len))
        wait = beam.FlatMap(lambda _, sizes: [], sizes).with_output_types(Any)
        nothing = tables.pipeline | "Start" >> beam.Impulse() | "Wait" >> wait
        return (tables, nothing) | "Join" >> beam.Flatten()


def _extent_of(_: bytes, batches: Iterable[NDArray[np.int64]]) -> Extent:
    times = np.concatenate([np.empty(0, np.int64), *batches])
    if not len(times):
        return Extent(0, 0)
    earliest, latest = believable(*bulk_of(times))
    return Extent(earliest, int(times[times <= latest].max()) + 1)


def _deliveries(
    table: Tokenized[pa.Table], plan: Plan, extent: Extent | None
) -> Iterator[TimestampedValue]:
    times = times_of(table.batch)
    due = np.clip(times, extent.start, extent.end - 1) if extent else times
    posts = Posts(table.batch, table.tokens, due, due != times)
    for partition, share in partition_posts(posts, plan):
        yield addressed(partition, Delivery(share, extent.end if extent else None))


def _by_slot(output: PartitionOutput, dataset: str, plan: Plan) -> Iterator[TimestampedValue]:
    if not (table := output.rows.tables.get(dataset)):
        return
    (table,), span = named([table], plan.text), microseconds(plan.settings.timeslot)
    slots = table[TIME_COLUMNS[dataset]].to_numpy().view(np.int64) // span
    order = np.argsort(slots, kind="stable")
    table = table.combine_chunks()
    for rows in np.split(order, np.flatnonzero(np.diff(slots[order])) + 1):
        last_instant = (int(slots[rows[0]]) + 1) * span - MILLISECOND
        yield TimestampedValue(table.take(rows), Timestamp(micros=last_instant))
