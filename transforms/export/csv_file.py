"""CSV that Excel opens rightly with a double click. static/csv.js follows the same rules."""

import codecs
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from transforms import files
from transforms.export.flattening import (
    CELL_CHARACTERS,
    FORMULA,
    MOST_DIGITS,
    PLAIN_NUMBER,
    SHEET_ROWS,
)
from transforms.feedback import log

# What a spreadsheet would round, strip of its zeros, or take for a date: an id, 007, 1e5 or 2-1.
_MISREAD = rf"^(\d{{{MOST_DIGITS + 1},}}|0\d+|\d+(\.\d+)?[eE][+-]?\d+|\d{{1,2}}[-/:]\d{{1,2}})$"
_ROWS = csv.WriteOptions(include_header=False, eol="\r\n")


def write_csv(path: str, tables: Iterable[pa.Table], kept: Collection[str]) -> int:
    """Return the number of rows."""
    rows = too_long = 0
    with files.creating(path, durable=False) as file:
        for number, table in enumerate(tables):
            if not number:
                names = _guarded(pa.array(table.column_names)).to_pylist()
                file.write(codecs.BOM_UTF8)  # without which Excel assumes a local encoding
                file.write(_lines([pa.array([name]) for name in names]))
            cells = [_cells(table[name], name in kept) for name in table.column_names]
            file.write(_lines(cells))
            rows += len(table)
            for column in cells:
                if pa.types.is_string(column.type):
                    too_long += int((pc.utf8_length(column).to_numpy() > CELL_CHARACTERS).sum())
    if rows >= SHEET_ROWS:
        log.warning(
            f"The file has all {rows:,} rows, but Excel opens only {SHEET_ROWS - 1:,}. "
            "Export to .xlsx, which goes on in further sheets."
        )
    if too_long:
        log.warning(
            f"The file has every text whole, but Excel cannot hold {too_long:,} of them, "
            f"which are over {CELL_CHARACTERS:,} characters. Export to .xlsx, which cuts them."
        )
    return rows


def _lines(columns: list[pa.Array]) -> bytes:
    lines = pa.BufferOutputStream()
    table = pa.table(columns, list(map(str, range(len(columns)))))
    # Given an empty chunk, Arrow writes whatever its buffer happens to hold.
    for batch in filter(len, table.to_batches()):
        csv.write_csv(batch, lines, _ROWS)
    return lines.getvalue().to_pybytes()


def _cells(column: pa.ChunkedArray, is_kept: bool) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):  # Excel reads no zone, and shows a fraction wrongly
        return pc.floor_temporal(column.cast(pa.timestamp("us")), unit="second").cast(
            pa.timestamp("s")
        )
    if pa.types.is_integer(column.type) and (pc.max(column).as_py() or 0) >= 10**MOST_DIGITS:
        column = column.cast(pa.string())
    if not pa.types.is_string(column.type):
        return column
    if is_kept:
        return pc.if_else(pc.match_substring_regex(column, PLAIN_NUMBER), column, _guarded(column))
    return _guarded(column)


def _guarded(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """An apostrophe stops a formula. A tab, which does not show, keeps digits as text."""
    for pattern, guard in [(FORMULA, "'"), (_MISREAD, "\t")]:
        needs_guard = pc.match_substring_regex(texts, pattern)
        if pc.any(needs_guard).as_py():
            texts = pc.if_else(needs_guard, pc.binary_join_element_wise(guard, texts, ""), texts)
    return texts
