"""Move documents between clusters until they fit."""

from typing import NamedTuple

import numpy as np

from transforms.wordsets.matrices import (
    ROUNDING_NOISE,
    Floats,
    Ints,
    membership,
    unit_rows,
    without_gaps,
)

_COSINE_PER_LOG_SIZE = 0.2  # the head start of a cluster that is e times as large
_PRIOR_SIZE_POWER = 2.5  # from 3, the largest cluster can run away with the others' documents
_SHRINKAGE = 0.1  # of the covariance, towards a sphere
_DISCRIMINANT_STEPS = 20


class Boundaries(NamedTuple):
    """A document belongs to the cluster with the highest `place · normal + offset`."""

    normals: Floats
    offsets: Floats

    def clusters_of(self, places: Floats) -> Ints:
        # BLAS would round a row differently in a batch of another size.
        return (np.einsum("ij,kj->ik", places, self.normals) + self.offsets).argmax(axis=1)


def centres_of(places: Floats, clusters: Ints) -> Floats:
    return unit_rows(membership(clusters) @ places)


def settle(places: Floats, clusters: Ints, steps: int) -> Ints:
    """Spherical k-means. A cluster that loses all its documents is gone."""
    for _ in range(steps):
        clusters = without_gaps((places @ centres_of(places, clusters).T).argmax(axis=1))
    return clusters


def draw_boundaries(places: Floats, clusters: Ints) -> Boundaries:
    """Refine clusters of unequal size, which k-means would even out, and lose none if possible.

    A doubtful document first leans to the larger cluster. Then Fisher's discriminant discounts the
    directions in which documents vary inside their clusters.
    """
    centres, sizes = centres_of(places, clusters), np.bincount(clusters)
    best = Boundaries(centres, np.zeros(len(sizes), np.float32))
    leaning = Boundaries(centres, (_COSINE_PER_LOG_SIZE * np.log(sizes)).astype(np.float32))
    if _keeps_all(moved := leaning.clusters_of(places), len(sizes)):
        best, clusters = leaning, moved
    scatter = (places.T @ places).astype(np.float64)
    for _ in range(_DISCRIMINANT_STEPS):
        tried = _discriminant(places, clusters, scatter)
        if not _keeps_all(moved := tried.clusters_of(places), len(sizes)):
            break
        best, clusters = tried, moved
    kept = np.unique(best.clusters_of(places))
    return Boundaries(best.normals[kept], best.offsets[kept])


def _keeps_all(clusters: Ints, count: int) -> bool:
    return bool(np.bincount(clusters, minlength=count).all())


def _discriminant(places: Floats, clusters: Ints, scatter: Floats) -> Boundaries:
    sizes = np.bincount(clusters)
    means = membership(clusters) @ places / sizes[:, None]
    within = (scatter - (means.T * sizes) @ means) / len(places)
    sphere = np.eye(len(within)) * max(np.trace(within) / len(within), ROUNDING_NOISE)
    normals = np.linalg.solve((1 - _SHRINKAGE) * within + _SHRINKAGE * sphere, means.T).T
    offsets = _PRIOR_SIZE_POWER * np.log(sizes) - (normals * means).sum(axis=1) / 2
    return Boundaries(normals.astype(np.float32), offsets.astype(np.float32))
