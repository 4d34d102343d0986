"""Sparse matrices times dense ones. SciPy's are built for any processor, and take twice as long.

A row's result depends on that row alone, so a document is placed alike in any batch.
"""

import numpy as np
from numba import uint32
from scipy.sparse import csr_array

from transforms.compiled import inner_kernel, lean_kernel
from transforms.wordsets.matrices import Floats, Ints, plain_arrays

_LINE_BYTES = 64


def product(matrix: csr_array, dense: Floats) -> Floats:
    """`matrix @ dense`, in float32."""
    result = _zeros(matrix.shape[0], dense.shape[1])
    _gather(*plain_arrays(matrix), np.ascontiguousarray(dense, np.float32), result)
    return result


def transposed_product(matrix: csr_array, dense: Floats) -> Floats:
    """`matrix.T @ dense`, in float32."""
    result = _zeros(matrix.shape[1], dense.shape[1])
    _scatter(*plain_arrays(matrix), np.ascontiguousarray(dense, np.float32), result)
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
    _add_rows(*plain_arrays(matrix), clusters.astype(np.int32), result)
    return result


def _zeros(rows: int, columns: int) -> Floats:
    """They start on a cache line, so that no vector load of a row straddles two."""
    room = np.zeros(rows * columns + _LINE_BYTES, np.float32)
    start = -room.ctypes.data % _LINE_BYTES // room.itemsize
    return room[start : start + rows * columns].reshape(rows, columns)


@lean_kernel
def _gather(offsets: Ints, columns: Ints, values: Floats, dense: Floats, result: Floats) -> None:
    """Four entries at a time save most of the stores, and are added in the same order."""
    for row in range(len(result)):
        sums, start, end = result[row], offsets[row], offsets[row + 1]
        rest = end - (end - start) % 4
        for at in range(start, rest, 4):
            a, b = dense[uint32(columns[at])], dense[uint32(columns[at + 1])]
            c, d = dense[uint32(columns[at + 2])], dense[uint32(columns[at + 3])]
            p, q, r, s = values[at], values[at + 1], values[at + 2], values[at + 3]
            for axis in range(len(sums)):
                sums[axis] = sums[axis] + p * a[axis] + q * b[axis] + r * c[axis] + s * d[axis]
        for at in range(rest, end):
            _add(values[at], dense[uint32(columns[at])], sums)


@lean_kernel
def _scatter(offsets: Ints, columns: Ints, values: Floats, dense: Floats, result: Floats) -> None:
    for row in range(len(dense)):
        for at in range(offsets[row], offsets[row + 1]):
            _add(values[at], dense[row], result[uint32(columns[at])])


@inner_kernel
def _add(factor: float, vector: Floats, sums: Floats) -> None:
    for axis in range(len(sums)):
        sums[axis] += factor * vector[axis]


@lean_kernel
def _add_rows(offsets: Ints, columns: Ints, values: Floats, clusters: Ints, result: Floats) -> None:
    for row in range(len(clusters)):
        if clusters[row] >= 0:
            for at in range(offsets[row], offsets[row + 1]):
                result[clusters[row], columns[at]] += values[at]
