"""Beam steps whose elements are whole batches."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Generic, TypeVar

import apache_beam as beam
from apache_beam.transforms.window import BoundedWindow
from apache_beam.utils.timestamp import Timestamp
from apache_beam.utils.windowed_value import WindowedValue

from transforms.threads import core_count

Given = TypeVar("Given")
Made = TypeVar("Made")
Kind = TypeVar("Kind", bound=type)

_MOST_IN_HAND = 1
_MOST_THREADS = 3  # one for each text step


def unmeasured(kind: Kind) -> Kind:
    """Mark a class of large elements. Between fused steps Beam would pickle them, to size them."""
    beam.coders.registry.register_coder(kind, _UnmeasuredCoder)
    return kind


class _UnmeasuredCoder(beam.coders.Coder):
    def encode(self, value: object) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> object:
        return pickle.loads(encoded)

    def estimate_size(self, value: object) -> int:
        return 0


@cache
def _spare_cores() -> ThreadPoolExecutor:
    """Shared by all steps. More threads would take turns from the one that runs the graph."""
    return ThreadPoolExecutor(min(max(1, core_count() - 1), _MOST_THREADS), "step")


class MapOnThread(beam.DoFn, Generic[Given, Made]):
    """Like `beam.Map`, but `work` runs on a thread while the fused steps around it go on.

    Results keep their order, timestamps and windows. None waits beyond the bundle's end, or
    beyond an element after which the source `pauses`.
    """

    def __init__(self, work: Callable[[Given], Made], pauses: Callable[[Given], bool]) -> None:
        self._work, self._pauses = work, pauses

    def start_bundle(self) -> None:
        self._in_hand: deque[tuple[Future[Made], Timestamp, BoundedWindow]] = deque()

    def process(
        self,
        element: Given,
        timestamp: Timestamp = beam.DoFn.TimestampParam,
        window: BoundedWindow = beam.DoFn.WindowParam,
    ) -> Iterator[WindowedValue]:
        self._in_hand.append((_spare_cores().submit(self._work, element), timestamp, window))
        if self._pauses(element):
            yield from self._all_results()
        elif len(self._in_hand) > _MOST_IN_HAND:
            # One out for each one in. Were several to leave together, the thread would stand idle
            # while the later steps worked through them.
            yield self._next_result()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        yield from self._all_results()

    def _all_results(self) -> Iterator[WindowedValue]:
        while self._in_hand:
            yield self._next_result()

    def _next_result(self) -> WindowedValue:
        result, timestamp, window = self._in_hand.popleft()
        return WindowedValue(result.result(), timestamp, (window,))
