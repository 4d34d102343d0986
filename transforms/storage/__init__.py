"""The stores behind `transforms.files` for paths that have a scheme, such as `s3://`."""

from collections.abc import Mapping, Sequence
from typing import IO, BinaryIO, Protocol

# Those of Beam's options that were given, by name. Some say how to reach a store.
BeamOptions = Mapping[str, object]

REQUESTS_AT_ONCE = 16  # where many files each keep a thread waiting for a store


class Store(Protocol):
    """Paths are whole URLs, and never patterns. A missing file is a `FileNotFoundError`."""

    def size(self, path: str) -> int | None:
        """None if there is no such file."""

    def sizes(self, prefix: str) -> dict[str, int]:
        """Of all the files whose paths start so."""

    def open(self, path: str) -> BinaryIO: ...

    def read(self, path: str, span: range | None) -> bytes: ...

    def write(self, path: str, content: IO[bytes]) -> None:
        """The file appears whole or not at all."""

    def move(self, targets: Mapping[str, str]) -> None: ...

    def delete(self, paths: Sequence[str]) -> None:
        """Missing files are passed over."""
