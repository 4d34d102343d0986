"""Join and grow arrays of records, and tables, with as little copying as may be."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_SPARE_CHUNKS, _CHUNK_ROWS = 64, 1_000
_SPARE_ROWS = 16  # so that a small array does not grow at every post


def extended(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """`first` and then `second`, in the spare end of `first`'s own store while that lasts."""
    store, size = first.base, first.nbytes + second.nbytes
    if isinstance(store, np.ndarray) and store.dtype == np.uint8 and len(first):
        store = store[first.ctypes.data - store.ctypes.data :]
    else:
        store = np.empty(0, np.uint8)
    if len(store) < size:
        store = np.empty(2 * size, np.uint8)
        store[: first.nbytes] = first.view(np.uint8)  # records would be copied a field at a time
    store[first.nbytes : size] = second.view(np.uint8)
    return store[:size].view(first.dtype)


def joined(parts: Sequence[NDArray[np.void]], kind: np.dtype) -> NDArray[np.void]:
    """Concatenate records as bytes, which is many times faster."""
    return np.concatenate([np.empty(0, np.uint8), *(p.view(np.uint8) for p in parts)]).view(kind)


def grown(array: NDArray[Any], length: int, used: int | None = None) -> NDArray[Any]:
    """The array if it is long enough, or else its first `used` items followed by zeros."""
    if len(array) >= length:
        return array
    longer = np.zeros((length + length // 4 + _SPARE_ROWS, *array.shape[1:]), array.dtype)
    kept = array[:used].view(np.uint8)
    longer.view(np.uint8)[: len(kept)] = kept
    return longer


def stacked(first: pa.Table | None, second: pa.Table) -> pa.Table:
    """Concatenate tables, copying only when a trickle of posts has left many small chunks."""
    if first is None or not len(first):
        return second
    table = pa.concat_tables([first, second], promote_options="default")
    is_scattered = table.column(0).num_chunks > _SPARE_CHUNKS + len(table) // _CHUNK_ROWS
    return table.combine_chunks() if is_scattered else table
