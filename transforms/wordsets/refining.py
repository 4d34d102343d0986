"""Draw the boundaries between clusters, by Fisher's linear discriminant."""

from typing import NamedTuple

import numpy as np

from transforms.wordsets.matrices import ROUNDING_NOISE, Floats, Ints, unit_rows
from transforms.wordsets.products import group_sums

# Bayes's rule has 1. But a large cluster is also a broad one, which one covariance for all ignores.
# From 4, the largest starts to run away with the others' documents.
_PRIOR_SIZE_POWER = 3
_SHRINKAGE = 0.5  # of the covariance, towards a sphere
_STEPS = 10


class Boundaries(NamedTuple):
    """A document belongs to the cluster with the highest `place · normal + offset`."""

    normals: Floats
    offsets: Floats

    def clusters_of(self, places: Floats) -> Ints:
        # BLAS would round a row differently in a batch of another size.
        return (np.einsum("ij,kj->ik", places, self.normals) + self.offsets).argmax(axis=1)


def centres_of(places: Floats, clusters: Ints) -> Floats:
    return unit_rows(group_sums(places, clusters))


def draw_boundaries(places: Floats, clusters: Ints) -> Boundaries:
    """Fit the discriminant to its own clusters again and again, and lose none if possible.

    It discounts the directions in which documents vary inside their clusters.
    """
    count = int(clusters.max()) + 1
    best = Boundaries(centres_of(places, clusters), np.zeros(count, np.float32))
    scatter = (places.T @ places).astype(np.float64)
    for _ in range(_STEPS):
        tried = _discriminant(places, clusters, scatter)
        clusters = (places @ tried.normals.T + tried.offsets).argmax(axis=1)
        if not np.bincount(clusters, minlength=count).all():
            break
        best = tried
    kept = np.unique(best.clusters_of(places))
    return Boundaries(best.normals[kept], best.offsets[kept])


def _discriminant(places: Floats, clusters: Ints, scatter: Floats) -> Boundaries:
    sizes = np.bincount(clusters)
    means = group_sums(places, clusters) / sizes[:, None]
    within = (scatter - (means.T * sizes) @ means) / len(places)
    sphere = np.eye(len(within)) * max(np.trace(within) / len(within), ROUNDING_NOISE)
    normals = np.linalg.solve((1 - _SHRINKAGE) * within + _SHRINKAGE * sphere, means.T).T
    offsets = _PRIOR_SIZE_POWER * np.log(sizes) - (normals * means).sum(axis=1) / 2
    return Boundaries(normals.astype(np.float32), offsets.astype(np.float32))
