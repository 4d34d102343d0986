"""What the commands that show a finished run, report and export, have in common."""

import argparse
from collections.abc import Callable, Iterable

from pipelines.cli.options import utc_time
from transforms.errors import UserError

SCOPE_OPTIONS = ("key", "since", "until")


def add_scope_options(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Return the function that adds further options for stream runs."""
    add = parser.add_argument_group("stream runs (a time without a zone is UTC)").add_argument
    add("--key", metavar="VALUE", help="only this value of the run's --key-field")
    add("--since", type=utc_time, metavar="TIME", help="only from this time on")
    add("--until", type=utc_time, metavar="TIME", help="only before this time")
    return add


def refuse_mistakes(options: argparse.Namespace, pipeline: str, for_streams: Iterable[str]) -> None:
    from transforms import files

    for name in for_streams:
        if pipeline != "stream" and getattr(options, name) is not None:
            raise UserError(f"--{name} is for a stream run, not {pipeline}. Leave it out.")
    if options.output and files.exists(options.output) and not options.overwrite:
        raise UserError(f"{options.output} exists. Give another --output, or add --overwrite.")
