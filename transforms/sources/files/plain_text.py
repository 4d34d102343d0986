"""Text without fields: a document in each file, or on each line of a single file."""

import codecs
import posixpath
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.errors import UserError
from transforms.sources.chunks import BLANK, BLOCK_BYTES, MAX_RECORD_BYTES, TOO_LONG, ReadOptions
from transforms.sources.files import content
from transforms.sources.files.stored import File, first_bytes
from transforms.sources.records.batches import Origin, RawRecords, well_formed
from transforms.sources.records.layouts import table_layout

_DOCUMENT = pa.schema(dict.fromkeys(["id", "text", "folder"], pa.string()))


def document_batches(documents: list[File], options: ReadOptions) -> Iterator[RawRecords]:
    """Files as records with the fields `id` (the path), `text` and `folder`."""
    layout = table_layout(_DOCUMENT.empty_table(), options, "a folder of text files")
    batch, records, size = RawRecords(documents[0].origin), [], 0
    for stored, file in zip(first_bytes(documents, MAX_RECORD_BYTES + 1), documents, strict=True):
        text = _decoded(stored, file.path, options.encoding)
        batch.stored_bytes += file.size
        if text is None:
            batch.reject(1, TOO_LONG, "", source=file.path)
        else:
            name = well_formed(file.origin.name)
            records.append({"id": name, "text": text, "folder": posixpath.dirname(name)})
            size += len(text)
        if size > BLOCK_BYTES or file is documents[-1]:
            if records:
                table = pa.Table.from_pylist(records, _DOCUMENT)
                batch.cells = layout.read(table, np.ones(len(table), np.int64), batch.skipped)
            yield batch
            batch, records, size = RawRecords(file.origin), [], 0


def line_batches(
    pieces: Iterable[bytes], origin: Origin, options: ReadOptions
) -> Iterator[RawRecords]:
    table_layout(_DOCUMENT.empty_table().select(["text"]), options, origin.source)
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


def _decoded(stored: bytes, path: str, encoding: str | None) -> str | None:
    """A document's text, or None if it is too long."""
    data = b""
    try:
        for piece in content.decompressed([stored], path):
            data += piece
            if len(data) > MAX_RECORD_BYTES:
                return None
    except content.CutOff as cut:
        raise UserError(f"{cut}. Get a new copy.") from None
    data = b"".join(content.transcoded([data], encoding, path))
    if content.is_binary(data):
        raise content.undecodable(path, encoding)
    try:
        return data.removeprefix(codecs.BOM_UTF8).decode().replace("\r\n", "\n")
    except UnicodeError:
        raise content.undecodable(path) from None
