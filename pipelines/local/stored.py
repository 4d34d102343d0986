"""Look records up in what a run has stored, to know which of them it has read before."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipelines.local.checkpoint import Checkpoint
from pipelines.local.growing import FinalExtent
from pipelines.local.identities import (
    identities,
    identities_in_part,
    read_remembered,
    remembered_parts,
)
from pipelines.local.part_dates import dates_of_part, dates_of_parts
from pipelines.local.retention import Retention
from stateful import snapshot
from stateful.partitions import Partition
from stateful.timing.spans import no_spans
from transforms.numbering import scrambled
from transforms.output.datasets import part_path, read_part
from transforms.output.folder import RunFolder
from transforms.sources import times_of
from transforms.strings import hash_strings

_NOTHING = np.empty(0, np.int64)
_Part = tuple[int, int | None]  # its number, and how many of its rows are final, if not all


@dataclass
class StoredRecords:
    """Reads only the parts of assignments/ whose dates may match, and keeps only those last read.

    `saved` gives the last checkpoint, and `states` are the snapshots that the run began from.
    A post that --retain has removed counts as stored.
    """

    folder: RunFolder
    saved: Callable[[], Checkpoint]
    states: dict[Partition, bytes]
    retention: Retention
    _part_dates: NDArray[np.int64] = field(default_factory=no_spans)
    _hashes: dict[_Part, NDArray[np.int64]] = field(default_factory=dict)

    def has_posts(self, rows: pa.Table, *, counting: bool = False) -> NDArray[np.bool_]:
        """When `counting`, a post that is stored once stands for only one of the rows."""
        self._look_up(np.sort(times_of(rows)))
        hashes, copies = identities(rows), np.zeros(len(rows), np.int64)
        # Format 1 stored no authors.
        nameless = identities(rows.select(["id", "text", "created_at"]))
        for stored in (self._unwritten, *self._hashes.values()):
            copies += np.maximum(_copies(stored, hashes), _copies(stored, nameless))
        return copies > (_earlier_copies(hashes) if counting else 0)

    def has_rejected(self, rejected: pa.Table) -> NDArray[np.bool_]:
        return _copies(self._rejected, _rejected_hashes(rejected)) > 0

    @cached_property
    def _unwritten(self) -> NDArray[np.int64]:
        states = [snapshot.decode(state) for state in self.states.values()]
        tables = [batch.rows for state in states for batch in state.waiting.batches]
        tables += filter(None, (state.detector.unwritten for state in states))
        self.states = {}
        return np.sort(np.concatenate([_NOTHING, *map(identities, tables)]))

    @cached_property
    def _rejected(self) -> NDArray[np.int64]:
        tables = (
            read_part(self._path("rejected", number))[:rows]
            for number, rows in self._parts("rejected")
        )
        return np.sort(np.concatenate([_NOTHING, *map(_rejected_hashes, tables)]))

    def _parts(self, dataset: str) -> Iterator[_Part]:
        last, rows = self.saved().extents.get(dataset, FinalExtent())
        yield from ((number, None) for number in range(last))
        if rows:
            yield last, rows

    def _path(self, dataset: str, number: int) -> str:
        return part_path(self.folder.path, dataset, f"{number:06}")

    def _parts_with(self, dates: NDArray[np.int64]) -> list[_Part]:
        """The parts of assignments/ that span any of some sorted dates."""
        saved, folder = self.saved(), self.folder.path
        last, rows = saved.extents.get("assignments", FinalExtent())
        known = max(saved.part_dates, self._part_dates, key=len)
        self._part_dates = dates_of_parts(folder, last, known)
        closed = np.flatnonzero(np.diff(dates.searchsorted(self._part_dates)))
        parts: list[_Part] = [(number, None) for number in closed.tolist()]
        if rows and np.diff(dates.searchsorted(dates_of_part(folder, last))).any():
            parts.append((last, rows))
        return parts

    def _look_up(self, dates: NDArray[np.int64]) -> None:
        """Have the hashes of all parts that may hold posts of some sorted dates."""
        folder, before = self.folder.path, self._hashes
        self._hashes = {
            part: before[part] if part in before else identities_in_part(folder, *part)
            for part in self._parts_with(dates)
        }
        # Second, since another thread may be removing posts, and it remembers them first.
        if self.retention.has_expired(dates).any():
            for number, path in remembered_parts(folder, dates).items():
                self._hashes[number, None] = read_remembered(path)


def _rejected_hashes(rejected: pa.Table) -> NDArray[np.int64]:
    names = pc.replace_substring_regex(rejected["source"], f"^.*{posixpath.sep}", "")
    positions = rejected["position"].to_numpy().astype(np.int64)
    return scrambled(hash_strings(names), hash_strings(rejected["raw"]), positions)


def _copies(ordered: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int64]:
    return ordered.searchsorted(wanted, "right") - ordered.searchsorted(wanted)


def _earlier_copies(hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    order, earlier = np.argsort(hashes, kind="stable"), np.empty(len(hashes), np.int64)
    earlier[order] = np.arange(len(hashes)) - hashes[order].searchsorted(hashes[order])
    return earlier
