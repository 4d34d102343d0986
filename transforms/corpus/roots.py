"""Terms that the stemmer kept apart, but that a reader takes for one word said twice."""

from collections.abc import Sequence
from itertools import combinations

_LEAST_ROOT, _LEAST_SHARED_START = 4, 5  # letters


def share_root(first: str, second: str) -> bool:
    """
    >>> share_root("spars", "sparsiti"), share_root("agent", "multiag"), share_root("art", "chart")
    (True, False, False)
    >>> share_root("chemic", "chemistri"), share_root("view", "multiview")
    (True, True)
    """
    shorter, longer = sorted((first, second), key=len)
    starts_alike = shorter[:_LEAST_SHARED_START] == longer[:_LEAST_SHARED_START]
    least = _LEAST_ROOT if shorter.isascii() else _LEAST_ROOT - 1  # Arabic writes no short vowels
    return starts_alike or (len(shorter) >= least and shorter in longer)


def repeats_root(terms: Sequence[str]) -> bool:
    return any(share_root(*pair) for pair in combinations(terms, 2))
