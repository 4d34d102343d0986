"""The scratch folder through which a run's launcher and workers hand each other values."""

import hashlib
import hmac
import pickle
import secrets
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Self

from transforms import files
from transforms.errors import UserError
from transforms.storage import REQUESTS_AT_ONCE

_LENGTH_BYTES, _SEAL_BYTES = 8, 32


@dataclass(frozen=True)
class HandOver:
    """Values are pickled, and sealed with a secret that only the run's own jobs carry.

    So nothing is unpickled that someone else has put in the folder.
    """

    folder: str
    secret: bytes = field(repr=False)

    @classmethod
    def open(cls, scratch: str) -> Self:
        hand_over = cls(files.join(scratch, uuid.uuid4().hex), secrets.token_bytes(_SEAL_BYTES))
        files.write_atomically(hand_over._sign, b"", durable=False)
        return hand_over

    def close(self) -> None:
        """Tasks that outlive their run stop at their next `require_open`."""
        files.delete(self._sign)

    def require_open(self) -> None:
        if not files.exists(self._sign):
            raise UserError(
                f"A worker cannot see {self.folder.rsplit('/', 2)[0]}. Give an --output that all "
                "workers share, such as one on s3://, with the same AWS settings on each."
            )

    def sealed(self, value: object) -> bytes:
        """Several may be joined, and are then `unsealed` together."""
        content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        return len(content).to_bytes(_LENGTH_BYTES) + self._seal(content) + content

    def unsealed(self, joined: bytes) -> Iterator[object]:
        rest = memoryview(joined)
        while rest:
            start = _LENGTH_BYTES + _SEAL_BYTES
            end = start + int.from_bytes(rest[:_LENGTH_BYTES])
            if not hmac.compare_digest(self._seal(rest[start:end]), rest[_LENGTH_BYTES:start]):
                raise UserError(f"A file in {self.folder} was changed during the run. Run again.")
            yield pickle.loads(rest[start:end])
            rest = rest[end:]

    def new_path(self, subfolder: str) -> str:
        """Two attempts at one task never meet in a file."""
        return files.join(self.folder, subfolder, uuid.uuid4().hex)

    def store(self, subfolder: str, content: bytes) -> str:
        path = self.new_path(subfolder)
        files.write_atomically(path, content, durable=False)
        return path

    def values(self, subfolder: str) -> list[object]:
        """All that has been stored in a subfolder, in no order."""
        folder = files.join(self.folder, subfolder)
        paths = [files.join(folder, n) for n in files.names_below(folder) if not n.startswith(".")]
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            stored = pool.map(files.read_bytes, paths)
            return [value for content in stored for value in self.unsealed(content)]

    @property
    def _sign(self) -> str:
        return files.join(self.folder, "open")

    def _seal(self, content: bytes | memoryview) -> bytes:
        return hmac.digest(self.secret, content, hashlib.sha256)
