"""Name a topic as its own posts do: the phrases around its keywords, and its best post."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, kernel
from transforms.numbering import Numbering
from transforms.strings import as_utf8, hash_strings
from transforms.text.cleaning import copy_out, unescaped
from transforms.text.headlines import as_headline
from transforms.text.misspellings import without_misspellings
from transforms.text.options import TextOptions
from transforms.text.scanner import scan
from transforms.text.tokens import tokenize

READ_CHARACTERS = 600  # of each text
MOST_PHRASES, MOST_WORDS, ENOUGH_WORDS = 3, 4, 5  # the second is a phrase's, the third a label's
LEAST_SHARE = 0.2  # of the texts must have a keyword, which keeps out misspellings and asides
_TAG_TERMS = MOST_WORDS
_MOST_BRIDGED = 2  # stop words inside a phrase
_SENTENCE_WORDS = 8
_WITH_A_HOLE = 0.7  # what is left of a headline's merit
_SPACE, _HASH, _AT = b" #@"


class _Words(NamedTuple):
    """The words of all texts in order. Text i has those of `offsets[i]:offsets[i + 1]`."""

    offsets: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    forms: NDArray[np.int64]  # a hash of the word as typed
    terms: NDArray[np.int64]  # a hash of its term, or 0 if it has none or several
    lowered: NDArray[np.int64]  # a hash of the word in lower case
    data: NDArray[np.uint8]
    numbers: NDArray[np.int32]  # its row in `parts`
    parts: NDArray[
        np.int64
    ]  # the first terms of each distinct word, of which a hashtag has several


class _Topics(NamedTuple):
    text_offsets: NDArray[np.int64]
    keyword_offsets: NDArray[np.int64]
    keywords: NDArray[np.int64]  # as terms, best first
    written: NDArray[np.int64]  # a hash of each as it is written


def name_topics(
    texts: pa.ListArray, keywords: pa.ListArray, options: TextOptions
) -> tuple[pa.Array, pa.Array]:
    """Each topic's label and headline, from some of its texts and its keywords, best first.

    >>> texts = ["Paper mill on fire! https://t.co/x #news", "RT @a: Paper mill fire"]
    >>> names = name_topics(pa.array([texts]), pa.array([["fire", "mill"]]), TextOptions())
    >>> [name[0].as_py() for name in names]
    ['Paper mill, fire', 'Paper mill on fire!']
    """
    keywords = pa.array(map(without_misspellings, keywords.to_pylist()), keywords.type)
    flat = unescaped(pc.utf8_slice_codeunits(texts.flatten(), 0, READ_CHARACTERS), options.rules)
    encoded = as_utf8(flat)
    spans = scan(encoded, options.rules)
    numbers, firsts = Numbering(room=len(flat)).number(spans.keys)
    typed = copy_out(encoded, spans.starts[firsts], spans.ends[firsts])
    parts = _first_terms(pa.concat_arrays([typed, keywords.flatten()]), options)
    terms = parts[:, 0] * (parts[:, 1] == 0)
    words = _Words(
        *spans,
        terms[numbers],
        hash_strings(pc.utf8_lower(typed))[numbers],
        encoded.data,
        numbers,
        parts,
    )
    topics = _Topics(
        _offsets(texts), _offsets(keywords), terms[len(typed) :], hash_strings(keywords.flatten())
    )

    phrases = _find_phrases(words, topics)
    found = phrases[..., 1] > 0
    written = copy_out(encoded, *(phrases[..., side][found].astype(np.int32) for side in (0, 1)))
    offsets = np.append(0, np.cumsum(found.sum(axis=1)))
    labels = pc.binary_join(pa.ListArray.from_arrays(offsets, written), ", ")
    labels = pc.replace_substring_regex(pc.replace_substring(labels, "#", ""), "_+", " ")
    bare = pc.binary_join(pc.list_slice(keywords, 0, MOST_PHRASES), ", ")
    labels = pc.if_else(found.any(axis=1), labels, bare)
    best = copy_out(encoded, *_find_headlines(words, topics, encoded.offsets).T.copy())
    return labels, pa.array(map(as_headline, best.to_pylist()), pa.string())


def _offsets(lists: pa.ListArray) -> NDArray[np.int64]:
    offsets = lists.offsets.to_numpy().astype(np.int64)
    return offsets - offsets[0]


def _first_terms(words: pa.Array, options: TextOptions) -> NDArray[np.int64]:
    """A row of hashes for each word, padded with 0."""
    tokens, parts = tokenize(words, options), np.zeros((len(words), _TAG_TERMS), np.int64)
    for place in range(_TAG_TERMS):
        rows = np.flatnonzero(np.diff(tokens.offsets) > place)
        parts[rows, place] = tokens.term_hashes[tokens.word_ids[tokens.offsets[rows] + place]]
    return parts


@kernel
def _find_phrases(words: _Words, topics: _Topics) -> NDArray[np.int64]:
    """For each topic's phrases in reading order, their first and end bytes. The rest are 0."""
    count = len(topics.text_offsets) - 1
    phrases = np.zeros((count, MOST_PHRASES, 2), np.int64)
    for topic in range(count):
        first, end = topics.text_offsets[topic], topics.text_offsets[topic + 1]
        keywords = topics.keywords[
            topics.keyword_offsets[topic] : topics.keyword_offsets[topic + 1]
        ]
        # A use of a phrase: its text, its first and last words, and room to compare it by.
        uses, places = np.zeros((end - first, 5), np.int64), np.zeros(MOST_PHRASES)
        shown, shown_count, found = np.zeros(ENOUGH_WORDS + MOST_WORDS, np.int64), 0, 0
        for at in range(topics.keyword_offsets[topic], topics.keyword_offsets[topic + 1]):
            keyword = topics.keywords[at]
            if keyword and _has(shown[:shown_count], keyword):
                continue
            least = max(LEAST_SHARE * (end - first), min(2, end - first) if found else 1)
            size = _find_uses(words, topics, topic, at, False, uses)
            if size >= least:
                shown[shown_count], shown_count = keyword, shown_count + 1
                for _ in range(MOST_WORDS - 1):
                    size, term = _extend(words, uses[:size], shown[:shown_count], keywords)
                    if term:
                        shown[shown_count], shown_count = term, shown_count + 1
            else:
                # A hashtag names a topic only if the first keyword is seldom written out.
                size = 0 if found else _find_uses(words, topics, topic, at, True, uses)
                if size < least:
                    continue
                for term in words.parts[words.numbers[uses[0, 1]]]:
                    shown[shown_count], shown_count = term, shown_count + (term != 0)

            place = 0.0
            for use in uses[:size]:
                place += (use[1] - words.offsets[use[0]]) / size
                use[3] = 1
                for word in range(use[1], use[2] + 1):
                    use[3] = use[3] * 31 + words.forms[word]
            best, slot = uses[_commonest(uses[:size, 3])[0]], found
            while slot and places[slot - 1] > place:
                places[slot] = places[slot - 1]
                for side in range(2):
                    phrases[topic, slot, side] = phrases[topic, slot - 1, side]
                slot -= 1
            places[slot], found = place, found + 1
            phrases[topic, slot, 0] = words.starts[best[1]]
            phrases[topic, slot, 1] = words.ends[best[2]]
            if found == MOST_PHRASES or shown_count >= ENOUGH_WORDS:
                break
    return phrases


