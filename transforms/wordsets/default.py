"""The default: wordsets start the clusters, and the documents decide how those merge."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets.matrices import Floats, Ints, size_ranks, unit_rows, without_gaps
from transforms.wordsets.merging import Merger
from transforms.wordsets.mining import Wordsets
from transforms.wordsets.paper import primary_clusters
from transforms.wordsets.refining import Boundaries, centres_of, draw_boundaries, settle
from transforms.wordsets.seeds import choose_seeds
from transforms.wordsets.space import Space, fit_space

_SETTLING_STEPS = 2
_LEAST_SEEDS, _SEEDS_A_TOPIC = 300, 10
_LEAST_DIMENSIONS, _DIMENSIONS_A_TOPIC, _MOST_DIMENSIONS = 64, 2, 256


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


class SeedClusters(NamedTuple):
    """The documents in their space, in a small cluster for each seed."""

    space: Space
    places: Floats
    merger: Merger

    def fit_rule(self, topics: int) -> tuple[DocumentRule, Ints]:
        """A rule for at most that many topics, the largest first, and each document's topic."""
        normals, offsets = boundaries = draw_boundaries(self.places, self.merger.merged(topics))
        clusters = boundaries.clusters_of(self.places)
        ranks = size_ranks(np.bincount(clusters))
        order = np.argsort(ranks)
        centres = centres_of(self.places, clusters)[order]
        rule = DocumentRule(*self.space, normals[order], offsets[order], centres)
        return rule, ranks[clusters]


def seeds_wanted(topics: int | None) -> int:
    return max(_LEAST_SEEDS, _SEEDS_A_TOPIC * (topics or 0))


def seed_clusters(
    weights: csr_array,
    wordsets: Wordsets,
    *,
    topics: int | None,
    measure: str,
    seed: int,
) -> SeedClusters:
    """Make the paper's primary clusters around well-spread wordsets, and let them settle."""
    dimensions = max(_LEAST_DIMENSIONS, _DIMENSIONS_A_TOPIC * (topics or 0))
    space, located = fit_space(weights, min(dimensions, _MOST_DIMENSIONS), seed)
    places = located.places
    seeds = wordsets.words[choose_seeds(wordsets.holders, seeds_wanted(topics))]
    centres = unit_rows(primary_clusters(wordsets.documents, seeds, measure).T @ places)
    clusters = settle(places, without_gaps((places @ centres.T).argmax(axis=1)), _SETTLING_STEPS)
    return SeedClusters(space, places, Merger(located, weights, clusters))
