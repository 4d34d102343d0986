"""The default: wordsets start the clusters and count them, and the documents decide the merges."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets import MOST_CHOSEN
from transforms.wordsets.attempts import Ballots, make_attempts
from transforms.wordsets.counting import natural_count
from transforms.wordsets.matrices import Floats, Ints, size_ranks
from transforms.wordsets.mining import Wordsets
from transforms.wordsets.products import Mapper
from transforms.wordsets.refining import Boundaries, centres_of, draw_boundaries
from transforms.wordsets.space import DocumentVectors, Space, fit_space


class Effort(NamedTuple):
    """More of either is steadier, and slower."""

    dimensions: int  # or one for each cluster, if that is more
    attempts: int
    mapper: Mapper  # runs the attempts, and the blocks of a product


class DocumentRule(NamedTuple):
    """What places a document: a `Space`, the `Boundaries` in it, and each topic's direction."""

    projection: Floats
    mean: Floats
    normals: Floats
    offsets: Floats
    centres: Floats

    def place(self, weights: csr_array) -> tuple[Ints, Floats]:
        """Each document's topic, and its cosine with that topic's centre."""
        places = Space(self.projection, self.mean).locate(weights)
        topics = Boundaries(self.normals, self.offsets).clusters_of(places)
        return topics, np.einsum("ij,ij->i", places, self.centres[topics]).clip(-1, 1)


class Clustering(NamedTuple):
    """Clusters are numbered by falling size."""

    rule: DocumentRule
    clusters: Ints  # of each document
    steadiness: Floats  # of each cluster


def fit_vectors(
    weights: csr_array, idf: Floats, count: int | None, seed: int, effort: Effort
) -> tuple[Space, DocumentVectors]:
    """A space with room for `count` clusters, and the documents in it."""
    return fit_space(weights, idf, max(effort.dimensions, count or 0), seed, effort.mapper)


def hold_vote(
    vectors: DocumentVectors, wordsets: Wordsets, count: int | None, seed: int, effort: Effort
) -> Ballots:
    """Attempts at `count` clusters, or as many as the wordsets show."""
    attempts = make_attempts(
        vectors,
        wordsets.holders,
        count=effort.attempts,
        clusters=count or 0,
        seed=seed,
        mapper=effort.mapper,
    )
    return Ballots(attempts, count or natural_count(attempts, wordsets, MOST_CHOSEN))


def fit_rule(space: Space, places: Floats, ballots: Ballots) -> Clustering:
    """Draw boundaries around the clusters that the attempts agree on."""
    normals, offsets = boundaries = draw_boundaries(places, ballots.agreed())
    clusters = boundaries.clusters_of(places)
    ranks = size_ranks(np.bincount(clusters))
    order, clusters = np.argsort(ranks), ranks[clusters]
    rule = DocumentRule(*space, normals[order], offsets[order], centres_of(places, clusters))
    return Clustering(rule, clusters, ballots.steadiness(clusters))
