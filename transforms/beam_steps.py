"""Beam steps whose elements are whole batches."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

import apache_beam as beam
from apache_beam.transforms.window import BoundedWindow
from apache_beam.utils.timestamp import Timestamp
from apache_beam.utils.windowed_value import WindowedValue

Given = TypeVar("Given")
Made = TypeVar("Made")
Kind = TypeVar("Kind", bound=type)

_MOST_IN_HAND = 2  # one batch being worked on, and the next ready for the thread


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


class MapOnThread(beam.DoFn, Generic[Given, Made]):
    """Like `beam.Map`, but `work` runs on a thread while the fused steps around it go on.

    Results keep their order, timestamps and windows. None waits beyond the bundle's end, or
    beyond an element after which the source `pauses`.
    """

    def __init__(self, work: Callable[[Given], Made], pauses: Callable[[Given], bool]) -> None:
        self._work, self._pauses = work, pauses

    def start_bundle(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._in_hand: deque[tuple[Future[Made], Timestamp, BoundedWindow]] = deque()

    def process(
        self,
        element: Given,
        timestamp: Timestamp = beam.DoFn.TimestampParam,
        window: BoundedWindow = beam.DoFn.WindowParam,
    ) -> Iterator[WindowedValue]:
        self._in_hand.append((self._thread.submit(self._work, element), timestamp, window))
        yield from self._results(keep=0 if self._pauses(element) else _MOST_IN_HAND)

    def finish_bundle(self) -> Iterator[WindowedValue]:
        with self._thread:
            yield from self._results(keep=0)

    def _results(self, keep: int) -> Iterator[WindowedValue]:
        while len(self._in_hand) > keep or (self._in_hand and self._in_hand[0][0].done()):
            result, timestamp, window = self._in_hand.popleft()
            yield WindowedValue(result.result(), timestamp, (window,))
