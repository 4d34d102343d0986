"""Remembers what each distinct raw token and word came to, so that the work is done once."""

from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.numbering import Numbering
from transforms.strings import hash_strings
from transforms.text.cleaning import RawWords, clean
from transforms.text.languages import CODES, SCRIPT_OF, plain_forms, stop_words, usual_languages
from transforms.text.options import TextOptions
from transforms.text.sieve import WORD, Ballot, Rows, look_up, renumber, sift
from transforms.text.spelling import LONGEST_WORD, replaced, spell
from transforms.text.stemming import terms_of

_EVERY_LANGUAGE = -1
_SHORTEST_WORD = np.array([1 if code in ("zh", "ko") else 2 for code in CODES])


class TermCache:
    """An entry is a word read as one language. Raw tokens are spelled with the entries of their
    words' usual languages, and other entries are added as texts call for them.
    """

    def __init__(self, options: TextOptions) -> None:
        self.words = self.terms = pa.array([], pa.string())
        self.term_hashes = np.empty(0, np.int64)
        self._options = options
        self._tokens, self._entries = Numbering(), Numbering()
        self._spellings = Rows(np.zeros(1, np.int32), np.empty(0, np.int32))
        self._traits = np.empty(0, WORD)
        self._is_dropped = np.empty(0, np.bool_)

    @property
    def size(self) -> int:
        """About how many bytes it holds."""
        strings = self.words.nbytes + self.terms.nbytes + self._spellings.items.nbytes
        return strings + 28 * self._tokens.size + 64 * self._entries.size

    def read(self, raw: RawWords) -> Rows:
        """The entries of each text's words."""
        distinct, firsts = self._tokens.number(hash_strings(raw.distinct))
        if len(firsts):
            self._add_tokens(raw.distinct.take(firsts))
        tokens = np.empty_like(raw.ids)
        most = look_up(raw.ids, distinct, self._spellings, tokens) + 1
        kept = Rows(np.zeros_like(raw.offsets), np.empty(most, np.int32))
        votes, winners = np.zeros(len(CODES), np.int32), np.zeros(len(CODES), np.uint8)
        ballot = Ballot(SCRIPT_OF, votes, winners, np.zeros(most, np.uint8))
        sift(Rows(raw.offsets, tokens), self._spellings, self._traits, ballot, kept)
        entries = kept.items[: kept.offsets[-1]]
        unusual = np.flatnonzero(ballot.read_as[: len(entries)])
        if len(unusual):
            entries[unusual] = self._read_as(entries[unusual], ballot.read_as[unusual] - 1)
        return Rows(kept.offsets, entries)

    def localize(self, rows: Rows) -> NDArray[np.int32]:
        """Drop the user's stop words and number the rest from 0, in place. Return their entries."""
        count = len(self.words)
        used = np.empty(count, np.int32)
        return used[: renumber(rows, self._is_dropped, np.zeros(count, np.int32), used)]

    def _add_tokens(self, tokens: pa.Array) -> None:
        spelled = spell(tokens, self._options)
        lists = pc.split_pattern(spelled, " ")
        words = lists.flatten()
        entries, firsts = self._entries.number(hash_strings(words))
        offsets, items = self._spellings
        _extend(offsets, np.asarray(lists.offsets)[1:] + offsets[-1])
        _extend(items, entries)
        self._add_entries(words.take(firsts))

    def _read_as(self, entries: NDArray[np.int32], languages: NDArray[np.uint8]) -> NDArray:
        keys = (entries.astype(np.int64) << 8 | languages) * 0x5851F42D4C957F2D
        others, firsts = self._entries.number(keys)
        self._add_entries(self.words.take(entries[firsts]), languages[firsts])
        return others

    def _add_entries(self, words: pa.Array, languages: NDArray[np.uint8] | None = None) -> None:
        if not len(words):
            return
        # Most words are the letters a to z. Kept apart from the rest, they skip most of the work.
        is_marked = pc.invert(pc.ascii_is_alpha(words))
        plain = replaced(words, is_marked, plain_forms(words.filter(is_marked).to_pylist()))
        traits = _traits(plain, self._options)
        languages = traits["language"] if languages is None else languages
        groups = 2 * languages + np.asarray(is_marked)
        order = np.argsort(groups, kind="stable")
        forms, terms = plain.take(order).to_pylist(), list[str]()
        is_dropped = np.zeros(len(plain), np.bool_)
        for group, count in zip(*np.unique(groups, return_counts=True), strict=True):
            part, language = slice(len(terms), len(terms) + count), int(group) // 2
            terms += terms_of(forms[part], language, self._options)
            if stopped := _stopped_terms(self._options, language):
                is_dropped[order[part]] = [term in stopped for term in terms[part]]
        new_terms = pa.array(terms, pa.string()).take(np.argsort(order))
        is_dropped |= np.asarray(pc.equal(new_terms, ""))
        self.words = pa.concat_arrays([self.words, words])
        self.terms = pa.concat_arrays([self.terms, new_terms])
        _extend(self.term_hashes, hash_strings(new_terms))
        _extend(self._traits, traits)
        _extend(self._is_dropped, is_dropped)


