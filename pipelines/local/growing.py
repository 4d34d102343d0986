"""A dataset that a local run adds to at each commit, and can take back to a checkpoint."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from transforms import files
from transforms.errors import UserError
from transforms.output.datasets import part_path, part_paths, read_part, write_part
from transforms.output.folder import RunFolder

# A part is written again with each commit until it has this many rows, so files stay few.
PART_ROWS = 50_000


class FinalExtent(NamedTuple):
    """The final rows are those of every part before `part`, and the first `rows` of that one."""

    part: int = 0
    rows: int = 0


class GrowingDataset:
    """Provisional rows follow the final ones in the same file, so a reader never has both forms."""

    def __init__(
        self, folder: RunFolder, name: str, schema: pa.Schema, extent: FinalExtent
    ) -> None:
        self._schema = schema
        self._folder, self._name, self._part = folder, name, extent.part
        self._rows = [self._read_open_part(extent.rows)] if extent.rows else []
        self._is_taken_back = self._has_provisional = False

    @property
    def extent(self) -> FinalExtent:
        return FinalExtent(self._part, sum(map(len, self._rows)))

    @property
    def open_rows(self) -> list[pa.Table]:
        """The final rows of the part that is still being added to."""
        return self._rows

    def add(
        self,
        final: Sequence[pa.Table],
        provisional: Sequence[pa.Table] = (),
        *,
        ends_part: bool = False,
    ) -> None:
        """Add rows, and replace the provisional ones."""
        if not self._is_taken_back:
            self._take_back()
        if not (final or provisional or self._has_provisional or (ends_part and self._rows)):
            return
        self._rows += final
        if self._rows and (ends_part or self.extent.rows >= PART_ROWS):
            self._write(self._rows)
            self._part, self._rows = self._part + 1, []
        elif len(self._rows) > 1:
            self._rows = [pa.concat_tables(self._rows).combine_chunks()]
        self._write([*self._rows, *provisional])
        self._has_provisional = bool(provisional)

    @property
    def _path(self) -> str:
        return part_path(self._folder.path, self._name, f"{self._part:06}")

    def _write(self, tables: Sequence[pa.Table]) -> None:
        """A dataset always has a file, so that it opens at any moment."""
        if tables or not self._part:
            rows = pa.concat_tables(tables or [self._schema.empty_table()])
            write_part(self._folder.path, self._name, f"{self._part:06}", rows)
        elif files.exists(self._path):
            files.delete(self._path)

    def _read_open_part(self, rows: int) -> pa.Table:
        try:
            table = read_part(self._path).slice(0, rows)
        except (FileNotFoundError, pa.ArrowInvalid):
            table = pa.table({})
        if len(table) < rows:
            raise UserError(f"{self._path} is missing or damaged. Restore it, or start a new run.")
        return table

    def _take_back(self) -> None:
        """Remove the provisional rows, and any that a crash left uncommitted."""
        self._is_taken_back, self._has_provisional = True, True
        for path in part_paths(self._folder.path, self._name):
            number = re.search(r"part-(\d+)\.parquet$", path)
            if not number or int(number[1]) > self._part:
                files.delete(path)
