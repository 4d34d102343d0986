"""What a reader is asked for, what it hands back, and the limits that it keeps."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.output import schemas
from transforms.output.schemas import REJECTED, TIME

BLOCK_BYTES = 4 << 20  # few, long calls into Arrow: each return has to wait for the GIL
MAX_RECORD_BYTES = 32 << 20
MAX_RAW_CHARACTERS = 10_000
_QUOTED_CHARACTERS = 100

TOO_LONG = f"the record is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB"
NOT_JSON = "the record is not valid JSON"
BLANK = "blank"


@dataclass(frozen=True)
class ReadOptions:
    """A field that is not named is recognised. A name with dots reaches into nested records."""

    timed: bool = False  # posts need a time; documents do not
    id_field: str | None = None
    text_field: str | None = None  # or several, with commas between them
    time_field: str | None = None
    key_field: str | None = None  # any further field, read as a string into `key`
    author_field: str | None = None
    keep: tuple[str, ...] = ()  # further fields, each read as a string into a column of its own
    encoding: str | None = None
    date_order: str | None = None  # "dmy" or "mdy", for dates such as 01/02/2024
    # A run or model of format 1 knows records by the ids and texts that it read: with no title,
    # and with placeholders and copyright notices.
    format_1: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep", tuple(self.keep or ()))  # JSON gives a list

    @cached_property
    def kept(self) -> dict[str, str]:
        """The column of each field in `keep`. `id` and the like are in every row already."""
        own = {"id": self.id_field, "text": self.text_field, "author": self.author_field}
        own |= {"created_at": self.time_field} if self.timed else {}
        fields = [name for name in self.keep if name not in own or own[name] not in (None, name)]
        output = schemas.STREAM_ASSIGNMENTS if self.timed else schemas.ASSIGNMENTS
        return schemas.kept_columns(fields, output)

    @cached_property
    def schema(self) -> pa.Schema:
        """The columns of `Chunk.rows`. Those from `key` on may be null."""
        columns = {"id": pa.string(), "text": pa.string()}
        if self.timed:
            columns["created_at"] = TIME
        if self.key_field:
            columns["key"] = pa.string()
        return schemas.with_carried(pa.schema(columns), self.kept.values())


@dataclass(frozen=True)
class Chunk:
    """A stretch of the input. Each of its records is in `rows`, `rejected` or `skipped`."""

    rows: pa.Table
    rejected: pa.Table
    skipped: dict[str, int]  # records that are no posts, such as delete notices, by kind
    stored_bytes: int  # how much of the stored file this used up, for progress

    @classmethod
    def empty(cls, options: ReadOptions, stored_bytes: int = 0) -> "Chunk":
        return cls(options.schema.empty_table(), REJECTED.empty_table(), {}, stored_bytes)

    def joined(self, later: "Chunk") -> "Chunk":
        return Chunk(
            pa.concat_tables([self.rows, later.rows]).combine_chunks(),
            pa.concat_tables([self.rejected, later.rejected]).combine_chunks(),
            dict(Counter(self.skipped) + Counter(later.skipped)),
            self.stored_bytes + later.stored_bytes,
        )


def times_of(rows: pa.Table) -> NDArray[np.int64]:
    """The posts' times, in microseconds."""
    return rows["created_at"].to_numpy().view(np.int64)


def nothing_usable(rejected: pa.Table, skipped: Mapping[str, int]) -> UserError:
    """The error for an input with no usable record, naming the commonest cause."""
    if not rejected.num_rows:
        counts = [f"{kind}: {count:,}" for kind, count in skipped.items() if kind != BLANK]
        found = f"holds no posts or documents ({', '.join(counts)})" if counts else "is empty"
        return UserError(f"The input {found}. Check --input.")
    reasons = rejected["reason"].to_pylist()
    reason = Counter(reasons).most_common(1)[0][0]
    first = rejected.slice(reasons.index(reason), 1).to_pylist()[0]
    if reason == NOT_JSON:
        reason += "; a pipe or a .jsonl file needs one JSON object on each line"
    source = "the pipe" if first["source"] == "-" else first["source"]
    return UserError(
        f"No usable record in {source}: {reason}. "
        f"Record {first['position']:,} starts {first['raw'][:_QUOTED_CHARACTERS]!r}."
    )
