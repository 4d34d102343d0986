"""What CSV files and spreadsheets share: rows of cells, each of which is accounted for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.sources.chunks import BLANK, ReadOptions
from transforms.sources.files.headers import Header, Row, is_like_data
from transforms.sources.platforms.platform import paths_in
from transforms.sources.records.batches import Origin, RawRecords, is_carried
from transforms.sources.records.layouts import table_layout

_PADDING_BYTES = 50  # of spaces, around a cell that is blank or a repeated name


class TableReader:
    """Turns the rows of one table into batches. `top` are its first rows, with the header."""

    def __init__(
        self, header: Header, top: Sequence[Row], origin: Origin, options: ReadOptions
    ) -> None:
        self._names, self._above = header.names, top[: max(0, header.row - 1)]
        below = top[header.row :]
        self._data_above = [n for n, row in enumerate(self._above) if is_like_data(row, below)]
        header_rows = 0 if self._data_above else header.row
        self.origin = replace(origin, header_rows=header_rows, spreadsheet=True)
        empty = pa.table([pa.array([], pa.string())] * len(header.names), header.names)
        try:
            self._layout = table_layout(empty, options, origin.source)
        except UserError:
            if header.row:
                raise
            example = _guessed_options(top, len(header.names), options.timed)
            raise UserError(
                f"{origin.source} has no header row. Name its columns by number, from 1 to "
                f"{len(header.names)}, such as {example}."
            ) from None
        places = {
            role: [self._names.index(p) for p in paths_in(sources) if p in self._names]
            for role, sources in self._layout.sources.items()
        }
        self._witness = next(iter(places["text"] + places.get("title", [])), 0)
        # A row may end early, as long as it has the cells that say what its post is.
        self.needed = 1 + max(p[0] for role, p in places.items() if p and not is_carried(role))

    def above_header(self) -> RawRecords:
        """Data there is read, a title is skipped, and what could be either is rejected."""
        batch, width, data = RawRecords(self.origin), len(self._names), {}
        for number, row in enumerate(self._above):
            filled = sum(bool(cell.strip()) for cell in row)
            if number in self._data_above and self.needed <= len(row) <= width:
                data[number + 1] = [*row, *[""] * (width - len(row))]
            elif number in self._data_above or filled >= max(2, sum(map(bool, self._names))):
                batch.reject(number + 1, "the row stands above the header", ", ".join(row))
            else:
                batch.skipped["note above the header" if filled else BLANK] += 1
        if data:
            self.add_rows(batch, as_columns(data.values()), np.array(list(data)))
        return batch

    def add_rows(
        self, batch: RawRecords, columns: list[pa.Array], positions: NDArray[np.intp]
    ) -> None:
        """Give a batch its cells, skipping blank rows and the header where files were joined."""
        table, kept = pa.table(columns, self._names), np.ones(len(positions), bool)
        longest = len(self._names[self._witness].encode()) + _PADDING_BYTES
        short = pc.indices_nonzero(pc.less(pc.binary_length(columns[self._witness]), longest))
        texts = pc.utf8_trim(columns[self._witness].take(short), " \t\r\n\ufeff")
        suspects = short.filter(pc.is_in(texts, pa.array(["", self._names[self._witness]])))
        cells = [pc.utf8_trim(c.take(suspects), " \t\r\n\ufeff") for c in columns if len(suspects)]
        for kind, values in [(BLANK, [""] * len(cells)), ("repeated header", self._names)]:
            same = np.logical_and.reduce([pc.equal(*p) for p in zip(cells, values, strict=False)])
            if cells and same.any():
                kept[suspects.to_numpy()[same]] = False
                batch.skipped[kind] += int(same.sum())
        if not kept.all():
            table, positions = table.filter(kept), positions[kept]
        batch.names, batch.cells = self._names, self._layout.read(table, positions, batch.skipped)


def as_columns(rows: Iterable[Row]) -> list[pa.Array]:
    return [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]


def as_records(header: Header, rows: Iterable[Row]) -> Iterator[dict[str, str]]:
    for row in rows:
        if any(cell.strip() for cell in row):
            yield {name: cell for name, cell in zip(header.names, row, strict=False) if name}


def _guessed_options(rows: Sequence[Row], width: int, timed: bool) -> str:
    """An example for a message: the cell with most words, and the first that may be a time."""
    row = next((row for row in rows if len(row) == width), [""])
    text = max(range(len(row)), key=lambda column: sum(map(str.isalpha, row[column].split())))
    time = next((at for at, cell in enumerate(row) if re.search(r"\d[-/:]\d", cell)), 0)
    return f"--text-field {text + 1}" + (f" --time-field {time + 1}" if timed else "")
