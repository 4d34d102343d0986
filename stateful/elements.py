"""What goes into the stateful DoFn, and what comes out."""

from dataclasses import dataclass, field

import pyarrow as pa

from stateful.partitions import Partition
from stateful.posts import Posts
from stateful.results.rows import DetectedRows
from transforms.beam_steps import unmeasured


@dataclass(frozen=True)
class Tick:
    """The watermark of a local run. Beam's local engine has none, so it travels with the posts."""

    number: int  # counts a partition's ticks, so that a lost one is noticed
    watermark: int
    in_order: bool = False  # whether the posts come sorted, as those of files do
    restored: bytes | None = None  # a snapshot to begin from
    saves: bool = False  # whether to answer with a snapshot
    lists_stories: bool = False  # and whether with the open stories
    lateness: int = 0  # by which the watermark trails the clock
    turns_back: bool = False  # whether time starts anew after the watermark


@unmeasured
@dataclass(frozen=True)
class Delivery:
    """One partition's share of a batch. `input_end` is just after the last post, once known."""

    posts: Posts | None
    input_end: int | None = None
    tick: Tick | None = None


@unmeasured
@dataclass(frozen=True)
class PartitionOutput:
    """Rows that are final. The last output of a tick `answers` it."""

    partition: Partition
    rows: DetectedRows = field(default_factory=DetectedRows)
    answers: bool = False
    saved: bytes | None = None
    open_stories: list[pa.Table] | None = None  # if asked for, those that may yet change
