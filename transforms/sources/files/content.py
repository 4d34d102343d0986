"""From stored bytes to UTF-8, piece by piece. An empty piece means that nothing has arrived yet."""

import bz2
import codecs
import json
import lzma
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Protocol

from isal import igzip_lib

from transforms.errors import UserError
from transforms.sources.chunks import BLOCK_BYTES, MAX_RAW_CHARACTERS, MAX_RECORD_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED_ENDINGS = (".gz", ".gzip", ".bz2", ".zst", ".zstd", ".xz")
NOT_UTF8 = "the bytes are not UTF-8; name the encoding with --encoding, such as cp1252 or cp1256"

MAGIC_BYTES = 6  # enough to tell every kind of compression
_FIRST_FEED_BYTES, _FEED_GROWTH = 1 << 14, 8
_ZSTD_WINDOW_BITS = 31  # as `zstd --long=31` writes
_BINARY_TEST_BYTES = 1024
_PARTS_FOR_RAW = 4  # of a line that is too long, which is only quoted
_MAX_CONTROL_SHARE = 0.1
_CONTROL_BYTES = bytes(range(ord("\b")))
_DAMAGE = (OSError, igzip_lib.IsalError, lzma.LZMAError, zstd.ZstdError)


class _Decompressor(Protocol):
    """What the four libraries' decompressors of one member have in common."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: memoryview, max_length: int, /) -> bytes: ...


def _zstd() -> _Decompressor:
    return zstd.ZstdDecompressor(
        options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS}
    )


_DECOMPRESSORS: dict[bytes, Callable[[], _Decompressor]] = {
    b"\x1f\x8b": lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP),
    **{b"BZh%d1A" % level: bz2.BZ2Decompressor for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": _zstd,
    b"\x50\x2a\x4d\x18": _zstd,  # a skippable frame, as pzstd writes
    b"\xfd7zXZ\0": lzma.LZMADecompressor,
}


class CutOff(UserError):
    """A compressed file ends too early. All that came before the cut has been delivered."""


def is_compressed(head: bytes) -> bool:
    return head.startswith(tuple(_DECOMPRESSORS))


def decompressed(pieces: Iterable[bytes], source: str) -> Iterator[bytes]:
    """Undo gzip, bzip2, zstd or xz, known by their first bytes. Anything else passes through.

    The libraries' file objects will not do. They drop their last block when the data is cut off,
    wait for a full one from a pipe, and may take a damaged member for the end of the file.
    """
    pieces, head = iter(pieces), b""
    for piece in pieces:
        head += piece
        if len(head) >= MAGIC_BYTES:
            break
        yield b""
    pieces = chain([head], pieces)
    start = next((start for magic, start in _DECOMPRESSORS.items() if head.startswith(magic)), None)
    if start is None:
        yield from pieces
        return
    member, feed_bytes = None, _FIRST_FEED_BYTES
    for piece in pieces:
        rest, output, size = memoryview(piece), [], 0
        while rest or (member and not member.needs_input):
            if member is None:
                if not rest[0]:  # padding
                    rest = rest[1:]
                    continue
                # What follows a member is copied, so a member is fed only a little at first.
                member, feed_bytes = start(), _FIRST_FEED_BYTES
            taken = rest[: feed_bytes if member.needs_input else 0]
            try:
                output.append(member.decompress(taken, BLOCK_BYTES - size))
            except _DAMAGE as error:  # type: ignore[misc]  # isal's stub calls its class a value
                raise UserError(f"{source} is damaged ({error}). Get a new copy.") from None
            rest, size, feed_bytes = (
                rest[len(taken) :],
                size + len(output[-1]),
                min(_FEED_GROWTH * feed_bytes, BLOCK_BYTES),
            )
            if member.eof:
                unread = len(rest) + len(member.unused_data)
                rest, member = memoryview(piece)[len(piece) - unread :], None
            if size == BLOCK_BYTES:
                yield b"".join(output)
                output, size = [], 0
        yield b"".join(output)
    if member:
        raise CutOff(f"{source} is cut off in the middle of its compressed data")


def is_utf8(encoding: str | None) -> bool:
    try:
        "".encode(encoding or "utf-8")
        return codecs.lookup(encoding or "utf-8").name in ("utf-8", "utf-8-sig")
    except LookupError:
        raise UserError(
            f"--encoding {encoding} is not known. Use a name such as utf-16, cp1252 or cp1256."
        ) from None


def encoding_of(head: bytes, named: str | None) -> str:
    """The encoding of a byte-order mark, or else the one that was named."""
    marked = json.detect_encoding(head[: len(codecs.BOM_UTF8)].ljust(len(codecs.BOM_UTF8)))
    is_wider = marked == "utf-16" and named and "32" in named  # whose mark begins alike
    return named or marked if marked == "utf-8" or is_wider else marked


def transcoded(pieces: Iterable[bytes], encoding: str | None, source: str) -> Iterator[bytes]:
    """Turn text into UTF-8. What should be UTF-8 already is checked later, record by record."""
    pieces, first = iter(pieces), b""
    for first in pieces:
        if first:
            break
        yield b""
    pieces, encoding = chain([first], pieces), encoding_of(first, encoding)
    if is_utf8(encoding):
        yield from pieces
        return
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        for piece in pieces:
            yield decoder.decode(piece).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError:
        raise undecodable(source, encoding) from None


def is_binary(head: bytes) -> bool:
    """UTF-16 can be valid UTF-8 too, but it is full of control bytes."""
    head = head[:_BINARY_TEST_BYTES].rstrip(b"\0")
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    return controls > _MAX_CONTROL_SHARE * len(head)


def undecodable(source: str, encoding: str | None = None) -> UserError:
    return UserError(
        f"{source} is not text in {encoding or 'UTF-8'}. "
        "Name its encoding with --encoding, such as cp1252, cp1256 or utf-16-le."
    )


class Lines(NamedTuple):
    data: bytes  # whole lines, each with its line feed; or the start of a line that is too long
    too_long: bool
    size: int  # the bytes of input that this stands for


class LineCutter:
    """Regroups pieces into whole lines, without ever holding a line that is too long."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.size = 0

    def feed(self, piece: bytes) -> Iterator[Lines]:
        if self.size + len(piece) > MAX_RECORD_BYTES:
            end = piece.find(b"\n")
            if self.size + (len(piece) if end < 0 else end) > MAX_RECORD_BYTES:
                self.parts = [b"".join([*self.parts[:_PARTS_FOR_RAW], piece])[:MAX_RAW_CHARACTERS]]
                self.size += len(piece) if end < 0 else end + 1
                if end < 0:
                    return
                yield from self.flush()
                piece = piece[end + 1 :]
        if cut := piece.rfind(b"\n") + 1:
            data = b"".join([*self.parts, memoryview(piece)[:cut]])
            self.parts, self.size = [], 0
            yield Lines(data, False, len(data))
        if cut < len(piece):
            self.parts.append(piece[cut:])
            self.size += len(piece) - cut

    def flush(self) -> Iterator[Lines]:
        """End the line that is still open."""
        lines = Lines(b"".join([*self.parts, b"\n"]), self.size > MAX_RECORD_BYTES, self.size)
        self.parts, self.size = [], 0
        if lines.size:
            yield lines


def whole_lines(pieces: Iterable[bytes]) -> Iterator[Lines]:
    cutter = LineCutter()
    for piece in pieces:
        yield from cutter.feed(piece)
    yield from cutter.flush()
