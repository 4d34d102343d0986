"""Deal a local run's batches to its partitions, each share with a numbered tick."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.local.feed import FeedBatch
from stateful.elements import Delivery, Tick
from stateful.partitions import Partition, partition_posts
from stateful.plan import Plan
from stateful.posts import END, Posts
from transforms.errors import UserError
from transforms.text import Tokens

MOST_KEYS = 10_000


def too_many_keys(field: str | None) -> UserError:
    return UserError(f"{_key_problem(field)} Choose a field with fewer, such as a language.")


def _key_problem(field: str | None) -> str:
    return f"--key-field {field} has more than {MOST_KEYS:,} values."


@dataclass
class Router:
    plan: Plan
    restored: dict[Partition, bytes]  # the snapshots that have yet to be delivered
    lateness: int
    may_refuse: bool  # whether the input can be given again, with nothing lost
    warn: Callable[[str], None]
    sent: int = 0

    def __post_init__(self) -> None:
        self._next_ticks = dict.fromkeys(self.restored, 0)  # of each open partition
        self._last_due: dict[Partition, int] = {}  # of those with posts that wait for the clock

    def deliveries(self, batch: FeedBatch, tokens: Tokens) -> Iterator[tuple[Partition, Delivery]]:
        """A partition with no posts in a batch hears the time only when it has work to do."""
        posts = Posts(batch.rows, tokens, batch.due, batch.stray)
        shares = dict(partition_posts(self._within_limit(posts), self.plan)) if posts else {}
        self._next_ticks = ticks = dict.fromkeys(shares, 0) | self._next_ticks
        for partition, number in list(ticks.items()):
            ends = batch.watermark >= partition.end(self.plan)
            if partition in shares and not batch.in_order:
                self._last_due[partition] = int(shares[partition].due.max())
            is_due = batch.pauses and self._last_due.get(partition, END) < batch.watermark
            if not (ends or is_due or batch.barrier or batch.turns_back or partition in shares):
                continue
            if ends or self._last_due.get(partition, END) < batch.watermark:
                self._last_due.pop(partition, None)
            saves = batch.barrier is not None and batch.barrier.saves and not ends
            lists_stories = saves and batch.input_end is None  # at the end, all are written anyway
            restored = self.restored.pop(partition, None)
            asked = saves, lists_stories, self.lateness, batch.turns_back
            tick = Tick(number, batch.watermark, batch.in_order, restored, *asked)
            yield partition, Delivery(shares.get(partition), batch.input_end, tick)
            self.sent += 1
            ticks[partition] += 1
            if ends:
                del ticks[partition]

    def _within_limit(self, posts: Posts) -> Posts:
        """The posts of keys past the limit go with those that have no key."""
        if not self.plan.key_field:
            return posts
        keys, known = posts.rows["key"], {partition.key for partition in self._next_ticks} - {None}
        new = [key for key in keys.drop_null().unique().to_pylist() if key not in known]
        if not (left_out := new[MOST_KEYS - len(known) :]):
            return posts
        if self.may_refuse:
            raise too_many_keys(self.plan.key_field)
        self.warn(
            f"{_key_problem(self.plan.key_field)} The posts of further values are clustered "
            "together, with no key."
        )
        keys = pc.if_else(pc.is_in(keys, pa.array(left_out)), None, keys)
        column = posts.rows.column_names.index("key")
        return replace(posts, rows=posts.rows.set_column(column, "key", keys))
