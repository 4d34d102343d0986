"""Merge groups of documents by the angle between them, which all but ignores their sizes.

k-means and Ward's rule would split a large class and lump the small ones. So would angles seen from
the corpus's mean: that lies inside a class that has most documents, and from there all others look
alike. So they are seen from a centre in which a group counts little more for being large, and which
moves out of such a class as its groups merge.
"""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, lean_kernel
from transforms.wordsets.matrices import ROUNDING_NOISE, Floats, Ints

Doubles = NDArray[np.float64]
Merges = NDArray[np.int32]  # pairs (kept, absorbed), in order, until one group is left

CENTRE_POWER = 0.25  # of a group's size, as its weight in the centre
COST_POWER = 0.1  # just enough that a few odd documents do not outlast real clusters


class _Groups(NamedTuple):
    """A group that was absorbed has no size or weight, and an infinite factor with any other."""

    dots: Doubles  # of the groups' means
    factors: Doubles  # that the sizes put on each pair's cost
    sizes: Doubles
    weights: Doubles
    shifts: Doubles  # take those of two groups from their dot product, to see it from the centre
    scales: Doubles  # then multiply by these, for their cosine
    least: Doubles  # each group's lowest cost with a later one


def merge_order(sums: Floats, sizes: Ints) -> Merges:
    """Always merge the cheapest pair, given the sum of each group's vectors.

    A pair of m and n documents costs (1 - cosine) × (mn / (m + n)) ** COST_POWER.
    """
    count, amounts = len(sizes), sizes.astype(np.float64)
    means, merges = sums / amounts[:, None], np.empty((count - 1, 2), np.int32)
    factors = (1 / (1 / amounts + 1 / amounts[:, None])) ** COST_POWER
    groups = _Groups(
        means @ means.T, factors, amounts, amounts**CENTRE_POWER, *np.empty((3, count))
    )
    _merge_all(groups, merges)
    return merges


def cut(merges: Merges, count: int) -> Ints:
    """The cluster of each group, numbered from 0, when at most `count` are left."""
    into = np.arange(len(merges) + 1)
    kept, absorbed = merges[: max(0, len(into) - count)].T
    into[absorbed] = kept
    for _ in range(len(merges).bit_length()):
        into = into[into]
    return (np.cumsum(into == np.arange(len(into))) - 1)[into]


@lean_kernel
def _merge_all(groups: _Groups, merges: Merges) -> None:
    count, least = len(groups.sizes), groups.least
    for step in range(count - 1):
        _recentre(groups)
        for later in range(count):
            least[later] = np.inf
            if groups.sizes[later]:
                for one in range(later):
                    least[one] = min(least[one], _cost(groups, later, one))
        kept, absorbed = int64(0), int64(0)
        for one in range(count):
            if least[one] < least[kept]:
                kept = one
        lowest = np.inf
        for later in range(kept + 1, count):
            cost = _cost(groups, later, kept)
            if cost < lowest:
                absorbed, lowest = later, cost
        merges[step, 0], merges[step, 1] = kept, absorbed
        _absorb(groups, kept, absorbed)


@inner_kernel
def _recentre(groups: _Groups) -> None:
    dots, _, _, weights, shifts, scales, _ = groups
    total, square = weights.sum(), 0.0
    shifts[:] = 0
    for other in range(len(weights)):
        if weights[other]:
            share = weights[other] / total
            for one in range(len(weights)):
                shifts[one] += share * dots[other, one]
    for one in range(len(weights)):
        square += shifts[one] * weights[one] / total
    for one in range(len(weights)):
        shifts[one] -= square / 2
        scales[one] = 1 / np.sqrt(abs(dots[one, one] - 2 * shifts[one]) + ROUNDING_NOISE**2)


@inner_kernel
def _cost(groups: _Groups, one: int, other: int) -> float:
    dot = groups.dots[one, other] - groups.shifts[one] - groups.shifts[other]
    # Never 0 or less, which an infinite factor would not make the highest.
    distance = abs(1 - dot * groups.scales[one] * groups.scales[other]) + ROUNDING_NOISE
    return distance * groups.factors[one, other]


@inner_kernel
def _absorb(groups: _Groups, kept: int, absorbed: int) -> None:
    dots, factors, sizes, weights, _, _, _ = groups
    size = sizes[kept] + sizes[absorbed]
    share = sizes[absorbed] / size
    sizes[kept], sizes[absorbed] = size, 0
    weights[kept], weights[absorbed] = size**CENTRE_POWER, 0
    for other in range(len(sizes)):
        dots[kept, other] += share * (dots[absorbed, other] - dots[kept, other])
    dots[kept, kept] += share * (dots[kept, absorbed] - dots[kept, kept])
    for other in range(len(sizes)):
        dots[other, kept] = dots[kept, other]
        factors[other, absorbed] = factors[absorbed, other] = np.inf
        if sizes[other]:
            factor = (size * sizes[other] / (size + sizes[other])) ** COST_POWER
            factors[other, kept] = factors[kept, other] = factor
