"""CSV and TSV row by row, so that a stray or missing quote spoils no row but its own."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from transforms.sources.chunks import MAX_RECORD_BYTES

# Longer lines are rejected before they come here.
csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

BAD_QUOTES = 'the row has a quote that is not closed, or not written as ""'


def lines_of(data: bytes, errors: str = "strict") -> list[str]:
    # A file that is cut off may end inside a character.
    text = codecs.utf_8_decode(data.removesuffix(b"\n"), errors, False)[0]
    return io.StringIO(text + "\n", newline="").readlines() if data else []


class CsvRow(NamedTuple):
    cells: list[str]
    problem: str | None
    lines: list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int = 0  # 0 until the header is known

    def rows(self, lines: list[str], *, final: bool) -> Iterator[CsvRow]:
        """Unless the lines are `final`, stop before a row that may go on in the next ones."""
        start = 0
        while start < len(lines):
            first = start
            rest = map(lines.__getitem__, range(first, len(lines)))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    end = first + reader.line_num
                    if end > start + 1 and self._are_rows(lines[start : start + 2]):
                        break
                    if len(cells) == self.width:
                        yield CsvRow(cells, None, lines[start:end])
                    else:
                        yield self._fitted(cells, lines[start:end])
                    start = end
                else:
                    return
            except csv.Error:
                if not final and first + reader.line_num == len(lines):
                    return  # the next lines may close its quote
            yield self._alone(lines[start])
            start += 1

    def _are_rows(self, lines: list[str]) -> bool:
        """Many TSV files know no quoting: two texts with a quote each are not one long text."""
        if self.separator != "\t" or self.width < 2:
            return False
        return all(self._fills_row(line.split("\t")) for line in lines)

    def _fills_row(self, cells: list[str]) -> bool:
        """Some programs end each row, but not the header, with a separator."""
        return len(cells) >= self.width and not "".join(cells[self.width :]).strip()

    def _alone(self, line: str) -> CsvRow:
        """Read a line with improper quotes in the ways that other programs write them."""
        bare = [line.rstrip("\r\n")]
        read = partial(csv.reader, bare, delimiter=self.separator, skipinitialspace=True)
        readers = [read(escapechar="\\", strict=True)]
        if self.separator == "\t" or line.count('"') % 2 == 0:
            readers += [read(quoting=csv.QUOTE_NONE), read()]
        for reader in readers:
            with suppress(csv.Error):
                cells = next(reader)
                if not self.width or self._fills_row(cells):
                    return self._fitted(cells, [line])
        return CsvRow([], BAD_QUOTES, [line])

    def _fitted(self, cells: list[str], lines: list[str]) -> CsvRow:
        if not self.width or len(cells) < self.width:
            return CsvRow(cells, None, lines)
        if self._fills_row(cells):
            return CsvRow(cells[: self.width], None, lines)
        if self.width == 1:
            return CsvRow(["".join(lines).rstrip("\r\n")], None, lines)
        problem = f"the row has more cells than the header; quote a text with {self.separator!r}"
        return CsvRow([], problem, lines)
