"""Where links, mail addresses and handles end, so that the scanner can pass over them."""

from numba import int64

from transforms.compiled import inner_kernel
from transforms.text.bytewise import (
    LOWER_CASE_BIT,
    Bytes,
    byte_at,
    character_at,
    is_ascii_digit,
    is_ascii_letter,
    packed,
)
from transforms.text.characters import ALPHABET, DIGIT, MARK, OTHER, SPACE

_DOT, _COLON, _SLASH, _UNDERSCORE, _MINUS, _PLUS, _AT, _EQUALS, _QUERY, _A, _Z = b".:/_-+@=?az"
_HTTP, _HTTPS, _WWW = map(int.from_bytes, b"http https www".split())
# A name with no scheme and no path is a link only if it ends in one of these.
_DOMAINS = tuple(
    int.from_bytes(name)
    for name in b"com org net gov edu info biz io co uk eu fr ru jp cn br au ca nl tv ly".split()
)
_LONGEST_HOST = 100


@inner_kernel
def handle_end(text: Bytes, kinds: Bytes, at: int) -> int:
    """The end of name, name.bsky.social or name@server.example, after an @."""
    start = at
    while True:
        kind, after = character_at(text, kinds, at)
        byte = byte_at(text, at)
        if kind not in (ALPHABET, DIGIT, MARK) and byte != _UNDERSCORE:
            following = byte_at(text, after)
            inside = _A <= following <= _Z or is_ascii_digit(following)  # not a new sentence
            if not (at > start and inside and byte in (_DOT, _MINUS, _AT)):
                return at
        at = after


@inner_kernel
def link_at(text: Bytes, kinds: Bytes, start: int, end: int) -> tuple[int, int]:
    """The range of the link or mail address that begins in a word, or else the word's own."""
    lower, as_typed = int64(LOWER_CASE_BIT), int64(0)
    if byte_at(text, end) == _COLON and byte_at(text, end + 1) == _SLASH:
        for size, scheme in ((4, _HTTP), (5, _HTTPS)):
            if packed(text, max(start, end - size), end, lower) == scheme:
                return end - size, _path_end(text, kinds, end)
        if byte_at(text, end + 2) == _SLASH:
            return start, _path_end(text, kinds, end)
    at, last_label, is_mail = end, as_typed, False
    while at < end + _LONGEST_HOST:
        byte = byte_at(text, at)
        if not (is_ascii_letter(byte) or is_ascii_digit(byte)):
            following = byte_at(text, at + 1)
            inside = is_ascii_letter(following) or is_ascii_digit(following)
            if not (inside and byte in (_DOT, _MINUS, _UNDERSCORE, _PLUS, _AT)):
                break
            is_mail = is_mail or byte == _AT
            last_label = at + 1 if byte == _DOT else as_typed if byte == _AT else last_label
        at += 1
    if not last_label:
        return start, end
    has_path = (
        byte_at(text, at) == _SLASH and at - last_label > 1 and byte_at(text, last_label) >= _A
    )
    is_known = packed(text, last_label, at, as_typed) in _DOMAINS
    if has_path or is_mail or is_known or packed(text, start, end, lower) == _WWW:
        return start, _path_end(text, kinds, at) if byte_at(text, at) in (_SLASH, _QUERY) else at
    return start, end


@inner_kernel
def _path_end(text: Bytes, kinds: Bytes, at: int) -> int:
    """A link runs to the next space, or to text in another script that was typed against it."""
    may_leave_ascii = False
    while at < len(text):
        byte = byte_at(text, at)
        if is_ascii_letter(byte) or is_ascii_digit(byte):
            at, may_leave_ascii = at + 1, False
            continue
        kind, after = character_at(text, kinds, at)
        is_foreign = byte >= 0x80 and kind != ALPHABET
        if kind == SPACE or (is_foreign and (kind == OTHER or not may_leave_ascii)):
            break
        may_leave_ascii = byte >= 0x80 or byte in (_SLASH, _MINUS, _UNDERSCORE, _EQUALS)
        at = after
    return at
