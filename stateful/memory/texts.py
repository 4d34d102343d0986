"""The texts of the posts that may yet be quoted, and where each came from."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful.memory.arrays import stacked
from transforms.output.schemas import SOURCE

_COLUMNS = pa.schema([*SOURCE, ("text", pa.string())])


@dataclass
class PostTexts:
    """Row i is the post with the serial `serials[i]`, and those ascend."""

    serials: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    rows: pa.Table = field(default_factory=_COLUMNS.empty_table)
    size_after_sweep: int = 0

    def append(self, serials: NDArray[np.int64], rows: pa.Table) -> None:
        names = rows.column_names
        columns = [
            rows[column.name] if column.name in names else pa.nulls(len(rows), column.type)
            for column in _COLUMNS
        ]
        self.serials = np.concatenate([self.serials, serials])
        self.rows = stacked(self.rows, pa.table(columns, schema=_COLUMNS))

    def of(self, serials: NDArray[np.int64]) -> pa.Table:
        """The posts' rows, in one piece."""
        if not len(serials):
            return _COLUMNS.empty_table()
        places = np.searchsorted(self.serials, serials)
        # Arrow would first join all the chunks, so each gives its own share.
        batches = self.rows.to_batches()
        starts = np.cumsum([0, *map(len, batches)])
        order = np.argsort(places, kind="stable")
        shares = np.split(places[order], np.searchsorted(places[order], starts[1:-1]))
        taken = [
            batch.take(share - start)
            for batch, share, start in zip(batches, shares, starts, strict=False)
            if len(share)
        ]
        rows = pa.Table.from_batches(taken).combine_chunks()
        return rows if (np.diff(order) > 0).all() else rows.take(np.argsort(order))

    def keep(self, serials: NDArray[np.int64]) -> None:
        ordered = np.sort(serials)  # several times as fast as np.unique
        kept = ordered[np.diff(ordered, prepend=-1) > 0]
        self.rows, self.serials, self.size_after_sweep = self.of(kept), kept, len(kept)
