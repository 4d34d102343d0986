"""Whole files on the local disk, on S3, or on any of Beam's file systems."""

import io
import os
import posixpath
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO, BinaryIO

import pyarrow as pa

from transforms.errors import UserError
from transforms.storage import BeamOptions, Store
from transforms.storage.listed import ListedFolder

join = posixpath.join

_MOST_UNSENT_BYTES = 64 << 20  # in memory. A larger file waits on the disk to be sent
_FOLDER_MARKERS = ("/", "_$folder$")  # the empty objects of S3's console, and of Hadoop
_beam_options: BeamOptions = {}
_listed: dict[str, Store] = {}  # by the start of their paths


def is_local(path: str) -> bool:
    return "://" not in path


def absolute(path: str) -> str:
    """A path that still holds in another working directory."""
    return (
        join(Path.cwd().as_posix(), path)
        if is_local(path) and not Path(path).is_absolute()
        else path
    )


def use_beam_options(options: BeamOptions) -> None:
    """From now on, reach stores by these options, such as `s3_endpoint_url`."""
    global _beam_options
    _beam_options = options


@contextmanager
def only_writer(folder: str) -> Iterator[None]:
    """No other process changes this remote folder meanwhile, so its listing is kept."""
    prefix = folder.rstrip("/") + "/"
    _listed[prefix] = ListedFolder(_store(prefix), prefix)
    try:
        yield
    finally:
        del _listed[prefix]


def exists(path: str) -> bool:
    return Path(path).exists() if is_local(path) else remote_size(path) is not None


def open_bytes(path: str) -> BinaryIO:
    """Open a file as it is stored, whatever its extension says of compression."""
    return Path(path).open("rb") if is_local(path) else _store(path).open(path)


def open_for_arrow(path: str, *, whole: bool = False) -> pa.NativeFile | BinaryIO:
    """Like `open_bytes`, but Arrow reads a local file without the GIL.

    A remote file that is wanted `whole` takes one request, so it may be replaced at any moment.
    """
    if is_local(path):
        return pa.OSFile(path)
    return pa.BufferReader(read_bytes(path)) if whole else open_bytes(path)


def read_bytes(path: str, span: range | None = None) -> bytes:
    if span is not None and not span:
        return b""
    if not is_local(path):
        return _store(path).read(path, span)
    with open_bytes(path) as file:
        if span is None:
            return file.read()
        file.seek(span.start)
        return file.read(len(span))


@contextmanager
def creating(path: str, *, durable: bool = True) -> Iterator[pa.NativeFile | IO[bytes]]:
    """A file that appears whole or not at all. A `durable` one also survives a power cut."""
    if not is_local(path):
        with tempfile.SpooledTemporaryFile(_MOST_UNSENT_BYTES) as unsent:
            yield unsent
            unsent.seek(0)
            _store(path).write(path, unsent)
        return
    # Parquet readers skip a name that starts with a dot.
    draft = join(posixpath.dirname(path), f".{uuid.uuid4().hex}.tmp")
    Path(draft).parent.mkdir(parents=True, exist_ok=True)
    try:
        with pa.OSFile(draft, "w") as file:  # Arrow writes to its own files without the GIL
            yield file
            if durable:
                os.fsync(file.fileno())
    except BaseException as error:
        Path(draft).unlink(missing_ok=True)
        if isinstance(error, OSError) and error.errno and not error.filename:  # as Arrow's are
            raise OSError(error.errno, os.strerror(error.errno), path) from None
        raise
    move(draft, path)


def write_atomically(path: str, content: bytes | pa.Buffer, *, durable: bool = True) -> None:
    if is_local(path):
        with creating(path, durable=durable) as file:
            file.write(content)
    else:
        _store(path).write(path, io.BytesIO(content))


def move(source: str, target: str) -> None:
    move_all({source: target})


def move_all(targets: Mapping[str, str]) -> None:
    """Move files within one disk or bucket, in no order. A bucket copies many at once."""
    if targets and not is_local(first := next(iter(targets))):
        _store(first).move(targets)
        return
    for source, target in targets.items():
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        Path(source).replace(target)


def names_below(folder: str) -> list[str]:
    """The files at any depth below a folder, relative to it and sorted."""
    if is_local(folder):
        found = (path for path in Path(folder).rglob("*") if not path.is_dir())
        return sorted(path.relative_to(folder).as_posix() for path in found)
    prefix = folder.rstrip("/") + "/"
    return [path.removeprefix(prefix) for path in remote_sizes(prefix)]


def remote_size(path: str) -> int | None:
    return None if path.endswith("/") else _store(path).size(path)


def remote_sizes(prefix: str) -> dict[str, int]:
    """The files whose paths start so, sorted."""
    found = sorted(_store(prefix).sizes(prefix).items())
    return {path: size for path, size in found if not path.endswith(_FOLDER_MARKERS)}


def delete(path: str) -> None:
    delete_all([path])


def delete_all(paths: Iterable[str]) -> None:
    """Delete files of one disk or bucket, if they are there. A bucket takes many in a request."""
    paths = list(paths)
    if paths and not is_local(paths[0]):
        _store(paths[0]).delete(paths)
        return
    for path in paths:
        Path(path).unlink(missing_ok=True)


def delete_tree(folder: str) -> None:
    if is_local(folder):
        shutil.rmtree(folder, ignore_errors=True)
    else:
        delete_all(join(folder, name) for name in names_below(folder))


def _store(path: str) -> Store:
    for prefix, listed in _listed.copy().items():
        if path.startswith(prefix):
            return listed
    environment = [item for item in os.environ.items() if item[0].startswith("AWS_")]
    return _connect(path.startswith("s3://"), repr((_beam_options, environment)))


@lru_cache(maxsize=2)
def _connect(is_s3: bool, _settings: str) -> Store:
    """A store is kept for as long as the settings that it was made with."""
    if not is_s3:
        from transforms.storage.beam import BeamStore

        return BeamStore(_beam_options)
    if not find_spec("boto3"):
        raise UserError("s3:// needs boto3. Install topictide's extra [s3].")
    from transforms.storage.s3 import S3Store

    return S3Store(_beam_options or _worker_options())


def _worker_options() -> BeamOptions:
    """On a worker of a user's own pipeline, that pipeline's options."""
    values = sys.modules.get("apache_beam.options.value_provider")
    return getattr(getattr(values, "RuntimeValueProvider", None), "runtime_options", None) or {}
