"""`topictide stream`: find the topics of each timeslot in a stream of posts."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from pipelines.cli import terminal
from pipelines.cli.command import run_command, stop_on_signals
from pipelines.cli.stream_options import build_parser

if TYPE_CHECKING:
    from pipelines.monitoring.news import Listener


def run(
    options: argparse.Namespace,
    stop: Event | None = None,
    listener: "Listener | None" = None,
) -> str:
    """Run until the input ends or `stop` is set, and return the run's folder."""
    from pipelines.streaming.run import stream_run

    with stream_run(options, stop or Event(), listener) as stream, stream.pipeline() as pipeline:
        # Beam takes a second to import, so that waits until the files are being sorted.
        from transforms.text.beam import CleanTexts, SplitHashtags, Tokenize

        routed = (
            pipeline
            | "Read" >> stream.steps.read()
            | "Clean" >> CleanTexts(stream.plan.text)
            | "Split hashtags" >> SplitHashtags(stream.plan.text)
            | "Tokenize" >> Tokenize(stream.plan.text)
            | "Route by key and window" >> stream.steps.route()
        )
        (
            stream.steps.regroup(routed)  # on a cluster, by agent set and in a new job
            | "Detect" >> stream.steps.detect()
            | "Write" >> stream.steps.write()
        )
    return stream.folder.path


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(build_parser(), _work, arguments)


def _work(options: argparse.Namespace) -> None:
    from pipelines.cli import stream_printing as printing
    from pipelines.streaming.choices import is_live

    printer = printing.print_json if options.json else printing.print_news
    with stop_on_signals() as stop, terminal.progress_bars():
        is_told = options.json or is_live(options)
        folder = run(options, stop, partial(printer, stop) if is_told else None)
    if not options.json:
        printing.print_summary(folder)


if __name__ == "__main__":
    sys.exit(main())
