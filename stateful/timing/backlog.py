"""Posts that a source has delivered ahead of its watermark, in two bags of Beam's state.

They stay out of the partition's own state, which every firing of a timer decodes and encodes.
"""

from collections.abc import Iterable
from typing import Protocol

from stateful.posts import END, Posts

# Reading the backlog brings this share of it forward, so that it is not read at every firing.
_SHARE = 1 / 16


class Bag(Protocol):
    def read(self) -> Iterable[Posts]: ...
    def add(self, posts: Posts, /) -> None: ...
    def clear(self) -> None: ...


def take_due(arrived: Bag, backlog: Bag, backlog_due: int, time: int) -> tuple[list[Posts], int]:
    """The batches that begin before `time`, and when the rest, now in `backlog`, begin."""
    batches, spare = list(arrived.read()), 0.0
    arrived.clear()
    if backlog_due < time:
        batches += backlog.read()
        backlog.clear()
        backlog_due, spare = END, _SHARE * sum(map(len, batches))
    # A bag has no order, and a retry must cut its output in the same places.
    batches.sort(key=lambda batch: (batch.first_due, batch.rows["id"][0].as_py()))
    due = []
    for batch in batches:
        if batch.first_due >= time:
            spare -= len(batch)
        if spare >= 0:
            due.append(batch)
        else:
            backlog.add(batch)
            backlog_due = min(backlog_due, batch.first_due)
    return due, backlog_due
