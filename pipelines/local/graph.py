"""The graph of a run in this process: a blocking reader, the agents, and the ledger, all fused.

Beam's local engine holds everything before a shuffle and ignores watermarks, so there is neither.
"""

import pickle
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import apache_beam as beam

from pipelines.local.feed import Step
from pipelines.local.ledger import Ledger
from pipelines.local.routing import Commit, route
from pipelines.runner import Runner
from stateful.beam import Cluster, addressed
from stateful.elements import Outcome, Piece
from stateful.partitions import Partition
from stateful.plan import Plan
from transforms.feedback import report_progress
from transforms.threads import ahead

_STEPS_AHEAD = 4
_RUNS: "WeakValueDictionary[int, LocalRun]" = WeakValueDictionary()


class _UnmeasuredCoder(beam.coders.Coder):
    """Between fused steps Beam encodes elements only to guess their size, which is slow."""

    def encode(self, value: object) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> object:
        return pickle.loads(encoded)

    def estimate_size(self, value: object) -> int:
        return 0


beam.coders.registry.register_coder(Piece, _UnmeasuredCoder)
beam.coders.registry.register_coder(Outcome, _UnmeasuredCoder)


@dataclass(eq=False)
class LocalRun:
    """Beam copies whatever a DoFn refers to. A copy of this object is the object itself."""

    plan: Plan
    steps: Iterator[Step]
    restored: dict[Partition, bytes]
    ledger: Ledger
    total_posts: int | None

    def __reduce__(self) -> tuple[Any, ...]:
        _RUNS[id(self)] = self
        return _find_run, (id(self),)

    def run(self, runner: Runner) -> None:
        with (
            closing(self.ledger),
            ahead(self.steps, _STEPS_AHEAD) as self.steps,
            runner.pipeline() as pipeline,
        ):
            read = beam.FlatMap(_read, self).with_output_types(beam.typehints.KV[str, Piece])
            (
                pipeline
                | "Start" >> beam.Impulse()
                | "Read and clean" >> read
                | "Cluster" >> Cluster(self.plan, Piece)
                | "Write" >> beam.Map(_write, self)
            )

    def reported_steps(self) -> Iterator[Step]:
        done = 0
        for step in self.steps:
            yield step
            done += len(step.posts.rows) if step.posts else 0
            report_progress("Clustering posts", done, self.total_posts)


def _find_run(number: int) -> LocalRun:
    return _RUNS[number]


def _read(_: bytes, run: LocalRun) -> Iterator[Any]:
    for routed in route(run.reported_steps(), run.plan, run.restored):
        if isinstance(routed, Commit):
            run.ledger.commit(routed)
        else:
            partition, piece = routed
            earliest = int(piece.posts.due.min()) if piece.posts else partition.window_start
            yield addressed(partition, piece, earliest or 0)


def _write(outcome: Outcome, run: LocalRun) -> None:
    run.ledger.receive(outcome)
