"""A JSON array, or objects spread over many lines, rewritten as JSON Lines while it streams by."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.sources.chunks import MAX_RECORD_BYTES
from transforms.sources.files.content import Lines, whole_lines

_TAIL_BYTES = 100  # in which the last bracket, or the name of an array, is looked for
_LIST_OF_OBJECTS = re.compile(rb'"(\w{1,50})"\s*:\s*\[\s*\{')
SURE = 2
_MOST_KEYS, _FIRST_ITEM_BYTES = 100, 1 << 20
_DEPTH_CHANGES = np.zeros(256, np.int8)
_DEPTH_CHANGES[list(b"[{")], _DEPTH_CHANGES[list(b"]}")] = 1, -1


def records_as_lines(pieces: Iterable[bytes], source: str, *, array: bool) -> Iterator[Lines]:
    """One line for each element of the arrays, or else for each outermost object."""
    for lines in whole_lines(_broken_between_records(pieces, source, array)):
        records = [line.strip(b" \t\r,;") for line in lines.data.split(b"\n")]
        if data := b"\n".join([*filter(None, records), b""]):
            yield lines._replace(data=data)


def large_wrapper(
    pieces: Iterator[bytes], is_post: Callable[[object], int]
) -> tuple[Iterator[bytes], bool]:
    """If the first object is too large to be a record, the pieces of its lists of posts alone.

    `is_post` says how surely a list's first item is one, from 0 to `SURE`.
    Otherwise the pieces stay as they are.
    """
    scanner, held, size = _NestingScanner(), [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if piece and (scanner.structure(np.frombuffer(piece, np.uint8))[2] == 0).any():
            break
        if size > MAX_RECORD_BYTES:
            if key := _key_of_posts(b"".join(held), is_post):
                return _arrays_under(key, chain(held, pieces)), True
            break
    return chain(held, pieces), False


def _key_of_posts(head: bytes, is_post: Callable[[object], int]) -> bytes | None:
    scores: dict[bytes, int] = {}
    for found in _LIST_OF_OBJECTS.finditer(head):
        if found[1] not in scores and len(scores) < _MOST_KEYS:
            first = head[found.end() - 1 : found.end() + _FIRST_ITEM_BYTES].decode(errors="replace")
            scores[found[1]] = 0
            with suppress(ValueError, RecursionError):
                scores[found[1]] = is_post(json.JSONDecoder().raw_decode(first)[0])
            if scores[found[1]] == SURE:
                break
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


def _arrays_under(key: bytes, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Every array of that name, at any depth, one after the other."""
    opening = re.compile(rb'"%b"\s*:\s*\[' % re.escape(key))
    scanner, tail, outside = _NestingScanner(), b"", None  # the depth around the open array
    for piece in filter(None, pieces):
        places, _, depths = scanner.structure(np.frombuffer(piece, np.uint8))
        starts = [found.end() - 1 - len(tail) for found in opening.finditer(tail + piece)]
        openings = np.flatnonzero(np.isin(places, starts))
        tail, start, mark = (tail + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:], 0, 0
        while outside is not None or (openings >= mark).any():
            if outside is None:
                mark = int(openings[openings >= mark][0])
                start, outside = int(places[mark]), int(depths[mark]) - 1
            closed = depths[mark:] <= outside
            if not closed.any():
                yield piece[start:]
                break
            mark, outside = mark + int(closed.argmax()), None
            yield piece[start : places[mark] + 1]


def _broken_between_records(pieces: Iterable[bytes], source: str, array: bool) -> Iterator[bytes]:
    scanner, last = _NestingScanner(), b""
    for piece in filter(None, pieces):
        last = piece[-_TAIL_BYTES:].rstrip()[-1:] or last
        content = np.frombuffer(bytearray(piece.replace(b"\n", b" ")), np.uint8)
        places, steps, depths = scanner.structure(content)
        if array:
            content[places[np.where(steps < 0, depths == 0, depths == 1)]] = ord("\n")
        else:
            content = np.insert(content, places[(steps < 0) & (depths == 0)] + 1, ord("\n"))
        yield content.tobytes()
    # A file that is merely cut off loses its last record. Here, any number may have run together.
    if (scanner.depth or scanner.quoted) and array and last == b"]":
        raise UserError(
            f"{source} is not valid JSON: its quotes or brackets do not pair up. "
            "Find the place with python -m json.tool, and mend it."
        )


class _NestingScanner:
    """Follows the nesting from piece to piece."""

    depth = 0
    quoted = False
    escaped = False  # the last piece ended with a backslash that applies to the next byte

    def structure(
        self, content: NDArray[np.uint8]
    ) -> tuple[NDArray[np.intp], NDArray[np.int8], NDArray[np.int64]]:
        """The brackets and commas outside strings: their places, steps, and the depth after."""
        folded = content | (ord("{") - ord("["))  # [ and ] become { and }
        is_mark = (folded == ord("{")) | (folded == ord("}"))
        is_mark |= (content == ord('"')) | (content == ord(","))
        is_mark[self._escaped_places(content)] = False
        places = np.flatnonzero(is_mark)
        marks = content[places]
        is_quote = marks == ord('"')
        quoted = np.logical_xor.accumulate(is_quote) ^ self.quoted
        outside = np.flatnonzero(~(quoted | is_quote))
        steps = _DEPTH_CHANGES[marks[outside]]
        depths = np.cumsum(steps, dtype=np.int64) + self.depth
        self.quoted = bool(quoted[-1]) if len(quoted) else self.quoted
        self.depth = int(depths[-1]) if len(depths) else self.depth
        return places[outside], steps, depths

    def _escaped_places(self, content: NDArray[np.uint8]) -> NDArray[np.intp]:
        """In a row of backslashes, the first, third and so on each escape the next byte."""
        slashes = np.flatnonzero(content == ord("\\"))
        if self.escaped:
            slashes = np.append(-1, slashes)
        row_starts = np.where(np.diff(slashes, prepend=-3) > 1, slashes, -1)
        escaped = slashes[((slashes - np.maximum.accumulate(row_starts)) & 1) == 0] + 1
        self.escaped = bool(len(escaped) and escaped[-1] == len(content))
        return escaped[:-1] if self.escaped else escaped
