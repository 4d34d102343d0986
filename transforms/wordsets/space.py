"""The latent semantic space in which the default compares documents."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets.matrices import Floats, row_lengths, unit_rows, with_values

_SPARE_DIMENSIONS = 12
_POWER_STEPS = 2
_LEAST_VARIANCE_SHARE = 1e-11  # of the first axis's. A weaker axis is rounding noise
# Both were chosen by measurement, and the results change little near them.
_COMMON_WORD_DAMPING = 0.1
_BROAD_THEME_EMPHASIS = 0.6


class DocumentVectors(NamedTuple):
    """Documents as unit vectors. Places start from the corpus's mean, so what all share is gone."""

    directions: Floats
    places: Floats


class Space(NamedTuple):
    projection: Floats  # a row for each term
    mean: Floats

    def locate(self, weights: csr_array) -> Floats:
        return unit_rows(unit_rows(weights @ self.projection) - self.mean)


def term_weights(counts: csr_array, idf: Floats) -> csr_array:
    """(1 + ln tf) × (1 + idf), in rows of length 1."""
    weights = (1 + np.log(counts.data)) * (1 + idf)[counts.indices]
    lengths = np.sqrt(with_values(counts, weights * weights) @ np.ones_like(idf))
    return with_values(counts, weights / np.repeat(lengths, row_lengths(counts)))


def fit_space(weights: csr_array, dimensions: int, seed: int) -> tuple[Space, DocumentVectors]:
    """A space from a randomized singular value decomposition, and the documents in it."""
    totals = weights.T @ np.ones(weights.shape[0], np.float32)
    damping = (totals + totals.mean()) ** -_COMMON_WORD_DAMPING
    damped = with_values(weights, weights.data * damping[weights.indices])
    shape = (weights.shape[0], dimensions + _SPARE_DIMENSIONS)
    terms = damped.T @ np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(_POWER_STEPS):
        documents = damped @ terms
        turn, strengths = _principal_axes(documents)
        terms = damped.T @ (documents @ (turn / strengths))
    turn, strengths = _principal_axes(terms)
    scales = (strengths / strengths[0]) ** _BROAD_THEME_EMPHASIS / strengths
    projection = terms @ (turn * scales)[:, :dimensions] * damping[:, None]
    directions = unit_rows(weights @ projection)
    mean = directions.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Space(projection, mean), DocumentVectors(directions, unit_rows(directions - mean))


def _principal_axes(tall: Floats) -> tuple[Floats, Floats]:
    """Right singular vectors and singular values, largest first, without those that are noise."""
    exact = tall.astype(np.float64)
    squares, axes = np.linalg.eigh(exact.T @ exact)
    kept = np.flatnonzero(squares > squares[-1] * _LEAST_VARIANCE_SHARE)[::-1]
    return axes[:, kept].astype(np.float32), np.sqrt(squares[kept]).astype(np.float32)
