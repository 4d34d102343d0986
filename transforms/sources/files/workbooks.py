"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from string import ascii_uppercase
from typing import Any, BinaryIO

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from transforms.errors import UserError
from transforms.feedback import log
from transforms.sources.chunks import ReadOptions
from transforms.sources.files.headers import HEADER_WITHIN, Header, find_header
from transforms.sources.files.tables import TableReader, as_columns, as_records
from transforms.sources.records.batches import Origin, RawRecords, value_as_text

# A sheet is held in memory whole, as the rectangle around its cells.
MAX_UNPACKED_BYTES = 2 << 30
MAX_CELLS = 100_000_000
_BATCH_CELLS = 100_000
_DIMENSION_WITHIN = 4096  # bytes from the start of a sheet's XML
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')

Sheet = tuple[str, Header, CalamineSheet]


def batches(file: BinaryIO, origin: Origin, options: ReadOptions) -> Iterator[RawRecords]:
    sheets = _data_sheets(file, origin.source, options)
    for name, header, sheet in sheets:
        here = origin
        if len(sheets) > 1:
            here = replace(
                here, source=f"{here.source}#{name}", name=f"{here.name}#{name}", alone=False
            )
        reader = TableReader(header, list(islice(_rows(sheet), HEADER_WITHIN)), here, options)
        yield reader.above_header()
        position, rows = header.row, islice(_rows(sheet), header.row, None)
        while block := list(islice(rows, _BATCH_CELLS // len(header.names))):
            batch = RawRecords(reader.origin)
            reader.add_rows(batch, as_columns(block), np.arange(len(block)) + position + 1)
            position += len(block)
            yield batch


def records(file: BinaryIO, source: str) -> Iterator[dict[str, Any]]:
    for _, header, sheet in _data_sheets(file, source, ReadOptions()):
        yield from as_records(header, islice(_rows(sheet), header.row, None))


def _data_sheets(file: BinaryIO, source: str, options: ReadOptions) -> list[Sheet]:
    """The visible sheets with the best headers: a tab for each month, but no tab of notes."""
    sheets: list[Sheet] = []
    try:
        _check_size(file, source)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.height:
                    header = find_header(list(islice(_rows(sheet), HEADER_WITHIN)), options)
                    if header.names:
                        sheets.append((about.name, header, sheet))
    except (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise UserError(
            f"{source} is not a readable workbook ({error}). "
            "Name it .zip if it is a zip archive, or save it again as xlsx without a password."
        ) from None
    best = max((header.likeness for _, header, _ in sheets), default=None)
    if others := [name for name, header, _ in sheets if header.likeness != best]:
        log.info(f"Sheets of {source} left out for their other columns: {', '.join(others)}.")
    return [sheet for sheet in sheets if sheet[1].likeness == best]


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows():
        yield [cell if type(cell) is str else value_as_text(cell) or "" for cell in row]


def _column_number(letters: str) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number


def _check_size(file: BinaryIO, source: str) -> None:
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        too_large = sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES
        for part in parts:
            if part.filename.startswith("xl/worksheets/"):
                with archive.open(part) as sheet:
                    if corner := _DIMENSION.search(sheet.read(_DIMENSION_WITHIN)):
                        width = _column_number(corner[1].decode())
                        too_large |= width * int(corner[2]) > MAX_CELLS
    if too_large:
        raise UserError(
            f"{source} is over the limit for a workbook, of 2 GiB unpacked and {MAX_CELLS:,} "
            "cells up to a sheet's last one. Save it as CSV."
        )
