"""The topics of an lda or mfw run, each with its words, itemsets and examples."""

from collections import defaultdict
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from transforms.output.datasets import read_parts
from transforms.output.manifest import Manifest
from transforms.report.texts import shown_examples, shown_keywords, shown_texts

MAX_TOPICS = 500
_WORDS = 12
_ITEMSETS = 8
_LABEL_CHARACTERS = 160
_WORDS_FOR_LABEL = 3  # where a topic has none


def describe_topics(folder: str, manifest: Manifest, detail: float) -> dict[str, object]:
    """The largest topics: `MAX_TOPICS` of them at a `detail` of 1."""
    parts = list(read_parts(folder, "topics"))
    if not sum(map(len, parts)):
        return {"topics": [], "topic_count": 0, "documents": 0, "quality": None}
    every = pa.concat_tables(parts).sort_by([("size", "descending"), ("topic_id", "ascending")])
    largest = every.slice(0, int(MAX_TOPICS * detail))
    itemsets = _best_itemsets(folder, largest["topic_id"])
    topics = [
        {
            "id": topic_id,
            "size": size,
            "label": label or ", ".join(words[:_WORDS_FOR_LABEL]),
            "words": words,
            "itemsets": itemsets[topic_id],
            "examples": examples,
        }
        for topic_id, size, label, words, examples in zip(
            largest["topic_id"].to_pylist(),
            largest["size"].to_pylist(),
            shown_texts(largest["label"], _LABEL_CHARACTERS),
            shown_keywords(largest["keywords"], _WORDS),
            shown_examples(largest["examples"]),
            strict=True,
        )
    ]
    return {
        "topics": topics,
        "topic_count": len(every),
        "documents": pc.sum(every["size"]).as_py(),
        "quality": _quality(manifest.metrics),
    }


def _best_itemsets(
    folder: str, topic_ids: pa.ChunkedArray
) -> defaultdict[int, list[dict[str, object]]]:
    itemsets = defaultdict(list)
    for part in read_parts(folder, "itemsets", ["topic_id", "rank", "words", "support"]):
        is_best = pc.less_equal(part["rank"], _ITEMSETS)
        best = part.filter(pc.and_(is_best, pc.is_in(part["topic_id"], topic_ids)))
        rows = best.drop_columns("words").to_pylist()
        for row, words in zip(rows, shown_keywords(best["words"], _WORDS), strict=True):
            itemsets[row["topic_id"]].append({**row, "words": words})
    return itemsets


def _quality(metrics: dict[str, Any]) -> dict[str, object] | None:
    """lda's comparison of words with itemsets. A figure that was not measured is a dash."""
    if not (metrics.get("words") or metrics.get("perplexity")):
        return None

    def figure(value: float | None, form: str) -> str:
        return "–" if value is None else format(value, form)

    def compared(name: str, form: str) -> list[str]:
        return [figure((metrics.get(kind) or {}).get(name), form) for kind in ("words", "itemsets")]

    return {
        "perplexity": figure(metrics.get("perplexity"), ",.0f"),
        "compared": [
            ("Entropy", "bits; lower is more specific", compared("entropy", ".2f")),
            ("Coverage", "share of documents matched", compared("coverage", ".0%")),
            ("NPMI", "coherence; higher is better", compared("npmi", ".3f")),
        ],
    }
