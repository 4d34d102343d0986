"""Tokenize a batch of texts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.text.borrowing import borrowed
from transforms.text.cleaning import RawWords, clean
from transforms.text.options import TextOptions
from transforms.text.tags import split_tags
from transforms.text.term_cache import TermCache


@dataclass(frozen=True)
class Tokens:
    """Text i has the tokens `word_ids[offsets[i]:offsets[i + 1]]`, in the order written.

    They index three parallel arrays that belong to this batch: `words` as people write them,
    the `terms` that they count as, which several words may share, and the terms' hashes.
    """

    offsets: NDArray[np.int32]
    word_ids: NDArray[np.int32]
    words: pa.StringArray
    terms: pa.StringArray
    term_hashes: NDArray[np.int64]

    def term_lists(self) -> pa.ListArray:
        return pa.ListArray.from_arrays(self.offsets, self.terms.take(self.word_ids))


def tokenize(texts: pa.Array | pa.ChunkedArray, options: TextOptions) -> Tokens:
    """All three text steps. A text's tokens depend on it and the options alone. Thread-safe.

    >>> tokenize(pa.array(["RT @a: Bridges closed #riverflood"]), TextOptions()).terms.to_pylist()
    ['bridg', 'close', 'river', 'flood']
    """
    return tokens_of(split_tags(clean(texts, options.rules), options), options)


def tokens_of(raw: RawWords, options: TextOptions) -> Tokens:
    """The last text step: lower the case, drop each text's stop words, and stem the rest."""
    with borrowed(TermCache, options) as cache:
        rows = cache.read(raw)
        used = cache.localize(rows)
        return Tokens(
            rows.offsets,
            rows.items[: rows.offsets[-1]],
            cache.words.take(used),
            cache.terms.take(used),
            cache.term_hashes[used],
        )
