"""S3, through one boto3 client. Beam's own file system would build one for each request."""

import errno
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO, NamedTuple

import boto3
from boto3.s3.transfer import TransferConfig
from botocore import exceptions
from botocore.config import Config

from transforms.errors import UserError
from transforms.storage import REQUESTS_AT_ONCE, BeamOptions

_MOST_DELETED = 1_000  # in one request, by S3's rules
_ATTEMPTS = 3
_LEAST_FETCH, _MOST_AHEAD, _GROWTH = 256 << 10, 8 << 20, 4
_UPLOADS = TransferConfig(multipart_threshold=64 << 20, use_threads=False)
# boto3 repeats a request that fails, but not one whose answer breaks off.
_BROKEN_OFF = (
    exceptions.IncompleteReadError,
    exceptions.ReadTimeoutError,
    exceptions.ResponseStreamingError,
)
_REMEDIES = {
    "NoSuchBucket": "Check the bucket's name.",
    "PreconditionFailed": "It changed while it was being read. Try again.",
}
_CHECK_SETTINGS = "Check the path, and the AWS credentials, region and endpoint."


class _Fetched(NamedTuple):
    """Some bytes of an object, with its whole size and its version."""

    content: bytes
    start: int
    size: int
    etag: str


class S3Store:
    """Takes boto3's usual settings, and over them Beam's `--s3_*` and `--aws_*` options."""

    def __init__(self, options: BeamOptions) -> None:
        given = {name: v for name, v in options.items() if name.startswith(("s3_", "aws_"))}
        config = Config(max_pool_connections=REQUESTS_AT_ONCE, connect_timeout=10)
        try:
            self._client = boto3.Session().client("s3", config=config, **_client_settings(given))
        except (exceptions.BotoCoreError, ValueError) as error:
            raise UserError(f"Cannot use S3: {error}. Check the AWS settings.") from None

    def size(self, path: str) -> int | None:
        if _address(path)["Key"]:
            with suppress(FileNotFoundError), _explained(path):
                return self._client.head_object(**_address(path))["ContentLength"]
        return None

    def sizes(self, prefix: str) -> dict[str, int]:
        bucket, start = _address(prefix).values()
        with _explained(prefix):
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=bucket, Prefix=start
            )
            found = (entry for page in pages for entry in page.get("Contents", ()))
            return {f"s3://{bucket}/{entry['Key']}": entry["Size"] for entry in found}

    def open(self, path: str) -> BinaryIO:
        return _Reader(self, path)  # type: ignore[return-value]

    def read(self, path: str, span: range | None) -> bytes:
        wanted = {} if span is None else {"Range": f"bytes={span.start}-{span.stop - 1}"}
        return self.fetch(path, **wanted).content

    def fetch(self, path: str, **conditions: str) -> _Fetched:
        with _explained(path):
            for _ in range(_ATTEMPTS - 1):
                with suppress(*_BROKEN_OFF):
                    return self._fetch_once(path, conditions)
            return self._fetch_once(path, conditions)

    def write(self, path: str, content: IO[bytes]) -> None:
        with _explained(path):
            self._client.upload_fileobj(content, **_address(path), Config=_UPLOADS)

    def move(self, targets: Mapping[str, str]) -> None:
        def copy(source: str) -> None:
            with _explained(source):
                self._client.copy_object(CopySource=_address(source), **_address(targets[source]))

        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(copy, targets))
        self.delete(list(targets))

    def delete(self, paths: Sequence[str]) -> None:
        """They are all in one bucket."""
        for start in range(0, len(paths), _MOST_DELETED):
            keys = [{"Key": _address(path)["Key"]} for path in paths[start:][:_MOST_DELETED]]
            with _explained(paths[start]):
                answer = self._client.delete_objects(
                    Bucket=_address(paths[0])["Bucket"], Delete={"Objects": keys, "Quiet": True}
                )
            for refusal in answer.get("Errors", ()):
                raise UserError(
                    f"Cannot delete {refusal['Key']}: {refusal['Message']}. {_CHECK_SETTINGS}"
                )

    def _fetch_once(self, path: str, conditions: Mapping[str, str]) -> _Fetched:
        try:
            answer = self._client.get_object(**_address(path), **conditions)
        except exceptions.ClientError as error:
            if error.response["Error"]["Code"] != "InvalidRange":
                raise
            whole = self._client.head_object(**_address(path))  # it ends before the range
            return _Fetched(b"", 0, whole["ContentLength"], whole["ETag"])
        content = answer["Body"].read()
        extent = answer.get("ContentRange") or f"bytes 0-/{len(content)}"
        start, size = extent.removeprefix("bytes ").split("-")[0], extent.split("/")[1]
        return _Fetched(content, int(start) if content else 0, int(size), answer["ETag"])


class _Reader(io.RawIOBase):
    """One version of an object. The longer it is read in order, the further it fetches ahead."""

    def __init__(self, store: S3Store, path: str) -> None:
        self._store, self._path = store, path
        self._held: _Fetched | None = None
        self._position, self._ahead = 0, _LEAST_FETCH

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            # Whoever asks for the end is about to read a footer.
            self._held = self._held or self._store.fetch(self._path, Range=f"bytes=-{_LEAST_FETCH}")
            offset += self._held.size
        elif whence == os.SEEK_CUR:
            offset += self._position
        if offset < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), self._path)
        self._position = offset
        return offset

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        target, filled = memoryview(buffer).cast("B"), 0
        while filled < len(target) and (piece := self._next_piece(len(target) - filled)):
            target[filled : filled + len(piece)] = piece
            filled += len(piece)
            self._position += len(piece)
        return filled

    def _next_piece(self, most: int) -> memoryview:
        held, position = self._held, self._position
        if held and position >= held.size:
            return memoryview(b"")
        if not held or not 0 <= position - held.start < len(held.content):
            goes_on = held and position == held.start + len(held.content)
            self._ahead = min(_GROWTH * self._ahead, _MOST_AHEAD) if goes_on else _LEAST_FETCH
            wanted = f"bytes={position}-{position + max(most, self._ahead) - 1}"
            same = {"IfMatch": held.etag} if held else {}
            held = self._held = self._store.fetch(self._path, Range=wanted, **same)
        return memoryview(held.content)[position - held.start :][:most]


def _address(path: str) -> dict[str, str]:
    bucket, _, key = path.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def _client_settings(given: BeamOptions) -> dict[str, object]:
    if not given:
        return {}
    from apache_beam.io.aws.clients.client_options import get_client_kwargs
    from apache_beam.options.pipeline_options import S3Options

    return get_client_kwargs(dict(given), S3Options)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        code, message = (error.response["Error"].get(part, "") for part in ("Code", "Message"))
        if code in ("404", "NoSuchKey"):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
        remedy = _REMEDIES.get(code, _CHECK_SETTINGS)
        raise UserError(f"Cannot use {path}: {message.rstrip('.') or code}. {remedy}") from None
    except exceptions.BotoCoreError as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise UserError(f"Cannot use {path}: {cause}. {_CHECK_SETTINGS}") from None
