"""The stream's time, told from the posts' own dates in their order of arrival.

The clock decides when a slot is reported, never whether a post is clustered. It follows a quartile
of the last arrivals, leaps only when many agree, and turns back when the feed goes on from an
earlier time. No slot is reported twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.posts import BEGINNING
from stateful.settings import SECOND, next_boundary
from stateful.timing.dates import believable, bulk_of
from stateful.timing.spans import moved_past, no_spans, united, with_periods
from transforms.compiled import kernel

WITNESSES = 21
# The lower quartile. Fifteen wrong dates in a row change nothing, and of two sources that differ,
# the clock follows the one behind, since the other's posts can wait.
_RANK = WITNESSES // 4
LEAST_LEAP = 10 * SECOND  # a step beyond this and the allowed lateness is a leap
MOST_TO_LEAP = 1_000  # a leap needs half a slot's posts to agree, but no more than this
MOST_TO_TURN = 10_000  # turning back needs as many posts as came since the last leap, or this
_DISSENT = 3  # a post that agrees with the clock cancels so many that are behind it

_VOTES = np.dtype(
    [
        (name, np.int64)
        for name in ("ahead", "behind", "must_pass", "since_leap", "in_slot", "in_last_slot")
    ]
)


class Stretch(NamedTuple):
    """Some of the posts that arrived together: when each is due, and the watermark after them.

    If it `turns_back`, all that is before the watermark is to be closed, and time then starts anew.
    """

    places: slice
    due: NDArray[np.int64]
    stray: NDArray[np.bool_]
    watermark: int
    turns_back: bool = False


@dataclass
class Clock:
    """The watermark trails the clock by the allowed lateness. No post is clustered before it."""

    lateness: int
    slot: int
    period: int  # what is closed as a whole: a slot, or a reset window
    time: int = BEGINNING
    newest: int = BEGINNING  # of the due times since it last turned back
    recent: list[int] = field(default_factory=list)  # the last dates not behind the watermark
    behind: list[int] = field(default_factory=list)  # and the last ones behind it
    votes: NDArray[np.void] = field(default_factory=lambda: np.zeros(1, _VOTES))
    dated: NDArray[np.int64] = field(default_factory=no_spans)  # the slots that posts are dated in
    used: NDArray[np.int64] = field(default_factory=no_spans)  # the periods that got their own
    closed: NDArray[np.int64] = field(default_factory=no_spans)  # those that it turned back over

    @property
    def watermark(self) -> int:
        return max(BEGINNING, self.time - self.lateness)

    def observe(
        self, times: NDArray[np.int64], bulk: tuple[int, int] | None = None
    ) -> Iterator[Stretch]:
        """Take in the dates of arriving posts. `bulk` is the span of most of a file's dates."""
        if bulk is None:
            has_begun = self.time > BEGINNING
            known = [self.time] if has_begun else np.append(self.recent, times).astype(np.int64)
            bulk = bulk_of(np.asarray(known))
        earliest, latest = believable(*bulk)
        stray, start = (times < earliest) | (times > latest), 0
        while start < len(times):
            clocks, has_doubt = self._tick(times[start:], stray[start:])
            places = slice(start, start := start + len(clocks))
            # A stray takes its place in the output from where the clock stood.
            due = np.where(
                stray[places],
                np.where(clocks == BEGINNING, bulk[0], clocks),
                np.maximum(times[places], clocks - self.lateness),
            )
            due = moved_past(self.closed, due)
            # Late posts alone give a slot no report, but they do give a reset window its ids.
            is_own = due // self.period == times[places] // self.period
            self.used = with_periods(
                self.used, due[is_own | (self.period > self.slot)], self.period
            )
            self.dated = with_periods(self.dated, times[places], self.slot)
            self.newest = max(self.newest, int(due.max()))
            end = self._turn_back() if has_doubt else None
            yield Stretch(places, due, stray[places], end or self.watermark, end is not None)

    def move_to(self, time: int) -> None:
        self.time = int(_past_closed(max(self.time, time), self.lateness, self.closed))

    def follow(self, watermark: int, timely: NDArray[np.int64]) -> None:
        """Keep step with a watermark from elsewhere, and note the posts that are in time for it."""
        if watermark // self.slot > self.watermark // self.slot:
            self.votes["since_leap"] = 0  # it may have leapt
        self.move_to(watermark + self.lateness)
        self.votes["since_leap"] += len(timely)
        self.votes["behind"] = np.maximum(0, self.votes["behind"] - _DISSENT * len(timely))
        self.used = with_periods(self.used, timely, self.period)

    def catch_up(self) -> None:
        """The feed has paused. If it was in order, follow it as far as needs no leap."""
        dates = np.array(self.recent, np.int64)
        if len(dates) > 1 and (np.diff(dates) >= 0).all():
            dates = dates[len(dates) * _RANK // WITNESSES :]
            leaps = np.flatnonzero(np.diff(dates) > max(self.lateness, LEAST_LEAP))
            self.move_to(int(dates[leaps[0] if len(leaps) else -1]))

    def _tick(
        self, times: NDArray[np.int64], stray: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int64], bool]:
        """The clock before each post, up to one at which the feed seems to have gone back."""
        dates = np.empty((2, WITNESSES + len(times)), np.int64)
        ends = np.array([len(self.recent), len(self.behind)])
        dates[0, : ends[0]], dates[1, : ends[1]] = self.recent, self.behind
        clocks = np.full(len(times) + 1, self.time)
        rule = self.lateness, self.slot, self.closed
        count, has_doubt = _follow(times, stray, clocks, dates, ends, self.votes, rule)
        self.time = int(clocks[count])
        self.recent, self.behind = (dates[n, : ends[n]][-WITNESSES:].tolist() for n in (0, 1))
        return clocks[:count], has_doubt

    def _turn_back(self) -> int | None:
        """Go back to the feed, if its period is still to be reported. Return what that closes."""
        date = int(np.median(self.behind))
        if (unused := moved_past(self.used, np.array([date]))[0]) > date:
            self.votes["must_pass"] = unused - 1
            return None
        end = next_boundary(self.time, self.period)
        passed = np.minimum(self.used[self.used[:, 0] < end], end)
        self.closed = united(self.closed, passed)
        self.time, self.recent, self.behind = BEGINNING, self.behind, []
        self.votes, self.newest = np.zeros(1, _VOTES), BEGINNING
        self.move_to(date)
        return end


