"""Topic detection for one key and window: tables of posts in, tables of results out. No Beam."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful.agents.agent_set import AgentSet
from stateful.agents.engine import Engine, FinalRows
from stateful.agents.index import POST
from stateful.memory.bags import make_bags
from stateful.memory.held import grown, stacked
from stateful.memory.repeats import Repeats
from stateful.posts import BEGINNING, Posts
from stateful.settings import Settings
from transforms.output import schemas
from transforms.sources import times_of

DATASETS = ("topics", "assignments", "merges")
REASONS = (None, "empty", "late", "duplicate", "stray")
CLUSTERED, EMPTY, LATE, DUPLICATE, STRAY = range(len(REASONS))
# The vocabulary is swept when it has grown to twice its last size, plus this.
SPARE_WORDS = 50_000


@dataclass(frozen=True)
class DetectedRows:
    """Rows that are final. A table is None when it would be empty."""

    topics: pa.Table | None = None
    assignments: pa.Table | None = None
    merges: pa.Table | None = None
    shared_id: str | None = None  # an id that different posts have
    tuned: dict[str, float | None] = field(default_factory=dict)

    def in_parts(self, most_bytes: int) -> Iterator["DetectedRows"]:
        """The same rows in parts of about a size. With no rows there are none."""
        tables = {name: table for name in DATASETS if (table := getattr(self, name))}
        count = -(-sum(table.nbytes for table in tables.values()) // most_bytes)
        if count == 1:
            yield self
            return
        for number in range(count):
            shares = {}
            for name, table in tables.items():
                rows = np.arange(len(table) * number // count, len(table) * (number + 1) // count)
                shares[name] = table.take(rows) if len(rows) else None  # a slice is sent whole
            yield replace(self, **shares)  # type: ignore[arg-type]


def assignments_schema(with_terms: bool, kept: Iterable[str] = ()) -> pa.Schema:
    schema = schemas.STREAM_ASSIGNMENTS
    return schemas.with_carried(schema.append(schemas.TERMS) if with_terms else schema, kept)


@dataclass
class TopicDetector:
    """Takes posts in order. Its rows depend on the posts alone, never on how they were batched."""

    engine: Engine
    key: str | None = None
    with_terms: bool = False
    clock: int = BEGINNING
    repeats: Repeats = field(default_factory=Repeats)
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

    def take(self, posts: Posts) -> DetectedRows:
        """Cluster the next posts, after doing all that is due before each."""
        agents, vocabulary, final = self.engine.agents, self.engine.vocabulary, FinalRows()
        due = np.maximum(posts.due, self.clock)
        self.clock = int(due[-1])
        reasons = self._reasons(posts, due)
        rows = posts.rows.select([name for name in posts.rows.column_names if name != "key"])
        if self.with_terms:
            rows = rows.append_column("terms", posts.tokens.term_lists())
        self.unwritten = stacked(self.unwritten, rows.append_column("reason", [reasons]))

        words = vocabulary.number(posts.tokens)
        agents.make_room(len(vocabulary.term_hashes))
        offsets, paper_method = posts.tokens.offsets.astype(np.int64), agents.settings.paper_method
        bags = make_bags(offsets, words, vocabulary.term_of_word, paper_method, agents.scratch)
        texts = rows.select(["text"])
        if reasons.any():
            kept = np.flatnonzero(reasons == CLUSTERED)
            due, bags, texts = due[kept], bags.take(kept), texts.filter(reasons == CLUSTERED)
        agents.held.append(due, bags, texts)
        self.engine.take_posts(final)
        return self._rows(final)

    def advance(self, time: int) -> DetectedRows:
        """Do all that is due by `time`. Doing so again does nothing."""
        if time <= self.clock:
            return DetectedRows()
        final, self.clock = FinalRows(), time
        self.engine.pass_time(time, final)
        return self._rows(final)

    def finish(self, time: int = BEGINNING) -> DetectedRows:
        """End the input, which reached `time` or the last post, and report the unfinished slot."""
        final = FinalRows()
        self.clock = max(time, self.clock, self.engine.now + 1)
        self.engine.pass_time(self.clock, final)
        self.engine.close_early(self.clock, final)
        return self._rows(final)

    def _reasons(self, posts: Posts, due: NDArray[np.int64]) -> NDArray[np.int8]:
        """Why each post will not be clustered, or 0."""
        reasons = posts.stray * np.int8(STRAY)
        reasons[self.repeats.duplicates(posts.rows) & (reasons == CLUSTERED)] = DUPLICATE
        reasons[(np.diff(posts.tokens.offsets) == 0) & (reasons == CLUSTERED)] = EMPTY

        agents, times = self.engine.agents, times_of(posts.rows)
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

    def _rows(self, final: FinalRows) -> DetectedRows:
        self.engine.release()
        if len(self.engine.vocabulary.words) > 2 * self.words_after_sweep + SPARE_WORDS:
            self._sweep_vocabulary()
        return DetectedRows(
            self._table(final.topics, schemas.STREAM_TOPICS),
            self._assignments(final.posts),
            self._table(final.merges, schemas.MERGES),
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
        columns = dict.fromkeys(schemas.CARRIED, pa.nulls(count, pa.string())) | columns
        own = assignments_schema(self.with_terms).names
        kept = [name for name in columns if name not in own]
        return pa.table(columns, assignments_schema(self.with_terms, kept))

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
        count = len(vocabulary.term_hashes)
        past = grown(engine.past.roots, count)[:count]
        terms = past > 0
        terms[vocabulary.term_of_word[words]] = True

        new_words, new_terms = vocabulary.keep(words, terms)
        entries["word"], entries["term"] = new_words[entries["word"]], new_terms[entries["term"]]
        engine.past.roots = past[terms]
        agents.make_room(count)
        agents.index = agents.index._replace(terms=agents.index.terms.take(np.flatnonzero(terms)))
        self.words_after_sweep = len(vocabulary.words)
