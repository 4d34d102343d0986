"""Text without fields: a document in each file, or on each line of a single file."""

import codecs
import posixpath
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms import files
from transforms.errors import UserError
from transforms.sources.chunks import BLANK, BLOCK_BYTES, MAX_RECORD_BYTES, TOO_LONG, ReadOptions
from transforms.sources.files import content
from transforms.sources.files.listing import File
from transforms.sources.records.batches import Origin, RawRecords, cells_of, well_formed
from transforms.sources.records.fields import recognise_columns


def document_batches(documents: list[File], options: ReadOptions) -> Iterator[RawRecords]:
    """Files as records with the fields `id` (the path), `text` and `folder`."""
    fields = recognise_columns(["id", "text", "folder"], options, "a folder of .txt files")
    batch, records, size = RawRecords(documents[0].origin), [], 0
    for file in documents:
        text = _read_document(file, options.encoding)
        batch.stored_bytes += file.size
        if text is None:
            batch.reject(1, TOO_LONG, "", source=file.path)
        else:
            name = well_formed(file.origin.name)
            records.append({"id": name, "text": text, "folder": posixpath.dirname(name)})
            size += len(text)
        if size > BLOCK_BYTES or file is documents[-1]:
            if records:
                batch.cells = cells_of(pa.Table.from_pylist(records), fields, [1] * len(records))
            yield batch
            batch, records, size = RawRecords(file.origin), [], 0


def line_batches(
    pieces: Iterable[bytes], origin: Origin, options: ReadOptions
) -> Iterator[RawRecords]:
    recognise_columns(["text"], options, origin.source)
    position = 0
    for lines in content.whole_lines(pieces):
        batch = RawRecords(origin)
        if lines.too_long:
            position += 1
            batch.reject(position, TOO_LONG, lines.data)
        else:
            written = pa.array(lines.data.splitlines(), pa.binary())
            try:
                texts = pc.utf8_trim_whitespace(written.cast(pa.string()))
            except pa.ArrowInvalid:
                raise content.undecodable(origin.source) from None
            cells = pa.table({"position": np.arange(len(texts)) + position + 1, "text": texts})
            batch.cells = cells.filter(pc.not_equal(texts, ""))
            if blanks := len(cells) - len(batch.cells):
                batch.skipped[BLANK] = blanks
            position += len(cells)
        yield batch


def _read_document(file: File, encoding: str | None) -> str | None:
    """The text, or None if it is too long."""
    data = b""
    with files.open_bytes(file.path) as stored:
        pieces = iter(lambda: stored.read(min(BLOCK_BYTES, file.size + 1)), b"")
        try:
            for piece in content.decompressed(pieces, file.path):
                data += piece
                if len(data) > MAX_RECORD_BYTES:
                    return None
        except content.CutOff as cut:
            raise UserError(f"{cut}. Get a new copy.") from None
    data = b"".join(content.transcoded([data], encoding, file.path))
    if content.is_binary(data):
        raise content.undecodable(file.path, encoding)
    try:
        return data.removeprefix(codecs.BOM_UTF8).decode().replace("\r\n", "\n")
    except UnicodeError:
        raise content.undecodable(file.path) from None
