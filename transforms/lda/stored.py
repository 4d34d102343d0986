"""Read an lda `Model` of any format: its priors, its topics' terms, and a document's main topic.

Format 1 has one α, the counts of one state of the sampler, no boilerplate and no written forms.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.corpus.model import JsonObject, Model
from transforms.lda import LEAST_PRIOR, MOST_PRIOR, MOST_TOPICS
from transforms.lda.inference import TermChances, TopicCounts
from transforms.lda.priors import Priors
from transforms.lda.training import MOST_CELLS
from transforms.output import schemas


def term_chances(model: Model) -> TermChances:
    return TopicCounts(**model.arrays).smoothed(len(model.terms), _priors(model), _readings(model))


def main_topics(weights: NDArray[np.float32], topics: Sequence[JsonObject]) -> NDArray[np.intp]:
    """Each document's heaviest topic. Boilerplate counts only by its excess over the usual."""
    return (weights - _handicaps(topics)).argmax(axis=1)


def topic_words(model: Model) -> pa.Table:
    """A row for each term that has tokens in a topic, by topic and falling weight."""
    counts = TopicCounts(**model.arrays)
    order = np.lexsort((counts.terms, -counts.counts, counts.topics))
    terms, topics, tokens = (column[order] for column in counts)
    columns = {
        "topic_id": topics,
        "rank": np.arange(1, len(order) + 1) - np.searchsorted(topics, topics),
        "word": _words(model).take(terms),
        "term": model.terms.take(terms),
        "weight": model.derived(term_chances).chances[terms, topics],
        "tokens": tokens / _readings(model),
        "exclusivity": tokens / np.bincount(terms, tokens)[terms],
    }
    return pa.table(columns, schemas.TOPIC_WORDS)


def is_sound(model: Model) -> bool:
    topics, rows = model.settings["topics"], model.details["topics"]
    counts, (alpha, beta) = TopicCounts(**model.arrays), _priors(model)
    limits = (len(model.terms), topics, np.inf)
    return (
        isinstance(topics, int)
        and 1 <= topics <= MOST_TOPICS
        and len(model.terms) * topics <= MOST_CELLS
        and [topic["topic_id"] for topic in rows] == list(range(topics))
        and all(LEAST_PRIOR <= prior <= MOST_PRIOR for prior in (*alpha, beta))
        and alpha.shape == (topics,)
        and all(0 <= handicap <= 1 for handicap in _handicaps(rows))
        and 1 <= _readings(model) < np.inf
        and len(_words(model)) == len(model.terms)
        and all(a.dtype == np.int32 and a.shape == (len(counts.terms),) for a in counts)
        and all(0 <= a.min() <= a.max() < end for a, end in zip(counts, limits, strict=True))
    )


def _priors(model: Model) -> Priors:
    alpha = [topic.get("alpha", model.settings["alpha"]) for topic in model.details["topics"]]
    return Priors(np.array(alpha, np.float64), model.settings["beta"])


def _readings(model: Model) -> int:
    return model.settings.get("averaged_states", 1)


def _words(model: Model) -> pa.StringArray:
    return pa.array(model.details.get("words", model.terms), pa.string())


def _handicaps(topics: Sequence[JsonObject]) -> NDArray[np.float32]:
    usual = [topic["token_share"] if topic.get("boilerplate") else 0 for topic in topics]
    return np.array(usual, np.float32)
