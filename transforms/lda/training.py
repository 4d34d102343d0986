"""From a sample to topics: hold documents out, run the sampler, and sort its tokens by topic."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.corpus.documents import SHARE_DECIMALS, Documents, Sample
from transforms.errors import UserError
from transforms.lda.inference import TopicCounts
from transforms.lda.labels import Transactions
from transforms.lda.sampler import Priors, Sampler

MOST_CELLS = 40_000_000  # documents × topics, and terms × topics
MOST_TERMS = 250_000
_ADVISED_DOCUMENTS_A_TOPIC = 5


@dataclass(frozen=True)
class TrainedTopics:
    """Topic 0 has the most tokens. The vocabulary is that of the training documents alone."""

    counts: TopicCounts
    terms: pa.StringArray
    words: pa.StringArray
    held_out: Documents  # those with a known term
    training_documents: int


def split_sample(
    sample: Sample, holdout: float, topics: int
) -> tuple[Documents, Documents, NDArray[np.bool_]]:
    """The training and held-out documents, renumbered, and which of the sample's terms remain."""
    size = sample.documents.size
    held = int(round(holdout * size, SHARE_DECIMALS))
    if size - held < topics:
        fitting = max(1, (size - held) // _ADVISED_DOCUMENTS_A_TOPIC)
        raise UserError(
            f"{topics:,} topics need as many documents to train on, and there are {size - held:,}. "
            f"Add documents, or give --topics {fitting}."
        )
    training = sample.documents.take(np.arange(held, size))
    uses = np.bincount(training.terms, minlength=len(sample.terms))
    known = uses > 0
    known[np.argsort(-uses, kind="stable")[min(MOST_TERMS, MOST_CELLS // topics) :]] = False
    numbers = np.where(known, np.cumsum(known) - 1, -1)
    held_out = sample.documents.take(np.arange(held)).renumbered(numbers)
    return training.renumbered(numbers), held_out.take(np.flatnonzero(held_out.lengths)), known


def train(
    sample: Sample, priors: Priors, *, iterations: int, holdout: float, seed: int
) -> tuple[TrainedTopics, list[Transactions]]:
    documents, held_out, known = split_sample(sample, holdout, priors.topics)
    sampler = Sampler(documents, int(known.sum()), priors, seed)
    sampler.run(iterations)
    topics = sampler.token_topics()
    largest_first = np.argsort(-np.bincount(topics, minlength=priors.topics), kind="stable")
    topics = np.argsort(largest_first).astype(np.uint16)[topics]
    counts = TopicCounts.of_tokens(documents.terms, topics)
    terms, words = sample.terms.filter(known), sample.words.filter(known)
    trained = TrainedTopics(counts, terms, words, held_out, documents.size)
    return trained, transactions_by_topic(documents, topics, priors.topics)


def transactions_by_topic(
    documents: Documents, topics: NDArray[np.uint16], topic_count: int
) -> list[Transactions]:
    owners, uses = documents.owners(), np.bincount(documents.terms)
    ends = np.cumsum(np.bincount(topics, minlength=topic_count))
    by_topic = []
    for topic, tokens in enumerate(np.split(np.argsort(topics, kind="stable"), ends[:-1])):
        own_terms = documents.terms[tokens]
        own_uses, lengths = np.bincount(own_terms), np.bincount(owners[tokens])
        terms = np.flatnonzero(own_uses).astype(np.int32)
        own = Documents.of_lengths(lengths[lengths > 0], (np.cumsum(own_uses > 0) - 1)[own_terms])
        by_topic.append(Transactions(topic, own, terms, own_uses[terms] / uses[terms]))
    return by_topic
