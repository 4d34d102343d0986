"""Find the raw tokens of texts in their UTF-8 bytes, passing over links and handles."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint32, uint64
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, lean_kernel
from transforms.strings import Utf8
from transforms.text.addresses import handle_end, link_at
from transforms.text.bytewise import (
    Bytes,
    byte_at,
    character_at,
    is_ascii_digit,
    is_ascii_letter,
    is_capital,
    packed,
)
from transforms.text.characters import (
    ALPHABET,
    APOSTROPHE,
    AT,
    DASH,
    DIGIT,
    HAN,
    HASH,
    HIRAGANA,
    HYPHEN,
    INVISIBLE,
    MARK,
    OTHER,
    UNSPACED,
    character_kinds,
)
from transforms.text.options import RULES

_DOT, _COMMA, _COLON, _SLASH, _UNDERSCORE, _AMPERSAND, _MINUS, _PLUS = b".,:/_&-+"
_SPACE, _A, _Z, _DOLLAR, _HASH = b" az$#"
_US, _WHO, _IT = map(int.from_bytes, b"US WHO IT".split())
_INNEN, _EN, _LONG_VOWEL = map(int.from_bytes, "innen en ー".encode().split())
_GENDER_SIGNS = tuple(int.from_bytes(sign.encode()) for sign in ":*_/·")
_FORMULA_SIGNS = tuple(b"=<>^_\\")
_LONGEST_TICKER = 5
_KEY_START, _KEY_FACTOR = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


class TokenSpans(NamedTuple):
    """Text i has tokens `offsets[i]:offsets[i + 1]`. Equal tokens have equal keys."""

    offsets: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    keys: NDArray[np.int64]


def scan(texts: Utf8, rules: int = RULES) -> TokenSpans:
    """Words as typed, hashtags with their sign, and overlapping pairs of Chinese characters."""
    most = texts.offsets[-1] - texts.offsets[0]  # pages that stay unwritten cost no memory
    found = TokenSpans(
        np.zeros(len(texts.offsets), np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.int64),
    )
    count = _scan(texts, character_kinds(rules), rules > 1, found)
    return TokenSpans(found.offsets, found.starts[:count], found.ends[:count], found.keys[:count])


@lean_kernel
def _scan(texts: Utf8, kinds: Bytes, signed: bool, found: TokenSpans) -> int:
    """With `signed`, words such as C++, $F and Lehrer:innen keep their signs."""
    count = 0
    for row in range(len(texts.offsets) - 1):
        base = texts.offsets[row]
        text = texts.data[base : texts.offsets[row + 1]]
        at = paired_until = int64(0)
        while at < len(text):
            start, key = at, int64(_KEY_START)
            while is_ascii_letter(byte_at(text, at)):
                key, at = _mixed(key, byte_at(text, at)), at + 1
            # Most tokens are plain letters before a space, and no pronoun in capitals.
            if at > start and byte_at(text, at) == _SPACE and byte_at(text, at - 1) >= _A:
                slot = uint32(count)
                found.starts[slot], found.ends[slot], found.keys[slot] = (
                    base + start,
                    base + at,
                    key,
                )
                at, count = at + 1, count + 1
                continue
            at = start
            kind, after = character_at(text, kinds, at)
            tagged = kind == HASH
            if tagged:
                at = after
                kind, after = character_at(text, kinds, at)
                if kind >= UNSPACED or kind < DIGIT:
                    continue
            if signed and byte_at(text, at) == _DOLLAR and _cashtag_end(text, kinds, at) > 0:
                at = end = _cashtag_end(text, kinds, at)
                key = _key(text, start, end)
            elif kind < DIGIT or kind == HIRAGANA:  # hiragana are mostly particles and endings
                at = handle_end(text, kinds, after) if kind == AT else after
                continue
            elif kind == HAN:
                following, end = character_at(text, kinds, after)
                at = after
                if following != HAN:
                    if paired_until == after or following == HIRAGANA:
                        continue
                    end = after
                paired_until = end
                key = _key(text, start, end)
            else:
                end, key = _word(text, kinds, at, max(kind, ALPHABET), tagged, signed)
                at = end + (byte_at(text, end) == _SPACE)
                if byte_at(text, start) < _A and _is_shouted_pronoun(text, start, end, signed):
                    continue
                if kind <= ALPHABET and at == end:
                    size = _language_signs(text, start + tagged, end)
                    if signed and size:
                        start, at = start + tagged, end + size
                        end, key = at, _key(text, start, at)
                    link_start, link_end = link_at(text, kinds, start, end)
                    if link_end > end:
                        at, end = link_end, link_start
                        if end <= start + tagged:
                            continue
                        key = _key(text, start, end)
            slot = uint32(count)
            found.starts[slot], found.ends[slot], found.keys[slot] = base + start, base + end, key
            count += 1
        found.offsets[row + 1] = count
    return count


@inner_kernel
def _mixed(key: int, byte: int) -> int:
    return int64(uint64(key ^ byte) * uint64(_KEY_FACTOR))


@inner_kernel
def _key(text: Bytes, start: int, end: int) -> int:
    key = int64(_KEY_START)
    for at in range(start, end):
        key = _mixed(key, byte_at(text, at))
    return key


@inner_kernel
def _word(
    text: Bytes, kinds: Bytes, at: int, script: int, tagged: bool, signed: bool
) -> tuple[int, int]:
    """The end and the key of a word. A sign belongs to it only if more of the word follows."""
    key = int64(_KEY_START + (tagged << 40))
    part_start, previous = at, int64(OTHER)
    while True:
        byte = byte_at(text, at)
        while script == ALPHABET and is_ascii_letter(byte):
            key, at, previous = _mixed(key, byte), at + 1, script
            byte = byte_at(text, at)
        while byte >> 5 == 0b110:  # the two bytes of a letter in Arabic, Cyrillic and the like
            second = byte_at(text, at + 1)
            if kinds[uint64((byte & 0x1F) << 6 | second & 0x3F)] != script:
                break
            key, at, previous = _mixed(_mixed(key, byte), second), at + 2, script
            byte = byte_at(text, at)
        if byte <= _SPACE:
            return at, key
        kind, after = character_at(text, kinds, at)
        if not (kind in (script, MARK) or (kind == DIGIT and (tagged or script == ALPHABET))):
            following, beyond = character_at(text, kinds, after)
            if following != script and not (following == DIGIT and script == ALPHABET):
                joins = tagged and byte == _UNDERSCORE and following == DIGIT
            elif previous == DIGIT and following == DIGIT:
                joins = kind in (HYPHEN, DASH) or byte in (_DOT, _COMMA, _COLON)
            elif byte in (_DOT, _AMPERSAND):  # U.K., R&D and AT&T, but not food&water
                short = at - part_start <= 1 + (byte == _AMPERSAND)
                joins = short and script == ALPHABET and previous == following
                joins = joins and character_at(text, kinds, beyond)[0] < DIGIT
            else:
                joins = kind in (HYPHEN, APOSTROPHE, INVISIBLE) and script < UNSPACED
                joins = joins or (tagged and byte == _UNDERSCORE)
            if not joins:
                if not (signed and previous != DIGIT and script == ALPHABET):
                    return at, key
                after = _inner_sign_end(text, at, after, tagged)
                if not after:
                    return at, key
            part_start = after
        while at < after:
            key, at = _mixed(key, byte_at(text, at)), at + 1
        previous = kind


@inner_kernel
def _inner_sign_end(text: Bytes, at: int, after: int, tagged: bool) -> int:
    """The end of the sign in #COVID__19, COVIDー19 or Lehrer:innen, or 0 for any other."""
    sign = packed(text, at, after, int64(0))
    if sign == _LONG_VOWEL:  # Japanese keyboards give it for a hyphen
        return after * is_ascii_digit(byte_at(text, after))
    if tagged:
        return after * (sign == _UNDERSCORE == byte_at(text, after))
    if sign not in _GENDER_SIGNS or packed(text, max(at - 2, 0), at, int64(0)) == _EN:
        return 0  # außen/innen are two words
    after += sign == _SLASH and byte_at(text, after) == _MINUS
    return after * (packed(text, after, after + 5, int64(0)) == _INNEN)


