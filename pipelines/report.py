"""Make a run's report again, also while the run goes on."""

import argparse
import sys
from collections.abc import Sequence

from pipelines.cli import terminal
from pipelines.cli.command import run_command
from pipelines.cli.options import Parser, utc_time
from pipelines.cli.views import SCOPE_OPTIONS, add_scope_options, refuse_mistakes


def build_parser() -> Parser:
    parser = Parser("report", str(__doc__), "out/match --map 2024-05-18T14:30")
    parser.add_argument("folder", metavar="DIR", help="the --output folder of a run")
    parser.add_argument("--output", metavar="FILE", help="(default: report.html in that folder)")
    parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")

    add_scope_options(parser)(
        "--map",
        type=utc_time,
        nargs="?",
        const=True,
        metavar="TIME",
        help="add a t-SNE map of the slot at this time (default: that of the strongest burst)",
    )
    return parser


def run(options: argparse.Namespace) -> str:
    """Write the page, and return its path."""
    from transforms import files
    from transforms.output.folder import REPORT
    from transforms.output.manifest import read_manifest
    from transforms.report.page import render_report
    from transforms.report.stream.rows import Scope

    folder = options.folder
    refuse_mistakes(options, read_manifest(folder).pipeline, ("map", *SCOPE_OPTIONS))
    scope = Scope(options.key, options.since, options.until)
    path = options.output or files.join(folder, REPORT)
    files.write_atomically(path, render_report(folder, scope, options.map))
    return path


def _write_and_print(options: argparse.Namespace) -> None:
    print(f"The report is in {terminal.printable(run(options))}")


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(build_parser(), _write_and_print, arguments)


if __name__ == "__main__":
    sys.exit(main())