@inner_kernel
def _find_uses(
    words: _Words, topics: _Topics, topic: int, at: int, in_tags: bool, uses: NDArray[np.int64]
) -> int:
    """Note each text's first use of a keyword, in its sentences or `in_tags`. Count them."""
    size = 0
    for text in range(topics.text_offsets[topic], topics.text_offsets[topic + 1]):
        end = words.offsets[text + 1] if in_tags else _sentences_end(words, text)
        for word in range(words.offsets[text], end):
            is_part = in_tags and _has(words.parts[words.numbers[word]], topics.keywords[at] or 1)
            if is_part or _says(words, word, topics, at):
                uses[size, 0], uses[size, 1], uses[size, 2] = text, word, word
                size += 1
                break
    return size


@inner_kernel
def _extend(
    words: _Words, uses: NDArray[np.int64], shown: NDArray[np.int64], keywords: NDArray[np.int64]
) -> tuple[int, int]:
    """Lengthen a phrase by the word that half of its uses have beside it, or a third for a keyword.

    Those uses move to the front. Return how many there are, and the word's term or 0.
    """
    for use in uses:
        for side in range(2):
            word = _neighbour(words, use, side)
            is_new = word >= 0 and not _has(shown, words.terms[word])
            use[3 + side] = words.terms[word] + word - use[1 + side] if is_new else 0
    (before, votes_before), (after, votes_after) = _commonest(uses[:, 3]), _commonest(uses[:, 4])
    side, model = (1, after) if votes_after >= votes_before else (0, before)
    votes, agreed, size = max(votes_before, votes_after), uses[model, 3 + side], 0
    term = words.terms[_neighbour(words, uses[model], side)] if votes else 0
    if votes < max(2, len(uses) / (3 if _has(keywords, term) else 2)):
        return len(uses), 0
    for use in uses:
        if use[3 + side] == agreed:
            use[1 + side] = _neighbour(words, use, side)
            for column in range(3):
                uses[size, column] = use[column]
            size += 1
    return size, term


