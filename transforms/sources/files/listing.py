"""From the paths, globs and folders that a user gives to a list of files."""

import glob
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from transforms import files
from transforms.errors import UserError
from transforms.feedback import log
from transforms.sources.files.content import COMPRESSED_ENDINGS
from transforms.sources.records.batches import Origin

JSON_LINES_ENDINGS = (".jsonl", ".ndjson", ".jsonlines")
JSON_ENDINGS = (*JSON_LINES_ENDINGS, ".json", ".js")
TABLE_ENDINGS = (".csv", ".tsv", ".tab")
_RECORD_ENDINGS = (
    *JSON_ENDINGS,
    *TABLE_ENDINGS,
    ".parquet",
    ".pq",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
)
# Hidden files, Office's lock files, and what Spark, Hadoop and macOS leave beside the data.
_CLUTTER = re.compile(r"(^|/)(\.|~\$|_(SUCCESS|temporary|metadata|common_metadata|_MACOSX)\b)")


@dataclass(frozen=True)
class File:
    path: str
    size: int
    origin: Origin
    is_document: bool = False  # the whole file is one text


def ending(path: str) -> str:
    """The extension that says what a file holds: `.csv` for `a.CSV.gz`."""
    stem, last = posixpath.splitext(path.lower())
    return posixpath.splitext(stem)[1] if last in COMPRESSED_ENDINGS else last


def list_files(inputs: Sequence[str], *, timed: bool) -> list[File]:
    """Each file once, in the order given, and in the order of names within a glob or a folder."""
    found: dict[str, tuple[str, int]] = {}
    roots, has_folder = [], False
    for given in map(os.fspath, inputs):
        for path, size in _matches(given):
            has_folder |= size is None
            whole = _absolute(path)
            roots.append(whole if size is None else posixpath.dirname(whole))
            for member in _in_folder(path, timed) if size is None else [(path, size)]:
                found.setdefault(_absolute(member[0]), member)
    if not found:
        raise UserError("There is no input. Name a file with --input.")
    shared = posixpath.commonpath(["/" + root for root in roots])
    alone = len(found) == 1
    return [
        File(
            path,
            size,
            Origin(path, posixpath.relpath("/" + whole, shared), alone),
            is_document=not timed and ending(path) == ".txt" and (has_folder or not alone),
        )
        for whole, (path, size) in found.items()
    ]


def _absolute(path: str) -> str:
    return (
        Path(os.path.normpath(Path(path).absolute())).as_posix() if files.is_local(path) else path
    )


def _matches(given: str) -> Sequence[tuple[str, int | None]]:
    """Paths with their sizes. A folder has no size."""
    found: Sequence[tuple[str, int | None]]
    if not files.is_local(given):
        found = _remote_matches(given) if not given.endswith("/") else []
        if not found and _remote_matches(files.join(given, "**")):
            found = [(given, None)]
    elif given == "-" or Path(given).is_fifo() or Path(given).is_char_device():
        raise UserError(
            f"{given} is a pipe, which only stream reads, and only as its one input. "
            "Save the data to a file first."
        )
    else:
        pattern = str(Path(given).expanduser()) if given.startswith("~/") else given
        is_literal = bool(pattern) and Path(pattern).exists()
        paths = [pattern] if is_literal else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        found = [
            (path, None if Path(path).is_dir() else Path(path).stat().st_size) for path in paths
        ]
        if not is_literal and "**" in pattern:  # it has matched what is in the folders too
            found = [match for match in found if match[1] is not None]
    if not found:
        raise UserError(f"No file is called {given}, or matches it. Check the path.")
    return found


def _remote_matches(pattern: str) -> list[tuple[str, int]]:
    try:
        matches = files.remote().match([pattern])[0].metadata_list
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot list {pattern}: {error}") from None
    return sorted((match.path, match.size_in_bytes) for match in matches)


def _in_folder(folder: str, timed: bool) -> list[tuple[str, int]]:
    """A folder holds either records or documents: a README beside a table is not data."""
    if files.is_local(folder):
        paths = [files.join(folder, name) for name in files.names_below(folder)]
        members = [(path, Path(path).stat().st_size) for path in paths if Path(path).is_file()]
    else:
        members = _remote_matches(files.join(folder, "**"))
    members = [member for member in members if not _CLUTTER.search(member[0][len(folder) :])]
    records = [member for member in members if ending(member[0]) in _RECORD_ENDINGS]
    texts = [member for member in members if ending(member[0]) == ".txt"]
    parts = [member for member in members if posixpath.basename(member[0]).startswith("part-")]
    chosen = texts if not timed and len(texts) > len(records) else records or texts or parts
    if not chosen:
        raise UserError(
            f"{folder} holds no JSON, CSV, TSV, Parquet, xlsx or .txt file. "
            "Name other files with a glob."
        )
    if left_out := sorted(set(members) - set(chosen)):
        log.info(f"Files of other kinds left out: {len(left_out):,}, such as {left_out[0][0]}.")
    return chosen
