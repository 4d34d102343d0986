"""Choose the terms that some documents are compared by, and weigh them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.wordsets.matrices import Floats, Ints, row_lengths, with_values

MOST_TERMS = 20_000


class Weighted(NamedTuple):
    """Some documents, with the terms that were kept of them."""

    rows: Ints  # of the matrix that they came from. A document with no term left is not here
    terms: Ints  # its columns
    counts: csr_array
    idf: Floats


def all_terms(counts: csr_array) -> Weighted:
    documents, terms = counts.shape
    spread = np.bincount(counts.indices, minlength=terms)
    return Weighted(np.arange(documents), np.arange(terms), counts, _idf(documents, spread))


def shared_terms(counts: csr_array) -> Weighted:
    """A word of one document links it to no other, and would crowd out those that do."""
    spread = np.bincount(counts.indices, minlength=counts.shape[1])
    terms = np.flatnonzero(spread > 1)
    if len(terms) > MOST_TERMS:
        terms = np.sort(terms[np.argsort(-spread[terms], kind="stable")[:MOST_TERMS]])
    kept = counts[:, terms]
    rows = np.flatnonzero(row_lengths(kept))
    kept = kept if len(rows) == kept.shape[0] else kept[rows]
    return Weighted(rows, terms, kept, _idf(counts.shape[0], spread[terms]))


def term_weights(counts: csr_array, idf: Floats) -> csr_array:
    """(1 + ln tf) × (1 + idf), in rows of length 1."""
    weights = (1 + np.log(counts.data)) * (1 + idf)[counts.indices]
    lengths = np.sqrt(with_values(counts, weights * weights) @ np.ones_like(idf))
    return with_values(counts, weights / np.repeat(lengths, row_lengths(counts)))


def _idf(documents: int, spread: Ints) -> Floats:
    return np.log(documents / spread).astype(np.float32)
