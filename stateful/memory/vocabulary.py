"""Small numbers for the words and terms that a stream is using now."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.numbering import Numbering
from transforms.strings import hash_strings
from transforms.text import Tokens


@dataclass
class Vocabulary:
    """A word is a written form together with its term, since languages may stem it differently."""

    word_numbers: Numbering = field(default_factory=Numbering)
    words: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    term_of_word: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))
    term_numbers: Numbering = field(default_factory=Numbering)
    size_after_sweep: int = 0  # words and terms

    @property
    def term_hashes(self) -> NDArray[np.int64]:
        return self.term_numbers.keys

    def number(self, tokens: Tokens) -> NDArray[np.uint32]:
        """The number of each token's word, learning the new ones."""
        keys = hash_strings(tokens.words) * 31 + tokens.term_hashes
        numbers, new = self.word_numbers.number(keys)
        if len(new):
            terms, _ = self.term_numbers.number(tokens.term_hashes[new])
            self.words = pa.concat_arrays([self.words, tokens.words.take(new)])
            self.term_of_word = np.concatenate([self.term_of_word, terms.astype(np.uint32)])
        return numbers.astype(np.uint32).take(tokens.word_ids)

    def keep(
        self, words: NDArray[np.bool_], terms: NDArray[np.bool_]
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """Forget all else, and return the new number of each word and each term kept."""
        new_words = (np.cumsum(words) - 1).astype(np.uint32)
        new_terms = (np.cumsum(terms) - 1).astype(np.uint32)
        self.word_numbers = Numbering(self.word_numbers.keys[words])
        self.words = self.words.filter(words)
        self.term_of_word = new_terms[self.term_of_word[words]]
        self.term_numbers = Numbering(self.term_hashes[terms])
        self.size_after_sweep = len(self.words) + self.term_numbers.size
        return new_words, new_terms
