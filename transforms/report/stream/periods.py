"""The timeline's periods and the posts in each. A period is one slot, or several in a long run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output.schemas import LEFT_OUT
from transforms.report.stream.rows import RunRows, microseconds
from transforms.report.texts import KEYWORD_CHARACTERS, clip

MAX_PERIODS = 1500
MAX_KEYS = 20
_MAX_GROWTH = 3  # of a period in one step, to reach a round length
_MINUTE = 60_000_000
_ROUND_LENGTHS = [
    minutes * _MINUTE for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
]


@dataclass(frozen=True)
class Periods:
    """Times and lengths are in microseconds. Only periods that have posts are listed.

    A cell is one period of one of `keys`, or of all other keys together, which come last.
    """

    length: int
    starts: NDArray[np.int64]
    keys: list[str]  # the busiest, which get a view of their own
    key_count: int

    @property
    def cell_count(self) -> int:
        return (len(self.keys) + 1) * len(self.starts)

    def key_places(self, rows: pa.Table) -> NDArray[np.intp]:
        places = pc.index_in(rows["key"], pa.array(self.keys, pa.string()))
        return places.fill_null(len(self.keys)).to_numpy().astype(np.intp)

    def locate(self, rows: pa.Table) -> tuple[pa.Table, NDArray[np.intp]]:
        """The rows that lie in a period, and which. A live run may have written later ones."""
        starts = microseconds(rows["slot_start"]) // self.length * self.length
        periods = np.searchsorted(self.starts, starts).clip(max=len(self.starts) - 1)
        known = self.starts[periods] == starts
        return (rows, periods) if known.all() else (rows.filter(known), periods[known])

    def locate_cells(self, rows: pa.Table) -> tuple[pa.Table, NDArray[np.intp]]:
        rows, periods = self.locate(rows)
        return rows, self.key_places(rows) * len(self.starts) + periods


def find_periods(rows: RunRows) -> Periods | None:
    """Periods of the shortest length that makes at most `MAX_PERIODS`. None if there is no slot."""
    slots = np.empty(0, np.int64)
    key_posts: Counter[str] = Counter()
    for dataset in ("slots", "topics"):
        own: Counter[str] = Counter()
        for batch in _slot_posts(rows, dataset):
            slots = np.union1d(slots, microseconds(batch["slot_start"]))
            if batch["key"].null_count < len(batch):
                keys = batch.drop_null()["key"].combine_chunks().dictionary_encode()
                posts = np.bincount(keys.indices, batch.drop_null()["posts"]).astype(np.int64)
                own.update(dict(zip(keys.dictionary.to_pylist(), posts.tolist(), strict=True)))
        key_posts |= own
    if not len(slots):  # an alert need not wait for the first slot to close
        for batch in rows.batches("alerts", []):
            slots = np.union1d(slots, microseconds(batch["time"]))
    if not len(slots):
        return None

    length = rows.slot_length
    while len(starts := np.unique(slots // length) * length) > MAX_PERIODS:
        longer = (n for n in _ROUND_LENGTHS if length < n <= _MAX_GROWTH * length)
        length = next((n for n in longer if n % rows.slot_length == 0), 2 * length)
    busiest = sorted(key_posts, key=lambda key: (-key_posts[key], key))[:MAX_KEYS]
    return Periods(length, starts, busiest, len(key_posts))


def describe_periods(rows: RunRows, periods: Periods) -> dict[str, object]:
    """The posts of each period, in all and for each key, and what each key had left out."""
    posts = np.zeros((2, periods.cell_count), np.int64)
    for own, dataset in zip(posts, ("slots", "topics"), strict=True):
        for batch in _slot_posts(rows, dataset):
            batch, cells = periods.locate_cells(batch)
            np.add.at(own, cells, batch["posts"].to_numpy())
    by_key = posts.max(axis=0).reshape(-1, len(periods.starts))
    left_out = np.zeros((len(LEFT_OUT), len(by_key)), np.int64)
    for batch in rows.batches("slots", LEFT_OUT):
        for own, reason in zip(left_out, LEFT_OUT, strict=True):
            np.add.at(own, periods.key_places(batch), batch[reason].to_numpy())
    return {
        "slotLength": rows.slot_length / 1000,
        "periodLength": periods.length / 1000,
        "starts": periods.starts // 1000,
        "posts": by_key.sum(axis=0),
        "keyCount": periods.key_count,
        "keys": [
            {
                "name": clip(key, KEYWORD_CHARACTERS),
                "posts": by_key[place].tolist(),
                "leftOut": dict(zip(LEFT_OUT, left_out[:, place].tolist(), strict=True)),
            }
            for place, key in enumerate(periods.keys)
        ],
    }


def _slot_posts(rows: RunRows, dataset: str) -> Iterator[pa.Table]:
    """`slots/` counts every post. Slots from before format 2 are known only from `topics/`."""
    if dataset == "slots":
        for batch in rows.batches("slots", ["posts"]):
            yield batch.filter(pc.greater(batch["posts"], 0))
    else:
        for batch in rows.batches("topics", ["rank", "slot_posts"]):
            yield batch.filter(pc.equal(batch["rank"], 1)).rename_columns({"slot_posts": "posts"})
