"""Merge the seeds' clusters by their documents.

Ward's rule gathers them into themes, several for each cluster wanted. It would split a large class
and lump small ones, so the themes then merge by angle, which all but ignores size. That is done
with several numbers of themes, and the clusters are what those attempts agree on.

Angles are seen from about the mean theme. If one class has most themes, that point lies inside it
and all other classes look alike from there. So everything is also tried from a point that counts
similar themes once, and that view wins if its clusters stand clearly further apart.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from transforms.wordsets.linkage import angle, cut, merge_order, ward
from transforms.wordsets.matrices import ROUNDING_NOISE, Floats, Ints, membership, unit_rows
from transforms.wordsets.refining import centres_of, settle
from transforms.wordsets.space import DocumentVectors

MOST_CHOSEN_CLUSTERS = 50
_THEMES_A_CLUSTER = (4, 5, 6, 7, 8)
_SETTLING_STEPS = 3
_VOCABULARY_WEIGHT = 2.0  # of themes' shared words, against 1 for their direction in the space
_USUAL_RIDGE, _EVENED_RIDGE = 1.5, 0.05  # the lower, the less a repeated theme counts
_THEME_COST = angle(0.06)  # just enough that a few odd documents do not outlast real clusters
_VOTE_COST = angle(0.5)
_MIN_SILHOUETTE_RATIO = 1.15  # by which the evened view must beat the usual one
_MAX_NEIGHBOUR_COSINE = 0.15  # on average, between clusters that count as unrelated
_LEAST_COUNT_SHARE = 0.75  # of the largest unrelated count, down to which counts are compared
_LEAST_RIDGE = 100 * ROUNDING_NOISE


class _Themes(NamedTuple):
    """The theme of each document, and the order in which themes merge in each view."""

    of_documents: Ints
    orders: tuple[Ints, Ints]


class Merger:
    """Holds the documents, their term `weights`, and each one's small cluster."""

    def __init__(self, documents: DocumentVectors, weights: csr_array, clusters: Ints) -> None:
        self._documents, self._weights, self._clusters = documents, weights, clusters
        self._sizes = np.bincount(clusters)
        sums = membership(clusters) @ documents.places
        self._ward = merge_order(sums @ sums.T, self._sizes, ward)

    def natural_count(self) -> int:
        """The best separated count among the largest whose clusters are all but unrelated."""
        themes, orders = self._themes(2 * MOST_CHOSEN_CLUSTERS)
        sums = membership(themes) @ self._documents.directions

        def best_cut(order: Ints) -> Ints:
            most = min(MOST_CHOSEN_CLUSTERS, max(2, math.isqrt(len(themes))), len(sums))
            while (
                most > 2
                and _relatedness(membership(cut(order, most)) @ sums) > _MAX_NEIGHBOUR_COSINE
            ):
                most -= 1
            counts = range(min(most, max(2, int(most * _LEAST_COUNT_SHARE))), most + 1)
            return max((cut(order, count)[themes] for count in counts), key=self._separation)

        usual, evened = map(best_cut, orders)
        # Fewer clusters tend to look better separated, so the views are compared at one count.
        rival = cut(orders[0], int(evened.max()) + 1)[themes]
        return int((evened if self._is_clearer(evened, rival) else usual).max()) + 1

    def merged(self, count: int) -> Ints:
        """The cluster of each document, among at most `count`."""
        levels = [self._themes(factor * count) for factor in _THEMES_A_CLUSTER]
        usual, evened = (
            self._agreed([cut(orders[view], count)[themes] for themes, orders in levels], count)
            for view in range(2)
        )
        return evened if self._is_clearer(evened, usual) else usual

    def _themes(self, count: int) -> _Themes:
        directions, places = self._documents
        themes = settle(places, cut(self._ward, count)[self._clusters], _SETTLING_STEPS)
        # Roots let the many middling words that themes share outweigh each one's own few.
        words = _cosines(np.sqrt((membership(themes) @ self._weights).toarray()))
        sizes = np.bincount(themes)

        def order(vectors: Floats, ridge: float) -> Ints:
            likeness = _centred(_cosines(membership(themes) @ vectors), ridge)
            likeness += _VOCABULARY_WEIGHT * _centred(words, ridge)
            return merge_order(likeness * np.outer(sizes, sizes), sizes, _THEME_COST)

        return _Themes(themes, (order(places, _USUAL_RIDGE), order(directions, _EVENED_RIDGE)))

    def _agreed(self, attempts: list[Ints], count: int) -> Ints:
        ballots = vstack([membership(attempt) for attempt in attempts])
        votes = (membership(self._clusters) @ ballots.T).toarray()
        return cut(merge_order(votes @ votes.T, self._sizes, _VOTE_COST), count)[self._clusters]

    def _is_clearer(self, clusters: Ints, rival: Ints) -> bool:
        return self._separation(clusters) > _MIN_SILHOUETTE_RATIO * self._separation(rival)

    def _separation(self, clusters: Ints) -> float:
        """The mean silhouette of the documents, by their two nearest centres."""
        if not clusters.any():
            return 0
        directions = self._documents.directions
        distances = 1 - directions @ centres_of(directions, clusters).T
        nearest, second = np.partition(distances, 1)[:, :2].T
        return float(np.mean((second - nearest) / second.clip(min=ROUNDING_NOISE)))


def _cosines(vectors: Floats) -> Floats:
    units = unit_rows(vectors)
    return (units @ units.T).astype(np.float64)


def _centred(cosines: Floats, ridge: float | None = None) -> Floats:
    """The cosines of the same vectors seen from their mean, a weighted one if given a `ridge`."""
    shares = np.ones(len(cosines))
    if ridge:
        # Generalized least squares: vectors that repeat each other share one weight between them.
        diagonal = max(ridge * len(cosines) * (1 - cosines.mean()), _LEAST_RIDGE)
        shares = np.linalg.solve(cosines + diagonal * np.eye(len(cosines)), shares).clip(min=0)
    shares /= shares.sum()
    with_mean = cosines @ shares
    dots = cosines - with_mean - with_mean[:, None] + shares @ with_mean
    lengths = np.sqrt(dots.diagonal().clip(min=ROUNDING_NOISE))
    return dots / np.outer(lengths, lengths)


def _relatedness(sums: Floats) -> float:
    """The mean cosine of each cluster with its nearest neighbour."""
    cosines = _centred(_cosines(sums))
    return float((cosines - 2 * np.eye(len(sums))).max(axis=1).mean())
