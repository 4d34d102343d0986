"""The stateful DoFn: an agent set in Beam state for each key and window, and its timers."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from typing import Any

import apache_beam as beam
import numpy as np
from apache_beam.coders import Coder, PickleCoder, TupleCoder, VarIntCoder
from apache_beam.transforms.timeutil import TimeDomain
from apache_beam.transforms.userstate import (
    BagStateSpec,
    ReadModifyWriteStateSpec,
    TimerSpec,
    on_timer,
)
from apache_beam.utils.timestamp import Timestamp

from stateful import snapshot
from stateful.detector import Findings, TopicDetector
from stateful.elements import Outcome, Piece
from stateful.partitions import Partition
from stateful.plan import Plan
from stateful.posts import BEGINNING, END, Posts
from stateful.settings import microseconds, next_boundary

DATASETS = ("topics", "assignments", "merges")
STEP_POSTS = 65_536  # a firing with many posts to cluster takes about so many at a time
PART_BYTES = 16 << 20  # far below what gRPC and a runner allow for one element
# Reading a backlog brings this share of it forward, so that it is not read at every firing.
_BACKLOG_SHARE = 1 / 16
_MILLISECOND = 1_000  # runners keep timers no finer


@dataclass(frozen=True)
class Arrival:
    """Posts in no order. `input_end` is just after a bounded input's last post, and else None."""

    posts: Posts
    input_end: int | None

    @property
    def first(self) -> int:
        return int(self.posts.due.min())

    def __len__(self) -> int:
        return len(self.posts.due)


@dataclass(frozen=True)
class OutcomePart(Outcome):
    """Numbered within its firing. A bounded input has one firing for each partition."""

    number: int = 0


@dataclass
class _Marks:
    """The times that can be looked up without decoding an agent set. `END` stands for never."""

    clock: int = BEGINNING  # of the last firing, and END once the window is over
    alarm: int = END  # when the exchange timer will fire
    backlog: int = END  # when the backlog's first post is due


class _DetectorCoder(Coder):
    def encode(self, value: TopicDetector) -> bytes:
        return snapshot.encode(value)

    def decode(self, encoded: bytes) -> TopicDetector:
        return snapshot.decode(encoded)


class DetectInPartition(beam.DoFn):
    """Takes (partition name, element) and gives `Outcome`s as time moves.

    A numbered `Piece` comes from our own reader and carries its watermark, so a file streams
    through. An `Arrival` waits in state, and only the timers move time: a quick source partition
    must not make the others late. A bounded input's timers would all fire after its last element,
    so there one firing does all the work.
    """

    DETECTOR = ReadModifyWriteStateSpec("detector", _DetectorCoder())
    NEXT_PIECE = ReadModifyWriteStateSpec("next_piece", VarIntCoder())
    ARRIVED = BagStateSpec("arrived", PickleCoder())  # since the last firing
    BACKLOG = BagStateSpec("backlog", PickleCoder())  # what a firing found not yet due
    MARKS = ReadModifyWriteStateSpec("marks", TupleCoder([VarIntCoder()] * 3))
    EXCHANGE = TimerSpec("exchange", TimeDomain.WATERMARK)
    EVICTION = TimerSpec("eviction", TimeDomain.WATERMARK)

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def process(
        self,
        element: tuple[str, Any],
        window: Any = beam.DoFn.WindowParam,
        state: Any = beam.DoFn.StateParam(DETECTOR),
        next_piece: Any = beam.DoFn.StateParam(NEXT_PIECE),
        arrived: Any = beam.DoFn.StateParam(ARRIVED),
        stored_marks: Any = beam.DoFn.StateParam(MARKS),
        exchange: Any = beam.DoFn.TimerParam(EXCHANGE),
    ) -> Iterator[Outcome]:
        partition, content = Partition.named(element[0]), element[1]
        if isinstance(content, Piece):
            yield self._take_piece(partition, content, state, next_piece)
            return
        marks = _Marks(*stored_marks.read() or ())
        if marks.clock == END:
            yield Outcome(partition, self._too_late(partition, content.posts))
            return
        arrived.add(content)
        if content.input_end is None:
            marks.alarm = min(marks.alarm, self._boundary_after(max(content.first, marks.clock)))
            stored_marks.write(astuple(marks))
        exchange.set(_timer_time(min(marks.alarm, partition.end(self._plan)), window))

    @on_timer(EXCHANGE)
    @on_timer(EVICTION)
    def advance(
        self,
        name: Any = beam.DoFn.KeyParam,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        state: Any = beam.DoFn.StateParam(DETECTOR),
        arrived: Any = beam.DoFn.StateParam(ARRIVED),
        backlog: Any = beam.DoFn.StateParam(BACKLOG),
        stored_marks: Any = beam.DoFn.StateParam(MARKS),
        exchange: Any = beam.DoFn.TimerParam(EXCHANGE),
        eviction: Any = beam.DoFn.TimerParam(EVICTION),
    ) -> Iterator[Outcome]:
        """Do all that is due. The timers may fire in either order, or twice for one time."""
        marks = _Marks(*stored_marks.read() or ())
        if marks.clock == END:
            return
        partition = Partition.named(name)
        detector = state.read() or partition.new_detector(self._plan)
        window_end = partition.end(self._plan)
        ends = timestamp >= _timer_time(window_end, window)
        marks.clock = END if ends else max(marks.clock, timestamp.micros)
        arrivals = _take_due(arrived, backlog, marks)
        end = _reached(window_end, arrivals) if ends else None
        steps = _cluster(detector, arrivals, marks.clock, end)
        for number, findings in enumerate(part for step in steps for part in _parts(step)):
            yield OutcomePart(partition, findings, number=number)
        if ends:
            state.clear()
        else:
            state.write(detector)
            marks.alarm = min(self._next_alarm(detector, marks), window_end)
            # Only for times when something is due, so that an empty span costs nothing.
            if marks.alarm < END:
                exchange.set(_timer_time(marks.alarm, window))
            if (due := detector.engine.eviction_due) is not None:
                eviction.set(_timer_time(min(due, window_end), window))
        stored_marks.write(astuple(marks))

    def _take_piece(
        self, partition: Partition, piece: Piece, state: Any, next_piece: Any
    ) -> Outcome:
        if piece.number != (expected := next_piece.read() or 0):
            raise RuntimeError(f"The runner gave batch {piece.number} in place of {expected}.")
        detector = snapshot.decode(piece.restored) if piece.restored else state.read()
        detector = detector or partition.new_detector(self._plan)
        if piece.posts:
            detector.add(piece.posts)
        if piece.ends:
            state.clear()
            next_piece.clear()
            return Outcome(partition, detector.finish(piece.watermark))
        findings = detector.advance(piece.watermark, in_order=piece.in_order)
        state.write(detector)
        next_piece.write(expected + 1)
        return Outcome(partition, findings, snapshot.encode(detector) if piece.saves else None)

    def _too_late(self, partition: Partition, posts: Posts) -> Findings:
        """The rows of posts whose window is over."""
        detector = partition.new_detector(self._plan)
        detector.clock = END - 1
        detector.add(posts)
        return detector.finish()

    def _next_alarm(self, detector: TopicDetector, marks: _Marks) -> int:
        waiting = (detector.first_waiting, marks.backlog)
        times = [self._boundary_after(time) for time in waiting if time is not None]
        exchange = detector.engine.exchange_due
        return min(END if exchange is None else exchange, *times)

    def _boundary_after(self, time: int) -> int:
        spans = (self._plan.settings.timeslot, self._plan.settings.comm_int)
        return min(next_boundary(time, microseconds(span)) for span in spans if span)


