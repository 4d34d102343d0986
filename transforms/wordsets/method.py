"""Clustering by wordsets, as a `Method`: its settings, and the model that it saves."""

import math
import threading
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from transforms.corpus.documents import Documents, Sample
from transforms.corpus.familiarity import learn_familiarity
from transforms.corpus.method import MAX_SEED, AssignedTopics, Description, Method, SampleLimits
from transforms.corpus.model import Model
from transforms.errors import UserError
from transforms.feedback import log, report_progress
from transforms.output import schemas
from transforms.wordsets import (
    MAX_LENGTH,
    MOST_TOPICS,
    PRESETS,
    SIMILARITIES,
    WORDS_A_DOCUMENT,
    paper,
    stored,
)
from transforms.wordsets.default import DocumentRule, seed_clusters, seeds_wanted
from transforms.wordsets.labels import explain
from transforms.wordsets.matrices import Floats, Ints, row_lengths
from transforms.wordsets.mining import Wordsets, best_words, find_wordsets, tf_idf
from transforms.wordsets.space import term_weights

SAMPLE_DOCUMENTS, SAMPLE_TOKENS = 20_000, 4_000_000
MOST_TERMS = 20_000

_TASK, _STAGES = "Clustering the sample", 4
_WHOLE_RANGES = {
    "seed": (0, MAX_SEED),
    "topics": (1, MOST_TOPICS),
    "max_length": (1, WORDS_A_DOCUMENT),
}
# The limit on BLAS's threads is the whole process's, so two fits must not overlap.
_one_fit = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Mfw(Method):
    """The settings of clustering by maximal frequent wordsets, for `ClusterByWordsets`.

    Each document is reduced to its most telling words. A wordset is frequent if enough documents
    have all its words, and maximal if no longer one is. Such wordsets start small clusters, which
    merge until `topics` remain, and then they label the result.

    The wordsets and first clusters are those of Salman and Khafaji (2024), "A New Algorithm for
    Arabic Document Clustering Utilizing Maximal Wordsets". They merge clusters by comparing the
    wordsets. By default we compare the clusters' documents instead. docs/mfw.md has both.

    Args:
        topics: how many clusters to find. The default is chosen from the corpus.
        min_support: the documents that a wordset needs: a count, or below 1 a share. The default
            is chosen from the corpus.
        max_length: the number of words that a wordset is cut to.
        similarity: how sets of words are compared: "cosine", "overlap", "jaccard", "euclidean"
            or "manhattan".
        preset: "paper" for the paper's own way of merging.
        seed: chooses the sample, and starts the singular value decomposition.

    Raises:
        UserError: for a setting that is out of range.

    >>> Mfw(topics=7, preset="paper")
    Mfw(seed=0, topics=7, min_support=None, max_length=5, similarity='cosine', preset='paper')
    """

    name = "mfw"
    itemset_schema = schemas.extended(schemas.ITEMSETS, topic_support=pa.int64())

    topics: int | None = None
    min_support: float | None = None
    max_length: int = MAX_LENGTH
    similarity: str = SIMILARITIES[0]
    preset: str | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _WHOLE_RANGES.items():
            value = getattr(self, name)
            is_valid = isinstance(value, int) and least <= value <= most
            if not is_valid and (name, value) != ("topics", None):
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
            return self._fit(sample)

    def _fit(self, sample: Sample) -> Model:
        report_progress(_TASK, 0, _STAGES)
        counts, idf, terms = self._vocabulary(sample)
        weights = term_weights(counts, idf)
        wanted = seeds_wanted(self.topics)
        wordsets = find_wordsets(tf_idf(counts, idf), self.min_support, self.max_length, wanted)
        report_progress(_TASK, 1, _STAGES)
        rule, topics = self._cluster(weights, wordsets)
        report_progress(_TASK, 3, _STAGES)
        description = explain(weights, topics, wordsets, sample.words.take(terms).to_pylist())
        report_progress(_TASK, _STAGES, _STAGES)

        found = len(description.topics)
        if self.topics is None:
            log.info(f"Chose {found} as the number of clusters. --topics sets another.")
        shortfall = (
            f"The wordsets and documents tell apart only {found} of the {self.topics} clusters "
            "asked for." + (" A lower --min-support may give more." if self.min_support else "")
        )
        used = {
            "topics": self.topics or found,
            "topics_chosen": self.topics is None,
            "min_support": wordsets.min_support,
            "words_mined": wordsets.words_mined,
            "training_documents": counts.shape[0],
        }
        return Model(
            terms=sample.terms.take(terms),
            arrays={"idf": idf, **stored.arrays_of(rule)},
            settings=asdict(self) | used,
            details=description._asdict(),
            metrics={"wordsets": wordsets.words.shape[0]},
            warnings=[shortfall] if found < (self.topics or 0) else [],
            familiarity=learn_familiarity(sample, sample.terms.take(terms)),
        )

    def _vocabulary(self, sample: Sample) -> tuple[csr_array, Floats, Ints]:
        """The counts and idf of the terms worth keeping, and those terms' numbers in the sample."""
        counts = sample.counts
        spread = np.bincount(counts.indices, minlength=len(sample.terms))
        terms = np.arange(len(spread))
        if self.preset is None:
            # A word of one document links it to no other, and would crowd out those that do.
            commonest = np.sort(np.argsort(-spread, kind="stable")[:MOST_TERMS])
            terms = commonest[spread[commonest] > 1]
            if not len(terms):
                raise UserError("No two documents share a word. Give more documents, or longer.")
            counts = counts[:, terms]
            if not row_lengths(counts).all():
                counts = counts[row_lengths(counts) > 0]
        return counts, np.log(sample.documents.size / spread[terms]).astype(np.float32), terms

    def _cluster(self, weights: csr_array, wordsets: Wordsets) -> tuple[stored.Rule, Ints]:
        count, measure = self.topics, self.similarity
        if count is None or self.preset is None:
            seeded = seed_clusters(weights, wordsets, topics=count, measure=measure, seed=self.seed)
            report_progress(_TASK, 2, _STAGES)
            count = count or seeded.merger.natural_count()
        if self.preset is None:
            return seeded.fit_rule(count)
        return paper.fit_rule(wordsets, count, measure)

    def assign(self, model: Model, documents: Documents) -> AssignedTopics:
        counts, idf = documents.counts(len(model.terms)), model.arrays["idf"]
        rule = model.derived(stored.rule_of)
        if isinstance(rule, DocumentRule):
            return AssignedTopics(*rule.place(term_weights(counts, idf)))
        return AssignedTopics(*rule.place(best_words(counts, idf), model.settings["similarity"]))

    def describe(self, model: Model) -> Description:
        return Description(model.details["topics"], model.details["itemsets"])

    def is_sound(self, model: Model) -> bool:
        return stored.is_sound(model)
