"""Count each slot's posts, and the posts that have each word, as they settle.

A post counts in the slot of its own date. So a late post gives that slot a further row, as does
each lot of a crowded slot, and the rows of `slots/` and of `words/` add up.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful.memory.arrays import joined
from stateful.memory.bags import Bags, Groups
from stateful.memory.vocabulary import Vocabulary
from stateful.results.rows import CLUSTERED, DUPLICATE, EMPTY
from transforms.compiled import lean_kernel
from transforms.output import schemas

# Posts that were left out wait here, to be counted with the next clustered post, which has this
# serial. A stray one belongs to no slot, and is not counted.
LEFT_OUT = np.dtype([(name, np.int64) for name in ("serial", "time", *schemas.LEFT_OUT)])


class SettledBags(NamedTuple):
    """The bags of a lot of posts that settled together are those before `end`."""

    bags: Bags
    end: int


class _WordCounts(NamedTuple):
    """Group g has `words[offsets[g]:offsets[g + 1]]`, in order of first use, each in some posts."""

    offsets: NDArray[np.int32]
    words: NDArray[np.uint32]
    posts: NDArray[np.int32]


def none_left_out() -> NDArray[np.void]:
    return np.empty(0, LEFT_OUT)


def with_left_out(
    waiting: NDArray[np.void], reasons: NDArray[np.int8], due: NDArray[np.int64], serial: int
) -> NDArray[np.void]:
    """Add those of a batch whose first clustered post will get `serial`."""
    places = np.flatnonzero((reasons == EMPTY) | (reasons == DUPLICATE))
    new = np.empty(len(places), LEFT_OUT)
    new["serial"], new["time"] = serial + np.cumsum(reasons == CLUSTERED)[places], due[places]
    new["empty"], new["duplicate"] = reasons[places] == EMPTY, reasons[places] == DUPLICATE
    rows = joined([waiting, new], LEFT_OUT)
    lasts = np.flatnonzero(np.diff(rows["serial"], append=-1))
    sums = rows.take(lasts)
    for reason in schemas.LEFT_OUT:
        sums[reason] = np.diff(np.cumsum(rows[reason])[lasts], prepend=0)
    return sums


class SlotCounts(NamedTuple):
    """Makes the tables of one key, whose slots have the length `span`."""

    key: str | None
    span: int
    vocabulary: Vocabulary

    def of_lots(
        self,
        lots: Sequence[NDArray[np.void]],
        sources: Sequence[SettledBags],
        left_out: NDArray[np.void],
    ) -> tuple[dict[str, pa.Table], NDArray[np.void]]:
        """A row of each dataset for each lot and slot, and the left-out posts that still wait."""
        sizes = np.array([len(lot) for lot in lots], np.int64)
        if not sizes.any():
            return {}, left_out
        starts = np.concatenate([lot["date"] for lot in lots]) // self.span * self.span
        lot_of = np.repeat(np.arange(len(lots)), sizes)
        order = np.lexsort((starts, lot_of))  # only late or early posts move
        is_first = np.ones(len(order) + 1, np.bool_)
        is_first[1:-1] = (np.diff(starts.take(order)) != 0) | (lot_of[1:] != lot_of[:-1])
        groups = Groups(np.flatnonzero(is_first), order)
        shared = self._shared_columns(starts[order[groups.offsets[:-1]]])

        first_serial = next(lot["serial"][0] for lot in lots if len(lot))
        due = left_out[: np.searchsorted(left_out["serial"], first_serial + len(order))]
        counts = np.zeros((1 + len(schemas.LEFT_OUT), len(groups.offsets) - 1), np.int64)
        counts[0] = np.diff(groups.offsets)
        if len(due):
            rows = np.empty_like(order)
            rows[order] = np.cumsum(is_first[:-1]) - 1
            for own, reason in zip(counts[1:], schemas.LEFT_OUT, strict=True):
                np.add.at(own, rows[due["serial"] - first_serial], due[reason])
        tables = {
            "slots": _table(shared, list(map(pa.array, counts)), schemas.SLOTS),
            "words": _table(shared, self._words(groups, sources, sizes), schemas.WORDS),
        }
        return tables, left_out[len(due) :]

    def of_last(self, left_out: NDArray[np.void]) -> pa.Table:
        """The row of `slots/` for those that no clustered post followed."""
        counts = [pa.array([0]), *(pa.array(left_out[reason]) for reason in schemas.LEFT_OUT)]
        shared = self._shared_columns(left_out["time"] // self.span * self.span)
        return _table(shared, counts, schemas.SLOTS)

    def _shared_columns(self, starts: NDArray[np.int64]) -> tuple[pa.Array, pa.Array]:
        return pa.array(starts).view(schemas.TIME), pa.array([self.key] * len(starts), pa.string())

    def _words(
        self, groups: Groups, sources: Sequence[SettledBags], sizes: NDArray[np.int64]
    ) -> list[pa.Array]:
        vocabulary, found, lot = self.vocabulary, [], 0
        ends, tally = np.cumsum(sizes), np.zeros(len(vocabulary.words), np.int32)
        offsets = np.zeros(len(groups.offsets), np.int32)
        # Lots follow each other in the same bags, except where a crowded slot was thinned out.
        for _, run in groupby(sources, lambda source: id(source.bags)):
            *others, (bags, end) = run
            first, lot = ends[lot] - sizes[lot], lot + len(others) + 1
            last = ends[lot - 1]
            low, high = groups.offsets.searchsorted([first, last])
            own = Groups(groups.offsets[low : high + 1], groups.members + (end - last))
            room = 1 + bags.offsets[end] - bags.offsets[end - (last - first)]
            counts = _WordCounts(
                np.zeros(len(own.offsets), np.int32),
                np.empty(room, np.uint32),
                np.empty(room, np.int32),
            )
            _count_words(bags, own, tally, counts)
            offsets[low : high + 1] = offsets[low] + counts.offsets
            found.append((counts.words[: counts.offsets[-1]], counts.posts[: counts.offsets[-1]]))
        words, posts = map(np.concatenate, zip(*found, strict=True))
        terms = vocabulary.term_hashes.take(vocabulary.term_of_word.take(words))
        values = vocabulary.words.take(pa.array(words)), pa.array(terms), pa.array(posts)
        bounds = pa.array(offsets)
        return [pa.ListArray.from_arrays(bounds, own) for own in values]


def _table(shared: tuple[pa.Array, pa.Array], own: list[pa.Array], schema: pa.Schema) -> pa.Table:
    """`slot_start` is the first column of both datasets, and `key` the last."""
    return pa.Table.from_arrays([shared[0], *own, shared[1]], schema=schema)


@lean_kernel
def _count_words(bags: Bags, groups: Groups, tally: NDArray[np.int32], counts: _WordCounts) -> None:
    """`tally` has a place for every word. It is all zero before and after."""
    filled = np.uint64(0)
    for group in range(len(groups.offsets) - 1):
        for post in groups.members[groups.offsets[group] : groups.offsets[group + 1]]:
            for entry in bags.entries[bags.offsets[post] : bags.offsets[post + 1]]:
                # Always written and only sometimes kept: a branch here is mispredicted.
                counts.words[filled] = entry.word
                filled += np.uint64(tally[entry.word] == 0)
                tally[entry.word] += 1
        for at in range(counts.offsets[group], np.int64(filled)):
            counts.posts[at] = tally[counts.words[at]]
            tally[counts.words[at]] = 0
        counts.offsets[group + 1] = filled