@inner_kernel
def _neighbour(words: _Words, use: NDArray[np.int64], side: int) -> int:
    """The next word with a term before (0) or after (1) a use, if only spaces lead to it, or -1."""
    word, step = use[1 + side], 2 * side - 1
    for _ in range(_MOST_BRIDGED + 1):
        word += step
        later = word + 1 - side
        if not words.offsets[use[0]] < later < words.offsets[use[0] + 1]:
            return -1
        gap = words.starts[later] - words.ends[later - 1]
        if gap > 1 or (gap == 1 and words.data[words.ends[later - 1]] != _SPACE):
            return -1
        if words.data[words.starts[word]] == _HASH:
            return -1
        if words.terms[word]:
            return word
    return -1


@inner_kernel
def _commonest(values: NDArray[np.int64]) -> tuple[int, int]:
    """The place of the first commonest value but 0, and its count."""
    best, most = 0, 0
    for at in range(len(values)):
        count = 0
        for other in values[at:]:
            count += other == values[at]
        if values[at] and count > most:
            best, most = at, count
    return best, most


@inner_kernel
def _has(values: NDArray[np.int64], wanted: int) -> bool:
    found = False
    for value in values:
        found |= value == wanted
    return found


@kernel
def _find_headlines(words: _Words, topics: _Topics, bounds: NDArray[np.int32]) -> NDArray[np.int32]:
    """The first and end bytes, less trailing hashtags, of each topic's best text.

    That has the first keywords in the fewest words, but enough to be a sentence.
    """
    headlines = np.zeros((len(topics.text_offsets) - 1, 2), np.int32)
    for topic in range(len(headlines)):
        start, stop, best = topics.keyword_offsets[topic], topics.keyword_offsets[topic + 1], -1.0
        for text in range(topics.text_offsets[topic], topics.text_offsets[topic + 1]):
            first, end = words.offsets[text], _sentences_end(words, text)
            merit = 0.1
            for at in range(start, stop):
                is_said = False
                for word in range(first, end):
                    is_said |= _says(words, word, topics, at)
                merit += is_said / (at - start + 4)
            merit *= min(1, (end - first) / _SENTENCE_WORDS) / np.sqrt(
                end - first + 2 * _SENTENCE_WORDS
            )
            for word in range(first + 2, end):  # without its handles, a sentence has holes
                for at in range(words.ends[word - 1], words.starts[word]):
                    merit *= _WITH_A_HOLE if words.data[at] == _AT else 1
            if merit > best:
                is_cut = first < end < words.offsets[text + 1]
                headlines[topic, 0], best = bounds[text], merit
                headlines[topic, 1] = words.starts[end] if is_cut else bounds[text + 1]
    return headlines


@inner_kernel
def _sentences_end(words: _Words, text: int) -> int:
    """The first of a text's trailing hashtags. One straight after a stop word is no such."""
    first, end = words.offsets[text], words.offsets[text + 1]
    last = end
    while last > first and words.data[words.starts[last - 1]] == _HASH:
        last -= 1
    if first < last < end and words.starts[last] == words.ends[last - 1] + 1:
        last += words.parts[words.numbers[last - 1], 0] == 0
    return last


@inner_kernel
def _says(words: _Words, word: int, topics: _Topics, at: int) -> bool:
    """Whether a word is a keyword. Alone, one may be taken for another language's stop word."""
    term = topics.keywords[at]
    return words.terms[word] == term if term else words.lowered[word] == topics.written[at]
