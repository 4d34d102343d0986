"""The stateful DoFn: each key and window's agents in Beam state, and the timers that move time."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import apache_beam as beam
from apache_beam.coders import Coder, PickleCoder, TupleCoder, VarIntCoder
from apache_beam.transforms.timeutil import TimeDomain
from apache_beam.transforms.userstate import (
    BagRuntimeState,
    BagStateSpec,
    BaseTimer,
    ReadModifyWriteRuntimeState,
    ReadModifyWriteStateSpec,
    TimerSpec,
    on_timer,
)
from apache_beam.transforms.window import BoundedWindow, FixedWindows, TimestampedValue
from apache_beam.utils.timestamp import Duration, Timestamp

from stateful import snapshot
from stateful.detector import TopicDetector
from stateful.elements import Delivery, PartitionOutput, Tick
from stateful.partitions import Partition
from stateful.plan import Plan
from stateful.posts import BEGINNING, END, Posts
from stateful.results.rows import DetectedRows
from stateful.settings import MILLISECOND, microseconds, next_boundary
from stateful.state import PartitionState
from stateful.timing.backlog import take_due

PART_BYTES = 16 << 20  # far below what gRPC and a runner allow for one element
_LEAST_OF_A_FILE = 1_000  # fewer posts of a key wait for more, since each step has a fixed cost
_MOST_LATE = 100  # so many late posts do not wait for the next boundary, which may never come


@dataclass
class DetectInPartitions(beam.PTransform):
    """`Delivery`s, each made by `addressed`, to `PartitionOutput`s.

    Once a fixed window is over, a runner drops its posts or forgets that it had any, and Prism
    does so whatever lateness is allowed. So posts that `may_be_late` stay in the global window,
    where their partition's name alone keeps the reset windows apart.
    """

    plan: Plan
    may_be_late: bool = False

    def expand(self, deliveries: beam.PCollection) -> beam.PCollection:
        if self.plan.reset_span and not self.may_be_late:
            windows = FixedWindows(Duration(micros=self.plan.reset_span))
            deliveries |= "Window" >> beam.WindowInto(windows)
        # A runner finds state by the encoded key, so that needs a coder that the runner knows.
        deliveries.element_type = beam.typehints.KV[str, Delivery]
        detect = beam.ParDo(_DetectFn(self.plan)).with_input_types(deliveries.element_type)
        return deliveries | "Agents" >> detect


def addressed(partition: Partition, delivery: Delivery) -> TimestampedValue:
    """An element for `DetectInPartitions`, stamped inside its partition's window."""
    time = delivery.posts.first_due if delivery.posts else partition.window_start or 0
    return TimestampedValue((partition.name, delivery), Timestamp(micros=time))


class _Marks(NamedTuple):
    """What can be looked up without decoding the agents. `END` stands for never."""

    clock: int = BEGINNING  # and END once the window or the input is over
    exchange: int = END  # when each timer is due
    eviction: int = END
    backlog: int = END  # when the backlog's first post is due
    input_end: int = END
    ticks: int = 0
    late: int = 0  # posts that have come behind the clock since the last firing
    next_id: int = 0  # once it is over, for late posts: they can join only each other


class _Stored(NamedTuple):
    state: PartitionState
    encoded: bytes | None = None  # if a checkpoint has just had the same


class _SnapshotCoder(Coder):
    def encode(self, value: _Stored) -> bytes:
        return value.encoded or snapshot.encode(value.state)

    def decode(self, encoded: bytes) -> _Stored:
        return _Stored(snapshot.decode(encoded))


