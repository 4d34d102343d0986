"""Whatever is missing or dies, the user gets one line and the folder is left as it was."""

import importlib
import os
import re
import signal
import socket
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import pytest

from examples import invented
from pipelines.cluster.jobs import cluster_jobs
from pipelines.runner import Runner
from tests.runners.comparing import outcome, started
from tests.runners.helper import write_lines
from tests.servers.dask import DaskScheduler, DaskWorker
from tests.servers.server import wait_until
from transforms.errors import UserError

# When a job server dies, Beam's own threads fail some time later.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")


@pytest.fixture
def posts(tmp_path):
    return write_lines(tmp_path / "posts.jsonl", invented.posts()[:100])


@pytest.fixture
def scheduler(dask_flags, tmp_path):
    with DaskScheduler(tmp_path / "scheduler") as scheduler:
        yield scheduler


@pytest.fixture
def silent_address():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{silent.getsockname()[1]}"


def assert_one_line(process, pattern, folder):
    status, errors = outcome(process)
    assert (status, errors.count("\n")) == (2, 1), errors
    assert re.match(f"error: {pattern}", errors), errors
    assert not folder.exists()


def run_task(flags, tmp_path, work):
    with cluster_jobs(Runner(flags), str(tmp_path / "scratch")) as jobs:
        return jobs.map("Work", work, [tmp_path])


@contextmanager
def once_at_work(tmp_path, act):
    """Act when `_work_on` has begun."""
    thread = Thread(target=lambda: wait_until((tmp_path / "begun").exists, "the task") and act())
    thread.start()
    try:
        yield
    finally:
        (tmp_path / "enough").touch()
        thread.join()


def _work_on(folder):
    (folder / "begun").touch()
    wait_until((folder / "enough").exists, "the end of the test")


def _read_missing_file(_):
    Path("/no/such/posts.jsonl").read_bytes()


def _import_missing_package(_):
    importlib.import_module("no_such_package")


def _divide_by_zero(_):
    return 1 / 0


def _die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_mistake_found_on_a_worker(tmp_path, cluster_flags):
    source = write_lines(tmp_path / "few.jsonl", invented.documents()[:5])
    arguments = ["--input", source, "--output", tmp_path / "run", "--topics", "20"]
    assert_one_line(started("lda", *arguments, *cluster_flags), "20 topics need", tmp_path / "run")


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (_read_missing_file, r"No such file or directory: '/no/such/posts.jsonl'\. Check its"),
        (_import_missing_package, r"No module named 'no_such_package'\. Install topictide"),
        (_divide_by_zero, r"^[^\n]*ZeroDivisionError: division by zero[^\n]*$"),
    ],
)
def test_a_workers_failure_is_named(work, message, tmp_path, cluster_flags):
    with pytest.raises(UserError, match=message):
        run_task(cluster_flags, tmp_path, work)


def test_no_job_server(posts, tmp_path, runner_flags, silent_address):
    flags = [*runner_flags, f"--job_endpoint={silent_address}", "--job_server_timeout=1"]
    process = started("stream", "--input", posts, "--output", tmp_path / "run", *flags)
    assert_one_line(process, "Could not start the job: the job server does not", tmp_path / "run")


def test_no_worker_pool(posts, tmp_path, prism, silent_address):
    flags = [*prism.flags, "--environment_type=EXTERNAL", f"--environment_config={silent_address}"]
    process = started("stream", "--input", posts, "--output", tmp_path / "run", *flags)
    assert_one_line(process, "The job failed|error: Lost the job server", tmp_path / "run")


def test_a_job_server_that_dies(tmp_path, prism):
    with (
        once_at_work(tmp_path, lambda: (prism.kill(), (tmp_path / "enough").touch())),
        pytest.raises(UserError, match="Lost the job server"),
    ):
        run_task(prism.flags, tmp_path, _work_on)


def test_no_scheduler(posts, tmp_path, dask_flags, silent_address):
    flags = [*dask_flags, f"--dask_client_address={silent_address}", "--dask_connection_timeout=1"]
    process = started("mfw", "--input", posts, "--output", tmp_path / "run", *flags)
    assert_one_line(process, f"No Dask scheduler answers at {silent_address}", tmp_path / "run")


def test_no_worker_and_then_no_scheduler(posts, tmp_path, scheduler):
    arguments = ["stream", "--input", posts, "--output", tmp_path / "run", *scheduler.flags]
    process = started(*arguments, "--dask_connection_timeout=3")
    assert_one_line(process, "The Dask scheduler at .* has had no worker", tmp_path / "run")

    process = started(*arguments, "--dask_connection_timeout=3")
    wait_until(lambda: scheduler.log().count("Receive client connection") == 2, "the second run")
    time.sleep(0.5)
    scheduler.kill()
    # A slow launcher may still be connecting.
    assert_one_line(process, "(Lost the|No) Dask scheduler", tmp_path / "run")


def test_ctrl_c_cancels_the_job(posts, tmp_path, scheduler):
    process = started("stream", "--input", posts, "--output", tmp_path / "run", *scheduler.flags)
    wait_until(lambda: "Receive client connection" in scheduler.log(), "the run")
    process.send_signal(signal.SIGINT)
    assert outcome(process) == (130, "")
    assert not (tmp_path / "run").exists()


def test_a_task_that_kills_every_worker_that_takes_it(tmp_path, dask_flags):
    impatient = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with (
        DaskScheduler(tmp_path / "scheduler", environment=impatient) as scheduler,
        DaskWorker(tmp_path / "worker", scheduler),
        pytest.raises(UserError, match="Every worker that took one task died, the last at tcp"),
    ):
        run_task(scheduler.flags, tmp_path, _die)
