"""The posts that clustering and ranking still need: those of the window and of the open slot."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful.agents.index import NO_AGENT, POST
from stateful.memory.bags import ENTRY, Bags

_SPARE_CHUNKS, _CHUNK_ROWS = 64, 1_000


@dataclass
class HeldPosts:
    """Three views of the same posts, in time order. A `serial` counts from the first ever."""

    posts: NDArray[np.void] = field(default_factory=lambda: np.empty(0, POST))
    bags: Bags = field(default_factory=lambda: Bags(np.zeros(1, np.int64), np.empty(0, ENTRY)))
    texts: pa.Table = field(default_factory=lambda: pa.table({"text": pa.array([], pa.string())}))
    total: int = 0

    def position(self, serial: int) -> int:
        """Where the post with this serial is, or else the next one held."""
        return bisect_left(self.posts["serial"], serial)

    def append(self, times: NDArray[np.int64], bags: Bags, texts: pa.Table) -> None:
        posts = np.zeros(len(times), POST)
        posts["serial"] = self.total + np.arange(len(times))
        posts["time"], posts["agent"] = times, NO_AGENT
        self.total += len(times)
        self.posts = _extended(self.posts, posts)
        self.bags = Bags(
            _extended(self.bags.offsets, self.bags.offsets[-1] + bags.offsets[1:]),
            _extended(self.bags.entries, bags.entries),
        )
        self.texts = stacked(self.texts, texts)

    def drop_first(self, count: int) -> None:
        offsets, entries = self.bags
        self.posts = self.posts[count:]
        self.bags = Bags(offsets[count:] - offsets[count], entries[offsets[count] :])
        self.texts = self.texts.slice(count)

    def keep(self, chosen: NDArray[np.int64]) -> None:
        self.posts = self.posts.take(chosen)
        self.bags = self.bags.take(chosen)
        self.texts = self.texts.take(chosen)


def _extended(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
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


def grown(array: NDArray[Any], length: int, used: int | None = None) -> NDArray[Any]:
    """The array if it is long enough, or else its first `used` items followed by zeros."""
    if len(array) >= length:
        return array
    longer, kept = np.zeros(length + length // 4, array.dtype), array[:used].view(np.uint8)
    longer.view(np.uint8)[: len(kept)] = kept
    return longer


def stacked(first: pa.Table | None, second: pa.Table) -> pa.Table:
    """Concatenate tables, copying only when a trickle of posts has left many small chunks."""
    if first is None or not len(first):
        return second
    table = pa.concat_tables([first, second], promote_options="default")
    is_scattered = table.column(0).num_chunks > _SPARE_CHUNKS + len(table) // _CHUNK_ROWS
    return table.combine_chunks() if is_scattered else table