class _DetectFn(beam.DoFn):
    """Posts wait in state until the watermark passes them, so their order does not matter.

    The exchange timer fires at the end of each comm-int and slot, and the eviction timer when the
    oldest post must go. Neither is set while nothing is due, so an empty span costs nothing. Once
    the input's end is known, both wait for it, and the first to fire closes the input.

    Beam's local engine fires timers only after the last element, so there a `Tick` brings the
    watermark. Ticks and timers call the same `PartitionState.advance`.
    """

    STATE = ReadModifyWriteStateSpec("state", _SnapshotCoder())
    MARKS = ReadModifyWriteStateSpec("marks", TupleCoder([VarIntCoder()] * len(_Marks._fields)))
    ARRIVED = BagStateSpec("arrived", PickleCoder())  # since the last firing
    BACKLOG = BagStateSpec("backlog", PickleCoder())  # what a firing found not yet due
    EXCHANGE = TimerSpec("exchange", TimeDomain.WATERMARK)
    EVICTION = TimerSpec("eviction", TimeDomain.WATERMARK)

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def process(
        self,
        element: tuple[str, Delivery],
        window: BoundedWindow = beam.DoFn.WindowParam,
        stored: ReadModifyWriteRuntimeState = beam.DoFn.StateParam(STATE),
        stored_marks: ReadModifyWriteRuntimeState = beam.DoFn.StateParam(MARKS),
        arrived: BagRuntimeState = beam.DoFn.StateParam(ARRIVED),
        exchange: BaseTimer = beam.DoFn.TimerParam(EXCHANGE),
        eviction: BaseTimer = beam.DoFn.TimerParam(EVICTION),
    ) -> Iterator[PartitionOutput]:
        partition, delivery = Partition.named(element[0]), element[1]
        before = marks = _Marks(*stored_marks.read() or ())
        posts, tick = delivery.posts, delivery.tick
        if marks.clock == END and posts:
            state = PartitionState(TopicDetector.start(self._plan, partition.key, marks.next_id))
            state.detector.clock = partition.end(self._plan)
            state.waiting.add(posts)
            yield from _outputs(partition, state.finish())
            stored_marks.write(tuple(marks._replace(next_id=state.detector.next_id)))
            return
        if tick:
            if tick.number != marks.ticks:
                raise RuntimeError(f"The runner gave batch {tick.number} for {marks.ticks}.")
            if tick.restored:
                state = snapshot.decode(tick.restored)
            else:  # a first look at some state costs Beam's local engine a millisecond
                state = self._state(partition, stored.read() if marks.ticks else None)
            state.detector.follow(self._plan)
            state.waiting.add(posts)
            saved = yield from self._answer(partition, state, tick)
            kept = _Stored(state, None if delivery.input_end is None else saved)
            marks = self._keep(partition, kept, stored, marks, tick.watermark)
            marks = marks._replace(ticks=tick.number + 1)
        elif posts:
            arrived.add(posts)
            first = max(posts.first_due, marks.clock)
            late = marks.late + int((posts.due < marks.clock).sum())
            due = marks.clock if late >= _MOST_LATE else self._boundary_after(first)
            marks = marks._replace(exchange=min(due, partition.end(self._plan)), late=late)

        if delivery.input_end is not None:
            end = partition.end(self._plan)
            marks = marks._replace(input_end=delivery.input_end, exchange=end, eviction=end)
            if before.input_end == END:
                exchange.set(_timer_time(end, window))
                eviction.set(_timer_time(end, window))
        else:
            # A timer that is waiting is only brought forward. When it fires, it sets itself anew.
            marks = marks._replace(
                exchange=_bring_forward(exchange, before.exchange, marks.exchange, window),
                eviction=_bring_forward(eviction, before.eviction, marks.eviction, window),
            )
        stored_marks.write(tuple(marks))

    @on_timer(EXCHANGE)
    @on_timer(EVICTION)
    def fire(
        self,
        name: str = beam.DoFn.KeyParam,
        timestamp: Timestamp = beam.DoFn.TimestampParam,
        window: BoundedWindow = beam.DoFn.WindowParam,
        stored: ReadModifyWriteRuntimeState = beam.DoFn.StateParam(STATE),
        stored_marks: ReadModifyWriteRuntimeState = beam.DoFn.StateParam(MARKS),
        arrived: BagRuntimeState = beam.DoFn.StateParam(ARRIVED),
        backlog: BagRuntimeState = beam.DoFn.StateParam(BACKLOG),
        exchange: BaseTimer = beam.DoFn.TimerParam(EXCHANGE),
        eviction: BaseTimer = beam.DoFn.TimerParam(EVICTION),
    ) -> Iterator[PartitionOutput]:
        """Do all that is due. The timers may fire in either order, or twice for one time."""
        partition, marks = Partition.named(name), _Marks(*stored_marks.read() or ())
        if marks.clock == END or (marks.ticks and not stored.read()):
            return
        window_end = partition.end(self._plan)
        is_over = timestamp >= _timer_time(window_end, window)
        time = END if is_over else max(marks.clock, timestamp.micros + MILLISECOND)
        state = self._state(partition, stored.read())
        batches, backlog_due = list[Posts](), END
        if not (is_local := marks.ticks > 0):  # there, posts wait in the state itself
            batches, backlog_due = take_due(arrived, backlog, marks.backlog, time)
        if is_over:
            state.waiting.batches += batches
            reached = min(window_end, marks.input_end)
            yield from _outputs(partition, state.finish(reached if reached < END else BEGINNING))
        else:
            yield from _outputs(partition, _with_open_stories(state, batches, time))

        marks = marks._replace(backlog=backlog_due, late=0)
        marks = self._keep(partition, _Stored(state), stored, marks, time)
        _bring_forward(exchange, END, marks.exchange, window)
        _bring_forward(eviction, END, marks.eviction, window)
        if not (is_over and is_local):  # where nothing comes after the timers
            stored_marks.write(tuple(marks))

    def _state(self, partition: Partition, kept: _Stored | None) -> PartitionState:
        return kept.state if kept else PartitionState.start(partition, self._plan)

    def _answer(
        self, partition: Partition, state: PartitionState, tick: Tick
    ) -> Generator[PartitionOutput, None, bytes | None]:
        """Return the encoded state, if the tick asks for it."""
        if tick.watermark >= (window_end := partition.end(self._plan)):
            yield from _outputs(partition, state.finish(window_end))
        elif tick.saves or not tick.in_order or len(state.waiting) >= _LEAST_OF_A_FILE:
            yield from _outputs(partition, state.advance(tick.watermark, in_order=tick.in_order))
            if not (tick.in_order or tick.turns_back):
                state.waiting.bring_forward(tick.watermark, tick.watermark + tick.lateness)
            if tick.turns_back:
                state.detector.turn_back()
        saved = snapshot.encode(state) if tick.saves else None
        stories = None
        if tick.lists_stories:
            stories = list(filter(None, [state.detector.open_stories()]))
        yield PartitionOutput(partition, answers=True, saved=saved, open_stories=stories)
        return saved

    def _keep(
        self,
        partition: Partition,
        kept: _Stored,
        stored: ReadModifyWriteRuntimeState,
        marks: _Marks,
        time: int,
    ) -> _Marks:
        """Store a state that has reached `time`, unless it is over. Return what is due next."""
        state, window_end = kept.state, partition.end(self._plan)
        engine = state.detector.engine
        if time >= window_end:
            stored.clear()
            return _Marks(clock=END, next_id=state.detector.next_id)
        stored.write(kept)
        if state.spare and state.spare.is_in_use:
            # Posts now move the time. A timer twice as far ahead finds out where the watermark is.
            probe = min(2 * time - state.spare.clock.watermark, window_end, END - 1)
            return marks._replace(clock=time, exchange=END, eviction=probe)
        next_post = self._boundary_after(min(state.waiting.first_due, marks.backlog))
        exchange = min(next_post, engine.exchange_due or END, window_end)
        eviction = END if engine.eviction_due is None else min(engine.eviction_due, window_end)
        return marks._replace(clock=time, exchange=exchange, eviction=eviction)

    def _boundary_after(self, time: int) -> int:
        spans = (self._plan.settings.timeslot, self._plan.settings.comm_int)
        return min(END, *(next_boundary(time, microseconds(span)) for span in spans if span))


