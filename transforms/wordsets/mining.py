"""From term counts to maximal frequent wordsets, and the documents that hold them."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from transforms.corpus.documents import SHARE_DECIMALS
from transforms.errors import UserError
from transforms.itemsets import Itemsets, maximal_itemsets
from transforms.wordsets import WORDS_A_DOCUMENT
from transforms.wordsets.matrices import (
    Floats,
    Ints,
    best_entries,
    entry_rows,
    row_lengths,
    with_values,
)

USUAL_SUPPORT = 0.004
MOST_WORDSETS = 30_000
_BLOCK_WORDSETS = 1_000
_CELL_BITS = 64


class Wordsets(NamedTuple):
    """The matrices hold ones and zeros."""

    documents: csr_array  # each document's best words
    words: csr_array  # each wordset's words
    holders: csr_array  # for each wordset, the documents that have it among their best words
    min_support: int
    words_mined: int  # of each document

    @property
    def supports(self) -> Ints:
        return row_lengths(self.holders)


def best_words(counts: csr_array, idf: Floats) -> csr_array:
    """Reduce each document to its words of highest tf × idf."""
    return best_entries(tf_idf(counts, idf), WORDS_A_DOCUMENT)


def tf_idf(counts: csr_array, idf: Floats) -> csr_array:
    return with_values(counts, counts.data * idf[counts.indices])


def find_wordsets(
    weights: csr_array, min_support: float | None, max_length: int, wanted: int
) -> Wordsets:
    """Mine the documents' words of highest weight, and cut each wordset to the weightiest.

    `min_support` is a share of the documents if below 1, and else a count. Without one, the
    support is lowered from the usual share in search of `wanted` wordsets.
    """
    width = WORDS_A_DOCUMENT
    documents = best_entries(weights, width)
    if min_support is None:
        found = _mine_enough(documents, wanted)
        # A block of near-copies has countless wordsets. A support high enough to be rid of them
        # would leave the other documents with none, so fewer words of each are mined instead.
        while found.min_support > _usual_support(documents) and width > 1:
            width //= 2
            found = _mine_enough(best_entries(weights, width), wanted)
    else:
        found = _mine_exactly(documents, min_support, wanted)
    words = found.as_matrix(weights.shape[1])
    totals = weights.T @ np.ones(weights.shape[0], weights.dtype)
    words = _distinct_rows(best_entries(with_values(words, totals[words.indices]), max_length))
    return Wordsets(documents, words, _holders(words, documents), found.min_support, width)


def _mine(documents: csr_array, support: int) -> Itemsets:
    return maximal_itemsets(documents.indptr, documents.indices, support, most=MOST_WORDSETS)


def _as_count(support: float, documents: int) -> int:
    return max(1, math.ceil(round(support * documents, SHARE_DECIMALS) if support < 1 else support))


def _usual_support(documents: csr_array) -> int:
    return max(2, _as_count(USUAL_SUPPORT, documents.shape[0]))


def _mine_enough(documents: csr_array, wanted: int) -> Itemsets:
    support = _usual_support(documents)
    while True:
        found = _mine(documents, support)
        if len(found) >= wanted or found.min_support > support or (support <= 2 and len(found)):
            return found
        support = max(2, support // 2) if support > 2 else 1


def _mine_exactly(documents: csr_array, min_support: float, wanted: int) -> Itemsets:
    support = _as_count(min_support, documents.shape[0])
    found = _mine(documents, min(support, documents.shape[0] + 1))
    if not len(found):
        raise UserError(
            f"No word is among the best of {support:,} of the {documents.shape[0]:,} documents "
            f"mined. Use --min-support {_mine_enough(documents, wanted).min_support}, "
            "or leave it out."
        )
    if found.min_support > support:
        raise UserError(
            f"--min-support {min_support:g} gives too many wordsets to finish. "
            f"Use --min-support {found.min_support}, or leave it out."
        )
    return found


def _distinct_rows(words: csr_array) -> csr_array:
    """Each wordset once, in the order of its words."""
    rows = entry_rows(words)
    padded = np.full((words.shape[0], row_lengths(words).max()), -1, np.int32)
    padded[rows, np.arange(words.nnz) - words.indptr[rows]] = words.indices
    order = np.lexsort(padded.T[::-1])
    return words[order[np.diff(padded[order], axis=0, prepend=-2).any(axis=1)]]


def _holders(words: csr_array, documents: csr_array) -> csr_array:
    used, places = np.unique(words.indices, return_inverse=True)
    bits = _bitsets(documents[:, used])
    blocks = []
    for start in range(0, words.shape[0], _BLOCK_WORDSETS):
        offsets = words.indptr[start : start + _BLOCK_WORDSETS + 1]
        own = bits[places[offsets[0] : offsets[-1]]]
        shared = np.bitwise_and.reduceat(own, offsets[:-1] - offsets[0])
        rows, cells = np.nonzero(shared)
        ones = np.unpackbits(shared[rows, cells].view(np.uint8), bitorder="little").view(bool)
        which, bit = np.divmod(np.flatnonzero(ones), _CELL_BITS)
        entries = (np.ones(len(bit), np.float32), (rows[which], cells[which] * _CELL_BITS + bit))
        blocks.append(csr_array(entries, shape=(len(shared), documents.shape[0])))
    return vstack(blocks, format="csr")


def _bitsets(documents: csr_array) -> Ints:
    """For each word, a bit for each document."""
    bits = np.zeros((documents.shape[1], documents.shape[0] // _CELL_BITS + 1), "<u8")
    cells, bit = np.divmod(entry_rows(documents).astype(np.uint64), _CELL_BITS)
    np.add.at(bits, (documents.indices, cells), np.uint64(1) << bit)
    return bits
