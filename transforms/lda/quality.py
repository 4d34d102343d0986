"""Judge topics and their labels on documents that training never saw."""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from transforms.corpus.documents import Documents
from transforms.lda.inference import TermChances, infer_weights

TermSets = Sequence[Sequence[int]]

_CELLS_AT_ONCE = 1 << 22


class LabelQuality(TypedDict):
    """`label_quality` defines these. None where there was nothing to measure."""

    entropy: float | None
    coverage: float | None
    npmi: float | None


def perplexity(documents: Documents, topics: TermChances) -> float | None:
    """By document completion: every second token is predicted from the rest of its document."""
    owners = documents.owners()
    hidden = (np.arange(len(owners)) - documents.offsets[owners]) % 2 == 1
    owners, terms = owners[hidden], documents.terms[hidden]
    if not len(terms):
        return None
    weights = infer_weights(documents.where(~hidden), topics)
    step, surprise = _CELLS_AT_ONCE // topics.number, 0.0
    for start in range(0, len(terms), step):
        chances = topics.chances[terms[start : start + step], : topics.number]
        mixed = (weights[owners[start : start + step]] * chances).sum(axis=1, dtype=np.float64)
        surprise -= np.log(mixed).sum()
    return math.exp(surprise / len(terms))


def label_quality(
    documents: Documents, main_topics: NDArray[np.integer], labels: TermSets, groups: TermSets
) -> LabelQuality:
    """A label matches the documents that hold all of its terms.

    entropy: of the main topic among a label's matches, in bits, averaged by documents matched.
    coverage: the share of documents that some label matches.
    npmi: the mean, over `groups`, of the normalized mutual information of a group's pairs.
    """
    holders = _holders(documents, {term for terms in (*labels, *groups) for term in terms})
    matches = [set.intersection(*(holders[term] for term in label)) for label in labels]
    matched = [rows for rows in matches if rows]
    entropies = [_entropy(main_topics[list(rows)]) for rows in matched]
    coherences = [
        fmean(_npmi(first, second, documents.size) for first, second in combinations(present, 2))
        for group in groups
        if len(present := [holders[term] for term in group if holders[term]]) > 1
    ]
    return {
        "entropy": fmean(entropies, [len(rows) for rows in matched]) if matched else None,
        "coverage": len(set().union(*matched)) / documents.size if documents.size else None,
        "npmi": fmean(coherences) if coherences else None,
    }


def _holders(documents: Documents, terms: set[int]) -> dict[int, set[int]]:
    """The documents that hold each term."""
    wanted = documents.where(np.isin(documents.terms, list(terms)))
    holders: dict[int, set[int]] = {term: set() for term in terms}
    for term, row in zip(wanted.terms.tolist(), wanted.owners().tolist(), strict=True):
        holders[term].add(row)
    return holders


def _entropy(topics: NDArray[np.integer]) -> float:
    counts = np.bincount(topics)
    shares = counts[counts > 0] / len(topics)
    return float(shares @ np.log2(1 / shares))


def _npmi(first: set[int], second: set[int], documents: int) -> float:
    both = len(first & second)
    if both in (0, documents):
        return 1.0 if both else -1.0
    return math.log(both * documents / (len(first) * len(second))) / math.log(documents / both)
