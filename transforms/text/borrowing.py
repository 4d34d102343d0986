"""Caches of per-word work, each used by one thread at a time. None ever changes a result."""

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


@lru_cache(maxsize=8)
def idle_caches(kind: object, options: TextOptions) -> list[_Measured]:
    return []


@contextmanager
def borrowed(kind: Callable[[TextOptions], Cache], options: TextOptions) -> Iterator[Cache]:
    """Lend out a cache. One that an error may have left half-updated is not taken back."""
    idle = idle_caches(kind, options)
    try:
        cache = cast(Cache, idle.pop())
    except IndexError:
        cache = kind(options)
    yield cache
    if cache.size <= CACHE_BYTES:
        idle.append(cache)
