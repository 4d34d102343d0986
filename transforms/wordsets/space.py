"""The latent semantic space in which the default compares documents."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets.matrices import Floats, unit_rows
from transforms.wordsets.products import Mapper, aligned_zeros, product

_POWER_STEPS = 3
_LEAST_VARIANCE_SHARE = 1e-11  # of the first axis's. A weaker axis is rounding noise
_COMMON_WORD_DAMPING = 0.25  # halfway from plain LSA to correspondence analysis


class DocumentVectors(NamedTuple):
    """Documents as unit vectors. Places start from the corpus's mean, so what all share is gone."""

    directions: Floats
    places: Floats


class Space(NamedTuple):
    projection: Floats  # a row for each term
    mean: Floats

    def locate(self, weights: csr_array) -> Floats:
        return unit_rows(unit_rows(product(weights, self.projection)) - self.mean)


def fit_space(
    weights: csr_array, idf: Floats, dimensions: int, seed: int, mapper: Mapper = map
) -> tuple[Space, DocumentVectors]:
    """A space from a randomized singular value decomposition, and the documents in it.

    Each axis is stretched by its singular value. So the last axes, which chance decides, count
    little, and neither the seed nor the number of dimensions matters much.
    """
    scale = 1 / np.sqrt(1 + idf)
    by_term = weights.T.tocsr()
    totals = scale * (by_term @ np.ones(weights.shape[0], np.float32))
    damping = (scale * (totals + totals.mean()) ** -_COMMON_WORD_DAMPING)[:, None]
    random = np.random.default_rng(seed)
    documents = random.random((weights.shape[0], dimensions), np.float32) - 0.5
    for _ in range(_POWER_STEPS + 1):
        projection = product(by_term, _orthonormal(documents), mapper)
        projection *= damping**2
        documents = product(weights, projection, mapper)
    directions = unit_rows(documents)
    mean = directions.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Space(projection, mean), DocumentVectors(directions, unit_rows(directions - mean))


def _orthonormal(tall: Floats) -> Floats:
    """Axes of length 1 for the same columns, without those that are noise."""
    exact = tall.astype(np.float64)
    squares, axes = np.linalg.eigh(exact.T @ exact)
    kept = np.flatnonzero(squares > squares[-1] * _LEAST_VARIANCE_SHARE)[::-1]
    turn = (axes[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
    return np.matmul(tall, turn, out=aligned_zeros(len(tall), len(kept)))
