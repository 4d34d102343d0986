"""Give every row its topic or its reason, and keep a tally that stays small."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.corpus.documents import Documents
from transforms.corpus.method import NO_TOPIC, AssignedTopics, Method
from transforms.corpus.model import Model
from transforms.corpus.shards import Shard
from transforms.corpus.survey import SurveyedSlice

OUTCOMES = ("clustered", "empty", "duplicate", "stray", "unlike")
EXAMPLES = 3
GROUP_BYTES, GROUP_ROWS = 16 << 20, 65_536
_CLUSTERED, _EMPTY, _DUPLICATE, _STRAY, _UNLIKE = range(len(OUTCOMES))
_SOURCE = ("id", "author", "link")
_WARNED_SHARE = 0.1  # of the documents, that a saved model leaves out


class ShardGroup(NamedTuple):
    """Consecutive shards, by their numbers, that become one table of assignments."""

    number: int
    shards: list[tuple[int, Shard]]
    corpus_rows: int


class Example(NamedTuple):
    """Where a text came from. Of its copies, the one that sorts first is named."""

    misfit: float  # minus its score
    id: str
    author: str
    link: str


@dataclass
class TopicTally:
    """Rows by topic, and each topic's best texts. Those stay in UTF-8, as few are ever shown."""

    sizes: Counter[int] = field(default_factory=Counter)
    examples: dict[int, dict[bytes, Example]] = field(default_factory=dict)

    def offer(self, topic: int, examples: dict[bytes, Example]) -> None:
        best = self.examples.get(topic, {})
        best |= {text: min(own, best.get(text, own)) for text, own in examples.items()}
        ranked = sorted(best.items(), key=lambda example: (example[1].misfit, example[0]))
        self.examples[topic] = dict(ranked[:EXAMPLES])

    def add(self, other: "TopicTally") -> None:
        self.sizes.update(other.sizes)
        for topic, examples in other.examples.items():
            self.offer(topic, examples)

    def table(self, rows: Sequence[dict[str, object]], schema: pa.Schema) -> pa.Table:
        """The rows of topics 0, 1, 2..., each with its `size` and `examples`."""
        counted = []
        for topic, row in enumerate(rows):
            best = self.examples.get(topic, {})
            sources = [
                {"id": own.id, "author": own.author or None, "link": own.link or None}
                for own in best.values()
            ]
            told = {"size": self.sizes[topic], "examples": list(best), "example_sources": sources}
            counted.append(row | told)
        return pa.Table.from_pylist(counted, schema)


@dataclass
class AssignmentTally:
    """Rows by outcome, and a tally for each level of topics."""

    outcomes: Counter[str] = field(default_factory=Counter)
    topics: TopicTally = field(default_factory=TopicTally)
    subtopics: TopicTally = field(default_factory=TopicTally)


def merge_tallies(tallies: Iterable[AssignmentTally]) -> AssignmentTally:
    merged = AssignmentTally()
    for tally in tallies:
        merged.outcomes.update(tally.outcomes)
        merged.topics.add(tally.topics)
        merged.subtopics.add(tally.subtopics)
    return merged


