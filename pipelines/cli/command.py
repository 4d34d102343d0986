"""What every command does around its work: messages, progress, errors and the exit status."""

import argparse
import atexit
import ctypes
import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr, suppress
from threading import Event

from pipelines.cli.corpus_options import CorpusParser
from pipelines.cli.options import Parser
from transforms.errors import UserError

MISTAKE, INTERRUPTED = 2, 130
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def run_command(
    parser: Parser, work: Callable[[argparse.Namespace], None], arguments: Sequence[str] | None
) -> int:
    """Parse the arguments, do the work, and return the process's exit status."""
    from pipelines.cli import terminal

    try:
        options = parser.options(arguments)
        if arguments is None:
            _tune_process(has_stages=isinstance(parser, CorpusParser))
        # With a handler in place, libraries' logs no longer fall through to stderr.
        logging.getLogger().addHandler(logging.NullHandler())
        # A LOOPBACK worker is a thread of ours, and prints each failure that it also reports.
        has_workers = bool(getattr(options, "beam", None))
        with (
            warnings.catch_warnings(action="ignore"),
            terminal.notes(),
            redirect_stderr(io.StringIO()) if has_workers else nullcontext(),
        ):
            work(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        terminal.discard_output()
    except (UserError, OSError) as error:
        print(f"error: {terminal.printable(_describe(error))}", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _tune_process(has_stages: bool = False) -> None:
    """Settings for a process that is ours alone."""
    # Imports create a million lasting objects. Searching them for garbage, as they arrive and once
    # more at exit, would take a third of a small run.
    gc.set_threshold(700_000)
    atexit.register(gc.freeze)
    # A thread that returns from a kernel waits this long for one that is running Python.
    sys.setswitchinterval(0.00005)
    # Arrow's own allocator keeps what each thread has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # We use the cores through threads of our own, and BLAS's would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with suppress(AttributeError, OSError, TypeError):  # only glibc has it
        # Otherwise each batch's buffers are given back to the system and faulted in again.
        for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # so each thread reuses what the others freed
        if has_stages:
            ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)


@contextmanager
def stop_on_signals() -> Iterator[Event]:
    """The first Ctrl-C or SIGTERM asks for a clean stop. A second interrupts it."""
    stop = Event()

    def ask(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    usual = {kind: signal.signal(kind, ask) for kind in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for kind, handler in usual.items():
            signal.signal(kind, handler)
