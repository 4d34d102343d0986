"""A growing file, followed through rotation and truncation."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from transforms.errors import UserError
from transforms.feedback import log
from transforms.sources.chunks import BLOCK_BYTES
from transforms.sources.files.content import (
    COMPRESSED_ENDINGS,
    CutOff,
    LineCutter,
    Lines,
    decompressed,
)

_MARK_BYTES = 1024
_MARK_DIGITS = 32


@dataclass(frozen=True)
class Bookmark:
    """An offset in whichever file has these bytes at its start and before that offset.

    Content outlasts a rename, a copy and compression. An inode does not, and is soon reused.
    """

    offset: int = 0
    mark: str = ""


BookmarkedLines = tuple[Lines, Bookmark] | None  # None: nothing new for now


class _Cursor:
    """Cuts one file's bytes into lines, and knows the bookmark after each block of them."""

    def __init__(self) -> None:
        self.cutter = LineCutter()
        self.read = 0
        self.head = self.tail = b""
        self.bookmark = Bookmark()

    def skip(self, piece: bytes, gap: int = 0) -> None:
        """Take bytes as done, after passing over `gap` bytes between the head and the tail."""
        self.read += gap + len(piece)
        self.head += piece[: _MARK_BYTES - len(self.head)]
        self.tail = (self.tail + piece[-_MARK_BYTES:])[-_MARK_BYTES:]
        self.bookmark = self._bookmark(self.read, self.tail)

    def feed(self, piece: bytes) -> Iterator[BookmarkedLines]:
        before, start, bookmark = self.tail, self.read, self.bookmark
        self.skip(piece)
        self.bookmark = bookmark
        for lines in self.cutter.feed(piece):
            end = self.bookmark.offset + lines.size - start
            tail = (before + piece[max(0, end - _MARK_BYTES) : end])[-_MARK_BYTES:]
            self.bookmark = self._bookmark(start + end, tail)
            yield lines, self.bookmark

    def end(self) -> Iterator[BookmarkedLines]:
        for lines in self.cutter.flush():
            self.bookmark = self._bookmark(self.read, self.tail)
            yield lines, self.bookmark

    def still_in(self, file: BinaryIO) -> bool:
        """Whether the file still holds what was read. Leaves it at the next byte to read."""
        file.seek(0)
        head = file.read(len(self.head))
        file.seek(self.read - len(self.tail))
        return head == self.head and file.read(len(self.tail)) == self.tail

    def _bookmark(self, offset: int, tail: bytes) -> Bookmark:
        mark = hashlib.sha256(self.head[:offset] + tail).hexdigest()[:_MARK_DIGITS]
        return Bookmark(offset, mark) if offset else Bookmark()


def follow_file(path: Path, bookmark: Bookmark, *, forever: bool) -> Iterator[BookmarkedLines]:
    """The whole lines after `bookmark`. A half-written line waits for its end, or its file's."""
    while True:
        with path.open("rb", buffering=0) as file:
            cursor = _seek(file, bookmark)
            if cursor is None:
                yield from _catch_up(path, bookmark)
                bookmark = Bookmark()
                continue
            while True:
                piece = file.read(BLOCK_BYTES)
                # Checked after the read, which a truncation may have come just before.
                if not cursor.still_in(file):
                    break
                file.seek(cursor.read + len(piece))
                if piece:
                    yield from cursor.feed(piece)
                elif not forever:
                    yield from cursor.end()
                    return
                elif _is_replaced(path, file):
                    while piece := file.read(BLOCK_BYTES):
                        yield from cursor.feed(piece)
                    yield from cursor.end()
                    yield from _catch_up(path, cursor.bookmark, finished=True)
                    cursor = _Cursor()
                    break
                else:
                    yield None
            bookmark = cursor.bookmark


def _is_replaced(path: Path, file: BinaryIO) -> bool:
    """A writer may go on with the renamed file until it first writes to the new one."""
    try:
        named = path.stat()
    except FileNotFoundError:
        return False
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))


def _seek(file: BinaryIO, bookmark: Bookmark) -> _Cursor | None:
    cursor = _Cursor()
    cursor.skip(file.read(min(bookmark.offset, _MARK_BYTES)))
    tail_start = file.seek(max(cursor.read, bookmark.offset - _MARK_BYTES))
    cursor.skip(file.read(bookmark.offset - tail_start), gap=tail_start - cursor.read)
    return cursor if cursor.bookmark == bookmark else None


def _catch_up(
    path: Path, bookmark: Bookmark, *, finished: bool = False
) -> Iterator[BookmarkedLines]:
    """Read the rest of the rotated file that holds `bookmark`, and those rotated after it."""
    ages = {}
    for other in path.parent.iterdir():
        with suppress(FileNotFoundError):
            if other != path and other.name.startswith(path.stem) and other.is_file():
                ages[other] = other.stat().st_mtime_ns
    # Of two files as old as each other, logrotate's higher number is the earlier.
    newest_first = sorted(ages, key=lambda other: (-ages[other], len(other.name), other.name))
    for index, found in enumerate(newest_first):
        if bookmark.offset and (rest := _rest_of(found, bookmark)):
            yield from rest
            for later in reversed(newest_first[:index]):
                if _pattern(later) == _pattern(found):
                    yield from _rest_of(later, Bookmark()) or ()
            return
    if not finished:
        log.warning(f"{path} no longer holds the lines last read, so it is read from its start.")


def _rest_of(path: Path, bookmark: Bookmark) -> Iterator[BookmarkedLines] | None:
    """The lines of a finished, perhaps compressed file after a bookmark, if it is that file's."""

    def pieces() -> Iterator[bytes]:
        with suppress(CutOff), path.open("rb") as file:
            yield from decompressed(iter(lambda: file.read(BLOCK_BYTES), b""), str(path))

    def blocks(first: bytes) -> Iterator[BookmarkedLines]:
        yield from cursor.feed(first)
        for piece in content:
            yield from cursor.feed(piece)
        yield from cursor.end()

    cursor, content = _Cursor(), pieces()
    with suppress(OSError, UserError):  # a neighbour that cannot be read is not the one
        for piece in content:
            wanted = bookmark.offset - cursor.read
            cursor.skip(piece[:wanted])
            if cursor.read == bookmark.offset:
                return blocks(piece[wanted:]) if cursor.bookmark == bookmark else None
    return None


def _pattern(path: Path) -> str:
    return re.sub(r"\d+", "0", path.stem if path.suffix in COMPRESSED_ENDINGS else path.name)
