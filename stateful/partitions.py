"""Share posts out to agent sets: one for each key and each fixed window."""

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stateful.plan import Plan
from stateful.posts import END, Posts


class Partition(NamedTuple):
    key: str | None = None
    window_start: int | None = None

    @classmethod
    def named(cls, name: str) -> "Partition":
        return cls(*json.loads(name))

    @property
    def name(self) -> str:
        return json.dumps(self)

    @property
    def first_topic(self) -> int:
        """Where its topic ids start: at random among 2^62, so no two partitions meet."""
        if self == Partition():
            return 0
        return int.from_bytes(hashlib.sha256(self.name.encode()).digest()[:8]) >> 2

    def end(self, plan: Plan) -> int:
        if self.window_start is None or plan.reset_span is None:
            return END
        return self.window_start + plan.reset_span


def partition_posts(posts: Posts, plan: Plan) -> Iterator[tuple[Partition, Posts]]:
    """A post that is too late for its own window goes by its due time to the open one."""
    span = plan.reset_span
    if not plan.key_field and not span:
        yield Partition(), posts
        return
    count = len(posts.rows)
    keys = posts.rows["key"] if plan.key_field else pa.nulls(count, pa.string())
    starts = posts.due // span * span if span else pa.nulls(count, pa.int64())
    table = pa.table({"key": keys, "start": starts, "row": np.arange(count)})
    groups = table.group_by(["key", "start"], use_threads=False).aggregate([("row", "list")])
    for key, start, rows in zip(groups["key"], groups["start"], groups["row_list"], strict=True):
        yield Partition(key.as_py(), start.as_py()), posts.take(rows.values.to_numpy())
