"""Split each cluster as a run on its documents alone would, with terms and wordsets of its own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.corpus.method import NO_TOPIC
from transforms.wordsets.default import Effort, fit_vectors, hold_vote
from transforms.wordsets.labels import Explanation, explain
from transforms.wordsets.matrices import Floats, Ints, row_lengths, unit_rows
from transforms.wordsets.mining import Wordsets
from transforms.wordsets.products import cluster_sums, product
from transforms.wordsets.vocabulary import Weighted, shared_terms, term_weights
from transforms.wordsets.wording import Texts

Placer = Callable[[csr_array, Ints], tuple[Ints, Floats]]

# Unless a count is given: the documents that a cluster needs to split, and a sub-topic to stay.
_LEAST_DOCUMENTS, _LEAST_SIZE = 30, 5
_EFFORT = Effort(dimensions=32, attempts=16, mapper=map)


class ClusterParts(NamedTuple):
    """One cluster's sub-topics, by falling size."""

    terms: Ints  # that its documents have
    centres: Floats  # a row for each of those terms, and a column for each sub-topic
    explanations: list[Explanation]
    steadiness: Floats


class SubtopicRule(NamedTuple):
    """A document joins the sub-topic of its cluster whose mean term weights are nearest in angle.

    So the model need not keep a space for each cluster.
    """

    keys: Ints  # cluster × vocabulary size + term, for each row of `centres`
    centres: Floats  # column n is for the cluster's nth sub-topic
    counts: Ints  # of sub-topics, in each cluster

    @classmethod
    def of(cls, splits: Sequence[ClusterParts | None], terms: int) -> "SubtopicRule":
        counts = np.array([len(split.explanations) if split else 0 for split in splits])
        keys, centres = [np.empty(0, int)], [np.empty((0, counts.max(initial=1)))]
        for cluster, split in enumerate(splits):
            if split:
                keys.append(cluster * terms + split.terms)
                centres.append(np.pad(split.centres, ((0, 0), (0, counts.max() - counts[cluster]))))
        return cls(np.concatenate(keys), np.concatenate(centres, dtype=np.float32), counts)

    def placer(self, terms: int) -> Placer:
        """From documents' weights and clusters to each one's sub-topic and cosine with it."""
        rows = np.full(len(self.counts) * terms, len(self.keys), np.int32)
        rows[self.keys] = np.arange(len(self.keys))
        centres, firsts = np.pad(self.centres, ((0, 1), (0, 0))), self.counts.cumsum() - self.counts

        def place(weights: csr_array, clusters: Ints) -> tuple[Ints, Floats]:
            keys = np.repeat(clusters * terms, row_lengths(weights)) + weights.indices
            shape = (len(clusters), len(centres))
            cosines = product(csr_array((weights.data, rows[keys], weights.indptr), shape), centres)
            own, scores = cosines.argmax(axis=1), cosines.max(axis=1)
            is_placed = (scores > 0) & (own < self.counts[clusters])
            return np.where(is_placed, firsts[clusters] + own, NO_TOPIC), scores

        return place


def split_cluster(
    counts: csr_array,
    weights: csr_array,
    texts: Texts,
    *,
    count: int | None,
    seed: int,
    mine: Callable[[Weighted], Wordsets],
) -> ClusterParts | None:
    """Split these documents, given their `weights` in the whole corpus, unless they are as one."""
    own = shared_terms(counts)
    if len(own.rows) < (count or _LEAST_DOCUMENTS):
        return None
    own_weights, wordsets = term_weights(own.counts, own.idf), mine(own)
    _, vectors = fit_vectors(own_weights, own.idf, count, seed, _EFFORT)
    ballots = hold_vote(vectors, wordsets, count, seed, _EFFORT)
    agreed = np.full(counts.shape[0], NO_TOPIC)
    agreed[own.rows] = ballots.agreed()
    centres = unit_rows(cluster_sums(weights, agreed)).T
    cosines = product(weights, centres)[own.rows]
    kept = np.flatnonzero(np.bincount(cosines.argmax(axis=1)) >= (1 if count else _LEAST_SIZE))
    if len(kept) < 2:
        return None
    kept = kept[np.argsort(-np.bincount(cosines[:, kept].argmax(axis=1)), kind="stable")]
    parts, centres = cosines[:, kept].argmax(axis=1), centres[:, kept]
    explanations = explain(own_weights, parts, wordsets, texts.narrowed(own.rows, own.terms))
    terms = np.flatnonzero(centres.any(axis=1))
    return ClusterParts(terms, centres[terms], explanations, ballots.steadiness(parts))