def _extend(array: NDArray, more: NDArray) -> None:
    """Grow an array in place, which seldom copies it. No view of it may be alive."""
    size = len(array)
    array.resize(size + len(more), refcheck=False)
    array[size:] = more


def _traits(plain: pa.Array, options: TextOptions) -> NDArray:
    code, traits = options.language, np.zeros(len(plain), WORD)
    encoded = pc.utf8_slice_codeunits(plain, 0, 1).dictionary_encode()
    initials, initial_of = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    traits["script"] = traits["language"] = usual_languages(initials)[initial_of]
    listed, masks = _stop_list(options.rules)
    hashes = hash_strings(plain)
    is_listed = listed.has(hashes)
    places = listed.number(hashes[is_listed])[0]
    traits["stops"][is_listed], traits["votes"][is_listed] = masks[:, places]
    if code is not None:
        given = CODES.index(code)
        in_script = traits["script"] == SCRIPT_OF[given]
        traits["language"][in_script], traits["votes"][in_script] = given, 0
    starts_a_word = np.array([initial.isalnum() or initial == "$" for initial in initials])
    lengths = pc.utf8_length(plain).to_numpy() * starts_a_word[initial_of]
    shortest = _SHORTEST_WORD[traits["script"]]
    traits["stops"][(lengths < shortest) | (lengths > LONGEST_WORD)] = _EVERY_LANGUAGE
    traits["is_foreign"] = (traits["votes"] != 0) & (traits["votes"] >> traits["language"] & 1 == 0)
    return traits


@cache
def _stop_list(rules: int) -> tuple[Numbering, NDArray[np.int64]]:
    """The listed words, and their masks of stops and of votes."""
    stops, votes = stop_words(rules)
    masks = [list(stops.values()), [votes.get(word, 0) for word in stops]]
    return Numbering(hash_strings(pa.array(list(stops)))), np.array(masks)


@lru_cache(maxsize=128)
def _stopped_terms(options: TextOptions, language: int) -> frozenset[str]:
    """The user's stop words as terms of one language. A hashtag stops the word of its letters."""
    if not options.stopwords:
        return frozenset()
    entries = " ".join(options.stopwords)
    if options.rules == 1:
        entries = entries.replace("#", "").lower()
    else:  # C# keeps its sign, and $F its capital
        entries = " ".join(
            w.upper() if w[0] == "$" else w.lstrip("#").lower() for w in entries.split()
        )
    text = pa.array([entries])
    acronyms = pa.array(sorted(options.stopwords & {"US", "WHO", "IT"}), pa.string())
    tokens = pa.concat_arrays([clean(text, options.rules).distinct, acronyms])
    words = " ".join(spell(tokens, options).to_pylist()).split()
    return frozenset(terms_of(plain_forms(words), language, options))
