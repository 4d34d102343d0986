"""The public data sets. Only the standard library is imported, since timed peers read them too."""

import argparse
import gzip
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path


def data_parser(description: str, folders: str) -> argparse.ArgumentParser:
    """For a benchmark whose `--data` must hold these folders."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help=f"the folder that holds {folders}")
    return parser


def read_rows(path: Path, limit: int | None = None) -> Iterator[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        yield from map(json.loads, islice(lines, limit))
