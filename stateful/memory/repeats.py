"""Notice a post that has come before, and an id that two different posts share."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.numbering import Numbering
from transforms.sources import times_of
from transforms.strings import hash_strings

# At least this many posts are remembered, and at most twice as many.
REMEMBERED_POSTS = 50_000
_SCATTER = 0x5851F42D4C957F2D


class PostHashes(NamedTuple):
    ids: NDArray[np.int64]
    with_texts: NDArray[np.int64]  # all that format 1 knew a post by
    whole: NDArray[np.int64]  # with the time and the author too


def post_hashes(rows: pa.Table) -> PostHashes:
    ids = hash_strings(rows["id"])
    texts = ids * 31 + hash_strings(rows["text"])
    posts = texts + (times_of(rows) + 1) * _SCATTER
    if "author" in rows.column_names and rows["author"].null_count < len(rows):
        authors = hash_strings(rows["author"].fill_null("")) * 37
        posts += authors * rows["author"].is_valid().to_numpy(zero_copy_only=False)
    return PostHashes(ids, texts, posts)


@dataclass
class Repeats:
    """Two generations of hashes: one of each id, and one of each whole post."""

    recent: Numbering = field(default_factory=Numbering)
    older: Numbering = field(default_factory=Numbering)
    rows_seen: int = 0  # since `recent` began
    shared_id: str | None = None

    def duplicates(self, rows: pa.Table) -> NDArray[np.bool_]:
        """Which rows repeat the id, text, time and author of an earlier one."""
        ids, texts, posts = post_hashes(rows)
        duplicate, done = np.zeros(len(rows), np.bool_), 0
        while done < len(rows):
            part = slice(done, min(len(rows), done + REMEMBERED_POSTS - self.rows_seen))
            duplicate[part] = self._known(posts[part])
            shared = self._known(ids[part]) & ~duplicate[part]
            if shared.any():
                duplicate[part] |= self.recent.has(texts[part]) | self.older.has(texts[part])
                shared &= ~duplicate[part]
            if self.shared_id is None and shared.any():
                self.shared_id = rows["id"][done + int(shared.argmax())].as_py()
            self.rows_seen += part.stop - done
            done = part.stop
            if self.rows_seen == REMEMBERED_POSTS:
                self.older, self.recent, self.rows_seen = self.recent, Numbering(), 0
        return duplicate

    def _known(self, hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
        known = np.ones(len(hashes), np.bool_)
        known[self.recent.number(hashes)[1]] = False
        return known | self.older.has(hashes)
