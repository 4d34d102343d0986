"""Each document's mixture of fixed topics, found without random numbers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms.compiled import kernel
from transforms.corpus.documents import Documents
from transforms.lda.lanes import WIDTH, load, spread, spread_sum, store, zero_rows
from transforms.lda.priors import Priors

_MOST_STEPS = 100
_SETTLED_WEIGHT_CHANGE = 1e-4  # no weight moved further in a step


class TermChances(NamedTuple):
    """`chances[term, topic]` is the term's probability in the topic. Rows are padded with zeros."""

    chances: NDArray[np.float32]
    alpha: NDArray[np.float64]  # one for each topic
    alpha_sum: float


class TopicCounts(NamedTuple):
    """How many tokens of each term went to each topic, for the pairs that have any."""

    terms: NDArray[np.int32]
    topics: NDArray[np.int32]
    counts: NDArray[np.int32]

    @classmethod
    def of_table(cls, table: NDArray[np.int32]) -> "TopicCounts":
        """From a row for each term. The pairs come by topic, and then by falling count."""
        topics, terms = np.nonzero(table.T)
        counts = table[terms, topics]
        order = np.lexsort((-counts, topics))
        return cls(*(column[order].astype(np.int32) for column in (terms, topics, counts)))

    def totals(self, topics: int) -> NDArray[np.float64]:
        return np.bincount(self.topics, self.counts, topics).astype(np.float64)

    def smoothed(self, vocabulary_size: int, priors: Priors, readings: int = 1) -> TermChances:
        """`readings` is how many states of the sampler the counts add up."""
        alpha, beta = priors
        totals = self.totals(priors.topics) / readings + beta * vocabulary_size
        chances = zero_rows(vocabulary_size, priors.topics)
        chances[:, : priors.topics] = beta / totals
        chances[self.terms, self.topics] = (self.counts / readings + beta) / totals[self.topics]
        return TermChances(chances, alpha, math.fsum(alpha))


def infer_weights(documents: Documents, topics: TermChances) -> NDArray[np.float32]:
    """A row of topic weights for each document, adding up to 1."""
    weights = zero_rows(documents.size, len(topics.alpha))
    _settle(documents, topics, weights)
    return weights[:, : len(topics.alpha)]


@kernel
def _settle(documents: Documents, topics: TermChances, weights: NDArray[np.float32]) -> None:
    """Iterate to the one fixed point of θ_k = (α_k + Σ_tokens θ_k φ_k / θ·φ) / (Σα + tokens)."""
    offsets, terms = documents
    chances, alpha, width = topics.chances, topics.alpha, weights.shape[1]
    pulls = np.empty((1, width), np.float32)
    for row in range(len(weights)):
        total = topics.alpha_sum + (offsets[row + 1] - offsets[row])
        for topic in range(len(alpha)):
            weights[row, topic] = 1 / len(alpha)
        for _ in range(_MOST_STEPS):
            for column in range(0, width, WIDTH):
                store(pulls, 0, column, spread(0))
            for token in range(offsets[row], offsets[row + 1]):
                term, sums = terms[token], spread(0)
                for column in range(0, width, WIDTH):
                    sums = sums + load(weights, row, column) * load(chances, term, column)
                scale = spread(1) / spread_sum(sums)
                for column in range(0, width, WIDTH):
                    pull = load(chances, term, column) * scale
                    store(pulls, 0, column, load(pulls, 0, column) + pull)
            moved = 0.0
            for topic in range(len(alpha)):
                weight = (alpha[topic] + weights[row, topic] * pulls[0, topic]) / total
                moved = max(moved, abs(weight - weights[row, topic]))
                weights[row, topic] = weight
            if moved < _SETTLED_WEIGHT_CHANGE:
                break
