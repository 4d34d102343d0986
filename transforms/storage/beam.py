"""Any of Beam's file systems, such as `gs://` and `hdfs://`."""

import errno
import glob
import os
import posixpath
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, BinaryIO

from apache_beam.io.filesystem import BeamIOError, CompressionTypes, FileSystem
from apache_beam.io.filesystems import FileSystems
from apache_beam.io.gcp import gcsio
from apache_beam.options.pipeline_options import PipelineOptions

from transforms.errors import UserError
from transforms.storage import BeamOptions

_AS_STORED = {"compression_type": CompressionTypes.UNCOMPRESSED}


class BeamStore:
    """With no options of its own, it has those of the pipeline that was built last."""

    def __init__(self, options: BeamOptions) -> None:
        if options:
            FileSystems.set_options(PipelineOptions([], **options))

    def size(self, path: str) -> int | None:
        if path.endswith("/") or path.count("/") < 3:  # a folder or a bucket
            return None
        return self._matches(path, glob.escape(path)).get(path)

    def sizes(self, prefix: str) -> dict[str, int]:
        return self._matches(prefix, glob.escape(prefix) + "**")

    def open(self, path: str) -> BinaryIO:
        if self.size(path) is None:  # each file system has an error of its own for this
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        with _explained(path):
            return FileSystems.open(path, **_AS_STORED)

    def read(self, path: str, span: range | None) -> bytes:
        with self.open(path) as file, _explained(path):
            file.seek(span.start if span else 0)
            return file.read(len(span)) if span else file.read()

    def write(self, path: str, content: IO[bytes]) -> None:
        with _explained(path):
            # An object appears only when it is whole, but a file in a folder grows.
            draft = posixpath.join(posixpath.dirname(path), f".{uuid.uuid4().hex}.tmp")
            first = draft if FileSystems.get_filesystem(path).has_dirs() else path
            with FileSystems.create(first, **_AS_STORED) as file:
                shutil.copyfileobj(content, file)
        if first != path:
            self.move({first: path})

    def move(self, targets: Mapping[str, str]) -> None:
        with _explained(next(iter(targets))):
            FileSystems.rename(list(targets), list(targets.values()))

    def delete(self, paths: Sequence[str]) -> None:
        with _explained(paths[0]):
            # Of Beam's file systems, Google's alone takes these paths for patterns.
            FileSystems.delete([glob.escape(p) if p.startswith("gs://") else p for p in paths])

    def _matches(self, path: str, pattern: str) -> dict[str, int]:
        with _explained(path):
            matches = FileSystems.match([pattern])[0].metadata_list
        return {match.path: match.size_in_bytes for match in matches}


@contextmanager
def _explained(path: str) -> Iterator[None]:
    if path.startswith("gs://") and not gcsio.GCS_INSTALLED:
        raise UserError("gs:// needs Google's libraries. Install topictide's extra [gcs].")
    if FileSystems.get_scheme(path) not in {k.scheme() for k in FileSystem.get_all_subclasses()}:
        raise UserError(f"No file system is installed for {path}. Check the path.")
    try:
        yield
    except Exception as error:  # each file system raises those of its own client
        details = error.exception_details if isinstance(error, BeamIOError) else None
        reason = str(next(iter(details.values())) if details else error).partition("\n")[0]
        raise UserError(
            f"Cannot use {path}: {reason.rstrip('.')}. Check the path and the credentials."
        ) from None
