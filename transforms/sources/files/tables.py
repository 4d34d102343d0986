"""What CSV files and spreadsheets share: a header somewhere near the top, and rows of cells."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.sources.chunks import BLANK, ReadOptions
from transforms.sources.records.batches import RawRecords, cells_of
from transforms.sources.records.fields import Fields, count_roles

HEADER_WITHIN = 50


class Header(NamedTuple):
    likeness: tuple[int, bool]  # how many fields are known, and whether the row is a wide one
    row: int  # from 1
    names: list[str]


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> Header:
    """The first of the rows that look most like a header. A title or notes may stand above it."""
    top = [[cell.strip() for cell in row] for row in rows[:HEADER_WITHIN]] or [[]]
    filled = [sum(map(bool, row)) for row in top]
    wide = max(2, sorted(filled)[len(filled) // 2] // 2)
    headers = (
        Header((count_roles(row, options), cells >= wide), number, row)
        for number, (row, cells) in enumerate(zip(top, filled, strict=True), 1)
        if cells
    )
    return max(headers, key=lambda header: header.likeness, default=Header((-1, False), 0, []))


def add_rows(
    batch: RawRecords,
    columns: list[pa.Array],
    positions: NDArray[np.intp],
    header: Header,
    fields: Fields,
) -> None:
    """Give a batch its cells, skipping blank rows and the header where files were joined."""
    named = dict(reversed(list(zip(header.names, columns, strict=True))))
    batch.names = header.names
    batch.cells = cells_of(pa.table(named), fields, positions)
    texts = pc.ascii_trim_whitespace(batch.cells["text"])
    suspects = pc.indices_nonzero(pc.is_in(texts, pa.array(["", fields["text"][0]])))
    if not len(suspects):
        return
    cells = [pc.utf8_trim(column.take(suspects), " \t\r\n\ufeff") for column in columns]
    kept = np.ones(len(positions), bool)
    for kind, values in [(BLANK, [""] * len(cells)), ("repeated header", header.names)]:
        same = np.logical_and.reduce([pc.equal(*pair) for pair in zip(cells, values, strict=True)])
        if same.any():
            kept[suspects.to_numpy()[same]] = False
            batch.skipped[kind] += int(same.sum())
    batch.cells = batch.cells.filter(kept)


def as_records(header: Header, rows: Iterable[Sequence[str]]) -> Iterator[dict[str, str]]:
    for row in rows:
        if any(cell.strip() for cell in row):
            yield {name: cell for name, cell in zip(header.names, row, strict=False) if name}
