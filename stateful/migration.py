"""Bring a partition's state from an earlier format of checkpoint up to today's."""

from typing import Any

import pyarrow as pa

from stateful import snapshot
from stateful.detector import STRAY, TopicDetector
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.state import PartitionState
from transforms.text import tokenize


def migrated(encoded: bytes, plan: Plan) -> bytes:
    """A snapshot of any format as one of today's."""
    if snapshot.version_of(encoded) == snapshot.SNAPSHOT_VERSION:
        return encoded

    def from_detector(waiting: pa.Table | None, **fields: Any) -> PartitionState:
        state = PartitionState(TopicDetector(**fields))
        if waiting:
            rows = waiting.select(["id", "text", "created_at"])
            if plan.key_field:
                rows = rows.append_column("key", pa.array([fields["key"]] * len(rows), pa.string()))
            due, stray = waiting["due"].to_numpy(), waiting["reason"].to_numpy() == STRAY
            state.waiting.add(Posts(rows, tokenize(rows["text"], plan.text), due, stray))
        return state

    records = {**snapshot.RECORDS, "TopicDetector": from_detector}
    return snapshot.encode(snapshot.decode(encoded, records))
