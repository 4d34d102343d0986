"""Sparse matrices times dense ones. SciPy's are built for any processor, and take thrice as long.

A row's result depends on that row alone, so a document is placed alike in any batch.
"""

import numpy as np
from scipy.sparse import csr_array

from transforms.compiled import lean_kernel
from transforms.wordsets.matrices import Floats, Ints


def product(matrix: csr_array, dense: Floats) -> Floats:
    """`matrix @ dense`, in float32."""
    result = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    _gather(*_arrays(matrix), np.ascontiguousarray(dense, np.float32), result)
    return result


def transposed_product(matrix: csr_array, dense: Floats) -> Floats:
    """`matrix.T @ dense`, in float32."""
    result = np.zeros((matrix.shape[1], dense.shape[1]), np.float32)
    _scatter(*_arrays(matrix), np.ascontiguousarray(dense, np.float32), result)
    return result


def group_sums(vectors: Floats, groups: Ints) -> Floats:
    """The sum of the vectors in each group."""
    result = np.zeros((groups.max() + 1, vectors.shape[1]), np.float32)
    offsets, ones = np.arange(len(groups) + 1, dtype=np.int32), np.ones(len(groups), np.float32)
    _scatter(offsets, groups.astype(np.int32), ones, vectors, result)
    return result


def cluster_sums(matrix: csr_array, clusters: Ints) -> Floats:
    """The sum of the rows in each cluster. A negative cluster is none."""
    result = np.zeros((clusters.max() + 1, matrix.shape[1]), np.float32)
    _add_rows(*_arrays(matrix), clusters.astype(np.int32), result)
    return result


def _arrays(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    """Always of the same types, as each other mix would be compiled anew."""
    offsets, columns = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
    return offsets, columns, matrix.data.astype(np.float32, copy=False)


@lean_kernel
def _gather(offsets: Ints, columns: Ints, values: Floats, dense: Floats, result: Floats) -> None:
    for row in range(len(result)):
        for at in range(offsets[row], offsets[row + 1]):
            column, value = columns[at], values[at]
            for axis in range(dense.shape[1]):
                result[row, axis] += value * dense[column, axis]


@lean_kernel
def _scatter(offsets: Ints, columns: Ints, values: Floats, dense: Floats, result: Floats) -> None:
    for row in range(len(dense)):
        for at in range(offsets[row], offsets[row + 1]):
            column, value = columns[at], values[at]
            for axis in range(dense.shape[1]):
                result[column, axis] += value * dense[row, axis]


@lean_kernel
def _add_rows(offsets: Ints, columns: Ints, values: Floats, clusters: Ints, result: Floats) -> None:
    for row in range(len(clusters)):
        if clusters[row] >= 0:
            for at in range(offsets[row], offsets[row + 1]):
                result[clusters[row], columns[at]] += values[at]
