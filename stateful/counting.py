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

from stateful.memory.bags import Bags, Groups, group_posts
from stateful.memory.held import joined
from stateful.memory.vocabulary import Vocabulary
from stateful.rows import CLUSTERED, DUPLICATE, EMPTY
from transforms.compiled import lean_kernel
from transforms.numbering import Numbering, scrambled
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
        cells = scrambled(starts, np.repeat(np.arange(len(lots)), sizes))
        rows, firsts = Numbering(room=len(lots)).number(cells)
        groups = group_posts(np.arange(len(rows)), rows.astype(np.int64), len(firsts))

        first_serial = next(lot["serial"][0] for lot in lots if len(lot))
        due = left_out[: np.searchsorted(left_out["serial"], first_serial + len(rows))]
        counts = {"posts": np.diff(groups.offsets)}
        for reason in schemas.LEFT_OUT:
            counts[reason] = np.zeros(len(firsts), np.int64)
            np.add.at(counts[reason], rows[due["serial"] - first_serial], due[reason])
        tables = {
            "slots": self._table(starts[firsts], counts, schemas.SLOTS),
            "words": self._words(starts[firsts], groups, sources, sizes),
        }
        return tables, left_out[len(due) :]

    def of_last(self, left_out: NDArray[np.void]) -> pa.Table:
        """The row of `slots/` for those that no clustered post followed."""
        counts = {"posts": [0]} | {reason: left_out[reason] for reason in schemas.LEFT_OUT}
        return self._table(left_out["time"] // self.span * self.span, counts, schemas.SLOTS)

    def _words(
        self,
        starts: NDArray[np.int64],
        groups: Groups,
        sources: Sequence[SettledBags],
        sizes: NDArray[np.int64],
    ) -> pa.Table:
        vocabulary, tables, lot = self.vocabulary, [], 0
        ends, tally = np.cumsum(sizes), np.zeros(len(self.vocabulary.words), np.int32)
        # Lots follow each other in the same bags, except where a crowded slot was thinned out.
        for _, run in groupby(sources, lambda source: id(source.bags)):
            *others, (bags, end) = run
            first, lot = ends[lot] - sizes[lot], lot + len(others) + 1
            last = ends[lot - 1]
            low, high = np.searchsorted(groups.offsets, [first, last])
            own = Groups(groups.offsets[low : high + 1], groups.members + (end - last))
            room = 1 + bags.offsets[end] - bags.offsets[end - (last - first)]
            counts = _WordCounts(
                np.zeros(len(own.offsets), np.int32),
                np.empty(room, np.uint32),
                np.empty(room, np.int32),
            )
            _count_words(bags, own, tally, counts)
            words = counts.words[: counts.offsets[-1]]
            values = {
                "words": vocabulary.words.take(words),
                "terms": vocabulary.term_hashes.take(vocabulary.term_of_word.take(words)),
                "posts": counts.posts[: len(words)].copy(),
            }
            lists = {n: pa.ListArray.from_arrays(counts.offsets, v) for n, v in values.items()}
            tables.append(self._table(starts[low:high], lists, schemas.WORDS))
        return pa.concat_tables(tables)

    def _table(
        self, starts: NDArray[np.int64], columns: dict[str, pa.Array], schema: pa.Schema
    ) -> pa.Table:
        keys = pa.repeat(pa.scalar(self.key, pa.string()), len(starts))
        return pa.table(columns | {"slot_start": starts, "key": keys}, schema)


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
