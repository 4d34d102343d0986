"""The timeline's periods and the posts in each. A period is one slot, or several in a long run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output.datasets import read_parts

MAX_PERIODS = 3000
MAX_KEYS = 20
_BATCH_ROWS = 10_000
_MAX_GROWTH = 3  # of a period in one step, to reach a round length
_MINUTE = 60_000_000
_ROUND_LENGTHS = [
    minutes * _MINUTE for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
]


@dataclass(frozen=True)
class Scope:
    """The part of a stream run to report on: one key, and the slots that touch [since, until)."""

    key: str | None = None
    since: datetime | None = None
    until: datetime | None = None


EVERYTHING = Scope()


@dataclass(frozen=True)
class Periods:
    """Times and lengths are in microseconds. Only periods that have topics are listed."""

    slot_length: int
    length: int
    starts: NDArray[np.int64]
    keys: list[str]  # the busiest, which get a view of their own
    key_count: int

    def locate(self, rows: pa.Table) -> tuple[pa.Table, NDArray[np.intp], NDArray[np.intp]]:
        """The rows that lie in a period, each one's period, and its place in `keys` or -1.

        A live run may have written further slots since the periods were found.
        """
        starts = microseconds(rows["slot_start"]) // self.length * self.length
        known = np.isin(starts, self.starts)
        rows = rows if known.all() else rows.filter(known)
        keys = pc.index_in(rows["key"], pa.array(self.keys, pa.string())).fill_null(-1)
        return rows, np.searchsorted(self.starts, starts[known]), keys.to_numpy().astype(np.intp)


def microseconds(times: pa.ChunkedArray) -> NDArray[np.int64]:
    return times.cast(pa.int64()).to_numpy()


def read_topics(folder: str, scope: Scope, columns: Sequence[str]) -> Iterator[pa.Table]:
    """The rows of topics/ in scope, with their slot and key, in batches of a useful size."""
    held: list[pa.Table] = []
    rows = 0
    for part in read_parts(folder, "topics", ["slot_start", "slot_end", "key", *columns]):
        if scope.key is not None:
            part = part.filter(pc.equal(part["key"], scope.key))
        if scope.since:
            part = part.filter(pc.greater(part["slot_end"], scope.since))
        if scope.until:
            part = part.filter(pc.less(part["slot_start"], scope.until))
        held.append(part)
        rows += len(part)
        if rows >= _BATCH_ROWS:
            yield pa.concat_tables(held)
            held, rows = [], 0
    if rows:
        yield pa.concat_tables(held)


def find_periods(folder: str, scope: Scope) -> Periods | None:
    """Periods of the shortest length that makes at most `MAX_PERIODS`. None if there is no slot."""
    slots = np.empty(0, np.int64)
    slot_length = 0
    key_posts: Counter[str] = Counter()
    for batch in read_topics(folder, scope, ["rank", "slot_posts"]):
        leaders = batch.filter(pc.equal(batch["rank"], 1))
        starts = microseconds(leaders["slot_start"])
        slots = np.union1d(slots, starts)
        slot_length = int((microseconds(leaders["slot_end"]) - starts).max(initial=slot_length))
        keyed = leaders.filter(leaders["key"].is_valid())
        for key, posts in zip(
            keyed["key"].to_pylist(), keyed["slot_posts"].to_pylist(), strict=True
        ):
            key_posts[key] += posts
    if not len(slots):
        return None

    length = slot_length
    while len(starts := np.unique(slots // length) * length) > MAX_PERIODS:
        fitting = (
            n for n in _ROUND_LENGTHS if length < n <= _MAX_GROWTH * length and n % slot_length == 0
        )
        length = next(fitting, 2 * length)
    busiest = sorted(key_posts, key=lambda key: (-key_posts[key], key))[:MAX_KEYS]
    return Periods(slot_length, length, starts, busiest, len(key_posts))
