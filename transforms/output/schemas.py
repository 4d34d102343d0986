"""The columns of every dataset. They are a contract: add to them, never change them."""

from collections.abc import Iterable

import pyarrow as pa

FORMAT_VERSION = 2

TIME = pa.timestamp("us", "UTC")
STRINGS = pa.list_(pa.string())

# Where an example came from. `example_sources` has one for each of `examples`.
SOURCE = pa.struct(
    {"id": pa.string(), "created_at": TIME, "author": pa.string(), "link": pa.string()}
)

REJECTED = pa.schema(
    {"source": pa.string(), "position": pa.int64(), "reason": pa.string(), "raw": pa.string()}
)
TOPICS = pa.schema(
    {"topic_id": pa.int64(), "keywords": STRINGS, "size": pa.int64(), "examples": STRINGS}
)
ASSIGNMENTS = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "topic_id": pa.int64(),
        "score": pa.float64(),
        "reason": pa.string(),
    }
)
ITEMSETS = pa.schema(
    {"topic_id": pa.int64(), "rank": pa.int64(), "words": STRINGS, "support": pa.int64()}
)
SUBTOPICS = pa.schema(
    {
        "subtopic_id": pa.int64(),
        **dict(zip(TOPICS.names, TOPICS.types, strict=True)),
        "label": pa.string(),
        "steadiness": pa.float64(),
        "wordsets": pa.list_(pa.struct({"words": STRINGS, "support": pa.int64()})),
        "example_sources": pa.list_(SOURCE),
    }
)
TOPIC_WORDS = pa.schema(
    {
        "topic_id": pa.int64(),
        "rank": pa.int64(),
        "word": pa.string(),
        "term": pa.string(),
        "weight": pa.float64(),
        "tokens": pa.float64(),
        "exclusivity": pa.float64(),
    }
)
COMPARISON = pa.schema(
    {
        "topics": pa.int64(),
        "perplexity": pa.float64(),
        "charged_perplexity": pa.float64(),
        "coherence": pa.float64(),
        "sweeps": pa.int64(),
        "training_documents": pa.int64(),
        "kept": pa.bool_(),
    }
)
SHARES = pa.schema(
    {
        "group": pa.string(),
        "topic_id": pa.int64(),
        "share": pa.float64(),
        "low": pa.float64(),
        "high": pa.float64(),
        "documents": pa.int64(),
        "group_documents": pa.int64(),
    }
)
TERMS = pa.field("terms", STRINGS)
# Every assignments/ ends with these, and then the columns of --keep. Format 1 has none of them.
CARRIED = ("author", "link")


def extended(schema: pa.Schema, /, **columns: pa.DataType) -> pa.Schema:
    """A shared schema with one pipeline's further columns."""
    return pa.schema([*schema, *columns.items()])


def with_carried(schema: pa.Schema, kept: Iterable[str] = ()) -> pa.Schema:
    """A schema with the columns that pass through from the input: strings, which may be null."""
    return extended(schema, **dict.fromkeys([*CARRIED, *kept], pa.string()))


def further_fields(keep: Iterable[str]) -> list[str]:
    """The fields that a transform was asked to keep, less those that it writes anyway."""
    fields = [keep] if isinstance(keep, str) else keep
    return [name for name in fields if name not in ("id", "text", *CARRIED)]


EXPORTED_LABEL = "topic_label"  # the column that an export adds to posts


def kept_columns(fields: Iterable[str], beside: pa.Schema) -> dict[str, str]:
    """The column for each kept field: its own name, or `input_NAME` if `beside` has that.

    Letter case makes no difference, as it makes none to SQL.

    >>> kept_columns(["year", "Score"], ASSIGNMENTS)
    {'year': 'year', 'Score': 'input_Score'}
    """
    taken, columns = {*beside.names, *CARRIED, TERMS.name, EXPORTED_LABEL}, {}
    for field in dict.fromkeys(fields):
        column = field
        while column.casefold() in taken:
            column = f"input_{column}"
        columns[field] = column
        taken.add(column.casefold())
    return columns


