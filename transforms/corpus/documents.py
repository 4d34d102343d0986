"""Documents as runs of term numbers, which is all that a method sees of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.compiled import lean_kernel
from transforms.threads import map_on_cores

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
TextReader = Callable[[NDArray[np.intp]], list[str]]  # the texts of documents, by their numbers

# A share of the documents is rounded before it becomes a count, or 0.07 of 100 would be 8.
SHARE_DECIMALS = 6
_BLOCK_DOCUMENTS = 2_048


class Documents(NamedTuple):
    """Document i is `terms[offsets[i]:offsets[i + 1]]`, in text order and with repeats."""

    offsets: NDArray[np.int64]
    terms: NDArray[np.int32]

    @classmethod
    def of_lengths(cls, lengths: NDArray[np.integer], terms: NDArray[np.integer]) -> "Documents":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, terms.astype(np.int32, copy=False))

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
        lengths = self.lengths[rows].clip(max=longest)
        taken = Documents.of_lengths(lengths, np.empty(lengths.sum(), np.int32))
        _copy_runs(np.require(self.terms, np.int32, ["C", "W"]), starts.astype(np.int64), *taken)
        return taken

    def where(self, kept: NDArray[np.bool_]) -> "Documents":
        """Every document, with only the tokens marked."""
        return Documents(np.searchsorted(np.flatnonzero(kept), self.offsets), self.terms[kept])

    def renumbered(self, numbers: NDArray[np.integer]) -> "Documents":
        """With term t as `numbers[t]`, or left out where that is negative."""
        kept = Documents(np.zeros(len(self.offsets), np.int64), np.empty(len(self.terms), np.int32))
        terms, offsets = np.require(self.terms, np.int32, ["C", "W"]), self.offsets.astype(np.int64)
        _renumber(offsets, terms, numbers.astype(np.int32), *kept)
        return Documents(kept.offsets, kept.terms[: kept.offsets[-1]])

    def counts(self, vocabulary_size: int) -> "csr_array":
        """The document-term matrix, in float32 with sorted indices."""
        from scipy.sparse import csr_array

        # NumPy sorts one long array of integers several times faster than SciPy sorts each row.
        kind = np.int32 if self.size * vocabulary_size < 2**31 else np.int64
        starts = (np.arange(self.size) * vocabulary_size).astype(kind)
        bases = np.repeat(starts, self.lengths)
        keys = bases + self.terms
        keys.sort()
        keys -= bases
        terms, counts = keys.astype(np.int32, copy=False), np.empty(len(keys), np.float32)
        offsets = np.zeros(self.size + 1, np.int32)
        _count_runs(self.offsets.astype(np.int64), terms, counts, offsets)
        layout = (counts[: offsets[-1]], terms[: offsets[-1]], offsets)
        return csr_array(layout, shape=(self.size, vocabulary_size))


@lean_kernel
def _copy_runs(terms: Int32s, starts: Int64s, offsets: Int64s, copies: Int32s) -> None:
    for row in range(len(starts)):
        run, copy = terms[starts[row] :], copies[offsets[row] : offsets[row + 1]]
        for at in range(len(copy)):
            copy[at] = run[at]


@lean_kernel
def _renumber(offsets: Int64s, terms: Int32s, numbers: Int32s, ends: Int64s, kept: Int32s) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        for term in terms[offsets[row] : offsets[row + 1]]:
            kept[size] = numbers[term]
            size += numbers[term] >= 0
        ends[row + 1] = size


@lean_kernel
def _count_runs(offsets: Int64s, terms: Int32s, counts: NDArray[np.float32], ends: Int32s) -> None:
    """Move the distinct ones of each document's sorted terms to the front, and count them."""
    size = 0
    for row in range(len(offsets) - 1):
        last, count = -1, 0
        for term in terms[offsets[row] : offsets[row + 1]]:
            is_new = term != last
            size, count, last = size + is_new, 1 if is_new else count + 1, term
            terms[size - 1], counts[size - 1] = term, count
        ends[row + 1] = size


class Spellings(NamedTuple):
    """Token i was written as `words[numbers[i]]`. The words are in no fixed order."""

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
    texts: TextReader | None = None  # reads files, so ask once for all that are needed

    @cached_property
    def counts(self) -> "csr_array":
        """The document-term matrix, which nobody may change."""
        from scipy.sparse import vstack

        size = self.documents.size
        blocks = np.array_split(np.arange(size), size // _BLOCK_DOCUMENTS + 1)
        counted = map_on_cores(
            lambda rows: self.documents.take(rows).counts(len(self.terms)), blocks
        )
        return vstack(counted, format="csr")

    def first(self, count: int) -> "Sample":
        """A smaller sample, with the same vocabulary."""
        offsets, tokens = self.documents.offsets[: count + 1], self.documents.offsets[count]
        spellings = self.spellings and Spellings(self.spellings[0][:tokens], self.spellings[1])
        documents = Documents(offsets, self.documents.terms[:tokens])
        return replace(self, documents=documents, spellings=spellings)
