"""Jobs on Dask. Beam's DaskRunner translates them, and they are submitted here.

That runner would submit a job as one future. A worker then holds every element of its finished
tasks until the job ends, and if it dies they are all done again. It would also wait for ever for
a worker, and take a job that was cancelled for one that is done.
"""

import logging
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

import apache_beam as beam
import dask
import distributed
from apache_beam.runners.dask.dask_runner import DaskRunner
from apache_beam.runners.dask.overrides import dask_overrides
from dask.delayed import Delayed

from pipelines.failures import worker_failure
from pipelines.runner import Runner
from transforms.errors import UserError
from transforms.feedback import report_progress
from transforms.threads import core_count

_CLIENT_OPTIONS = ("address", "scheduler_file", "name", "connection_limit")  # as Beam names them
_PATIENCE_SECONDS = 30  # as Dask's own, for a connection
_POLL_SECONDS = 1
_SETTLE_SECONDS = 10
_LOST = (OSError, CancelledError, distributed.client.ClosedClientError)


@contextmanager
def dask_cluster(runner: Runner) -> Iterator["DaskCluster"]:
    """With no scheduler named, this machine gets a worker for each core."""
    settings = {name: runner.given[name] for name in _CLIENT_OPTIONS if name in runner.given}
    timeout = runner.given.get("timeout")
    patience = timeout if isinstance(timeout, int) else _PATIENCE_SECONDS
    named = settings.get("address") or settings.get("scheduler_file")
    named = named or dask.config.get("scheduler-address", None)
    with ExitStack() as held:
        if not named:
            named = settings["address"] = held.enter_context(_own_workers()).scheduler_address
        try:
            client = distributed.Client(**settings, timeout=patience, set_as_default=False)
        except (OSError, ValueError):
            raise UserError(
                f"No Dask scheduler answers at {named}. Start it, or check the address."
            ) from None
        try:
            yield DaskCluster(runner, client, str(named), patience)
        finally:
            with suppress(*_LOST):
                client.close()


def _own_workers() -> distributed.LocalCluster:
    return distributed.LocalCluster(
        n_workers=core_count(),
        threads_per_worker=1,
        dashboard_address="127.0.0.1:0",
        preload=["import logging; logging.basicConfig(handlers=[logging.NullHandler()])"],
        silence_logs=logging.CRITICAL,  # they share the user's terminal
    )


@dataclass(frozen=True)
class DaskCluster:
    """`patience` is how many seconds it may be without its scheduler, or without any worker."""

    runner: Runner
    client: distributed.Client
    scheduler: str
    patience: int

    def new_pipeline(self) -> beam.Pipeline:
        return self.runner.new_pipeline(DaskRunner())

    def run(self, pipeline: beam.Pipeline, title: str) -> None:
        running: set[distributed.Future] = set()
        try:
            with dask.annotate(priority=lambda key: -key[1]):  # the tasks start in their order
                running.update(self.client.compute(_tasks(pipeline), optimize_graph=False))
            self._await(running, title)
        except _LOST:
            raise UserError(
                f"Lost the Dask scheduler at {self.scheduler}. Start it, and run again."
            ) from None
        except BaseException:
            with suppress(*_LOST):
                self._cancel(running)
            raise

    def _await(self, running: set[distributed.Future], title: str) -> None:
        ended, total = SimpleQueue[distributed.Future](), len(running)
        for future in running:
            future.add_done_callback(ended.put)
        while running:
            report_progress(title, total - len(running), total)
            future = self._next(ended)
            if future.status == "error":
                raise _explained(future.exception())
            if future.cancelled():
                raise CancelledError
            running.remove(future)
            future.release()
        report_progress(title, total, total)

    def _next(self, ended: SimpleQueue[distributed.Future]) -> distributed.Future:
        last_staffed = time.monotonic()
        while time.monotonic() - last_staffed <= self.patience:
            with suppress(Empty):
                return ended.get(timeout=_POLL_SECONDS)
            if self.client.nthreads(callback_timeout=self.patience):
                last_staffed = time.monotonic()
        raise UserError(
            f"The Dask scheduler at {self.scheduler} has had no worker for {self.patience} "
            "seconds. Start one, or raise --dask_connection_timeout."
        )

    def _cancel(self, running: set[distributed.Future]) -> None:
        """Dask lets begun tasks go on. They get a moment, since their folder is to be tidied."""
        self.client.cancel(list(running))
        deadline = time.monotonic() + _SETTLE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)
            busy = self.client.run(_has_cancelled_task, callback_timeout=_SETTLE_SECONDS)
            if not any(busy.values()):
                return


def _tasks(pipeline: beam.Pipeline) -> list[Delayed]:
    """One for each element of the job's `Create`, with all its steps fused."""
    pipeline.replace_all(dask_overrides())
    visitor = DaskRunner.to_dask_bag_visitor({"partition_size": 1})
    pipeline.visit(visitor)
    return list(visitor.bags.values())[-1].to_delayed()


def _explained(failure: BaseException) -> UserError:
    if isinstance(failure, distributed.KilledWorker):
        return UserError(
            f"Every worker that took one task died, the last at {failure.last_worker.address}. "
            "Check their logs and their --memory-limit."
        )
    if "deserialization of the task graph" in str(failure):
        return UserError(
            "The Dask scheduler cannot read the job. Install the same topictide, Beam and Dask "
            "there as here."
        )
    return worker_failure("".join(traceback.format_exception_only(failure)))


def _has_cancelled_task(dask_worker: distributed.Worker) -> bool:
    return any(task.state == "cancelled" for task in dask_worker.state.executing)
