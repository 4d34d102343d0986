"""Use every core inside one Beam step: the local runner has a single worker."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def give_way() -> None:
    """Let this thread have a core mostly when the others leave one free."""
    if sys.platform == "linux":  # elsewhere the whole process would give way
        with suppress(OSError):
            os.nice(10)


def map_on_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(core_count()) as pool:
        return list(pool.map(work, items))


@contextmanager
def ahead(items: Iterable[Item], count: int) -> Iterator[Iterator[Item]]:
    """The same items, made on another thread from now on, and at most `count` before their use."""
    made: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(count)
    abandoned = threading.Event()

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                if abandoned.is_set():
                    return
            made.put(None)
        except BaseException as error:
            made.put(error)

    def take() -> Iterator[Item]:
        while (result := made.get()) is not None:
            if isinstance(result, BaseException):
                raise result
            yield result[0]

    threading.Thread(target=copy_context().run, args=[make], name="ahead", daemon=True).start()
    try:
        yield take()
    finally:
        abandoned.set()
        with suppress(queue.Empty):  # so that the thread is not left waiting for room
            while True:
                made.get_nowait()
