"""Run the stream command in this process, and read what it wrote."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pyarrow.parquet as pq

from examples import invented
from pipelines import stream
from stateful.results.rows import DATASETS

POSTS = [{key: post[key] for key in ("id", "created_at", "text")} for post in invented.posts(0)][
    :1500
]


def lines(posts):
    return "".join(json.dumps(post) + "\n" for post in posts)


def write(path, posts):
    path.write_text(lines(posts))
    return path


def command(source, folder, *flags):
    return stream.main(["--input", str(source), "--output", str(folder), *map(str, flags)])


def run(source, folder, *flags):
    assert command(source, folder, *flags) == 0
    return output(folder)


def output(folder):
    names = (*DATASETS, "rejected")
    found = {name: pq.read_table(folder / name).to_pylist() for name in names}
    for row in found["rejected"]:
        del row["source"]
    return found | {"counts": manifest(folder)["counts"]}


def unordered(found):
    return {name: sorted(map(str, rows)) for name, rows in found.items()} | {
        "counts": found["counts"]
    }


def manifest(folder):
    return json.loads((folder / "run.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def live_run(source, folder, *flags):
    """A run on a thread. Leaving the block stops it, as a signal would."""
    options = stream.build_parser().options(
        ["--input", str(source), "--output", str(folder), *map(str, flags)]
    )
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(stream.run, options, stop)
        try:
            yield running
        finally:
            stop.set()
        running.result()


def wait_for(condition):
    """The limit only keeps a fault from hanging the tests."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def written(folder):
    """How many records a running run has committed."""
    return manifest(folder)["counts"].get("read", 0) if (folder / "run.json").exists() else 0


@contextmanager
def piped(folder, *flags):
    """Gives a function that sends posts. Leaving the block ends the input."""
    pipe = folder.with_name("pipe")
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    with live_run(pipe, folder, *flags) as running:
        with pipe.open("w", buffering=1) as file:
            yield lambda posts: file.write(lines(posts))
        running.result()


def holds(folder, secret):
    """Whether any file of a run has a secret. A checkpoint is not compressed."""
    return any(secret.encode() in content for content in contents(folder).values())
