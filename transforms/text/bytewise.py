"""What the scanner's kernels ask of a text's UTF-8 bytes. Beyond its end, every byte is 0."""

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from transforms.compiled import inner_kernel
from transforms.text.characters import LAST_CHARACTER

Bytes = NDArray[np.uint8]

LOWER_CASE_BIT = ord("a") ^ ord("A")
_ZERO, _NINE, _A = b"09a"


@inner_kernel
def byte_at(text: Bytes, at: int) -> int:
    return int64(text[uint64(at)]) if at < len(text) else 0


@inner_kernel
def character_at(text: Bytes, kinds: Bytes, at: int) -> tuple[int, int]:
    """The kind of the character at a position, and where the next one starts."""
    code, after = byte_at(text, at), at + 1
    if code >= 0x80:
        width = 2 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x7F >> width
        while after < at + width:
            code = code << 6 | byte_at(text, after) & 0x3F
            after += 1
    return int64(kinds[uint64(min(code, LAST_CHARACTER))]), after


@inner_kernel
def is_ascii_letter(byte: int) -> bool:
    return uint64((byte | LOWER_CASE_BIT) - _A) < uint64(26)


@inner_kernel
def is_capital(byte: int) -> bool:
    return ord("A") <= byte <= ord("Z")


@inner_kernel
def is_ascii_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@inner_kernel
def packed(text: Bytes, start: int, end: int, case_bit: int) -> int:
    """The last seven bytes of a range as one number."""
    number = int64(0)
    for at in range(max(start, end - 7), end):
        number = number << 8 | byte_at(text, at) | case_bit
    return number
