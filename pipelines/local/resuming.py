"""Read an input from where a checkpoint left it, keeping its `InputPosition` up to date.

A record is passed over only if the run is known to hold it. Any other is read, and marked if it is
a duplicate.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.local.position import InputPosition, fingerprint, seen_feed
from pipelines.local.stored import StoredRecords
from pipelines.local.unread import noted, refuse_if_unfinished, whole_path
from stateful.timing.dates import is_likely
from transforms.sources import Chunk, ReadOptions, times_of
from transforms.sources.files.listing import File
from transforms.sources.live.pipe import read_live
from transforms.sources.records.batches import Origin

# A feed that opens with unlikely dates is judged on this many posts: are they strays, or its era?
OPENING_POSTS = 100
_UNNAMED = "\0"  # a resumed pipe's name, until it is known whether it is a replay

Place = TypeVar("Place")


@dataclass
class Resumer:
    """`stored` has what the run held when it began, which for the first input is nothing."""

    position: InputPosition
    stored: StoredRecords
    is_first: bool

    def of_files(
        self, chunks: Iterable[Chunk], skipped: Mapping[str, Mapping[str, int]]
    ) -> Iterator[Chunk]:
        """The sorted chunks of the present files, whose `skipped` records are given by path."""
        position = self.position
        totals = {path: Counter[str]() for path in position.unfinished_files}
        for path, counts in skipped.items():
            owner = whole_path(path)
            if owner not in totals:  # it is inside an archive
                owner = next(archive for archive in totals if owner.startswith(f"{archive}/"))
            totals[owner].update(counts)
        for path, total in totals.items():
            position.seen[path]["skipped"] = dict(total)
        for chunk in self._beyond_position(chunks):
            yield self._unknown(chunk) if position.bytes_again else chunk
        position.finished_files += position.source
        position.unfinished_files = []

    def of_followed(self, path: str, options: ReadOptions) -> Iterator[Chunk]:
        """From the stored place, or from the start if the file has only been read as a whole."""
        position, seen = self.position, self.position.seen.get(whole_path(path))
        origin = Origin(path, Path(path).name)
        refuse_if_unfinished(position, [whole_path(path)])
        if position.followed and (seen or not position.seen):
            origin = replace(origin, name=seen["name"], alone=seen["alone"]) if seen else origin
        elif Path(path).is_file():
            size = Path(path).stat().st_size
            position.begin([])
            position.bytes_again = 0 if self.is_first or position.followed else size
            file = File(path, size, origin)
            origin = noted(position, file, fingerprint(path, size), self.is_first).origin
        position.unfinished_files = []
        arrivals = read_live(origin, options, follow=True, start=position.followed)
        for chunk, place in opened(arrivals):
            new = self._unknown(chunk) if position.bytes_again else chunk
            if seen := position.seen.get(whole_path(path)):
                seen["skipped"] = dict(Counter(seen["skipped"]) + Counter(new.skipped))
            if place:
                position.followed = place
                if int(place["offset"]) >= position.bytes_again:
                    position.bytes_again = 0
            yield new

    def of_pipe(self, path: str, options: ReadOptions) -> Iterator[Chunk]:
        """One that opens as the last one did is passed over for as long as it repeats that."""
        position, origin = self.position, Origin(path, Path(path).name)
        refuse_if_unfinished(position)
        unnamed = origin if self.is_first else Origin(path, _UNNAMED, alone=False)
        repeats, has_begun, rows, skipped = 0, False, 0, Counter[str]()
        for chunk, _ in opened(read_live(unnamed, options, follow=False)):
            if not has_begun and (chunk.rows or chunk.rejected):
                has_begun, before = True, position.seen.get("-")
                if before:
                    origin = replace(origin, name=before["name"], alone=before["alone"])
                source = [_first_post(_renamed(chunk, origin).rows)]
                if source == position.source:
                    repeats, position.skipped_again = position.rows, position.skipped
                else:
                    origin = self._new_pipe(path)
                    position.begin([_first_post(_renamed(chunk, origin).rows)])
            skipped.update(chunk.skipped)
            new, known = chunk, min(repeats - rows, len(chunk.rows))
            if known > 0:
                is_stored = self.stored.has_posts(chunk.rows[:known], counting=True)
                if not is_stored.all():
                    known, repeats, position.rows = int(is_stored.argmin()), 0, 0
                    origin, position.skipped_again = self._new_pipe(path), {}
                new = replace(chunk, rows=chunk.rows[known:])
            if repeats:
                new = self._unknown(new, posts=False)
            rows += len(chunk.rows)
            if rows >= position.rows:
                position.rows, position.skipped = rows, dict(skipped)
            yield _renamed(new, origin)

    def _new_pipe(self, path: str) -> Origin:
        origin = self.position.named(Origin(path, "pipe"), self.is_first)
        self.position.seen["-"] = seen_feed(origin)
        return origin

    def _unknown(self, chunk: Chunk, *, posts: bool = True) -> Chunk:
        """A chunk that is read again, less the records that the run holds."""
        rows, rejected, skipped = chunk.rows, chunk.rejected, Counter(chunk.skipped)
        if posts and rows:
            rows = rows.filter(~self.stored.has_posts(rows, counting=True))
        if rejected:
            rejected = rejected.filter(~self.stored.has_rejected(rejected))
        counted = Counter(self.position.skipped_again)
        self.position.skipped_again = dict(counted - skipped)
        return Chunk(rows, rejected, dict(skipped - counted), chunk.stored_bytes)

    def _beyond_position(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        position, rows, rejected = self.position, 0, 0
        for chunk in chunks:
            new = replace(
                chunk,
                rows=chunk.rows[position.rows - rows :],
                rejected=chunk.rejected[position.rejected - rejected :],
                skipped=dict(Counter(chunk.skipped) - Counter(position.skipped)),
            )
            rows, rejected = rows + len(chunk.rows), rejected + len(chunk.rejected)
            position.rows += len(new.rows)
            position.rejected += len(new.rejected)
            position.skipped = position.skipped | chunk.skipped
            yield new


def opened(arrivals: Iterator[tuple[Chunk, Place]]) -> Iterator[tuple[Chunk, Place | None]]:
    """The same, with the chunks up to the first post with a likely date made one."""
    held: Chunk | None = None
    place: Place | None = None
    for chunk, place in arrivals:  # noqa: B007 (the last place goes with the held records)
        held = chunk if held is None else held.joined(chunk)
        if is_likely(times_of(chunk.rows)).any():
            break
        if len(held.rows) + len(held.rejected) >= OPENING_POSTS:
            break
        yield Chunk(chunk.rows[:0], chunk.rejected[:0], {}, 0), None
    if held:
        yield held, place
    yield from arrivals


def _renamed(chunk: Chunk, origin: Origin) -> Chunk:
    ids = pc.replace_substring(chunk.rows["id"], f"{_UNNAMED}:", origin.id_prefix)
    return replace(chunk, rows=chunk.rows.set_column(0, "id", ids))


def _first_post(rows: pa.Table) -> str:
    post = rows[:1].select(["id", "text"]).to_pylist()
    return hashlib.sha256(json.dumps(post).encode()).hexdigest()
