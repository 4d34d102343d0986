"""Caches of per-word work, each used by one thread at a time. None ever changes a result."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Protocol, TypeVar, cast

from transforms.text.options import TextOptions

CACHE_BYTES = 32 << 20  # a cache that has outgrown this starts again


class _Measured(Protocol):
    @property
    def size(self) -> int: ...


Cache = TypeVar("Cache", bound=_Measured)


@lru_cache(maxsize=12)
def idle_caches(kind: object, options: TextOptions, pool: str) -> list[_Measured]:
    return []


@contextmanager
def borrowed(kind: Callable[[TextOptions], Cache], options: TextOptions) -> Iterator[Cache]:
    """Lend out a cache. One that an error may have left half-updated is not taken back."""
    # Threads of other pools do other work, and would leave this pool a cache that knows little.
    idle = idle_caches(kind, options, threading.current_thread().name.rpartition("_")[0])
    try:
        cache = cast(Cache, idle.pop())
    except IndexError:
        cache = kind(options)
    yield cache
    if cache.size <= CACHE_BYTES:
        idle.append(cache)
