"""The rows that a detector gives out."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from transforms.output import schemas

DATASETS = tuple(schemas.STREAM_DATASETS)
# "late" is in the runs of format 1 only.
REASONS = (None, "empty", "late", "duplicate", "stray")
CLUSTERED, EMPTY, _, DUPLICATE, STRAY = range(len(REASONS))


@dataclass(frozen=True)
class DetectedRows:
    """`tables` has the datasets that have new rows, by name. They have yet to be `named`."""

    tables: dict[str, pa.Table] = field(default_factory=dict)
    shared_id: str | None = None  # an id that different posts have
    tuned: dict[str, float | None] = field(default_factory=dict)

    def in_parts(self, most_bytes: int) -> Iterator["DetectedRows"]:
        """The same rows in parts of about a size. With no rows there are none."""
        tables = self.tables.values()
        # The size of the buffers is far quicker to find than the size of what is used of them.
        is_small = 0 < sum(table.get_total_buffer_size() for table in tables) <= most_bytes
        count = 1 if is_small else -(-sum(table.nbytes for table in tables) // most_bytes)
        if count == 1:
            yield self
            return
        for number in range(count):
            shares = {}
            for name, table in self.tables.items():
                rows = np.arange(len(table) * number // count, len(table) * (number + 1) // count)
                if len(rows):
                    shares[name] = table.take(rows)  # a slice would be sent whole
            yield replace(self, tables=shares)
