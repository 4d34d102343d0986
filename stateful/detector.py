"""Topic detection for one key and window: posts in order in, tables of results out. No Beam."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful.agents.agent_set import AgentSet
from stateful.agents.engine import Engine
from stateful.books import Books, FinalRows
from stateful.memory.arrays import joined, stacked
from stateful.memory.bags import make_bags
from stateful.memory.held import POST
from stateful.memory.repeats import Repeats
from stateful.memory.texts import PostTexts
from stateful.plan import Plan
from stateful.posts import BEGINNING, SEEN_BEFORE, Posts
from stateful.results.counting import SlotCounts, none_left_out, with_left_out
from stateful.results.rows import (
    CLUSTERED,
    DUPLICATE,
    EMPTY,
    REASONS,
    STRAY,
    DetectedRows,
)
from stateful.results.tables import Tables
from stateful.stories.mixture import Mixture
from stateful.stories.watching import Watcher, watched
from stateful.sweeping import sweep_texts, sweep_vocabulary
from transforms.output import schemas
from transforms.sources import times_of
from transforms.strings import hash_strings

_NOT_CARRIED = ("key", SEEN_BEFORE)


@dataclass
class TopicDetector:
    """Takes posts in order. Its rows depend on the posts alone, never on how they were batched."""

    engine: Engine
    plan: Plan
    key: str | None = None
    clock: int = BEGINNING
    repeats: Repeats = field(default_factory=Repeats)
    texts: PostTexts = field(default_factory=PostTexts)
    unwritten: pa.Table | None = None  # in order, from the first post whose topic may yet change
    left_out: NDArray[np.void] = field(default_factory=none_left_out)

    @classmethod
    def start(cls, plan: Plan, key: str | None = None, first_id: int = 0) -> Self:
        agents = AgentSet(plan.settings)
        agents.index.totals["next_id"] = first_id
        stories = None if plan.settings.paper_method else Mixture.start(first_id)
        detector = cls(Engine(Books(agents, stories)), plan, key)
        detector.follow(plan)
        return detector

    def follow(self, plan: Plan) -> None:
        """Take a plan that may have further watches, or another threshold for alerts."""
        books, self.plan = self.engine.books, plan
        books.alert_posts = plan.alert_posts
        books.watcher = books.watcher or (Watcher() if plan.watches else None)

    @property
    def next_id(self) -> int:
        """No agent or story has had this id, or any later one."""
        books = self.engine.books
        stories = books.stories.model.totals[0]["next_id"] if books.stories else 0
        return int(max(books.agents.index.totals[0]["next_id"], stories))

    def take(self, posts: Posts) -> DetectedRows:
        """Cluster the next posts, after doing all that is due before each."""
        books, final = self.engine.books, FinalRows()
        due = np.maximum(posts.due, self.clock)
        self.clock = int(due[-1])
        reasons = self._reasons(posts)
        rows = posts.rows.select(
            [name for name in posts.rows.column_names if name not in _NOT_CARRIED]
        )
        if self.plan.with_terms:
            rows = rows.append_column("terms", posts.tokens.term_lists())
        self.unwritten = stacked(self.unwritten, rows.append_column("reason", [reasons]))

        agents, vocabulary = books.agents, books.vocabulary
        words, offsets = vocabulary.number(posts.tokens), posts.tokens.offsets.astype(np.int64)
        books.make_room()
        counts_repeats = agents.settings.paper_method
        bags = make_bags(offsets, words, vocabulary.term_of_word, counts_repeats, agents.scratch)
        bits = watched(posts.tokens, [words for _, words in self.plan.watches], self.plan.text)
        if reasons.any():
            self.left_out = with_left_out(self.left_out, reasons, due, agents.held.total)
            kept = np.flatnonzero(reasons == CLUSTERED)
            due, bags, rows = due[kept], bags.take(kept), rows.filter(reasons == CLUSTERED)
            bits = bits[kept]
        serials = agents.held.append(
            bags, time=due, date=times_of(rows), author=_authors(rows), watched=bits
        )
        self.texts.append(serials, rows)
        self.engine.take_posts(final)
        return self.rows_of(final)

    def advance(self, time: int) -> DetectedRows:
        """Do all that is due by `time`. Doing so again does nothing."""
        if time <= self.clock:
            return DetectedRows()
        final, self.clock = FinalRows(), time
        self.engine.pass_time(time, final)
        return DetectedRows() if final.is_empty else self.rows_of(final)

    def turn_back(self) -> None:
        """Let time start anew, at the end of a slot. The stories live on."""
        self.clock = BEGINNING
        self.engine.turn_back()

    def finish(self, time: int = BEGINNING) -> DetectedRows:
        """End the input, which reached `time` or the last post, and report all that is open."""
        final = FinalRows()
        self.clock = max(time, self.clock, self.engine.now + 1)
        self.engine.pass_time(self.clock, final)
        self.engine.finish(self.clock, final)
        rows = self.rows_of(final)
        if len(self.left_out):
            last = self._counts().of_last(self.left_out)
            rows.tables["slots"] = stacked(rows.tables.get("slots"), last)
            self.left_out = none_left_out()
        return rows

    def open_stories(self, since: int = BEGINNING) -> pa.Table | None:
        """As they stand now, the stories that have not ended and have changed since a time."""
        books = self.engine.books
        return self._tables().stories([(books.chronicle.open_stories(since), books.log_rarities())])

    def rows_of(self, final: FinalRows) -> DetectedRows:
        """Write out what has become final, and let go of what only that needed."""
        books, tables = self.engine.books, self._tables()
        books.record(self.engine.now, final)
        counts, self.left_out = self._counts().of_lots(final.posts, final.bags, self.left_out)
        found = counts | {
            "assignments": self._assignments(final.posts),
            "merges": tables.merges(final.merges),
            "timeline": tables.timeline(final.timeline),
            "watches": tables.watches(final.posts),
            "alerts": tables.alerts(final.alerts),
            "stories": tables.stories(final.stories),
            "topics": tables.topics(final.topics),
        }
        self.engine.release()
        sweep_vocabulary(books)
        sweep_texts(books, self.texts)
        new = {name: table for name, table in found.items() if table}
        return DetectedRows(new, self.repeats.shared_id, self.engine.tuned)

    def _tables(self) -> Tables:
        return Tables(self.plan, self.key, self.texts, self.engine.books.vocabulary)

    def _counts(self) -> SlotCounts:
        return SlotCounts(self.key, self.engine.books.span, self.engine.books.vocabulary)

    def _reasons(self, posts: Posts) -> NDArray[np.int8]:
        """Why each post will not be clustered, or 0."""
        reasons, rows = posts.stray * np.int8(STRAY), posts.rows
        if SEEN_BEFORE in rows.column_names:
            repeated = rows[SEEN_BEFORE].fill_null(False).to_numpy().copy()
            repeated[~repeated] = self.repeats.duplicates(rows.filter(~repeated))
        else:
            repeated = self.repeats.duplicates(rows)
        reasons[repeated & ~posts.stray] = DUPLICATE  # a stray belongs to no slot, repeated or not
        reasons[(np.diff(posts.tokens.offsets) == 0) & (reasons == CLUSTERED)] = EMPTY
        return reasons

    def _assignments(self, settled: list[NDArray[np.void]]) -> pa.Table | None:
        """The rows up to the first post that has not settled."""
        if not self.unwritten:
            return None
        posts, span = joined(settled, POST), self.engine.books.span
        reasons = self.unwritten["reason"].to_numpy()
        clustered = np.flatnonzero(reasons == CLUSTERED)
        count = int(clustered[len(posts)]) if len(posts) < len(clustered) else len(reasons)
        if not count:
            return None
        rows, self.unwritten = self.unwritten.slice(0, count), self.unwritten.slice(count)
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        places = pa.array(np.cumsum(reasons[:count] == CLUSTERED) - 1, mask=reasons[:count] > 0)
        results = {
            "topic_id": posts["topic"],
            "agent_id": posts["agent_id"],
            "score": np.minimum(posts["fit"], 1).round(4),
            "late": posts["date"] // span != posts["time"] // span,
        }
        columns |= {name: pa.array(values).take(places) for name, values in results.items()}
        columns["late"] = columns["late"].fill_null(False)
        columns["reason"] = pa.array(REASONS, pa.string()).take(reasons[:count])
        columns["key"] = pa.repeat(pa.scalar(self.key, pa.string()), count)
        columns = dict.fromkeys(schemas.CARRIED, pa.nulls(count, pa.string())) | columns
        return pa.table(columns, schemas.stream_assignments(self.plan.with_terms, self.plan.kept))


def _authors(rows: pa.Table) -> NDArray[np.int64]:
    """A hash of each post's author, or 0."""
    if "author" not in rows.column_names or rows["author"].null_count == len(rows):
        return np.zeros(len(rows), np.int64)
    return hash_strings(rows["author"].fill_null("")) * rows["author"].is_valid().to_numpy()
