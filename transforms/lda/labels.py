"""Name each topic by the phrases that best tell its documents from the others."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from transforms.corpus.documents import Documents
from transforms.corpus.roots import repeats_root, share_root
from transforms.lda.itemsets import MinedTopic
from transforms.lda.phrases import Phrase, find_phrases
from transforms.lda.training import SplitSample, TrainedTopics
from transforms.lda.wording import written_phrases

_PARTS = 3  # of a label
_TERMS_A_TOPIC = 150  # that phrases are made of
_TOKENS_A_TOPIC = 25_000  # more would hardly change the most frequent phrases
_PHRASE_WORTH = 6  # against one word, which more documents hold but which says less
_DOUBTED_DOCUMENTS = 2  # that may hold a phrase by chance, so that a rare one counts for less
_LEAST_TELLING_ODDS = 2  # by which a word must favour some topic, or it is filler
_ITEMSET_WORDS = 5


def phrase_labels(
    split: SplitSample,
    trained: TrainedTopics,
    shares: NDArray[np.float32],
    mined: Sequence[MinedTopic],
    is_boilerplate: NDArray[np.bool_],
) -> list[str]:
    """For each topic, its best phrases that share no root, filled up with keywords.

    Boilerplate has no subject to name, so its label only says what it is.
    `shares` is each training document's share of each topic.
    """
    topics, stems = trained.priors.topics, split.terms.to_pylist()
    rows = int(np.searchsorted(split.training.offsets[:-1], _TOKENS_A_TOPIC * topics))
    offsets = split.training.offsets[: rows + 1]
    documents, shares = Documents(offsets, split.training.terms[: offsets[-1]]), shares[:rows]
    usable = np.zeros(len(stems), bool)
    usable[[term for own in trained.commonest_terms(_TERMS_A_TOPIC) for term in own]] = True
    found = find_phrases(documents, trained.token_topics[: offsets[-1]], topics, usable)
    filler = _filler(documents.where(usable[documents.terms]), shares, len(stems))

    labels: list[list[Phrase | str]] = []
    for topic, keywords in enumerate(trained.commonest_terms()):
        if is_boilerplate[topic]:
            number = f" {is_boilerplate[: topic + 1].sum()}" if is_boilerplate.sum() > 1 else ""
            labels.append([f"(boilerplate{number})"])
            continue
        allowed = list(filter(mined[topic].allows, found[topic]))
        ranked = _ranked(allowed, np.ascontiguousarray(shares[:, topic]), filler)
        candidates = [*(phrase.terms for phrase in ranked), *((term,) for term in keywords)]
        places = _distinct([stems[term] for term in terms] for terms in candidates)
        labels.append(
            [
                ranked[place] if place < len(ranked) else split.words[candidates[place][0]].as_py()
                for place in places
            ]
        )
    # All at once, since the texts are read for it.
    phrases = [part for parts in labels for part in parts if isinstance(part, Phrase)]
    written = iter(written_phrases(phrases, split))
    return [
        ", ".join(part if isinstance(part, str) else next(written) for part in parts) or "(empty)"
        for parts in labels
    ]


def itemset_label(itemsets: Iterable[list[str]], keywords: list[str]) -> str:
    """The paper's label: the best itemsets that share no word, filled up with keywords."""
    shown: set[str] = set()
    parts = []
    for words in [*itemsets, *([keyword] for keyword in keywords)]:
        if shown.isdisjoint(words):
            shown.update(words)
            parts.append(" ".join(words[:_ITEMSET_WORDS]) + " …" * (len(words) > _ITEMSET_WORDS))
    return ", ".join(parts[:_PARTS])


def _filler(documents: Documents, shares: NDArray[np.float32], terms: int) -> set[int]:
    """The terms, such as "said" or "propose", whose documents are about everything."""
    holders = documents.counts(terms).sign().T.tocsr()
    held = np.flatnonzero(np.diff(holders.indptr))
    found = holders[held] @ shares
    found /= np.diff(holders.indptr)[held, None]
    usual = shares.mean(axis=0, dtype=np.float64)
    telling = _LEAST_TELLING_ODDS * usual / (1 + (_LEAST_TELLING_ODDS - 1) * usual)
    return set(held[(found <= telling.astype(np.float32)).all(axis=1)].tolist())


def _ranked(phrases: list[Phrase], shares: NDArray[np.float32], filler: set[int]) -> list[Phrase]:
    """By how much of the topic a phrase covers, times how surely it points to the topic.

    Those with filler come last, unless a set phrase tells far more than its words.
    """
    usual = shares.mean(dtype=np.float64)
    sureness = {
        phrase.terms: max(0.0, (shares[phrase.documents] - usual).sum())
        / (len(phrase.documents) + _DOUBTED_DOCUMENTS)
        for phrase in phrases
    }

    def rank(phrase: Phrase) -> tuple[bool, np.float32, int]:
        # Each use counts: a subject's name comes back in a document, and a stock phrase does not.
        own = shares[phrase.own_documents].astype(np.float64) * phrase.own_uses
        covered = own.sum() - own.max()  # one document alone proves nothing
        proven = max(0, 1 - _DOUBTED_DOCUMENTS / len(own))
        worth = 1 + (_PHRASE_WORTH - 1) * proven * (len(phrase.terms) > 1)
        score = np.float32(covered * sureness[phrase.terms] * worth)
        by_words = max(sureness.get((term,), np.inf) for term in phrase.terms)
        is_set_phrase = phrase.core != phrase.terms
        is_telling = is_set_phrase and sureness[phrase.terms] > _LEAST_TELLING_ODDS * by_words
        is_filler = not (filler.isdisjoint(phrase.core) or is_telling)
        return is_filler, -score, -len(own) * len(phrase.terms)

    return sorted(phrases, key=rank)


def _distinct(candidates: Iterable[list[str]]) -> list[int]:
    """The places of the first few candidates in which no root comes twice."""
    shown: list[str] = []
    places = []
    for place, stems in enumerate(candidates):
        if not (repeats_root(stems) or any(share_root(a, b) for a in stems for b in shown)):
            shown += stems
            places.append(place)
            if len(places) == _PARTS:
                break
    return places
