"""The second text step: write out each hashtag as its words."""

import re
import unicodedata
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from transforms.numbering import Numbering
from transforms.strings import hash_strings
from transforms.text.borrowing import borrowed
from transforms.text.cleaning import RawWords
from transforms.text.hashtags import split_hashtags
from transforms.text.languages import CODES, SCRIPT_OF
from transforms.text.options import TextOptions
from transforms.text.spelling import (
    ACRONYMS,
    DIGIT,
    LONGEST_HASHTAG,
    is_plain_word,
    normal,
    replaced,
    with_numbers,
)

_SIGNS = re.compile("'[sS]$|['.,:&]")
_ORDINAL = re.compile(r" (?<=\d )(st|nd|rd|th|s)\b")
# In a hashtag, covid 19, 5 g and h 1 n 1 are names, but back 2 school is a sentence.
_NAME_PARTS = re.compile(r" (?:(?=\d\d?\b)(?<=[a-z] )(?![24] [a-z]{2})|(?<=\d )(?=[a-z]\b))")
_SCRAP = re.compile(r"([a-z]) ([a-z]{3}) (\d\d)\b")  # as in corona vid 19
_COLOUR = re.compile(r"(?i)(?![a-f]{3,}\d+$)(?=.*\d)[0-9a-f]{6}")  # ff0000, but not BBC100


def split_tags(raw: RawWords, options: TextOptions) -> RawWords:
    """Each hashtag keeps its sign, and gets lower-case words with spaces between them.

    >>> from transforms.text.cleaning import clean
    >>> split_tags(clean(pa.array(["Closed #riverflood"])), TextOptions()).lists().to_pylist()
    [['Closed', '#river flood']]
    """
    is_tag = pc.or_(pc.starts_with(raw.distinct, "#"), pc.starts_with(raw.distinct, "＃"))
    if not is_tag.true_count:
        return raw
    with borrowed(TagCache, options) as cache:
        split = cache.split(raw.distinct.filter(is_tag))
    return replace(raw, distinct=pc.replace_with_mask(raw.distinct, is_tag, split))


class TagCache:
    """Remembers how each hashtag was split."""

    def __init__(self, options: TextOptions) -> None:
        language = options.language
        self._english = language in (None, "en") or bool(SCRIPT_OF[CODES.index(language)])
        self._options, self._stopped = options, frozenset(map(_bare, options.stopwords))
        self._tags, self._splits = Numbering(), pa.array([], pa.string())

    @property
    def size(self) -> int:
        return self._splits.nbytes + 24 * self._tags.size

    def split(self, tags: pa.Array) -> pa.Array:
        numbers, firsts = self._tags.number(hash_strings(tags))
        if len(firsts):
            signed = pc.binary_join_element_wise("#", self._words(tags.take(firsts)), "")
            self._splits = pa.concat_arrays([self._splits, signed])
        return self._splits.take(numbers)

    def _words(self, tags: pa.Array) -> pa.Array:
        # Most hashtags are plain letters, which need no Python of their own.
        bodies = pc.utf8_slice_codeunits(tags, 1)
        is_plain = pc.and_(is_plain_word(bodies), not self._stopped)
        is_other = pc.invert(is_plain)
        plain = split_hashtags(bodies.filter(is_plain).to_pylist(), english=self._english)
        others = self._words_of_each([normal(tag) for tag in tags.filter(is_other).to_pylist()])
        return replaced(replaced(bodies, is_plain, plain), is_other, others)

    def _words_of_each(self, tags: list[str]) -> list[str]:
        stopped = self._stopped
        bodies = ["" if stopped and _bare(tag) in stopped else _body(tag) for tag in tags]
        acronyms, numbers = ACRONYMS[self._options.rules], self._options.numbers
        if self._options.rules > 1:
            bodies = ["" if _COLOUR.fullmatch(body) else body for body in bodies]
        splits = split_hashtags(bodies, english=self._english)
        if self._options.rules > 1:
            splits = [_without_scraps(*pair) for pair in zip(splits, bodies, strict=True)]
        return [
            acronyms.get(tag) or (words if body.isalpha() else _digits_read(words, numbers))
            for tag, body, words in zip(tags, bodies, splits, strict=True)
        ]


def _bare(text: str) -> str:
    """Only the letters and digits, by which a stop word is matched with a whole hashtag."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _body(tag: str) -> str:
    body = tag[1:] if len(tag) <= 1 + LONGEST_HASHTAG else ""
    return body if body.isalnum() else _SIGNS.sub("", body).replace("-", " ")


def _without_scraps(words: str, body: str) -> str:
    """Undo a guessed cut that would make a name of a number and the few letters before it."""
    scrap = _SCRAP.search(words)
    is_guessed = scrap and body.count(scrap[1] + scrap[2] + scrap[3])  # no capital or _ marks it
    return words[: scrap.start(2) - 1] + words[scrap.start(2) :] if scrap and is_guessed else words


def _digits_read(words: str, numbers: bool) -> str:
    if not DIGIT.search(words):
        return words
    words = _ORDINAL.sub("", " ".join(words.split()))
    if numbers:
        parts = _NAME_PARTS.sub("", words).split()
        return " ".join([with_numbers(part) if part[0].isdigit() else part for part in parts])
    return DIGIT.sub("", words)
