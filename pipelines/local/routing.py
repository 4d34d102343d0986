"""Deal a local run's steps to its agent sets, as numbered pieces."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pipelines.local.feed import Barrier, Step
from stateful.elements import Piece
from stateful.partitions import Partition, partition_posts
from stateful.plan import Plan
from transforms.errors import UserError

MOST_KEYS = 1_000


@dataclass(frozen=True)
class Commit:
    """Due once so many outcomes have come in since the run began."""

    outcomes: int
    barrier: Barrier
    provisional: bool


def route(
    steps: Iterable[Step], plan: Plan, restored: dict[Partition, bytes]
) -> Iterator[tuple[Partition, Piece] | Commit]:
    restored = dict(restored)
    numbers = dict.fromkeys(restored, 0)
    sent = 0
    for step in steps:
        shares = dict(partition_posts(step.posts, plan)) if step.posts else {}
        numbers = dict.fromkeys(shares, 0) | numbers
        if len({partition.key for partition in numbers}) > MOST_KEYS:
            raise UserError(
                f"--key-field {plan.key_field} has more than {MOST_KEYS:,} values. Choose a field "
                "with fewer, such as a language."
            )
        for partition, number in list(numbers.items()):
            watermark, ends = step.watermark, step.last
            if plan.reset_span and partition.window_start is not None:
                window_end = partition.window_start + plan.reset_span
                watermark, ends = min(watermark, window_end), ends or watermark >= window_end
            saves = step.barrier is not None and step.barrier.saves and not ends
            state = restored.pop(partition, None)
            yield (
                partition,
                Piece(number, watermark, shares.get(partition), state, ends, saves, step.in_order),
            )
            sent += 1
            numbers[partition] += 1
            if ends:
                del numbers[partition]
        if step.barrier:
            yield Commit(sent, step.barrier, step.last)
