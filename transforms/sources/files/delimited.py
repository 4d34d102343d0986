"""CSV and TSV. Finds the separator and the header, and hands on the rows below it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from transforms.errors import UserError
from transforms.sources.chunks import MAX_RECORD_BYTES, TOO_LONG, ReadOptions
from transforms.sources.files import content
from transforms.sources.files.csv_blocks import CsvBlock, read_with_arrow
from transforms.sources.files.csv_rows import CsvRow, Dialect, lines_of
from transforms.sources.files.headers import HEADER_WITHIN, Header, Row, find_header
from transforms.sources.files.tables import TableReader, as_records
from transforms.sources.records.batches import Origin, RawRecords

_SEPARATORS = ",\t;|"
_HEAD_BYTES = 1 << 16
_LEAST_EVENNESS, _LEAST_ROWS = 0.9, 3  # for text with no known header to be a table
_LINE_END_WITHIN = 1000  # bytes in which to look for the lone carriage returns of an old Mac


def is_table(head: bytes, *, least_columns: int) -> bool:
    """Whether a text file is a table, as a spreadsheet's "text" export is."""
    header, dialect, top = _find_table(head, ReadOptions())
    (known, is_wide), is_even = header.likeness, _evenness(top) >= _LEAST_EVENNESS
    if known > 1:
        return is_wide
    if known == header.row == 1 and len(header.names) >= least_columns:
        return dialect.separator == "\t" or not is_wide or is_even
    return dialect.separator == "\t" and is_even and len(top) >= _LEAST_ROWS


def batches(pieces: Iterable[bytes], origin: Origin, options: ReadOptions) -> Iterator[RawRecords]:
    table = _DelimitedFile(pieces, origin, options)
    if not table.header.names:
        return
    reader, position = TableReader(table.header, table.top, origin, options), table.header.row
    if position > 1:
        yield reader.above_header()
    for block in table.blocks():
        batch = RawRecords(reader.origin)
        columns, rows, refused = block.fitted(reader.needed)
        for row, problem, raw in refused:
            batch.reject(position + row + 1, problem, raw)
        reader.add_rows(batch, columns, position + rows + 1)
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


def _find_table(head: bytes, options: ReadOptions) -> tuple[Header, Dialect, list[Row]]:
    """The header, the dialect and the first rows, by the separator that makes most sense."""
    lines = lines_of(head[:_HEAD_BYTES], "replace")
    candidates = []
    for separator in _SEPARATORS:
        rows = islice(Dialect(separator).rows(lines, final=True), HEADER_WITHIN)
        top: list[Row] = [row.cells for row in rows]
        header = find_header(top, options)
        known, is_wide = header.likeness
        fit = (is_wide, -header.row) if known > 0 else (_evenness(top), separator == "\t")
        candidates.append(((known, fit, len(header.names)), header, separator, top))
    _, header, separator, top = max(candidates, key=lambda candidate: candidate[0])
    return header, Dialect(separator, len(header.names)), top


def _evenness(rows: list[Row]) -> float:
    """The share of rows that have the commonest number of cells, with two or more filled."""
    rows = [row for row in rows if any(row)]
    widths = Counter(len(row) for row in rows if sum(bool(cell.strip()) for cell in row) > 1)
    return max(widths.values()) / len(rows) if widths else 0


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
        self.header, self.dialect, self.top = _find_table(head, options)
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
