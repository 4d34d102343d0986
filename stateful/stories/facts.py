"""The figures of `stories/`, from what the chronicle has kept."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful.stories import chronicle
from stateful.stories.chronicle import Lives

# A story begins and ends where this share of its posts lies outside: a stray mention moves neither.
EDGE_SHARE = 0.05
_LEAST_SPAN_POSTS = 1_000  # a few posts in a row are not a large share of anything


def story_facts(
    lives: Lives, votes: NDArray[np.float64], evidence: NDArray[np.float64], span: int
) -> dict[str, pa.Array]:
    """`votes` is the mean vote of each story's posts, `evidence` how far its first keywords set it
    apart from the background, and `span` the length of a slot."""
    topics, dates, slots, authors, absorbed = lives
    sizes, offsets = topics["size"], _offsets(dates, len(topics))

    def marks(column: str, share: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        values = dates[column][np.lexsort((dates[column], dates["row"]))]
        outside = (np.diff(offsets) * share).astype(np.int64)
        return values[offsets[:-1] + outside], values[offsets[1:] - 1 - outside]

    began, ended = marks("date", EDGE_SHARE)
    busiest = slots["slot"][_offsets(slots, len(topics))[:-1]]
    began = np.where(busiest + span <= began, np.maximum(busiest, topics["first"]), began)
    ended = np.maximum(ended, busiest)

    people = _distinct(authors, len(topics), sizes)
    voices = sizes * votes
    is_named = people > 0
    heads = people[is_named]
    voices[is_named] = np.minimum(voices[is_named], heads * (1 + np.log2(sizes[is_named] / heads)))
    early, late = marks("serial", 1 / 4)
    share = np.minimum(1, voices / np.maximum(_LEAST_SPAN_POSTS, 2 * (late - early)))
    return {
        "topic_id": pa.array(topics["id"]),
        "merged_ids": pa.ListArray.from_arrays(_offsets(absorbed, len(topics)), absorbed["value"]),
        "began": pa.array(began),
        "peak": pa.array(np.maximum(busiest, began)),
        "ended": pa.array(ended),
        "size": pa.array(sizes),
        "authors": pa.array(people, mask=~is_named),
        "score": pa.array((voices * np.sqrt(share) * evidence).round(3)),
    }


def _offsets(records: NDArray[np.void], topics: int) -> NDArray[np.int64]:
    return np.searchsorted(records["row"], np.arange(topics + 1))


def _distinct(hashes: NDArray[np.void], topics: int, sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many hashes each topic has. Where only the lowest are kept, their spacing tells."""
    offsets = _offsets(hashes, topics)
    counts = np.diff(offsets)
    full = np.flatnonzero(counts == chronicle.MOST_AUTHORS)
    covered = hashes["value"][offsets[full + 1] - 1] / 2.0**64 + 0.5
    counts[full] = np.clip((counts[full] - 1) / covered, counts[full], sizes[full])
    return counts
