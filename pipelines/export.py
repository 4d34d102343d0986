"""Write a run's stories or topics, or the posts of a topic or a search, for a spreadsheet."""

import argparse
import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import PurePosixPath

from pipelines.cli import terminal
from pipelines.cli.command import run_command
from pipelines.cli.options import Parser, whole_number
from pipelines.cli.views import SCOPE_OPTIONS, add_scope_options, refuse_mistakes
from transforms.errors import UserError


def build_parser() -> Parser:
    parser = Parser("export", str(__doc__), "out/town --match 'mill fire' --output fire.xlsx")
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --output folder of a run")
    add("--output", metavar="FILE", required=True, help="a name that ends in .csv or .xlsx")
    add("--overwrite", action="store_true", help="replace that file if it exists")

    add = parser.add_argument_group("rows (default: the stories, or else the topics)").add_argument
    add("--topic", type=whole_number(0, 2**63 - 1), metavar="ID", help="the posts of this topic")
    add("--match", metavar="WORDS", help="the posts that have all these words, in any form")
    add("--table", metavar="NAME", help="posts, or another dataset of the run, such as timeline")

    add_scope_options(parser)
    return parser


def run(options: argparse.Namespace) -> int:
    """Write the file, and return its number of rows."""
    from transforms.export.flattening import flattened
    from transforms.export.selection import POSTS, Selection, dataset_of, selected_rows
    from transforms.output.manifest import read_manifest

    folder, path = options.folder, options.output
    kind = PurePosixPath(path).suffix.lower()
    if kind not in (".csv", ".xlsx"):
        raise UserError(f"Cannot tell the format of {path}. End --output with .csv or .xlsx.")
    manifest = read_manifest(folder)
    refuse_mistakes(options, manifest.pipeline, SCOPE_OPTIONS)

    narrowing = (options.topic, options.match, options.key, options.since, options.until)
    selection = Selection(options.table, *narrowing)
    dataset = dataset_of(folder, selection)
    tables = map(flattened, selected_rows(folder, manifest, dataset, selection))
    first = next(tables)
    if not first and narrowing != (None,) * len(narrowing):
        first = next(filter(len, tables), first)
        if not first:
            raise UserError(f"No row of {dataset}/ has {_described(options)}. Nothing was written.")
    names = first.column_names
    kept = names[names.index("reason") + 1 :] if dataset == POSTS else []
    if kind == ".csv":
        from transforms.export.csv_file import write_csv

        return write_csv(path, chain([first], tables), kept)
    from transforms.export.xlsx_file import write_xlsx

    noun = "posts" if manifest.pipeline == "stream" else "documents"
    return write_xlsx(path, chain([first], tables), kept, noun if dataset == POSTS else dataset)


def _described(options: argparse.Namespace) -> str:
    given = ((name, getattr(options, name)) for name in ("topic", "match", *SCOPE_OPTIONS))
    return " and ".join(f"--{name} {value}" for name, value in given if value is not None)


def _write_and_print(options: argparse.Namespace) -> None:
    rows = run(options)
    print(f"Wrote {rows:,} row{'s' * (rows != 1)} to {terminal.printable(options.output)}")


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(build_parser(), _write_and_print, arguments)


if __name__ == "__main__":
    sys.exit(main())
