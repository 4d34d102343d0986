"""From a raw token to the words it holds, as a keyword would show them."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.text.languages import stop_words
from transforms.text.lexicon import UNKNOWN, cost_of
from transforms.text.options import TextOptions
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
ACRONYMS = {
    1: dict.fromkeys(["US", "#US", "U.S", "u.s", "#U.S"], "u.s.")
}  # by edition of the rules
ACRONYMS[1] |= dict.fromkeys(["WHO", "#WHO", "W.H.O"], "w.h.o.")
ACRONYMS[2] = ACRONYMS[1] | dict.fromkeys(["IT", "#IT", "I.T"], "i.t.")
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
# 2FA and 5-HT are names, and 5PM and 2ND are not.
_NAME_AFTER_DIGIT = re.compile(
    r"[48]K|\d-?(?!(ST|ND|RD|TH|AM|PM|BN|K[MG]|[MGT]B|[HY]RS?)$)[A-Z]{2}"
)
_NUMBERED_NAME = re.compile(r"([^\W\d].*\d)-([^\W\d]{3,})")
# The b of Python's b'bytes', and the sign of Lehrer:innen.
_INNER_SIGN = re.compile(r"^b'|(?:[:*_·]|/-?)(?=innen)")
_PREFIXES = frozenset(
    """al anti auto bi co counter cross cyber de eco el ex hi inter intra macro micro mid mini multi
    neo no non off on over post pre pro pseudo quasi re self semi sub super trans un under up
    vice""".split()  # noqa: SIM905
)
# What ends a compound adjective, whose capitals are only those of a title.
_MODIFIER = re.compile(r"\w{3,}ed|led|driven|aware|free|like|wide|level|scale|specific|dimensional")
_CASELESS = "[ء-غف-يپچژکگھہیےٹڈڑں]+|[ँ-नप-रलव-हा-्]+|[அ-ஓக-ஹா-ூ்]+|[一-鿿]+"
# Tokens that need only lower case and the loss of 's: a possessive, a compound that is no pair of
# names, and letters that are in their normal form.
_SIMPLE = "|".join(
    [
        "[A-Za-z]{3,}['’]s",
        "[a-z]+(?:-[A-Za-z]+)+|[A-Z][a-z]+(?:-[a-z]+)+",
        "[A-Z]?[a-zà-öø-ÿğış]+",
    ]
)
_VOWEL_SIGNS = "\u0640\u064b-\u0652"  # and the stretching stroke
_NAME_WITH_DIGITS = "[A-Za-z]+[0-9][A-Za-z0-9]*"


def spell(tokens: pa.Array, options: TextOptions) -> pa.Array:
    """The lower-case words of each raw word or split hashtag, with spaces between them."""
    # Most are plain words or hashtags, which need no Python of their own.
    is_other = pc.invert(pc.or_(is_plain_word(tokens), pc.starts_with(tokens, "#")))
    spelled = pc.ascii_ltrim(pc.ascii_lower(tokens), "#")
    spelled = pc.replace_with_mask(
        spelled, is_other, _spell_others(tokens.filter(is_other), options)
    )
    is_stretched = _has_a_triple_letter(spelled)
    stretched = (words.split() for words in spelled.filter(is_stretched).to_pylist())
    return replaced(spelled, is_stretched, [" ".join(map(_unstretched, w)) for w in stretched])


def _spell_others(tokens: pa.Array, options: TextOptions) -> pa.Array:
    """Most words of a script without capitals stay as they are."""
    tokens = _without_vowel_signs(tokens)
    is_short = pc.less_equal(pc.binary_length(tokens), LONGEST_WORD)
    is_typed = pc.invert(pc.and_(pc.match_substring_regex(tokens, f"^(?:{_CASELESS})$"), is_short))
    return pc.replace_with_mask(tokens, is_typed, _spell_typed(tokens.filter(is_typed), options))


def _spell_typed(tokens: pa.Array, options: TextOptions) -> pa.Array:
    """Arrow takes the commonest kinds, and Python the rest."""
    is_number = pc.match_substring_regex(tokens, r"^\d(?:[\d.,:]*|[\d.,:]+[a-z])$")
    is_short = pc.less_equal(pc.binary_length(tokens), LONGEST_WORD)
    pattern = f"{_SIMPLE}|{_NAME_WITH_DIGITS}" if options.numbers else _SIMPLE
    is_simple = pc.and_(pc.match_substring_regex(tokens, f"^(?:{pattern})$"), is_short)
    simple = pc.ascii_lower(tokens)
    for ending in ("'s", "’s"):
        simple = pc.replace_substring(simple, ending, "")
    is_rest = pc.invert(pc.or_(is_number, is_simple))
    typed = [normal(token) for token in tokens.filter(is_rest).to_pylist()]
    acronyms, numbers = ACRONYMS[options.rules], options.numbers
    if options.rules == 1:
        rest = [acronyms.get(token) or _words_of(token, numbers) for token in typed]
    else:
        rest = [acronyms.get(token) or _signed_words_of(token, numbers) for token in typed]
    return replaced(pc.if_else(is_number, "", simple), is_rest, rest)


def _without_vowel_signs(tokens: pa.Array) -> pa.Array:
    """What `normal` would do to an Arabic word that has them, without Python."""
    is_signed = pc.match_substring_regex(tokens, f"^(?:[ء-غف-ي]+[{_VOWEL_SIGNS}]+)+[ء-غف-ي]*$")
    bare = pc.replace_substring_regex(tokens.filter(is_signed), f"[{_VOWEL_SIGNS}]+", "")
    return pc.replace_with_mask(tokens, is_signed, bare)


def is_plain_word(tokens: pa.Array) -> pa.Array:
    """Which are only the letters a to z, in any case, and no acronym."""
    is_short = pc.less_equal(pc.binary_length(tokens), LONGEST_WORD)
    is_acronym = pc.is_in(tokens, pa.array(list(ACRONYMS[2])))
    return pc.and_not(pc.and_(is_short, pc.ascii_is_alpha(tokens)), is_acronym)


def replaced(strings: pa.Array, mask: pa.Array, others: list[str]) -> pa.Array:
    return pc.replace_with_mask(strings, mask, pa.array(others, pa.string())) if others else strings


def normal(token: str) -> str:
    """A token in Unicode's plainest form, with one kind of apostrophe and one of hyphen."""
    if token.isascii():
        return token.replace("`", "'")
    # Normalization would turn ´ into a space and an accent.
    token = unicodedata.normalize("NFKC", token.replace("´", "'"))
    if "ー" in token and token[0] < "\u3000":  # not in a Japanese word, where it is a letter
        token = token.replace("ー", "-")
    return token.translate(_REGULAR) if _IRREGULAR.search(token) else token


