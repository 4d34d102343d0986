"""From a sample to a model: mine the wordsets, cluster, split the clusters, and explain them."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from transforms.corpus.documents import Sample
from transforms.corpus.familiarity import learn_familiarity
from transforms.corpus.model import JsonObject, Model
from transforms.errors import UserError
from transforms.feedback import report_progress
from transforms.threads import core_count, map_on_cores
from transforms.wordsets import paper, stored
from transforms.wordsets.default import Effort, fit_rule, fit_vectors, hold_vote
from transforms.wordsets.labels import Explanation, explain
from transforms.wordsets.matrices import Floats, Ints
from transforms.wordsets.mining import Wordsets, find_wordsets, tf_idf
from transforms.wordsets.subtopics import ClusterParts, SubtopicRule, split_cluster
from transforms.wordsets.vocabulary import Weighted, all_terms, shared_terms, term_weights
from transforms.wordsets.wording import Texts

EFFORT = Effort(dimensions=64, attempts=32, mapper=map_on_cores)
LEAST_WORDSETS, _WORDSETS_A_TOPIC = 300, 10
_TASK, _STAGES = "Clustering the sample", 2


class FitSettings(NamedTuple):
    """The fields of `Mfw`, which explains them."""

    seed: int
    topics: int | None
    subtopics: int | None
    min_support: float | None
    max_length: int
    similarity: str
    preset: str | None


def fit_model(sample: Sample, settings: FitSettings) -> Model:
    """The model's `settings` are only those that were chosen here."""
    report_progress(_TASK, 0, _STAGES)
    corpus = all_terms(sample.counts) if settings.preset else shared_terms(sample.counts)
    if not len(corpus.terms):
        raise UserError("No two documents share a word. Give more documents, or longer.")
    texts = Texts(sample, corpus.rows, corpus.terms)
    terms = sample.terms.take(corpus.terms)
    with ThreadPoolExecutor(core_count()) as pool:
        mining = pool.submit(mine, corpus, settings)
        weights = term_weights(corpus.counts, corpus.idf)
        if settings.topics is None or not settings.preset:
            space, vectors = fit_vectors(
                weights, corpus.idf, settings.topics, settings.seed, EFFORT
            )
            ballots = hold_vote(vectors, mining.result(), settings.topics, settings.seed, EFFORT)
            found = fit_rule(space, vectors.places, ballots)
        wordsets = mining.result()
        rule: stored.Rule
        if settings.preset:
            count = settings.topics or len(found.steadiness)
            rule, clusters = paper.fit_rule(wordsets, count, settings.similarity)
        else:
            rule, clusters = found.rule, found.clusters
        report_progress(_TASK, 1, _STAGES)
        splitting = []
        if not settings.preset and settings.subtopics != 0:
            split = partial(_split, corpus.counts, weights, texts, settings)
            members = (np.flatnonzero(clusters == own) for own in range(clusters.max() + 1))
            splitting = [pool.submit(split, rows) for rows in members]
        explaining = pool.submit(explain, weights, clusters, wordsets, texts)
        familiarity = pool.submit(learn_familiarity, sample, terms)
        splits = [future.result() for future in splitting]
    report_progress(_TASK, _STAGES, _STAGES)

    arrays = {"idf": corpus.idf, **stored.arrays_of(rule)}
    if any(splits):
        arrays |= stored.subtopic_arrays(SubtopicRule.of(splits, len(terms)))
    explanations = explaining.result()
    return Model(
        terms=terms,
        arrays=arrays,
        settings={
            "topics": settings.topics or len(explanations),
            "topics_chosen": settings.topics is None,
            "min_support": wordsets.min_support,
            "words_mined": wordsets.words_mined,
            "training_documents": len(corpus.rows),
        },
        details={
            "topics": _topic_rows(explanations, None if settings.preset else found.steadiness),
            "itemsets": _itemset_rows(explanations),
            "subtopics": _subtopic_rows(splits),
        },
        metrics={"wordsets": wordsets.words.shape[0]},
        familiarity=familiarity.result(),
    )


def mine(corpus: Weighted, settings: FitSettings) -> Wordsets:
    wanted = max(LEAST_WORDSETS, _WORDSETS_A_TOPIC * (settings.topics or 0))
    weights = tf_idf(corpus.counts, corpus.idf)
    return find_wordsets(weights, settings.min_support, settings.max_length, wanted)


def _split(
    counts: csr_array, weights: csr_array, texts: Texts, settings: FitSettings, rows: Ints
) -> ClusterParts | None:
    own = settings._replace(topics=settings.subtopics, min_support=None)
    return split_cluster(
        counts[rows],
        weights[rows],
        texts.narrowed(rows),
        count=own.topics,
        seed=own.seed,
        mine=partial(mine, settings=own),
    )


def _topic_rows(explanations: list[Explanation], steadiness: Floats | None) -> list[JsonObject]:
    return [
        {
            "topic_id": topic,
            "keywords": keywords,
            "label": label,
            "steadiness": None if steadiness is None else float(steadiness[topic]),
        }
        for topic, (label, keywords, _) in enumerate(explanations)
    ]


def _itemset_rows(explanations: list[Explanation]) -> list[JsonObject]:
    return [
        {"topic_id": topic, "rank": rank, "words": words, "support": support, "topic_support": own}
        for topic, explanation in enumerate(explanations)
        for rank, (words, support, own) in enumerate(explanation.wordsets, 1)
    ]


def _subtopic_rows(splits: list[ClusterParts | None]) -> list[JsonObject]:
    rows = [
        {
            "topic_id": topic,
            "keywords": keywords,
            "label": label,
            "steadiness": steadiness,
            "wordsets": [{"words": words, "support": own} for words, _, own in wordsets],
        }
        for topic, split in enumerate(splits)
        if split
        for (label, keywords, wordsets), steadiness in zip(
            split.explanations, split.steadiness.tolist(), strict=True
        )
    ]
    return [{"subtopic_id": number} | row for number, row in enumerate(rows)]
