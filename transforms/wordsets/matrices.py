"""Small operations on rows, which the steps of the method share."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]

ROUNDING_NOISE = 1e-6  # a shorter vector is rounding noise, and has no direction


def row_lengths(matrix: csr_array) -> Ints:
    return np.diff(matrix.indptr)


def entry_rows(matrix: csr_array) -> Ints:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), row_lengths(matrix))


def row_columns(matrix: csr_array, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def with_values(matrix: csr_array, values: Floats | Ints) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def marked_entries(matrix: csr_array, marked: NDArray[np.bool_]) -> csr_array:
    """Ones at the marked entries."""
    places = np.flatnonzero(marked)
    offsets = np.searchsorted(places, matrix.indptr).astype(np.int32)
    layout = (np.ones(len(places), np.float32), matrix.indices[places], offsets)
    return csr_array(layout, shape=matrix.shape)


def best_entries(matrix: csr_array, count: int) -> csr_array:
    """Ones at the `count` largest entries of each row. None is negative; ties go to the first."""
    lengths = row_lengths(matrix)
    # Such floats sort as their bits do, so one sort of integers orders every row.
    keys = entry_rows(matrix).astype(np.int64) << 32
    keys -= matrix.data.astype(np.float32, copy=False).view(np.int32)
    filled = np.flatnonzero(lengths)
    starts, lengths = matrix.indptr[filled], lengths[filled]
    last = np.repeat(np.sort(keys)[starts + lengths.clip(max=count) - 1], lengths)
    marked, tied = keys < last, np.flatnonzero(keys == last)
    room = count - np.add.reduceat(marked, starts, dtype=np.int32)
    rows = np.searchsorted(starts, tied, side="right") - 1
    marked[tied[np.arange(len(tied)) - np.searchsorted(rows, rows) < room[rows]]] = True
    return marked_entries(matrix, marked)


def membership(clusters: Ints) -> csr_array:
    """A row for each cluster, with ones at its members. A negative cluster is none."""
    members = np.flatnonzero(clusters >= 0).astype(np.int32)
    places = (clusters[members].astype(np.int32), members)
    shape = (int(clusters.max()) + 1, len(clusters))
    return csr_array((np.ones(len(members), np.float32), places), shape=shape)


def without_gaps(clusters: Ints) -> Ints:
    """The same clusters in the same order, numbered 0, 1, 2..."""
    return (np.cumsum(np.bincount(clusters) > 0) - 1)[clusters]


def size_ranks(sizes: Floats | Ints) -> Ints:
    """New numbers for clusters, with the largest as 0."""
    return np.argsort(np.argsort(-sizes, kind="stable"))


def unit_rows(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.where(lengths > ROUNDING_NOISE, lengths, np.inf)[:, None]
