"""Which format a file has, and its records in batches."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import chain
from typing import Any, BinaryIO

from transforms.errors import UserError
from transforms.sources.chunks import BLOCK_BYTES, TOO_LONG, ReadOptions
from transforms.sources.files import content, delimited, plain_text, tagged
from transforms.sources.files.json_documents import SURE, large_wrapper, records_as_lines
from transforms.sources.files.json_lines import JsonLinesReader, parse_leniently
from transforms.sources.files.stored import (
    JSON_ENDINGS,
    JSON_LINES_ENDINGS,
    TABLE_ENDINGS,
    File,
    ending,
    open_stored,
)
from transforms.sources.platforms import x_archive
from transforms.sources.records.batches import Origin, RawRecords
from transforms.sources.records.gathering import post_layout

HEAD_BYTES = 1 << 16
MAX_PACKED_BYTES = 1 << 30
_PARQUET_MAGIC, _ZIP_MAGIC, _XLS_MAGIC = b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0"

# A comment, a code fence, or the assignment that starts an archive's tweets.js.
_PREAMBLE = re.compile(rb"(?:\s|(?://|```)[^\n]*\n)*+(?:(?:var )?[\w.]+ *= *(?=\[))?")
_OBJECT_LINE = re.compile(rb"^(?:data: ?)?\{.*\}[ \t\r]*$", re.MULTILINE)
_ARRAY = re.compile(rb'\[\s*(?:[\[{"]|\]\s*\Z)')
_EVENT_LINE = re.compile(rb"^(?:event|data):", re.MULTILINE)  # of server-sent events
_OBJECT = re.compile(rb'\{\s*"')


class Format(Enum):
    JSON_LINES = auto()
    JSON_ARRAY = auto()
    JSON_OBJECTS = auto()
    DELIMITED = auto()
    TEXT = auto()
    TAGGED = auto()
    PARQUET = auto()
    WORKBOOK = auto()


class Holds(Enum):
    RECORDS = auto()
    TEXT = auto()
    OTHER = auto()


class OpenedFile:
    """A file, or a range of its bytes, whose first bytes have shown its format.

    It is `divisible` if a reader could start at any line.
    """

    def __init__(self, file: File, stored: BinaryIO, options: ReadOptions, span: range | None):
        self.file, self.stored, self.options = file, stored, options
        self.used = 0
        self.cut: content.CutOff | None = None
        magic, self.divisible = stored.read(content.MAGIC_BYTES), False
        self.compressed = content.is_compressed(magic) or bool(file.archive)
        stored.seek(span.start if span else 0)
        self.pieces = self._stored(len(span) if span else file.size)
        if span:
            self.format = Format.JSON_LINES
            return
        self.pieces = self._until_cut(content.decompressed(self.pieces, file.path))
        head = self._peek()
        if head.startswith(_PARQUET_MAGIC):
            self.format = Format.PARQUET
        elif head.startswith((_ZIP_MAGIC, _XLS_MAGIC)):
            self.format = Format.WORKBOOK
        else:
            self.pieces = content.transcoded(self.pieces, options.encoding, file.path)
            head = self._peek(drop=re.compile(b"(?:%b)?" % codecs.BOM_UTF8))
            if content.is_binary(head):
                raise content.undecodable(file.path, options.encoding)
            self.format = _text_format(head, ending(file.path))
            is_utf8 = content.is_utf8(content.encoding_of(magic, options.encoding))
            has_events = b"\nevent:" in b"\n" + head
            self.divisible = self.format is Format.JSON_LINES and is_utf8 and not has_events

    def batches(self, position: int = 0, row_groups: range | None = None) -> Iterator[RawRecords]:
        """`position` is the number of records that come before the part that is read."""
        reported = 0
        for batch in self._batches(position, row_groups):
            if self.format is not Format.PARQUET:
                batch.stored_bytes, reported = self.used - reported, self.used
            yield batch
        if self.cut:
            batch = RawRecords(self.file.origin)
            batch.reject(0, "the compressed data is cut off, and the rest of the file is lost", "")
            yield batch

    def records(self) -> Iterator[dict[str, Any]]:
        """The records as they stand, with all their fields."""
        if self.format is Format.PARQUET:
            from transforms.sources.files import parquet

            yield from parquet.records(self.seekable(), self.file.path)
        elif self.format is Format.WORKBOOK:
            from transforms.sources.files import workbooks

            yield from workbooks.records(self.seekable(), self.file.path)
        elif self.format in (Format.DELIMITED, Format.TEXT):
            yield from delimited.records(self.pieces, self.file.origin)
        else:
            yield from self._json_records()
        if self.cut:
            raise UserError(f"{self.cut}. Get a new copy.")

    def seekable(self) -> BinaryIO:
        if not self.compressed:
            self.used = self.file.size
            self.stored.seek(0)
            return self.stored
        unpacked = io.BytesIO()
        for piece in self.pieces:
            if unpacked.write(piece) and unpacked.tell() > MAX_PACKED_BYTES:
                raise UserError(f"{self.file.path} unpacks to over 1 GiB. Decompress it first.")
        unpacked.seek(0)
        return unpacked

    def _batches(self, position: int, row_groups: range | None) -> Iterator[RawRecords]:
        origin, options = self.file.origin, self.options
        if self.format is Format.PARQUET:
            from transforms.sources.files import parquet

            yield from parquet.batches(self.seekable(), origin, options, position, row_groups)
        elif self.format is Format.WORKBOOK:
            from transforms.sources.files import workbooks

            yield from workbooks.batches(self.seekable(), origin, options)
        elif self.format is Format.TAGGED:
            yield from tagged.batches(self.pieces, origin, options)
        elif self.format in (Format.DELIMITED, Format.TEXT):
            is_prose = self.format is Format.TEXT and not (options.timed or options.text_field)
            if is_prose and not delimited.is_table(self._peek(), least_columns=1):
                yield from plain_text.line_batches(self.pieces, origin, options)
            else:
                yield from delimited.batches(self.pieces, origin, options)
        else:
            texts = self.format is Format.JSON_ARRAY
            reader = JsonLinesReader(origin, options, position, texts=texts, amend=self._amender())
            yield from map(reader.read, self._lines())

    def _amender(self) -> Callable[[object], None] | None:
        """The posts of an X archive need two of the files beside them."""
        if not x_archive.POST_FILES.search(self.file.path):
            return None

        def beside(name: str) -> Iterator[dict[str, Any]]:
            if neighbour := self.file.neighbour(name):
                with opened(neighbour, self.options) as source:
                    yield from source.records()

        return x_archive.amender(beside(x_archive.NOTES_FILE), beside(x_archive.ACCOUNT_FILE))

    def _lines(self) -> Iterator[content.Lines]:
        if self.format is Format.JSON_LINES:
            return content.whole_lines(self.pieces)
        self._peek(drop=_PREAMBLE)
        pieces, is_array = self.pieces, self.format is Format.JSON_ARRAY
        if not is_array:
            pieces, is_array = large_wrapper(pieces, self._sureness)
        return records_as_lines(pieces, self.file.path, array=is_array)

    def _sureness(self, record: object) -> int:
        """A platform's post is surer than a record with a text, as a Telegram story has too."""
        layout = post_layout(record, self.options)
        return SURE if layout and layout.platform else bool(layout)

    def _json_records(self) -> Iterator[dict[str, Any]]:
        position = 0
        for lines in self._lines():
            for line in lines.data.split(b"\n")[:-1]:
                position += 1
                try:
                    if lines.too_long:
                        raise ValueError(TOO_LONG)
                    if not line.strip():
                        continue
                    if not isinstance(record := parse_leniently(line), dict):
                        raise ValueError("the record is not a JSON object")
                except ValueError as error:
                    raise UserError(f"{self.file.path}, record {position:,}: {error}.") from None
                yield record

    def _stored(self, size: int) -> Iterator[bytes]:
        wanted = HEAD_BYTES  # a look at the first records should be cheap
        while piece := self.stored.read(min(wanted, size - self.used)):
            self.used += len(piece)
            wanted = BLOCK_BYTES
            yield piece

    def _until_cut(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from pieces
        except content.CutOff as cut:
            self.cut = cut

    def _peek(self, drop: re.Pattern[bytes] | None = None) -> bytes:
        """The first bytes, which stay to be read, except for a prefix that `drop` matches."""
        head, rest = b"", self.pieces
        while len(head) < HEAD_BYTES and (piece := next(rest, None)) is not None:
            head += piece
        if drop and (match := drop.match(head)):
            head = head[match.end() :]
        self.pieces = chain([head], rest)
        return head[:HEAD_BYTES]


@contextmanager
def opened(file: File, options: ReadOptions, span: range | None = None) -> Iterator[OpenedFile]:
    with open_stored(file) as stored:
        yield OpenedFile(file, stored, options, span)


def what_it_holds(first_bytes: bytes, path: str) -> Holds:
    """For a file whose name does not say."""
    file = File(path, len(first_bytes), Origin(path, path))
    with suppress(UserError):
        source = OpenedFile(file, io.BytesIO(first_bytes), ReadOptions(), None)
        if source.format is Format.WORKBOOK:
            return Holds.OTHER
        is_text = source.format in (Format.TEXT, Format.DELIMITED)
        if not is_text or delimited.is_table(source._peek(), least_columns=2):
            return Holds.RECORDS
        return Holds.TEXT
    # A .txt file in another encoding must be refused by name, and not passed over.
    return Holds.TEXT if ending(path) == ".txt" else Holds.OTHER


def _text_format(head: bytes, extension: str) -> Format:
    preamble = _PREAMBLE.match(head)
    body = head[preamble.end() if preamble else 0 :]
    object_lines = len(_OBJECT_LINE.findall(body))
    if _ARRAY.match(body) and object_lines < 2:
        return Format.JSON_ARRAY
    if _OBJECT.match(body):
        is_spread = body[1:2] in b"\r\n" or not object_lines
        if extension in JSON_LINES_ENDINGS:  # its one line may just be cut off
            is_spread = body[1:2] in b"\r\n" and not object_lines
        run_together = object_lines <= 1 and re.search(rb"\}\r?\{", body) and b"\n" not in body[:-1]
        return Format.JSON_OBJECTS if is_spread or run_together else Format.JSON_LINES
    if extension in TABLE_ENDINGS:
        return Format.DELIMITED
    if tagged.START.match(body):
        return Format.TAGGED
    lines = body.count(b"\n")
    are_events = body.lstrip().startswith((b":", b"event:", b"data:")) and _EVENT_LINE.search(body)
    if extension in JSON_ENDINGS or 2 * object_lines > lines or (are_events and b"{" in body):
        return Format.JSON_LINES
    return Format.TEXT if extension == ".txt" else Format.DELIMITED
