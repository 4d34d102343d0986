"""Find duplicates, shared ids and the sample's candidates, one slice of the hashes at a time.

A document's ticket is a seeded hash of its id and text. Duplicates have the same ticket, and the
sample is the documents of lowest ticket, so neither depends on where a row stood.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transforms import files
from transforms.corpus.shards import Shard, load_numbers, save_arrays
from transforms.errors import UserError

SLICE_ROWS = 2_000_000
_SHOWN_ID_CHARACTERS = 40

Columns = dict[str, np.ndarray]  # of equal length, each with its own integer type


class HashSlice(NamedTuple):
    """Share `number` of the `total` equal ranges of hashes, counted from the lowest."""

    number: int
    total: int

    def rows_of(self, hashes: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.flatnonzero(((hashes >> 32) * self.total) >> 32 == self.number)


@dataclass(frozen=True, order=True)
class SurveyedSlice:
    """A handle to what one slice held. Shards are known by their numbers in sorted order."""

    number: int
    path: str
    rows: int
    usable: int  # documents that are neither empty nor duplicates
    shards_with_duplicates: frozenset[int]
    shared_id: str | None  # one id that different documents have

    def candidates(self) -> Columns:
        """The `shard`, `row` and `length` of each usable document, by rising ticket."""
        return load_numbers(f"{self.path}.candidates")

    def duplicate_rows(self, shard: int) -> NDArray[np.integer]:
        if shard not in self.shards_with_duplicates:
            return np.empty(0, np.int32)
        return load_numbers(f"{self.path}.duplicates-{shard}")["row"]


def shared_id_warning(example: str) -> str:
    """What to tell the user, once a run, when different rows have the same id."""
    shown = example[:_SHOWN_ID_CHARACTERS]
    return (
        f"Different records share an id, such as {shown!r}, and all were kept. A spreadsheet "
        "may have rounded the ids: export them as text if you need to join on them."
    )


def plan_slices(shards: Sequence[Shard]) -> list[HashSlice]:
    rows = sum(shard.rows for shard in shards)
    if not rows:
        raise UserError("The input holds no documents. Give it at least one.")
    total = -(-rows // SLICE_ROWS)
    return [HashSlice(number, total) for number in range(total)]


def survey_slice(
    hashes: HashSlice, shards: Sequence[Shard], seed: int, scratch: str
) -> SurveyedSlice:
    shards = sorted(shards)
    by_ticket, by_id = [], []
    for number, shard in enumerate(shards):
        keys = shard.keys()
        keys["shard"] = np.full(shard.rows, number, np.int32)
        keys["row"] = np.arange(shard.rows, dtype=np.int32)
        ids = _mixed(keys["id_hash"].view(np.uint64) + np.uint64(seed))
        keys["ticket"] = _mixed(ids ^ keys["text_hash"].view(np.uint64))
        by_ticket.append(_take(keys, hashes.rows_of(keys["ticket"])))
        by_id.append(_take(keys, hashes.rows_of(ids)))
        if sum(len(piece["row"]) for piece in by_id[1:]) > SLICE_ROWS:
            by_id = [_two_texts_an_id(_joined(by_id))]  # or one common id would fill the memory

    rows = _joined(by_ticket)
    # The sort is stable, so the first of equal documents is the first in the input.
    rows = _take(rows, np.lexsort((rows["origin"], rows["text_hash"], rows["ticket"])))
    repeated = _repeats(rows["ticket"]) & _repeats(rows["text_hash"]) & _repeats(rows["origin"])
    path = files.join(scratch, uuid.uuid4().hex)
    usable = _take(rows, ~repeated & (rows["length"] > 0))
    save_arrays(f"{path}.candidates", **{key: usable[key] for key in ("shard", "row", "length")})
    with_duplicates = _save_duplicates(path, rows["shard"][repeated], rows["row"][repeated])
    shared_id = _shared_id(_joined(by_id), shards)
    return SurveyedSlice(
        hashes.number, path, len(repeated), len(usable["row"]), with_duplicates, shared_id
    )


def rows_by_shard(shards: NDArray[np.int32]) -> dict[int, NDArray[np.intp]]:
    """Where each shard's number stands in an array."""
    order = np.argsort(shards, kind="stable")
    numbers, starts = np.unique(shards[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts)[1:], strict=True))


def _save_duplicates(
    path: str, shards: NDArray[np.int32], rows: NDArray[np.int32]
) -> frozenset[int]:
    places = rows_by_shard(shards)
    for shard, own in places.items():
        save_arrays(f"{path}.duplicates-{shard}", row=rows[own])
    return frozenset(places)


def _shared_id(rows: Columns, shards: Sequence[Shard]) -> str | None:
    rows = _two_texts_an_id(rows)
    shared = np.flatnonzero(_repeats(rows["id_hash"]))
    if not len(shared):
        return None
    return shards[rows["shard"][shared[0]]].texts()["id"][rows["row"][shared[0]]].as_py()


def _two_texts_an_id(rows: Columns) -> Columns:
    """Up to two different documents for each id, sorted by id."""
    rows = _take(rows, np.lexsort((rows["text_hash"], rows["id_hash"])))
    rows = _take(rows, ~(_repeats(rows["id_hash"]) & _repeats(rows["text_hash"])))
    later = _repeats(rows["id_hash"])
    return _take(rows, ~(later & np.roll(later, 1)))


def _repeats(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which values equal the one before them."""
    same = np.zeros(len(values), bool)
    same[1:] = values[1:] == values[:-1]
    return same


def _take(columns: Columns, rows: NDArray[np.intp | np.bool_]) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _joined(pieces: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def _mixed(values: NDArray[np.integer]) -> NDArray[np.integer]:
    """SplitMix64's finalizer: every bit of the result depends on every bit of the value."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)
