"""Run the agents through time: posts, exchanges, evictions and slots, each when it is due."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stateful.agents.agent_set import AgentSet
from stateful.agents.tuning import EXCHANGES_PER_WINDOW
from stateful.memory.past import Past
from stateful.memory.vocabulary import Vocabulary
from stateful.posts import BEGINNING, END
from stateful.ranking import slots
from stateful.ranking.slots import Slot, describe
from stateful.settings import microseconds, next_boundary


@dataclass
class FinalRows:
    """What has become final. `posts` continues, in order, from those of the last `FinalRows`."""

    topics: list[dict[str, Any]] = field(default_factory=list)
    merges: list[dict[str, int]] = field(default_factory=list)
    posts: list[NDArray[np.void]] = field(default_factory=list)


@dataclass
class Engine:
    """Everything is decided by the posts' order and times, never by how they were batched."""

    agents: AgentSet
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    past: Past = field(default_factory=Past)
    slot: Slot | None = None
    last_slot: Slot | None = None
    now: int = BEGINNING  # the time of the last post or boundary
    tuned: dict[str, Any] = field(default_factory=dict)  # the values in use as the last slot closed

    @property
    def exchange_due(self) -> int | None:
        """The next end of a comm-int or of a slot, unless there would be nothing to do."""
        times = [self.slot.end] if self.slot else []
        comm_int = self.agents.settings.comm_int
        if comm_int and self.agents.oldest_time is not None:
            times.append(next_boundary(self.now, microseconds(comm_int)))
        return min(times, default=None)

    @property
    def eviction_due(self) -> int | None:
        """When the oldest post must go, if no exchange has taken it by then."""
        oldest, comm_int = self.agents.oldest_time, self.agents.settings.comm_int
        if oldest is None:
            return None
        window = self.agents.tuning.window
        if comm_int:
            return next_boundary(oldest + window, microseconds(comm_int))
        return oldest + window + window // EXCHANGES_PER_WINDOW

    def take_posts(self, final: FinalRows) -> None:
        """Cluster the posts that were appended to `agents.held`."""
        agents = self.agents
        while agents.end < len(agents.held.posts):
            time = int(agents.held.posts[agents.end]["time"])
            self.pass_time(time, final)
            self.now = time
            if self.slot is None:
                span = microseconds(agents.settings.timeslot)
                serial = int(agents.held.posts[agents.end]["serial"])
                self.slot = Slot(time - time % span, next_boundary(time, span), serial, serial)
            room = len(agents.held.posts)
            if not agents.settings.comm_int:
                room = agents.tuning.exchange_posts - agents.arrivals
            if agents.oldest_time is None:
                room = 1  # it sets the time of the next eviction
            times = agents.held.posts["time"][agents.end : agents.end + room]
            agents.assign_until(agents.end + bisect_left(times, self._next_due()))
            self.now = int(agents.held.posts[agents.end - 1]["time"])
            if not agents.settings.comm_int and agents.arrivals >= agents.tuning.exchange_posts:
                self._boundary(final, exchange=True, closes=False)

    def pass_time(self, time: int, final: FinalRows) -> None:
        """Do all that is due up to `time`. Doing so again does nothing."""
        while (due := self._next_due()) <= time and due < END:
            self.now = due
            comm_int = self.agents.settings.comm_int
            exchange = due % microseconds(comm_int) == 0 if comm_int else due == self.eviction_due
            self._boundary(final, exchange, closes=bool(self.slot and self.slot.end == due))

    def close_early(self, time: int, final: FinalRows) -> None:
        """Report the open slot at the end of the input, without fading it through to its end."""
        if self.slot:
            self.now = (
                self.exchange_due if self.agents.settings.comm_int and self.exchange_due else time
            )
            self._boundary(final, exchange=True, closes=True)

    def release(self) -> None:
        """Let go of the posts that are neither in the window nor in the open slot."""
        agents = self.agents
        unused = min(
            agents.start, agents.held.position(self.slot.first) if self.slot else agents.end
        )
        if unused:
            agents.held.drop_first(unused)
            agents.start -= unused
            agents.end -= unused

    def _next_due(self) -> int:
        times = (self.exchange_due, self.eviction_due)
        return min((time for time in times if time is not None), default=END)

    def _boundary(self, final: FinalRows, exchange: bool, closes: bool) -> None:
        """Evict, exchange, report the slot, fade. The end of a slot alone brings no fading."""
        agents, arrivals = self.agents, self.agents.arrivals
        self_timed = not agents.settings.comm_int
        if closes and self_timed and arrivals >= agents.tuning.early_exchange_posts:
            exchange = True
        is_fresh = exchange or not self_timed
        if is_fresh:
            self._exchange(final)
        if self.slot and closes:
            final.posts.append(self.slot.settle(agents, agents.end).copy())
            if self.last_slot:
                self.last_slot.recount()
            final.topics += describe(
                self.slot, self.last_slot, self.now, agents, self.past, self.vocabulary
            )
            if is_fresh and not agents.settings.paper_method:
                agents.discount(self.past)
            self.slot, self.last_slot = None, self.slot
            self.tuned = agents.tuning.as_used(self.now - (agents.oldest_time or self.now))
        elif (
            self.slot
            and agents.start - agents.held.position(self.slot.settled) >= slots.SAMPLE_POSTS
        ):
            self._thin(self.slot, final)
        if exchange:
            agents.fade(arrivals)

    def _exchange(self, final: FinalRows) -> None:
        merges = self.agents.exchange(self.now)
        if not merges:
            return
        time = min(self.now, self.slot.end - 1) if self.slot else self.now
        final.merges += [{"time": time, "topic_id": m.topic, "merged_into": m.into} for m in merges]
        if self.slot:
            self.slot.merges += merges
        if self.last_slot:
            self.last_slot.merges += merges

    def _thin(self, slot: Slot, final: FinalRows) -> None:
        """Settle a crowded slot's evicted posts and keep only a sample, so memory stays bounded."""
        agents = self.agents
        final.posts.append(slot.settle(agents, agents.start).copy())
        while (slot.settled - slot.first) // slot.stride >= slots.SAMPLE_POSTS:
            slot.stride *= 2
        sample = slot.sample(agents, agents.start)
        agents.held.keep(np.concatenate([sample, np.arange(agents.start, len(agents.held.posts))]))
        agents.end -= agents.start - len(sample)
        agents.start = len(sample)
