"""Documents as runs of term numbers, which is all that a method sees of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.ragged import packed

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A share of the documents is rounded before it becomes a count, or 0.07 of 100 would be 8.
SHARE_DECIMALS = 6


class Documents(NamedTuple):
    """Document i is `terms[offsets[i]:offsets[i + 1]]`, in text order and with repeats."""

    offsets: NDArray[np.int64]
    terms: NDArray[np.int32]

    @classmethod
    def of_lengths(cls, lengths: NDArray[np.integer], terms: NDArray[np.integer]) -> "Documents":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, terms.astype(np.int32))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def owners(self) -> NDArray[np.int32]:
        """The document of each token."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    def take(self, rows: NDArray[np.integer], longest: int | None = None) -> "Documents":
        """Those documents in that order, each cut after `longest` tokens."""
        starts = self.offsets[rows]
        offsets, places = packed(starts, starts + self.lengths[rows].clip(max=longest))
        return Documents(offsets, self.terms[places].astype(np.int32, copy=False))

    def where(self, kept: NDArray[np.bool_]) -> "Documents":
        """Every document, with only the tokens marked."""
        return Documents(np.searchsorted(np.flatnonzero(kept), self.offsets), self.terms[kept])

    def renumbered(self, numbers: NDArray[np.integer]) -> "Documents":
        """With term t as `numbers[t]`, or left out where that is negative."""
        terms = numbers.astype(np.int32)[self.terms]
        return Documents(self.offsets, terms).where(terms >= 0)

    def counts(self, vocabulary_size: int) -> "csr_array":
        """The document-term matrix, in float32 with sorted indices."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.terms), np.float32)
        layout = (ones, self.terms.copy(), self.offsets.astype(np.int32))
        matrix = csr_array(layout, shape=(self.size, vocabulary_size))
        matrix.sum_duplicates()
        return matrix


class Spellings(NamedTuple):
    """Token i was written as `words[numbers[i]]`."""

    numbers: NDArray[np.int32]
    words: pa.StringArray


@dataclass(frozen=True)
class Sample:
    """What a model is fitted on: the same for any row order or chunking of a corpus.

    The documents are in a seeded random order, and none is empty or a duplicate.
    """

    documents: Documents
    terms: pa.StringArray  # the vocabulary, sorted
    words: pa.StringArray  # the commonest way that people wrote each term
    corpus_size: int  # the documents that the sample was drawn from
    spellings: Spellings | None = None  # None if each token was written as in `words`

    @cached_property
    def counts(self) -> "csr_array":
        """The document-term matrix, which nobody may change."""
        return self.documents.counts(len(self.terms))

    def first(self, count: int) -> "Sample":
        """A smaller sample, with the same vocabulary."""
        offsets, tokens = self.documents.offsets[: count + 1], self.documents.offsets[count]
        spellings = self.spellings and Spellings(self.spellings[0][:tokens], self.spellings[1])
        documents = Documents(offsets, self.documents.terms[:tokens])
        return replace(self, documents=documents, spellings=spellings)
