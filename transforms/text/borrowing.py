"""Caches of per-word work, each used by one thread at a time. None ever changes a result."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol, TypeVar, cast

from transforms.text.options import TextOptions

CACHE_BYTES = 32 << 20  # a cache that has outgrown this starts again


class _Measured(Protocol):
    @property
    def size(self) -> int: ...


Cache = TypeVar("Cache", bound=_Measured)


@dataclass
class Shelf:
    idle: list[_Measured] = field(default_factory=list)
    borrowers: list[str] = field(default_factory=list)  # the pool of each one's thread
    changed: threading.Condition = field(default_factory=threading.Condition)


@lru_cache(maxsize=12)
def shelf_of(kind: object, options: TextOptions) -> Shelf:
    return Shelf()


@contextmanager
def borrowed(kind: Callable[[TextOptions], Cache], options: TextOptions) -> Iterator[Cache]:
    """Lend out a cache. One that an error may have left half-updated is not taken back.

    The threads of a pool get one each. Different pools take turns, as their words are the same.
    """
    shelf, pool = shelf_of(kind, options), threading.current_thread().name.rpartition("_")[0]
    with shelf.changed:
        shelf.changed.wait_for(lambda: shelf.idle or set(shelf.borrowers) <= {pool})
        cache = cast(Cache, shelf.idle.pop()) if shelf.idle else kind(options)
        shelf.borrowers.append(pool)
    sound = []
    try:
        yield cache
        sound = [cache] if cache.size <= CACHE_BYTES else []
    finally:
        with shelf.changed:
            shelf.idle += sound
            shelf.borrowers.remove(pool)
            shelf.changed.notify_all()
