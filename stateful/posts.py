"""Batches of tokenized posts, as they travel from the reader to an agent set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.ragged import packed
from transforms.sources import times_of
from transforms.text import Tokens

# Before and after every time that a post can have.
BEGINNING, END = -(2**62), 2**62
# A column that marks the posts which the output already has. No kept field can have this name.
SEEN_BEFORE = "reason"


@dataclass(frozen=True)
class Posts:
    """`rows` has `id`, `text` and `created_at`, may have `key`, and then any columns to carry.

    A post is clustered when the clock passes its `due` time: its own, or for one that came out of
    order, the watermark when it came. A `stray` one has a date that cannot be believed.
    """

    rows: pa.Table
    tokens: Tokens
    due: NDArray[np.int64]
    stray: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.due)

    @property
    def first_due(self) -> int:
        return int(self.due.min())

    @property
    def turns(self) -> NDArray[np.int64]:
        """Twice the due times, and one more for a post that is due at its own date.

        So one that came behind the watermark goes first, and need not wait for it to move.
        """
        return 2 * self.due + ((self.due == times_of(self.rows)) | self.stray)

    @cached_property
    def first_turn(self) -> int:
        return int(self.turns.min())

    @staticmethod
    def joined(batches: Sequence["Posts"]) -> "Posts":
        if len(batches) == 1:
            return batches[0]
        parts = [batch.tokens for batch in batches]
        shifts = np.cumsum([0, *(len(part.words) for part in parts[:-1])], dtype=np.int32)
        tokens = Tokens(
            np.cumsum(np.concatenate([[0], *(np.diff(p.offsets) for p in parts)]), dtype=np.int32),
            np.concatenate([p.word_ids + shift for p, shift in zip(parts, shifts, strict=True)]),
            pa.concat_arrays([part.words for part in parts]),
            pa.concat_arrays([part.terms for part in parts]),
            np.concatenate([part.term_hashes for part in parts]),
        )
        return Posts(
            pa.concat_tables([b.rows for b in batches], promote_options="default").combine_chunks(),
            tokens,
            np.concatenate([batch.due for batch in batches]),
            np.concatenate([batch.stray for batch in batches]),
        )

    def head(self, count: int) -> "Posts":
        offsets = self.tokens.offsets[: count + 1]
        tokens = replace(self.tokens, offsets=offsets, word_ids=self.tokens.word_ids[: offsets[-1]])
        return Posts(self.rows[:count], tokens, self.due[:count], self.stray[:count])

    def take(self, chosen: NDArray[np.int64]) -> "Posts":
        """Some of the posts, with only the words that they use."""
        tokens = self.tokens
        offsets, positions = packed(tokens.offsets[chosen], tokens.offsets[chosen + 1])
        used, word_ids = np.unique(tokens.word_ids[positions], return_inverse=True)
        taken = Tokens(
            offsets.astype(np.int32),
            word_ids.astype(np.int32),
            tokens.words.take(used),
            tokens.terms.take(used),
            tokens.term_hashes[used],
        )
        return Posts(self.rows.take(chosen), taken, self.due[chosen], self.stray[chosen])
