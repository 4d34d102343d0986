"""Write terms as a cluster's own documents do: in their form of each word, and in their order."""

from collections.abc import Sequence
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from transforms.corpus.documents import Sample
from transforms.corpus.roots import share_root
from transforms.ragged import packed
from transforms.wordsets.matrices import Ints

_LABEL_PHRASES = _PHRASE_WORDS = 3
_READ_DOCUMENTS, _READ_TOKENS = 100, 300  # of a cluster, and of each of those
# Arabic joins "and", "by", "for", "so" and "like" to the next word, which reads badly alone.
_PARTICLES, _PARTICLE_DISCOUNT = tuple("وبلفك"), 0.1


class Texts(NamedTuple):
    """Where the rows and columns of a matrix are in a sample."""

    sample: Sample
    rows: Ints
    terms: Ints

    def narrowed(self, rows: Ints, terms: Ints | slice = slice(None)) -> "Texts":
        return Texts(self.sample, self.rows[rows], self.terms[terms])


class Wording:
    """How some documents write some terms."""

    def __init__(self, texts: Texts, terms: Sequence[int]) -> None:
        sample, in_sample = texts.sample, texts.terms[list(terms)]
        rows, offsets = texts.rows[:_READ_DOCUMENTS], sample.documents.offsets
        ends = np.minimum(offsets[rows + 1], offsets[rows] + _READ_TOKENS)
        places = packed(offsets[rows], ends)[1]
        numbers = np.full(len(sample.terms), len(terms), np.int32)
        numbers[in_sample] = np.arange(len(terms))
        tokens, size = numbers[sample.documents.terms[places]], len(terms) + 1

        self._numbers = {term: number for number, term in enumerate(terms)}
        pairs = np.bincount(tokens[:-1] * size + tokens[1:], minlength=size**2)
        self._pairs = pairs.reshape(size, size)
        self._stems = sample.terms.take(in_sample).to_pylist()
        self._words = sample.words.take(in_sample).to_pylist()
        if sample.spellings:
            is_shown = tokens < len(terms)
            forms = sample.spellings.numbers[places[is_shown]].astype(np.int64)
            keys, uses = np.unique(forms * size + tokens[is_shown], return_counts=True)
            words = sample.spellings.words.take(keys // size).to_pylist()
            self._choose_words(words, (keys % size).tolist(), uses.tolist())

    def words(self, terms: Sequence[int]) -> list[str]:
        return [self._words[self._numbers[term]] for term in terms]

    def label(self, wordsets: Sequence[Sequence[int]]) -> str:
        """The best words of the first wordsets that are mostly new, and no root twice."""
        stems: list[str] = []
        phrases: list[str] = []
        for terms in wordsets:
            new: dict[int, str] = {}
            for term in terms:
                stem = self._stems[self._numbers[term]]
                if not any(share_root(stem, shown) for shown in (*stems, *new.values())):
                    new[term] = stem
            repeats = sum(self._stems[self._numbers[term]] in stems for term in terms)
            if len(new) > repeats:
                phrase = list(new)[:_PHRASE_WORDS]
                stems += [new[term] for term in phrase]
                phrases.append(" ".join(self.words(max(permutations(phrase), key=self._fluency))))
            if len(phrases) == _LABEL_PHRASES:
                break
        return ", ".join(phrases)

    def _fluency(self, terms: Sequence[int]) -> int:
        """How often the documents have each of these terms just before the next."""
        numbers = [self._numbers[term] for term in terms]
        return sum(int(self._pairs[pair]) for pair in pairwise(numbers))

    def _choose_words(self, words: list[str], numbers: list[int], uses: list[int]) -> None:
        best = [0.0] * len(self._words)
        for word, number, count in sorted(zip(words, numbers, uses, strict=True)):
            has_particle = word.startswith(_PARTICLES) and word[0] != self._stems[number][0]
            merit = count * (_PARTICLE_DISCOUNT if has_particle else 1)
            if merit > best[number]:
                best[number], self._words[number] = merit, word
