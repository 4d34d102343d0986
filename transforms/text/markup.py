"""Take out of texts what programs put in: entities, tags, escapes and colour codes."""

import html
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import uint64
from numpy.typing import NDArray

from transforms.compiled import inner_kernel, lean_kernel
from transforms.strings import Utf8, as_text, as_utf8
from transforms.text.bytewise import Bytes

_AMP, _X0 = tuple(b"amp;"), tuple(b"x0")
_LONGEST_ENTITY = 33
# What a text may hold, by the bytes that it has.
_ENTITIES, _TAGS, _ESCAPES, _UNDERSCORE = 1, 2, 4, 8
_SIGN_OF_BYTE = np.zeros(256, np.uint8)
_SIGN_OF_BYTE[list(b"&[<\\\x1b_")] = (
    _ENTITIES,
    _TAGS,
    _TAGS | _ESCAPES,
    *2 * [_ESCAPES],
    _UNDERSCORE,
)

_ENTITY = "&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]+);"
# Python's \xe2\x80\x99, JSON's \u2019, R's <U+2019> and a workbook's _x000D_.
_ESCAPED = (
    r"(?:\\x[0-9a-f]{2})+|(?:\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5})+"
    r"|<U\+(?:000[0-9A-F])?[0-9A-F]{4}>|_x00[01][0-9A-F]_"
)
_INLINE = "a|b|i|u|em|strong|span|font|mark|small|sub|inf|wbr|(?:mml|jats):(?:sub|mi|mn|msub)"
_BLOCK = (
    "br|p|div|hr|li|ul|ol|h[1-6]|t[rdh]|table|tbody|thead|pre|code|blockquote|sup|s|q|del|ins|img"
    "|html|head|body|title|center|dl|dt|dd|figure|figcaption|section|article|cite|kbd|tt|strike"
    r"|italic|bold|scp|sc|[a-z]+:[\w-]+|[a-f0-9]{2}"  # the last are bytes, as R prints them
)
_ATTRIBUTE = r"""\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_ATTRIBUTES = rf"(?:{_ATTRIBUTE}(?:{_ATTRIBUTE}|\s+[\w-]+)*)"
_BULLETIN_BOARD = r"\[/?(?:b|i|u|s|url|img|quote|code|colou?r|size|font|list|spoiler)(?:=[^][]*)?\]"
_GREEK_OR_SIGN = "nu|tau|theta|rho|times|to|tilde|nabla|neq?|rangle|right|rightarrow|rm"

Rewrites = tuple[tuple[str, str], ...]
# <Brexit> and x<y and z>1 are no tags: a name must be HTML's, be closing, or have attributes.
_TAG_REWRITES: Rewrites = (
    (r"(?is)<!--.*?-->|<script\b.*?</script>|<style\b.*?</style>|<[!?](?:doctype|xml)[^<>]*>", " "),
    (rf"(?i)</?(?:{_INLINE}){_ATTRIBUTES}?\s*/?>", ""),
    (rf"(?i)<(?:{_BLOCK})\s*>|<[a-z][\w:-]*(?:{_ATTRIBUTES}\s*/?|\s*/)>|</[\w:-]+\s*>", " "),
    (rf"(?i)<!\[CDATA\[|{_BULLETIN_BOARD}", " "),
)
_ESCAPE_REWRITES: Rewrites = (
    (r"(?:\x1b|\\0?33|\\e)\[[0-9;?]*[A-Za-z]", ""),
    (r"\\(?:begin|end|cite[a-z]*|ref|label)\{[^{}]*\}|\\[a-zA-Z]+\{", " "),  # LaTeX
    (rf"\\({_GREEK_OR_SIGN})\b", r" \1"),
    (r"\\+[nrt]", " "),
    (r"""\\+(['"/])""", r"\1"),
)


def without_markup(texts: pa.Array, *, entities_only: bool = False) -> pa.Array:
    """Texts as their readers saw them. Only those with a telling byte are looked at further.

    >>> without_markup(pa.array([r"CO<sub>2</sub> &amp; caf\\xc3\\xa9\\nsales"])).to_pylist()
    ['CO2 & café sales']
    """
    texts, signs = _with_plain_ampersands(texts)
    if entities_only:
        signs &= _ENTITIES
    if not signs.any():
        return texts
    is_marked = signs > 0
    marked, signs = texts.filter(is_marked), signs[is_marked]
    marked = _where(signs & _ESCAPES, marked, _without_escapes)
    marked = _where(signs & _ENTITIES, marked, without_entities)
    if not entities_only:  # any of them, since a tag may have been escaped
        marked = without_tags(marked)
    return pc.replace_with_mask(texts, is_marked, marked)


def without_tags(texts: pa.Array) -> pa.Array:
    has_tag = pc.match_substring_regex(texts, r"<[a-zA-Z/!?]|\[/[a-zA-Z]+\]")
    return _where(np.asarray(has_tag), texts, lambda tagged: _rewritten(tagged, _TAG_REWRITES))


def without_entities(texts: pa.Array) -> pa.Array:
    return _resolved(texts, _ENTITY, html.unescape)


def _without_escapes(texts: pa.Array) -> pa.Array:
    return _rewritten(_resolved(texts, _ESCAPED, _unescaped), _ESCAPE_REWRITES)


def _unescaped(escapes: str) -> str:
    numbers = [int(digits, 16) for digits in re.findall("[0-9a-fA-F]+", escapes)]
    if escapes.startswith("\\x"):
        return bytes(numbers).decode(errors="ignore") or bytes(numbers).decode("latin-1")
    return as_text("".join(map(chr, numbers)))  # which joins the halves of a surrogate pair


def _resolved(texts: pa.Array, pattern: str, resolve: Callable[[str], str]) -> pa.Array:
    """Only the texts that match pass through Python."""
    matches, substitute = pc.match_substring_regex(texts, pattern), re.compile(pattern).sub
    done = [substitute(lambda m: resolve(m[0]), text) for text in texts.filter(matches).to_pylist()]
    return pc.replace_with_mask(texts, matches, pa.array(done, pa.string()))


def _rewritten(texts: pa.Array, rewrites: Rewrites) -> pa.Array:
    for pattern, replacement in rewrites:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _where(
    chosen: NDArray[np.integer | np.bool_], texts: pa.Array, change: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    if not chosen.any():
        return texts
    return pc.replace_with_mask(texts, chosen > 0, change(texts.filter(chosen > 0)))


def _with_plain_ampersands(texts: pa.Array) -> tuple[pa.Array, NDArray[np.uint8]]:
    """The texts with & for &amp; however often escaped, and the signs that each still has."""
    source = as_utf8(texts)
    size = source.offsets[-1] - source.offsets[0]
    plain = Utf8(np.zeros(len(texts) + 1, np.int32), np.empty(size, np.uint8))
    signs = np.empty(len(texts), np.uint8)
    _copy_texts(source, _SIGN_OF_BYTE, plain, signs)
    return pa.StringArray.from_buffers(len(texts), *map(pa.py_buffer, plain)), signs


@lean_kernel
def _copy_texts(texts: Utf8, sign_of_byte: Bytes, plain: Utf8, signs: Bytes) -> None:
    for row in range(len(signs)):
        text, found = texts.data[texts.offsets[row] : texts.offsets[row + 1]], 0
        copy, size = plain.data[plain.offsets[row] :], len(text)
        for at in range(len(text)):
            copy[at] = text[at]
        for byte in text:
            found |= sign_of_byte[byte]
        if found & (_ENTITIES | _UNDERSCORE):  # both are common, and seldom mean more
            found, size, at = found & ~(_ENTITIES | _UNDERSCORE), 0, 0
            while at < len(text):
                copy[uint64(size)] = byte = text[uint64(at)]
                size, at = size + 1, at + 1
                if byte == ord("&"):
                    while _has_at(text, at, _AMP):
                        at += len(_AMP)
                    for later in text[at : at + _LONGEST_ENTITY]:
                        found |= _ENTITIES * (later == ord(";"))
                elif byte == ord("_") and _has_at(text, at, _X0):
                    found |= _ESCAPES
        plain.offsets[row + 1], signs[row] = plain.offsets[row] + size, found


@inner_kernel
def _has_at(text: Bytes, at: int, wanted: tuple[int, ...]) -> bool:
    is_there = at + len(wanted) <= len(text)
    for step in range(len(wanted)):
        is_there = is_there and text[at + step] == wanted[step]
    return is_there