def group_shards(shards: Sequence[Shard]) -> list[ShardGroup]:
    groups: list[ShardGroup] = []
    corpus_rows = sum(shard.rows for shard in shards)
    room = 0
    for number, shard in enumerate(sorted(shards)):
        if room <= 0:
            groups.append(ShardGroup(len(groups), [], corpus_rows))
            room = GROUP_BYTES
        groups[-1].shards.append((number, shard))
        room -= max(shard.text_bytes, shard.rows * GROUP_BYTES // GROUP_ROWS)
    return groups


def assign_shard(
    number: int,
    shard: Shard,
    surveys: Sequence[SurveyedSlice],
    method: Method,
    model: Model,
    schema: pa.Schema,
) -> tuple[pa.Table, AssignmentTally]:
    tokens, _, terms = shard.tokens()
    model_terms = model.numbers_of(terms)
    documents = tokens.renumbered(model_terms)
    outcomes = np.where(tokens.lengths > 0, _STRAY, _EMPTY)
    for survey in surveys:
        outcomes[survey.duplicate_rows(number)] = _DUPLICATE

    columns = shard.texts()
    rows = np.flatnonzero((outcomes == _STRAY) & (documents.lengths > 0))
    if model.familiarity and len(rows):
        # Several of a shard's words may have one term.
        _, firsts, numbers = np.unique(
            terms.dictionary_encode().indices, return_index=True, return_inverse=True
        )
        whole = tokens.take(rows).renumbered(numbers)
        is_unlike = model.familiarity.is_unlike(whole, model_terms[firsts])
        outcomes[rows[is_unlike]] = _UNLIKE
        rows = rows[~is_unlike]
    tally = AssignmentTally()
    if len(rows):
        found = method.assign(model, documents.take(rows))
        placed = np.flatnonzero(found.topic_ids != NO_TOPIC)
        outcomes[rows[placed]] = _CLUSTERED
        sources = np.zeros(shard.rows, np.int64)
        sources[rows[placed]] = placed
        picks = pa.array(sources, mask=outcomes != _CLUSTERED)
        values = {"topic_id": found.topic_ids, "score": found.scores, **found.columns}
        tally.topics = _tally_topics(found, rows, columns)
        if found.subtopics:
            ids = found.subtopics.topic_ids
            values["subtopic_id"] = pa.array(ids, mask=ids == NO_TOPIC)
            tally.subtopics = _tally_topics(found.subtopics, rows, columns)
        columns |= {name: pc.take(column, picks) for name, column in values.items()}
    tally.outcomes.update(dict(zip(OUTCOMES, np.bincount(outcomes).tolist(), strict=False)))

    columns["reason"] = pa.array([None, *OUTCOMES[1:]], pa.string()).take(outcomes)
    if "terms" in schema.names:
        columns["terms"] = _term_lists(tokens, terms)
    ordered = [columns.get(column.name, pa.nulls(shard.rows, column.type)) for column in schema]
    return pa.table(ordered, schema=schema), tally


def misfit_warnings(outcomes: Counter[str]) -> list[str]:
    """What to tell the user if a saved model has no topic for many of the documents."""
    left_out = outcomes["unlike"] + outcomes["stray"]
    documents = left_out + outcomes["clustered"]
    if left_out <= _WARNED_SHARE * documents:
        return []
    return [
        f"{left_out:,} of {documents:,} documents are unlike those that the model was trained on, "
        "and have no topic. Check that it is the right model, or train on these without --model."
    ]


def _term_lists(tokens: Documents, terms: pa.StringArray) -> pa.ListArray:
    return pa.ListArray.from_arrays(tokens.offsets.astype(np.int32), terms.take(tokens.terms))


def _tally_topics(
    found: AssignedTopics, rows: NDArray[np.integer], columns: dict[str, pa.Array]
) -> TopicTally:
    """`rows` says where in `columns` each document is. Only the best few of those are read."""
    order = np.lexsort((-found.scores, found.topic_ids))
    topics, starts = np.unique(found.topic_ids[order], return_index=True)
    ranked = list(zip(rows[order].tolist(), found.scores[order].tolist(), strict=True))
    tally, texts = TopicTally(), columns["text"].view(pa.binary())
    for topic, (start, end) in zip(topics.tolist(), pairwise([*starts, len(rows)]), strict=True):
        if topic != NO_TOPIC:
            tally.sizes[topic] = int(end - start)
            best: dict[bytes, Example] = {}
            least = np.inf
            for row, score in ranked[start:end]:
                if len(best) >= EXAMPLES and score < least:
                    break
                source = (columns[n][row].as_py() if n in columns else None for n in _SOURCE)
                text = texts[row].as_py()
                example = Example(-score, *(value or "" for value in source))
                best[text] = min(example, best.get(text, example))
                least = score
            tally.offer(topic, best)
    return tally
