"""The dates that each part of assignments/ spans, so that few parts need ever be opened."""

from contextlib import suppress

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from transforms import files
from transforms.output.datasets import part_path


def posts_path(folder: str, part: int) -> str:
    return part_path(folder, "assignments", f"{part:06}")


def dates_of_part(folder: str, part: int) -> tuple[int, int]:
    """From its first date to just after its last. One that is empty or gone spans nothing."""
    dates = []
    with suppress(FileNotFoundError), files.open_for_arrow(posts_path(folder, part)) as file:
        parquet = pq.ParquetFile(file)
        column = parquet.schema.names.index("created_at")
        for group in range(parquet.num_row_groups):
            found = parquet.metadata.row_group(group).column(column).statistics
            if found and found.has_min_max:
                dates += [found.min_raw, found.max_raw + 1]
    return min(dates, default=0), max(dates, default=0)


def dates_of_parts(folder: str, count: int, known: NDArray[np.int64]) -> NDArray[np.int64]:
    """A row for each of the first parts, of which some are `known`."""
    more = [dates_of_part(folder, part) for part in range(len(known), count)]
    return np.concatenate([known, np.array(more, np.int64).reshape(-1, 2)])
