"""Read the rows of a stream run that its page is about, in memory that does not follow the run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output.datasets import part_paths, read_part
from transforms.output.merges import followed
from transforms.output.schemas import TIME_COLUMNS

RECENT_POSTS, RECENT_PARTS = 3_000_000, 150
_FEWEST_RECENT_SLOTS = 3
_BATCH_BYTES = 2 << 20
# These small datasets are gone through several times, so their parts are kept, up to a limit.
_KEPT_DATASETS, _KEPT_BYTES = ("slots", "topics", "timeline"), 16 << 20
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Scope:
    """The part of a stream run to report on: one key, and the slots that touch [since, until)."""

    key: str | None = None
    since: datetime | None = None
    until: datetime | None = None


EVERYTHING = Scope()


def microseconds(times: pa.ChunkedArray) -> NDArray[np.int64]:
    return times.cast(pa.int64()).to_numpy()


def moment(time: int) -> datetime:
    return _EPOCH + timedelta(microseconds=int(time))


class RunRows:
    """A run's datasets within a scope, with final topic ids. One that is absent has no rows.

    With `recent`, a run of more than about `RECENT_POSTS` is cut to its latest slots, and the files
    of earlier ones are never opened.
    """

    def __init__(self, folder: str, timeslot: float, scope: Scope, *, recent: bool = False) -> None:
        self.folder, self.scope, self.slot_length = folder, scope, round(timeslot * 1e6)
        self._earlier: dict[str, list[pa.Table]] = {}
        self._stored_from = 0
        self._paths: dict[str, list[str]] = {}
        self._kept: dict[str, pa.Table] = {}
        self._kept_bytes = 0
        self._recent_parts = self._keep_recent() if recent else None
        merges = self._parts("merges", ["topic_id", "merged_into"])
        pairs = [np.column_stack([part["topic_id"], part["merged_into"]]) for part in merges]
        self.merges = np.concatenate([np.empty((0, 2), np.int64), *pairs]).astype(np.int64)

    @property
    def is_cut(self) -> bool:
        return self._recent_parts is not None

    def batches(self, dataset: str, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Rows with these columns, their time and their key. A story is in scope at any time."""
        time = TIME_COLUMNS[dataset]
        columns = list(dict.fromkeys([time, "key", *columns]))
        for batch in _batched(self._parts(dataset, columns)):
            if self.scope.key is not None:
                batch = batch.filter(pc.equal(batch["key"], self.scope.key))
            if dataset != "stories" and (self.scope.since or self.scope.until):
                batch = batch.filter(self.is_in_time(microseconds(batch[time])))
            if len(batch):
                yield self._with_final_ids(batch, dataset)

    def add_earlier(self, datasets: dict[str, list[pa.Table]], end: int) -> None:
        """Take rows that are in no file, in place of any stored for the slots before `end`."""
        self._earlier, self._stored_from = datasets, end

    def is_in_time(self, times: NDArray[np.int64]) -> NDArray[np.bool_]:
        starts = times // self.slot_length * self.slot_length
        since, until = (
            (time - _EPOCH) // timedelta(microseconds=1) if time else default
            for time, default in [(self.scope.since, -(2**62)), (self.scope.until, 2**62)]
        )
        return (starts + self.slot_length > since) & (starts < until)

    def _with_final_ids(self, batch: pa.Table, dataset: str) -> pa.Table:
        if "topic_id" not in batch.column_names:
            return batch
        ids = batch["topic_id"].fill_null(-1).to_numpy()
        final = followed(ids, self.merges)
        if dataset == "stories":  # during a run, its list may be older than a merge
            return batch if (final == ids).all() else batch.filter(final == ids)
        place = batch.column_names.index("topic_id")
        return batch.set_column(place, "topic_id", pa.array(final, mask=final < 0))

    def _keep_recent(self) -> int | None:
        """Start the scope after the slots of the earlier parts. Return how many parts are left."""
        posts, starts = 0, np.empty(0, np.int64)
        paths = self._paths["slots"] = part_paths(self.folder, "slots")
        for count, part in enumerate(self._read("slots", paths[::-1], ["slot_start", "posts"])):
            own = microseconds(part["slot_start"])
            is_enough = len(own) and (posts >= RECENT_POSTS or count >= RECENT_PARTS)
            if is_enough and (starts > own.max()).sum() >= _FEWEST_RECENT_SLOTS:
                self.scope = replace(self.scope, since=moment(own.max() + self.slot_length))
                self._paths["slots"] = paths[-count:]
                return count
            posts, starts = posts + part["posts"].to_numpy().sum(), np.union1d(starts, own)
        return None

    def _parts(self, dataset: str, columns: Sequence[str]) -> Iterator[pa.Table]:
        if dataset not in self._paths:
            self._paths[dataset] = self._needed(part_paths(self.folder, dataset), dataset)
        yield from (table.select(columns) for table in self._earlier.get(dataset, ()))
        for part in self._read(dataset, self._paths[dataset], columns):
            if self._earlier.get(dataset):
                part = part.filter(microseconds(part["slot_start"]) >= self._stored_from)
            yield part

    def _needed(self, paths: list[str], dataset: str) -> list[str]:
        """All but `stories/` start new parts together. So a part of late posts stops no search."""
        if self._recent_parts is None:
            return paths
        time, known = TIME_COLUMNS[dataset], 1 if dataset == "stories" else self._recent_parts
        for count, part in enumerate(self._read(dataset, paths[:-known][::-1], [time]), known):
            if not self.is_in_time(microseconds(part[time])).any():
                return paths[-count:]
        return paths

    def _read(self, dataset: str, paths: list[str], columns: Sequence[str]) -> Iterator[pa.Table]:
        for path in paths:
            with suppress(FileNotFoundError):  # a live run has removed it since it was listed
                has_room = dataset in _KEPT_DATASETS and self._kept_bytes < _KEPT_BYTES
                if has_room and path not in self._kept:
                    self._kept[path] = read_part(path)
                    self._kept_bytes += self._kept[path].get_total_buffer_size()
                kept = self._kept.get(path)
                yield read_part(path, columns) if kept is None else kept.select(columns)


def _batched(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for part in parts:
        held.append(part)
        size += part.get_total_buffer_size()
        if size >= _BATCH_BYTES:
            yield pa.concat_tables(held).combine_chunks()
            held, size = [], 0
    if held:
        yield pa.concat_tables(held).combine_chunks()
