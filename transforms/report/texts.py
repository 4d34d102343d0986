"""Users' text, cut down to what a page can show."""

from itertools import pairwise
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output.schemas import SOURCE

KEYWORD_CHARACTERS = 60
LABEL_CHARACTERS = 160
EXAMPLE_CHARACTERS = 420
EXAMPLES = 3
_NAME_CHARACTERS = 80
_LINK = r"(?i)^https?://[^\s\x00-\x1f]{1,1000}$"

# Twitter's exports spell these three so. The order undoes one level of escaping only.
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}


def shown_texts(texts: pa.Array, characters: int = EXAMPLE_CHARACTERS) -> list[str]:
    """Each text on one line, without control codes, and with an ellipsis where it was cut."""
    cut = _cut(texts, characters)
    for entity, character in _ENTITIES.items():
        cut = pc.replace_substring(cut, entity, character)
    return pc.replace_substring_regex(cut, r"[\x00-\x1f\x7f-\x9f]+", " ").to_pylist()


def shown_links(links: pa.Array) -> list[str | None]:
    """Only a web address may be clicked."""
    return pc.if_else(pc.match_substring_regex(links, _LINK), links, None).to_pylist()


def flat_examples(
    rows: pa.Table, most: int = EXAMPLES
) -> tuple[NDArray[np.int32], pa.ChunkedArray, pa.ChunkedArray]:
    """How many each row has, and all their texts and sources. Format 1 has no sources."""
    texts = pc.list_slice(rows["examples"], 0, most)
    counts = pc.list_value_length(texts).fill_null(0).to_numpy()
    lists = pa.chunked_array([pa.nulls(len(rows), pa.list_(SOURCE))])
    lists = rows["example_sources"] if "example_sources" in rows.column_names else lists
    has_source = np.repeat(lists.is_valid().to_numpy(), counts)
    places = pa.array(np.cumsum(has_source) - 1, mask=~has_source)
    return (
        counts,
        pc.list_flatten(texts),
        pc.list_flatten(pc.list_slice(lists, 0, most)).take(places),
    )


def shown_keywords(lists: pa.ChunkedArray, most: int) -> list[list[str]]:
    first = pc.list_slice(lists, 0, most)
    return _regrouped(_cut(pc.list_flatten(first), KEYWORD_CHARACTERS).to_pylist(), first)


def clip(text: str, characters: int = EXAMPLE_CHARACTERS) -> str:
    return shown_texts(pa.array([text.encode(errors="replace")], pa.string()), characters)[0]


def file_name(path: str) -> str:
    """Without its folders, since the page is passed on to other people."""
    return clip(PurePath(path).name, _NAME_CHARACTERS)


def _cut(texts: pa.Array, characters: int) -> pa.Array:
    texts = texts.fill_null("")
    too_long = pc.greater(pc.utf8_length(texts), characters)
    if not pc.any(too_long).as_py():
        return texts
    starts = pc.utf8_slice_codeunits(texts, 0, characters)
    whole_words = pc.replace_substring_regex(starts, r"\s\S{0,20}$", "")
    return pc.if_else(too_long, pc.binary_join_element_wise(whole_words, "…", ""), texts)


def _regrouped(flat: list[str], lists: pa.ChunkedArray) -> list[list[str]]:
    ends = np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())
    return [flat[start:end] for start, end in pairwise([0, *ends.tolist()])]
