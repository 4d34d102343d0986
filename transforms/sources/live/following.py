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


@dataclass(frozen=True)
class Place:
    """An offset in whichever file has these bytes at its start and before that offset.

    Content outlasts a rename, a copy and compression. An inode does not, and is soon reused.
    """

    offset: int = 0
    mark: str = ""


Step = tuple[Lines, Place] | None  # None: nothing new for now


class _Cursor:
    """Cuts one file's bytes into lines, and knows the place after each block of them."""

    def __init__(self) -> None:
        self.cutter = LineCutter()
        self.read = 0
        self.head = self.tail = b""
        self.place = Place()

    def skip(self, piece: bytes, gap: int = 0) -> None:
        """Take bytes as done, after passing over `gap` bytes between the head and the tail."""
        self.read += gap + len(piece)
        self.head += piece[: _MARK_BYTES - len(self.head)]
        self.tail = (self.tail + piece[-_MARK_BYTES:])[-_MARK_BYTES:]
        self.place = self._place(self.read, self.tail)

    def feed(self, piece: bytes) -> Iterator[Step]:
        before, start, place = self.tail, self.read, self.place
        self.skip(piece)
        self.place = place
        for lines in self.cutter.feed(piece):
            end = self.place.offset + lines.size - start
            tail = (before + piece[max(0, end - _MARK_BYTES) : end])[-_MARK_BYTES:]
            self.place = self._place(start + end, tail)
            yield lines, self.place

    def end(self) -> Iterator[Step]:
        for lines in self.cutter.flush():
            self.place = self._place(self.read, self.tail)
            yield lines, self.place

    def still_in(self, file: BinaryIO) -> bool:
        """Whether the file still holds what was read. Leaves it at the next byte to read."""
        file.seek(0)
        head = file.read(len(self.head))
        file.seek(self.read - len(self.tail))
        return head == self.head and file.read(len(self.tail)) == self.tail

    def _place(self, offset: int, tail: bytes) -> Place:
        mark = hashlib.sha256(self.head[:offset] + tail).hexdigest()[:32]
        return Place(offset, mark) if offset else Place()


def follow_file(path: Path, place: Place, *, forever: bool) -> Iterator[Step]:
    """The whole lines after `place`. A half-written line waits until its file is finished with."""
    while True:
        with path.open("rb", buffering=0) as file:
            cursor = _seek(file, place)
            if cursor is None:
                yield from _catch_up(path, place)
                place = Place()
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
                    yield from _catch_up(path, cursor.place, finished=True)
                    cursor = _Cursor()
                    break
                else:
                    yield None
            place = cursor.place


def _is_replaced(path: Path, file: BinaryIO) -> bool:
    """A writer may go on with the renamed file until it first writes to the new one."""
    try:
        named = path.stat()
    except FileNotFoundError:
        return False
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))


def _seek(file: BinaryIO, place: Place) -> _Cursor | None:
    cursor = _Cursor()
    cursor.skip(file.read(min(place.offset, _MARK_BYTES)))
    tail_start = file.seek(max(cursor.read, place.offset - _MARK_BYTES))
    cursor.skip(file.read(place.offset - tail_start), gap=tail_start - cursor.read)
    return cursor if cursor.place == place else None


def _catch_up(path: Path, place: Place, *, finished: bool = False) -> Iterator[Step]:
    """Read the rest of the rotated file that holds `place`, and those rotated after it."""
    ages = {}
    for other in path.parent.iterdir():
        with suppress(FileNotFoundError):
            if other != path and other.name.startswith(path.stem) and other.is_file():
                ages[other] = other.stat().st_mtime_ns
    # Of two files as old as each other, logrotate's higher number is the earlier.
    newest_first = sorted(ages, key=lambda other: (-ages[other], len(other.name), other.name))
    for index, found in enumerate(newest_first):
        if place.offset and (rest := _rest_of(found, place)):
            yield from rest
            for later in reversed(newest_first[:index]):
                if _pattern(later) == _pattern(found):
                    yield from _rest_of(later, Place()) or ()
            return
    if not finished:
        log.warning(f"{path} no longer holds the lines last read, so it is read from its start.")


def _rest_of(path: Path, place: Place) -> Iterator[Step] | None:
    """The lines of a finished, perhaps compressed file after a place, if it has that place."""

    def pieces() -> Iterator[bytes]:
        with suppress(CutOff), path.open("rb") as file:
            yield from decompressed(iter(lambda: file.read(BLOCK_BYTES), b""), str(path))

    def steps(first: bytes) -> Iterator[Step]:
        yield from cursor.feed(first)
        for piece in content:
            yield from cursor.feed(piece)
        yield from cursor.end()

    cursor, content = _Cursor(), pieces()
    with suppress(OSError, UserError):  # a neighbour that cannot be read is not the one
        for piece in content:
            wanted = place.offset - cursor.read
            cursor.skip(piece[:wanted])
            if cursor.read == place.offset:
                return steps(piece[wanted:]) if cursor.place == place else None
    return None


def _pattern(path: Path) -> str:
    return re.sub(r"\d+", "0", path.stem if path.suffix in COMPRESSED_ENDINGS else path.name)
