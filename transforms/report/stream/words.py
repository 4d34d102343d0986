"""The page's index: the run's commonest terms, their forms, and their posts in each cell."""

import base64

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import isal_zlib
from numpy.typing import NDArray

from transforms.numbering import Numbering
from transforms.report.stream.periods import Periods
from transforms.report.stream.rows import RunRows, microseconds
from transforms.report.stream.sums import CellSums
from transforms.strings import hash_strings
from transforms.text import TextOptions
from transforms.text.languages import stop_words

MAX_TERMS = 20_000
MAX_COUNTS = 2_500_000  # of a term in a cell. Each takes a little over a byte
MAX_FORMS = 100_000
_MOST_REMEMBERED = 2_000_000  # forms. Forgetting rare ones changes no count, only what is chosen


def describe_words(
    rows: RunRows, periods: Periods, text: TextOptions, detail: float
) -> dict[str, object]:
    """What static/stream/words.js reads. Terms and forms are both listed commonest first."""
    forms = _Forms()
    first_slot = None
    for batch in rows.batches("words", ["words", "terms", "posts"]):
        forms.add(*(batch[name].chunk(0).flatten() for name in ("words", "terms", "posts")))
        start = int(microseconds(batch["slot_start"]).min())
        first_slot = start if first_slot is None else min(start, first_slot)

    known = Numbering(room=len(forms.terms))
    term_of_form = known.number(forms.terms)[0]
    posts = np.bincount(term_of_form, forms.posts).astype(np.int64)
    counts = np.minimum(np.bincount(term_of_form, forms.rows), periods.cell_count)
    order = np.argsort(-posts, kind="stable")
    fitting = np.searchsorted(np.cumsum(counts[order]), MAX_COUNTS * detail, "right")
    most = min(int(fitting), int(MAX_TERMS * detail))
    too_few = int(posts[order[most]]) if most < len(order) else 0
    chosen = Numbering(known.keys[order[posts[order] > too_few]])

    term_of_form = chosen.find(forms.terms)
    listed = np.flatnonzero(term_of_form >= 0)
    listed = listed[np.argsort(-forms.posts[listed], kind="stable")[: int(MAX_FORMS * detail)]]
    stopped = (word for entry in text.stopwords for word in entry.split())
    return {
        "since": None if first_slot is None else first_slot // 1000,
        "fewestPosts": too_few + 1,
        "forms": " ".join(pa.chunked_array(forms.words, pa.string()).take(listed).to_pylist()),
        "terms": term_of_form[listed],
        "stopWords": " ".join([*stop_words(text.rules)[0], *sorted(stopped)]),
        "counts": _packed(*_count_posts(rows, periods, chosen)),
    }


class _Forms:
    """Each word with its term, the posts that it was counted for, and in how many rows."""

    def __init__(self) -> None:
        self._numbers = Numbering()
        self.words: list[pa.Array] = []
        self.terms = self.posts = self.rows = np.empty(0, np.int64)

    def add(self, words: pa.Array, terms: pa.Array, posts: pa.Array) -> None:
        numbers, new = self._numbers.number(hash_strings(words) * 31 + terms.to_numpy())
        self.words.append(words.take(new))
        self.terms = np.concatenate([self.terms, terms.to_numpy()[new]])
        self.posts = np.pad(self.posts, (0, len(new)))
        self.rows = np.pad(self.rows, (0, len(new))) + np.bincount(numbers, None, len(self.terms))
        np.add.at(self.posts, numbers, posts.to_numpy().astype(np.int64))
        if len(self.terms) > _MOST_REMEMBERED:
            kept = self.posts > np.median(self.posts)
            self._numbers = Numbering(self._numbers.keys[kept])
            self.words = [pa.concat_arrays(self.words).filter(kept)]
            self.terms, self.posts, self.rows = self.terms[kept], self.posts[kept], self.rows[kept]


def _count_posts(
    rows: RunRows, periods: Periods, chosen: Numbering
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    sums = CellSums()
    for batch in rows.batches("words", ["terms", "posts"]):
        batch, cells = periods.locate_cells(batch)
        terms = chosen.find(pc.list_flatten(batch["terms"]).to_numpy().copy())
        cells = np.repeat(cells, pc.list_value_length(batch["terms"]))
        cells += terms * np.int64(periods.cell_count)
        kept = np.flatnonzero(terms >= 0)
        sums.add(cells.take(kept), pc.list_flatten(batch["posts"]).to_numpy().take(kept))
    return sums.totals()


def _packed(cells: NDArray[np.int64], posts: NDArray[np.int64]) -> str:
    """The steps between the cells, and then their posts, as 32-bit numbers.

    All lowest bytes come first and all highest last, so that the zeros are together for zlib.
    """
    numbers = np.concatenate([cells, posts], dtype="<u4", casting="unsafe")
    np.subtract(cells[1:], cells[:-1], out=numbers[1 : len(cells)], casting="unsafe")
    planes = numbers.view(np.uint8).reshape(-1, 4).T.tobytes()
    return base64.b64encode(isal_zlib.compress(planes, 1)).decode()
