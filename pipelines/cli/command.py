"""What every command does around its work: messages, progress, errors and the exit status."""

import argparse
import io
import logging
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr
from threading import Event

from pipelines.cli.corpus_options import CorpusParser
from pipelines.cli.options import Parser
from pipelines.cli.process import tune_process
from transforms.errors import UserError

MISTAKE, INTERRUPTED = 2, 130


def run_command(
    parser: Parser, work: Callable[[argparse.Namespace], None], arguments: Sequence[str] | None
) -> int:
    """Parse the arguments, do the work, and return the process's exit status."""
    from pipelines.cli import terminal

    try:
        options = parser.options(arguments)
        if arguments is None:
            tune_process(has_stages=isinstance(parser, CorpusParser))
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
