"""Choose the number of clusters at which the wordsets fall most clearly inside clusters.

Two documents are linked if they share a wordset of several words, which seldom happens by chance.
Modularity is the share of the links that stay inside a cluster, less the share that would if links
were random. Too few clusters fail on the second, and too many on the first. A small block of odd
documents adds as little as its size, however far it lies from the others.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from transforms.compiled import lean_kernel
from transforms.wordsets.attempts import Attempt
from transforms.wordsets.linkage import Doubles, Merges
from transforms.wordsets.matrices import ROUNDING_NOISE, Floats, Ints, row_lengths
from transforms.wordsets.mining import Wordsets


def natural_count(attempts: Sequence[Attempt], wordsets: Wordsets, most: int) -> int:
    """The mean of each attempt's best count. The peak is often flat, so one alone is unsteady."""
    holders = linking_holders(wordsets)
    most = min(most, max(2, math.isqrt(holders.shape[1])))
    best = [modularities(attempt, holders)[:most].argmax() + 1 for attempt in attempts]
    return round(np.mean(best))


def linking_holders(wordsets: Wordsets) -> csr_array:
    """The holders of the wordsets that link. Each document's entries add up to 1."""
    is_shared = wordsets.supports > 1
    is_several = is_shared & (row_lengths(wordsets.words) > 1)
    holders = wordsets.holders[is_several if is_several.any() else is_shared]
    holders.data = 1 / np.bincount(holders.indices)[holders.indices]
    return holders


def modularities(attempt: Attempt, holders: csr_array) -> Floats:
    """The attempt's modularity with 1 cluster, with 2, and so on."""
    count = len(attempt.merges) + 1
    links, scores = np.zeros((count, count)), np.empty(count)
    themes = attempt.themes[holders.indices]
    _link(holders.indptr, themes, holders.data, np.zeros(count), np.empty(count + 1, int), links)
    links = (links + links.T) / max(2 * links.sum(), ROUNDING_NOISE)
    links -= np.outer(links.sum(axis=1), links.sum(axis=1))
    _sum_inside(links, attempt.merges, scores)
    return scores


@lean_kernel
def _link(
    offsets: Ints, themes: Ints, weights: Doubles, held: Doubles, met: Ints, links: Doubles
) -> None:
    """A wordset links each two of its holders, once, by their weights' product over its total.

    `held` has the weight in each theme of the holders so far, and is all zeros between wordsets.
    """
    for wordset in range(len(offsets) - 1):
        total, distinct = 0.0, 0
        for at in range(offsets[wordset], offsets[wordset + 1]):
            total += weights[at]
        for at in range(offsets[wordset], offsets[wordset + 1]):
            theme = themes[at]
            met[distinct] = theme
            distinct += held[theme] == 0
            links[theme, theme] += held[theme] * weights[at] / total
            held[theme] += weights[at]
        for place in range(distinct):
            share, held[met[place]] = held[met[place]] / total, 0
            for later in range(place + 1, distinct):
                links[met[place], met[later]] += share * held[met[later]]


@lean_kernel
def _sum_inside(pairs: Doubles, merges: Merges, sums: Doubles) -> None:
    """`sums[n - 1]` becomes the sum over the pairs of themes that are together among n clusters."""
    count, inside = len(sums), 0.0
    for theme in range(count):
        inside += pairs[theme, theme]
    sums[count - 1] = inside
    for step in range(count - 1):
        kept, absorbed = merges[step, 0], merges[step, 1]
        inside += 2 * pairs[kept, absorbed]
        sums[count - 2 - step] = inside
        for other in range(count):
            pairs[kept, other] += pairs[absorbed, other]
            pairs[other, kept] = pairs[kept, other]
