"""The tables of docs/cluster.md: the stream on one and two Dask workers, a core each. Linux only.

python -m benchmarks.cluster --data DIR
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

from benchmarks.data import data_parser, read_rows
from benchmarks.inputs import write_lines
from benchmarks.markdown import heading, row
from benchmarks.processes import PEAK, cpu_seconds, megabytes
from benchmarks.timing import Cost, pipeline
from tests.servers.dask import DaskScheduler, DaskWorker
from tests.servers.hosts import Host

KEYS = 8
FILE_POSTS = 100_000
FLAGS = ("--key-field", "region", "--timeslot", "1d")
BILLION = 10**9


class ClusterCost(NamedTuple):
    launcher: Cost
    worker_cpu_seconds: float  # of all together
    worker_megabytes: float  # of the largest
    scheduler_cpu_seconds: float
    scratch_bytes: int


def keyed_posts(source: Path) -> Iterator[dict]:
    """Real posts again and again, with new ids and later dates, dealt to the keys in turn."""
    posts = [(datetime.fromisoformat(p["created_at"]), p["text"]) for p in read_rows(source)]
    span, numbers = posts[-1][0] - posts[0][0] + timedelta(hours=1), count()
    for lap in count():
        shift = lap * span - timedelta(days=3_650)
        for (time, text), number in zip(posts, numbers, strict=False):
            yield {"id": number, "created_at": time + shift, "text": text, "region": number % KEYS}


def write_inputs(source: Path, folder: Path, total: int) -> list[Path]:
    """Folders with a hundredth of the posts, a tenth, and all."""
    folders = []
    for size in (total // 100, total // 10, total):
        posts = keyed_posts(source)
        folders.append(folder / str(size))
        folders[-1].mkdir()
        for start in range(0, size, FILE_POSTS):
            rows = islice(posts, min(FILE_POSTS, size - start))
            write_lines(folders[-1] / f"{start:012}.jsonl", rows)
    return folders


def on_dask(posts: Path, warm_up: Path, worker_count: int) -> ClusterCost:
    """On new workers, after a small run that has them import and load what they need."""
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        scheduler = running.enter_context(DaskScheduler(folder / "scheduler"))
        workers = []
        for core in sorted(os.sched_getaffinity(0))[:worker_count]:
            pinned = Host(prefix=("taskset", "--cpu-list", str(core)))
            workers.append(running.enter_context(DaskWorker(folder / f"{core}", scheduler, pinned)))
        pipeline("stream", warm_up, *FLAGS, *scheduler.flags, repeats=1)
        before = _cpu_seconds(workers), _cpu_seconds([scheduler])
        with _sizes_of(folder / "run" / "_scratch") as sizes:
            flags = (*FLAGS, *scheduler.flags)
            launcher = pipeline("stream", posts, *flags, output=folder / "run", repeats=1)
        return ClusterCost(
            launcher,
            _cpu_seconds(workers) - before[0],
            max(megabytes(worker.process.pid, PEAK) for worker in workers),
            _cpu_seconds([scheduler]) - before[1],
            max(sizes),
        )


def _cpu_seconds(servers) -> float:
    return sum(cpu_seconds(server.process.pid) for server in servers)


@contextmanager
def _sizes_of(folder: Path) -> Iterator[list[int]]:
    sizes, done = [0], Event()

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(OSError):
                sizes.append(sum(path.stat().st_size for path in folder.rglob("*")))

    Thread(target=watch, daemon=True).start()
    try:
        yield sizes
    finally:
        done.set()


def _cluster_row(title: str, posts: Path, cost: ClusterCost) -> None:
    row(
        title,
        f"{int(posts.name):,}",
        f"{cost.worker_cpu_seconds:.1f} s, {cost.worker_megabytes:.0f} MB",
        f"{cost.launcher.cpu_seconds:.1f} s, {cost.launcher.megabytes:.0f} MB",
        f"{cost.scheduler_cpu_seconds:.1f} s",
        f"{cost.scratch_bytes / 1e6:,.0f} MB",
    )


def _print_billion(small: ClusterCost, large: ClusterCost, added_posts: int) -> None:
    """Each cost goes on growing as it did from the small input to the large one."""

    def extended(cost) -> float:
        return (cost(large) - cost(small)) / added_posts * BILLION

    work = extended(lambda cost: cost.worker_cpu_seconds)
    serial = extended(lambda cost: cost.launcher.cpu_seconds + cost.scheduler_cpu_seconds)
    heading("A billion posts, calculated", "")
    row("Workers' CPU", f"{work / 3_600:.1f} hours")
    row("Launcher's and scheduler's CPU, which is not spread", f"{serial / 60:.0f} minutes")
    row("Scratch", f"{extended(lambda cost: cost.scratch_bytes) / 1e9:,.0f} GB")
    for cores in (8, 64):
        row(
            f"Time on {cores} cores, with as many even keys",
            f"{(work / cores + serial) / 60:.0f} minutes",
        )


def main() -> None:
    parser = data_parser(__doc__, "streams/")
    parser.add_argument("--posts", type=int, default=5_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source = options.data / "streams" / "covid_london_567k.jsonl.gz"
        warm_up, tenth, whole = write_inputs(source, Path(folder), options.posts)
        pipeline("stream", warm_up, *FLAGS, repeats=1)  # so that no worker compiles
        heading("Run", "Posts", "Workers' CPU, peak", "Launcher's", "Scheduler's", "Scratch")
        costs = []
        for posts, workers in ((tenth, 1), (whole, 1), (whole, 2)):
            costs.append(on_dask(posts, warm_up, workers))
            _cluster_row(f"{workers} worker{'s' * (workers > 1)}", posts, costs[-1])
        local = pipeline("stream", whole, *FLAGS, repeats=1)
        used = f"{local.cpu_seconds:.1f} s, {local.megabytes:.0f} MB"
        row("Local runner", f"{options.posts:,}", "", used, "", "")
    small, one, two = costs
    growth = one.worker_megabytes / small.worker_megabytes
    print(f"\nTen times the posts take {growth:.2f} times the worker's memory.")
    _print_billion(small, one, options.posts - options.posts // 10)
    heading(f"{options.posts:,} posts", "Time", "Speed against one worker")
    runs = {"1 worker": one.launcher, "2 workers": two.launcher, "Local runner": local}
    for title, cost in runs.items():
        row(title, f"{cost.seconds:.1f} s", f"{one.launcher.seconds / cost.seconds:.2f}")


if __name__ == "__main__":
    main()
