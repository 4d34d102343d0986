"""What is known of each topic that has not ended: its size, its slots, and a sample of its posts.

It hears only of posts whose topics are final, and of merges. So it agrees with `assignments/` and
`merges/`, and serves the paper's agents as well as the stories.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stateful.memory.arrays import extended, joined
from stateful.memory.held import POST
from transforms.compiled import lean_kernel
from transforms.numbering import Numbering, scrambled
from transforms.output.merges import followed

STORY_POSTS = 10  # a topic is a story from this size, or once it has been ranked
# Of each topic, so many of each kind are kept. Up to there, what they tell is exact.
MOST_DATES, MOST_SLOTS, MOST_AUTHORS = 512, 256, 10_000
MOST_TEXTS = 32

TOPIC = np.dtype(
    [(name, np.int64) for name in ("id", "size", "first", "updated")] + [("is_story", np.bool_)]
)
# `row` is the place in `topics` of the topic that a record belongs to. When that merges away, the
# record stays until the next archive.
DATED = np.dtype([(name, np.int64) for name in ("row", "serial", "date")])
SLOT_COUNT = np.dtype([(name, np.int64) for name in ("row", "id", "slot", "posts")])
LINKED = np.dtype([("row", np.int64), ("value", np.int64)])


class Lives(NamedTuple):
    """Some topics, each with a stretch of each array, in the same order."""

    topics: NDArray[np.void]
    dates: NDArray[np.void]  # a random sample of posts, of which the first few are quoted
    slots: NDArray[np.void]  # the busiest first
    authors: NDArray[np.void]  # the lowest hashes
    absorbed: NDArray[np.void]  # the ids that merged into it

    def only(self, kept: NDArray[np.bool_]) -> "Lives":
        rows = np.cumsum(kept) - 1
        parts = [part.take(np.flatnonzero(kept[part["row"]])) for part in self[1:]]
        for part in parts:
            part["row"] = rows[part["row"]]
        return Lives(self.topics[kept], *parts)

    def quoted(self) -> NDArray[np.void]:
        return _first_of_each(self.dates, MOST_TEXTS)


def _no_lives() -> Lives:
    return Lives(*(np.empty(0, kind) for kind in (TOPIC, DATED, SLOT_COUNT, LINKED, LINKED)))


@dataclass
class Chronicle:
    lives: Lives = field(default_factory=_no_lives)
    rows: Numbering = field(default_factory=Numbering)  # of each id
    merged_rows: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))
    unwritten: NDArray[np.void] = field(default_factory=lambda: np.empty(0, SLOT_COUNT))
    has_grown: bool = False  # since the last `promote`
    tidy_dates: int = 0  # so many of `lives.dates` are as the last archive left them

    def add(self, parts: list[NDArray[np.void]], span: int, now: int) -> NDArray[np.void]:
        """Count lots of posts, in slots of a `span`. Return the new rows of the timeline."""
        posts = joined(parts, POST)
        rows, (topics, dates, slots, authors, absorbed) = self._rows_of(posts["topic"]), self.lives
        _count_posts(topics, rows, posts, now)

        lots = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        starts = posts["date"] // span * span
        cells, firsts = Numbering(room=len(rows)).number(scrambled(posts["topic"], starts, lots))
        counts = _records(
            SLOT_COUNT, rows[firsts], posts["topic"][firsts], starts[firsts], np.bincount(cells)
        )
        self.has_grown = True
        is_named = posts["author"] != 0
        self.lives = Lives(
            topics,
            extended(dates, _records(DATED, rows, posts["serial"], posts["date"])),
            extended(slots, counts),
            extended(authors, _records(LINKED, rows[is_named], posts["author"][is_named])),
            absorbed,
        )
        is_story = topics["is_story"][counts["row"]]
        self.unwritten = extended(self.unwritten, counts.take(np.flatnonzero(~is_story)))
        return counts[is_story]

    def merge(self, pairs: NDArray[np.int64], now: int) -> NDArray[np.int64]:
        """Take (id, merged into) in their order. Return those whose id has been given out."""
        is_known, given_out = self.rows.has(scrambled(pairs[:, 0])), set()
        for at, (gone, kept) in enumerate(pairs.tolist()):
            if is_known[at] or gone in given_out:
                is_known[at] = True
                given_out.add(kept)
        pairs = pairs[is_known]
        if not len(pairs):
            return pairs
        self.has_grown = True
        rows = self._rows_of(pairs.ravel()).reshape(-1, 2)
        topics, gone, kept = self.lives.topics, rows[:, 0], followed(rows[:, 1], rows)
        np.add.at(topics["size"], kept, topics["size"][gone])
        np.minimum.at(topics["first"], kept, topics["first"][gone])
        topics["is_story"][kept[topics["is_story"][gone]]] = True
        topics["updated"][kept] = now
        topics["size"][gone], topics["is_story"][gone] = 0, False
        absorbed = extended(self.lives.absorbed, _records(LINKED, kept, pairs[:, 0]))
        self.lives = self.lives._replace(absorbed=absorbed)
        self.merged_rows = np.concatenate([self.merged_rows, rows])
        moves = np.arange(len(topics))
        moves[gone] = kept
        self.unwritten["row"] = moves[self.unwritten["row"]]
        return pairs

    def promote(self, ids: NDArray[np.int64]) -> NDArray[np.void]:
        """Make stories of these topics, and of all large enough. Return their timeline so far."""
        if not (len(ids) or self.has_grown):
            return self.unwritten[:0]
        rows, topics, self.has_grown = self._rows_of(ids), self.lives.topics, False
        topics["is_story"][rows] = topics["size"][rows] > 0  # an agent may hold only others' posts
        topics["is_story"] |= topics["size"] >= STORY_POSTS
        is_story = topics["is_story"][self.unwritten["row"]]
        if not is_story.any():
            return self.unwritten[:0]
        written = self.unwritten.take(np.flatnonzero(is_story))
        self.unwritten = self.unwritten.take(np.flatnonzero(~is_story))
        return written

    def facts(self, ids: NDArray[np.int64]) -> NDArray[np.void]:
        rows = self._rows_of(ids)
        return self.lives.topics[rows]

    def quotable(self) -> NDArray[np.int64]:
        """The serials of the posts that a story's row may yet quote."""
        dates = self.lives.dates
        return np.append(
            _first_of_each(dates[: self.tidy_dates], MOST_TEXTS)["serial"],
            dates["serial"][self.tidy_dates :],
        )

    def open_stories(self, since: int) -> Lives:
        """The stories that have changed since a time."""
        topics = self.lives.topics
        return _tidy(self._merged().only(topics["is_story"] & (topics["updated"] >= since)))

    def archive(self, living: NDArray[np.int64]) -> Lives:
        """Keep only what is needed of the `living` topics. Return the stories that have ended."""
        lives = self._merged()
        kept, rows = np.zeros(len(lives.topics), np.bool_), self.rows.find(scrambled(living))
        kept[rows[rows >= 0]] = True
        self.lives, self.merged_rows = _tidy(lives.only(kept)), self.merged_rows[:0]
        self.rows, self.tidy_dates = Numbering(self.rows.keys[kept]), len(self.lives.dates)
        self.unwritten = self.unwritten.take(np.flatnonzero(kept[self.unwritten["row"]]))
        self.unwritten["row"] = (np.cumsum(kept) - 1)[self.unwritten["row"]]
        return _tidy(lives.only(lives.topics["is_story"] & ~kept))

    def _rows_of(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        rows, firsts = self.rows.number(scrambled(ids))
        if len(firsts):
            new = _records(TOPIC, ids[firsts], 0, np.iinfo(np.int64).max, 0, False)
            self.lives = self.lives._replace(topics=extended(self.lives.topics, new))
        return rows.astype(np.int64)

    def _merged(self) -> Lives:
        """A copy in which each record has the row of the topic that it now belongs to."""
        topics, *parts = self.lives
        moves = followed(np.arange(len(topics)), self.merged_rows)
        parts = [joined([part], part.dtype) for part in parts]
        for part in parts:
            part["row"] = moves[part["row"]]
        return Lives(topics, *parts)


@lean_kernel
def _count_posts(
    topics: NDArray[np.void], rows: NDArray[np.int64], posts: NDArray[np.void], now: int
) -> None:
    for at in range(len(rows)):
        topic = topics[rows[at]]
        topic.size += 1
        topic.first, topic.updated = min(topic.first, posts[at].date), now


def _tidy(lives: Lives) -> Lives:
    """Put each topic's records together, add up those that repeat, and drop those too many."""
    topics, dates, slots, authors, absorbed = lives
    cells, firsts = Numbering(room=len(slots)).number(scrambled(slots["row"], slots["slot"]))
    slots, posts = slots.take(firsts), np.bincount(cells, slots["posts"])
    slots["posts"] = posts
    _, firsts = Numbering(room=len(authors)).number(scrambled(authors["row"], authors["value"]))
    authors = authors.take(firsts)
    return Lives(
        topics,
        _first_of_each(_sorted(dates, scrambled(dates["serial"])), MOST_DATES),
        _first_of_each(_sorted(slots, slots["slot"], -slots["posts"]), MOST_SLOTS),
        _first_of_each(_sorted(authors, authors["value"]), MOST_AUTHORS),
        _sorted(absorbed, absorbed["value"]),
    )


def _sorted(records: NDArray[np.void], *keys: NDArray[np.int64]) -> NDArray[np.void]:
    """By row, and then by the last key first."""
    return records.take(np.lexsort((*keys, records["row"])))


def _first_of_each(records: NDArray[np.void], count: int) -> NDArray[np.void]:
    """Of each stretch of records with one row, the first so many."""
    rows, is_early = records["row"], np.ones(len(records), np.bool_)
    is_early[count:] = rows[count:] != rows[:-count]
    return records.take(np.flatnonzero(is_early))


def _records(kind: np.dtype, *columns: NDArray[np.integer] | int) -> NDArray[np.void]:
    records = np.empty(np.shape(columns[0]), kind)
    for name, column in zip(kind.names or (), columns, strict=True):
        records[name] = column
    return records
