"""Notes, progress bars and tables. Users' text reaches the terminal only through `printable`."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from transforms.feedback import log, progress_listeners

# Escape codes, line breaks, and the marks that would reverse the rest of a line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_PIPE_WIDTH = 140


def without_controls(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def printable(text: str) -> str:
    """One line of text that cannot steer a terminal, in characters that stdout can encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return without_controls(text).encode(encoding, "replace").decode(encoding)


def discard_output() -> None:
    """Send stdout nowhere, once what read it has gone."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table on stdout. Numbers are set to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        if isinstance(value, int | float):
            return Text(
                f"{value:,.3f}" if isinstance(value, float) else f"{value:,}", justify="right"
            )
        return Text("" if value is None else printable(str(value)))

    table = Table(*columns, title=Text(printable(title)), title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(cell, row))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


def print_outcome(folder: str, counts: Mapping[str, int]) -> None:
    """Close a run with what became of its input and where the results are."""
    outcomes = (f"{count:,} {name}" for name, count in counts.items() if count and name != "read")
    print(f"Read {counts['read']:,}: {', '.join(outcomes)}.")
    print(f"Results are in {printable(folder)}")


@contextmanager
def notes() -> Iterator[None]:
    """Show the project's notes and warnings on stderr."""
    handler = _Notes(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Draw a bar for each task that reports its progress, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        "{task.completed:,.0f}",
        "{task.fields[rate]:,.0f}/s",
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        redirect_stdout=sys.stdout.isatty(),
        transient=True,
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(task: str, done: float, total: float | None) -> None:
        if task not in tasks:
            tasks[task] = bars.add_task(task, total=total, completed=int(done), rate=0)
        rate = bars.tasks[tasks[task]].speed or 0
        bars.update(tasks[task], completed=done, total=total, rate=rate)

    progress_listeners.append(show)
    try:
        with bars:
            yield
    finally:
        progress_listeners.remove(show)


class _Notes(logging.StreamHandler):
    def format(self, record: logging.LogRecord) -> str:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        return prefix + printable(record.getMessage())
