"""The first text step: from texts to their raw words, without links, handles or punctuation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from transforms.compiled import kernel
from transforms.numbering import Numbering
from transforms.strings import Utf8, as_utf8
from transforms.text.markup import without_markup
from transforms.text.options import RULES
from transforms.text.scanner import scan

SCAN_BYTES = 1 << 21  # of text at a time, which bounds the working memory


@dataclass(frozen=True)
class RawWords:
    """Text i has the words `distinct[ids[offsets[i]:offsets[i + 1]]]`, as they were typed.

    Each word of a batch is in `distinct` once, so the later steps work on it once.
    """

    offsets: NDArray[np.int32]
    ids: NDArray[np.int32]
    distinct: pa.StringArray

    def lists(self) -> pa.ListArray:
        return pa.ListArray.from_arrays(self.offsets, self.distinct.take(self.ids))


def clean(texts: pa.Array | pa.ChunkedArray, rules: int = RULES) -> RawWords:
    """Each text's words and hashtags.

    >>> clean(pa.array(["@a Bridges closed &amp; #RiverFlood! https://t.co/x"])).lists().to_pylist()
    [['Bridges', 'closed', '#RiverFlood']]
    """
    numbering = Numbering(room=4 * len(texts))
    lengths, ids = [np.zeros(1, np.int32)], [np.empty(0, np.int32)]
    distinct = [pa.array([], pa.string())]
    for stretch in _stretches(texts, rules):
        spans = scan(stretch, rules)
        numbers, firsts = numbering.number(spans.keys)
        lengths.append(np.diff(spans.offsets))
        ids.append(numbers)
        distinct.append(copy_out(stretch, spans.starts[firsts], spans.ends[firsts]))
    offsets = np.cumsum(np.concatenate(lengths), dtype=np.int32)
    return RawWords(offsets, np.concatenate(ids), pa.concat_arrays(distinct))


def copy_out(texts: Utf8, starts: NDArray[np.int32], ends: NDArray[np.int32]) -> pa.Array:
    """Stretches of the texts' bytes as strings."""
    copied = _copy_out(texts.data, starts, ends)
    return pa.StringArray.from_buffers(len(starts), *map(pa.py_buffer, copied))


@kernel
def _copy_out(data: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32]) -> Utf8:
    offsets = np.zeros(len(starts) + 1, np.int32)
    for row in range(len(starts)):
        offsets[row + 1] = offsets[row] + ends[row] - starts[row]
    copied = np.empty(offsets[-1], np.uint8)
    for row in range(len(starts)):
        for step in range(ends[row] - starts[row]):
            copied[np.uint32(offsets[row] + step)] = data[np.uint32(starts[row] + step)]
    return Utf8(offsets, copied)


def unescaped(texts: pa.Array, rules: int = RULES) -> pa.Array:
    """Texts as `scan` should see them. Format 1 knew no markup but entities."""
    return without_markup(texts, entities_only=rules == 1)


def _stretches(texts: pa.Array | pa.ChunkedArray, rules: int) -> Iterator[Utf8]:
    if not len(texts):
        return
    texts = texts.cast(pa.string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
    texts = texts.fill_null("") if texts.null_count else texts
    cuts = np.flatnonzero(np.diff(as_utf8(texts).offsets[:-1] // SCAN_BYTES)) + 1
    for start, end in pairwise([0, *cuts.tolist(), len(texts)]):
        yield as_utf8(unescaped(texts[start:end], rules))
