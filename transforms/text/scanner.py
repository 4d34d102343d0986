"""Find the raw tokens of texts in their UTF-8 bytes, passing over links and handles."""

from typing import NamedTuple

import numpy as np
from numba import int64, uint32, uint64
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, lean_kernel
from transforms.strings import Utf8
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
    LAST_CHARACTER,
    MARK,
    OTHER,
    SPACE,
    UNSPACED,
    character_kinds,
)

Bytes = NDArray[np.uint8]

_DOT, _COMMA, _COLON, _SLASH, _UNDERSCORE, _AMPERSAND, _MINUS, _PLUS, _AT, _EQUALS = b".,:/_&-+@="
_QUERY, _SPACE, _ZERO, _NINE, _A, _Z = b"? 09az"
_LOWER_CASE_BIT = ord("a") ^ ord("A")
_HTTP, _HTTPS, _WWW, _US, _WHO = map(int.from_bytes, b"http https www US WHO".split())
# A name with no scheme and no path is a link only if it ends in one of these.
_DOMAINS = tuple(
    int.from_bytes(name)
    for name in b"com org net gov edu info biz io co uk eu fr ru jp cn br au ca nl tv ly".split()
)
_LONGEST_HOST = 100
_KEY_START, _KEY_FACTOR = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


class TokenSpans(NamedTuple):
    """Text i has tokens `offsets[i]:offsets[i + 1]`. Equal tokens have equal keys."""

    offsets: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    keys: NDArray[np.int64]


def scan(texts: Utf8) -> TokenSpans:
    """Words as typed, hashtags with their sign, and overlapping pairs of Chinese characters."""
    most = texts.offsets[-1] - texts.offsets[0]  # pages that stay unwritten cost no memory
    found = TokenSpans(
        np.zeros(len(texts.offsets), np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.int64),
    )
    count = _scan(texts, character_kinds(), found)
    return TokenSpans(found.offsets, found.starts[:count], found.ends[:count], found.keys[:count])


@lean_kernel
def _scan(texts: Utf8, kinds: Bytes, found: TokenSpans) -> int:
    count = 0
    for row in range(len(texts.offsets) - 1):
        base = texts.offsets[row]
        text = texts.data[base : texts.offsets[row + 1]]
        at = paired_until = int64(0)
        while at < len(text):
            start = at
            kind, after = _character(text, kinds, at)
            tagged = kind == HASH
            if tagged:
                at = after
                kind, after = _character(text, kinds, at)
                if kind >= UNSPACED or kind < DIGIT:
                    continue
            if kind < DIGIT or kind == HIRAGANA:  # hiragana are mostly particles and endings
                at = _handle_end(text, kinds, after) if kind == AT else after
                continue
            if kind == HAN:
                following, end = _character(text, kinds, after)
                at = after
                if following != HAN:
                    if paired_until == after or following == HIRAGANA:
                        continue
                    end = after
                paired_until = end
                key = _key(text, start, end)
            else:
                end, key = _word(text, kinds, at, max(kind, ALPHABET), tagged)
                at = end + (_byte(text, end) == _SPACE)
                if end - start <= 3 and _is_shouted_pronoun(text, start, end):
                    continue
                if kind <= ALPHABET and at == end:
                    link_start, link_end = _link(text, kinds, start, end)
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
def _byte(text: Bytes, at: int) -> int:
    return int64(text[uint64(at)]) if at < len(text) else 0


@inner_kernel
def _character(text: Bytes, kinds: Bytes, at: int) -> tuple[int, int]:
    """The kind of the character at a position, and where the next one starts."""
    code, after = _byte(text, at), at + 1
    if code >= 0x80:
        width = 2 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x7F >> width
        while after < at + width:
            code = code << 6 | _byte(text, after) & 0x3F
            after += 1
    return int64(kinds[uint64(min(code, LAST_CHARACTER))]), after


@inner_kernel
def _mixed(key: int, byte: int) -> int:
    return int64(uint64(key ^ byte) * uint64(_KEY_FACTOR))


@inner_kernel
def _key(text: Bytes, start: int, end: int) -> int:
    key = int64(_KEY_START)
    for at in range(start, end):
        key = _mixed(key, _byte(text, at))
    return key


@inner_kernel
def _is_ascii_letter(byte: int) -> bool:
    return uint64((byte | _LOWER_CASE_BIT) - _A) < uint64(26)


