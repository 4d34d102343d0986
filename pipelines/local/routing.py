"""Deal a local run's batches to its partitions, each share with a numbered tick."""

from collections.abc import Iterator
from dataclasses import dataclass

from pipelines.local.feed import FeedBatch
from stateful.elements import Delivery, Tick
from stateful.partitions import Partition, partition_posts
from stateful.plan import Plan
from stateful.posts import Posts
from transforms.errors import UserError
from transforms.text import Tokens

MOST_KEYS = 1_000


@dataclass
class Router:
    plan: Plan
    restored: dict[Partition, bytes]  # the snapshots that have yet to be delivered
    lateness: int
    sent: int = 0

    def __post_init__(self) -> None:
        self._next_ticks = dict.fromkeys(self.restored, 0)  # of each open partition

    def deliveries(self, batch: FeedBatch, tokens: Tokens) -> Iterator[tuple[Partition, Delivery]]:
        """A partition with no posts in a batch hears the time only when rows are to be written."""
        posts = Posts(batch.rows, tokens, batch.due, batch.stray)
        shares = dict(partition_posts(posts, self.plan)) if posts else {}
        self._next_ticks = ticks = dict.fromkeys(shares, 0) | self._next_ticks
        if len({partition.key for partition in ticks}) > MOST_KEYS:
            raise UserError(
                f"--key-field {self.plan.key_field} has more than {MOST_KEYS:,} values. Choose a "
                "field with fewer, such as a language."
            )
        for partition, number in list(ticks.items()):
            ends = batch.watermark >= partition.end(self.plan)
            if not (ends or batch.barrier or batch.turns_back or partition in shares):
                continue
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
