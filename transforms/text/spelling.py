"""From a raw token to the words it holds, as a keyword would show them."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.text.lexicon import UNKNOWN, cost_of
from transforms.text.unspaced import split_unspaced

LONGEST_WORD = 50
LONGEST_HASHTAG = 140

# Invisible characters, Hebrew and Arabic vowel signs, and the Arabic stretching stroke. The
# zero-width non-joiner stays, as it is part of Persian spelling.
_DECORATIONS = [
    *map(ord, "\u00ad\u200d\u200e\u200f\u061c\u2060\ufeff\u0640\u0670"),
    *range(0x591, 0x5C8),
    *range(0x610, 0x61B),
    *range(0x64B, 0x660),
    *range(0x6D6, 0x6EE),
    *range(0x8D3, 0x900),
]
_REGULAR = str.maketrans("ʼ’‘`‐‒–−İ", "''''----I") | dict.fromkeys(_DECORATIONS)
_IRREGULAR = re.compile(f"[{''.join(map(chr, _REGULAR))}]")
_SEVERAL_WORDS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_STRETCHED = re.compile(r"(\w)\1\1+")
# Written in lower case, these would be function words.
ACRONYMS = dict.fromkeys(["US", "#US", "U.S", "u.s", "#U.S"], "u.s.")
ACRONYMS |= dict.fromkeys(["WHO", "#WHO", "W.H.O"], "w.h.o.")
# English contractions and Turkish case endings, then French and Italian elisions.
_CLITIC = re.compile(
    r"'(s|d|m|re|ve|ll|n?[dt][ae](n|ki)?|n?[ıiuü]n|[ny]?[aeıiuü]|y?l[ae]r?)(?=$|[ '-])"
)
_ELISION = re.compile(r"^([cdjlmnst]|un|\w*qu|(?:a|da|de|ne|su|que)ll|quest)'(?=[aeiouhyà-ü])")
DIGIT = re.compile(r"\d")
_SCORE = re.compile(r"\d\d?-\d\d?")
_QUANTITY = re.compile(
    r"^(?!\d[dg]\b)\d[\d.,:'-]*((st|nd|rd|th|am|pm|bn|km|kg|mph|[hy]rs?|mins?|h\d+|\w)\b[\d.,:-]*)?"
)


def spell(tokens: pa.Array, *, numbers: bool) -> pa.Array:
    """The lower-case words of each raw word or split hashtag, with spaces between them."""
    # Most are plain words or hashtags, which need no Python of their own.
    is_other = pc.invert(pc.or_(is_plain_word(tokens), pc.starts_with(tokens, "#")))
    typed = map(normal, tokens.filter(is_other).to_pylist())
    others = [ACRONYMS.get(token) or _words_of(token, numbers) for token in typed]
    spelled = replaced(pc.ascii_ltrim(pc.ascii_lower(tokens), "#"), is_other, others)
    is_stretched = _has_a_triple_letter(spelled)
    stretched = (words.split() for words in spelled.filter(is_stretched).to_pylist())
    return replaced(spelled, is_stretched, [" ".join(map(_unstretched, w)) for w in stretched])


def is_plain_word(tokens: pa.Array) -> pa.Array:
    """Which are only the letters a to z, in any case, and no acronym."""
    is_short = pc.less_equal(pc.binary_length(tokens), LONGEST_WORD)
    is_acronym = pc.is_in(tokens, pa.array(list(ACRONYMS)))
    return pc.and_not(pc.and_(is_short, pc.ascii_is_alpha(tokens)), is_acronym)


def replaced(strings: pa.Array, mask: pa.Array, others: list[str]) -> pa.Array:
    return pc.replace_with_mask(strings, mask, pa.array(others, pa.string()))


def normal(token: str) -> str:
    """A token in Unicode's plainest form, with one kind of apostrophe and one of hyphen."""
    if token.isascii():
        return token.replace("`", "'")
    # Normalization would turn ´ into a space and an accent.
    token = unicodedata.normalize("NFKC", token.replace("´", "'"))
    return token.translate(_REGULAR) if _IRREGULAR.search(token) else token


def _words_of(token: str, numbers: bool) -> str:
    if token >= "\u0e00" and _SEVERAL_WORDS.match(token):
        return split_unspaced(token)
    word = token.lower() if len(token) <= LONGEST_HASHTAG else ""
    if word.isalpha():
        return word
    if "'" in word:
        word = _CLITIC.sub("", _ELISION.sub(r"\1' ", word))
    if DIGIT.search(word):
        return with_numbers(word) if numbers else _without_numbers(word)
    return word.replace(".", "")


def with_numbers(word: str) -> str:
    if not word.isascii():
        word = DIGIT.sub(lambda digit: str(int(digit[0])), word)
    if _SCORE.fullmatch(word):
        return word
    return _QUANTITY.sub("", word)


def _without_numbers(word: str) -> str:
    parts = re.split(r"[\d.,:]+", _QUANTITY.sub("", word))
    return " ".join(part.strip("-") for part in parts)


def _has_a_triple_letter(lines: pa.Array) -> pa.Array:
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py()
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    triples = (codes[2:] == codes[1:-1]) & (codes[2:] == codes[:-2]) & (codes[2:] >= ord("a"))
    found = np.zeros(len(lines), np.bool_)
    found[np.searchsorted(np.flatnonzero(codes == ord("\n")), np.flatnonzero(triples))] = True
    return pa.array(found)


def _unstretched(word: str) -> str:
    """Write goooal as goal and coooool as cool, but leave AAAI and Schifffahrt."""
    single, double = _STRETCHED.sub(r"\1", word), _STRETCHED.sub(r"\1\1", word)
    if single == word or not word.isalpha() or len(word) > LONGEST_HASHTAG:
        return word
    best = min(single, double, key=cost_of)
    may_be_meant = word.isascii() and len(word) - len(single) == 2
    is_abbreviation = len(word) <= 4 and not word.endswith(3 * word[-1])
    return word if may_be_meant and (is_abbreviation or cost_of(best) == UNKNOWN) else best
