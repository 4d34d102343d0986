"""Agglomerative merging of clusters that are known by the sums of their members' vectors."""

from collections.abc import Callable

import numpy as np

from transforms.wordsets.matrices import ROUNDING_NOISE, Floats, Ints, without_gaps

# From (dot products of sums, squared lengths of sums, sizes, one cluster) to the cost of merging
# that cluster with each.
Cost = Callable[[Floats, Floats, Floats, int], Floats]


def ward(dots: Floats, squares: Floats, sizes: Floats, one: int) -> Floats:
    """The growth in the sum of squared distances to the means. It favours equal sizes."""
    merged = (squares + squares[one] + 2 * dots) / (sizes + sizes[one])
    return squares / sizes + squares[one] / sizes[one] - merged


def angle(size_power: float) -> Cost:
    """1 minus the cosine. At power 0 size does not matter, and at 1 about as much as to Ward."""

    def cost(dots: Floats, squares: Floats, sizes: Floats, one: int) -> Floats:
        cosines = dots / np.sqrt((squares * squares[one]).clip(min=ROUNDING_NOISE))
        return (1 - cosines) * (sizes * sizes[one] / (sizes + sizes[one])) ** size_power

    return cost


def merge_order(dots: Floats, sizes: Ints, cost: Cost) -> Ints:
    """The pairs (kept, absorbed) that merge, always the cheapest, until one cluster is left."""
    dots, weights, count = dots.astype(np.float64), sizes.astype(np.float64), len(sizes)
    squares, barred = dots.diagonal(), np.zeros(count)
    costs = np.array([cost(dots[one], squares, weights, one) for one in range(count)])
    np.fill_diagonal(costs, np.inf)
    nearest, everyone = costs.argmin(axis=1), np.arange(count)
    merges = np.empty((count - 1, 2), np.intp)
    for step in range(count - 1):
        kept = int((costs[everyone, nearest] + barred).argmin())
        absorbed = nearest[kept]
        merges[step] = kept, absorbed
        dots[kept] += dots[absorbed]
        dots[:, kept] += dots[:, absorbed]
        weights[kept] += weights[absorbed]
        barred[absorbed] = np.inf
        costs[kept] = costs[:, kept] = cost(dots[kept], squares, weights, kept) + barred
        costs[kept, kept] = costs[:, absorbed] = np.inf
        # Any other pair's cost is unchanged, and a pair with `kept` is found from its side.
        stale = np.flatnonzero(((nearest == kept) | (nearest == absorbed)) & (barred == 0))
        nearest[stale] = costs[stale].argmin(axis=1)
    return merges


def cut(merges: Ints, count: int) -> Ints:
    """The group of each cluster, when at most `count` groups are left."""
    groups = np.arange(len(merges) + 1)
    for kept, absorbed in merges[: max(0, len(groups) - count)][::-1].tolist():
        groups[absorbed] = groups[kept]
    return without_gaps(groups)