STREAM_TOPICS = extended(
    TOPICS,
    slot_start=TIME,
    slot_end=TIME,
    rank=pa.int64(),
    score=pa.float64(),
    first_seen=TIME,
    trend=pa.string(),
    slot_posts=pa.int64(),
    key=pa.string(),
    label=pa.string(),
    headline=pa.string(),
    example_sources=pa.list_(SOURCE),
)
STREAM_ASSIGNMENTS = extended(
    ASSIGNMENTS, created_at=TIME, key=pa.string(), agent_id=pa.int64(), late=pa.bool_()
)
MERGES = pa.schema(
    {"time": TIME, "topic_id": pa.int64(), "merged_into": pa.int64(), "key": pa.string()}
)
STORIES = pa.schema(
    {
        "topic_id": pa.int64(),
        "label": pa.string(),
        "headline": pa.string(),
        "began": TIME,
        "peak": TIME,
        "ended": TIME,
        "size": pa.int64(),
        "authors": pa.int64(),
        "score": pa.float64(),
        "keywords": STRINGS,
        "examples": STRINGS,
        "example_sources": pa.list_(SOURCE),
        "merged_ids": pa.list_(pa.int64()),
        "key": pa.string(),
    }
)
TIMELINE = pa.schema(
    {"topic_id": pa.int64(), "slot_start": TIME, "posts": pa.int64(), "key": pa.string()}
)
ALERTS = pa.schema(
    {
        "id": pa.string(),
        "time": TIME,
        "topic_id": pa.int64(),
        "watch": pa.string(),
        "label": pa.string(),
        "headline": pa.string(),
        "keywords": STRINGS,
        "size": pa.int64(),
        "key": pa.string(),
    }
)
WATCHES = pa.schema(
    {"watch": pa.string(), "slot_start": TIME, "posts": pa.int64(), "key": pa.string()}
)
LEFT_OUT = ("empty", "duplicate")
SLOTS = pa.schema(
    {"slot_start": TIME, "posts": pa.int64()}
    | dict.fromkeys(LEFT_OUT, pa.int64())
    | {"key": pa.string()}
)
# The lists of a row are parallel. A post counts once for a term, under its first word for it.
WORDS = pa.schema(
    {
        "slot_start": TIME,
        "words": STRINGS,
        "terms": pa.list_(pa.int64()),
        "posts": pa.list_(pa.int32()),
        "key": pa.string(),
    }
)
# What a stream's detector gives. A run may add columns to the assignments.
STREAM_DATASETS = {
    "assignments": STREAM_ASSIGNMENTS,
    "merges": MERGES,
    "slots": SLOTS,
    "words": WORDS,
    "timeline": TIMELINE,
    "watches": WATCHES,
    "alerts": ALERTS,
    "stories": STORIES,
    "topics": STREAM_TOPICS,
}
# The column that dates each one's rows.
TIME_COLUMNS = dict.fromkeys(STREAM_DATASETS, "slot_start")
TIME_COLUMNS |= {
    "assignments": "created_at",
    "merges": "time",
    "alerts": "time",
    "stories": "ended",
}
STORY_ORDER = [("score", "descending"), ("topic_id", "ascending")]


def stream_schemas(with_terms: bool, kept: Iterable[str] = ()) -> dict[str, pa.Schema]:
    """Those of a run's folder."""
    assignments = stream_assignments(with_terms, kept)
    return STREAM_DATASETS | {"assignments": assignments, "rejected": REJECTED}


def stream_assignments(with_terms: bool, kept: Iterable[str] = ()) -> pa.Schema:
    return with_carried(
        STREAM_ASSIGNMENTS.append(TERMS) if with_terms else STREAM_ASSIGNMENTS, kept
    )
