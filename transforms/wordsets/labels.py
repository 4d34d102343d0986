"""Explain each cluster by its keywords and its wordsets."""

import numpy as np
from scipy.sparse import csr_array

from transforms.corpus.method import Description
from transforms.wordsets.matrices import Floats, Ints, membership, row_columns, row_lengths
from transforms.wordsets.mining import Wordsets

KEYWORDS = 10
WORDSETS_A_TOPIC = 10
_LABEL_PHRASES = 3
_LEAST_SHARE = 1e-12  # so that a term in no topic is not divided by zero
_REPEAT_DISCOUNT = 0.25  # of a word's merit, each time that a wordset shows it


def explain(weights: csr_array, topics: Ints, wordsets: Wordsets, words: list[str]) -> Description:
    """The rows of topics/ and itemsets/, given each document's term weights and topic."""
    members, supports = membership(topics), wordsets.supports
    held = (members @ wordsets.holders.T).toarray()
    homes = np.where(2 * held.max(axis=0) >= supports, held.argmax(axis=0), -1)
    description = Description([], [])
    for topic, merit in enumerate(_merits((members @ weights).toarray())):
        shares = held[topic] / supports
        own = np.flatnonzero(homes == topic)
        if not len(own):
            own = np.flatnonzero((shares > 0) & (shares == shares.max()))
        chosen = own[_choose(wordsets.words[own], shares[own] * np.sqrt(held[topic, own]), merit)]
        shown = [_best_first(row_columns(wordsets.words, row), merit, words) for row in chosen]
        description.itemsets.extend(
            {
                "topic_id": topic,
                "rank": rank,
                "words": written,
                "support": int(supports[row]),
                "topic_support": int(held[topic, row]),
            }
            for rank, (row, written) in enumerate(zip(chosen, shown, strict=True), 1)
        )
        best = np.argsort(-merit, kind="stable")[:KEYWORDS]
        keywords = _best_first(best[merit[best] > 0], merit, words)
        label = _label(shown or [[keyword] for keyword in keywords])
        description.topics.append({"topic_id": topic, "keywords": keywords, "label": label})
    return description


def _merits(totals: Floats) -> Floats:
    """A term's weight in a topic, times how much more of it that has than the average topic."""
    shares = totals / totals.sum(axis=1, keepdims=True)
    return shares * np.log1p(shares / shares.mean(axis=0).clip(min=_LEAST_SHARE))


def _best_first(terms: Ints, merit: Floats, words: list[str]) -> list[str]:
    return [words[term] for term in terms[np.argsort(-merit[terms], kind="stable")].tolist()]


def _choose(words: csr_array, standings: Floats, merit: Floats) -> list[int]:
    """Wordsets of high standing in a topic, which show its best words between them."""
    # The root lets a longer wordset win only if its further words are good ones.
    standings, merit = standings / np.sqrt(row_lengths(words)), merit.copy()
    chosen: list[int] = []
    for _ in range(min(WORDSETS_A_TOPIC, len(standings))):
        scores = standings * (words @ merit)
        scores[chosen] = -1
        chosen.append(int(scores.argmax()))
        merit[row_columns(words, chosen[-1])] *= _REPEAT_DISCOUNT
    return chosen


def _label(wordsets: list[list[str]]) -> str:
    """The best wordsets of which most words are new."""
    seen: set[str] = set()
    phrases = []
    for words in wordsets:
        if 2 * len(seen.intersection(words)) < len(words):
            seen.update(words)
            phrases.append(" ".join(words))
    return ", ".join(phrases[:_LABEL_PHRASES])