@kernel
def _past_closed(time: int, lateness: int, closed: NDArray[np.int64]) -> int:
    at = np.searchsorted(closed[:, 0], time - lateness, side="right") - 1 if len(closed) else -1
    return time if at < 0 else max(time, closed[at, 1] + lateness)


@kernel
def _ranked(dates: NDArray[np.int64], end: int, rank: int) -> int:
    """Of the last witnesses before `end`, the date with so many earlier ones."""
    first = end - WITNESSES
    for step in range(WITNESSES):  # the first guess is right for posts in order
        date, earlier, no_later = dates[first + (rank + step) % WITNESSES], 0, 0
        for other in range(first, end):
            earlier += dates[other] < date
            no_later += dates[other] <= date
        if earlier <= rank < no_later:
            break
    return date


@kernel
def _follow(
    times: NDArray[np.int64],
    stray: NDArray[np.bool_],
    clocks: NDArray[np.int64],
    dates: NDArray[np.int64],
    ends: NDArray[np.int64],
    all_votes: NDArray[np.void],
    rule: tuple[int, int, NDArray[np.int64]],
) -> tuple[int, bool]:
    """Fill in the clock after each post. Return how many were taken, and whether doubt ended it."""
    lateness, slot, closed = rule
    votes, recent, behind = all_votes[0], dates[0], dates[1]
    for at in range(len(times)):
        clock = clocks[at + 1] = clocks[at]
        if stray[at]:
            continue
        if times[at] < clock - lateness:
            ends[1] = ends[1] if votes["behind"] else 0
            behind[ends[1]] = times[at]
            ends[1] += 1
            votes["behind"] += 1
            if ends[1] < WITNESSES:
                votes["must_pass"] = BEGINNING
            elif votes["must_pass"] == BEGINNING:  # a feed that goes on is later than it was
                votes["must_pass"] = _ranked(behind, ends[1], WITNESSES // 2)
            elif votes["behind"] >= min(votes["since_leap"], MOST_TO_TURN) and (
                _ranked(behind, ends[1], WITNESSES // 2) > votes["must_pass"]
            ):
                return at + 1, True
            continue
        recent[ends[0]] = times[at]
        ends[0] += 1
        votes["behind"] = max(0, votes["behind"] - _DISSENT)
        votes["since_leap"] += 1
        if ends[0] < WITNESSES:
            continue
        date = _ranked(recent, ends[0], _RANK)
        if clock > BEGINNING and date - clock > max(lateness, LEAST_LEAP):
            votes["ahead"] += 1
            if votes["ahead"] < min(
                max(votes["in_slot"], votes["in_last_slot"]) // 2, MOST_TO_LEAP
            ):
                continue
            votes["since_leap"] = votes["ahead"] + WITNESSES - _RANK
        if date // slot > clock // slot:
            votes["in_last_slot"], votes["in_slot"] = votes["in_slot"], 0
        votes["in_slot"] += 1
        votes["ahead"] = 0
        clocks[at + 1] = _past_closed(max(clock, date), lateness, closed)
    return len(times), False
