"""Small operations on rows, which the steps of the method share."""

import numpy as np
from numba import int32
from numpy.typing import NDArray
from scipy.sparse import csr_array

from transforms.compiled import inner_kernel, lean_kernel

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


def plain_arrays(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    """For a kernel: always of the same types, as each other mix would be compiled anew."""
    offsets, columns = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
    return offsets, columns, matrix.data.astype(np.float32, copy=False)


def best_entries(matrix: csr_array, count: int) -> csr_array:
    """Ones at the `count` largest entries of each row. None is negative; ties go to the first."""
    offsets, columns, values = plain_arrays(matrix)
    ends = np.append(0, row_lengths(matrix).clip(max=count)).cumsum(dtype=np.int32)
    kept = np.empty(ends[-1] + 1, np.int32)
    keys = np.abs(values).view(np.int32)  # -0.0 has a sign bit
    _keep_largest(offsets, columns, keys, ends, kept)
    return csr_array((np.ones(ends[-1], np.float32), kept[:-1], ends), shape=matrix.shape)


@lean_kernel
def _keep_largest(offsets: Ints, columns: Ints, keys: Ints, ends: Ints, kept: Ints) -> None:
    """Floats that are not negative sort as their bits do, so a row's bar is found bit by bit."""
    for row in range(len(offsets) - 1):
        own, size, bar = keys[offsets[row] : offsets[row + 1]], ends[row], 0
        count = ends[row + 1] - size
        for bit in range(30 if count < len(own) else -1, -1, -1):
            if _count_above(own, (bar | 1 << bit) - 1) >= count:
                bar |= 1 << bit
        ties = count - _count_above(own, bar)
        for at in range(len(own)):
            kept[size] = columns[offsets[row] + at]
            size += (own[at] > bar) | ((own[at] == bar) & (ties > 0))
            ties -= own[at] == bar


@inner_kernel
def _count_above(keys: Ints, bar: int) -> int:
    count = int32(0)
    for at in range(len(keys)):
        count = int32(count + (keys[at] > int32(bar)))
    return count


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