def _signed_words_of(token: str, numbers: bool) -> str:
    """`_words_of`, after the rules that look at signs and capitals."""
    if token.isalpha():
        return _words_of(token, numbers)
    if token.startswith("$"):  # a ticker needs its sign only where it would be dropped without
        ticker = token[1:].lower()
        return f"${ticker}" if stop_words(2).stops.get(ticker, 0) & 1 or len(ticker) < 2 else ticker
    if numbers and len(token) < 5 and _NAME_AFTER_DIGIT.fullmatch(token):
        return token.lower()
    if "innen" in token or token.startswith("b'"):
        token = _INNER_SIGN.sub("", token)
    if "-" not in token:
        return _words_of(token, numbers)
    return " ".join(
        [ACRONYMS[2].get(part) or _words_of(part, numbers) for part in _names_in(token)]
    )


def _names_in(compound: str) -> list[str]:
    """The parts of US-China, UK-wide or COVID-19-related. Long-Term and Self-Care are one word."""
    if numbered := _NUMBERED_NAME.fullmatch(compound):
        return [numbered[1], numbered[2]]
    parts = compound.split("-")
    first, last = parts[0], parts[-1].partition("'")[0]
    if not "".join([*parts[:-1], last]).isalpha() or min(map(len, parts)) < 2:
        return [compound]
    if first.lower() in _PREFIXES or not first[0].isupper():
        return [compound]
    if any(part in ACRONYMS[2] for part in parts) or (first.isupper() and len(first) == 2):
        return parts
    are_names = all(part.istitle() or part.isupper() for part in [*parts[:-1], last])
    are_names = are_names and not _MODIFIER.fullmatch(last.lower())
    is_acronym = first.isupper() and last.islower()
    is_split = (are_names or is_acronym) and cost_of("".join(parts).lower()) == UNKNOWN
    return parts if is_split else [compound]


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
