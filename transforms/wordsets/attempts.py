"""Cluster the same documents many times, from different wordsets, and let the results vote.

One attempt is at the mercy of its seeds: where two merges cost nearly the same, chance decides.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets.linkage import Merges, cut, merge_order
from transforms.wordsets.matrices import Floats, Ints, unit_rows, without_gaps
from transforms.wordsets.products import Mapper, group_sums, product
from transforms.wordsets.space import DocumentVectors

_LEAST_THEMES, _THEMES_A_CLUSTER = 50, 2  # the last attempt has twice as many as the first


class Attempt(NamedTuple):
    """Each document's theme, a small group around one wordset, and how the themes merge."""

    themes: Ints
    merges: Merges

    def clusters(self, count: int) -> Ints:
        return cut(self.merges, count)[self.themes]


def make_attempts(
    vectors: DocumentVectors,
    holders: csr_array,
    *,
    count: int,
    clusters: int,
    seed: int,
    mapper: Mapper,
) -> list[Attempt]:
    """`count` attempts with themes enough for `clusters`, each around its own draw of wordsets."""
    places = vectors.places
    centres = unit_rows(product(holders, places))
    # Each document shares one ticket among its wordsets, so near-copies with hundreds of wordsets
    # get no more seeds than other documents.
    tickets = holders @ (1 / np.bincount(holders.indices, minlength=len(places)).clip(min=1))
    random, least = np.random.default_rng(seed), max(_LEAST_THEMES, _THEMES_A_CLUSTER * clusters)
    draws = [
        np.argsort(random.exponential(size=len(tickets)) / tickets)[:themes]
        for themes in np.linspace(least, 2 * least, count, dtype=int)
    ]
    return list(mapper(lambda seeds: _attempt(vectors, centres[seeds]), draws))


def _attempt(vectors: DocumentVectors, centres: Floats) -> Attempt:
    directions, places = vectors
    themes = _nearest(places, unit_rows(group_sums(places, _nearest(places, centres))))
    return Attempt(themes, merge_order(group_sums(directions, themes), np.bincount(themes)))


def _nearest(places: Floats, centres: Floats) -> Ints:
    return without_gaps((places @ centres.T).argmax(axis=1))


class Ballots:
    """The cluster that each attempt gives each document, when it has `count` clusters."""

    def __init__(self, attempts: Sequence[Attempt], count: int) -> None:
        clusters = np.stack([attempt.clusters(count) for attempt in attempts], axis=1)
        self._count = count
        self._themes = max(attempts, key=lambda attempt: len(attempt.merges)).themes
        self._boxes = clusters + count * np.arange(len(attempts))
        self._width = count * len(attempts)

    def agreed(self) -> Ints:
        """Merge the finest attempt's themes anew, with each document's ballots as its vector."""
        ballots = self._overlaps(self._themes).astype(np.float32)
        merges = merge_order(ballots, np.bincount(self._themes))
        return Attempt(self._themes, merges).clusters(self._count)

    def steadiness(self, clusters: Ints) -> Floats:
        """Each cluster's Jaccard index with its best match in an attempt, on average."""
        shared = self._overlaps(clusters)
        either = np.bincount(clusters)[:, None] + shared.sum(axis=0) - shared
        return (shared / either).reshape(len(shared), -1, self._count).max(axis=2).mean(axis=1)

    def _overlaps(self, clusters: Ints) -> Ints:
        """The documents that each of these clusters shares with each cluster of each attempt."""
        cells = self._boxes + self._width * clusters[:, None]
        size = self._width * (int(clusters.max()) + 1)
        return np.bincount(cells.ravel(), minlength=size).reshape(-1, self._width)
