"""Clustering by wordsets, as a `Method`: its settings, and the model that it saves."""

import math
import threading
from dataclasses import asdict, dataclass, replace

import pyarrow as pa
from threadpoolctl import threadpool_limits

from transforms.corpus.documents import Documents, Sample
from transforms.corpus.method import MAX_SEED, AssignedTopics, Description, Method, SampleLimits
from transforms.corpus.model import Model
from transforms.errors import UserError
from transforms.feedback import log
from transforms.output import schemas
from transforms.wordsets import (
    MAX_LENGTH,
    MOST_SUBTOPICS,
    MOST_TOPICS,
    PRESETS,
    SIMILARITIES,
    WORDS_A_DOCUMENT,
    stored,
)
from transforms.wordsets.default import DocumentRule
from transforms.wordsets.fitting import FitSettings, fit_model
from transforms.wordsets.mining import best_words
from transforms.wordsets.vocabulary import term_weights

SAMPLE_DOCUMENTS, SAMPLE_TOKENS = 20_000, 4_000_000

_WHOLE_RANGES = {
    "seed": (0, MAX_SEED),
    "topics": (1, MOST_TOPICS),
    "subtopics": (0, MOST_SUBTOPICS),
    "max_length": (1, WORDS_A_DOCUMENT),
}
# The limit on BLAS's threads is the whole process's, so two fits must not overlap.
_one_fit = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Mfw(Method):
    """The settings of clustering by maximal frequent wordsets, for `ClusterByWordsets`.

    Each document is reduced to its most telling words. A wordset is frequent if enough documents
    have all its words, and maximal if no longer one is. Such wordsets start small groups, which
    merge into clusters. They also say how many clusters there are, and label them. Each cluster is
    then split into sub-topics in the same way.

    The wordsets are those of Salman and Khafaji (2024), "A New Algorithm for Arabic Document
    Clustering Utilizing Maximal Wordsets". They merge clusters by comparing the wordsets. By
    default we compare the clusters' documents instead. docs/mfw.md has both.

    Args:
        topics: how many clusters to find. The default is chosen from the corpus.
        subtopics: how many sub-topics to find in each cluster, or 0 for none. The default is chosen
            for each.
        min_support: the documents that a wordset needs: a count, or below 1 a share. The default
            is chosen from the corpus.
        max_length: the number of words that a wordset is cut to.
        similarity: how the preset compares sets of words: "cosine", "overlap", "jaccard",
            "euclidean" or "manhattan".
        preset: "paper" for the paper's own way of merging.
        seed: chooses the sample, and the wordsets that start each attempt.

    Raises:
        UserError: for a setting that is out of range.

    >>> Mfw(topics=7, subtopics=0).max_length
    5
    """

    name = "mfw"
    topic_schema = schemas.extended(Method.topic_schema, steadiness=pa.float64())
    subtopic_schema = schemas.SUBTOPICS
    itemset_schema = schemas.extended(schemas.ITEMSETS, topic_support=pa.int64())
    assignment_schema = schemas.extended(schemas.ASSIGNMENTS, subtopic_id=pa.int64())

    topics: int | None = None
    subtopics: int | None = None
    min_support: float | None = None
    max_length: int = MAX_LENGTH
    similarity: str = SIMILARITIES[0]
    preset: str | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _WHOLE_RANGES.items():
            value = getattr(self, name)
            is_valid = isinstance(value, int) and least <= value <= most
            if not is_valid and not (value is None and name in ("topics", "subtopics")):
                raise UserError(f"{name} is {value!r}. Give a whole number from {least} to {most}.")
        if self.min_support is not None and not 0 < self.min_support < math.inf:
            raise UserError(
                f"--min-support is {self.min_support:g}. Give a count of documents, or a share "
                "above 0 and below 1."
            )
        if self.similarity not in SIMILARITIES:
            raise UserError(
                f"Unknown similarity {self.similarity!r}. Use one of {', '.join(SIMILARITIES)}."
            )
        if self.preset not in (None, *PRESETS):
            raise UserError(f"Unknown preset {self.preset!r}. Use {', '.join(PRESETS)}, or none.")
        if self.subtopics == 1:
            raise UserError("One sub-topic would be the cluster itself. Give 2 or more, or 0.")
        if self.subtopics and self.preset:
            raise UserError("The paper's method has no sub-topics. Leave out --subtopics.")

    def sample_limits(self) -> SampleLimits:
        return SampleLimits(SAMPLE_DOCUMENTS, SAMPLE_TOKENS)

    def fit(self, sample: Sample) -> Model:
        if (self.topics or 0) > sample.documents.size:
            raise UserError(
                f"--topics {self.topics} is more than the {sample.documents.size:,} usable "
                "documents. Ask for fewer, or leave it out."
            )
        # BLAS rounds differently with another number of threads.
        with _one_fit, threadpool_limits(1, "blas"):
            model = fit_model(sample, FitSettings(**asdict(self)))
        found = len(model.details["topics"])
        if self.topics is None:
            log.info(f"Chose {found} as the number of clusters. --topics sets another.")
        return replace(
            model, settings=asdict(self) | model.settings, warnings=self._warnings(found)
        )

    def _warnings(self, found: int) -> list[str]:
        warnings = []
        if found < (self.topics or 0):
            remedy = " A lower --min-support may give more." if self.min_support else ""
            warnings.append(
                f"The wordsets and documents tell apart only {found} of the {self.topics} clusters "
                f"asked for.{remedy}"
            )
        if self.similarity != SIMILARITIES[0] and not self.preset:
            warnings.append("--similarity changes nothing without --preset paper.")
        return warnings

    def assign(self, model: Model, documents: Documents) -> AssignedTopics:
        counts, idf = documents.counts(len(model.terms)), model.arrays["idf"]
        rule = model.derived(stored.rule_of)
        if not isinstance(rule, DocumentRule):
            similarity = model.settings["similarity"]
            return AssignedTopics(*rule.place(best_words(counts, idf), similarity))
        weights = term_weights(counts, idf)
        topics, scores = rule.place(weights)
        place = model.derived(stored.subtopic_placer)
        subtopics = AssignedTopics(*place(weights, topics)) if place else None
        return AssignedTopics(topics, scores, subtopics=subtopics)

    def describe(self, model: Model) -> Description:
        details = model.details
        return Description(details["topics"], details["itemsets"], details.get("subtopics", ()))

    def is_sound(self, model: Model) -> bool:
        return stored.is_sound(model)