@inner_kernel
def _language_signs(text: Bytes, start: int, end: int) -> int:
    """How many signs follow the letter in C++ or F#."""
    if end - start != 1 or not is_ascii_letter(byte_at(text, start)):
        return 0
    sign, following = byte_at(text, end), byte_at(text, end + 1)
    if sign == _PLUS == following:
        return 2
    return sign == _HASH and following < 0x80 and not is_ascii_letter(following)


@lean_kernel
def _cashtag_end(text: Bytes, kinds: Bytes, at: int) -> int:
    """The end of $F or $NOW, or 0 for an amount or for LaTeX's $N$ and $N = 3$."""
    end = at + 1
    while is_capital(byte_at(text, end)):
        end += 1
    sign = byte_at(text, end + (byte_at(text, end) == _SPACE))
    is_formula = sign in _FORMULA_SIGNS or byte_at(text, end) in (_DOLLAR, _PLUS, _MINUS, ord("("))
    is_whole = character_at(text, kinds, end)[0] < MARK
    is_whole = is_whole and not (at > 0 and is_ascii_letter(byte_at(text, at - 1)))
    return end * (1 < end - at <= 1 + _LONGEST_TICKER and is_whole and not is_formula)


@inner_kernel
def _is_shouted_pronoun(text: Bytes, start: int, end: int, signed: bool) -> bool:
    """Whether this is US, WHO or IT among capitals, where it is unlikely to be a name."""
    word = packed(text, start, end, int64(0)) if end - start <= 3 else 0
    if word not in (_US, _WHO):
        return signed and word == _IT and _is_shouted_it(text, start, end)
    capitals = 0
    for at in range(max(start - 10, 0), end + 10):
        if _A <= byte_at(text, at) <= _Z:
            return False
        capitals += is_ascii_letter(byte_at(text, at))
    return capitals > end - start


@lean_kernel
def _is_shouted_it(text: Bytes, start: int, end: int) -> bool:
    """Whether this is the IT of GET IT NOW or KNEW IT!, and not that of NHS IT staff."""
    if byte_at(text, end) == _SPACE and is_ascii_letter(byte_at(text, end + 1)):
        return is_capital(byte_at(text, end + 1)) and is_capital(byte_at(text, end + 2))
    return (
        start > 2 and is_capital(byte_at(text, start - 2)) and is_capital(byte_at(text, start - 3))
    )
