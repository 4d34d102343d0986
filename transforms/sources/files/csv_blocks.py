"""A block of CSV or TSV at Arrow's speed, with the same result as `csv_rows` gives."""

import codecs
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from transforms.sources.files.csv_rows import CsvRow, Dialect, lines_of

_TAB, _LINE_FEED, _QUOTE = b'\t\n"'


class CsvBlock(NamedTuple):
    """Rows numbered from 0. Those in `odd` were read one by one, and `columns` has the others."""

    size: int
    columns: list[pa.Array]
    odd: dict[int, CsvRow]

    @classmethod
    def of_rows(cls, rows: list[CsvRow], width: int) -> "CsvBlock":
        return cls(len(rows), [pa.array([], pa.string())] * width, dict(enumerate(rows)))

    def fitted(
        self, needed: int
    ) -> tuple[list[pa.Array], NDArray[np.intp], list[tuple[int, str, str]]]:
        """The columns and numbers of the rows with `needed` cells or more, and the other rows."""
        width = len(self.columns)
        kept, refused = {}, []
        for number, (cells, problem, lines) in self.odd.items():
            if not problem and len(cells) < needed and "".join(cells).strip():
                problem = "the row has fewer cells than the header"
            if problem:
                refused.append((number, problem, "".join(lines)))
            else:
                kept[number] = cells + [""] * (width - len(cells))
        columns, numbers = self.columns, np.delete(np.arange(self.size), list(self.odd))
        if kept:
            numbers = np.append(numbers, list(kept))
            order = np.argsort(numbers, kind="stable")
            more = [pa.array(cells, pa.string()) for cells in zip(*kept.values(), strict=True)]
            pairs = zip(columns, more, strict=True)
            columns, numbers = [pa.concat_arrays(p).take(order) for p in pairs], numbers[order]
        # Spaces after a separator are no part of a cell.
        return [pc.ascii_ltrim(column, " ") for column in columns], numbers, refused


def read_with_arrow(data: bytes, dialect: Dialect) -> tuple[CsvBlock, bytes] | None:
    """The whole rows in these lines and the bytes left over, unless the quoting is in doubt."""
    characters = np.frombuffer(data, np.uint8)
    if data.startswith(codecs.BOM_UTF8):  # Arrow would drop it
        return None
    try:
        pa.array([data]).cast(pa.string())
        if end := _end_of_proper_rows(characters, ord(dialect.separator)):
            return _read(data, end, dialect, '"'), data[end:]
        return _read_unquoted(data, characters, dialect) if dialect.separator == "\t" else None
    except pa.ArrowInvalid:
        return None


def _end_of_proper_rows(data: NDArray[np.uint8], separator: int) -> int:
    """Where the last whole row ends, or 0 unless quotes stand only around cells, or doubled."""
    quotes = np.flatnonzero(data == _QUOTE)
    neighbours = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
    if not np.isin(neighbours, [separator, *b'\r\n"']).all():
        return 0
    if separator == _TAB and (np.searchsorted(quotes, np.flatnonzero(data == _TAB)) % 2).any():
        return 0
    if len(quotes) % 2 == 0:
        return len(data)
    ends = np.flatnonzero(data == _LINE_FEED)
    return int(ends[np.searchsorted(quotes, ends) % 2 == 0].max(initial=-1)) + 1


def _read(data: bytes, end: int, dialect: Dialect, quote: str | bool) -> CsvBlock:
    odd = {}

    def read_alone(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = next(dialect.rows(lines_of(row.text.encode()), final=True))
        return "skip"

    names = [str(number) for number in range(dialect.width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)[:end]),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=end, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=quote,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=read_alone,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    return CsvBlock(
        len(table) + len(odd), [column.combine_chunks() for column in table.columns], odd
    )


def _read_unquoted(
    data: bytes, characters: NDArray[np.uint8], dialect: Dialect
) -> tuple[CsvBlock, bytes] | None:
    """TSV in which every line is a row. The last line waits, as the next may show it is none."""
    ends = np.flatnonzero(characters == _LINE_FEED) + 1
    tabs = np.diff(np.searchsorted(np.flatnonzero(characters == _TAB), ends), prepend=0)
    if len(ends) < 2 or dialect.width < 2 or (tabs != dialect.width - 1).any():
        return None
    if data.count(b"\r") != data.count(b"\r\n"):
        return None
    block = _read(data, int(ends[-2]), dialect, quote=False)
    starts = [pc.starts_with(pc.ascii_ltrim(column, " "), '"') for column in block.columns]
    quoted = np.logical_or.reduce(starts)
    for row in np.flatnonzero(quoted).tolist():
        line = data[ends[row - 1] if row else 0 : ends[row]]
        block.odd[row] = next(dialect.rows(lines_of(line), final=True))
    columns = [column.filter(~quoted) for column in block.columns]
    return block._replace(columns=columns), data[ends[-2] :]
