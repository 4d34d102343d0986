"""A file of the input, on a file system or inside a zip archive."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import BinaryIO, cast

from transforms import files
from transforms.errors import UserError
from transforms.sources.files.content import COMPRESSED_ENDINGS
from transforms.sources.records.batches import Origin

JSON_LINES_ENDINGS = (".jsonl", ".ndjson", ".jsonlines")
JSON_ENDINGS = (*JSON_LINES_ENDINGS, ".json", ".js")
TABLE_ENDINGS = (".csv", ".tsv", ".tab")

_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
_ENCRYPTED = 0x1  # among a member's flags


@dataclass(frozen=True)
class File:
    """The `path` of an archive's member is that of the `archive`, a slash and its name."""

    path: str
    size: int
    origin: Origin
    is_document: bool = False  # the whole file is one text
    archive: str | None = None

    def neighbour(self, name: str) -> "File | None":
        """The file of that name in the same folder, if there is one."""
        path = files.join(posixpath.dirname(self.path), name)
        if self.archive:
            size = dict(members_of(self.archive)).get(path)
        elif files.exists(path):
            with files.open_bytes(path) as stored:
                stored.seek(0, 2)
                size = stored.tell()
        else:
            size = None
        return None if size is None else replace(self, path=path, size=size)


def ending(path: str) -> str:
    """The extension that says what a file holds: `.csv` for `a.CSV.gz`."""
    stem, last = posixpath.splitext(path.lower())
    return posixpath.splitext(stem)[1] if last in COMPRESSED_ENDINGS else last


def members_of(archive: str) -> list[tuple[str, int]]:
    """The paths and sizes of the files in a zip archive."""
    with _opened_zip(archive) as opened:
        members = [member for member in opened.infolist() if not member.is_dir()]
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise UserError(f"{archive} has a password. Unpack it, and give the folder.")
    return sorted({f"{archive}/{member.filename}": member.file_size for member in members}.items())


@contextmanager
def open_stored(file: File) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        archive = stack.enter_context(_opened_zip(file.archive)) if file.archive else None
        yield stack.enter_context(_open(file, archive))


def first_bytes(wanted: Sequence[File], count: int) -> Iterator[bytes]:
    """Up to `count` stored bytes of each file. An archive is opened once for all its members."""
    for path, group in groupby(wanted, lambda file: file.archive):
        with ExitStack() as stack:
            archive = stack.enter_context(_opened_zip(path)) if path else None
            for file in group:
                with _open(file, archive) as stored:
                    yield stored.read(min(count, file.size + 1))


def _open(file: File, archive: zipfile.ZipFile | None) -> BinaryIO:
    if archive is None:
        return files.open_bytes(file.path)
    return cast(BinaryIO, archive.open(file.path.removeprefix(f"{file.archive}/")))


@contextmanager
def _opened_zip(path: str) -> Iterator[zipfile.ZipFile]:
    try:
        with files.open_bytes(path) as stored, zipfile.ZipFile(stored) as archive:
            yield archive
    except _ZIP_DAMAGE as error:
        raise UserError(f"{path} cannot be read as a zip archive ({error}). Unpack it.") from None