@inner_kernel
def _is_ascii_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@inner_kernel
def _word(text: Bytes, kinds: Bytes, at: int, script: int, tagged: bool) -> tuple[int, int]:
    """The end and the key of a word. A sign belongs to it only if more of the word follows."""
    key = int64(_KEY_START + (tagged << 40))
    part_start, previous = at, int64(OTHER)
    while True:
        byte = _byte(text, at)
        while script == ALPHABET and _is_ascii_letter(byte):
            key, at, previous = _mixed(key, byte), at + 1, script
            byte = _byte(text, at)
        if byte <= _SPACE:
            return at, key
        kind, after = _character(text, kinds, at)
        if not (kind in (script, MARK) or (kind == DIGIT and (tagged or script == ALPHABET))):
            following, beyond = _character(text, kinds, after)
            if following != script and not (following == DIGIT and script == ALPHABET):
                joins = tagged and byte == _UNDERSCORE and following == DIGIT
            elif previous == DIGIT and following == DIGIT:
                joins = kind in (HYPHEN, DASH) or byte in (_DOT, _COMMA, _COLON)
            elif byte in (_DOT, _AMPERSAND):  # U.K., R&D and AT&T, but not food&water
                short = at - part_start <= 1 + (byte == _AMPERSAND)
                joins = short and script == ALPHABET and previous == following
                joins = joins and _character(text, kinds, beyond)[0] < DIGIT
            else:
                joins = kind in (HYPHEN, APOSTROPHE, INVISIBLE) and script < UNSPACED
                joins = joins or (tagged and byte == _UNDERSCORE)
            if not joins:
                return at, key
            part_start = after
        while at < after:
            key, at = _mixed(key, _byte(text, at)), at + 1
        previous = kind


@inner_kernel
def _handle_end(text: Bytes, kinds: Bytes, at: int) -> int:
    """The end of name, name.bsky.social or name@server.example, after an @."""
    start = at
    while True:
        kind, after = _character(text, kinds, at)
        byte = _byte(text, at)
        if kind not in (ALPHABET, DIGIT, MARK) and byte != _UNDERSCORE:
            following = _byte(text, after)
            inside = _A <= following <= _Z or _is_ascii_digit(following)  # not a new sentence
            if not (at > start and inside and byte in (_DOT, _MINUS, _AT)):
                return at
        at = after


@inner_kernel
def _packed(text: Bytes, start: int, end: int, case_bit: int) -> int:
    """The last seven bytes of a range as one number."""
    packed = int64(0)
    for at in range(max(start, end - 7), end):
        packed = packed << 8 | _byte(text, at) | case_bit
    return packed


@inner_kernel
def _is_shouted_pronoun(text: Bytes, start: int, end: int) -> bool:
    """Whether this is US or WHO among capitals, where it is unlikely to be a name."""
    if _byte(text, start) >= _A or _packed(text, start, end, int64(0)) not in (_US, _WHO):
        return False
    capitals = 0
    for at in range(max(start - 10, 0), end + 10):
        if _A <= _byte(text, at) <= _Z:
            return False
        capitals += _is_ascii_letter(_byte(text, at))
    return capitals > end - start


@inner_kernel
def _link(text: Bytes, kinds: Bytes, start: int, end: int) -> tuple[int, int]:
    """The range of the link or mail address that begins in a word, or else the word's own."""
    lower, as_typed = int64(_LOWER_CASE_BIT), int64(0)
    if _byte(text, end) == _COLON and _byte(text, end + 1) == _SLASH:
        for size, scheme in ((4, _HTTP), (5, _HTTPS)):
            if _packed(text, max(start, end - size), end, lower) == scheme:
                return end - size, _path_end(text, kinds, end)
        if _byte(text, end + 2) == _SLASH:
            return start, _path_end(text, kinds, end)
    at, last_label, is_mail = end, as_typed, False
    while at < end + _LONGEST_HOST:
        byte = _byte(text, at)
        if not (_is_ascii_letter(byte) or _is_ascii_digit(byte)):
            following = _byte(text, at + 1)
            inside = _is_ascii_letter(following) or _is_ascii_digit(following)
            if not (inside and byte in (_DOT, _MINUS, _UNDERSCORE, _PLUS, _AT)):
                break
            is_mail = is_mail or byte == _AT
            last_label = at + 1 if byte == _DOT else as_typed if byte == _AT else last_label
        at += 1
    if not last_label:
        return start, end
    has_path = _byte(text, at) == _SLASH and at - last_label > 1 and _byte(text, last_label) >= _A
    is_known = _packed(text, last_label, at, as_typed) in _DOMAINS
    if has_path or is_mail or is_known or _packed(text, start, end, lower) == _WWW:
        return start, _path_end(text, kinds, at) if _byte(text, at) in (_SLASH, _QUERY) else at
    return start, end


@inner_kernel
def _path_end(text: Bytes, kinds: Bytes, at: int) -> int:
    """A link runs to the next space, or to text in another script that was typed against it."""
    may_leave_ascii = False
    while at < len(text):
        byte = _byte(text, at)
        kind, after = _character(text, kinds, at)
        is_foreign = byte >= 0x80 and kind != ALPHABET
        if kind == SPACE or (is_foreign and (kind == OTHER or not may_leave_ascii)):
            break
        may_leave_ascii = byte >= 0x80 or byte in (_SLASH, _MINUS, _UNDERSCORE, _EQUALS)
        at = after
    return at
