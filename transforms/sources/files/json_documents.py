"""A JSON array, or objects spread over many lines, rewritten as JSON Lines while it streams by."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from transforms.errors import UserError
from transforms.sources.files.content import Lines, whole_lines

_TAIL_BYTES = 100  # in which the last bracket is looked for
_DEPTH_CHANGES = np.zeros(256, np.int8)
_DEPTH_CHANGES[list(b"[{")], _DEPTH_CHANGES[list(b"]}")] = 1, -1


def records_as_lines(pieces: Iterable[bytes], source: str, *, array: bool) -> Iterator[Lines]:
    """One line for each element of the arrays, or else for each outermost object."""
    for lines in whole_lines(_broken_between_records(pieces, source, array)):
        records = [line.strip(b" \t\r,;") for line in lines.data.split(b"\n")]
        if data := b"\n".join([*filter(None, records), b""]):
            yield lines._replace(data=data)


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
