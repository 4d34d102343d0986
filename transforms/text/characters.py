"""What part each Unicode character can play in a word."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from transforms.text.cached import cached_array

# Kinds from DIGIT on can start a word. A word never mixes two of the kinds after DIGIT.
OTHER, SPACE, AT, HASH, HYPHEN, DASH, APOSTROPHE, INVISIBLE, MARK = range(9)
DIGIT, ALPHABET, ARABIC, HANGUL, OTHER_SCRIPT, UNSPACED, KATAKANA, HIRAGANA, HAN = range(9, 18)

# Later planes hold only tags, variation selectors and private characters.
LAST_CHARACTER = 0x3FFFF

_SCRIPTS = {
    "LATIN": ALPHABET,
    "GREEK": ALPHABET,
    "CYRILLIC": ALPHABET,
    "ARABIC": ARABIC,
    "HANGUL": HANGUL,
    "THAI": UNSPACED,
    "LAO": UNSPACED,
    "KHMER": UNSPACED,
    "MYANMAR": UNSPACED,
    "KATAKANA": KATAKANA,
    "KATAKANA-HIRAGANA": KATAKANA,
    "HIRAGANA": HIRAGANA,
    "CJK": HAN,
    "IDEOGRAPHIC": HAN,
}
_SIGNS = {
    AT: "@＠",
    HASH: "#＃",
    HYPHEN: "-‐‑－",
    DASH: "‒–−",
    APOSTROPHE: "'’‘ʼ`´＇",
    INVISIBLE: "\u00ad\u200c\u200d\u200e\u200f\u061c\u2060\ufeff",
    MARK: "ﾞﾟ",
    # Emoji that count as letters, ligatures of whole phrases, and signs that end a Thai word.
    OTHER: "ℹⓂ🈁🈂🈚🈯🈲🈳🈴🈵🈶🈷🈸🈹🈺🉐🉑㊗㊙ﷺﷻ\u20e3ๆฯ"
    # Chinese particles and pronouns, which are almost never part of a subject word.
    "的了是吗嗎呢吧啊呀哦嘛们們这這我你您她它很"
    # Japanese particles. A lone kanji before one is a noun; before other hiragana, half a verb.
    "がはをのにでともへや",
}


@cache
def character_kinds(rules: int) -> NDArray[np.uint8]:
    """The kind of every code point up to `LAST_CHARACTER`."""
    kinds = cached_array(_character_kinds, unicodedata.unidata_version).copy()
    if rules > 1:
        kinds[ord("₀") : ord("₉") + 1] = DIGIT
    return kinds


def _character_kinds() -> NDArray[np.uint8]:
    kinds = np.array([_kind(chr(code)) for code in range(LAST_CHARACTER + 1)], np.uint8)
    for kind, signs in _SIGNS.items():
        kinds[[ord(sign) for sign in signs]] = kind
    kinds[0x3131:0x318F] = OTHER  # loose Korean letters, which stand for laughter and tears
    kinds[0xFE00:0xFE10] = OTHER  # variation selectors
    return kinds


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace():
        return SPACE
    if category == "Nd":
        return DIGIT
    if category[0] == "M":
        return MARK
    if category[0] != "L" and category not in ("So", "Nl"):
        return OTHER
    # Bold, circled and full-width letters are letters. Signs such as ™ are not.
    plain = unicodedata.normalize("NFKC", character)
    if not plain[0].isalpha() or (category == "So" and len(plain) > 1):
        return OTHER
    return _SCRIPTS.get(unicodedata.name(plain[0], "").partition(" ")[0], OTHER_SCRIPT)
