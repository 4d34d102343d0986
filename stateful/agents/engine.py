"""Run the agents through time: posts, exchanges, evictions and slots, each when it is due."""

from bisect import bisect_left
from dataclasses import dataclass, field

from stateful.agents.agent_set import AgentSet
from stateful.books import Books, FinalRows
from stateful.posts import BEGINNING, END
from stateful.ranking.slots import Slot
from stateful.settings import microseconds, next_boundary

# A slot that ends with this share of a review's posts waiting gets that review early.
EARLY_REVIEW_SHARE = 1 / 4
# An outlier may go back and forth for ever. With no new post, exchanges stop after so many.
MOST_IDLE_EXCHANGES = 100


@dataclass
class Engine:
    """Everything is decided by the posts' order and times, never by how they were batched."""

    books: Books
    now: int = BEGINNING  # the time of the last post or boundary
    tuned: dict[str, float | None] = field(default_factory=dict)  # as the last slot closed
    idle_exchanges: int = 0  # since the last post
    # Until then the ends of comm-ints would only fade the agents, which is done all at once.
    resting_until: int = BEGINNING

    @property
    def agents(self) -> AgentSet:
        return self.books.agents

    @property
    def slot(self) -> Slot | None:
        return self.books.slot

    @property
    def exchange_due(self) -> int | None:
        """The next end of a comm-int or of a slot, unless there would be nothing to do."""
        times = [self.slot.end] if self.slot else []
        comm_int = self.agents.settings.comm_int
        if comm_int and self.agents.oldest_time is not None:
            times.append(next_boundary(max(self.now, self.resting_until), microseconds(comm_int)))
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
        return oldest + window + window // 2  # so that each eviction takes many

    def take_posts(self, final: FinalRows) -> None:
        """Cluster the posts that were appended to `agents.held`."""
        agents, stories, held = self.agents, self.books.stories, self.agents.held
        while agents.end < len(held.posts):
            time = int(held.posts["time"][agents.end])
            self.pass_time(time, final)
            self._stop_resting(time)
            self.now, first, self.idle_exchanges = time, agents.end, 0
            if self.slot is None:
                self.books.open_slot(time, int(held.posts["serial"][first]))
            room = len(held.posts)
            if not agents.settings.comm_int:
                room = agents.tuning.exchange_posts - agents.arrivals
            if stories:
                room = min(room, stories.review_posts - self._unreviewed())
            if agents.oldest_time is None:
                room = 1  # it sets the time of the next eviction
            times = held.posts["time"][first : first + room]
            agents.assign_until(first + bisect_left(times, self._next_due()))
            self.now = int(held.posts["time"][agents.end - 1])
            self.books.place(first, agents.end, final)
            self._review_if_waiting(1, final)
            if not agents.settings.comm_int and agents.arrivals >= agents.tuning.exchange_posts:
                self._boundary(final, exchange=True, closes=False)

    def pass_time(self, time: int, final: FinalRows) -> None:
        """Do all that is due up to `time`. Doing so again does nothing."""
        while (due := self._next_due()) <= time and due < END:
            self._stop_resting(due - 1)
            self.now = due
            comm_int = self.agents.settings.comm_int
            exchange = due % microseconds(comm_int) == 0 if comm_int else due == self.eviction_due
            self._boundary(final, exchange, closes=bool(self.slot and self.slot.end == due))

    def finish(self, time: int, final: FinalRows) -> None:
        """End the input: report the open slot, without fading it through to its end."""
        if self.slot:
            self._stop_resting(time)
            self._review_if_waiting(0, final)
            is_timed = self.agents.settings.comm_int and self.exchange_due
            self.now = self.exchange_due or time if is_timed else time
            self._boundary(final, exchange=True, closes=True)
        self.books.archive(self.agents.living[:0], self.now, final)

    def turn_back(self) -> None:
        """Empty the window, whose posts would otherwise be from the future."""
        self.agents.exchange(END)
        self.now, self.resting_until, self.books.last_slot = BEGINNING, BEGINNING, None

    def release(self) -> None:
        """Let go of the posts that are of no more use."""
        agents = self.agents
        if unused := self.books.first_needed:
            agents.held.drop_first(unused)
            agents.start -= unused
            agents.end -= unused

    def _next_due(self) -> int:
        exchange, eviction = self.exchange_due, self.eviction_due
        return min(END if exchange is None else exchange, END if eviction is None else eviction)

    def _boundary(self, final: FinalRows, exchange: bool, closes: bool) -> None:
        """Evict, exchange, report the slot, fade. The end of a slot alone brings no fading."""
        agents, books, arrivals = self.agents, self.books, self.agents.arrivals
        comm_int = agents.settings.comm_int
        has_moved = agents.exchange(self.now) if exchange or comm_int else False
        if self.slot and closes:
            # Once the slot is written, a burst's posts could no longer leave their story.
            has_burst = books.stories and books.stories.has_burst(
                agents.held, agents.end, agents.scratch
            )
            self._review_if_waiting(0 if has_burst else EARLY_REVIEW_SHARE, final)
            if books.close_slot(self.slot, self.now, final) and books.stories:
                agents.discount(books.past)
            self.tuned = agents.tuning.as_used(self.now - (agents.oldest_time or self.now))
        elif self.slot:
            books.thin_if_crowded(self.slot, self.now, final)
        has_faded = exchange and agents.fade(arrivals)
        self.idle_exchanges += 1
        has_moved &= self.idle_exchanges < MOST_IDLE_EXCHANGES
        if comm_int and not (has_moved or has_faded or closes):
            rest = microseconds(comm_int) * int(min(agents.harmless_fadings(), END))
            self.resting_until = min(END, self.now + rest)

    def _stop_resting(self, time: int) -> None:
        """Catch up with the comm-ints that have ended by `time`."""
        if self.resting_until > self.now:
            span = microseconds(self.agents.settings.comm_int or 0)
            if skipped := time // span - self.now // span:
                self.agents.fade(0, skipped)
                self.now = time - time % span
        self.resting_until = BEGINNING

    def _unreviewed(self) -> int:
        stories = self.books.stories
        return self.agents.end - self.agents.held.position(stories.unreviewed) if stories else 0

    def _review_if_waiting(self, share: float, final: FinalRows) -> None:
        """Review the stories if this share of a review's posts, and at least one, is waiting."""
        agents, stories = self.agents, self.books.stories
        if stories and self._unreviewed() >= max(1, share * stories.review_posts):
            settled = agents.held.position(self.slot.settled) if self.slot else agents.end
            merges = stories.review(
                agents.held, settled, agents.end, agents.scratch, self.books.alert_posts
            )
            self.books.note_merges(merges, self.now, final)
