"""The topics of an lda or mfw run, each with its words, itemsets and examples."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from transforms.output.datasets import read_parts
from transforms.output.manifest import Manifest
from transforms.report.examples import describe_examples
from transforms.report.lda_quality import coherence_verdict, describe_comparison, describe_quality
from transforms.report.shares import describe_shares
from transforms.report.subtopics import describe_subtopics
from transforms.report.texts import EXAMPLES, LABEL_CHARACTERS, shown_keywords, shown_texts

MAX_TOPICS = 500
_WORDS = 12
_ITEMSETS = 8
_WORDS_FOR_LABEL = 3  # where a topic has none


def describe_topics(folder: str, manifest: Manifest, detail: float) -> dict[str, object]:
    """The largest topics: `MAX_TOPICS` of them at a `detail` of 1."""
    parts = list(read_parts(folder, "topics"))
    if not sum(map(len, parts)):
        return {"topics": [], "topic_count": 0, "documents": 0}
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
            shown_texts(largest["label"], LABEL_CHARACTERS),
            shown_keywords(largest["keywords"], _WORDS),
            describe_examples(largest, EXAMPLES, detail),
            strict=True,
        )
    ]
    for column in ("coherence", "boilerplate", "steadiness"):  # a method's own, from format 2 on
        if column in largest.column_names:
            for topic, value in zip(topics, largest[column].to_pylist(), strict=True):
                topic[column] = value
    settings, documents = manifest.settings, pc.sum(every["size"]).as_py()
    return {
        "topics": topics,
        "coherence_verdict": coherence_verdict,
        "training_documents": settings.get("training_documents"),
        "is_from_model": bool(settings.get("model")),
        "topic_count": len(every),
        "documents": documents,
        "subtopics": describe_subtopics(folder, detail),
        "quality": describe_quality(manifest),
        "comparison": describe_comparison(manifest),
        "shares": describe_shares(folder, manifest, largest["topic_id"].to_pylist()),
    }


def _best_itemsets(
    folder: str, topic_ids: pa.ChunkedArray
) -> defaultdict[int, list[dict[str, object]]]:
    itemsets = defaultdict(list)
    for part in read_parts(folder, "itemsets"):
        if "topic_support" in part.column_names:  # mfw's `support` counts other clusters too
            part = part.drop_columns("support").rename_columns({"topic_support": "support"})
        is_best = pc.less_equal(part["rank"], _ITEMSETS)
        best = part.filter(pc.and_(is_best, pc.is_in(part["topic_id"], topic_ids)))
        rows = best.select(["topic_id", "rank", "support"]).to_pylist()
        for row, words in zip(rows, shown_keywords(best["words"], _WORDS), strict=True):
            itemsets[row["topic_id"]].append({**row, "words": words})
    return itemsets