def _take_due(arrived: Any, backlog: Any, marks: _Marks) -> list[Arrival]:
    """Take the arrivals that the clock has reached out of state, earliest first."""
    arrivals, spare = list(arrived.read()), 0.0
    arrived.clear()
    if marks.backlog < marks.clock:
        arrivals += backlog.read()
        backlog.clear()
        marks.backlog, spare = END, _BACKLOG_SHARE * sum(map(len, arrivals))
    # A bag has no order, and a retry must cut its output in the same places.
    arrivals.sort(key=lambda arrival: (arrival.first, arrival.posts.rows["id"][0].as_py()))
    due = []
    for arrival in arrivals:
        if arrival.first >= marks.clock:
            spare -= len(arrival)
        if spare >= 0:
            due.append(arrival)
        else:
            backlog.add(arrival)
            marks.backlog = min(marks.backlog, arrival.first)
    return due


def _cluster(
    detector: TopicDetector, arrivals: Iterable[Arrival], time: int, end: int | None
) -> Iterator[Findings]:
    """Advance to `time` in steps, or to the `end` of the window or input if that is given."""
    added = left = 0
    for arrival in arrivals:
        # Each step sorts all that waits, so it must bring at least as much that is new.
        if added >= max(STEP_POSTS, left):
            yield detector.advance(min(arrival.first, time))
            added, left = 0, len(detector.waiting or ())
        detector.add(arrival.posts)
        added += len(arrival)
    yield detector.advance(time) if end is None else detector.finish(end)


def _parts(findings: Findings) -> Iterator[Findings]:
    """The same rows in elements of a bounded size. With no rows there are none."""
    tables = {name: table for name in DATASETS if (table := getattr(findings, name))}
    count = -(-sum(table.nbytes for table in tables.values()) // PART_BYTES)
    for number in range(count):
        shares: dict[str, Any] = {}
        for name, table in tables.items():
            rows = np.arange(len(table) * number // count, len(table) * (number + 1) // count)
            shares[name] = table.take(rows) if len(rows) else None  # a slice would be sent whole
        yield replace(findings, **shares)


def _reached(window_end: int, arrivals: list[Arrival]) -> int:
    """How far time has come when the window or the input is over."""
    if arrivals and arrivals[0].input_end is not None:
        return min(window_end, arrivals[0].input_end)
    return window_end if window_end < END else BEGINNING


def _timer_time(due: int, window: Any) -> Timestamp:
    """A timer cannot outlast its window."""
    last = window.max_timestamp().micros // _MILLISECOND
    return Timestamp(micros=min(-(-due // _MILLISECOND), last) * _MILLISECOND)
