"""Put the books' numbers into words and Arrow tables, many topics at a time."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful.memory.bags import Groups, make_bags, sum_bags
from stateful.memory.texts import PostTexts
from stateful.memory.vocabulary import Vocabulary
from stateful.plan import Plan
from stateful.ranking.describing import RankedTopics
from stateful.ranking.votes import copy_votes
from stateful.ranking.wording import NONE, divergences, strongest_terms, words_and_examples
from stateful.results.naming import unnamed
from stateful.settings import microseconds
from stateful.stories.alerts import Alert
from stateful.stories.chronicle import Lives
from stateful.stories.facts import story_facts
from transforms.numbering import Numbering
from transforms.output import schemas
from transforms.text import tokenize

_SCORED_TERMS = 3
_NAMING_WEIGHT = 0.25  # of the first keyword's: a weaker one has no place in a label


@dataclass(frozen=True)
class Tables:
    """Each method gives None for no rows. Labels and headlines are drafts, as in naming.py."""

    plan: Plan
    key: str | None
    texts: PostTexts
    vocabulary: Vocabulary

    def topics(self, slots: Sequence[RankedTopics]) -> pa.Table | None:
        if not slots:
            return None
        counts = [len(ranked.ids) for ranked in slots]

        def joined(name: str) -> NDArray:
            return np.concatenate([getattr(ranked, name) for ranked in slots])

        def of_slot(name: str) -> NDArray[np.int64]:
            return np.repeat([getattr(ranked.slot, name) for ranked in slots], counts)

        columns = self._wording_of(slots)
        columns |= {"topic_id": joined("ids"), "size": joined("sizes"), "score": joined("scores")}
        columns |= {"first_seen": joined("first_seen"), "trend": joined("trends")}
        columns |= {"slot_start": of_slot("start"), "slot_end": of_slot("end")}
        columns["slot_posts"] = of_slot("posts")
        columns["rank"] = np.concatenate([np.arange(1, count + 1) for count in counts])
        return self._table(columns, schemas.STREAM_TOPICS)

    def alerts(self, alerts: Sequence[Alert]) -> pa.Table | None:
        if not alerts:
            return None
        alerts = sorted(alerts, key=lambda alert: (alert.serial, alert.topic is None))
        names = [None if a.watch is None else self.plan.watches[a.watch][0] for a in alerts]
        columns = self._wording_of(alerts) | {"watch": names}
        for column, name in (("time", "time"), ("topic_id", "topic"), ("size", "size")):
            columns[column] = [getattr(alert, name) for alert in alerts]
        # The same on every run over the same posts, and on no other.
        posts = self.texts.of(np.array([alert.serial for alert in alerts])).select(["id", "text"])
        about = zip(posts.to_pylist(), columns["time"], names, strict=True)
        columns["id"] = [
            sha256(json.dumps([self.key, *it]).encode()).hexdigest()[:16] for it in about
        ]
        return self._table(columns, schemas.ALERTS)

    def watches(self, lots: Sequence[NDArray[np.void]]) -> pa.Table | None:
        """A row for each lot, slot and watch that has posts."""
        span, rows = microseconds(self.plan.settings.timeslot), []
        for lot in lots if self.plan.watches else ():
            bits = lot["watched"]
            for place, (name, _) in enumerate(self.plan.watches if bits.any() else ()):
                slots = Counter((lot["date"][bits >> place & 1 == 1] // span * span).tolist())
                rows += [(name, start, posts, self.key) for start, posts in slots.items()]
        return pa.table(list(zip(*rows, strict=True)), schema=schemas.WATCHES) if rows else None

    def stories(self, lots: Sequence[tuple[Lives, NDArray[np.float64]]]) -> pa.Table | None:
        tables = [self._stories(lives, rarities) for lives, rarities in lots if len(lives.topics)]
        return pa.concat_tables(tables) if tables else None

    def _stories(self, lives: Lives, log_rarities: NDArray[np.float64]) -> pa.Table:
        """Keywords, labels and examples come from a sample of each story's posts."""
        quoted = lives.quoted()
        offsets = np.searchsorted(quoted["row"], np.arange(len(lives.topics) + 1))
        serials = quoted["serial"][np.lexsort((quoted["serial"], quoted["row"]))]
        texts = self.texts.of(serials)["text"].chunk(0)
        tokens, terms = tokenize(texts, self.plan.text), Numbering()
        term_of_word = terms.number(tokens.term_hashes)[0].astype(np.uint32)
        scratch, groups = np.zeros(terms.size, np.float32), Groups(offsets, np.arange(len(texts)))
        words = tokens.word_ids.astype(np.uint32)
        bags = make_bags(tokens.offsets.astype(np.int64), words, term_of_word, False, scratch)
        votes = copy_votes(bags, groups, terms.keys, scratch)
        vectors = sum_bags(bags, groups, votes.astype(np.float32), scratch)
        known = self.vocabulary.term_numbers.find(terms.keys)
        rarities = log_rarities[np.where(known < len(log_rarities), known, -1)]
        totals = np.add.reduceat(votes, offsets[:-1])
        weights = divergences(vectors, totals, rarities[vectors.entries["term"]])
        keywords = strongest_terms(vectors, weights, self.plan.settings.keywords)
        written, examples = words_and_examples(bags, groups, keywords, scratch)
        columns = self._wording(
            pa.ListArray.from_arrays(offsets, texts),
            _lists(written, tokens.words),
            keywords.weights,
            np.where(examples == NONE, NONE, serials[examples]),
        )
        mean_votes = totals / np.diff(offsets)
        evidence = (keywords.weights * (keywords.terms != NONE))[:, :_SCORED_TERMS].sum(axis=1)
        columns |= story_facts(
            lives, mean_votes, evidence, microseconds(self.plan.settings.timeslot)
        )
        return self._table(columns, schemas.STORIES)

    def timeline(self, lots: Sequence[NDArray[np.void]]) -> pa.Table | None:
        if not any(map(len, lots)):
            return None
        fields = {"topic_id": "id", "slot_start": "slot", "posts": "posts"}
        columns = {name: np.concatenate([lot[it] for lot in lots]) for name, it in fields.items()}
        return self._table(columns, schemas.TIMELINE)

    def merges(self, lots: Sequence[tuple[int, NDArray[np.int64]]]) -> pa.Table | None:
        if not any(len(pairs) for _, pairs in lots):
            return None
        gone, kept = np.concatenate([pairs for _, pairs in lots]).T
        times = np.repeat([time for time, _ in lots], [len(pairs) for _, pairs in lots])
        return self._table({"time": times, "topic_id": gone, "merged_into": kept}, schemas.MERGES)

    def _wording_of(self, lots: Sequence[RankedTopics] | Sequence[Alert]) -> dict[str, pa.Array]:
        quoted = [serials for lot in lots for serials in lot.quoted]
        texts = self.texts.of(np.concatenate(quoted))["text"].chunk(0)
        return self._wording(
            pa.ListArray.from_arrays(np.cumsum([0, *map(len, quoted)]), texts),
            _lists(np.concatenate([lot.words for lot in lots]), self.vocabulary.words),
            np.concatenate([lot.weights for lot in lots]),
            np.concatenate([lot.examples for lot in lots]),
        )

    def _wording(
        self,
        texts: pa.ListArray,
        words: pa.ListArray,
        weights: NDArray[np.float64],
        examples: NDArray[np.int64],
    ) -> dict[str, pa.Array]:
        most = self.plan.settings.keywords
        keywords = [list(dict.fromkeys(written))[:most] for written in words.to_pylist()]
        is_strong = weights >= _NAMING_WEIGHT * weights[:, :1]
        places = words.offsets.to_numpy()[:-1, None] + np.arange(weights.shape[1])
        is_strong &= places < words.offsets.to_numpy()[1:, None]
        naming = _lists(np.where(is_strong, places, NONE), words.values)
        posts, offsets = self.texts.of(examples[examples != NONE]), _offsets(examples)
        sources = posts.drop_columns("text").to_struct_array().chunk(0)
        return {
            "label": naming,
            "headline": texts,
            "keywords": pa.array(keywords, schemas.STRINGS),
            "examples": pa.ListArray.from_arrays(offsets, posts["text"].chunk(0)),
            "example_sources": pa.ListArray.from_arrays(offsets, sources),
        }

    def _table(self, columns: dict[str, pa.Array], schema: pa.Schema) -> pa.Table:
        keys = pa.repeat(pa.scalar(self.key, pa.string()), len(columns["topic_id"]))
        return pa.table(columns | {"key": keys}, unnamed(schema))


def _offsets(padded: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.append(0, np.cumsum((padded != NONE).sum(axis=1)))


def _lists(padded: NDArray[np.int64], values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(_offsets(padded), values.take(padded[padded != NONE]))
