"""Sparse matrices times dense ones. SciPy's are built for any processor, and take twice as long.

A row's result depends on that row alone, so a document is placed alike in any batch.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba import uint32
from scipy.sparse import csr_array

from transforms.compiled import lean_kernel
from transforms.wordsets.matrices import Floats, Ints, plain_arrays

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # such as `map`

_BLOCK_ROWS, _LINE_BYTES = 2_048, 64


def product(matrix: csr_array, dense: Floats, mapper: Mapper = map) -> Floats:
    """`matrix @ dense`, in float32. `mapper` runs the blocks of rows."""
    offsets, columns, values = plain_arrays(matrix)
    dense = np.ascontiguousarray(dense, np.float32)
    result = aligned_zeros(matrix.shape[0], dense.shape[1])

    def fill(start: int) -> None:
        _gather(offsets[start:], columns, values, dense, result[start : start + _BLOCK_ROWS])

    list(mapper(fill, range(0, len(result), _BLOCK_ROWS)))
    return result


def group_sums(vectors: Floats, groups: Ints) -> Floats:
    """The sum of the vectors in each group."""
    result = np.zeros((groups.max() + 1, vectors.shape[1]), np.float32)
    _add_vectors(vectors, groups.astype(np.int32), result)
    return result


def cluster_sums(matrix: csr_array, clusters: Ints) -> Floats:
    """The sum of the rows in each cluster. A negative cluster is none."""
    result = np.zeros((clusters.max() + 1, matrix.shape[1]), np.float32)
    _add_rows(*plain_arrays(matrix), clusters.astype(np.int32), result)
    return result


def aligned_zeros(rows: int, columns: int) -> Floats:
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
            a, p = dense[uint32(columns[at])], values[at]
            for axis in range(len(sums)):
                sums[axis] += p * a[axis]


@lean_kernel
def _add_vectors(vectors: Floats, groups: Ints, result: Floats) -> None:
    for row in range(len(vectors)):
        vector, sums = vectors[row], result[uint32(groups[row])]
        for axis in range(len(sums)):
            sums[axis] += vector[axis]


@lean_kernel
def _add_rows(offsets: Ints, columns: Ints, values: Floats, clusters: Ints, result: Floats) -> None:
    for row in range(len(clusters)):
        if clusters[row] >= 0:
            for at in range(offsets[row], offsets[row + 1]):
                result[clusters[row], columns[at]] += values[at]
