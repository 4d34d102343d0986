"""How far a run has read its inputs, and how it knows them again."""

import hashlib
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, TypedDict

from transforms import files
from transforms.sources.records.batches import Origin

_FINGERPRINT_BYTES = 1 << 20


class Seen(TypedDict):
    """An input that the run has read, or begun to."""

    size: int
    mark: str  # its fingerprint at that size
    name: str  # with `alone`, what the ids are made of for its posts that have none
    alone: bool
    skipped: dict[str, int]


def seen_feed(origin: Origin) -> Seen:
    """A feed has no size or fingerprint."""
    return Seen(size=0, mark="", name=origin.name, alone=origin.alone, skipped={})


@dataclass
class InputPosition:
    """How much of the present input has been taken, and which inputs came before it."""

    source: list[str] = field(default_factory=list)  # fingerprints of files, or of a first post
    rows: int = 0
    rejected: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    followed: dict[str, Any] | None = None  # the place in a growing file
    served: dict[str, Any] = field(default_factory=dict)  # the places in a topic and a WebSocket
    finished_files: list[str] = field(default_factory=list)
    unfinished_files: list[str] = field(default_factory=list)  # their paths
    seen: dict[str, Seen] = field(default_factory=dict)  # by path
    names: list[str] = field(default_factory=list)  # all that ids have been made of
    bytes_again: int = 0  # of the present input, so many may have been read before
    skipped_again: dict[str, int] = field(default_factory=dict)  # and hold these, already counted

    def begin(self, source: list[str]) -> None:
        self.source, self.rows, self.rejected, self.skipped = source, 0, 0, {}
        self.bytes_again, self.skipped_again = 0, {}

    def named(self, origin: Origin, is_first: bool) -> Origin:
        """For a new input: an origin whose ids no earlier input has given out."""
        taken = set(self.names)
        numbered = (origin.name if n == 1 else f"{origin.name}#{n}" for n in count(1))
        name = next(name for name in numbered if name not in taken)
        self.names.append(name)
        return replace(origin, name=name, alone=origin.alone and is_first)


def fingerprint(path: str, size: int) -> str:
    """Tells a file's first `size` bytes from others by their beginning and end."""
    digest, length = hashlib.sha256(str(size).encode()), min(size, _FINGERPRINT_BYTES)
    with files.open_bytes(path) as stored:
        digest.update(stored.read(length))
        stored.seek(size - length)
        digest.update(stored.read(length))
    return digest.hexdigest()
