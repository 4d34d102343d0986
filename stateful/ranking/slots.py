"""One timeslot: which topic each of its posts ends in, and its rows of topics/."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stateful.agents.agent_set import AgentSet, Merge
from stateful.memory.bags import group_posts
from stateful.memory.past import Past
from stateful.memory.vocabulary import Vocabulary
from stateful.ranking.scores import count_votes, rank_by_burst, rank_by_size
from stateful.ranking.wording import words_and_examples

# A slot is ranked on an even sample once this many of its posts have left the window.
SAMPLE_POSTS = 50_000
_TREND_FACTOR = 1.25


def _no_numbers() -> NDArray[np.int64]:
    return np.empty(0, np.int64)


@dataclass
class Slot:
    """Holds the posts from serial `first` on. Those before serial `settled` have their topics."""

    start: int
    end: int
    first: int
    settled: int
    stride: int = 1  # the sample is every post whose serial is a multiple of this
    merges: list[Merge] = field(default_factory=list)
    topics: NDArray[np.int64] = field(default_factory=_no_numbers)  # of the settled posts, sorted
    sizes: NDArray[np.int64] = field(default_factory=_no_numbers)

    def settle(self, agents: AgentSet, end: int) -> NDArray[np.void]:
        """Fix the topics of the posts before position `end`, and return those not fixed before."""
        posts = agents.held.posts[agents.held.position(self.first) : end]
        if self.merges:
            moved, into = _follow(posts["topic"], self.merges)
            posts["topic"][moved], posts["born"][moved] = into[:, 0], into[:, 1]
        fresh = agents.held.posts[agents.held.position(self.settled) : end]
        self.settled += len(fresh)
        self.topics = np.concatenate([self.topics, fresh["topic"]])
        self.sizes = np.concatenate([self.sizes, np.ones(len(fresh), np.int64)])
        self.recount()
        return fresh

    def recount(self) -> None:
        """Add up the sizes by topic, after the merges since the last count."""
        if self.merges:
            moved, into = _follow(self.topics, self.merges)
            self.topics[moved], self.merges = into[:, 0], []
        self.topics, place = np.unique(self.topics, return_inverse=True)
        self.sizes = np.bincount(place, self.sizes).astype(np.int64)

    def size_of(self, topic: int) -> int:
        place = np.searchsorted(self.topics, topic)
        return (
            int(self.sizes[place])
            if place < len(self.topics) and self.topics[place] == topic
            else 0
        )

    def sample(self, agents: AgentSet, end: int) -> NDArray[np.int64]:
        """The positions, before `end`, of the posts that the slot is ranked on."""
        first = agents.held.position(self.first)
        return first + np.flatnonzero(agents.held.posts["serial"][first:end] % self.stride == 0)


def describe(
    slot: Slot, before: Slot | None, now: int, agents: AgentSet, past: Past, vocabulary: Vocabulary
) -> list[dict[str, Any]]:
    """The top topics of a settled slot. `now` is its end, or earlier if the input stopped."""
    settings, held, scratch = agents.settings, agents.held, agents.scratch
    by_size = settings.rank_by == "size"
    # The paper ranks the agents as they stand, whichever slot their posts came in.
    whole_window = settings.paper_method and by_size
    chosen = agents.members() if whole_window else slot.sample(agents, agents.end)
    if not len(chosen):
        return []
    topics, labels = np.unique(held.posts["topic"][chosen], return_inverse=True)
    groups = group_posts(chosen, labels, len(topics))
    if by_size:
        ranked = rank_by_size(held.bags, groups, scratch, settings.topics, settings.keywords)
    if not whole_window:
        votes = count_votes(held.bags, groups, vocabulary.term_hashes, scratch)
        if not by_size:
            ranked = rank_by_burst(votes, past, settings.topics, settings.keywords)
        past.add_slot(votes.terms, float(votes.groups.sum()))

    elapsed = (now - slot.start) / (slot.end - slot.start)
    texts, rows = held.texts["text"], []
    for rank, topic in enumerate(ranked, 1):
        members, number = groups.of(topic.group), int(topics[topic.group])
        words, examples = words_and_examples(held.bags, members, topic, scratch)
        written = (vocabulary.words[word].as_py() for word in words)
        born, size = int(held.posts[members[0]]["born"]), slot.size_of(number)
        earlier = before.size_of(number) if before and before.end == slot.start else 0
        rows.append(
            {
                "topic_id": number,
                "keywords": list(dict.fromkeys(written))[: settings.keywords],
                "size": size,
                "examples": [texts[post].as_py() for post in examples],
                "slot_start": slot.start,
                "slot_end": slot.end,
                "rank": rank,
                "score": topic.score * (1 if whole_window else slot.stride),
                "first_seen": born,
                "trend": "new" if born >= slot.start else _trend(size, earlier * elapsed),
                "slot_posts": slot.settled - slot.first,
            }
        )
    return rows


def _trend(size: int, expected: float) -> str:
    """A change counts if it is large, and also more than small counts vary by chance."""
    if (size - expected) ** 2 > 2 * (size + expected):
        if size > _TREND_FACTOR * expected:
            return "rising"
        if expected > _TREND_FACTOR * size:
            return "fading"
    return "steady"


def _follow(
    topics: NDArray[np.int64], merges: list[Merge]
) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Which topics have merged away, and for each its last survivor and when that was founded."""
    ends: dict[int, tuple[int, int]] = {}
    for merge in reversed(merges):
        ends[merge.topic] = ends.get(merge.into, (merge.into, merge.born))
    gone = np.array(sorted(ends))
    moved = np.isin(topics, gone)
    return moved, np.array([ends[topic] for topic in gone])[np.searchsorted(gone, topics[moved])]
