"""A folder of a store that only this process changes, and that so needs listing only once."""

import os
from collections.abc import Mapping, Sequence
from typing import IO, BinaryIO

from transforms.storage import Store


class ListedFolder:
    """A `Store` for the paths that start with `prefix`."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._sizes = store, store.sizes(prefix)

    def size(self, path: str) -> int | None:
        return self._sizes.get(path)

    def sizes(self, prefix: str) -> dict[str, int]:
        known = self._sizes.copy()  # another thread may be writing
        return {path: size for path, size in known.items() if path.startswith(prefix)}

    def open(self, path: str) -> BinaryIO:
        return self._store.open(path)

    def read(self, path: str, span: range | None) -> bytes:
        return self._store.read(path, span)

    def write(self, path: str, content: IO[bytes]) -> None:
        size = content.seek(0, os.SEEK_END)
        content.seek(0)
        self._store.write(path, content)
        self._sizes[path] = size

    def move(self, targets: Mapping[str, str]) -> None:
        self._store.move(targets)
        self._sizes.update({new: self._sizes.pop(old, 0) for old, new in targets.items()})

    def delete(self, paths: Sequence[str]) -> None:
        self._store.delete(paths)
        for path in paths:
            self._sizes.pop(path, None)
