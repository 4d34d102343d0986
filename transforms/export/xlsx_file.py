"""A workbook in which text is only ever text, and times and numbers are what they are."""

import math
import re
import shutil
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from transforms import files
from transforms.export.flattening import (
    CELL_CHARACTERS,
    FORMULA,
    MOST_DIGITS,
    PLAIN_NUMBER,
    SHEET_ROWS,
)
from transforms.feedback import log

_STEP_ROWS = 10_000
_FIRST_DATE = datetime(1900, 3, 1)  # Excel's calendar is wrong before it
_WIDTHS = {"text": 80, "headline": 60, "keywords": 50, "label": 36, "topic_label": 36, "id": 21}
_USUAL_WIDTH, _TIME_WIDTH = 13, 19
_is_number, _is_formula = re.compile(PLAIN_NUMBER, re.ASCII).fullmatch, re.compile(FORMULA).match


def write_xlsx(path: str, tables: Iterable[pa.Table], kept: Collection[str], title: str) -> int:
    """Return the number of rows."""
    with TemporaryDirectory(prefix="topictide-") as scratch:
        draft = Path(scratch, "export.xlsx")
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with Workbook(draft, options) as workbook:
            sheets = _Sheets(workbook, title, kept)
            for table in tables:
                sheets.add(table)
        with draft.open("rb") as source, files.creating(path, durable=False) as file:
            shutil.copyfileobj(source, file)
    if sheets.rows >= SHEET_ROWS:
        count = len(workbook.worksheets())
        log.warning(f"A sheet holds {SHEET_ROWS - 1:,} rows, so these are in {count} sheets.")
    if sheets.cut:
        log.warning(
            f"A cell holds {CELL_CHARACTERS:,} characters, so {sheets.cut:,} of the texts were "
            "cut, and end with an ellipsis. Export to .csv for them whole."
        )
    return sheets.rows


class _Sheets:
    """Writes rows in order, and starts a further sheet when one is full."""

    def __init__(self, workbook: Workbook, title: str, kept: Collection[str]) -> None:
        self._workbook, self._title, self._kept = workbook, title, kept
        self._bold = workbook.add_format({"bold": True})
        self._time = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._still_text = workbook.add_format({"quote_prefix": True})  # even once it is edited
        self._sheet: Worksheet | None = None
        self.rows = self.cut = 0

    def add(self, table: pa.Table) -> None:
        sheet = self._sheet or self._start_sheet(table.schema)
        is_kept = [name in self._kept for name in table.column_names]
        for batch in table.to_batches(_STEP_ROWS):
            columns = [
                column.cast(pa.timestamp("us")) if pa.types.is_timestamp(column.type) else column
                for column in batch.columns
            ]
            for values in zip(*(column.to_pylist() for column in columns), strict=True):
                row = self.rows % (SHEET_ROWS - 1) + 1
                if row == 1 and self.rows:
                    sheet = self._start_sheet(table.schema)
                self.rows += 1
                for place, value in enumerate(values):
                    if value is not None:
                        self._write(sheet, row, place, value, is_kept[place])

    def _start_sheet(self, schema: pa.Schema) -> Worksheet:
        number = len(self._workbook.worksheets()) + 1
        sheet = self._workbook.add_worksheet(self._title + f" {number}" * (number > 1))
        for place, field in enumerate(schema):
            is_example = re.fullmatch(r"example_\d", field.name)
            is_wide = pa.types.is_timestamp(field.type) or field.name.endswith("_id")
            usual = _WIDTHS["headline"] if is_example else _TIME_WIDTH if is_wide else _USUAL_WIDTH
            sheet.set_column(place, place, _WIDTHS.get(field.name, usual))
            sheet.write_string(0, place, self._fitted(field.name), self._bold)
        sheet.freeze_panes(1, 0)
        self._sheet = sheet
        return sheet

    def _write(self, sheet: Worksheet, row: int, place: int, value: object, is_kept: bool) -> None:
        if isinstance(value, str):
            if is_kept and _is_number(value):
                sheet.write_number(row, place, float(value))
            else:
                style = self._still_text if _is_formula(value) else None
                sheet.write_string(row, place, self._fitted(value), style)
        elif isinstance(value, bool):
            sheet.write_boolean(row, place, value)
        elif isinstance(value, datetime) and value >= _FIRST_DATE:
            sheet.write_datetime(row, place, value, self._time)
        elif (isinstance(value, float) and math.isfinite(value)) or (
            isinstance(value, int) and value < 10**MOST_DIGITS
        ):
            sheet.write_number(row, place, value)
        else:
            sheet.write_string(row, place, str(value))

    def _fitted(self, text: str) -> str:
        if text.endswith("</r>") and text.startswith("<r>"):
            text += " "  # or XlsxWriter would take it for XML of its own
        if 2 * len(text) > CELL_CHARACTERS:
            units = text.encode("utf-16-le")  # Excel counts an emoji as two
            if len(units) > 2 * CELL_CHARACTERS:
                self.cut += 1
                return units[: 2 * CELL_CHARACTERS - 2].decode("utf-16-le", "ignore") + "…"
        return text
