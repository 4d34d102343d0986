"""What goes into the stateful DoFn, and what comes out."""

from dataclasses import dataclass

from stateful.detector import Findings
from stateful.partitions import Partition
from stateful.posts import Posts


@dataclass(frozen=True)
class Piece:
    """One agent set's share of a step. Timers would wait for the end of the input, so every open
    set gets a piece of every step, with the watermark."""

    number: int
    watermark: int
    posts: Posts | None
    restored: bytes | None  # the state to begin with
    ends: bool  # its window or the input
    saves: bool
    in_order: bool = False


@dataclass(frozen=True)
class Outcome:
    """What an agent set made of a piece, and its state afterwards if that was asked for."""

    partition: Partition
    findings: Findings
    saved: bytes | None = None
