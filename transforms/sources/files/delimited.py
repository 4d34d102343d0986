"""CSV and TSV. Finds the separator and the header, and hands on the rows below it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from transforms.errors import UserError
from transforms.sources.chunks import MAX_RECORD_BYTES, TOO_LONG, ReadOptions
from transforms.sources.files import content
from transforms.sources.files.csv_blocks import CsvBlock, read_with_arrow
from transforms.sources.files.csv_rows import CsvRow, Dialect, lines_of
from transforms.sources.files.tables import HEADER_WITHIN, Header, add_rows, as_records, find_header
from transforms.sources.records.batches import Origin, RawRecords, is_carried
from transforms.sources.records.fields import recognise_columns

_SEPARATORS = ",\t;|"
_HEAD_BYTES = 1 << 16
_LINE_END_WITHIN = 1000  # bytes in which to look for the lone carriage returns of an old Mac


def starts_with_header(head: bytes, options: ReadOptions) -> bool:
    """Whether a .txt file is a table, as a spreadsheet's "text" export is."""
    header, dialect = _find_table(head, options)
    roles, is_wide = header.likeness
    return roles > 1 or (roles == header.row == 1 and (dialect.separator == "\t" or not is_wide))


def batches(pieces: Iterable[bytes], origin: Origin, options: ReadOptions) -> Iterator[RawRecords]:
    table = _DelimitedFile(pieces, origin, options)
    if not table.header.names:
        return
    fields = recognise_columns(table.header.names, options, origin.source)
    origin = replace(origin, header_rows=table.header.row, spreadsheet=True)
    position = table.header.row
    essential = [names for role, names in fields.items() if not is_carried(role)]
    needed = 1 + max(table.header.names.index(names[0]) for names in essential if names)
    for block in table.blocks():
        batch = RawRecords(origin)
        columns, rows, refused = block.fitted(needed)
        for row, problem, raw in refused:
            batch.reject(position + row + 1, problem, raw)
        add_rows(batch, columns, position + rows + 1, table.header, fields)
        position += block.size
        yield batch


def records(pieces: Iterable[bytes], origin: Origin) -> Iterator[dict[str, Any]]:
    table = _DelimitedFile(pieces, origin, ReadOptions())
    position = table.header.row
    for block in table.blocks() if table.header.names else ():
        columns, _, refused = block.fitted(0)
        for row, problem, _ in refused:
            raise UserError(f"{origin.source}, row {position + row + 1:,}: {problem}.")
        cells = zip(*(column.to_pylist() for column in columns), strict=True)
        yield from as_records(table.header, cells)
        position += block.size


def _find_table(head: bytes, options: ReadOptions) -> tuple[Header, Dialect]:
    lines = lines_of(head[:_HEAD_BYTES], "replace")
    candidates = []
    for separator in _SEPARATORS:
        rows = islice(Dialect(separator).rows(lines, final=True), HEADER_WITHIN)
        candidates.append((find_header([row.cells for row in rows], options), separator))
    header, separator = max(candidates, key=lambda c: (c[0].likeness, -c[0].row, len(c[0].names)))
    return header, Dialect(separator, len(header.names))


class _DelimitedFile:
    """The header of a file, and the rows below it in blocks."""

    def __init__(self, pieces: Iterable[bytes], origin: Origin, options: ReadOptions) -> None:
        self.source = origin.source
        pieces = iter(pieces)
        head = next(pieces, b"")
        if (
            b"\r" in head[:_LINE_END_WITHIN]
            and b"\n" not in head[:_LINE_END_WITHIN]
            and b"\r\n" not in head
        ):
            head, pieces = head.replace(b"\r", b"\n"), (p.replace(b"\r", b"\n") for p in pieces)
        self.header, self.dialect = _find_table(head, options)
        lines = lines_of(head[:_HEAD_BYTES], "surrogateescape")
        above = islice(Dialect(self.dialect.separator).rows(lines, final=True), self.header.row)
        top = "".join(line for row in above for line in row.lines).encode(errors="surrogateescape")
        self._decode(top)
        self.pieces = chain([head[len(top) :]], pieces)

    def blocks(self) -> Iterator[CsvBlock]:
        rest = b""  # the first lines of a row that is not yet complete
        for lines in content.whole_lines(self.pieces):
            if lines.too_long:
                yield self._read(rest, final=True)[0]
                row = CsvRow([], TOO_LONG, [lines.data.decode(errors="replace")])
                yield CsvBlock.of_rows([row], self.dialect.width)
                rest = b""
                continue
            data = rest + lines.data
            block, rest = read_with_arrow(data, self.dialect) or self._read(data, final=False)
            yield block
            if len(rest) > MAX_RECORD_BYTES:
                block, rest = self._read(rest, final=True)
                yield block
        yield self._read(rest, final=True)[0]

    def _decode(self, data: bytes) -> list[str]:
        try:
            return lines_of(data)
        except UnicodeError:
            raise content.undecodable(self.source) from None

    def _read(self, data: bytes, *, final: bool) -> tuple[CsvBlock, bytes]:
        lines = self._decode(data)
        rows = list(self.dialect.rows(lines, final=final))
        rest = "".join(lines[sum(len(row.lines) for row in rows) :]).encode()
        return CsvBlock.of_rows(rows, self.dialect.width), rest
