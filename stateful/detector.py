"""Topic detection for one key and window: tables of posts in, tables of results out. No Beam."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stateful.agents.agent_set import AgentSet
from stateful.agents.engine import Engine, Events
from stateful.agents.index import POST
from stateful.memory.bags import make_bags
from stateful.memory.held import grown, stacked
from stateful.memory.repeats import Repeats
from stateful.posts import BEGINNING, END, Posts
from stateful.settings import Settings
from transforms.output import schemas
from transforms.sources import times_of
from transforms.sources.ordering.external_sort import in_post_order

REASONS = (None, "empty", "late", "duplicate", "stray")
CLUSTERED, EMPTY, LATE, DUPLICATE, STRAY = range(len(REASONS))
# The vocabulary is swept when it has grown to twice its last size, plus this.
SPARE_WORDS = 50_000
MOST_WAITING = 40_000


@dataclass(frozen=True)
class Findings:
    """Rows that are final. A table is None when it would be empty."""

    topics: pa.Table | None = None
    assignments: pa.Table | None = None
    merges: pa.Table | None = None
    shared_id: str | None = None  # an id that different posts have
    tuned: dict[str, Any] = field(default_factory=dict)


def assignments_schema(with_terms: bool) -> pa.Schema:
    schema = schemas.STREAM_ASSIGNMENTS
    return schema.append(schemas.TERMS) if with_terms else schema


@dataclass
class TopicDetector:
    """Posts are `add`ed in any order, and wait until `advance` moves the clock past them."""

    engine: Engine
    key: str | None = None
    with_terms: bool = False
    clock: int = BEGINNING
    repeats: Repeats = field(default_factory=Repeats)
    waiting: pa.Table | None = None
    unwritten: pa.Table | None = None  # in order, from the first post whose topic may yet change
    words_after_sweep: int = 0

    @classmethod
    def start(
        cls,
        settings: Settings,
        key: str | None = None,
        first_topic: int = 0,
        with_terms: bool = False,
    ) -> Self:
        agents = AgentSet(settings)
        agents.index.totals["next_topic"] = first_topic
        return cls(Engine(agents), key, with_terms)

    @property
    def first_waiting(self) -> int | None:
        return pc.min(self.waiting["due"]).as_py() if self.waiting else None

    def add(self, posts: Posts) -> None:
        if not len(posts.rows):
            return
        columns = {name: posts.rows[name] for name in ("id", "text", "created_at")}
        columns["due"] = np.maximum(posts.due, self.clock)
        columns["reason"] = posts.stray * np.int8(STRAY)
        columns["words"] = self.engine.vocabulary.number(posts.tokens)
        if self.with_terms:
            columns["terms"] = posts.tokens.term_lists()
        self.waiting = stacked(self.waiting, pa.table(columns))

    def advance(self, time: int, *, in_order: bool = False) -> Findings:
        """Cluster the posts due before `time`, and do all else that is due by then, once.

        If posts are added `in_order`, a crowd with one date need not wait for the next date.
        """
        events = Events()
        if in_order and self.waiting and len(self.waiting) > MOST_WAITING:
            crowd = self.waiting["due"][len(self.waiting) - MOST_WAITING // 2].as_py()
            self._admit(crowd + 1, events)
            self.clock = max(self.clock, crowd)
        if time > self.clock:
            self._admit(time, events)
            self.engine.pass_time(time, events)
            self.clock = time
        return self._findings(events)

    def finish(self, time: int = BEGINNING) -> Findings:
        """End the input, which reached `time` or the last post, and report the unfinished slot."""
        events = Events()
        self._admit(END, events)
        time = max(time, self.clock, self.engine.now + 1)
        self.engine.pass_time(time, events)
        self.engine.close_early(time, events)
        self.clock = time
        return self._findings(events)

    def _admit(self, time: int, events: Events) -> None:
        rows = self._due_before(time)
        if rows is None:
            return
        agents, vocabulary = self.engine.agents, self.engine.vocabulary
        reasons = self._reasons(rows)
        unwritten = rows.drop_columns(["due", "words", "reason"])
        self.unwritten = stacked(self.unwritten, unwritten.append_column("reason", [reasons]))

        rows = rows.select(["due", "words", "text"])
        if reasons.any():
            rows = rows.filter(reasons == CLUSTERED)
        words = rows["words"].combine_chunks()
        agents.make_room(len(vocabulary.term_hashes))
        bags = make_bags(
            words.offsets.to_numpy(),
            words.values.to_numpy(),
            vocabulary.term_of_word,
            agents.settings.paper_method,
            agents.scratch,
        )
        agents.held.append(rows["due"].to_numpy(), bags, rows.select(["text"]))
        self.engine.take_posts(events)

    def _due_before(self, time: int) -> pa.Table | None:
        """Take the posts due before a time out of `waiting`, in the order of processing."""
        first = self.first_waiting
        if first is None or first >= time:
            return None
        rows = in_post_order(self.waiting)
        due = rows["due"].to_numpy()
        if (due[1:] < due[:-1]).any():
            order = np.argsort(due, kind="stable")
            rows, due = rows.take(order), due[order]
        count = int(np.searchsorted(due, time))
        self.waiting = rows.take(np.arange(count, len(rows)))  # a slice would pin the whole batch
        return rows.slice(0, count)

    def _reasons(self, rows: pa.Table) -> NDArray[np.int8]:
        """Why each row will not be clustered, or 0."""
        reasons = rows["reason"].to_numpy().copy()
        reasons[self.repeats.duplicates(rows) & (reasons == CLUSTERED)] = DUPLICATE
        lengths = pc.list_value_length(rows["words"]).to_numpy()
        reasons[(lengths == 0) & (reasons == CLUSTERED)] = EMPTY

        agents, times, due = self.engine.agents, times_of(rows), rows["due"].to_numpy()
        tuning = agents.tuning
        reasons[(times < due - tuning.window) & (reasons == CLUSTERED)] = LATE
        candidates = np.flatnonzero(reasons == CLUSTERED)
        if tuning.window_posts and (times < due)[candidates].any():
            # Where the window begins depends on which of the posts before were let in.
            window = agents.held.posts["time"][agents.start :].tolist()
            for row in candidates.tolist():
                if len(window) >= tuning.window_posts and times[row] < window[-tuning.window_posts]:
                    reasons[row] = LATE
                else:
                    window.append(due[row])
        return reasons

    def _findings(self, events: Events) -> Findings:
        self.engine.release()
        if len(self.engine.vocabulary.words) > 2 * self.words_after_sweep + SPARE_WORDS:
            self._sweep_vocabulary()
        return Findings(
            self._table(events.topics, schemas.STREAM_TOPICS),
            self._assignments(events.posts),
            self._table(events.merges, schemas.MERGES),
            self.repeats.shared_id,
            self.engine.tuned,
        )

    def _table(self, rows: list[dict[str, Any]], schema: pa.Schema) -> pa.Table | None:
        keyed = [row | {"key": self.key} for row in rows]
        return pa.Table.from_pylist(keyed, schema) if rows else None

    def _assignments(self, settled: list[NDArray[np.void]]) -> pa.Table | None:
        """The rows up to the first post that has not settled."""
        if not self.unwritten:
            return None
        posts = np.concatenate([np.empty(0, POST), *settled])
        reasons = self.unwritten["reason"].to_numpy()
        clustered = np.flatnonzero(reasons == CLUSTERED)
        count = int(clustered[len(posts)]) if len(posts) < len(clustered) else len(reasons)
        if not count:
            return None
        rows, self.unwritten = self.unwritten.slice(0, count), self.unwritten.slice(count)
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        places = pa.array(np.cumsum(reasons[:count] == CLUSTERED) - 1, mask=reasons[:count] > 0)
        columns["topic_id"] = pa.array(posts["topic"]).take(places)
        columns["score"] = pa.array(np.minimum(posts["score"], 1).round(4)).take(places)
        columns["reason"] = pa.array(REASONS, pa.string()).take(reasons[:count])
        columns["key"] = pa.repeat(pa.scalar(self.key, pa.string()), count)
        return pa.table(columns, assignments_schema(self.with_terms))

    def _sweep_vocabulary(self) -> None:
        """Forget the words of no post held, and the terms that the past has forgotten too."""
        engine = self.engine
        vocabulary, agents, entries = (
            engine.vocabulary,
            engine.agents,
            engine.agents.held.bags.entries,
        )
        words = np.zeros(len(vocabulary.words), np.bool_)
        words[entries["word"]] = True
        if self.waiting:
            waiting = self.waiting["words"].combine_chunks()
            words[waiting.flatten().to_numpy()] = True
        count = len(vocabulary.term_hashes)
        past = grown(engine.past.roots, count)[:count]
        terms = past > 0
        terms[vocabulary.term_of_word[words]] = True

        new_words, new_terms = vocabulary.keep(words, terms)
        entries["word"], entries["term"] = new_words[entries["word"]], new_terms[entries["term"]]
        engine.past.roots = past[terms]
        agents.make_room(count)
        agents.index = agents.index._replace(terms=agents.index.terms.take(np.flatnonzero(terms)))
        if self.waiting:
            offsets, values = waiting.offsets.to_numpy(), new_words[waiting.flatten().to_numpy()]
            renumbered = pa.LargeListArray.from_arrays(offsets - offsets[0], values)
            place = self.waiting.schema.get_field_index("words")
            self.waiting = self.waiting.set_column(place, "words", renumbered)
        self.words_after_sweep = len(vocabulary.words)
