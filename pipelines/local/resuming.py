"""Read an input from where a checkpoint left it, keeping its `InputPosition` up to date."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from pipelines.local.checkpoint import InputPosition
from stateful.dates import is_likely
from transforms.errors import UserError
from transforms.output import schemas
from transforms.sources import Chunk, ReadOptions, times_of
from transforms.sources.live.pipe import read_live

# A feed that opens with unlikely dates is judged on this many posts: are they strays, or its era?
OPENING_POSTS = 100


def file_chunks(
    chunks: Iterable[Chunk], fingerprints: dict[str, str], position: InputPosition
) -> Iterator[Chunk]:
    """The sorted chunks of some files, less those that the position has passed."""
    if not position.unfinished_files:
        _begin(position, sorted(fingerprints.values()))
    position.unfinished_files = list(fingerprints)
    yield from _beyond(chunks, position)
    position.finished_files += position.source
    position.unfinished_files = []


def live_chunks(
    path: str, options: ReadOptions, follow: bool, position: InputPosition
) -> Iterator[Chunk]:
    """A followed file is read on from its stored place. A pipe that opens with the same post as
    the last one is a replay, and is passed over up to the position."""
    position.unread({})
    arrivals = read_live(path, options, follow=follow, start=position.followed if follow else None)
    opening, place = yield from _opening(arrivals)

    def chunks() -> Iterator[Chunk]:
        if follow:
            position.followed = place
        yield opening
        for chunk, reached in arrivals:
            if follow:
                position.followed = reached
            yield chunk

    source = [_fingerprint(opening.rows, 0)]
    if follow or (len(opening.rows) and source != position.source):
        _begin(position, source)
    yield from _beyond(chunks(), position)


def _opening(arrivals: Iterator[tuple[Chunk, dict[str, Any]]]) -> Any:
    """Gather chunks until one has a post with a likely date, passing on only the silences."""
    rows: list[pa.Table] = []
    rejected: list[pa.Table] = []
    skipped = Counter[str]()
    place: dict[str, Any] | None = None
    for chunk, place in arrivals:  # noqa: B007 (the last place is returned)
        rows = [table for table in rows if len(table)] + [chunk.rows]
        rejected = [table for table in rejected if len(table)] + [chunk.rejected]
        skipped.update(chunk.skipped)
        if is_likely(times_of(chunk.rows)).any() or sum(map(len, rows + rejected)) >= OPENING_POSTS:
            break
        yield Chunk(chunk.rows.slice(0, 0), chunk.rejected.slice(0, 0), {}, 0)
    if not rows:
        rows, rejected = [_NO_ROWS], [schemas.REJECTED.empty_table()]
    return Chunk(pa.concat_tables(rows), pa.concat_tables(rejected), dict(skipped), 0), place


_NO_ROWS = pa.schema({"id": pa.string(), "text": pa.string()}).empty_table()


def _begin(position: InputPosition, source: Sequence[str]) -> None:
    position.source, position.rows, position.rejected, position.skipped = list(source), 0, 0, {}


def _beyond(chunks: Iterable[Chunk], position: InputPosition) -> Iterator[Chunk]:
    rows, rejected, skipped = 0, 0, Counter[str]()
    for chunk in chunks:
        old_rows, old_rejected = position.rows - rows, position.rejected - rejected
        catches_up = 0 < old_rows <= len(chunk.rows)
        if catches_up and _fingerprint(chunk.rows, old_rows - 1) != position.last_post:
            raise UserError(
                "The input opens like the one being resumed, but then differs. Give the same "
                "input again, or start it at a later post."
            )
        skipped.update(chunk.skipped)
        new = replace(
            chunk,
            rows=chunk.rows[old_rows:],
            rejected=chunk.rejected[old_rejected:],
            skipped=dict(skipped - Counter(position.skipped)),
        )
        rows, rejected = rows + len(chunk.rows), rejected + len(chunk.rejected)
        position.rows += len(new.rows)
        position.rejected += len(new.rejected)
        position.skipped = dict(skipped | Counter(position.skipped))
        if len(new.rows):
            position.last_post = _fingerprint(new.rows, len(new.rows) - 1)
        yield new


def _fingerprint(rows: pa.Table, row: int) -> str:
    post = rows.slice(row, 1).select(["id", "text"]).to_pylist()
    return hashlib.sha256(json.dumps(post).encode()).hexdigest()