def _with_open_stories(
    state: PartitionState, batches: list[Posts], time: int
) -> Iterator[DetectedRows]:
    """An endless input may never end a story, so each is given out whenever it has changed."""
    since, has_changed = state.detector.engine.now, False
    for rows in state.receive(batches, time):
        has_changed |= "timeline" in rows.tables or "merges" in rows.tables
        yield rows
    if has_changed and (
        stories := state.detector.open_stories(min(since + 1, state.detector.engine.now))
    ):
        yield DetectedRows({"stories": stories})


def _outputs(partition: Partition, steps: Iterator[DetectedRows]) -> Iterator[PartitionOutput]:
    parts = (part for rows in steps for part in rows.in_parts(PART_BYTES))
    return (PartitionOutput(partition, part) for part in parts)


def _bring_forward(timer: BaseTimer, pending: int, due: int, window: BoundedWindow) -> int:
    if due < pending:
        timer.set(_timer_time(due, window))
    return min(due, pending)


def _timer_time(due: int, window: BoundedWindow) -> Timestamp:
    """The last millisecond before `due`, as for Beam's own windows, and inside the window.

    A timer holds the watermark, so a slot's rows are in time for a window that ends with it.
    """
    last = window.max_timestamp().micros // MILLISECOND
    return Timestamp(micros=min((due - 1) // MILLISECOND, last) * MILLISECOND)
