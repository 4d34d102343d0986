"""All that one key and window keeps between batches, and the one way in which its time moves."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from stateful.detector import TopicDetector
from stateful.partitions import Partition
from stateful.plan import Plan
from stateful.posts import BEGINNING, END, Posts
from stateful.results.rows import DetectedRows
from stateful.settings import microseconds
from stateful.timing.clock import Clock
from stateful.timing.overtaking import SpareClock
from stateful.timing.waiting import WaitingRoom


@dataclass
class PartitionState:
    """Posts are added to `waiting`, which hands them to the `detector` in order. No Beam."""

    detector: TopicDetector
    waiting: WaitingRoom = field(default_factory=WaitingRoom)
    spare: SpareClock | None = None  # under an unbounded source's watermark

    @classmethod
    def start(cls, partition: Partition, plan: Plan) -> Self:
        return cls(TopicDetector.start(plan, partition.key, partition.first_topic))

    def advance(self, time: int, *, in_order: bool = False) -> Iterator[DetectedRows]:
        """Cluster the posts due before `time` and do all else that is due by then, once.

        `in_order` says that the posts were added in their order.
        """
        crowd = self.waiting.end_of_crowd() if in_order else None
        yield from map(self.detector.take, self.waiting.release(max(time, crowd or time)))
        yield self.detector.advance(time)

    def receive(self, batches: list[Posts], watermark: int) -> Iterator[DetectedRows]:
        """Add an unbounded source's posts, and `advance` as far as its watermark is believed."""
        settings = self.detector.plan.settings
        slot, lateness = microseconds(settings.timeslot), microseconds(settings.usual_lateness)
        spare = self.spare = self.spare or SpareClock(Clock(lateness, slot, slot))
        for batch in batches:
            for part in spare.parts(batch, self.detector.clock):
                if isinstance(part, Posts):
                    self.waiting.add(part)
                else:
                    yield from self.advance(part)
                    self.detector.turn_back()
        yield from self.advance(spare.time(watermark))

    def finish(self, time: int = BEGINNING) -> Iterator[DetectedRows]:
        """End the input, which reached `time` or the last post, and report the unfinished slot."""
        yield from map(self.detector.take, self.waiting.release(END))
        yield self.detector.finish(time)
