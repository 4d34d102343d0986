"""The sub-topics of an mfw run's clusters."""

from collections import defaultdict
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from transforms.output.datasets import read_parts
from transforms.report.examples import describe_examples
from transforms.report.texts import LABEL_CHARACTERS, shown_keywords, shown_texts

_MOST_SUBTOPICS = 2_000
_WORDSETS, _WORDS, _EXAMPLES = 6, 12, 2


def describe_subtopics(folder: str, detail: float) -> defaultdict[int, list[dict[str, object]]]:
    """Each cluster's sub-topics, largest first: `_MOST_SUBTOPICS` in all at a `detail` of 1."""
    by_topic: defaultdict[int, list[dict[str, object]]] = defaultdict(list)
    parts = list(read_parts(folder, "subtopics"))
    if not parts:
        return by_topic
    every = pa.concat_tables(parts).sort_by([("size", "descending"), ("subtopic_id", "ascending")])
    largest = every.slice(0, int(_MOST_SUBTOPICS * detail))
    wordsets = pc.list_slice(largest["wordsets"], 0, _WORDSETS)
    words, supports = pc.list_flatten(wordsets).flatten()
    shown = zip(shown_keywords(words, _WORDS), supports.to_pylist(), strict=True)
    for row, label, examples, count in zip(
        largest.select(["subtopic_id", "topic_id", "size", "steadiness"]).to_pylist(),
        shown_texts(largest["label"], LABEL_CHARACTERS),
        describe_examples(largest, _EXAMPLES, detail),
        pc.list_value_length(wordsets).to_pylist(),
        strict=True,
    ):
        own = {"label": label, "examples": examples}
        by_topic[row["topic_id"]].append(row | own | {"wordsets": list(islice(shown, count))})
    return by_topic
