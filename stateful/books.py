"""Keep the books of an agent set and its stories: settle posts, rank slots, record merges."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stateful.agents.agent_set import AgentSet
from stateful.memory import past as pasts
from stateful.memory.arrays import joined
from stateful.memory.bags import Groups, group_by_id
from stateful.memory.held import POST
from stateful.memory.past import Past
from stateful.memory.vocabulary import Vocabulary
from stateful.ranking import slots
from stateful.ranking.describing import RankedTopics, has_just_begun, quote, trend
from stateful.ranking.scores import rank_by_burst, rank_by_size
from stateful.ranking.slots import Slot
from stateful.ranking.votes import Votes, count_votes
from stateful.results.counting import SettledBags
from stateful.settings import ALERT_POSTS, microseconds, next_boundary
from stateful.stories.alerts import LEAST_VOICES, MOST_POSTS, Alert, described, latest
from stateful.stories.chronicle import Chronicle, Lives
from stateful.stories.mixture import Mixture
from stateful.stories.model import ANNOUNCED
from stateful.stories.watching import Watcher
from transforms.output.merges import followed

ARCHIVE_POSTS = 30_000  # the stories that have ended are written out about this often


@dataclass
class FinalRows:
    """What has become final, in order. `posts` continues from those of the last `FinalRows`."""

    posts: list[NDArray[np.void]] = field(default_factory=list)
    bags: list[SettledBags] = field(default_factory=list)  # of each of those lots
    recorded: int = 0  # how many of those lots the chronicle has had
    topics: list[RankedTopics] = field(default_factory=list)
    merges: list[tuple[int, NDArray[np.int64]]] = field(default_factory=list)  # a time, and pairs
    timeline: list[NDArray[np.void]] = field(default_factory=list)
    stories: list[tuple[Lives, NDArray[np.float64]]] = field(default_factory=list)  # and rarities
    alerts: list[Alert] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.posts or self.timeline)


@dataclass
class Books:
    """Without `stories`, as under the paper's method, the topics are the agents."""

    agents: AgentSet
    stories: Mixture | None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    chronicle: Chronicle = field(default_factory=Chronicle)
    past: Past = field(default_factory=Past)
    slot: Slot | None = None
    last_slot: Slot | None = None
    in_past: int = 0  # the serials before this have joined the past
    archived: int = 0  # the serial at which the chronicle was last thinned out
    alert_posts: int = ALERT_POSTS
    watcher: Watcher | None = None

    @property
    def span(self) -> int:
        return microseconds(self.agents.settings.timeslot)

    @property
    def first_needed(self) -> int:
        """The position of the first held post that is still of use."""
        serials = [self.in_past, self.slot.first if self.slot else self.in_past]
        serials += [self.stories.unreviewed] if self.stories else []
        return min(self.agents.start, self.agents.held.position(min(serials)))

    def log_rarities(self) -> NDArray[np.float64]:
        return (self.stories or self.agents).log_rarities()

    def make_room(self) -> None:
        """For the terms that the vocabulary has learnt."""
        self.agents.make_room(len(self.vocabulary.term_hashes))
        if self.stories:
            self.stories.make_room(len(self.vocabulary.term_hashes))

    def open_slot(self, time: int, serial: int) -> None:
        self.slot = Slot(time - time % self.span, next_boundary(time, self.span), serial, serial)

    def place(self, start: int, end: int, final: FinalRows) -> None:
        """Give the posts of a span their stories, and raise the alerts that they bring."""
        held, stories = self.agents.held, self.stories
        for at in stories.place(held, start, end, self.alert_posts) if stories else ():
            self._announce_story(at, final)
        if self.watcher:
            first = self.first_needed
            for at, watch, size in self.watcher.surges(held.posts[start:end], self.alert_posts):
                own = latest(held.posts["watched"][first : start + at + 1] >> watch & 1 == 1, first)
                final.alerts.append(self._alert(own, self._votes(own), None, watch, size))

    def note_merges(self, pairs: NDArray[np.int64], now: int, final: FinalRows) -> None:
        """Take the merges of a review."""
        self.record(now, final)
        for slot in filter(None, (self.slot, self.last_slot)):
            slot.merges = np.concatenate([slot.merges, pairs])
        time = min(now, self.slot.end - 1) if self.slot else now
        final.merges.append((time, self.chronicle.merge(pairs, now)))
        final.timeline.append(self.chronicle.promote(pairs[:0, 0]))

    def close_slot(self, slot: Slot, now: int, final: FinalRows) -> bool:
        """`now` is its end, or earlier if the input stopped. Say whether the past has changed."""
        agents, held, settings = self.agents, self.agents.held, self.agents.settings
        self._settle(slot, agents.end, final)
        votes = self._rank(slot, now, final) if slot.posts > (self.stories is not None) else None
        self.slot, self.last_slot = None, slot
        self._archive_if_due(slot, now, final)

        first, is_alone = held.position(self.in_past), self.in_past == slot.first
        if settings.ranks_the_window:
            self.in_past = slot.settled
        if slot.settled - self.in_past < (pasts.STEP_POSTS if self.stories else 1):
            return False
        if not (votes and is_alone and slot.posts == slot.settled - slot.first):
            posts = np.arange(first, agents.end)
            votes = self._votes(group_by_id(held.posts["topic"][posts], posts))
        entries, self.in_past = votes.vectors.entries, slot.settled
        counts = np.bincount(entries["term"], entries["count"]).astype(np.float64)
        self.past.add_slot(counts, float(votes.groups.sum()))
        return True

    def thin_if_crowded(self, slot: Slot, now: int, final: FinalRows) -> None:
        """Settle a crowded slot's evicted posts and keep only a sample, so memory stays bounded."""
        agents, held, end = self.agents, self.agents.held, self.agents.start
        if self.stories:
            end = min(end, held.position(self.stories.unreviewed))
        if end - held.position(slot.settled) < slots.SAMPLE_POSTS:
            return
        self._settle(slot, end, final)
        while slot.posts // slot.stride >= slots.SAMPLE_POSTS:
            slot.stride *= 2
        sample = slot.sample(held, end)
        held.keep(np.concatenate([sample, np.arange(end, len(held.posts))]))
        agents.start, agents.end = (at - end + len(sample) for at in (agents.start, agents.end))
        for each in filter(None, (slot, self.last_slot)):
            each.keep_sizes(self._living())
        self._archive_if_due(slot, now, final)

    def record(self, now: int, final: FinalRows) -> None:
        """Bring the chronicle up to date. Small slots are thus entered many at a time."""
        if lots := final.posts[final.recorded :]:
            final.timeline.append(self.chronicle.add(lots, self.span, now))
            final.recorded = len(final.posts)

    def archive(self, living: NDArray[np.int64], now: int, final: FinalRows) -> None:
        """Write out the stories that are not among the `living`."""
        self.record(now, final)
        final.timeline.append(self.chronicle.promote(living[:0]))
        final.stories.append((self.chronicle.archive(living), self.log_rarities()))

    def _announce_story(self, at: int, final: FinalRows) -> None:
        assert self.stories
        posts, first = self.agents.held.posts, self.first_needed
        story, topic = self.stories.model.stories[posts["story"][at]], posts["topic"][at : at + 1]
        own = latest(posts["topic"][first : at + 1] == topic, first)
        votes = self._votes(own)
        if votes.groups[0] < LEAST_VOICES * min(self.alert_posts, MOST_POSTS):
            story["alert_size"] = story["size"] + 1 + story["size"] // 10
            return
        story["alert_size"] = ANNOUNCED
        self.record(int(posts["time"][at]), final)
        self.chronicle.facts(topic)  # its id is now given out, so a merge must be recorded
        final.alerts.append(self._alert(own, votes, int(topic[0]), None, int(story["size"])))

    def _alert(
        self, own: Groups, votes: Votes, topic: int | None, watch: int | None, size: int
    ) -> Alert:
        agents, terms = self.agents, votes.vectors.entries["term"]
        rarities = self.stories.log_rarities(terms) if self.stories else np.zeros(len(terms))
        wording = described(
            agents.held, own, votes, rarities, agents.settings.keywords, agents.scratch
        )
        last = agents.held.posts[own.members[-1]]
        return Alert(int(last["serial"]), int(last["time"]), topic, watch, size, *wording)

    def _settle(self, slot: Slot, end: int, final: FinalRows) -> None:
        held = self.agents.held
        if not self.stories:
            fresh = held.posts[held.position(slot.settled) : end]
            fresh["topic"], fresh["fit"] = fresh["agent_id"], fresh["score"]
        final.posts.append(joined([slot.settle(held, end)], POST))
        final.bags.append(SettledBags(held.bags, end))

    def _archive_if_due(self, slot: Slot, now: int, final: FinalRows) -> None:
        if slot.settled - self.archived >= ARCHIVE_POSTS:
            self.archived = slot.settled
            self.archive(self._living(), now, final)

    def _living(self) -> NDArray[np.int64]:
        """The topics that may yet get posts, or be ranked."""
        living = (self.stories or self.agents).living
        if not self.slot:
            return living
        posts = self.agents.held.posts[self.agents.held.position(self.slot.first) : self.agents.end]
        in_slot = followed(posts["topic"], self.slot.merges) if self.stories else posts["agent_id"]
        return np.concatenate([living, in_slot])

    def _votes(self, groups: Groups) -> Votes:
        held, hashes = self.agents.held, self.vocabulary.term_hashes
        authors = held.posts["author"][groups.members]
        # One account's own archive has no others to outvote.
        if authors[0] and (authors == authors[0]).all():
            window = held.posts["author"][self.agents.start : groups.members.max()]
            authors *= (window != authors[0]).any()
        return count_votes(held.bags, groups, authors, hashes, self.agents.scratch)

    def _rank(self, slot: Slot, now: int, final: FinalRows) -> Votes | None:
        """Report a settled slot's top topics. Return its votes, if they had to be counted."""
        agents, held, settings = self.agents, self.agents.held, self.agents.settings
        # The paper ranks the agents as they stand, whichever slot their posts came in.
        chosen = agents.members() if settings.ranks_the_window else slot.sample(held, agents.end)
        ids = held.posts["topic" if self.stories else "agent_id"][chosen]
        groups, votes = group_by_id(ids, chosen), None
        eligible = np.flatnonzero(np.diff(groups.offsets) > (self.stories is not None))
        if not len(eligible):
            return None
        if settings.rank_by == "size":
            ranking = rank_by_size(held.bags, groups, eligible, settings, agents.scratch)
        else:
            votes = self._votes(groups)
            ranking = rank_by_burst(votes, eligible, settings, self.past, agents.scratch)

        firsts = held.posts[groups.members[groups.offsets[ranking.groups]]]
        ids = firsts["topic" if self.stories else "agent_id"]
        self.record(now, final)
        final.timeline.append(self.chronicle.promote(ids))
        sizes, facts = slot.sizes_of(ids), self.chronicle.facts(ids)
        first_seen = facts["first"] if self.stories else firsts["born"]
        is_new = has_just_begun(sizes, facts["size"]) if self.stories else first_seen >= slot.start
        before, expected = self.last_slot, 0.0 * sizes
        if before and before.end == slot.start:
            expected = before.sizes_of(ids) * ((now - slot.start) / self.span)
        trends = np.where(is_new, "new", list(map(trend, sizes, expected))).tolist()
        scores = ranking.scores * (1 if settings.ranks_the_window else slot.stride)
        quotes = ranking.keywords.weights, *quote(held, groups, ranking, agents.scratch)
        final.topics.append(RankedTopics(slot, ids, sizes, scores, first_seen, trends, *quotes))
        return votes
