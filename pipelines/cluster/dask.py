"""Jobs on Beam's own DaskRunner, which by itself would wait for ever for a worker."""

import logging
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import apache_beam as beam
import dask
import distributed
from apache_beam.runners.dask.dask_runner import DaskRunner, DaskRunnerResult

from pipelines.failures import worker_failure
from pipelines.runner import Runner
from transforms.errors import UserError
from transforms.threads import core_count

_PATIENCE_SECONDS = 30  # as Dask's own, for a connection
_POLL_SECONDS = 1
_SETTLE_SECONDS = 10


@contextmanager
def dask_cluster(runner: Runner) -> Iterator["DaskCluster"]:
    """With no scheduler named, a worker for each core of this machine serves all the jobs."""
    given = runner.given
    patience = given.get("timeout")
    patience = patience if isinstance(patience, int) else _PATIENCE_SECONDS
    # A partition runs as one task, and by default holds 128 elements.
    flags = [] if {"npartitions", "partition_size"} & given.keys() else ["--dask_partition_size=1"]
    flags.append(f"--dask_connection_timeout={patience}")
    named = given.get("address") or given.get("scheduler_file")
    if named := named or dask.config.get("scheduler-address", None):
        yield DaskCluster(runner, flags, str(named), patience)
        return
    with distributed.LocalCluster(
        n_workers=core_count(),
        threads_per_worker=1,
        dashboard_address="127.0.0.1:0",
        preload=["import logging; logging.basicConfig(handlers=[logging.NullHandler()])"],
        silence_logs=logging.CRITICAL,  # these workers share the user's terminal
    ) as local:
        flags.append(f"--dask_client_address={local.scheduler_address}")
        yield DaskCluster(runner, flags, local.scheduler_address, patience)


@dataclass(frozen=True)
class DaskCluster:
    """`patience` is how many seconds it may be without its scheduler, or without any worker."""

    runner: Runner
    flags: list[str]
    scheduler: str
    patience: int

    def new_pipeline(self) -> beam.Pipeline:
        return self.runner.new_pipeline(DaskRunner(), self.flags)

    def run(self, pipeline: beam.Pipeline) -> None:
        try:
            job: DaskRunnerResult = pipeline.run()
        except (OSError, ValueError):
            raise UserError(
                f"No Dask scheduler answers at {self.scheduler}. Start it, or check the address."
            ) from None
        try:
            self._await(job)
        except BaseException:
            with suppress(Exception):
                _cancel(job)
            raise
        finally:
            with suppress(Exception):
                job.client.close(timeout=_POLL_SECONDS)

    def _await(self, job: DaskRunnerResult) -> None:
        # Not `wait_until_finish`, which takes a job that was cancelled for one that is done.
        (future,), last_staffed = job.futures, time.monotonic()
        with suppress(OSError, CancelledError, distributed.client.ClosedClientError):
            while not _ends_soon(future):
                if job.client.nthreads(callback_timeout=self.patience):
                    last_staffed = time.monotonic()
                elif time.monotonic() - last_staffed > self.patience:
                    raise UserError(
                        f"The Dask scheduler at {self.scheduler} has had no worker for "
                        f"{self.patience} seconds. Start one, or raise --dask_connection_timeout."
                    )
        if future.status == "error":
            raise _explained(future.exception())
        if future.status != "finished":
            raise UserError(
                f"Lost the Dask scheduler at {self.scheduler}. Start it, and run again."
            )


def _ends_soon(future: distributed.Future) -> bool:
    with suppress(TimeoutError):
        future.exception(_POLL_SECONDS)
    return future.done()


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


def _cancel(job: DaskRunnerResult) -> None:
    """Dask lets running tasks go on. Give them a moment, since their folder is to be tidied."""
    job.client.cancel(job.futures, asynchronous=False)
    deadline = time.monotonic() + _SETTLE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.1)
        if not any(job.client.run(_has_cancelled_task, callback_timeout=_SETTLE_SECONDS).values()):
            return


def _has_cancelled_task(dask_worker: distributed.Worker) -> bool:
    return any(task.state == "cancelled" for task in dask_worker.state.executing)
