"""JSON Lines as they arrive, from a pipe or from a growing file."""

import os
import queue
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path

from transforms import files
from transforms.errors import UserError
from transforms.feedback import log
from transforms.sources.chunks import BLOCK_BYTES, Chunk, ReadOptions
from transforms.sources.files import content
from transforms.sources.files.json_lines import JsonLinesReader
from transforms.sources.live.following import Bookmark, BookmarkedLines, follow_file
from transforms.sources.live.opening import OpeningCheck
from transforms.sources.records.batches import Origin
from transforms.sources.records.finishing import finish

TICK_SECONDS = 0.1
_GATHER_SECONDS = 0.05  # the longest that a line from a pipe waits for others
_PIPE_BYTES = 1 << 20
_QUEUED_READS = 16

LivePosition = dict[str, int | str]  # the `line` count, and a bookmark's `offset` and `mark`


def read_live(
    origin: Origin, options: ReadOptions, *, follow: bool, start: LivePosition | None = None
) -> Iterator[tuple[Chunk, LivePosition]]:
    """Yield the whole lines that have arrived, or an empty chunk after 0.1 s of silence.

    The source is a file, a named pipe, or "-". With each chunk comes the position after it, which
    JSON can hold. Given as `start`, it carries on in a file; in a pipe it only carries on the
    numbering of lines.
    """
    path = origin.source
    start = start or {"line": 0, **asdict(Bookmark())}
    bookmark = Bookmark(int(start["offset"]), str(start["mark"]))
    if path == "-" or Path(path).is_fifo() or Path(path).is_char_device():
        blocks = _pipe_lines(path, options)
    else:
        blocks = _file_lines(path, options, bookmark, follow)
    reader = JsonLinesReader(origin, options, int(start["line"]))
    opening = OpeningCheck(options, has_passed=bool(start["line"]))
    for block in blocks:
        if block is None:
            chunk = Chunk.empty(options)
        else:
            lines, bookmark = block
            batch = reader.read(lines)
            batch.stored_bytes = lines.size
            chunk = finish(batch, options, lambda: options.date_order)
            opening.see(batch, chunk)
        yield chunk, {"line": reader.position, **asdict(bookmark)}


def _file_lines(
    path: str, options: ReadOptions, bookmark: Bookmark, follow: bool
) -> Iterator[BookmarkedLines]:
    if not files.is_local(path) or not Path(path).is_file():
        raise UserError(f"--follow needs one local file, and {path} is none. Check the path.")
    with files.open_bytes(path) as file:
        head = file.read(content.MAGIC_BYTES)
    is_compressed, encoding = (
        content.is_compressed(head),
        content.encoding_of(head, options.encoding),
    )
    if is_compressed or (not content.is_utf8(encoding) and b"\0" in "\n".encode(encoding)):
        raise UserError(
            f"{path} is {'compressed' if is_compressed else encoding}, so --follow cannot "
            f"keep its place in it. Use a pipe: tail -c +1 -f {path} | topictide stream --input -"
        )
    for block in follow_file(Path(path), bookmark, forever=follow):
        if block is None:
            time.sleep(TICK_SECONDS)
            yield None
        else:
            lines, bookmark = block
            if not lines.too_long:
                data = b"".join(content.transcoded([lines.data], encoding, path))
                lines = lines._replace(data=data)
            yield lines, bookmark


def _pipe_lines(path: str, options: ReadOptions) -> Iterator[BookmarkedLines]:
    name, cutter = "The pipe" if path == "-" else path, content.LineCutter()
    pieces = content.transcoded(content.decompressed(_arrivals(path), name), options.encoding, name)
    is_first = True
    try:
        for piece in pieces:
            if is_first and piece:
                is_first = False
                if content.is_binary(piece):
                    raise content.undecodable(name, options.encoding)
            blocks: list[BookmarkedLines] = [(lines, Bookmark()) for lines in cutter.feed(piece)]
            yield from blocks or [None]
    except content.CutOff as cut:
        log.warning(f"{cut}. What comes before the cut was read.")
    yield from ((lines, Bookmark()) for lines in cutter.flush())


def _arrivals(path: str) -> Iterator[bytes]:
    """What a pipe has delivered lately. A thread waits for it, which works on every system."""
    reads: queue.Queue[bytes | OSError] = queue.Queue(_QUEUED_READS)
    threading.Thread(target=_pump, args=(path, reads), name="pipe", daemon=True).start()
    while True:
        parts: list[bytes] = []
        size, deadline = 0, time.monotonic() + TICK_SECONDS
        with suppress(queue.Empty):
            while size < BLOCK_BYTES - _PIPE_BYTES:
                part = reads.get(timeout=max(0, deadline - time.monotonic()))
                if isinstance(part, OSError):
                    raise part
                if not part:
                    yield b"".join(parts)
                    return
                parts.append(part)
                size += len(part)
                deadline = min(deadline, time.monotonic() + _GATHER_SECONDS)
        yield b"".join(parts)


def _pump(path: str, reads: "queue.Queue[bytes | OSError]") -> None:
    try:
        with nullcontext(sys.stdin) if path == "-" else Path(path).open("rb", buffering=0) as pipe:
            descriptor = pipe.fileno()
            if sys.platform == "linux":
                import fcntl

                with suppress(OSError):  # a larger pipe needs fewer reads
                    fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            # Not a buffered read, whose lock would be held while the interpreter shuts down.
            while part := os.read(descriptor, _PIPE_BYTES):
                reads.put(part)
        reads.put(b"")
    except OSError as error:
        reads.put(error)
