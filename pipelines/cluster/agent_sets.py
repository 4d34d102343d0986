"""Stream each agent set through its posts on a cluster.

One job stores each batch as a file of *shares*, one for each partition. The next gives each task
some partitions that are neighbours in every file, so it reads one span of each, in time order.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from pipelines.cluster.hand_over import HandOver
from pipelines.local import routing
from stateful.detect_topics import Extent
from stateful.partitions import Partition, partition_posts
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.results.rows import DetectedRows
from stateful.state import PartitionState
from transforms import files
from transforms.sources import times_of
from transforms.text import Tokens
from transforms.threads import ahead

# Small agent sets share a task, and so its files, up to a 64th of the posts within these bounds.
_LEAST_TASKS = 64
_LEAST_TASK_POSTS, _MOST_TASK_POSTS = 500, 1_000_000


class Share(NamedTuple):
    partition: Partition
    posts: int
    span: range  # of bytes


class StoredBatch(NamedTuple):
    path: str
    shares: list[Share]


@dataclass
class AgentSetTask:
    """`spans` has the task's bytes of each stored batch. `posts` counts each partition's."""

    number: int
    posts: dict[Partition, int] = field(default_factory=dict)
    spans: list[tuple[str, range]] = field(default_factory=list)


def store_shares(
    rows: pa.Table, tokens: Tokens, plan: Plan, extent: Extent, hand_over: HandOver
) -> StoredBatch:
    times = times_of(rows)
    due = np.clip(times, extent.start, extent.end - 1)
    shares = dict(partition_posts(Posts(rows, tokens, due, due != times), plan))
    _refuse_too_many_keys(shares, plan)
    partitions = sorted(shares, key=_place)
    sealed = [hand_over.sealed((partition, shares[partition])) for partition in partitions]
    starts = [0, *accumulate(map(len, sealed))]
    index = [
        Share(partition, len(shares[partition]), range(start, end))
        for partition, start, end in zip(partitions, starts, starts[1:], strict=False)
    ]
    return StoredBatch(hand_over.store("shares", b"".join(sealed)), index)


def plan_tasks(batches: Sequence[StoredBatch], plan: Plan) -> list[AgentSetTask]:
    """From the batches in their order. The largest task comes first, since it would end last."""
    sizes = Counter[Partition]()
    for batch in batches:
        sizes.update({share.partition: share.posts for share in batch.shares})
    _refuse_too_many_keys(sizes, plan)
    most = min(max(sizes.total() // _LEAST_TASKS, _LEAST_TASK_POSTS), _MOST_TASK_POSTS)
    tasks: list[AgentSetTask] = []
    task_of, room = {}, 0
    for partition in sorted(sizes, key=_place):
        if sizes[partition] > room:
            tasks.append(AgentSetTask(len(tasks)))
            room = most
        tasks[-1].posts[partition], task_of[partition] = sizes[partition], len(tasks) - 1
        room -= sizes[partition]
    for batch in batches:
        for number, shares in groupby(batch.shares, lambda share: task_of[share.partition]):
            spans = [share.span for share in shares]
            tasks[number].spans.append((batch.path, range(spans[0].start, spans[-1].stop)))
    return sorted(tasks, key=lambda task: -sum(task.posts.values()))


def detected_rows(
    task: AgentSetTask, plan: Plan, extent: Extent, hand_over: HandOver
) -> Iterator[DetectedRows]:
    """Only the agent sets that have posts to come are held, and no more than a span of posts."""
    states: dict[Partition, PartitionState] = {}
    to_come = dict(task.posts)
    with ahead((files.read_bytes(*span) for span in task.spans), 1) as spans:
        for share in (share for span in spans for share in hand_over.unsealed(span)):
            partition, posts = cast(tuple[Partition, Posts], share)
            state = states.get(partition) or PartitionState.start(partition, plan)
            state.waiting.add(posts)
            to_come[partition] -= len(posts)
            if to_come[partition]:
                states[partition] = state
                yield from state.advance(int(posts.due[-1]), in_order=True)
            else:
                states.pop(partition, None)
                yield from state.finish(min(partition.end(plan), extent.end))


def _refuse_too_many_keys(partitions: Iterable[Partition], plan: Plan) -> None:
    """The local run's limit, which holds for each reset window."""
    keys = Counter(each.window_start for each in partitions if each.key is not None)
    if max(keys.values(), default=0) > routing.MOST_KEYS:
        raise routing.too_many_keys(plan.key_field)


def _place(partition: Partition) -> tuple[int, bool, str]:
    return partition.window_start or 0, partition.key is not None, partition.key or ""
