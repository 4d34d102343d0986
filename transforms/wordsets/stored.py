"""A rule as the arrays of a saved model, and the checks on those that come from a user's files.

A model of format 1 has the same rules, and no sub-topics.
"""

import numpy as np
from scipy.sparse import csr_array

from transforms.corpus.model import Model
from transforms.wordsets import MOST_SUBTOPICS, SIMILARITIES
from transforms.wordsets.default import DocumentRule
from transforms.wordsets.matrices import Floats, Ints, row_lengths
from transforms.wordsets.paper import WordsetRule
from transforms.wordsets.subtopics import Placer, SubtopicRule

Rule = DocumentRule | WordsetRule


def arrays_of(rule: Rule) -> dict[str, Floats | Ints]:
    if isinstance(rule, DocumentRule):
        return {name: array.astype(np.float32) for name, array in rule._asdict().items()}
    arrays = {
        "wordset_offsets": rule.wordsets.indptr,
        "wordset_terms": rule.wordsets.indices,
        "wordset_clusters": rule.clusters,
        "cluster_topics": rule.topics,
    }
    return {name: array.astype(np.int32) for name, array in arrays.items()}


def rule_of(model: Model) -> Rule:
    arrays = model.arrays
    if model.settings["preset"] is None:
        return DocumentRule(*(arrays[name] for name in DocumentRule._fields))
    offsets, terms = arrays["wordset_offsets"], arrays["wordset_terms"]
    layout = (np.ones(len(terms), np.float32), terms, offsets)
    wordsets = csr_array(layout, shape=(len(offsets) - 1, len(model.terms)))
    return WordsetRule(wordsets, arrays["wordset_clusters"], arrays["cluster_topics"])


def subtopic_arrays(rule: SubtopicRule) -> dict[str, Floats | Ints]:
    return {f"subtopic_{name}": array for name, array in rule._asdict().items()}


def subtopic_placer(model: Model) -> Placer | None:
    return (
        _subtopic_rule(model).placer(len(model.terms)) if model.details.get("subtopics") else None
    )


def _subtopic_rule(model: Model) -> SubtopicRule:
    return SubtopicRule(*(model.arrays[f"subtopic_{name}"] for name in SubtopicRule._fields))


def is_sound(model: Model) -> bool:
    topics, terms = len(model.details["topics"]), len(model.terms)
    rule, idf = rule_of(model), model.arrays["idf"]
    if not (
        topics
        and [topic["topic_id"] for topic in model.details["topics"]] == list(range(topics))
        and _are_floats(idf, (terms,))
        and (idf >= 0).all()
        and (not model.details.get("subtopics") or _are_subtopics_sound(model))
    ):
        return False
    if isinstance(rule, DocumentRule):
        (dimensions,) = rule.mean.shape
        each_topic = (topics, dimensions)
        shapes = [(terms, dimensions), (dimensions,), each_topic, (topics,), each_topic]
        return all(map(_are_floats, rule, shapes))
    rule.wordsets.check_format()
    return bool(
        model.settings["similarity"] in SIMILARITIES
        and all(model.arrays[name].dtype == np.int32 for name in arrays_of(rule))
        and row_lengths(rule.wordsets).min() > 0
        and rule.clusters.shape == rule.wordsets.shape[:1]
        and _numbers_all(rule.clusters, len(rule.topics))
        and _numbers_all(rule.topics, topics)
    )


def _are_subtopics_sound(model: Model) -> bool:
    keys, centres, counts = _subtopic_rule(model)
    rows, topics = model.details["subtopics"], len(model.details["topics"])
    return bool(
        keys.dtype == counts.dtype == np.int64
        and (keys.ndim, counts.shape) == (1, (topics,))
        and 0 <= keys.min() <= keys.max() < topics * len(model.terms)
        and counts.max() <= MOST_SUBTOPICS
        and _are_floats(centres, (len(keys), counts.max()))
        and [(row["subtopic_id"], row["topic_id"]) for row in rows]
        == list(enumerate(np.repeat(np.arange(topics), counts).tolist()))
    )


def _are_floats(array: Floats, shape: tuple[int, ...]) -> bool:
    return array.dtype == np.float32 and array.shape == shape and bool(np.isfinite(array).all())


def _numbers_all(array: Ints, count: int) -> bool:
    """Whether a list of integers has each from 0 to `count` - 1, and no other."""
    return array.ndim == 1 and np.array_equal(np.unique(array), np.arange(count))
