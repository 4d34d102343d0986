"""Judge topics and their labels: by perplexity, coherence, and what a label tells of a document."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from transforms.corpus.documents import Documents
from transforms.lda.inference import TermChances, infer_weights

TermSets = Sequence[Sequence[int]]

LEAST_COHERENCE_DOCUMENTS = 100  # in fewer, whether two words meet is mostly chance
_MOST_COHERENCE_TERMS = 20  # of one itemset, which copied texts can make thousands long
_CELLS_AT_ONCE = 1 << 22
_WORD_BITS = 64


class LabelQuality(TypedDict):
    """`label_quality` defines these. None where there was nothing to measure."""

    entropy: float | None
    coverage: float | None
    npmi: float | None


class TermHolders:
    """The documents that hold each of some terms, as a row of bits for each term."""

    def __init__(self, documents: Documents, groups: Iterable[Iterable[int]]) -> None:
        self.size = documents.size
        self._terms = np.array(sorted({term for group in groups for term in group}), np.int32)
        wanted = documents.where(np.isin(documents.terms, self._terms, kind="table"))
        rows, owners = np.searchsorted(self._terms, wanted.terms), wanted.owners()
        self._bits = np.zeros((len(self._terms), -(-self.size // _WORD_BITS)), np.uint64)
        as_bytes = self._bits.view(np.uint8)
        places = rows * as_bytes.shape[1] + (owners >> 3)
        np.bitwise_or.at(as_bytes.reshape(-1), places, (1 << (owners & 7)).astype(np.uint8))

    def matches(self, terms: Sequence[int]) -> NDArray[np.bool_]:
        """Which documents hold all of these terms."""
        bits = np.bitwise_and.reduce(self._rows(terms)).view(np.uint8)
        return np.unpackbits(bits, count=self.size, bitorder="little").view(bool)

    def coherence(self, terms: Sequence[int]) -> float | None:
        """The normalized pointwise mutual information (NPMI) of the terms' pairs, averaged."""
        bits = self._rows(terms[:_MOST_COHERENCE_TERMS])
        bits = bits[bits.any(axis=1)]
        if len(bits) < 2 or self.size < LEAST_COHERENCE_DOCUMENTS:
            return None
        chances = np.bitwise_count(bits).sum(axis=1) / self.size
        first, second = np.triu_indices(len(bits), 1)
        both = np.bitwise_count(bits[first] & bits[second]).sum(axis=1) / self.size
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(both / chances[first] / chances[second]) / -np.log(both)
        return float(np.select([both == 0, both == 1], [-1, 1], npmi).mean())

    def _rows(self, terms: Sequence[int]) -> NDArray[np.uint64]:
        return self._bits[np.searchsorted(self._terms, terms)]


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def perplexity(documents: Documents, topics: TermChances) -> float | None:
    """By document completion: every second token is predicted from the rest of its document."""
    owners = documents.owners()
    hidden = (np.arange(len(owners)) - documents.offsets[owners]) % 2 == 1
    owners, terms = owners[hidden], documents.terms[hidden]
    if not len(terms):
        return None
    weights = infer_weights(documents.where(~hidden), topics)
    step, surprise = _CELLS_AT_ONCE // len(topics.alpha), 0.0
    for start in range(0, len(terms), step):
        chances = topics.chances[terms[start : start + step], : len(topics.alpha)]
        mixed = (weights[owners[start : start + step]] * chances).sum(axis=1, dtype=np.float64)
        surprise -= np.log(mixed).sum()
    return math.exp(surprise / len(terms))


def label_quality(
    held_out: Documents, main_topics: NDArray[np.integer], labels: TermSets, npmi: float | None
) -> LabelQuality:
    """A label matches the documents that hold all of its terms.

    entropy: of the main topic among a label's matches, in bits, averaged by documents matched.
    coverage: the share of documents that some label matches.
    """
    holders, covered = TermHolders(held_out, labels), np.zeros(held_out.size, bool)
    entropies, sizes = [], []
    for label in labels:
        matches = holders.matches(label)
        if matches.any():
            covered |= matches
            entropies.append(_entropy(main_topics[matches]))
            sizes.append(int(matches.sum()))
    return {
        "entropy": fmean(entropies, sizes) if sizes else None,
        "coverage": float(covered.mean()) if held_out.size else None,
        "npmi": npmi,
    }


def _entropy(topics: NDArray[np.integer]) -> float:
    counts = np.bincount(topics)
    shares = counts[counts > 0] / len(topics)
    return float(shares @ np.log2(1 / shares))
