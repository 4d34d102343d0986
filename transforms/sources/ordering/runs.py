"""The order of posts, and sorted runs of them on disk."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms import files
from transforms.sources.chunks import times_of

# A row's place in the order, as Python compares it. With the text shortened, several rows may
# share a key, but a later row never has a smaller one.
PostKey = tuple[int, int, str, str, str]

_TIME = np.dtype("<i8")
_PAGE_ROWS = 512
_PAGE_BYTES = 256 << 10
_PAGES_PER_WRITE = 32
_KEY_CHARACTERS = 64
_NOT_A_NUMBER = 2**31 - 1


@dataclass(frozen=True)
class SortedRun:
    """An Arrow file of sorted rows in pages of equal length, with the times again beside it."""

    path: str
    rows: int
    size: int
    page_rows: int
    first_keys: list[PostKey]  # of each page
    last_key: PostKey

    def read_times(self, first_page: int, end_page: int) -> NDArray[np.int64]:
        page_bytes = _TIME.itemsize * self.page_rows
        span = range(first_page * page_bytes, end_page * page_bytes)
        return np.frombuffer(files.read_bytes(f"{self.path}.times", span), _TIME)


def in_post_order(rows: pa.Table) -> pa.Table:
    """Sort by time, id and text. Ids of digits go by their value, and before all other ids."""
    order = _order(rows)
    return rows if order is None else rows.take(order)


def key_at(rows: pa.Table, row: int) -> PostKey:
    return _key(rows["created_at"][row].value, rows["id"][row].as_py(), rows["text"][row].as_py())


def write_run(rows: pa.Table, path: str) -> SortedRun:
    """Sort and store rows. They should be in one piece, or every `take` would first join them."""
    order, count, size = _order(rows), rows.num_rows, rows.nbytes
    page_rows = max(1, min(_PAGE_ROWS, _PAGE_BYTES * count // size))
    with files.creating(path, durable=False) as file, pa.ipc.new_file(file, rows.schema) as writer:
        if order is None:
            writer.write_table(rows, page_rows)
        else:
            step = page_rows * _PAGES_PER_WRITE
            for start in range(0, count, step):
                writer.write_table(rows.take(order[start : start + step]), page_rows)
    times = times_of(rows)
    marked = np.append(np.arange(0, count, page_rows), count - 1)
    with files.creating(f"{path}.times", durable=False) as file:
        file.write((times if order is None else times[order]).astype(_TIME).tobytes())
    marks = rows.take(marked if order is None else order[marked])
    columns = times_of(marks).tolist(), marks["id"].to_pylist(), marks["text"].to_pylist()
    *first_keys, last_key = map(_key, *columns)
    return SortedRun(path, count, size, page_rows, first_keys, last_key)


def read_pages(path: str, first_page: int = 0, end_page: int | None = None) -> list[pa.RecordBatch]:
    # Not memory-mapped, since mapped pages would count as this process's memory.
    with files.open_for_arrow(path) as file:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        pages = range(reader.num_record_batches)[first_page:end_page]
        return [reader.get_batch(page) for page in pages]


def _key(time: int, identifier: str, text: str) -> PostKey:
    """Must order rows as `_order` does."""
    digits = identifier.lstrip("0")
    if identifier.isascii() and identifier.isdecimal():
        return time, len(digits), digits, identifier, text[:_KEY_CHARACTERS]
    return time, _NOT_A_NUMBER, identifier, identifier, text[:_KEY_CHARACTERS]


def _order(rows: pa.Table) -> NDArray[np.int64] | None:
    """The rows' numbers in post order, or None if they are in that order already."""
    times = times_of(rows)
    if (times[1:] > times[:-1]).all():
        return None
    ids = rows["id"]
    is_number, digits = pc.ascii_is_decimal(ids), pc.ascii_ltrim(ids, "0")
    keys = {
        "time": rows["created_at"],
        "width": pc.if_else(is_number, pc.binary_length(digits), _NOT_A_NUMBER),
        "digits": pc.if_else(is_number, digits, ids),
        **{name: rows[name] for name in ("id", "text")},
    }
    for number, (name, column) in enumerate(zip(rows.column_names, rows.columns, strict=True)):
        if name not in ("id", "text", "created_at") and column.null_count < len(column):
            keys[str(number)] = column  # a kept name may have a dot, which Arrow reads as a path
    order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])
    numbers = order.to_numpy().view(np.int64)
    return None if (numbers[1:] > numbers[:-1]).all() else numbers
