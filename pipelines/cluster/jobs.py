"""Run a graph as a series of jobs, each a straight line: tasks, steps, and a hand-over.

That is all that Beam's DaskRunner does right. It has no state or Impulse, runs only a graph's last
leaf, and ignores Reshuffle. So where a graph would shuffle or take a side input, a job ends, and
the launcher plans the next from the small values that the workers have handed over.
"""

import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from logging import LogRecord
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import apache_beam as beam
import pyarrow as pa

from pipelines.cluster.hand_over import HandOver
from pipelines.runner import Runner
from transforms import files
from transforms.errors import UserError
from transforms.feedback import log, relay_notes
from transforms.sources import Split
from transforms.sources.files.stored import File
from transforms.storage import BeamOptions
from transforms.version import VERSION

Item = TypeVar("Item")
Result = TypeVar("Result")


class Cluster(Protocol):
    def new_pipeline(self) -> beam.Pipeline: ...

    def run(self, pipeline: beam.Pipeline, title: str) -> None:
        """Run a job to its end, or else cancel it. `title` is for its progress bar."""


@contextmanager
def cluster_jobs(runner: Runner, scratch: str) -> Iterator["Jobs"]:
    with _interruptible(), ExitStack() as held:
        cluster: Cluster
        if runner.name == "dask":
            from pipelines.cluster.dask import dask_cluster

            cluster = held.enter_context(dask_cluster(runner))
        else:
            from pipelines.cluster.job_server import JobServer

            cluster = JobServer(runner)
        hand_over = HandOver.open(scratch)
        try:
            yield Jobs(cluster, hand_over, runner.given)
        finally:
            with suppress(UserError, OSError):  # the cause of a failure matters more
                hand_over.close()


class Jobs:
    """One job is open at a time. It begins with `tasks` and ends with `hand_over_results`.

    Each task ends in one pair of its number and its result, so a retry's result counts once.
    """

    def __init__(self, cluster: Cluster, hand_over: HandOver, options: BeamOptions) -> None:
        self.hand_over = hand_over
        self._cluster, self._options = cluster, options
        self._open = cluster.new_pipeline()
        self._number = self._task_count = 0
        self._noted: set[str] = set()
        self.results: list[object] = []  # of the last job, by the tasks' numbers

    def map(
        self, label: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """A whole job of one step."""
        step = beam.Map(_numbered, work).with_input_types(Any, Any).with_output_types(Any)
        return cast(list[Result], self.gather(self.spread(enumerate(items)) | label >> step))

    @contextmanager
    def pipeline(self) -> Iterator[beam.Pipeline]:
        """The open job. Whichever is open when the block ends runs then."""
        yield self._open
        self._run()

    def tasks(self, items: Iterable[object]) -> beam.PTransform:
        """Gives the items, each to whichever worker is free."""
        packed = [pickle.dumps(item) for item in items]
        self._task_count = len(packed)
        start = beam.Map(_start_task, self.hand_over, self._subfolder, self._options, VERSION)
        return "Create" >> beam.Create(packed) | "Start" >> start.with_output_types(Any)

    def hand_over_results(self) -> beam.PTransform:
        return beam.Map(_store_result, self.hand_over, self._subfolder)

    def spread(self, items: Iterable[object]) -> beam.PCollection:
        return self._open | "Tasks" >> self.tasks(items)

    def gather(self, results: beam.PCollection) -> list[object]:
        """End the open job here, run it, and open the next."""
        results | "Hand over" >> self.hand_over_results()
        self._run()
        return self.results

    @property
    def _subfolder(self) -> str:
        return f"job-{self._number}"

    def _run(self) -> None:
        self._cluster.run(self._open, f"Tasks of job {self._number + 1}")
        values = self.hand_over.values(self._subfolder)
        results = dict(value for value in values if isinstance(value, _TaskResult))
        for note in sorted(value for value in values if isinstance(value, _Note)):
            if note.text not in self._noted:
                self._noted.add(note.text)
                log.log(note.level, note.text)
        if len(results) != self._task_count:
            raise UserError(
                f"The job ended after {len(results):,} of its {self._task_count:,} tasks. "
                "Check the runner's logs."
            )
        self.results = [results[number] for number in sorted(results)]
        self._open, self._number = self._cluster.new_pipeline(), self._number + 1


def for_workers(splits: Iterable[Split]) -> Iterator[Split]:
    """Workers have a working directory of their own."""
    for split in splits:
        sections = (replace(part, file=_absolute(part.file)) for part in split.sections)
        yield replace(split, sections=tuple(sections))


def _absolute(file: File) -> File:
    archive = file.archive and files.absolute(file.archive)
    return replace(file, path=files.absolute(file.path), archive=archive)


class _TaskResult(NamedTuple):
    number: int
    result: object


class _Note(NamedTuple):
    """What a task would have told the user."""

    time: float
    level: int
    text: str


def _start_task(
    packed: bytes, hand_over: HandOver, subfolder: str, options: BeamOptions, version: str
) -> object:
    if version != VERSION:
        raise UserError(f"A worker has topictide {VERSION}. Install {version} on every worker.")
    files.use_beam_options(options)
    hand_over.require_open()

    def send(note: LogRecord) -> None:
        hand_over.store(
            subfolder, hand_over.sealed(_Note(note.created, note.levelno, note.getMessage()))
        )

    relay_notes(send)
    pa.default_memory_pool().release_unused()  # what the last task left
    return pickle.loads(packed)


def _numbered(task: tuple[int, Item], work: Callable[[Item], Result]) -> tuple[int, Result]:
    return task[0], work(task[1])


def _store_result(numbered: tuple[int, object], hand_over: HandOver, subfolder: str) -> None:
    hand_over.store(subfolder, hand_over.sealed(_TaskResult(*numbered)))


@contextmanager
def _interruptible() -> Iterator[None]:
    """A remote job has no clean stop to ask for, so Ctrl-C and SIGTERM interrupt at once."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for kind in (signal.SIGINT, signal.SIGTERM):
                undo.callback(signal.signal, kind, signal.signal(kind, signal.default_int_handler))
        yield
