"""Live runs: each source's rate, a long run's memory, and the delay from a slot to its output.

python -m benchmarks.live sources|endurance. It needs Linux.
"""

import argparse
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import median
from threading import Thread

import orjson
from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol

from benchmarks.inputs import ever_changing, jetstream_event, respaced, write_lines
from benchmarks.markdown import heading, row
from benchmarks.processes import PEAK, RESIDENT, cpu_seconds, megabytes
from benchmarks.timing import pipeline
from stateful.timing.clock import WITNESSES

POSTS_A_SLOT, STAGES, PARTITIONS, REPEATS = 10_000, 5, 3, 3


def start(folder: Path, *flags: str, source: str = "-") -> subprocess.Popen:
    command = [sys.executable, "-m", "pipelines.stream", "--input", source, "--output", folder]
    return subprocess.Popen([*command, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def invented(count: int) -> Iterator[dict]:
    """Those of two more slots follow, so that the slots of `count` posts all close."""
    return respaced(ever_changing(count + 2 * POSTS_A_SLOT), 60 / POSTS_A_SLOT)


@contextmanager
def closing_slots(folder: Path, source: Path | str) -> Iterator[tuple[int, Iterator[int]]]:
    """A run's process id, and its posts so far as each slot closes. A file is piped."""
    is_piped = isinstance(source, Path)
    with start(folder, "--timeslot", "1m", "--json", source="-" if is_piped else source) as run:
        feeder = subprocess.Popen(["cat", source if is_piped else os.devnull], stdout=run.stdin)
        slots = (line for line in run.stdout if line.startswith(b'{"kind": "slot"'))
        try:
            yield run.pid, (POSTS_A_SLOT * number for number, _ in enumerate(slots, 1))
        finally:
            run.kill()
            feeder.kill()
            feeder.wait()


def rate(scratch: Path, source: Path | str, count: int) -> tuple[float, float]:
    """Posts a second, and a second of CPU, from the first closed slot to the last."""
    with closing_slots(scratch / "rate", source) as (pid, slots):
        posts, began, used = count - next(slots), time.monotonic(), cpu_seconds(pid)
        next(done for done in slots if done >= count)
        rates = posts / (time.monotonic() - began), posts / (cpu_seconds(pid) - used)
    shutil.rmtree(scratch / "rate")
    return rates


def beside_a_pipe(scratch: Path, title: str, address: str, lines: Path, count: int) -> None:
    runs = [[rate(scratch, source, count) for source in (address, lines)] for _ in range(REPEATS)]
    cells = []
    for measure in (0, 1):
        own, piped = (median(pair[side][measure] for pair in runs) for side in (0, 1))
        cells += [f"{own:,.0f}", f"{own / piped:.0%}"]
    row(title, f"{count:,}", *cells)


def sources(scratch: Path, count: int = 2_000_000, broker: str | None = None) -> None:
    """Each beside a pipe of the same records. The servers share the machine's cores."""
    heading("Source", "Posts", "Posts a second", "Of a pipe's", "A CPU second", "Of a pipe's")
    if broker:
        from tests.servers.topics import Topic

        lines, topic = write_lines(scratch / "a.jsonl", invented(count)), Topic(broker, PARTITIONS)
        with lines.open("rb") as file:
            topic.send(map(bytes.rstrip, file), lambda number: number % PARTITIONS)
        beside_a_pipe(scratch, f"Kafka, {PARTITIONS} partitions", topic.address, lines, count)
        topic.delete()
    count = count // 4 // POSTS_A_SLOT * POSTS_A_SLOT
    posts = (post | {"created_at": post["created_at"].isoformat()} for post in invented(count))
    lines = write_lines(scratch / "b.jsonl", map(jetstream_event, posts))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        frames = (Frame(Opcode.TEXT, line) for line in lines.read_bytes().splitlines())
        replay = b"".join(frame.serialize(mask=False) for frame in frames)
        Thread(target=serve, args=(listener, replay), daemon=True).start()
        address = f"ws://127.0.0.1:{listener.getsockname()[1]}/subscribe?cursor=0"
        beside_a_pipe(scratch, "WebSocket, Jetstream's events", address, lines, count)


def serve(listener: socket.socket, frames: bytes) -> None:
    """The frames are ready made, so that the server is not what is timed."""
    while True:
        with listener.accept()[0] as connection, suppress(ConnectionError):
            protocol = ServerProtocol()
            while not (requests := protocol.events_received()):
                protocol.receive_data(connection.recv(4096))
            protocol.send_response(protocol.accept(requests[0]))
            connection.sendall(b"".join(protocol.data_to_send()) + frames)
            while connection.recv(4096):
                pass


def endurance(scratch: Path, count: int = 20_000_000) -> None:
    """One process. At each stage its folder is copied as a crash would leave it, and resumed."""
    source, step, stages = write_lines(scratch / "long.jsonl", invented(count)), count // STAGES, []
    with closing_slots(scratch / "long", source) as (pid, slots):
        since = time.monotonic()
        for done in islice(
            slots, step // POSTS_A_SLOT - 1, count // POSTS_A_SLOT, step // POSTS_A_SLOT
        ):
            speed, copy = step / (time.monotonic() - since), scratch / str(done)
            os.kill(pid, signal.SIGSTOP)
            unshared = shutil.ignore_patterns(".*")
            shutil.copytree(scratch / "long", copy, copy_function=os.link, ignore=unshared)
            memory = [f"{megabytes(pid, measure):.0f} MB" for measure in (RESIDENT, PEAK)]
            stages.append((copy, f"{done:,}", f"{speed:,.0f}", *memory))
            os.kill(pid, signal.SIGCONT)
            since = time.monotonic()
    heading(
        "Posts so far",
        "Posts a second since",
        "Memory",
        "Its peak",
        "Checkpoint",
        "Resuming",
        "Its CPU time",
    )
    for copy, *cells in stages:
        if not (checkpoint := copy / "_checkpoint" / "checkpoint.zip").exists():
            row(*cells, "None yet", "", "")
            continue
        size = checkpoint.stat().st_size
        read = json.loads((copy / "run.json").read_text())["counts"]["read"]
        with source.open("rb") as lines:  # some posts that it holds, and two slots more
            again = islice(lines, read - POSTS_A_SLOT // 2, read + 2 * POSTS_A_SLOT)
            (scratch / "again").write_bytes(b"".join(again))
        cost = pipeline("stream", "-", "--resume", output=copy, stdin=scratch / "again", repeats=1)
        row(*cells, f"{size / 2**20:.1f} MB", f"{cost.seconds:.1f} s", f"{cost.cpu_seconds:.1f} s")
    source.unlink()


def delay(scratch: Path, posts: list[dict]) -> None:
    """From sending the posts that close a slot until it is printed, by when it is on disk."""
    lines = [orjson.dumps(post) + b"\n" for post in respaced(posts, 60 / 2_000)]
    delays = []
    with start(scratch / "delay", "--timeslot", "1m", "--allowed-lateness", "0s") as run:
        for first in range(0, len(lines) - 2_000, 2_000):
            run.stdin.write(b"".join(lines[first + WITNESSES * bool(first) : first + 2_000]))
            run.stdin.flush()
            time.sleep(0.5)
            run.stdin.write(b"".join(lines[first + 2_000 :][:WITNESSES]))
            run.stdin.flush()
            sent = time.monotonic()
            next(line for line in run.stdout if line[:1].isdigit())
            delays.append(time.monotonic() - sent)
        run.communicate()
    heading("Slots of 2,000 posts", "Median delay", "Longest")
    del delays[0]  # the process was still starting
    row(len(delays), f"{median(delays):.2f} s", f"{max(delays):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=["sources", "endurance"])
    parser.add_argument("--posts", type=int, help="a multiple of 50,000")
    parser.add_argument("--kafka-jars", help="the folder that ./run_local.sh test-cluster fills")
    options = parser.parse_args()
    size = {"count": options.posts} if options.posts else {}
    with tempfile.TemporaryDirectory() as scratch:
        if options.section == "endurance":
            endurance(Path(scratch), **size)
        elif options.kafka_jars:
            from tests.servers.kafka import KafkaBroker

            with KafkaBroker(Path(scratch, "kafka"), Path(options.kafka_jars).absolute()) as broker:
                sources(Path(scratch), broker=broker.address, **size)
        else:
            sources(Path(scratch), **size)


if __name__ == "__main__":
    main()
