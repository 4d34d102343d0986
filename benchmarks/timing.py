"""Time whole processes, and read their peak memory."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

# Linux counts a parent's memory in its child's peak, so a small process does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def python(*arguments: object, stdin: Path | None = None, repeats: int = 3) -> Cost:
    """The median of some runs. `{out}` in an argument stands for a new path each time."""
    costs = []
    deadline = time.monotonic() + 20
    while len(costs) < repeats and time.monotonic() < deadline:
        with tempfile.TemporaryDirectory() as scratch:
            words = [str(word).replace("{out}", f"{scratch}/out") for word in arguments]
            source = subprocess.Popen(["cat", stdin or "/dev/null"], stdout=subprocess.PIPE)
            with source:
                done = subprocess.run(
                    [sys.executable, "-c", _MEASURE, sys.executable, *words],
                    stdin=source.stdout,
                    capture_output=True,
                    text=True,
                )
        if done.returncode:
            sys.exit(done.stderr)
        seconds, peak, cpu = map(float, done.stdout.split())
        costs.append(Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), cpu))
    return Cost(*map(median, zip(*costs, strict=True)))


def pipeline(name: str, source: object, *flags: object, output: object = "{out}", **more) -> Cost:
    return python("-m", f"pipelines.{name}", "--input", source, "--output", output, *flags, **more)
