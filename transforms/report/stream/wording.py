"""What a row of `stories/` or `topics/` says, as columns for the page."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.report.texts import (
    KEYWORD_CHARACTERS,
    LABEL_CHARACTERS,
    flat_examples,
    shown_keywords,
    shown_links,
    shown_texts,
)

WORDING = ("label", "headline", "keywords", "examples", "example_sources")
_KEYWORDS = 12
_SCORE_DECIMALS = 4
_MAX_SCORE = 1e200  # JSON has no infinity, and this can still be rounded


def describe_wording(rows: pa.Table, illustrated: int) -> dict[str, object]:
    """Only so many of the first rows get examples."""
    return {
        "score": scores_of(rows).round(_SCORE_DECIMALS),
        "label": shown_texts(rows["label"], LABEL_CHARACTERS),
        "headline": shown_texts(rows["headline"]),
        "keywords": shown_keywords(rows["keywords"], _KEYWORDS),
        "examples": _examples(rows[:illustrated]),
    }


def scores_of(rows: pa.Table) -> NDArray[np.float64]:
    return np.nan_to_num(rows["score"].to_numpy(), posinf=_MAX_SCORE, neginf=-_MAX_SCORE)


def milliseconds(times: pa.ChunkedArray) -> list[int | None]:
    return pc.divide(times.cast(pa.int64()), 1000).to_pylist()


def _examples(rows: pa.Table) -> dict[str, object]:
    """Row i's end before `ends[i]`."""
    counts, texts, sources = flat_examples(rows)
    return {
        "ends": np.cumsum(counts),
        "text": shown_texts(texts),
        "id": shown_texts(pc.struct_field(sources, "id"), LABEL_CHARACTERS),
        "time": milliseconds(pc.struct_field(sources, "created_at")),
        "author": shown_texts(pc.struct_field(sources, "author"), KEYWORD_CHARACTERS),
        "link": shown_links(pc.struct_field(sources, "link")),
    }
