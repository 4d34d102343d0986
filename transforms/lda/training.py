"""From a sample to topics: hold documents out, run the sampler, and number the topics by size."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.corpus.documents import SHARE_DECIMALS, Documents, Sample, TextReader
from transforms.errors import UserError
from transforms.lda.convergence import SamplingPlan, sample_topics
from transforms.lda.inference import TermChances, TopicCounts
from transforms.lda.priors import Priors

MOST_CELLS = 40_000_000  # documents × topics, and terms × topics
MOST_TERMS = 250_000
KEYWORDS = 10
_ADVISED_DOCUMENTS_A_TOPIC = 5


@dataclass(frozen=True)
class SplitSample:
    """A sample's documents, numbered by the vocabulary of the training documents alone."""

    training: Documents
    held_out: Documents  # those with a known term
    terms: pa.StringArray
    words: pa.StringArray
    spellings: NDArray[np.int32]  # of each training token, as its number in `spelt_words`
    spelt_words: pa.StringArray
    texts: TextReader | None  # of the training documents

    def all_documents(self) -> Documents:
        parts = (self.training, self.held_out)
        return Documents.of_lengths(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.terms for part in parts]),
        )


@dataclass(frozen=True)
class TrainedTopics:
    """Topic 0 has the most tokens."""

    counts: TopicCounts
    readings: int  # how many states of the sampler `counts` adds up
    priors: Priors
    chances: TermChances
    token_topics: NDArray[np.uint16]  # in the sampler's last state
    sweeps: int
    has_converged: bool

    def commonest_terms(self, most: int = KEYWORDS) -> list[list[int]]:
        """Of each topic, the most probable first, down to those that average one token in it."""
        terms, topics, _ = (column[self.counts.counts >= self.readings] for column in self.counts)
        starts = np.searchsorted(topics, np.arange(1, self.priors.topics))
        return [own[:most].tolist() for own in np.split(terms, starts)]


def training_size(documents: int, holdout: float) -> int:
    return documents - int(round(holdout * documents, SHARE_DECIMALS))


def split_sample(sample: Sample, holdout: float, topics: int) -> SplitSample:
    """The first documents are held out. The vocabulary is cut to what that many topics can hold."""
    documents = sample.documents
    left = training_size(documents.size, holdout)
    held = documents.size - left
    if left < topics:
        raise UserError(
            f"{topics:,} topics need as many documents to train on, and there are {left:,}. "
            f"Add documents, or give --topics {max(1, left // _ADVISED_DOCUMENTS_A_TOPIC)}."
        )
    first = documents.offsets[held]
    training = Documents(documents.offsets[held:] - first, documents.terms[first:])
    uses = np.bincount(training.terms, minlength=len(sample.terms))
    known = uses > 0
    known[np.argsort(-uses, kind="stable")[min(MOST_TERMS, MOST_CELLS // topics) :]] = False
    numbers = np.where(known, np.cumsum(known) - 1, -1)
    held_out = documents.take(np.arange(held)).renumbered(numbers)
    spellings, spelt_words = sample.spellings or (documents.terms, sample.words)
    read = sample.texts
    return SplitSample(
        training=training.renumbered(numbers),
        held_out=held_out.take(np.flatnonzero(held_out.lengths)),
        terms=sample.terms.filter(known),
        words=sample.words.filter(known),
        spellings=spellings[first:][known[training.terms]],
        spelt_words=spelt_words,
        texts=(lambda rows: read(rows + held)) if read else None,
    )


def train(split: SplitSample, plan: SamplingPlan, threads: int | None = None) -> TrainedTopics:
    sampled = sample_topics(split.training, len(split.terms), plan, threads)
    largest_first = np.argsort(-sampled.summed_counts.sum(axis=0), kind="stable")
    counts = TopicCounts.of_table(sampled.summed_counts[:, largest_first])
    priors = sampled.priors._replace(alpha=sampled.priors.alpha[largest_first])
    return TrainedTopics(
        counts=counts,
        readings=sampled.readings,
        priors=priors,
        chances=counts.smoothed(len(split.terms), priors, sampled.readings),
        token_topics=np.argsort(largest_first).astype(np.uint16)[sampled.token_topics],
        sweeps=sampled.sweeps,
        has_converged=sampled.has_converged,
    )


def shares_by_document(
    documents: Documents, token_topics: NDArray[np.uint16], topics: int
) -> NDArray[np.float32]:
    """A row for each document: the share of its tokens that went to each topic."""
    shares = np.zeros((documents.size, topics), np.float32)
    cells = documents.owners().astype(np.int64) * topics + token_topics
    np.add.at(shares.reshape(-1), cells, np.float32(1))
    shares /= documents.lengths.clip(min=1).astype(np.float32)[:, None]
    return shares
